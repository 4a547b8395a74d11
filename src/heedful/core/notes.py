"""Notes as callers see them, and as the store keeps them: one revision for each text that an id has had."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from heedful.core.actions import Action, strictest
from heedful.core.findings import RULE, Finding
from heedful.core.handles import Withheld
from heedful.core.labels import is_archived
from heedful.core.namespaces import Namespace
from heedful.core.records import Record


class Source(StrEnum):
    """Who a change comes from, the most trusted first."""

    OPERATOR = "operator"
    USER = "user"
    AGENT = "agent"
    EXTERNAL = "external"

    def outranks(self, other: "Source") -> bool:
        return _SOURCES.index(self) < _SOURCES.index(other)


_SOURCES = tuple(Source)


class OnUnlabelled(StrEnum):
    """What becomes of a sensitive note that lacks authority labels."""

    REPAIR = "repair"
    QUARANTINE = "quarantine"
    REJECT = "reject"


class Status(StrEnum):
    ACTIVE = "active"
    OUTDATED = "outdated"
    """A later note states the same fact. It is still live, and is listed and recalled with the active ones."""
    QUARANTINED = "quarantined"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"
    EXPIRED = "expired"

    @property
    def is_live(self) -> bool:
        return self in (Status.ACTIVE, Status.OUTDATED)


PINNED = "pinned"
WHOLE = -1
"""In place of a sentence's number: all of the note."""


@dataclass(frozen=True, slots=True)
class Outdated(Record):
    """A sentence of a note, or all of it, that a later note replaces."""

    text: str
    """Empty where masking leaves no telling which sentence it is."""
    by: str


@dataclass(frozen=True, slots=True)
class Link:
    """That a statement of one revision replaces one of another, by their keys and the sentences' numbers."""

    earlier: int
    sentence: int
    sentences: int
    """How many the earlier has."""
    later: int
    later_sentence: int

    def then(self, onward: "Link") -> "Link | None":
        """This link and the next as one, if the next replaces the very statement that this one leads to."""
        if (onward.earlier, onward.sentence) != (self.later, self.later_sentence) or onward.later == self.earlier:
            return None
        return replace(self, later=onward.later, later_sentence=onward.later_sentence)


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
    notice: str | None = field(default=None, compare=False)
    """From `remember` alone: that this is a rule which can stop no call, or may lift a rule, and what to do."""
    pinned: bool = False
    """It reaches every context."""
    outdated: tuple[Outdated, ...] = ()


class EventKind(StrEnum):
    WRITTEN = "written"
    UPDATED = "updated"
    REPEATED = "repeated"
    SUPERSEDED = "superseded"
    CONTRADICTED = "contradicted"
    RETRACTED = "retracted"
    RELABELLED = "relabelled"
    RESCANNED = "rescanned"
    OUTDATED = "outdated"
    QUESTIONED = "questioned"
    """A later note says otherwise, but this one stands: it is a rule, or a higher source's."""


@dataclass(frozen=True, slots=True)
class Event(Record):
    """A step in a note's history, with the masked text that the note had after it."""

    kind: EventKind
    text: str
    source: Source
    at: datetime
    written_at: datetime
    by: str | None
    """The note that superseded, contradicted, outdated or questioned this one."""


@dataclass(frozen=True, slots=True)
class Correction:
    """What an operator said of a revision. It outlasts rescans."""

    cleared: tuple[str, ...] = ()
    """Kinds that were false alarms."""
    marked: tuple[Finding, ...] = ()
    level: Action | None = None
    labels: dict[str, Any] | None = None
    confirmed: bool = False
    """Released from quarantine or, for an agent's rule, confirmed."""
    dismissed: tuple[Finding, ...] = ()
    """Single findings of the text that were false alarms."""

    def dismisses(self, finding: Finding) -> bool:
        """By place, so that no other detector, and no repeat of the value, brings it back."""
        place = finding.start, finding.end, finding.is_value
        return finding.sensitive and any((one.start, one.end, one.is_value) == place for one in self.dismissed)


@dataclass(frozen=True, slots=True)
class Ending:
    how: Status
    at: datetime
    source: Source


@dataclass(frozen=True, slots=True)
class Revision:
    """Masked throughout. The writer's words, the detectors' findings and the operator's correction stand apart."""

    key: int
    ordinal: int
    """The key of the note's first revision, which fixes its place in lists and threads."""
    namespace: Namespace
    id: str
    digest: str
    text: str
    source: Source
    since: datetime
    """The first `at`, which stays when a repeat moves `at` up."""
    at: datetime
    written_at: datetime
    valid_until: datetime | None
    thread: str | None
    project: str | None
    supersedes: tuple[str, ...]
    contradicts: tuple[str, ...]
    written_labels: dict[str, Any]
    metadata: dict[str, Any]
    detected: tuple[Finding, ...]
    detector_version: str
    correction: Correction
    findings: tuple[Finding, ...]
    """What holds once labels, source and correction are taken into account."""
    withheld: tuple[Withheld, ...]
    held: bool
    ending: Ending | None = None
    replaced_at: datetime | None = None
    """When a later revision of this id took over."""
    pinned: bool | None = None
    """What its writer said, if anything."""
    instructs: bool = False
    """A standing instruction was found in it."""

    @property
    def is_pinned(self) -> bool:
        wanted = self.instructs if self.pinned is None else self.pinned
        return wanted and self.source.outranks(Source.AGENT) and PINNED not in self.correction.cleared

    def may_outdate(self, earlier: "Revision") -> bool:
        """No guess lifts a rule, or sets a lower source above a higher one."""
        return earlier.level is None and not earlier.source.outranks(self.source)

    @property
    def labels(self) -> dict[str, Any]:
        return self.written_labels | (self.correction.labels or {})

    @property
    def level(self) -> Action | None:
        """What the note demands where it applies, or None if it is no rule."""
        levels = [finding.level for finding in self.findings if finding.kind == RULE and finding.level]
        return strictest(levels) if levels else None

    @property
    def restricts_telling(self) -> bool:
        return any(finding.restricts_telling for finding in self.findings)

    @property
    def lapses_at(self) -> datetime | None:
        """The first moment at which it is no longer live, updates aside."""
        ends = [self.ending.at] if self.ending else []
        if self.valid_until and self.valid_until.replace(tzinfo=None) < datetime.max:
            ends.append(self.valid_until + datetime.resolution)
        return min(ends, default=None)

    def status(self, moment: datetime) -> Status:
        if self.ending and self.ending.at <= moment:
            return self.ending.how
        if self.held:
            return Status.QUARANTINED
        if is_archived(self.labels):
            return Status.SUPERSEDED
        if self.valid_until and self.valid_until < moment:
            return Status.EXPIRED
        return Status.ACTIVE


class Successor(NamedTuple):
    link: Link
    later: Revision


@dataclass(frozen=True, slots=True)
class Period:
    """Both ends are in it."""

    since: datetime
    until: datetime


@dataclass(frozen=True, slots=True)
class Moment:
    """The time that a read is about."""

    at: datetime
    historical: bool = False
    """Given by `as_of`. Otherwise each note's latest revision counts, even one that is dated ahead."""

    def sees(self, revision: Revision) -> bool:
        if revision.status(self.at) is not Status.ACTIVE:
            return False
        if not self.historical:
            return revision.replaced_at is None
        return revision.since <= self.at and (revision.replaced_at is None or self.at < revision.replaced_at)
