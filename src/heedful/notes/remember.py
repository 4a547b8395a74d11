"""Writing notes: scan them with no lock held, then gather, decide and store in one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from heedful.backends.protocol import Transaction, batches
from heedful.backends.tables import notes, spans, updates
from heedful.backends.tables.changes import Changes, changing
from heedful.core.drafts import Draft
from heedful.core.errors import HeedfulError, StoreError
from heedful.core.notes import Correction, EventKind, Note, Revision
from heedful.core.scope import Scope
from heedful.core.search import Entry
from heedful.detectors.fields import scan_fields
from heedful.models import judge
from heedful.notes import admit, index, lifecycle, readings, talk, turns
from heedful.notes.admit import Admitted, Scan
from heedful.notes.browse import present_all
from heedful.notes.decide import Facts, Occasion, decide
from heedful.notes.index import Indexable
from heedful.notes.readmit import written_form
from heedful.notes.scan import scan_drafts
from heedful.notes.settle import settle
from heedful.notes.spread import Spread
from heedful.notes.successors import offer
from heedful.secrets.known import Known, Listing
from heedful.secrets.mask import fields_in

_BATCH = 512


@dataclass(frozen=True, slots=True)
class Prepared:
    """The slow work for one draft, done before the write lock is taken."""

    scan: Scan
    indexable: Indexable
    entry: Entry


def remember(scope: Scope, drafts: Sequence[Draft]) -> list[Note]:
    if not drafts:
        return []
    parts, spread = scope.parts, Spread()
    with parts.backend.read() as transaction:
        index.check_embedder(parts, transaction)
    prepared = prepare(scope, drafts)
    with parts.backend.write(scope.namespace) as transaction:
        index.claim_embedder(parts, transaction)
        now, written = scope.now(), []
        with changing(transaction, scope.own) as changes:
            for number, one in enumerate(prepared, 1):
                try:
                    written.append(write(scope, changes, spread, one, now))
                except HeedfulError as error:
                    raise type(error)(f"Record {number}: {error}") if len(drafts) > 1 else error from None
        if spread.finish(scope, transaction) or any(draft.supersedes for draft in drafts):
            current = notes.by_keys(transaction, {revision.key for revision in written})
            written = [current[revision.key] for revision in written]
        shown = present_all(scope, transaction, written)
    with once_stored():
        if changes.touched_spans:
            spread.keep(scope, changes.stamp)
        keys = {revision.key for revision in written}
        readings.drop_old(scope, min(keys), max(keys))
        if not settle(scope, keys):
            return shown
        with parts.backend.read() as transaction:
            return _with_offers(transaction, written, present_all(scope, transaction, written))


@contextmanager
def once_stored() -> Iterator[None]:
    """A failure after the commit must not pass for a write that never happened."""
    try:
        yield
    except StoreError as error:
        cause = str(error).removesuffix(" Nothing was changed.")
        raise StoreError(f"The notes are stored, but a later step failed. {cause}") from None


def _with_offers(transaction: Transaction, written: Sequence[Revision], shown: Sequence[Note]) -> list[Note]:
    """Tell the writer of a note that seems to lift a rule how to lift it."""
    links = updates.of_later(transaction, [revision.key for revision in written])
    earlier = notes.by_keys(transaction, {link.earlier for link in links})
    rules = {link.later: rule for link in links if (rule := earlier[link.earlier]).level and not rule.ending}
    return [
        replace(note, notice=offer(rules[revision.key].id, note.id)) if revision.key in rules else note
        for revision, note in zip(written, shown, strict=True)
    ]


def prepare(scope: Scope, drafts: Sequence[Draft], to_follow: int = 0) -> list[Prepared]:
    """`to_follow` is how many more notes the same write will hold."""
    detection, scans, read = scope.detection(), list[Scan](), dict[str, bytes]()
    for batch, before in zip(batches(drafts, _BATCH), batches(turns.before_drafts(scope, drafts), _BATCH), strict=True):
        scans += judge.add_findings(scope, scan_drafts(detection, batch, before))
        # Now, while the reader still holds what it has just scanned.
        if len(drafts) - len(scans) + to_follow < readings.MOST_KEPT:
            texts = [draft.text for draft in batch]
            read.update(zip(texts, readings.read(scope.parts.reader, [(text, False) for text in texts]), strict=True))
    with scope.parts.backend.read() as transaction:
        known = Spread().known(scope, transaction)

    def admitted(scan: Scan, known: Known) -> Admitted:
        return admit.admit(scan, scope.namespace, "", (), Correction(), known)

    # The embedder is shown no value that one of these notes is about to make known.
    own = [admitted(scan, known) for scan in scans]
    if len(scans) > 1 and (listing := Listing(span for one in own for span in one.spans)).secrets:
        own = [admitted(scan, Known([*known.listings, listing])) for scan in scans]
    sources = [index.of_admitted(scope.parts, one) for one in own]
    entries = [entry for batch in batches(sources, _BATCH) for entry in index.entries(scope.parts, batch)]
    return [
        Prepared(scan, source, entry if source.is_rule else replace(entry, reading=read.get(source.readable, b"")))
        for scan, source, entry in zip(scans, sources, entries, strict=True)
    ]


def write(scope: Scope, changes: Changes, spread: Spread, prepared: Prepared, now: datetime) -> Revision:
    """Gather, decide and store. The caller must `finish` the spread."""
    transaction, draft = changes.transaction, prepared.scan.draft
    facts = _gather(scope, transaction, prepared.scan, spread.known(scope, transaction), now)
    outcome = decide(facts)
    revision = outcome.revision
    if outcome.event is None:
        return revision
    if outcome.event is EventKind.REPEATED:
        changes.save(revision)
        updates.mark_unsettled(transaction, scope.own, revision.key)
        lifecycle.record(changes, revision, outcome.event, draft.source, draft.at or now, now)
        return revision
    for older in notes.revisions(transaction, scope.own, revision.id) if facts.previous else ():
        if older.replaced_at is None or older.replaced_at > revision.at:
            changes.save(replace(older, replaced_at=revision.at))
    changes.add_spans(list(outcome.admitted.spans))
    spread.learn(scope, transaction, outcome.admitted.spans)
    revision = changes.add(revision, prepared.entry)
    if (wanted := index.of_admitted(scope.parts, outcome.admitted, revision.labels)) != prepared.indexable:
        spread.index_later(revision, wanted, prepared.indexable, prepared.entry)
    lifecycle.record(changes, revision, outcome.event, draft.source, revision.at, now)
    lifecycle.apply_links(scope, changes, revision, now)
    return revision


def occasion_of(scope: Scope, now: datetime) -> Occasion:
    return Occasion(scope.namespace, now, scope.parts.settings.on_unlabelled, scope.parts.detectors.version)


def _gather(scope: Scope, transaction: Transaction, scan: Scan, known: Known, now: datetime) -> Facts:
    draft, digest, occasion = scan.draft, scope.parts.digest(scan.draft.text), occasion_of(scope, now)
    if draft.id is None and draft.thread is not None and talk.is_filler(draft.text):
        # A "yes" means something only where it was said.
        found = notes.with_digest_in(transaction, scope.own, digest, draft.thread)
    elif draft.id is None:
        found = notes.with_digest(transaction, scope.own, digest)
    else:
        found = notes.latest(transaction, scope.visible, draft.id)
    if found is None or found.namespace != scope.namespace:
        return Facts(occasion, scan, digest, known, inherited=found)
    earlier = spans.of_note(transaction, scope.own, found.id)
    if found.digest == digest:
        # The same words stay as withheld as they were, whichever detectors this writer has.
        scan = replace(scan, detected=tuple(dict.fromkeys(found.detected + scan.detected)))
        if draft.id is None:
            scan = _keeping_unsaid(scope, scan, written_form(found, earlier))
    return Facts(occasion, scan, digest, known, found, tuple(earlier))


def _keeping_unsaid(scope: Scope, scan: Scan, before: Draft) -> Scan:
    """Saying the same text again adds to the note. It drops nothing, and does not turn a rule into talk."""
    draft = scan.draft
    merged = replace(
        draft,
        thread=draft.thread and before.thread,
        project=draft.project or before.project,
        supersedes=draft.supersedes or before.supersedes,
        contradicts=draft.contradicts or before.contradicts,
        labels=before.labels | draft.labels,
        metadata=before.metadata | draft.metadata,
        pinned=before.pinned if draft.pinned is None else draft.pinned,
    )
    unscanned = [one for one in fields_in([merged.labels, merged.metadata]) if one not in scan.in_fields]
    found = scan_fields(scope.detection(), unscanned) if unscanned else {}
    return Scan(merged, scan.detected, scan.in_fields | found)
