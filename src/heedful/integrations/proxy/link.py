"""One side of the proxy: sending it messages, and matching its answers to the requests that wait for them."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from mcp.shared.message import MessageMetadata, SessionMessage
from mcp.types import jsonrpc_message_adapter

Message = dict[str, Any]
"""A JSON-RPC message, as it is on the wire."""


class UnansweredError(Exception):
    """The other side is gone, or stayed silent for too long."""


@dataclass(slots=True)
class _Waiting:
    token: object
    patience: float
    timer: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    done: anyio.Event = field(default_factory=anyio.Event)
    answer: Message | None = None


class Link:
    def __init__(self, stream: Any, name: str) -> None:
        self._stream, self._name = stream, name
        self._waiting: dict[object, _Waiting] = {}
        self._held: set[object] = set()
        self.gone: str | None = None
        """Why it can no longer answer."""

    async def send(self, message: Message, metadata: MessageMetadata = None) -> None:
        whole = jsonrpc_message_adapter.validate_python({"jsonrpc": "2.0", **message}, by_name=False)
        # A client that has closed its input may still be reading.
        if self._stream is not None:
            with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):  # Its reader says why.
                await self._stream.send(SessionMessage(whole, metadata))

    async def request(self, message: Message, metadata: MessageMetadata = None, patience: float = math.inf) -> Message:
        """The answer. `patience` is how many seconds may pass with neither it nor any progress."""
        waiting = _Waiting(part(part(message, "params"), "_meta").get("progressToken"), patience)
        self._waiting[message["id"]] = waiting
        self._restart(waiting)
        try:
            with waiting.timer:
                if not self.gone:
                    await self.send(message, metadata)
                    await waiting.done.wait()
        finally:
            self._waiting.pop(message["id"], None)
        if waiting.answer is not None:
            return waiting.answer
        if self.gone:
            raise UnansweredError(self.gone)
        with anyio.move_on_after(1):  # One that hangs may not be reading either.
            await self.send({"method": "notifications/cancelled", "params": {"requestId": message["id"]}})
        raise UnansweredError(
            f"{self._name} did not answer in {patience:g} seconds, and was told to stop. What it was asked may or "
            "may not have been done. If it needs longer, raise the proxy's --timeout."
        )

    def answered(self, message: Message) -> bool:
        """Hand an answer to its request. False if none waits for it."""
        if waiting := self._waiting.get(message["id"]):
            waiting.answer = message
            waiting.done.set()
        return waiting is not None

    def progressed(self, token: object) -> None:
        for waiting in self._waiting.values():
            if token is not None and waiting.token == token:
                self._restart(waiting)

    def hold(self, id: object, *, held: bool) -> None:
        """While its own request waits for the other side, as for a person, its silence is no fault."""
        if held != (id in self._held):
            self._held ^= {id}
            for waiting in self._waiting.values():
                self._restart(waiting)

    def close(self, why: str) -> None:
        self.gone = why
        for waiting in self._waiting.values():
            waiting.done.set()

    def _restart(self, waiting: _Waiting) -> None:
        waiting.timer.deadline = math.inf if self._held else anyio.current_time() + waiting.patience


def part(whole: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """An object inside a message, which the other side may have left out or got wrong."""
    found = whole.get(key)
    return found if isinstance(found, dict) else {}
