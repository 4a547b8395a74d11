"""Passing messages between the client and the server, which settle the protocol's version between themselves."""

import logging
import math
import signal
import sys
from collections.abc import Awaitable, Callable, Mapping
from functools import reduce
from typing import Any

import anyio
from anyio.abc import TaskGroup
from anyio.to_thread import run_sync
from mcp.server.stdio import stdio_server
from mcp.types import CONNECTION_CLOSED, INTERNAL_ERROR

from heedful.calls.gate import Passage, ToolGate
from heedful.core.errors import HeedfulError
from heedful.core.handles import random_id
from heedful.integrations.proxy.calls import Calls, tool_error
from heedful.integrations.proxy.link import Link, Message, UnansweredError, part
from heedful.integrations.proxy.masking import masked_message
from heedful.integrations.proxy.upstream import Address, Command, http_headers

_SERVER = "The server behind heedful's proxy"
_STOPPED = (
    f"{_SERVER} has stopped. A call that was under way may or may not have been done. "
    "Its last words are in the client's log. Restart it from the client."
)
_OPEN_ENDED = ("subscriptions/listen", "tasks/result")
_OF_THE_PROTOCOL = "io.modelcontextprotocol/"
_OWN_ID = "heedful-"
_MOST_PAGES = 100
_LAST_ANSWERS = 5
"""The seconds that requests get to finish once the client has closed its side."""

_log = logging.getLogger(__name__)


async def serve(upstream: Command | Address, gate: ToolGate, calls: Callable[[], Calls], timeout: float) -> bool:
    """Serve one client on standard input and output, until it leaves. Gives whether the server lasted that long."""
    signalled: list[int] = []
    async with stdio_server() as (from_client, to_client), to_client:
        async with anyio.create_task_group() as tasks:
            relay = Relay(to_client, upstream, gate, calls(), timeout, tasks)
            if sys.platform != "win32":
                tasks.start_soon(_stop_on_signal, tasks, signalled)
            await tasks.start(relay.listen_to_server)
            await relay.listen_to_client(from_client)
            lasted = not relay.server.gone
            tasks.cancel_scope.cancel()
        for number in signalled:
            # The server has been stopped. The thread that reads standard input cannot be, except with the process.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
    return lasted


async def _stop_on_signal(tasks: TaskGroup, signalled: list[int]) -> None:
    """The server has a process group of its own, so a signal to the proxy would leave it running."""
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        signalled.append(await anext(signals))
        tasks.cancel_scope.cancel()


