"""The answer to "may this call run?", and the requests that wait for a person."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from heedful.model.actions import Reason
from heedful.model.errors import HeedfulError
from heedful.model.operations import Operation
from heedful.model.record import Record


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
