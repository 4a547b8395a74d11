"""Middleware for LangChain's `create_agent`."""

import logging
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any

from heedful.calls.guard import Passage, masked, masked_async
from heedful.core.errors import InputError, MissingExtraError
from heedful.core.handles import random_id
from heedful.integrations.adapting import Stores, grounds, memory_answer, picker, unreadable, with_defaults
from heedful.integrations.memory_tools import MISTAKES, MemoryTools
from heedful.integrations.prompts import context_for

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ToolCallRequest
    from langchain.tools import BaseTool, ToolRuntime, tool
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
    from langgraph.config import get_config
    from langgraph.runtime import Runtime
    from langgraph.types import interrupt
except ImportError:
    raise MissingExtraError("The LangChain middleware", "langchain") from None

__all__ = ["HeedfulMiddleware"]

_log = logging.getLogger(__name__)


class HeedfulMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Adds recalled context to the prompt, and guards every tool. Put it last, so that it sees the final arguments.

    `store` may be a function that picks one from the run's `context`. `remember` stores each turn of the conversation.
    With `pause=False` a verify_first is left in `store.pending()`, and the graph is not interrupted.
    """

    def __init__(
        self,
        store: Stores,
        *,
        agent: str | None = None,
        recall: bool = True,
        remember: bool = False,
        memory_tools: bool = False,
        pause: bool = True,
        k: int = 5,
        budget: int = 800,
    ) -> None:
        super().__init__()
        self._store = picker(store)
        self._agent, self._recall, self._remember, self._pause = agent, recall, remember, pause
        self._k, self._budget = k, budget
        self.tools = self._memory_tools() if memory_tools else []

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        return handler(self._with_context(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        return await handler(await to_thread(self._with_context, request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        if self._is_own(request):
            return handler(request)
        if isinstance(passage := self._admit(request), ToolMessage):
            return passage
        return masked(passage, partial(handler, _admitted(request, passage)))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        if self._is_own(request):
            return await handler(request)
        if isinstance(passage := await to_thread(self._admit, request), ToolMessage):
            return passage
        return await masked_async(passage, partial(handler, _admitted(request, passage)))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        if not self._remember:
            return
        store = self._store(runtime.context)
        thread = str(get_config().get("configurable", {}).get("thread_id") or random_id())
        for message in _last_turn(state["messages"]):
            try:
                store.remember_messages([{"role": message.type, "content": str(message.text)}], thread=thread)
            except MISTAKES as error:
                # The user still gets the answer.
                _log.warning("A message was not remembered. %s", error)

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await to_thread(self.after_agent, state, runtime)

    def _with_context(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        asked = "\n".join(one.text for one in _last_turn(request.messages) if isinstance(one, HumanMessage))
        if not (self._recall and asked):
            return request
        context = context_for(self._store(request.runtime.context), asked, k=self._k, budget=self._budget)
        if not context:
            return request
        system = request.system_message or SystemMessage("")
        if isinstance(system.content, str):
            content: Any = f"{system.content}\n\n{context}".lstrip("\n")
        else:
            content = [*system.content, {"type": "text", "text": context}]
        return request.override(system_message=system.model_copy(update={"content": content}))

    def _is_own(self, request: ToolCallRequest) -> bool:
        return any(request.tool is own for own in self.tools)

    def _admit(self, request: ToolCallRequest) -> Passage | ToolMessage:
        """The passage of a call that may run, or what to tell the model."""
        name, known = request.tool_call["name"], request.tool
        if known is None:
            # Passed on, it could be given a tool by a later middleware, and run unchecked.
            names = ", ".join(one.name for one in request.runtime.tools)
            return _refusal(request, f"Error: {name} is not a valid tool. Use one of: {names}.")
        gate = self._store(request.runtime.context).gate(agent=self._agent)
        arguments = with_defaults(request.tool_call["args"], known.args)
        admit = partial(gate.admit, name, arguments, description=known.description)
        try:
            # The node runs again from the top, and a no must stand though a grant was added in the meantime.
            if self._pause and (answer := _earlier_no()):
                if gate.preview(name, arguments, description=known.description).needs_approval:
                    gate.refuse(admit())
                return _refusal(request, _declined(answer))
            passage = admit()
        except InputError as error:
            return _refusal(request, unreadable(error))
        if passage.needs_approval and self._pause:
            answer = _decision(interrupt(_question(name, passage)))
            if answer.get("type") == "approve":
                passage = admit(approved=True)
            elif answer.get("type") == "reject":
                gate.refuse(passage)
                return _refusal(request, _declined(answer))
            else:
                _log.warning('Not approved. Resume with {"decisions": [{"type": "approve"}]}, or with "reject".')
        return passage if passage.proceed else _refusal(request, passage.message)

    def _memory_tools(self) -> list[BaseTool]:
        def answer(name: str, argument: str, runtime: ToolRuntime[Any, Any]) -> str:
            tools = MemoryTools(self._store(runtime.context), k=self._k, budget=self._budget)
            return memory_answer(tools, name, argument)

        def remember(text: str, runtime: ToolRuntime[Any, Any]) -> str:
            return answer("remember", text, runtime)

        def recall(query: str, runtime: ToolRuntime[Any, Any]) -> str:
            return answer("recall", query, runtime)

        def forget(id: str, runtime: ToolRuntime[Any, Any]) -> str:
            return answer("forget", id, runtime)

        return [tool(one, description=MemoryTools.describe(one.__name__)) for one in (remember, recall, forget)]


def _last_turn(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """What the user said last, and what the model has said since."""
    turn: list[BaseMessage] = []
    for message in reversed(messages):
        if turn and isinstance(turn[-1], HumanMessage) and not isinstance(message, HumanMessage):
            break
        if isinstance(message, HumanMessage | AIMessage):
            turn.append(message)
    return turn[::-1]


def _admitted(request: ToolCallRequest, passage: Passage) -> ToolCallRequest:
    given = {name: value for name, value in passage.arguments.items() if name in request.tool_call["args"]}
    return request.override(tool_call={**request.tool_call, "args": given})


def _question(name: str, passage: Passage) -> dict[str, Any]:
    """In the form of LangChain's own human-in-the-loop requests, which its interfaces can show."""
    return {
        "action_requests": [{"name": name, "args": passage.mask(passage.arguments), "description": grounds(passage)}],
        "review_configs": [{"action_name": name, "allowed_decisions": ["approve", "reject"]}],
        "request_id": passage.decision.request_id,
    }


def _decision(answer: object) -> Mapping[str, Any]:
    match answer:
        case {"decisions": [Mapping() as decision]}:
            return decision
    return {}


def _earlier_no() -> Mapping[str, Any] | None:
    # LangGraph has no public way to see the answer without asking.
    pad = get_config().get("configurable", {}).get("__pregel_scratchpad")
    answers = [*pad.resume, pad.get_null_resume(False)] if pad else []
    return next((one for one in map(_decision, answers) if one.get("type") == "reject"), None)


def _declined(answer: Mapping[str, Any]) -> str:
    return f"Not run: a person declined this call. {answer.get('message') or 'Do not try it again.'}"


def _refusal(request: ToolCallRequest, message: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(message, name=call["name"], tool_call_id=call["id"], status="error")
