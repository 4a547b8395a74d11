"""Middleware for LangChain's `create_agent`."""

import copy
import logging
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from itertools import count
from typing import Annotated, Any, NotRequired

from heedful.calls.gate import About, Passage, ToolGate, declined, unreadable
from heedful.calls.host import Cwd, Facts, Host
from heedful.calls.results import masked, masked_async
from heedful.calls.transcript import Transcript
from heedful.core.errors import InputError, MissingExtraError
from heedful.core.handles import random_id
from heedful.integrations.adapting import Options, Stores, memory_answer, picker, with_defaults
from heedful.integrations.memory_tools import MISTAKES, MemoryTools
from heedful.integrations.prompts import context_for

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ToolCallRequest
    from langchain.agents.middleware.types import ExtendedModelResponse, ModelResponse, PrivateStateAttr
    from langchain.tools import BaseTool, ToolRuntime, tool
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
    from langgraph.config import get_config
    from langgraph.errors import GraphInterrupt
    from langgraph.runtime import Runtime
    from langgraph.types import Command, interrupt
    from pydantic import ValidationError
    from pydantic_core import PydanticCustomError
except ImportError:
    raise MissingExtraError("The LangChain middleware", "langchain") from None

__all__ = ["HeedfulMiddleware"]

_RAN = "heedful_ran"
_REMEMBERED = "heedful_remembered"

_log = logging.getLogger(__name__)


class _State(AgentState[Any]):
    heedful_calls: NotRequired[Annotated[int, PrivateStateAttr]]
    """How many calls the model has made. If the messages hold fewer, they were trimmed."""
    heedful_questions: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr]]
    """The latest parallel calls that wait for a person: each `call`, its `question`, its `prompt` and its `answer`."""


