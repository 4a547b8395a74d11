"""A `tools/call` on its way through the proxy: decided, perhaps put to the user, and then sent on."""

import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import anyio
from anyio.to_thread import run_sync
from cachetools import LRUCache
from mcp.types import CLIENT_CAPABILITIES_META_KEY

from heedful.calls.conversation import Conversation, Turn
from heedful.calls.gate import Passage, ToolGate, blocked, declined, unreadable
from heedful.core.checks import MAX_NOTE
from heedful.core.errors import InputError, RefusedError
from heedful.core.handles import random_id
from heedful.integrations.adapting import with_defaults
from heedful.integrations.proxy.link import Message, part

_QUESTION = "heedful_approval"
_STATE = "heedful-"
_OF_A_LATER_ROUND = ("requestState", "inputResponses")
_MOST_UNFINISHED = 1_000
_LONGEST_SHOWN = 2_000


class Ends(Protocol):
    """What a call needs of the client and the server."""

    capabilities: Mapping[str, Any]
    """The client's, from its handshake."""

    async def tool(self, name: str, meta: Mapping[str, Any]) -> Mapping[str, Any]: ...

    async def elicit(self, question: Message) -> object: ...

    async def forward(self, request: Message, passage: Passage) -> Message: ...


@dataclass(frozen=True, repr=False)
class _Unfinished:
    """From protocol 2026-07-28, a call that needs input ends, and the client makes it again with the answer."""

    call: tuple[str, Any]
    passage: Passage
    turn: Turn
    upstream: Mapping[str, Any]
    """What the server is to be given back, if it was the one that asked."""


