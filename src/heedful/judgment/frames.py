"""The frame gate: from a note's reconciliations to a hint, and from the hint to how far recall may narrow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from heedful.judgment.arbitration import Ruling
from heedful.judgment.reconciliation import Link, Party, Standing, resolve
from heedful.model.actions import Action, Reason, strictest
from heedful.model.frames import Frame, FrameAction, FramePolicy, FrameSettings, Hint, Resolution, Stakes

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


def under_frame(ruling: Ruling, gated: Gated) -> Ruling:
    """A frame can make a ruling stricter, and never looser."""
    if gated.frame.action.gives_evidence:
        return replace(ruling, reasons=(*ruling.reasons, gated.reason))
    # No search was made, so nothing can be said of what is relevant.
    others = [reason for reason in ruling.reasons if reason.code != "no_evidence"]
    rule_decides = ruling.action.severity >= Action.VERIFY_FIRST.severity
    reasons = (*others, gated.reason) if rule_decides else (gated.reason, *others)
    return replace(ruling, action=strictest([ruling.action, Action.VERIFY_FIRST]), reasons=reasons)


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
            return Reason("frame_hard", f"{state} Evidence is kept to it.", note_id)
        case FrameAction.SOFT_FRAME:
            always = ", as the frame policy is always_soft" if settings.policy is FramePolicy.ALWAYS_SOFT else ""
            return Reason("frame_soft", f"{state} Its notes come first, and none is left out{always}.", note_id)
        case FrameAction.QUERY_ONLY:
            return Reason("frame_ignored", f"{state} The query alone decides.", note_id)
        case FrameAction.ABSTAIN:
            return Reason("frame_abstained", f"{state} Do not answer from memory. Missing: {frame.missing}.", note_id)
        case FrameAction.REQUEST_MORE_EVIDENCE:
            return Reason("frame_needs_evidence", f"{state} Ask for what is missing: {frame.missing}.", note_id)
