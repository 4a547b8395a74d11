"""From a note's reconciliations to a hint, and from the hint to how far a recall may narrow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from heedful.core.actions import Code, Reason
from heedful.core.checks import to_utc
from heedful.core.errors import InputError, NotFoundError, RefusedError
from heedful.core.frames import (
    MAIN_PROJECT,
    Frame,
    FrameAction,
    FramePolicy,
    FrameSettings,
    Hint,
    Reconciliation,
    Relationship,
    Resolution,
    Stakes,
)
from heedful.core.notes import EventKind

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


_HINTS = {
    Resolution.CONFLICT: Hint.CONFLICTING,
    Resolution.STALE: Hint.STALE,
    Resolution.INVALIDATED: Hint.STALE,
    Resolution.CROSS_SCOPE: Hint.UNKNOWN,
}
_ACTIONS = {
    Hint.CONFLICTING: FrameAction.QUERY_ONLY,
    Hint.STALE: FrameAction.QUERY_ONLY,
    Hint.CORROBORATED: FrameAction.HARD_FRAME,
    Hint.WEAK: FrameAction.SOFT_FRAME,
}


@dataclass(frozen=True, slots=True)
class Gated:
    frame: Frame
    reason: Reason
    standings: tuple[Standing, ...]
    """One for each link, in the order given."""

    @property
    def notice(self) -> str | None:
        """What the model must be told, lest it take evidence that was left out for evidence that does not exist."""
        if self.frame.action is FrameAction.HARD_FRAME:
            return "Evidence is limited to the current task's project."
        return None if self.frame.action.gives_evidence else self.reason.message


def gate(subject: Party, links: Iterable[Link], as_of: datetime, stakes: Stakes, settings: FrameSettings) -> Gated:
    """`links` are the reconciliations that name the subject."""
    standings = tuple(resolve(link, as_of, settings) for link in links)
    hint, basis = _first_hint(standings, settings)
    action = FrameAction.SOFT_FRAME if settings.policy is FramePolicy.ALWAYS_SOFT else _action(hint, standings, stakes)
    frame = Frame(
        memory_id=subject.id,
        project=subject.project,
        hint=hint,
        action=action,
        basis=basis.reconciliation.id if basis else None,
        missing=None if action.gives_evidence else _missing(subject, basis, settings),
    )
    return Gated(frame, _reason(frame, _grounds(hint, basis, standings), settings), standings)


def _hint(standing: Standing, settings: FrameSettings) -> Hint | None:
    if standing.resolution is not Resolution.RESOLVED:
        return _HINTS.get(standing.resolution)
    record = standing.reconciliation
    return Hint.CORROBORATED if record.from_host and record.authority in settings.corroborating else Hint.WEAK


def _first_hint(standings: Sequence[Standing], settings: FrameSettings) -> tuple[Hint, Standing | None]:
    in_order = sorted(standings, key=lambda standing: standing.reconciliation.id)
    found = ((hint, standing) for hint in Hint for standing in in_order if _hint(standing, settings) is hint)
    return next(found, (Hint.UNKNOWN, None))


def _action(hint: Hint, standings: Sequence[Standing], stakes: Stakes) -> FrameAction:
    if hint is not Hint.UNKNOWN:
        return _ACTIONS[hint]
    # Wider than Hughes's procedure, which tests the relationship, and only where there is no hint at all.
    if any(standing.resolution is Resolution.CORRESPONDENCE_ONLY for standing in standings):
        return FrameAction.QUERY_ONLY
    if stakes.abstention_acceptable:
        return FrameAction.ABSTAIN
    if stakes.consequential and stakes.needs_memory:
        return FrameAction.REQUEST_MORE_EVIDENCE
    return FrameAction.QUERY_ONLY


def _missing(subject: Party, basis: Standing | None, settings: FrameSettings) -> str:
    wanted = f"a reconciliation of note {subject.id} with another note of its project (same_event or completes)"
    if basis and settings.cross_project:
        wanted += f", or one across projects on the authority of {' or '.join(settings.cross_project)}"
    return wanted


def _grounds(hint: Hint, basis: Standing | None, standings: Sequence[Standing]) -> str:
    if basis is None:
        return "its reconciliations say only that notes correspond" if standings else "nothing is reconciled with it"
    authority = {Hint.CORROBORATED: " on an authority that corroborates", Hint.WEAK: ", but does not corroborate"}
    return f"reconciliation {basis.reconciliation.id} {basis.why}{authority.get(hint, '')}"


def _reason(frame: Frame, grounds: str, settings: FrameSettings) -> Reason:
    note_id = frame.memory_id
    state = f"The frame of note {note_id} is {frame.hint}: {grounds}."
    match frame.action:
        case FrameAction.HARD_FRAME:
            return Reason(Code.FRAME_HARD, f"{state} Evidence is kept to it.", note_id)
        case FrameAction.SOFT_FRAME:
            always = ", as the frame policy is always_soft" if settings.policy is FramePolicy.ALWAYS_SOFT else ""
            return Reason(Code.FRAME_SOFT, f"{state} Its notes come first, and none is left out{always}.", note_id)
        case FrameAction.QUERY_ONLY:
            return Reason(Code.FRAME_IGNORED, f"{state} The query alone decides.", note_id)
        case FrameAction.ABSTAIN:
            return Reason(
                Code.FRAME_ABSTAINED, f"{state} Do not answer from memory. Missing: {frame.missing}.", note_id
            )
        case FrameAction.REQUEST_MORE_EVIDENCE:
            return Reason(Code.FRAME_NEEDS_EVIDENCE, f"{state} Ask for what is missing: {frame.missing}.", note_id)