class Calls:
    def __init__(self, gate_for: Callable[[str, Mapping[str, Any]], ToolGate], conversation: Conversation) -> None:
        self._gate_for, self._conversation = gate_for, conversation
        self._unfinished: LRUCache[str, _Unfinished] = LRUCache(_MOST_UNFINISHED)
        self._in_order = anyio.Lock()

    async def answer(self, request: Message, ends: Ends) -> Message:
        """The `result` or the `error` to give the client."""
        params = request.get("params") or {}
        name, arguments, meta = params.get("name"), params.get("arguments"), params.get("_meta")
        arguments, meta = {} if arguments is None else arguments, meta if isinstance(meta, dict) else {}
        if not (isinstance(name, str) and isinstance(arguments, dict)):
            return tool_error(unreadable(InputError("A call needs a name, and its arguments as an object.")))
        state = params.get("requestState")
        earlier = self._unfinished.pop(state, None) if isinstance(state, str) else None
        earlier = earlier if earlier and earlier.call == (name, arguments) else None
        if earlier and earlier.passage.proceed:
            rest = {key: value for key, value in params.items() if key != "requestState"}
            return await self._run(request | {"params": rest | dict(earlier.upstream)}, earlier, ends)
        try:
            return await self._decide(request, name, arguments, meta, earlier, ends)
        except InputError as error:
            return tool_error(unreadable(error))
        except RefusedError as error:
            return tool_error(blocked(str(error)))

    async def _decide(
        self,
        request: Message,
        name: str,
        arguments: dict[str, Any],
        meta: Mapping[str, Any],
        earlier: _Unfinished | None,
        ends: Ends,
    ) -> Message:
        async with self._in_order:
            tool = await ends.tool(name, meta)
            whole = with_defaults(arguments, part(part(tool, "inputSchema"), "properties"))
            gate = await run_sync(self._gate_for, name, whole)
            admit = partial(self._admit, gate, name, whole, tool)
            passage, turn = (earlier.passage, earlier.turn) if earlier else await admit()
        answer = part(request["params"], "inputResponses").get(_QUESTION) if earlier else None
        is_modern = CLIENT_CAPABILITIES_META_KEY in meta
        can_ask = _can_ask(part(meta, CLIENT_CAPABILITIES_META_KEY) if is_modern else ends.capabilities)
        while passage.needs_approval and can_ask:
            if answer is None:
                question = await run_sync(_question, name, passage)
                if is_modern:
                    asked = {"resultType": "input_required", "inputRequests": {_QUESTION: question}}
                    return self._until_later(asked, _Unfinished((name, arguments), passage, turn, {}))
                answer = await ends.elicit(question)
            action, answer = answer.get("action") if isinstance(answer, dict) else None, None
            if action == "decline":
                await run_sync(gate.refuse, passage)
                return tool_error(declined())
            if action != "accept":
                break
            gate = await run_sync(self._gate_for, name, whole)
            admit = partial(self._admit, gate, name, whole, tool)
            passage, turn = await admit(approved=True, shown=passage.decision.reasons)
        if not passage.proceed:
            return tool_error(passage.message)
        # Only the proxy's own state leads to a later round, so the server gets none with a first.
        params = {key: value for key, value in request["params"].items() if key not in _OF_A_LATER_ROUND}
        return await self._run(request | {"params": params}, _Unfinished((name, arguments), passage, turn, {}), ends)

    def _admit(
        self, gate: ToolGate, name: str, arguments: dict[str, Any], tool: Mapping[str, Any], **answer: Any
    ) -> Awaitable[tuple[Passage, Turn]]:
        description, hint = tool.get("description"), part(tool, "annotations").get("readOnlyHint")
        about = {
            "description": description[:MAX_NOTE] if isinstance(description, str) else None,
            "read_only_hint": hint if isinstance(hint, bool) else None,
        }
        return run_sync(partial(self._conversation.admit, gate, name, arguments, None, **about, **answer))

    async def _run(self, request: Message, call: _Unfinished, ends: Ends) -> Message:
        params, turn = request["params"], call.turn
        if params.get("arguments"):
            params = params | {"arguments": call.passage.unmask(params["arguments"])}
        with ExitStack() as running:
            running.enter_context(turn)
            answer = await ends.forward(request | {"params": params}, call.passage)
            result = part(answer, "result")
            if result.get("resultType") == "input_required":
                running.pop_all()
                state = {key: result[key] for key in ("requestState",) if key in result}
                return self._until_later(result, _Unfinished(call.call, call.passage, turn, state))
            if "error" in answer or result.get("isError"):
                turn.failed(part(answer, "error").get("message") or _text(result))
            elif "task" not in result:
                turn.returned(_data(result))
        return answer

    def _until_later(self, result: Mapping[str, Any], call: _Unfinished) -> Message:
        self._unfinished[state := _STATE + random_id()] = call
        return {"result": {**result, "requestState": state}}


def tool_error(text: str) -> Message:
    return {"result": {"content": [{"type": "text", "text": text}], "isError": True, "resultType": "complete"}}


def _can_ask(capabilities: Mapping[str, Any]) -> bool:
    modes = capabilities.get("elicitation")
    # A client that names no mode has forms.
    return isinstance(modes, dict) and ("form" in modes or "url" not in modes)


def _question(name: str, passage: Passage) -> Message:
    def shortened(text: str) -> str:
        return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}… ({len(text):,} characters in all)"

    shown = passage.mask(passage.arguments)
    lines = [f"{key!r}: {shortened(json.dumps(value, ensure_ascii=False))}" for key, value in shown.items()]
    message = "\n".join([f"heedful: may {name} run, this once?", passage.grounds, "", *lines]).strip()
    params = {"message": message, "requestedSchema": {"type": "object", "properties": {}}}
    return {"method": "elicitation/create", "params": params}


def _data(result: Mapping[str, Any]) -> Any:
    """The result as triggers see it. SDKs wrap a plain value in a structure of one field, which says no more."""
    text, structured = _text(result), result.get("structuredContent")
    only_wraps = isinstance(structured, dict) and list(structured.values()) == [text]
    return text if structured is None or only_wraps else structured


def _text(result: Mapping[str, Any]) -> str:
    blocks = result["content"] if isinstance(result.get("content"), list) else ()
    return "\n".join(str(one["text"]) for one in blocks if isinstance(one, dict) and "text" in one)
