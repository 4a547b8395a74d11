"""Standing permissions and prohibitions, set by the host."""

from dataclasses import dataclass
from datetime import datetime

from heedful.model.decisions import Verdict
from heedful.model.operations import ActionType
from heedful.model.record import Record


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
