"""A frame, read from the store: what the gate makes of it, which notes are in it, and how it came to be so."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from heedful.backends.protocol import Transaction
from heedful.backends.tables import events, notes, reconciliations
from heedful.backends.tables.events import StoredEvent
from heedful.core.errors import NotFoundError
from heedful.core.frames import MAIN_PROJECT, FrameAction, FrameStep, FrameTimeline, Resolution, Stakes
from heedful.core.namespaces import encode_namespace
from heedful.core.notes import EventKind, Moment, Revision
from heedful.core.scope import Scope
from heedful.frames.decide import UNDOING, Gated, Link, Party, gate
from heedful.recall.order import Candidate


@dataclass(frozen=True, slots=True)
class _Past:
    """A note's revisions and events, and the revision that counts at the moment asked about."""

    revisions: list[Revision]
    events: list[StoredEvent]
    current: Revision

    def party(self) -> Party:
        note = self.current
        return Party(
            id=note.id,
            project=note.project or MAIN_PROJECT,
            valid_until=note.valid_until,
            contradicts=note.contradicts,
            events=tuple((event.at, event.kind) for event in self.events),
        )


class Framing:
    """The frame of one note, as of one transaction."""

    def __init__(self, scope: Scope, transaction: Transaction, note_id: str, moment: Moment, stakes: Stakes) -> None:
        latest = notes.latest(transaction, scope.visible, note_id)
        if latest is None:
            raise NotFoundError(
                f"This namespace has no note {note_id!r} to frame by. Pass the id of the task's note, not a project."
            )
        subject = encode_namespace(latest.namespace), note_id
        stored = reconciliations.of_note(transaction, scope.visible, *subject)
        ends = [((one.a_home, one.record.a), (one.b_home, one.record.b)) for one in stored]
        named = dict.fromkeys([subject, *(end for pair in ends for end in pair)])
        self._pasts = {end: _read_past(scope, transaction, *end, moment) for end in named}
        parties = {end: past.party() for end, past in self._pasts.items()}
        links = [Link(one.record, parties[a], parties[b]) for one, (a, b) in zip(stored, ends, strict=True)]

        self.gated: Gated = gate(parties[subject], links, moment.at, stakes, scope.parts.settings.frames)
        # Only a link that holds brings a note in, or any writer could reach across projects.
        self._reconciled = {
            revision.key
            for standing, pair in zip(self.gated.standings, ends, strict=True)
            if standing.resolution is Resolution.RESOLVED
            for end in pair
            for revision in self._pasts[end].revisions
        }
        self._scope, self._moment = scope, moment

    def narrow(self, transaction: Transaction, among: Collection[int] | None) -> Collection[int] | None:
        """The keys that may be evidence, given those that a filter allows. None is all of them."""
        frame = self.gated.frame
        if frame.action is not FrameAction.HARD_FRAME:
            return among if frame.action.gives_evidence else ()
        inside = notes.keys_of_project(transaction, self._scope.visible, frame.project) | self._reconciled
        return inside if among is None else inside.intersection(among)

    def promote(self, candidates: Sequence[Candidate], k: int) -> list[Candidate]:
        """Mark those that `reorder` will move up, for arbitration to weigh."""
        if self.gated.frame.action is not FrameAction.SOFT_FRAME:
            return list(candidates)
        return [replace(one, promoted=place < k and self._holds(one.revision)) for place, one in enumerate(candidates)]

    def reorder(self, shown: Sequence[Candidate]) -> list[Candidate]:
        """A soft frame works on what the query chose, so that its own notes can crowd nothing out of `k`."""
        if self.gated.frame.action is not FrameAction.SOFT_FRAME:
            return list(shown)
        return sorted(shown, key=lambda candidate: not self._holds(candidate.revision))

    def timeline(self) -> FrameTimeline:
        steps = [step for past in self._pasts.values() for step in _steps(past)]
        for standing in self.gated.standings:
            one = standing.reconciliation
            message = f"{one.id}: {one.a} {one.relationship} {one.b}, by {one.authority}. It {standing.why}."
            other = one.b if one.a == self.gated.frame.memory_id else one.a
            steps.append(FrameStep(one.at, "reconciled", other, message, one, standing.resolution))
        steps.sort(key=lambda step: step.at)
        return FrameTimeline(self.gated.frame, self._moment.at, self.gated.reason.message, tuple(steps))

    def _holds(self, revision: Revision) -> bool:
        return (revision.project or MAIN_PROJECT) == self.gated.frame.project or revision.key in self._reconciled


def timeline(scope: Scope, note_id: str, moment: Moment, stakes: Stakes) -> FrameTimeline:
    with scope.parts.backend.read() as transaction:
        return Framing(scope, transaction, note_id, moment, stakes).timeline()


def _read_past(scope: Scope, transaction: Transaction, home: str, note_id: str, moment: Moment) -> _Past:
    revisions = notes.revisions(transaction, home, note_id)
    happened = events.of_note(transaction, home, note_id)
    # A descendant cannot change an ancestor's note, but it can contradict it, for itself.
    for nearer in scope.visible[: scope.visible.index(home)]:
        happened += [event for event in events.of_note(transaction, nearer, note_id) if event.key is None]
    begun = [one for one in revisions if one.since <= moment.at or not moment.historical]
    return _Past(revisions, happened, begun[-1] if begun else revisions[0])


def _steps(past: _Past) -> Iterator[FrameStep]:
    note_id = past.current.id

    def step(at: datetime, kind: str, message: str) -> FrameStep:
        return FrameStep(at, kind, note_id, f"{note_id}{message}")

    for revision in past.revisions:
        kind = EventKind.WRITTEN if revision is past.revisions[0] else EventKind.UPDATED
        first_line, *_ = revision.text.strip().splitlines()
        yield step(revision.since, kind.value, f" ({revision.project or MAIN_PROJECT}): {first_line}")
    if past.current.valid_until:
        yield step(past.current.valid_until, "expires", "")
    for event in past.events:
        if event.kind in UNDOING:
            yield step(event.at, event.kind.value, f", by {event.by or f'the {event.source}'}")
