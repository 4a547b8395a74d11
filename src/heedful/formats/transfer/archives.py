"""Reads the lines of an export. A file can say anything, so every part is checked."""

from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from heedful.calls.grants import check_grant
from heedful.core.actions import Action
from heedful.core.calls import Grant
from heedful.core.checks import to_utc
from heedful.core.drafts import Draft, check_draft
from heedful.core.errors import InputError
from heedful.core.findings import RULE, Finding
from heedful.core.frames import Reconciliation
from heedful.core.handles import Span
from heedful.core.imports import EXPORT_MARK, EXPORT_VERSION, Terms
from heedful.core.labels import check_labels
from heedful.core.notes import Correction, Ending, EventKind, Source, Status
from heedful.core.rules import Trigger
from heedful.core.teaching import Kind, Pattern
from heedful.formats.transfer import lines
from heedful.formats.transfer.lines import changed, shaped
from heedful.rules.triggers import check_terms

Line = dict[str, Any]

_GRANT_TERMS = (
    *("agent", "tool", "action_type", "resource", "recipient", "scope"),
    *("max_amount", "max_total", "period", "uses"),
)


@dataclass(frozen=True, slots=True)
class Version:
    draft: Draft
    at: datetime
    since: datetime
    written_at: datetime
    replaced_at: datetime | None
    held: bool
    ending: Ending | None
    correction: Correction
    detected: tuple[Finding, ...]
    handles: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Step:
    """An event in a note's history."""

    version: int
    kind: EventKind
    source: Source
    at: datetime
    written_at: datetime
    by: str | None


@dataclass(frozen=True, slots=True)
class ArchivedNote:
    id: str
    versions: tuple[Version, ...]
    """The oldest first."""
    spans: tuple[Span, ...] = field(repr=False)
    history: tuple[Step, ...]
    masked: bool
    settled: bool


@dataclass(frozen=True, slots=True)
class End:
    """A statement, in one version of a note."""

    id: str
    version: int
    written_at: datetime
    sentence: int


@dataclass(frozen=True, slots=True)
class ArchivedUpdate:
    earlier: End
    later: End
    sentences: int


@dataclass(frozen=True, slots=True)
class ArchivedGrant:
    grant: Grant
    spends: tuple[tuple[datetime, str], ...]


@dataclass(frozen=True, slots=True)
class ArchivedTrigger:
    trigger: Trigger
    """With the status that it had for its rule's latest words."""
    words: str = field(repr=False)
    """Those words, as the rule's own line has them."""


@dataclass(frozen=True, slots=True)
class ArchivedAdvice:
    """A rule that asks where a call cannot show its breach, or that a person has accepted as advice."""

    rule_id: str
    accepted: bool
    words: str = field(repr=False)


Archived = (
    ArchivedNote | ArchivedUpdate | ArchivedGrant | ArchivedTrigger | ArchivedAdvice | Reconciliation | Kind | Pattern
)


def read(line: Line, terms: Terms) -> Archived:
    if line[EXPORT_MARK] != EXPORT_VERSION:
        raise InputError("This line was exported by a newer heedful. Upgrade heedful.")
    match line.get("type"):
        case "note":
            return _note(line, terms)
        case "reconciliation":
            one = shaped(line, lines.Reconciliation)
            return replace(Reconciliation(**asdict(one)), at=to_utc(one.at, "at"), source=_source(one.source, terms))
        case "update":
            return _update(shaped(line, lines.Update))
        case "grant":
            return _grant(line)
        case "trigger":
            return _trigger(shaped(line, lines.Trigger))
        case "advice":
            advice = shaped(line, lines.Advice)
            return ArchivedAdvice(advice.rule_id, advice.accepted, advice.rule_text)
        case "kind":
            return shaped(line | {"built_in": False}, Kind)
        case "pattern":
            return shaped(line, Pattern)
    raise changed("type")


def _source(claimed: Source, terms: Terms) -> Source:
    return terms.source_of(claimed, ceiling=Source.OPERATOR)


