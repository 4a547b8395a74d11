"""Reconciliations, and the frames that they support. The terms are Ernan Hughes's."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from heedful.core.checks import check_choice, check_flag, check_names
from heedful.core.notes import Source
from heedful.core.records import Record

MAIN_PROJECT = "main"
"""Where a note with no project belongs."""


class Relationship(StrEnum):
    SAME_EVENT = "same_event"
    COMPLETES = "completes"
    CORRESPONDENCE = "correspondence"


class Resolution(StrEnum):
    """How a reconciliation stands at one moment. None of these says that a note is true."""

    CORRESPONDENCE_ONLY = "correspondence_only"
    INVALIDATED = "invalidated"
    CONFLICT = "conflict"
    CROSS_SCOPE = "cross_scope"
    STALE = "stale"
    RESOLVED = "resolved"


class Hint(StrEnum):
    """What the evidence says of a frame. Of several, the first in this order counts."""

    CONFLICTING = "conflicting"
    STALE = "stale"
    CORROBORATED = "corroborated"
    WEAK = "weak"
    UNKNOWN = "unknown"


class FrameAction(StrEnum):
    HARD_FRAME = "hard_frame"
    SOFT_FRAME = "soft_frame"
    QUERY_ONLY = "query_only"
    ABSTAIN = "abstain"
    REQUEST_MORE_EVIDENCE = "request_more_evidence"

    @property
    def gives_evidence(self) -> bool:
        return self not in (FrameAction.ABSTAIN, FrameAction.REQUEST_MORE_EVIDENCE)


class FramePolicy(StrEnum):
    GATE = "gate"
    ALWAYS_SOFT = "always_soft"


@dataclass(frozen=True, slots=True)
class FrameSettings:
    policy: FramePolicy = FramePolicy.GATE
    corroborating: tuple[str, ...] = ("ledger", "author-merge")
    cross_project: tuple[str, ...] = ("author-merge",)


def check_frame_settings(policy: object, corroborating: object, cross_project: object) -> FrameSettings:
    """None keeps a default; an empty list trusts no authority."""
    usual = FrameSettings()
    return FrameSettings(
        check_choice(policy, FramePolicy, "frame_policy"),
        usual.corroborating if corroborating is None else check_names(corroborating, "corroborating_authorities"),
        usual.cross_project if cross_project is None else check_names(cross_project, "cross_project_authorities"),
    )


@dataclass(frozen=True, slots=True)
class Stakes:
    """What the host says of the task. It matters only where nothing is known of the frame."""

    consequential: bool = False
    needs_memory: bool = True
    abstention_acceptable: bool = False


def check_stakes(consequential: object, needs_memory: object, abstention_acceptable: object) -> Stakes:
    return Stakes(
        check_flag(consequential, "consequential"),
        check_flag(needs_memory, "needs_memory"),
        check_flag(abstention_acceptable, "abstention_acceptable"),
    )


@dataclass(frozen=True, slots=True)
class Reconciliation(Record):
    """A record that two notes relate. It changes neither of them."""

    id: str
    a: str
    b: str
    relationship: Relationship
    authority: str
    at: datetime
    """Its standpoint: it holds from then, until something later undoes it."""
    resolves: bool
    source: Source = Source.OPERATOR

    @property
    def from_host(self) -> bool:
        """Only then is its authority taken at its word."""
        return self.source.outranks(Source.AGENT)


@dataclass(frozen=True, slots=True)
class Frame(Record):
    """How far the note that frames a recall may narrow it."""

    memory_id: str
    project: str
    hint: Hint
    action: FrameAction
    basis: str | None
    """The id of the reconciliation that gave the hint."""
    missing: str | None
    """Where the action gives no evidence: what would establish the frame."""


@dataclass(frozen=True, slots=True)
class FrameStep(Record):
    """A dated thing that bears on a frame."""

    at: datetime
    kind: str
    """written, updated, reconciled, expires, superseded, retracted or contradicted."""
    memory_id: str
    message: str
    reconciliation: Reconciliation | None = None
    resolution: Resolution | None = None
    """How that reconciliation stands at the timeline's `as_of`."""


@dataclass(frozen=True, slots=True)
class FrameTimeline(Record):
    frame: Frame
    as_of: datetime
    explanation: str
    steps: tuple[FrameStep, ...]
    """The earliest first, those after `as_of` too."""
