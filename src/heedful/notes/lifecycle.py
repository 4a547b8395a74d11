"""How notes end: superseded, retracted or erased."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from heedful.backends.protocol import Transaction
from heedful.backends.tables import events, meta, notes, trail, versions
from heedful.backends.tables.changes import Changes, changing
from heedful.backends.tables.events import StoredEvent
from heedful.calls import approvals, kept
from heedful.core.errors import NotFoundError, RefusedError, StoreError
from heedful.core.handles import random_id
from heedful.core.notes import Ending, EventKind, Note, Revision, Source, Status
from heedful.core.scope import Scope
from heedful.notes import permissions
from heedful.notes.admit import KNOWN
from heedful.notes.browse import present_all

_ERASING = "erasing"
"""In `meta` from when rows are deleted until the files are cleared of them."""


def own_note(scope: Scope, transaction: Transaction, note_id: str) -> Revision:
    """The latest revision of a note that this namespace may change."""
    revision = notes.latest(transaction, scope.visible, note_id)
    if revision is None:
        raise NotFoundError(f"This namespace has no note {note_id!r}. Nothing was changed. `heedful list` shows ids.")
    permissions.check_is_own(revision, scope.namespace)
    return revision


def record(
    changes: Changes,
    revision: Revision,
    kind: EventKind,
    source: Source,
    at: datetime,
    now: datetime,
    by: str | None = None,
) -> None:
    """Add a change to the note's history and to the trail."""
    events.add(
        changes.transaction, changes.namespace, StoredEvent(revision.id, revision.key, kind, source, at, now, by)
    )
    found = sorted({finding.kind for finding in revision.findings})
    repeats = any(finding.detector == KNOWN for finding in revision.findings)
    trail.record(
        changes.transaction,
        changes.namespace,
        now,
        kind.value,
        subject=revision.id,
        actor=source,
        outcome=revision.status(now),
        detail={
            name: value for name, value in (("findings", found), ("by", by), ("repeats_a_secret", repeats)) if value
        },
    )


def apply_links(scope: Scope, changes: Changes, revision: Revision, now: datetime) -> None:
    """Carry out a revision's `supersedes` and `contradicts`. A quarantined note's wait until it is released."""
    transaction, source, at = changes.transaction, revision.source, revision.at
    for note_id in revision.supersedes:
        old = own_note(scope, transaction, note_id)
        if note_id == revision.id:
            raise RefusedError(f"This is the text of note {note_id}, which cannot supersede itself. Change the text.")
        permissions.check_may_change(old, source, "supersede")
        if not revision.held:
            _end(scope, changes, old, Ending(Status.SUPERSEDED, at, source), now, by=revision.id)
    for note_id in () if revision.held else revision.contradicts:
        other = notes.latest(transaction, [scope.own], note_id)
        event = StoredEvent(note_id, other.key if other else None, EventKind.CONTRADICTED, source, at, now, revision.id)
        events.add(transaction, scope.own, event)


def _end(scope: Scope, changes: Changes, latest: Revision, ending: Ending, now: datetime, by: str | None) -> Revision:
    if latest.ending and latest.ending.at <= ending.at:
        # The first ending stands, but a new one is still an event, which undoes what was reconciled in between.
        kind = EventKind(ending.how.value)
        if not any((e.kind, e.by) == (kind, by) for e in events.of_note(changes.transaction, scope.own, latest.id)):
            record(changes, latest, kind, ending.source, ending.at, now, by)
        return latest
    for revision in notes.revisions(changes.transaction, scope.own, latest.id):
        if revision.ending is None or revision.ending.at > ending.at:
            changes.save(replace(revision, ending=ending))
    latest = replace(latest, ending=ending)
    record(changes, latest, EventKind(ending.how.value), ending.source, ending.at, now, by)
    return latest


def retract(
    scope: Scope, note_id: str, at: datetime | None, source: Source, *, in_name_of: Source | None = None
) -> Note:
    with scope.parts.backend.write(scope.namespace) as transaction, changing(transaction, scope.own) as changes:
        now, revision = scope.now(), own_note(scope, transaction, note_id)
        permissions.check_may_change(revision, source, "retract")
        ended = _end(scope, changes, revision, Ending(Status.RETRACTED, at or now, in_name_of or source), now, by=None)
        return present_all(scope, transaction, [ended])[0]


def forget(scope: Scope, note_ids: Sequence[str], source: Source) -> int:
    with scope.parts.backend.write(scope.namespace) as transaction, changing(transaction, scope.own) as changes:
        present = [note_id for note_id in note_ids if not _is_half_erased(scope, transaction, note_id)]
        for note_id in present:
            permissions.check_may_change(own_note(scope, transaction, note_id), source, "forget")
        approvals.withdraw_traces(scope, transaction, present, source)
        kept.erase_traces(scope, transaction, present)
        for note_id in dict.fromkeys(present):
            changes.erase(notes.revisions(transaction, scope.own, note_id))
            trail.record(transaction, scope.own, scope.now(), "forgotten", subject=note_id, actor=source)
        meta.put(transaction, _ERASING, mark := random_id())
    _finish_erasing(scope, mark)
    return len(note_ids)


def forget_namespace(scope: Scope, source: Source) -> int:
    permissions.check_may_erase_namespace(source)
    with scope.parts.backend.write(scope.namespace) as transaction:
        erased = notes.ids(transaction, scope.own)
        approvals.withdraw_traces(scope, transaction, erased, source)
        kept.erase_traces(scope, transaction, erased)
        versions.erase_namespace(transaction, scope.own)
        trail.record(transaction, scope.own, scope.now(), "forgotten", actor=source, detail={"notes": len(erased)})
        meta.put(transaction, _ERASING, mark := random_id())
    _finish_erasing(scope, mark)
    return len(erased)


def _is_half_erased(scope: Scope, transaction: Transaction, note_id: str) -> bool:
    """Its rows are gone, but a full disk or a crash kept the files from being cleared."""
    if not meta.get(transaction, _ERASING) or notes.latest(transaction, [scope.own], note_id):
        return False
    return bool(trail.latest(transaction, scope.own, {"event": "forgotten", "subject": note_id}, None, 2**62, 1))


def _finish_erasing(scope: Scope, mark: str) -> None:
    try:
        scope.parts.backend.scrub()
    except StoreError as error:
        raise StoreError(f"{error} Then forget the same again, which finishes the erasure.") from error
    # If the mark stays, the only harm is that an id can be forgotten twice.
    with suppress(StoreError), scope.parts.backend.write(scope.namespace, nested=False, durable=False) as transaction:
        meta.clear(transaction, _ERASING, mark)
