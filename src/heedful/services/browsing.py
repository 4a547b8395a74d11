"""Reading notes by id and in order."""

from collections.abc import Iterator, Sequence

from heedful.backends import events, notes
from heedful.model.errors import NotFoundError
from heedful.model.filters import Condition
from heedful.model.namespaces import encode_namespace
from heedful.model.notes import Event, Note, Status
from heedful.services.presenting import present_all
from heedful.services.scope import Scope

_PAGE = 200


def get(scope: Scope, note_id: str) -> Note | None:
    with scope.parts.backend.read() as transaction:
        revision = notes.latest(transaction, scope.visible, note_id)
        return present_all(scope, transaction, [revision])[0] if revision else None


def place_of(scope: Scope, note_id: str) -> int:
    with scope.parts.backend.read() as transaction:
        revision = notes.latest(transaction, scope.visible, note_id)
    if revision is None:
        raise NotFoundError(f"There is no note {note_id!r} to list from. Pass the last id of the page before.")
    return revision.ordinal


def iterate(
    scope: Scope, where: Sequence[Condition], status: Status | None, kind: str | None, after: int, *, inherited: bool
) -> Iterator[Note]:
    """No transaction stays open between pages, so the caller may write while it iterates."""
    namespaces = scope.visible if inherited else [scope.own]
    while True:
        with scope.parts.backend.read() as transaction:
            page, now = notes.page(transaction, namespaces, where, after, _PAGE), scope.now()
            wanted = [
                revision
                for revision in page
                if status in (None, revision.status(now)) and kind in (None, *(f.kind for f in revision.findings))
            ]
            found = present_all(scope, transaction, wanted)
        yield from found
        if len(page) < _PAGE:
            return
        after = page[-1].ordinal


def history(scope: Scope, note_id: str) -> list[Event]:
    with scope.parts.backend.read() as transaction:
        latest = notes.latest(transaction, scope.visible, note_id)
        if latest is None:
            return []
        namespace = encode_namespace(latest.namespace)
        revisions = notes.revisions(transaction, namespace, note_id)
        texts = {
            one.key: note.text for one, note in zip(revisions, present_all(scope, transaction, revisions), strict=True)
        }
        return [
            Event(event.kind, texts[event.key], event.source, event.at, event.written_at, event.by)
            for event in events.of_note(transaction, namespace, note_id)
            if event.key is not None
        ]
