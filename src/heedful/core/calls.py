"""The records of a tool call: its operation, its declaration, the decision on it, its request and grants."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from heedful.core.actions import Reason
from heedful.core.errors import HeedfulError
from heedful.core.namespaces import Namespace
from heedful.core.records import Record


class ActionType(StrEnum):
    """From the weakest to the strongest."""

    READ = "read"
    WRITE = "write"
    EXECUTE = "execute"


def strongest(action_types: Iterable[ActionType]) -> ActionType:
    return max(action_types, key=list(ActionType).index, default=ActionType.READ)


@dataclass(frozen=True, slots=True)
class Operation(Record):
    action_type: ActionType
    resource: str | None = None
    recipients: tuple[str, ...] = ()
    scope: str | None = None
    amount: float | None = None
    other_resources: tuple[str, ...] = ()
    """What else the call touches: a move's destination, a query's other tables, a script's other commands."""
    unreadable: tuple[str, ...] = ()
    """Those of resource, recipient, scope and amount that the call seems to have, but that could not be read."""
    urls: tuple[str, ...] = field(default=(), repr=False)
    """The addresses behind those recipients that are hosts."""
    incidental: tuple[str, ...] = field(default=(), repr=False)
    """Resources that a block grant can name and an allow grant need not, such as the `tail` in `make | tail`."""

    @property
    def resources(self) -> tuple[str, ...]:
        return () if self.resource is None else (self.resource, *self.other_resources)


FIELDS = ("resource", "recipient", "scope", "amount", "shell", "sql")


@dataclass(frozen=True, slots=True)
class Origin:
    """Where one field of the operation comes from: some arguments, or a fixed value."""

    paths: tuple[tuple[str, ...], ...] = ()
    value: str | float | None = None


@dataclass(frozen=True, slots=True)
class Declaration:
    """A field that is None is inferred."""

    action_type: ActionType | None = None
    description: str | None = None
    trust_hints: bool = False
    resource: Origin | None = None
    recipient: Origin | None = None
    scope: Origin | None = None
    amount: Origin | None = None
    shell: Origin | None = None
    sql: Origin | None = None

    @property
    def argument_names(self) -> set[str]:
        return {path[0] for name in FIELDS if (origin := getattr(self, name)) for path in origin.paths}


class Verdict(StrEnum):
    ALLOW = "allow"
    VERIFY_FIRST = "verify_first"
    BLOCK = "block"


@dataclass(frozen=True, slots=True)
class Decision(Record):
    verdict: Verdict
    operation: Operation
    reasons: tuple[Reason, ...]
    request_id: str | None = None
    """What to pass to `approve`. None if the call is allowed, if no approval could allow it, or in a dry run."""

    def __bool__(self) -> bool:
        # Otherwise `if store.authorize(...):` would run a blocked call.
        return self.verdict is Verdict.ALLOW

    def __str__(self) -> str:
        request = f" (request {self.request_id})" if self.request_id else ""
        return f"{self.verdict}{request}: {' '.join(reason.message for reason in self.reasons)}"


@dataclass(frozen=True, slots=True)
class Request(Record):
    """A call or a recall that was stopped, with its secrets masked, for a person to approve or deny."""

    id: str
    kind: str
    """call or recall. A recall's arguments are its `query`, and the `notes` and `handles` that it would be shown."""
    status: str
    """pending, approved or denied."""
    verdict: Verdict
    tool: str
    agent: str | None
    arguments: Mapping[str, Any]
    operation: Operation
    reasons: tuple[Reason, ...]
    created_at: datetime
    expires_at: datetime
    namespace: Namespace = ()
    place: int = 0
    """In the queue. Pass the last one of a page as `after`."""


@dataclass(frozen=True, slots=True)
class Waiting(Record):
    """How many requests wait in one namespace."""

    namespace: Namespace
    count: int


@dataclass(frozen=True)
class Answer(Record):
    """What became of a request. It is true only if the request is approved."""

    request_id: str
    status: str
    """approved, denied, pending (nobody has answered yet) or gone (used, expired, withdrawn or replaced)."""
    message: str

    def __bool__(self) -> bool:
        return self.status == "approved"

    def __str__(self) -> str:
        return self.message


class NotAllowedError(HeedfulError):
    """A guarded tool was not run. `decision` says why."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision


class BlockedError(NotAllowedError):
    """A block grant or a rule forbids the call."""


class ApprovalRequiredError(NotAllowedError):
    """The call waits for a person. Approve `decision.request_id`, then make the same call again."""


class ToolError(HeedfulError):
    """Stands in for a tool's own error where a stored secret could not be taken out of it."""


@dataclass(frozen=True, slots=True)
class Grant(Record):
    """A field that is None matches anything. Text fields are patterns, with `*` and `?`."""

    id: str
    decision: Verdict = Verdict.ALLOW
    agent: str | None = None
    tool: str | None = None
    action_type: ActionType | None = None
    resource: str | None = None
    recipient: str | None = None
    scope: str | None = None
    max_amount: float | None = None
    max_total: float | None = None
    period: float | None = None
    """The seconds over which `max_total` is counted, back from each call. None is the grant's whole life."""
    uses: int | None = None
    used: int = 0
    expires_at: datetime | None = None
    satisfies: tuple[str, ...] = ()
    created_at: datetime | None = None
    revoked_at: datetime | None = None
