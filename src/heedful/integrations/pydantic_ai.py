"""A capability for Pydantic AI."""

from asyncio import to_thread
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from heedful.calls.guard import Passage, masked_async
from heedful.core.errors import InputError, MissingExtraError
from heedful.integrations.adapting import Stores, grounds, memory_answer, picker, unreadable
from heedful.integrations.memory_tools import MemoryTools

try:
    from pydantic_ai import AbstractToolset, ApprovalRequired, FunctionToolset, RunContext, ToolsetTool, WrapperToolset
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import ToolFailed
except ImportError:
    raise MissingExtraError("The Pydantic AI capability", "pydantic-ai") from None

__all__ = ["Heedful"]

_OWN = "heedful_memory_tool"


@dataclass
class Heedful(AbstractCapability[Any]):
    """Gives an agent `remember`, `recall` and `forget`, and guards all its other tools.

    `store` may be a function that picks one from the run's `deps`. A verify_first defers the call for approval.
    With `pause=False` it is only left in `store.pending()`.
    """

    store: Stores
    _: KW_ONLY
    agent: str | None = None
    memory_tools: bool = True
    pause: bool = True
    k: int = 5
    budget: int = 800

    def __post_init__(self) -> None:
        picker(self.store)  # A path in place of a store should fail here, and not in a run.

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open store cannot be written in an agent's spec."""

    def get_ordering(self) -> CapabilityOrdering:
        # Other capabilities then see handles, and cannot alter a call once it is decided.
        return CapabilityOrdering(position="innermost")

    def get_toolset(self) -> AbstractToolset[Any] | None:
        def answer(name: str, argument: str, run: RunContext[Any]) -> str:
            tools = MemoryTools(picker(self.store)(run.deps), k=self.k, budget=self.budget)
            return memory_answer(tools, name, argument)

        def remember(run: RunContext[Any], text: str) -> str:
            return answer("remember", text, run)

        def recall(run: RunContext[Any], query: str) -> str:
            return answer("recall", query, run)

        def forget(run: RunContext[Any], id: str) -> str:
            return answer("forget", id, run)

        if not self.memory_tools:
            return None
        toolset: FunctionToolset[Any] = FunctionToolset(id="heedful")
        for one in (remember, recall, forget):
            toolset.add_function(one, description=MemoryTools.describe(one.__name__), metadata={_OWN: True})
        return toolset

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Guarded(toolset, self)


@dataclass
class _Guarded(WrapperToolset[Any]):
    options: Heedful

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if (tool.tool_def.metadata or {}).get(_OWN) is True:
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        passage = await to_thread(self._admit, name, tool_args, ctx, tool.tool_def.description)
        if passage.needs_approval and self.options.pause:
            raise ApprovalRequired({"reason": grounds(passage), "request_id": passage.decision.request_id})
        if not passage.proceed:
            raise ToolFailed(passage.message)
        return await masked_async(passage, partial(self.wrapped.call_tool, name, passage.arguments, ctx, tool))

    def _admit(self, name: str, arguments: dict[str, Any], run: RunContext[Any], description: str | None) -> Passage:
        gate = picker(self.options.store)(run.deps).gate(agent=self.options.agent)
        try:
            return gate.admit(name, arguments, description=description, approved=run.tool_call_approved)
        except InputError as error:
            raise ToolFailed(unreadable(error)) from None
