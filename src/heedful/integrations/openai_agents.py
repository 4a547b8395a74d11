"""Tools for the OpenAI Agents SDK."""

import ast
import copy
import inspect
import json
from asyncio import to_thread
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from heedful.calls.conversation import as_data
from heedful.calls.gate import About, Passage, unreadable
from heedful.calls.host import Cwd, Facts, Host
from heedful.calls.results import masked_async
from heedful.calls.transcript import Transcript
from heedful.core.errors import InputError, MissingExtraError
from heedful.integrations.adapting import Options, Stores, memory_answer, picker, with_defaults
from heedful.integrations.memory_tools import MemoryTools

try:
    from agents import (
        Agent,
        AgentHooks,
        FunctionTool,
        ModelResponse,
        RunContextWrapper,
        Tool,
        ToolApprovalItem,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        function_tool,
    )
    from agents.tool import DEFAULT_APPROVAL_REJECTION_MESSAGE
    from agents.tool_context import ToolContext
except ImportError:
    raise MissingExtraError("The OpenAI Agents adapter", "openai-agents") from None

__all__ = ["guard_agent", "guard_tools", "memory_tools"]

_Agent = TypeVar("_Agent", bound=Agent[Any])

_OWN = "_heedful_memory_tool"
_GUARDED = "_heedful_guarded"
_SEEN = "_heedful_seen"
_HOOKS = {name for name in dir(AgentHooks) if name.startswith("on_")}


def memory_tools(store: Stores, *, k: int = 5, budget: int = 800) -> list[Tool]:
    """`remember`, `recall` and `forget`. `store` may be a function that picks one from the run's `context`."""
    pick = picker(store)

    def answer(name: str, argument: str, run: RunContextWrapper[Any], *more: str | None) -> str:
        return memory_answer(MemoryTools(pick(run.context), k=k, budget=budget), name, argument, *more)

    def remember(run: RunContextWrapper[Any], text: str) -> str:
        return answer("remember", text, run)

    def recall(run: RunContextWrapper[Any], query: str, since: str | None = None, until: str | None = None) -> str:
        return answer("recall", query, run, since, until)

    def forget(run: RunContextWrapper[Any], id: str) -> str:
        return answer("forget", id, run)

    tools: list[Tool] = []
    for one in (remember, recall, forget):
        tools.append(function_tool(one, description_override=MemoryTools.describe(one.__name__)))
        setattr(tools[-1], _OWN, True)
    return tools


def guard_tools(
    store: Stores,
    tools: Iterable[Tool],
    *,
    agent: str | None = None,
    pause: bool = True,
    facts: Facts = None,
    cwd: Cwd = None,
    history: bool = True,
) -> list[Tool]:
    """Copies of these function tools, whose every call heedful decides.

    A verify_first interrupts the run for approval. With `pause=False` it is only left in `store.pending()`.
    `facts`, `cwd` and `history` are for triggers.
    """
    options, guarded = Options(picker(store), agent, pause, history, Host(facts, cwd)), []
    for tool in tools if isinstance(tools, Iterable) else [tools]:
        if not isinstance(tool, FunctionTool):
            raise InputError(
                f"Only function tools can be guarded, and this is a {type(tool).__name__}. Decorate a function with "
                "@function_tool, use guard_agent for an agent's mcp_servers, and give any other tool to it directly."
            )
        guarded.append(tool if getattr(tool, _OWN, False) else _Guard(tool, options).guarded())
    return [*guarded]


def guard_agent(store: Stores, original: _Agent, /, **options: Any) -> _Agent:
    """A copy of the agent with all its function tools guarded, those of its `mcp_servers` included.

    The options are those of `guard_tools`. An agent that it hands off to needs guarding too.
    """
    if not isinstance(original, Agent):
        raise InputError(f"guard_agent takes an Agent, not {type(original).__name__}. For tools, use guard_tools.")
    guard_tools(store, [], **options)  # A wrong option should fail here, and not in a run.
    kind = type(original)

    async def get_all_tools(self: _Agent, run_context: RunContextWrapper[Any]) -> list[Tool]:
        _watch(self)
        return [
            guard_tools(store, [tool], **options)[0]
            if isinstance(tool, FunctionTool) and not getattr(tool, _GUARDED, False)
            else tool
            for tool in await kind.get_all_tools(self, run_context)
        ]

    twin = copy.copy(original)
    # A class of its own, so that a clone is guarded too.
    twin.__class__ = type(kind.__name__, (kind,), {"get_all_tools": get_all_tools})
    return twin


