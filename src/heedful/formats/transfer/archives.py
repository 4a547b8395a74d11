"""Reads the lines of an export. A file can say anything, so every part is checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from heedful.calls.grants import check_grant
from heedful.core.actions import Action
from heedful.core.calls import Grant
from heedful.core.checks import (
    MAX_NOTE,
    check_choice,
    check_count,
    check_flag,
    check_name,
    check_names,
    check_text,
    to_utc,
)
from heedful.core.drafts import Draft, check_draft
from heedful.core.errors import InputError
from heedful.core.findings import RULE, Finding
from heedful.core.frames import Reconciliation, Relationship
from heedful.core.handles import HANDLE, KIND, Span
from heedful.core.imports import EXPORT_MARK, EXPORT_VERSION, Terms
from heedful.core.labels import check_labels
from heedful.core.notes import Correction, Ending, EventKind, Source, Status
from heedful.core.rules import Trigger, TriggerKind, TriggerStatus
from heedful.core.teaching import Kind, Pattern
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


Archived = ArchivedNote | ArchivedGrant | ArchivedTrigger | ArchivedAdvice | Reconciliation | Kind | Pattern


def read(line: Line, terms: Terms) -> Archived:
    if line[EXPORT_MARK] != EXPORT_VERSION:
        raise InputError("This line was exported by a newer heedful. Upgrade heedful.")
    try:
        match line["type"]:
            case "note":
                return _note(line, terms)
            case "reconciliation":
                return _reconciliation(line, terms)
            case "grant":
                return _grant(line)
            case "trigger":
                return _trigger(line)
            case "advice":
                accepted = check_flag(line["accepted"], "accepted")
                return ArchivedAdvice(check_name(line["rule_id"], "rule_id"), accepted, _words(line))
            case "kind":
                return Kind(line["name"], line["description"])
            case "pattern":
                return Pattern(line["name"], line["regex"], line["kind"], line["prose"])
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        pass
    raise InputError("A part of this exported record is missing or has been changed. Export it again.")


def _trigger(line: Line) -> ArchivedTrigger:
    terms = check_terms(TriggerKind(line["kind"]), line["when"], line["tools"] or None, line["level"])
    trigger = Trigger(
        check_name(line["id"], "id"),
        check_name(line["rule_id"], "rule_id"),
        terms.kind,
        terms.when,
        terms.tools,
        terms.level,
        to_utc(line["created_at"], "created_at"),
        TriggerStatus(line["status"]),
        check_text(line["origin"], "origin", MAX_NOTE),
        rule_level=line["rule_level"] and Action(line["rule_level"]),
    )
    return ArchivedTrigger(trigger, _words(line))


def _words(line: Line) -> str:
    return check_text(line["rule_text"], "rule_text", 2 * MAX_NOTE)


def _source(name: object, terms: Terms) -> Source:
    return terms.source_of(check_choice(name, Source, "source"), ceiling=Source.OPERATOR)


def _time(line: Line, name: str) -> datetime | None:
    return None if line[name] is None else to_utc(line[name], name)


def _note(line: Line, terms: Terms) -> ArchivedNote:
    note_id = check_name(line["id"], "id")
    versions = tuple(_version(one, note_id, terms) for one in (*line["earlier"], line))
    if [one.replaced_at is None for one in versions] != [False] * (len(versions) - 1) + [True]:
        raise ValueError("only the last version is current")
    history = tuple(
        Step(
            check_count(one["version"], "version", least=0, most=len(versions) - 1),
            check_choice(one["kind"], EventKind, "An event's kind"),
            _source(one["source"], terms),
            to_utc(one["at"], "at"),
            to_utc(one["written_at"], "written_at"),
            one["by"] and check_name(one["by"], "by"),
        )
        for one in line["history"]
    )
    return ArchivedNote(note_id, versions, tuple(_spans(line, note_id)), history, check_flag(line["masked"], "masked"))


def _spans(line: Line, note_id: str) -> Iterator[Span]:
    for one in line["spans"]:
        kinds = check_names(one["kinds"], "kinds")
        if not (HANDLE.fullmatch(one["handle"]) and kinds and all(map(KIND.fullmatch, kinds))):
            raise ValueError("not a handle")
        value = check_text(one["value"], "A span", MAX_NOTE)
        yield Span(one["handle"], kinds, check_flag(one["is_value"], "is_value"), (), note_id, value)


def _version(line: Line, note_id: str, terms: Terms) -> Version:
    draft = check_draft({one.name: line.get(one.name) for one in fields(Draft)} | {"id": note_id})
    ending, said = line["ending"], line["correction"]
    correction = Correction(
        cleared=check_names(said.get("cleared"), "cleared"),
        marked=_findings(said.get("marked", ()), draft.text),
        level=_level(said.get("level")),
        labels=check_labels(said.get("labels")) or None,
        confirmed=check_flag(said.get("confirmed", False), "confirmed"),
    )
    if _source(Source.OPERATOR, terms) is not Source.OPERATOR:
        # Only an operator can release anything. What withholds more is safe from anyone.
        correction = Correction(marked=correction.marked)
    if ending and ending["how"] not in (Status.SUPERSEDED, Status.RETRACTED):
        raise ValueError("not an ending")
    return Version(
        draft=replace(draft, source=_source(draft.source, terms)),
        at=to_utc(line["at"], "at"),
        since=to_utc(line["since"], "since"),
        written_at=to_utc(line["written_at"], "written_at"),
        replaced_at=_time(line, "replaced_at"),
        held=check_flag(line["held"], "held"),
        ending=Ending(Status(ending["how"]), to_utc(ending["at"], "at"), _source(ending["source"], terms))
        if ending
        else None,
        correction=correction,
        detected=_findings(line["detected"], draft.text),
        handles=check_names(line["handles"], "handles"),
    )


def _level(name: object) -> Action | None:
    level = None if name is None else check_choice(name, Action, "level")
    if level and level.severity < Action.WARN.severity:
        raise ValueError("not a rule's level")
    return level


def _findings(rows: list[Line], text: str) -> tuple[Finding, ...]:
    found = tuple(
        Finding(
            kind=one["kind"],
            start=check_count(one["start"], "A finding's start", least=0),
            end=check_count(one["end"], "A finding's end", least=one["start"]),
            detector=check_text(one["detector"], "A finding's detector", 200, allow_empty=True),
            is_value=check_flag(one["is_value"], "is_value"),
            level=_level(one["level"]) if one["kind"] == RULE else None,
            restricts_telling=check_flag(one["restricts_telling"], "restricts_telling"),
        )
        for one in rows
    )
    if any(finding.end > len(text) or not KIND.fullmatch(finding.kind) for finding in found):
        raise ValueError("a finding does not fit its text")
    return found


def _reconciliation(line: Line, terms: Terms) -> Reconciliation:
    return Reconciliation(
        id=check_name(line["id"], "id"),
        a=check_name(line["a"], "a"),
        b=check_name(line["b"], "b"),
        relationship=check_choice(line["relationship"], Relationship, "relationship"),
        authority=check_name(line["authority"], "authority"),
        at=to_utc(line["at"], "at"),
        resolves=check_flag(line["resolves"], "resolves"),
        source=_source(line["source"], terms),
    )


def _grant(line: Line) -> ArchivedGrant:
    # A term that went missing would widen the grant, so each must be there.
    given = {name: line[name] for name in _GRANT_TERMS}
    created = to_utc(line["created_at"], "created_at")
    grant = check_grant(
        check_name(line["id"], "id"), created, line["decision"], line["satisfies"], line["expires_at"], given
    )
    spends = tuple((to_utc(at, "at"), str(amount)) for at, amount in line["spends"])
    if not all(Decimal(amount).is_finite() for _, amount in spends):
        raise ValueError("not an amount")
    used = check_count(line["used"], "used", least=0)
    return ArchivedGrant(replace(grant, used=used, revoked_at=_time(line, "revoked_at")), spends)