class HeedfulMiddleware(AgentMiddleware[_State, Any]):
    """Adds recalled context to the prompt, and guards every tool. Put it last, so that it sees the final arguments.

    `store` may be a function that picks one from the run's `context`. `remember` stores each turn of the conversation,
    and `mask_input` then shows the model the user's messages as they were stored. With `pause=False` a verify_first is
    left in `store.pending()`, and the graph is not interrupted. `facts`, `cwd` and `history` are for triggers.
    """

    state_schema = _State

    def __init__(
        self,
        store: Stores,
        *,
        agent: str | None = None,
        recall: bool = True,
        remember: bool = False,
        mask_input: bool = False,
        memory_tools: bool = False,
        pause: bool = True,
        facts: Facts = None,
        cwd: Cwd = None,
        history: bool = True,
        k: int = 5,
        budget: int = 800,
    ) -> None:
        super().__init__()
        if mask_input and not remember:
            raise InputError("mask_input needs remember=True: a handle stands for a value that the store holds.")
        self._options = Options(picker(store), agent, pause, history, Host(facts, cwd))
        self._recall, self._remember, self._mask_input = recall, remember, mask_input
        self._k, self._budget = k, budget
        self.tools = self._memory_tools() if memory_tools else []

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        if not self._mask_input:
            return None
        store, thread = self._options.pick(runtime.context), _thread()

        def as_stored(part: Any) -> Any:
            if isinstance(part, Mapping):
                return {**part, "text": as_stored(part["text"])} if part.get("type") == "text" else part
            notes = store.remember_messages([{"role": "user", "content": part}], thread=thread)
            return notes[0].text if notes else part

        def hidden(message: BaseMessage) -> BaseMessage:
            said = message.content
            content = as_stored(said) if isinstance(said, str) else list(map(as_stored, said))
            metadata = message.response_metadata | {_REMEMBERED: thread}
            return message.model_copy(update={"content": content, "response_metadata": metadata})

        new = [one for one in state["messages"] if _is_users(one) and _REMEMBERED not in one.response_metadata]
        return {"messages": list(map(hidden, new))}

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await to_thread(self.before_agent, state, runtime)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        return self._with_questions(request, handler(self._with_context(request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        response = await handler(await to_thread(self._with_context, request))
        return await to_thread(self._with_questions, request, response)

    def after_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        asked = [one | {"answer": _decision(interrupt(one["question"]))} for one in state.get("heedful_questions", ())]
        return {"heedful_questions": asked} if asked else None

    async def aafter_model(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self.after_model(state, runtime)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        if self._is_own(request.tool):
            return handler(request)
        if isinstance(passage := self._admit(request), ToolMessage):
            return passage
        run = _Run(request, passage)
        return run.marked(masked(passage, partial(handler, run.request())))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        if self._is_own(request.tool):
            return await handler(request)
        if isinstance(passage := await to_thread(self._admit, request), ToolMessage):
            return passage
        run = _Run(request, passage)
        return run.marked(await masked_async(passage, partial(handler, run.request())))

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        if not self._remember:
            return
        store, thread = self._options.pick(runtime.context), _thread()
        for message in _last_turn(state["messages"]):
            if _REMEMBERED in message.response_metadata:
                thread = message.response_metadata[_REMEMBERED]
                continue
            try:
                store.remember_messages([{"role": message.type, "content": str(message.text)}], thread=thread)
            except MISTAKES as error:
                # The user still gets the answer.
                _log.warning("A message was not remembered. %s", error)

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        await to_thread(self.after_agent, state, runtime)

    def _with_context(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        asked = "\n".join(one.text for one in _last_turn(request.messages) if isinstance(one, HumanMessage))
        if not (self._recall and asked):
            return request
        context = context_for(self._options.pick(request.runtime.context), asked, k=self._k, budget=self._budget)
        if not context:
            return request
        system = request.system_message or SystemMessage("")
        if isinstance(system.content, str):
            content: Any = f"{system.content}\n\n{context}".lstrip("\n")
        else:
            content = [*system.content, {"type": "text", "text": context}]
        return request.override(system_message=system.model_copy(update={"content": content}))

    def _with_questions(self, request: ModelRequest[Any], response: ModelResponse[Any]) -> Any:
        """Where several calls would pause at once, LangGraph takes no plain answer. So they are asked about in turn."""
        state: Mapping[str, Any] = request.state
        calls = [call for one in response.result if isinstance(one, AIMessage) for call in one.tool_calls]
        if not (calls or state.get("heedful_questions")):
            return response
        made = max(state.get("heedful_calls", 0), _transcript(state).calls) + len(calls)
        after = {"messages": [*state["messages"], *response.result], "heedful_calls": made}
        questions = self._questions(request, calls, after) if self._options.pause and len(calls) > 1 else []
        return ExtendedModelResponse(response, Command(update={"heedful_calls": made, "heedful_questions": questions}))

    def _questions(
        self, request: ModelRequest[Any], calls: Sequence[ToolCall], state: Mapping[str, Any]
    ) -> list[dict[str, Any]]:
        context, waiting = request.runtime.context, []
        gate = self._options.gate(context)
        tools = {one.name: one for one in request.tools if isinstance(one, BaseTool) and not self._is_own(one)}
        for call in (call for call in calls if call["name"] in tools):
            arguments, about = self._read(call, tools[call["name"]], state, context)
            try:
                waits = gate.preview(call["name"], arguments, **about).needs_approval
            except InputError:
                continue  # It is refused when its turn comes.
            waiting += [(call, arguments, about)] if waits else []
        questions = []
        for call, arguments, about in waiting if len(waiting) > 1 else ():
            passage, prompt = gate.screen(call["name"], arguments, **about), random_id()
            gate.show(prompt, passage.decision.reasons)
            questions.append({"call": _identity(call), "question": _question(call, passage), "prompt": prompt})
        return questions

    def _is_own(self, known: BaseTool | None) -> bool:
        return any(known is own for own in self.tools)

    def _read(
        self, call: ToolCall, known: BaseTool, state: Mapping[str, Any], context: Any
    ) -> tuple[dict[str, Any], About]:
        arguments, said = with_defaults(call["args"], known.args), _transcript(state).about(call["id"])
        return arguments, self._options.about(context, call["name"], arguments, known.description, said)

    def _admit(self, request: ToolCallRequest) -> Passage | ToolMessage:
        """The passage of a call that may run, or what to tell the model."""
        call, context = request.tool_call, request.runtime.context
        if request.tool is None:
            # Passed on, it could be given a tool by a later middleware, and run unchecked.
            names = ", ".join(one.name for one in request.runtime.tools)
            return _refusal(request, f"Error: {call['name']} is not a valid tool. Use one of: {names}.")
        gate = self._options.gate(context)
        arguments, about = self._read(call, request.tool, request.state, context)
        admit = partial(gate.admit, call["name"], arguments, **about)
        questions = request.state.get("heedful_questions", ())
        asked: Mapping[str, Any] = next((one for one in questions if one["call"] == _identity(call)), {})
        # The node runs again from the top, and a no must stand though a grant was added in the meantime.
        answer = (self._options.pause and _earlier_no()) or asked.get("answer", {})
        try:
            if answer.get("type") == "reject":
                gate.refuse(gate.screen(call["name"], arguments, **about))
                return _refusal(request, declined(answer.get("message")))
            shown = gate.shown(asked["prompt"]) if answer.get("type") == "approve" else None
            passage = admit(approved=shown is not None, shown=shown)
        except InputError as error:
            return _refusal(request, unreadable(error))
        if self._options.pause and (shown is not None or not asked):
            return _ask(request, gate, passage, admit)
        return passage if passage.proceed else _refusal(request, passage.message)

    def _memory_tools(self) -> list[BaseTool]:
        def answer(name: str, argument: str, runtime: ToolRuntime[Any, Any], *more: str | None) -> str:
            tools = MemoryTools(self._options.pick(runtime.context), k=self._k, budget=self._budget)
            return memory_answer(tools, name, argument, *more)

        def remember(text: str, runtime: ToolRuntime[Any, Any]) -> str:
            return answer("remember", text, runtime)

        def recall(
            query: str, runtime: ToolRuntime[Any, Any], since: str | None = None, until: str | None = None
        ) -> str:
            return answer("recall", query, runtime, since, until)

        def forget(id: str, runtime: ToolRuntime[Any, Any]) -> str:
            return answer("forget", id, runtime)

        return [tool(one, description=MemoryTools.describe(one.__name__)) for one in (remember, recall, forget)]


class _Run:
    """An allowed call. LangChain reports a tool's input and output to tracers, so handles are swapped inside it."""

    def __init__(self, request: ToolCallRequest, passage: Passage) -> None:
        self._request, self._passage, self._started = request, passage, False
        self._streams = {name: passage.stream_mask() for name in ("stream_writer", "emit_output_delta")}

    def request(self) -> ToolCallRequest:
        real, runtime = self._request.tool, copy.copy(self._request.runtime)
        assert real is not None
        twin = copy.copy(real)
        vars(twin).update(
            _to_args_and_kwargs=partial(self._validated, real),
            _run=wraps(real._run)(lambda *args, **kwargs: self._run(partial(real._run, *args, **kwargs))),
            _arun=wraps(real._arun)(lambda *args, **kwargs: self._arun(partial(real._arun, *args, **kwargs))),
        )
        vars(runtime).update({name: partial(self._write, name) for name in self._streams})
        return replace(self._request, tool=twin, runtime=runtime)

    def marked(self, result: Any) -> Any:
        """Say in the tool's message what ran, which a reviewer's edit may have made other than what the model asked."""
        call = self._request.tool_call
        update = result.update if isinstance(result, Command) and isinstance(result.update, Mapping) else {}
        for message in [result, *update.get("messages", ())] if self._started else ():
            if isinstance(message, ToolMessage) and message.tool_call_id == call["id"]:
                ran = {"tool": call["name"], "args": self._passage.mask(self._passage.arguments)}
                message.response_metadata = message.response_metadata | {_RAN: ran}
        return result

    def _run(self, run: Callable[[], Any]) -> Any:
        try:
            return masked(self._passage, run)
        finally:
            self._flush()

    async def _arun(self, run: Callable[[], Awaitable[Any]]) -> Any:
        try:
            return await masked_async(self._passage, run)
        finally:
            self._flush()

    def _write(self, stream: str, item: Any) -> None:
        for ready in self._streams[stream].feed(item):
            getattr(self._request.runtime, stream)(ready)

    def _flush(self) -> None:
        for stream, mask in self._streams.items():
            for ready in mask.end():
                getattr(self._request.runtime, stream)(ready)

    def _validated(self, real: BaseTool, given: dict[str, Any], call_id: str | None) -> Any:
        passage, asked = self._passage, self._request.tool_call["args"]
        # What LangGraph has injected since, such as the state, is not the model's to replace.
        values = {name: passage.arguments[name] for name in asked if name in given and given[name] == asked[name]}
        try:
            parsed = real._to_args_and_kwargs(given | values, call_id)
        except ValidationError as error:
            faults: Any = [
                {"type": PydanticCustomError(one["type"], one["msg"]), "loc": one["loc"], "input": one["input"]}
                for one in passage.mask(error.errors())
            ]
            failure = ValidationError.from_exception_data(error.title, faults)
        else:
            self._started = True
            return parsed
        raise failure


def _ask(
    request: ToolCallRequest, gate: ToolGate, passage: Passage, admit: Callable[..., Passage]
) -> Passage | ToolMessage:
    """Interrupt until a yes covers all the reasons, since more may have come while the run was paused."""
    task, rounds = get_config()["configurable"].get("checkpoint_ns"), count()
    while passage.needs_approval:
        prompt = [task, _identity(request.tool_call), next(rounds)]
        try:
            answer = _decision(interrupt(_question(request.tool_call, passage)))
        except GraphInterrupt:
            gate.show(prompt, passage.decision.reasons)
            raise
        if answer.get("type") == "reject":
            gate.refuse(passage)
            return _refusal(request, declined(answer.get("message")))
        if answer.get("type") != "approve":
            _log.warning('Not approved. Resume with {"decisions": [{"type": "approve"}]}, or with "reject".')
            break
        passage = admit(approved=True, shown=gate.shown(prompt))
    return passage if passage.proceed else _refusal(request, passage.message)


def _transcript(state: Mapping[str, Any]) -> Transcript:
    transcript = Transcript()
    for message in state["messages"]:
        if isinstance(message, AIMessage):
            transcript.model_spoke()
            for call in (*message.tool_calls, *message.invalid_tool_calls):
                transcript.called(str(call["id"]), str(call["name"]), call["args"])
        elif isinstance(message, ToolMessage):
            _add_result(transcript, message)
        elif _is_users(message):
            transcript.user_said = str(message.text)
        elif message.additional_kwargs.get("lc_source") == "summarization":
            transcript.whole = False
    transcript.whole &= transcript.calls >= state.get("heedful_calls", 0)
    # An agent that runs as another's tool was prompted by that one's model.
    if "tools:" in get_config()["configurable"].get("checkpoint_ns", "").rpartition("|")[0]:
        transcript.user_said = None
    return transcript


def _add_result(transcript: Transcript, message: ToolMessage) -> None:
    ran, id = message.response_metadata.get(_RAN, {}), message.tool_call_id
    if not ran and (message.status == "error" or _is_notification(message)):
        transcript.stopped(id)
    elif message.status == "error":
        transcript.failed(id, str(message.text), **ran)
    else:
        transcript.returned(id, str(message.text) or message.content, **ran)


def _is_users(message: BaseMessage) -> bool:
    """LangChain's middleware write their own notices and summaries as a human's messages."""
    return isinstance(message, HumanMessage) and not _is_notification(message)


def _is_notification(message: BaseMessage) -> bool:
    return "lc_source" in message.additional_kwargs


def _thread() -> str:
    return str(get_config().get("configurable", {}).get("thread_id") or random_id())


def _last_turn(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """What the user said last, and what the model has said since."""
    turn: list[BaseMessage] = []
    for message in reversed(messages):
        if turn and isinstance(turn[-1], HumanMessage) and not isinstance(message, HumanMessage):
            break
        if isinstance(message, HumanMessage | AIMessage):
            turn.append(message)
    return turn[::-1]


def _identity(call: ToolCall) -> list[Any]:
    return [call["id"], call["name"], call["args"]]


def _question(call: ToolCall, passage: Passage) -> dict[str, Any]:
    """In the form of LangChain's own human-in-the-loop requests, which its interfaces can show."""
    name = call["name"]
    return {
        "action_requests": [{"name": name, "args": passage.mask(passage.arguments), "description": passage.grounds}],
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


def _refusal(request: ToolCallRequest, message: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(message, name=call["name"], tool_call_id=call["id"], status="error")