@dataclass(frozen=True)
class _Guard:
    tool: FunctionTool
    options: Options

    def guarded(self) -> FunctionTool:
        twin = copy.copy(self.tool)
        twin.needs_approval, twin.on_invoke_tool, twin.is_enabled = self.needs_approval, self.invoke, self.is_enabled
        setattr(twin, _GUARDED, True)
        if twin.output_json_schema is not None:
            # Such a tool cannot return a refusal as text, and a guardrail can.
            twin.tool_input_guardrails = [*(twin.tool_input_guardrails or ()), ToolInputGuardrail(self.refuse_early)]
        return twin

    async def is_enabled(self, run: RunContextWrapper[Any], agent: Any) -> bool:
        _watch(agent)
        own = self.tool.is_enabled
        answer = own(run, agent) if callable(own) else own
        return bool(await answer if inspect.isawaitable(answer) else answer)

    async def needs_approval(self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        call = await to_thread(_Call, self, run, arguments, call_id)
        try:
            passage = await to_thread(call.preview)
        except InputError:
            return False  # `invoke` refuses it.
        asks = passage.needs_approval and self.options.pause
        if asks or (passage.proceed and await self._asks_by_itself(run, arguments, call_id)):
            await to_thread(call.ask)
            return True
        return False

    async def invoke(self, run: ToolContext[Any], text: str) -> Any:
        try:
            arguments = _parsed(text)
            passage = await to_thread(lambda: _Call(self, run, arguments, run.tool_call_id).admit(_is_approved(run)))
        except InputError as error:
            return unreadable(error)
        if not passage.proceed:
            return passage.message
        final = passage.unmask(arguments)
        return await masked_async(
            passage, partial(self.tool.on_invoke_tool, run, text if final == arguments else json.dumps(final))
        )

    async def refuse_early(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        run = data.context
        try:
            call = await to_thread(_Call, self, run, _parsed(run.tool_arguments), run.tool_call_id)
            approved = _is_approved(run)
            passage = await to_thread(call.preview, approved)
        except InputError as error:
            return ToolGuardrailFunctionOutput.reject_content(unreadable(error))
        if passage.proceed or (passage.needs_approval and self.options.pause and not approved):
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content((await to_thread(call.admit, approved)).message)

    async def _asks_by_itself(self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        own = self.tool.needs_approval
        if not callable(own):
            return own
        # The SDK asks, whatever the tool's function says, where validation would alter what that function saw.
        prepare = getattr(self.tool.on_invoke_tool, "prepare_arguments", None)
        if prepare and (prepared := prepare(json.dumps(arguments), self.tool.name)) and not prepared.unchanged:
            return True
        answer = own(run, arguments, call_id)
        return bool(await answer if inspect.isawaitable(answer) else answer)


class _Call:
    """One call, with all that is known around it."""

    def __init__(self, guard: _Guard, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> None:
        options, tool, start = guard.options, guard.tool, _transcript(run.turn_input)
        seen = vars(run.usage).get(_SEEN, {}).get((tool.name, call_id))
        # A run that was restored from JSON shows a tool its first input, and nothing of what followed.
        said: About = seen.about(call_id) if seen else {**start.about(call_id), "history": None}
        self._gate, self._name = options.gate(run.context), tool.name
        self._arguments = with_defaults(arguments, tool.params_json_schema.get("properties", {}))
        self._about = options.about(run.context, tool.name, self._arguments, tool.description, said)
        self._prompt = [call_id, tool.name, arguments, start.user_said]

    def preview(self, approved: bool = False) -> Passage:
        return self._gate.preview(self._name, self._arguments, **self._answer(approved), **self._about)

    def admit(self, approved: bool) -> Passage:
        return self._gate.admit(self._name, self._arguments, **self._answer(approved), **self._about)

    def ask(self) -> None:
        """An interruption has no room for reasons, so leave the request that holds them."""
        passage = self._gate.screen(self._name, self._arguments, **self._about)
        # What the history settles now stays settled, since it cannot change while the run is paused.
        forgotten: About = {**self._about, "history": None}
        restored = self._gate.preview(self._name, self._arguments, **forgotten)
        self._gate.show(self._prompt, [*passage.decision.reasons, *restored.decision.reasons])

    def _answer(self, approved: bool) -> dict[str, Any]:
        # After `always_approve` the SDK calls every call approved. One that nobody was asked about has shown nothing.
        return {"approved": True, "shown": self._gate.shown(self._prompt)} if approved else {}


class _Watcher(AgentHooks[Any]):
    """The SDK shows a run's messages only to hooks. This reads them for the tools, and passes all on to the host's."""

    def __init__(self, own: AgentHooks[Any]) -> None:
        self._own = own
        vars(self).update({name: getattr(own, name) for name in _HOOKS - vars(_Watcher).keys()})

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_own"), name)

    async def on_llm_start(
        self, context: RunContextWrapper[Any], agent: Agent[Any], system_prompt: str | None, input_items: list[Any]
    ) -> None:
        before = vars(context).get(_SEEN) or _transcript(context.turn_input)
        transcript = _transcript(input_items, context)
        transcript.whole &= before.whole and transcript.calls >= before.calls
        if isinstance(context, ToolContext):
            transcript.user_said = None  # An agent that runs as another's tool was prompted by that one's model.
        vars(context)[_SEEN] = transcript
        seen = vars(context.usage).get(_SEEN, {})
        for key in [key for key, one in seen.items() if one is before]:
            del seen[key]
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        if transcript := vars(context).get(_SEEN):
            transcript.model_spoke()
            # A tool's context is a new object, but has the run's `usage`, as do agents that run as tools.
            seen = vars(context.usage).setdefault(_SEEN, {})
            for item in response.output:
                if item.type == "function_call":
                    transcript.called(item.call_id, item.name, item.arguments)
                    seen[item.name, item.call_id] = transcript
        await self._own.on_llm_end(context, agent, response)


def _watch(agent: object) -> None:
    if isinstance(agent, Agent) and not isinstance(agent.hooks, _Watcher):
        agent.hooks = _Watcher(agent.hooks or AgentHooks())


def _transcript(items: Sequence[Any], run: RunContextWrapper[Any] | None = None) -> Transcript:
    transcript, names = Transcript(), {}
    for item in items:
        match item:
            case {"type": "function_call", "call_id": id, "name": name}:
                transcript.called(id, name, item.get("arguments"))
                names[id] = name
            case {"type": "function_call_output", "call_id": id, "output": output}:
                # Only the run in which a call was rejected with the host's own message knows that message for one.
                rejection = run.get_rejection_message(names[id], id) if run and id in names else None
                if output in (DEFAULT_APPROVAL_REJECTION_MESSAGE, rejection):
                    transcript.stopped(id)
                else:
                    transcript.returned(id, _result(_text(output)))
            case {"type": "compaction"}:
                transcript.whole = False
            case {"role": "user", "content": content}:
                transcript.user_said = _text(content)
    return transcript


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if isinstance(part, Mapping) and "text" in part)


def _result(text: str) -> Any:
    """The SDK gives a model the `str` of a dict or a list, which is no JSON."""
    if text.startswith(("{", "[")):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(text) if as_data(text) is text else text
    return text


def _parsed(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise InputError("They must be a JSON object.")
    return arguments


def _is_approved(run: ToolContext[Any]) -> bool:
    if not isinstance(run.agent, Agent) or run.tool_call is None:
        return False
    call = ToolApprovalItem(run.agent, run.tool_call, tool_name=run.tool_name, tool_namespace=run.tool_namespace)
    status = run.get_approval_status(
        run.tool_name, run.tool_call_id, tool_namespace=run.tool_namespace, current_invocation=call
    )
    return status is True
