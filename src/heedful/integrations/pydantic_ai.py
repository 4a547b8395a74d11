"""A capability for Pydantic AI."""

import json
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

from heedful.calls.gate import Passage, unreadable
from heedful.calls.host import Cwd, Facts, Host
from heedful.calls.parse.arguments import as_json
from heedful.calls.results import masked_async
from heedful.calls.transcript import Transcript
from heedful.core.calls import ActionType
from heedful.core.errors import InputError, MissingExtraError
from heedful.integrations.adapting import Options, Stores, memory_answer, picker, with_defaults
from heedful.integrations.memory_tools import MemoryTools

try:
    from pydantic_ai import AbstractToolset, ApprovalRequired, FunctionToolset, RunContext, ToolsetTool, WrapperToolset
    from pydantic_ai import messages as parts
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import CallDeferred, ModelRetry, ToolFailed
    from pydantic_ai.output import OutputContext
    from pydantic_ai.tools import ToolDefinition
except ImportError:
    raise MissingExtraError("The Pydantic AI capability", "pydantic-ai") from None

__all__ = ["Heedful"]

_OWN = "heedful_memory_tool"
_EXTERNAL = "heedful_external_tool"
_CALLS = "heedful_calls"
"""In a response's metadata, how many calls the model made before it. If the messages hold fewer, they were trimmed."""