class Relay:
    def __init__(
        self,
        to_client: Any,
        upstream: Command | Address,
        gate: ToolGate,
        calls: Calls,
        timeout: float,
        tasks: TaskGroup,
    ) -> None:
        self.client, self.server = Link(to_client, "The client"), Link(None, _SERVER)
        self.capabilities: Mapping[str, Any] = {}
        self._upstream, self._gate, self._calls, self._timeout, self._tasks = upstream, gate, calls, timeout, tasks
        self._version: str | None = None
        self._tools: dict[str, Mapping[str, Any]] = {}
        self._serving: dict[object, anyio.CancelScope] = {}
        self._listening: set[object] = set()
        self._running: dict[object, Passage] = {}

    async def listen_to_client(self, messages: Any) -> None:
        async for received in messages:
            if not isinstance(received, Exception):  # The transport has answered what was malformed.
                await self._from_client(received.message.model_dump(by_alias=True, exclude_unset=True))
        self.client.close("The client has left.")
        with anyio.move_on_after(_LAST_ANSWERS):
            while self._serving.keys() - self._listening:
                await anyio.sleep(0.02)

    async def listen_to_server(self, *, task_status: Any) -> None:
        try:
            async with self._upstream.connect(self._mask) as (messages, to_server):
                self.server = Link(to_server, _SERVER)
                task_status.started()
                async for received in messages:
                    if isinstance(received, Exception):
                        _log.warning("The server sent something that is no MCP message. It was left out.")
                    else:
                        await self._from_server(received)
                self._lose_server(_STOPPED)
        except anyio.ClosedResourceError:  # The transport could no longer write to it.
            self._lose_server(_STOPPED)
        except OSError as error:
            self._lose_server(f"{_SERVER} could not be started ({error.strerror}). Check its command.")
            task_status.started()

    async def tool(self, name: str, meta: Mapping[str, Any]) -> Mapping[str, Any]:
        """The server's own description of a tool. A client may call one that it listed in an earlier session."""
        envelope = {key: value for key, value in meta.items() if key.startswith(_OF_THE_PROTOCOL)}
        params: Message = {"_meta": envelope} if envelope else {}
        for _ in range(_MOST_PAGES if name not in self._tools else 0):
            answer = await self._ask_server({"id": _own_id(), "method": "tools/list", "params": params})
            if not (cursor := part(answer, "result").get("nextCursor")):
                break
            params = params | {"cursor": cursor}
        return self._tools.get(name, {})

    async def elicit(self, question: Message) -> object:
        id = _own_id()
        try:
            return (await self.client.request(question | {"id": id})).get("result")
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(1, shield=True):
                await self.client.send({"method": "notifications/cancelled", "params": {"requestId": id}})
            raise

    async def forward(self, request: Message, passage: Passage | None = None) -> Message:
        """The server's answer, masked."""
        if passage:
            self._running[request["id"]] = passage
        try:
            return await run_sync(masked_message, await self._ask_server(request), self._mask)
        finally:
            self._running.pop(request["id"], None)

    async def _from_client(self, message: Message) -> None:
        method, params = message.get("method"), part(message, "params")
        if method is None:
            if not self.client.answered(message) and not str(message["id"]).startswith(_OWN_ID):
                self.server.hold(message["id"], held=False)
                await self._tell_server(message)
        elif "id" in message:
            self._serving[message["id"]] = scope = anyio.CancelScope()
            if method in _OPEN_ENDED:
                self._listening.add(message["id"])
            self._tasks.start_soon(self._serve, message, scope)
            # So that what follows it does not overtake it.
            await anyio.lowlevel.checkpoint()
        elif method != "tools/call":  # Without an id it could not be refused, and a lax server might run it.
            id = params.get("requestId") if method == "notifications/cancelled" else None
            if isinstance(id, str | int) and id in self._serving:
                self._serving[id].cancel()
            await self._tell_server(message)

    async def _serve(self, request: Message, scope: anyio.CancelScope) -> None:
        is_call = request["method"] == "tools/call"
        if request["method"] == "initialize":
            self.capabilities = part(part(request, "params"), "capabilities")
        try:
            with scope:
                answer = self._calls.answer(request, self) if is_call else self.forward(request)
                await self.client.send(await _or_error(answer, is_call=is_call) | {"id": request["id"]})
        finally:
            self._serving.pop(request["id"], None)
            self._listening.discard(request["id"])

    async def _from_server(self, received: Any) -> None:
        message = received.message.model_dump(by_alias=True, exclude_unset=True)
        method, params = message.get("method"), part(message, "params")
        if method is None:
            if "error" in message and received.metadata:
                message["error"]["message"] = self._upstream.explain(message["error"]["message"])
            self.server.answered(message)
            return
        if "id" in message:
            self.server.hold(message["id"], held=True)
        elif method == "notifications/cancelled" and isinstance(params.get("requestId"), str | int):
            self.server.hold(params["requestId"], held=False)
        elif method == "notifications/progress":
            self.server.progressed(params.get("progressToken"))
        elif method == "notifications/tools/list_changed":
            self._tools.clear()
        try:
            await self.client.send(await run_sync(masked_message, message, self._mask))
        except Exception as error:  # What cannot be masked is left out.
            _report(error)
            self.server.hold(message.get("id"), held=False)

    async def _ask_server(self, request: Message) -> Message:
        method, params = request["method"], part(request, "params")
        schema = self._tools.get(params["name"], {}).get("inputSchema") if method == "tools/call" else None
        headers = http_headers(method, params, None if method == "initialize" else self._version, schema)
        answer = await self.server.request(request, headers, math.inf if method in _OPEN_ENDED else self._timeout)
        result = part(answer, "result")
        if method == "initialize" and isinstance(version := result.get("protocolVersion"), str):
            self._version = version
        elif method == "tools/list" and isinstance(tools := result.get("tools"), list):
            self._tools |= {str(tool.get("name")): tool for tool in tools if isinstance(tool, dict)}
        return answer

    async def _tell_server(self, message: Message) -> None:
        headers = http_headers(message.get("method", ""), part(message, "params"), self._version)
        with anyio.move_on_after(min(self._timeout, _LAST_ANSWERS)):  # One that hangs must not stall the client.
            await self.server.send(message, headers)

    def _mask(self, value: Any) -> Any:
        """A short secret, such as a PIN, is known only by the call that released it."""
        masks = [passage.mask for passage in list(self._running.values())]
        return reduce(lambda masked, mask: mask(masked), masks or [self._gate.mask], value)

    def _lose_server(self, why: str) -> None:
        _log.error("%s", why)
        self.server.close(why)


async def _or_error(answer: Awaitable[Message], *, is_call: bool) -> Message:
    try:
        return await answer
    except UnansweredError as error:
        code, message = CONNECTION_CLOSED, str(error)
    except Exception as error:  # One request's fault must not end the others.
        _report(error)
        code, message = INTERNAL_ERROR, "heedful failed, so it let nothing through. The client's log has the cause."
    return tool_error(message) if is_call else {"error": {"code": code, "message": message}}


def _report(error: Exception) -> None:
    """To the log alone, since it may name the store's file. An error that is not heedful's own may quote a secret."""
    _log.error("%s", error if isinstance(error, HeedfulError) else f"A message failed with {type(error).__name__}.")


def _own_id() -> str:
    return _OWN_ID + random_id()