def _note(line: Line, terms: Terms) -> ArchivedNote:
    note = shaped(line, lines.Note)
    pairs = zip((*note.earlier, note), (*line["earlier"], line), strict=True)
    versions = tuple(_version(one, said | {"id": note.id}, terms) for one, said in pairs)
    if note.replaced_at or not all(one.replaced_at for one in note.earlier):
        raise changed("replaced_at")
    if any(step.version >= len(versions) for step in note.history):
        raise changed("history")
    history = tuple(
        Step(
            one.version,
            one.kind,
            _source(one.source, terms),
            to_utc(one.at, "at"),
            to_utc(one.written_at, "written_at"),
            one.by,
        )
        for one in note.history
    )
    spans = tuple(Span(one.handle, one.kinds, one.is_value, (), note.id, one.value) for one in note.spans)
    return ArchivedNote(note.id, versions, spans, history, note.masked, note.settled)


def _version(one: lines.Version, said: Line, terms: Terms) -> Version:
    draft = check_draft({part.name: said.get(part.name) for part in fields(Draft)})
    end = one.ending
    return Version(
        draft=replace(draft, source=_source(draft.source, terms)),
        at=to_utc(one.at, "at"),
        since=to_utc(one.since, "since"),
        written_at=to_utc(one.written_at, "written_at"),
        replaced_at=None if one.replaced_at is None else to_utc(one.replaced_at, "replaced_at"),
        held=one.held,
        ending=Ending(Status(end.how), to_utc(end.at, "at"), _source(end.source, terms)) if end else None,
        correction=_correction(one.correction, draft.text, terms),
        detected=_findings(one.detected, draft.text),
        handles=one.handles,
    )


def _correction(said: lines.Correction, text: str, terms: Terms) -> Correction:
    marked = _findings(said.marked, text)
    if _source(Source.OPERATOR, terms) is not Source.OPERATOR:
        # Only an operator can release anything. What withholds more is safe from anyone.
        return Correction(marked=marked)
    level = Action(said.level) if said.level else None
    labels, dismissed = check_labels(said.labels) or None, _findings(said.dismissed, text)
    return Correction(said.cleared, marked, level, labels, said.confirmed, dismissed)


def _findings(found: tuple[lines.Finding, ...], text: str) -> tuple[Finding, ...]:
    if not all(one.start <= one.end <= len(text) for one in found):
        raise changed("a finding")
    return tuple(
        replace(Finding(**asdict(one)), level=Action(one.level) if one.level and one.kind == RULE else None)
        for one in found
    )


def _update(one: lines.Update) -> ArchivedUpdate:
    if one.earlier.sentence >= one.sentences or one.earlier.id == one.later.id:
        raise changed("earlier")
    ends = (End(e.id, e.version, to_utc(e.written_at, "written_at"), e.sentence) for e in (one.earlier, one.later))
    return ArchivedUpdate(next(ends), next(ends), one.sentences)


def _grant(line: Line) -> ArchivedGrant:
    one = shaped(line, lines.Grant)
    # A term that went missing would widen the grant.
    for name in (*_GRANT_TERMS, "decision", "satisfies", "expires_at"):
        if name not in line:
            raise changed(name)
    if not all(amount.is_finite() for _, amount in one.spends):
        raise changed("spends")
    created, given = to_utc(one.created_at, "created_at"), {name: line[name] for name in _GRANT_TERMS}
    grant = check_grant(one.id, created, line["decision"], line["satisfies"], line["expires_at"], given)
    revoked = None if one.revoked_at is None else to_utc(one.revoked_at, "revoked_at")
    spends = tuple((to_utc(at, "at"), str(amount)) for at, amount in one.spends)
    return ArchivedGrant(replace(grant, used=one.used, revoked_at=revoked), spends)


def _trigger(one: lines.Trigger) -> ArchivedTrigger:
    terms = check_terms(one.kind, one.when, one.tools or None, one.level)
    created = to_utc(one.created_at, "created_at")
    trigger = Trigger(
        one.id, one.rule_id, terms.kind, terms.when, terms.tools, terms.level, created, one.status, one.origin
    )
    return ArchivedTrigger(replace(trigger, rule_level=one.rule_level), one.rule_text)
