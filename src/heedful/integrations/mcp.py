"""The MCP server: the memory tools, `authorize` and `wait`, for any transport."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated, Any

import heedful
from heedful.core.actions import Reason
from heedful.core.calls import Answer, Verdict
from heedful.core.errors import HeedfulError, MissingExtraError
from heedful.core.records import Record
from heedful.core.rules import Situation
from heedful.integrations.asynchronous import AsyncStore
from heedful.integrations.memory_tools import Forgotten, MemoryTools, Recalled, Remembered
from heedful.store import Store

try:
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Context
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import CallToolResult, TextContent, ToolAnnotations
    from pydantic import Field
except ImportError:
    raise MissingExtraError("The MCP server", "mcp") from None

_INSTRUCTIONS = (
    "Long-term memory that knows what may be acted on. Call recall before you answer from what you know of the user "
    "or their work, and follow its action. Call remember when you learn something lasting. Call authorize just before "
    "any other tool that sends, pays, changes or deletes, and make that call only if the answer is to proceed."
)
# Clients commonly give up on a tool after a minute.
_LONGEST_WAIT = 50

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Authorized(Record):
    verdict: Verdict
    proceed: bool
    message: str
    operation: dict[str, Any]
    reasons: tuple[Reason, ...]
    request_id: str | None

    def __str__(self) -> str:
        return self.message


def build_server(
    store: Store | Callable[[Context], Store],
    *,
    agent: str | Callable[[Context], str | None] | None = None,
    k: int = 5,
    budget: int = 800,
    **options: Any,
) -> MCPServer:
    """A server for one store, or for the store that a function picks for each request. `agent` is as in grants.

    The functions run on a worker thread. Other keywords go to `MCPServer`.
    """

    def store_of(context: Context) -> Store:
        return store(context) if callable(store) else store

    def agent_of(context: Context) -> str | None:
        return agent(context) if callable(agent) else agent

    def tools(context: Context) -> MemoryTools:
        return MemoryTools(store_of(context), k=k, budget=budget, agent=agent_of(context))

    def remember(
        text: Annotated[str, Field(description="The note")], context: Context
    ) -> Annotated[CallToolResult, Remembered]:
        return _answer("remember", lambda: tools(context).remember(text))

    def recall(
        query: Annotated[str, Field(description="A question or a task, in plain words")],
        context: Context,
        since: Annotated[str | None, Field(description="Only notes from this date on, such as 2031-03-01")] = None,
        until: Annotated[str | None, Field(description="Only notes up to this date")] = None,
    ) -> Annotated[CallToolResult, Recalled]:
        return _answer("recall", lambda: tools(context).recall(query, since, until))

    def forget(
        id: Annotated[str, Field(description="The note's id")], context: Context
    ) -> Annotated[CallToolResult, Forgotten]:
        return _answer("forget", lambda: tools(context).forget(id))

    def authorize(
        tool: Annotated[str, Field(description="The other tool's name")],
        context: Context,
        arguments: Annotated[dict[str, Any] | None, Field(description="Exactly what you would pass to it")] = None,
    ) -> Annotated[CallToolResult, Authorized]:
        """Ask whether a call to another tool may run, under the user's rules and grants. It does not run the call.

        Ask once, just before the call. Unless `proceed` is true, do not make it, and tell the user why.
        """
        # The SDK drops what the schema lacks, and the model would think that it had been taken into account.
        sent = (context.request_context.params or {}).get("arguments") or {}
        if closed := [field.name for field in fields(Situation) if field.name in sent]:
            raise ToolError(
                f"{closed[0]} cannot come from a model: only the host can give it. Pass only tool and arguments."
            )
        return _answer(
            "authorize",
            lambda: _authorize(store_of(context), agent_of(context), tool, arguments),
        )

    async def wait(
        request_id: Annotated[str, Field(description="As authorize or recall gave it")],
        context: Context,
        timeout: Annotated[float, Field(ge=0, le=_LONGEST_WAIT, description="In seconds")] = 30,
    ) -> Annotated[CallToolResult, Answer]:
        """Wait for a person to approve or deny a request. If they approve, ask again in exactly the same way."""
        own, name = await asyncio.to_thread(lambda: (store_of(context), agent_of(context)))
        try:
            return _result(await AsyncStore(own).wait(request_id, timeout=timeout, agent=name))
        except HeedfulError as error:
            raise ToolError(str(error)) from None

    options = {"instructions": _INSTRUCTIONS, "version": heedful.__version__, "log_level": None} | options
    server: MCPServer = MCPServer("heedful", **options)
    # An `allow` spends a use of its grant, so `authorize` is neither read-only nor idempotent.
    for function, described, title, hints in (
        (remember, MemoryTools.remember, "Remember", _hints(idempotent=True)),
        (recall, MemoryTools.recall, "Recall", _hints(read_only=True, idempotent=True)),
        (forget, MemoryTools.forget, "Forget a note", _hints(destructive=True, idempotent=True)),
        (authorize, authorize, "Ask whether a call may run", _hints()),
        (wait, wait, "Wait for a person's answer", _hints(read_only=True, idempotent=True)),
    ):
        server.add_tool(
            function, title=title, description=inspect.getdoc(described), annotations=hints, structured_output=True
        )
    return server


def _hints(*, read_only: bool = False, destructive: bool = False, idempotent: bool = False) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=read_only, destructive_hint=destructive, idempotent_hint=idempotent, open_world_hint=False
    )


def _authorize(store: Store, agent: str | None, tool: str, arguments: dict[str, Any] | None) -> Authorized:
    passage = store.gate(agent=agent).admit(tool, arguments)
    decision = passage.decision
    if decision:
        message = " ".join(["Allowed.", *(reason.message for reason in decision.reasons)])
    else:
        message = "Proceed. Verdicts are recorded here, and not enforced." if passage.proceed else passage.message
    operation = decision.operation.to_dict()
    return Authorized(decision.verdict, passage.proceed, message, operation, decision.reasons, decision.request_id)


def _answer(name: str, work: Callable[[], Record]) -> CallToolResult:
    try:
        result = work()
    except HeedfulError as error:
        # The SDK shows the model the text of no other error.
        raise ToolError(str(error)) from None
    _log.info("Answered %s", name)
    return _result(result)


def _result(result: Record) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=str(result))], structured_content=result.to_dict())