@dataclass
class Heedful(AbstractCapability[Any]):
    """Gives an agent `remember`, `recall` and `forget`, and guards all its other tools and its output functions.

    `store` may be a function that picks one from the run's `deps`. A verify_first defers the call for approval.
    With `pause=False` it is only left in `store.pending()`. `facts`, `cwd` and `history` are for triggers.
    """

    store: Stores
    _: KW_ONLY
    agent: str | None = None
    memory_tools: bool = True
    pause: bool = True
    facts: Facts = None
    cwd: Cwd = None
    history: bool = True
    k: int = 5
    budget: int = 800

    def __post_init__(self) -> None:
        self._options()  # A path in place of a store should fail here, and not in a run.

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open store cannot be written in an agent's spec."""

    def get_ordering(self) -> CapabilityOrdering:
        # Other capabilities then see handles, and cannot alter a call once it is decided.
        return CapabilityOrdering(position="innermost")

    def get_toolset(self) -> AbstractToolset[Any] | None:
        def answer(name: str, argument: str, run: RunContext[Any], *more: str | None) -> str:
            tools = MemoryTools(picker(self.store)(run.deps), k=self.k, budget=self.budget)
            return memory_answer(tools, name, argument, *more)

        def remember(run: RunContext[Any], text: str) -> str:
            return answer("remember", text, run)

        def recall(run: RunContext[Any], query: str, since: str | None = None, until: str | None = None) -> str:
            return answer("recall", query, run, since, until)

        def forget(run: RunContext[Any], id: str) -> str:
            return answer("forget", id, run)

        if not self.memory_tools:
            return None
        toolset: FunctionToolset[Any] = FunctionToolset(id="heedful")
        for one in (remember, recall, forget):
            toolset.add_function(one, description=MemoryTools.describe(one.__name__), metadata={_OWN: True})
        return toolset

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Guarded(toolset, self._options())

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, handler: Callable[[Any], Awaitable[parts.ModelResponse]]
    ) -> parts.ModelResponse:
        made = _calls_made(ctx.messages)
        response = await handler(request_context)
        if made:
            response.metadata = {**(response.metadata or {}), _CALLS: made}
        return response

    async def process_history(
        self, ctx: RunContext[Any], messages: list[parts.ModelMessage]
    ) -> list[parts.ModelMessage]:
        """Mask the results that the host brings back for calls that ran outside."""

        def mask(part: Any) -> Any:
            if not isinstance(part, parts.ToolReturnPart) or part.tool_name not in external:
                return part
            return replace(part, content=self._options().gate(ctx.deps).mask(part.content))

        tools = (ctx.tool_manager and ctx.tool_manager.tools) or {}
        external = {name for name, tool in tools.items() if _is(tool, _EXTERNAL)}
        if not (external and messages and isinstance(last := messages[-1], parts.ModelRequest)):
            return messages
        return [*messages[:-1], replace(last, parts=await to_thread(lambda: list(map(mask, last.parts))))]

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: parts.ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        if tool_def.kind == "unapproved" and not ctx.tool_call_approved:
            # The tool asks by itself, and that one question must show heedful's reasons too.
            await to_thread(_admit, self._options(), ctx, call.tool_name, args, tool_def.description, runs=False)
        return args

    async def wrap_output_process(
        self,
        ctx: RunContext[Any],
        *,
        output_context: OutputContext,
        output: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        if not (function := _output_function(ctx, output_context, output)):
            return await handler(output)
        name, description, key = function
        arguments = {key: output} if key else as_json(output)
        if ctx.partial_output:
            # Arguments that are not yet whole cannot be decided, so until they are, only a read may run on them.
            gate = self._options().gate(ctx.deps)
            early = await to_thread(gate.preview, name, arguments, description=description)
            if not (gate.observe or (early.proceed and early.decision.operation.action_type is ActionType.READ)):
                raise ModelRetry("The output is not complete.")
            return await masked_async(early, partial(handler, output))
        try:
            passage = await to_thread(_admit, self._options(), ctx, name, arguments, description, can_pause=False)
        except ToolFailed as refusal:
            raise ModelRetry(refusal.message) from None
        return await masked_async(passage, partial(handler, passage.unmask(output)))

    def _options(self) -> Options:
        return Options(picker(self.store), self.agent, self.pause, self.history, Host(self.facts, self.cwd))


@dataclass
class _Guarded(WrapperToolset[Any]):
    options: Options

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {name: _inside(tool) for name, tool in (await self.wrapped.get_tools(ctx)).items()}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if _is(tool, _OWN):
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        # Validation has filled in a function's defaults, but not those of an external or an MCP tool.
        whole = with_defaults(tool_args, tool.tool_def.parameters_json_schema.get("properties", {}))
        passage = await to_thread(_admit, self.options, ctx, name, whole, tool.tool_def.description)
        if _is(tool, _EXTERNAL):
            raise CallDeferred
        return await masked_async(passage, partial(self.wrapped.call_tool, name, passage.unmask(tool_args), ctx, tool))


def _inside(tool: ToolsetTool[Any]) -> ToolsetTool[Any]:
    """An external tool's calls leave the run unseen. As a function's they are decided first, and then deferred."""
    if tool.tool_def.kind != "external":
        return tool
    metadata = {**(tool.tool_def.metadata or {}), _EXTERNAL: True}
    return replace(tool, tool_def=replace(tool.tool_def, kind="function", metadata=metadata))


def _is(tool: ToolsetTool[Any], mark: str) -> bool:
    return (tool.tool_def.metadata or {}).get(mark) is True


def _admit(
    options: Options,
    run: RunContext[Any],
    name: str,
    arguments: Mapping[str, Any],
    description: str | None,
    *,
    runs: bool = True,
    can_pause: bool = True,
) -> Passage:
    """The passage of a call that may proceed. Any other is raised, as Pydantic AI's own refusal or question."""
    gate, prompt = options.gate(run.deps), [run.conversation_id, run.tool_call_id, name]
    about = options.about(run.deps, name, arguments, description, _transcript(run).about(run.tool_call_id))
    try:
        if runs:
            shown = gate.shown(prompt) if run.tool_call_approved else None
            passage = gate.admit(name, arguments, approved=run.tool_call_approved, shown=shown, **about)
        else:
            passage = gate.screen(name, arguments, **about)
    except InputError as error:
        raise ToolFailed(unreadable(error)) from None
    if passage.needs_approval and options.pause and can_pause:
        gate.show(prompt, passage.decision.reasons)
        raise ApprovalRequired({"reason": passage.grounds, "request_id": passage.decision.request_id})
    if not passage.proceed:
        raise ToolFailed(passage.message)
    return passage


def _output_function(
    run: RunContext[Any], context: OutputContext, output: Any
) -> tuple[str, str | None, str | None] | None:
    """The name and description of the function that an output goes to, and the name of its one argument, if so."""
    if not context.has_function:
        return None
    if context.object_def is None:
        return context.function_name or "output", None, "text"
    name, description, schema = context.function_name, context.object_def.description, context.object_def.json_schema
    if name is None:
        # In a union, only the model's own text says which member it chose.
        text = next((one.text or "" for one in reversed(run.messages) if isinstance(one, parts.ModelResponse)), "")
        members = schema["properties"]["result"]["anyOf"]
        chosen = _chosen(text)
        member = next((one for one in members if one["properties"]["kind"]["const"] == chosen), None)
        if member is None:
            return "output", description, "output"
        name, description, schema = chosen, member.get("description"), member["properties"]["data"]
    names = list(schema.get("properties", ()))
    is_whole = isinstance(fields := as_json(output), Mapping) and (len(names) != 1 or list(fields) == names)
    return str(name), description, None if is_whole else names[0] if len(names) == 1 else "output"


def _chosen(text: str) -> str | None:
    try:
        return str(json.JSONDecoder().raw_decode(text, text.index("{"))[0]["result"]["kind"])
    except (ValueError, LookupError, TypeError):
        return None


def _transcript(run: RunContext[Any]) -> Transcript:
    transcript = Transcript()
    for message in run.messages:
        if isinstance(message, parts.ModelResponse):
            transcript.model_spoke()
        results = [part for part in message.parts if isinstance(part, parts.ToolReturnPart)]
        for part in message.parts:
            match part:
                case parts.ToolCallPart():
                    transcript.called(part.tool_call_id, part.tool_name, part.args)
                case parts.ToolReturnPart(outcome="success"):
                    transcript.returned(part.tool_call_id, part.content)
                case parts.ToolReturnPart(outcome="failed" | "interrupted"):
                    transcript.failed(part.tool_call_id, str(part.content))
                case parts.ToolReturnPart():
                    transcript.stopped(part.tool_call_id)
                case parts.CompactionPart():
                    transcript.whole = False
                case parts.UserPromptPart() if not results:
                    transcript.user_said = _text(part.content)
                # What a tool adds beside its result looks like a prompt. Only in this run can they be told apart.
                case parts.UserPromptPart() if message.run_id != run.run_id or part.content == run.prompt:
                    transcript.user_said = None
    transcript.whole &= transcript.calls >= _calls_made(run.messages)
    return transcript


def _calls_made(messages: Sequence[parts.ModelMessage]) -> int:
    made = 0
    for message in messages:
        if isinstance(message, parts.ModelResponse):
            made = max(made, (message.metadata or {}).get(_CALLS, 0)) + len(message.tool_calls)
    return made


def _text(content: str | Sequence[Any]) -> str:
    return content if isinstance(content, str) else "\n".join(one for one in content if isinstance(one, str))
