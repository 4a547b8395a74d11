"""When a reconciliation may be added, and how it stands at a given moment."""

from dataclasses import dataclass
from datetime import datetime

from heedful.model.errors import InputError, NotFoundError, RefusedError
from heedful.model.frames import MAIN_PROJECT, FrameSettings, Reconciliation, Relationship, Resolution
from heedful.model.notes import EventKind
from heedful.model.times import to_utc

UNDOING = (EventKind.RETRACTED, EventKind.CONTRADICTED, EventKind.SUPERSEDED)


@dataclass(frozen=True, slots=True)
class Party:
    """What the gate knows of a note. It never reads the text."""

    id: str
    date: datetime | None = None
    project: str = MAIN_PROJECT
    valid_until: datetime | None = None
    contradicts: tuple[str, ...] = ()
    events: tuple[tuple[datetime, EventKind], ...] = ()


@dataclass(frozen=True, slots=True)
class Link:
    reconciliation: Reconciliation
    a: Party
    b: Party


@dataclass(frozen=True, slots=True)
class Standing:
    reconciliation: Reconciliation
    resolution: Resolution
    why: str
    """A clause for people, of which the reconciliation is the subject."""


def check_addition(
    new: Reconciliation, a: Party | None, b: Party | None, settings: FrameSettings, *, id_taken: bool
) -> None:
    """Raise the first refusal that applies."""
    if id_taken:
        raise RefusedError(f"The reconciliation id {new.id!r} is taken. Pass another, or none.")
    if new.a == new.b:
        raise InputError(f"Note {new.a} cannot be reconciled with itself. Name two notes.")
    if a is None or b is None:
        unknown = new.a if a is None else new.b
        raise NotFoundError(f"This namespace has no note {unknown!r} to reconcile. Remember it first.")
    for party in (a, b):
        if party.date is not None and new.at < party.date:
            raise RefusedError(
                f"The reconciliation is dated {when(new.at)}, earlier than note {party.id} ({when(party.date)}). "
                "Pass an `at` that is no earlier than both notes."
            )
    if not new.authority.strip():
        raise InputError("The authority is empty. Say who vouches for this, such as ledger or agent:planner.")
    if new.relationship is Relationship.CORRESPONDENCE and new.resolves:
        raise InputError("A correspondence resolves nothing. Leave `resolves` out, or use same_event or completes.")
    if not new.from_host and new.authority in (*settings.corroborating, *settings.cross_project):
        raise RefusedError(
            f"The source {new.source} cannot claim the authority {new.authority}, which is the host's to give. "
            "Use a name of its own, such as agent:planner."
        )


def resolve(link: Link, as_of: datetime, settings: FrameSettings) -> Standing:
    """The first check that applies decides."""
    return Standing(link.reconciliation, *_first_check(link, as_of, settings))


def _first_check(link: Link, as_of: datetime, settings: FrameSettings) -> tuple[Resolution, str]:
    record, parties = link.reconciliation, (link.a, link.b)
    if not record.resolves:
        return Resolution.CORRESPONDENCE_ONLY, "says only that the notes correspond"
    if as_of < record.at:
        return Resolution.INVALIDATED, f"does not hold until {when(record.at)}"
    for party in parties:
        for other in (record.a, record.b):
            if other in party.contradicts:
                return Resolution.CONFLICT, f"is in conflict, as note {party.id} contradicts note {other}"
    if link.a.project != link.b.project and not (record.from_host and record.authority in settings.cross_project):
        return Resolution.CROSS_SCOPE, "joins two projects, which its authority may not do"
    for party in parties:
        if party.valid_until is not None and party.valid_until < as_of:
            return Resolution.STALE, f"rests on note {party.id}, which was valid until {when(party.valid_until)}"
    later = [(at, kind, party.id) for party in parties for at, kind in party.events if kind in UNDOING]
    for at, kind, note_id in sorted(later):
        if record.at < at <= as_of:
            return Resolution.INVALIDATED, f"rests on note {note_id}, which was {kind} on {when(at)}"
    return Resolution.RESOLVED, "holds"


def when(moment: datetime) -> str:
    """A time for people: a bare date where it is the first or last moment of a day."""
    day = moment.date()
    if moment in (to_utc(day, "A date"), to_utc(day, "A date", through_day=True)):
        return day.isoformat()
    return f"{day.isoformat()} {moment:%H:%M:%S} UTC"
