"""Tools for the OpenAI Agents SDK."""

import copy
import inspect
import json
from asyncio import to_thread
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from heedful.calls.guard import Passage, masked_async
from heedful.core.errors import InputError, MissingExtraError
from heedful.integrations.adapting import Stores, memory_answer, picker, unreadable, with_defaults
from heedful.integrations.memory_tools import MemoryTools
from heedful.store import Store

try:
    from agents import (
        Agent,
        FunctionTool,
        RunContextWrapper,
        Tool,
        ToolApprovalItem,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        function_tool,
    )
    from agents.tool_context import ToolContext
except ImportError:
    raise MissingExtraError("The OpenAI Agents adapter", "openai-agents") from None

__all__ = ["guard_tools", "memory_tools"]

_OWN = "_heedful_memory_tool"


def memory_tools(store: Stores, *, k: int = 5, budget: int = 800) -> list[Tool]:
    """`remember`, `recall` and `forget`. `store` may be a function that picks one from the run's `context`."""
    pick = picker(store)

    def answer(name: str, argument: str, run: RunContextWrapper[Any]) -> str:
        return memory_answer(MemoryTools(pick(run.context), k=k, budget=budget), name, argument)

    def remember(run: RunContextWrapper[Any], text: str) -> str:
        return answer("remember", text, run)

    def recall(run: RunContextWrapper[Any], query: str) -> str:
        return answer("recall", query, run)

    def forget(run: RunContextWrapper[Any], id: str) -> str:
        return answer("forget", id, run)

    tools: list[Tool] = []
    for one in (remember, recall, forget):
        tools.append(function_tool(one, description_override=MemoryTools.describe(one.__name__)))
        setattr(tools[-1], _OWN, True)
    return tools


def guard_tools(store: Stores, tools: Iterable[Tool], *, agent: str | None = None, pause: bool = True) -> list[Tool]:
    """Copies of these function tools, whose every call heedful decides.

    A verify_first interrupts the run for approval. With `pause=False` it is only left in `store.pending()`.
    """
    pick, guarded = picker(store), []
    for tool in tools if isinstance(tools, Iterable) else [tools]:
        if not isinstance(tool, FunctionTool):
            raise InputError(
                f"Only function tools can be guarded, and this is a {type(tool).__name__}. "
                "Decorate a function with @function_tool, and give any other tool to the agent directly."
            )
        guarded.append(tool if getattr(tool, _OWN, False) else _Guard(tool, pick, agent, pause).guarded())
    return [*guarded]


@dataclass(frozen=True)
class _Guard:
    tool: FunctionTool
    pick: Callable[[Any], Store]
    agent: str | None
    pause: bool

    def guarded(self) -> FunctionTool:
        twin = copy.copy(self.tool)
        twin.needs_approval, twin.on_invoke_tool = self.needs_approval, self.invoke
        if twin.output_json_schema is not None:
            # Such a tool cannot return a refusal as text, and a guardrail can.
            twin.tool_input_guardrails = [*(twin.tool_input_guardrails or ()), ToolInputGuardrail(self.refuse_early)]
        return twin

    async def needs_approval(self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        try:
            passage = await self._ask(run, arguments, spend=False)
        except InputError:
            return False  # `invoke` refuses it.
        if passage.needs_approval and self.pause:
            # An interruption has no room for reasons, so leave the request that holds them.
            await self._ask(run, arguments)
            return True
        return passage.proceed and await self._asks_by_itself(run, arguments, call_id)

    async def invoke(self, run: ToolContext[Any], text: str) -> Any:
        try:
            arguments = _parsed(text)
            passage = await self._ask(run, arguments, approved=_is_approved(run))
        except InputError as error:
            return unreadable(error)
        if not passage.proceed:
            return passage.message
        final = {name: value for name, value in passage.arguments.items() if name in arguments}
        return await masked_async(
            passage, partial(self.tool.on_invoke_tool, run, text if final == arguments else json.dumps(final))
        )

    async def refuse_early(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        run = data.context
        try:
            arguments = _parsed(run.tool_arguments)
            passage = await self._ask(run, arguments, spend=False)
        except InputError as error:
            return ToolGuardrailFunctionOutput.reject_content(unreadable(error))
        if passage.proceed or (passage.needs_approval and (self.pause or _is_approved(run))):
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content((await self._ask(run, arguments)).message)

    async def _ask(
        self, run: RunContextWrapper[Any], arguments: dict[str, Any], *, spend: bool = True, approved: bool = False
    ) -> Passage:
        def decide() -> Passage:
            gate, tool = self.pick(run.context).gate(agent=self.agent), self.tool
            whole = with_defaults(arguments, tool.params_json_schema.get("properties", {}))
            if spend:
                return gate.admit(tool.name, whole, description=tool.description, approved=approved)
            return gate.preview(tool.name, whole, description=tool.description)

        return await to_thread(decide)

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
