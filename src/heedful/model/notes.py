"""Notes as callers see them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from heedful.model.actions import Action
from heedful.model.findings import Finding
from heedful.model.namespaces import Namespace
from heedful.model.record import Record


class Source(StrEnum):
    """Who a change comes from, the most trusted first."""

    OPERATOR = "operator"
    USER = "user"
    AGENT = "agent"
    EXTERNAL = "external"

    def outranks(self, other: "Source") -> bool:
        return _SOURCES.index(self) < _SOURCES.index(other)


_SOURCES = tuple(Source)


class Status(StrEnum):
    ACTIVE = "active"
    OUTDATED = "outdated"
    """Only in a recall's evidence: a later note states the same fact."""
    QUARANTINED = "quarantined"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"
    EXPIRED = "expired"


@dataclass(frozen=True, slots=True)
class Note(Record):
    """A memory. Its text, labels and metadata are masked, except for the kinds that the reader is cleared for."""

    id: str
    text: str
    status: Status
    findings: tuple[Finding, ...]
    """Their offsets are into the text as it was written."""
    handles: tuple[str, ...]
    """The handles of the spans that are withheld from this reader."""
    level: Action | None
    """What it demands where it applies, if it is a rule."""
    confirmed: bool
    """False for an agent's rule that no person has confirmed."""
    repaired: bool
    """The write gate added the authority labels that it lacked."""
    source: Source
    at: datetime
    written_at: datetime
    valid_until: datetime | None
    namespace: Namespace
    thread: str | None
    project: str | None
    supersedes: tuple[str, ...]
    contradicts: tuple[str, ...]
    labels: dict[str, Any]
    metadata: dict[str, Any]


class EventKind(StrEnum):
    WRITTEN = "written"
    UPDATED = "updated"
    REPEATED = "repeated"
    SUPERSEDED = "superseded"
    CONTRADICTED = "contradicted"
    RETRACTED = "retracted"
    RELABELLED = "relabelled"
    RESCANNED = "rescanned"


@dataclass(frozen=True, slots=True)
class Event(Record):
    """A step in a note's history, with the masked text that the note had after it."""

    kind: EventKind
    text: str
    source: Source
    at: datetime
    written_at: datetime
    by: str | None
    """The note that superseded or contradicted this one."""
