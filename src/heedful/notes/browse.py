"""Reading notes by id and in order, as a caller may see them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby

from heedful.backends.protocol import Transaction
from heedful.backends.tables import events, notes
from heedful.core.actions import Action
from heedful.core.errors import NotFoundError
from heedful.core.filters import Condition
from heedful.core.handles import map_strings, strings_in, unmask
from heedful.core.labels import is_archived
from heedful.core.namespaces import encode_namespace
from heedful.core.notes import Event, Moment, Note, Revision, Source, Status, Successor
from heedful.core.scope import Scope
from heedful.notes.admit import has_authority_labels
from heedful.notes.successors import is_wholly_outdated, outdated_in, successors
from heedful.secrets import vault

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
    scope: Scope,
    where: Sequence[Condition],
    status: Status | None,
    kind: str | None,
    after: int,
    *,
    inherited: bool,
    nested: bool = False,
    contains: str | None = None,
) -> Iterator[Note]:
    """No transaction stays open between pages, so the caller may write while it iterates."""
    namespaces = scope.visible if inherited else [scope.own]
    stored = Status.ACTIVE if status is Status.OUTDATED else status
    while True:
        with scope.parts.backend.read() as transaction:
            page, now = notes.page(transaction, namespaces, where, after, _PAGE, nested=nested), scope.now()
            wanted = [
                revision
                for revision in page
                if stored in (None, revision.status(now)) and kind in (None, *(f.kind for f in revision.findings))
            ]
            found = []
            # A note's spans are read as its own namespace would read them.
            for home, some in groupby(wanted, lambda revision: revision.namespace):
                there = replace(scope, namespace=home)
                found += present_all(there, transaction, _containing(there, transaction, list(some), contains))
        yield from (note for note in found if note.outdated or status is not Status.OUTDATED)
        if len(page) < _PAGE:
            return
        after = page[-1].ordinal


def _containing(scope: Scope, transaction: Transaction, revisions: list[Revision], words: str | None) -> list[Revision]:
    """Withheld prose is searched, as a recall searches it. A value must be whole, and a credential never matches."""
    if words is None:
        return revisions
    wanted, found = words.casefold().split(), []
    # A search is not in the trail, so it must not confirm a guess at a password.
    spans = (span for one in revisions for span in one.withheld)
    exact = vault.resolve(scope, transaction, [s.handle for s in spans if s.is_value and "credential" not in s.kinds])
    for revision, text in zip(revisions, vault.readable_texts(scope, transaction, revisions), strict=True):
        shown = present_all(scope, transaction, [revision])[0] if scope.clearance else revision
        said = "\n".join([text, shown.text, *strings_in(list(shown.metadata.values()))]).casefold()
        values = {exact[s.handle].value.casefold() for s in revision.withheld if s.handle in exact}
        is_named = words.strip() == revision.id or words.strip().casefold() in values
        if is_named or all(word in said or word in values for word in wanted):
            found.append(revision)
    return found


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


_REPAIR = {"verification_required": True, "allowed_action_hint": Action.VERIFY_FIRST.value}


def cleared_values(
    scope: Scope, transaction: Transaction, revisions: Sequence[Revision], released: Collection[str] = ()
) -> dict[str, str]:
    """By handle, the spans of these notes that the scope's clearance covers, or that an approval has released."""
    spans = (span for revision in revisions for span in revision.withheld)
    handles = [span.handle for span in spans if span.cleared_by(scope.clearance) or span.handle in released]
    return {handle: span.value for handle, span in vault.resolve(scope, transaction, handles).items()}


def present_all(scope: Scope, transaction: Transaction, revisions: Sequence[Revision]) -> list[Note]:
    values, now = cleared_values(scope, transaction, revisions), scope.now()
    later = successors(transaction, revisions, Moment(now))
    return [present(revision, now, values, later.get(revision.key, ())) for revision in revisions]


def present(revision: Revision, moment: datetime, values: dict[str, str], later: Sequence[Successor] = ()) -> Note:
    # Only its own: a note that quotes another's handle must not show that note's span.
    show = partial(unmask, values={s.handle: values[s.handle] for s in revision.withheld if s.handle in values})
    labels = revision.labels
    # Repair is derived and not stored, so the writer's labels stay as given, and a clearance can look past it.
    repaired = bool(revision.withheld) and not (revision.held or has_authority_labels(labels) or is_archived(labels))
    text, status = show(revision.text), revision.status(moment)
    outdated = outdated_in(text, revision, later) if status is Status.ACTIVE else ()
    return Note(
        id=revision.id,
        text=text,
        status=Status.OUTDATED if is_wholly_outdated(text, outdated) else status,
        findings=revision.findings,
        handles=tuple(span.handle for span in revision.withheld if span.handle not in values),
        level=revision.level,
        confirmed=revision.level is None or revision.source is not Source.AGENT or revision.correction.confirmed,
        repaired=repaired,
        source=revision.source,
        at=revision.at,
        written_at=revision.written_at,
        valid_until=revision.valid_until,
        namespace=revision.namespace,
        thread=revision.thread,
        project=revision.project,
        supersedes=revision.supersedes,
        contradicts=revision.contradicts,
        labels=map_strings(labels | _REPAIR if repaired else labels, show),
        metadata=map_strings(revision.metadata, show),
        pinned=revision.is_pinned,
        outdated=outdated,
    )
