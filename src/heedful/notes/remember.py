"""Writing notes: through the gate, then into the store in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from heedful.backends.protocol import Transaction, batches
from heedful.backends.tables import notes, spans
from heedful.backends.tables.changes import Changes, changing
from heedful.core.drafts import Draft
from heedful.core.errors import HeedfulError, RefusedError
from heedful.core.findings import RULE
from heedful.core.handles import Span, Withheld, map_strings, random_id, unmask
from heedful.core.notes import Correction, EventKind, Note, Revision
from heedful.core.scope import Scope
from heedful.core.search import Entry
from heedful.core.settings import OnUnlabelled
from heedful.detectors.fields import scan_fields
from heedful.models import judge
from heedful.notes import admit, index, lifecycle, permissions
from heedful.notes.admit import Admitted, Scan
from heedful.notes.browse import present_all
from heedful.notes.index import Indexable
from heedful.notes.scan import scan_drafts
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
    parts = scope.parts
    with parts.backend.read() as transaction:
        index.check_embedder(parts, transaction)
    prepared = [one for batch in batches(drafts, _BATCH) for one in prepare(scope, batch)]
    with parts.backend.write() as transaction, changing(transaction, scope.own) as changes:
        index.claim_embedder(parts, transaction)
        now, written = scope.now(), []
        for number, one in enumerate(prepared, 1):
            try:
                written.append(write(scope, changes, one, now))
            except HeedfulError as error:
                raise type(error)(f"Record {number}: {error}") if len(drafts) > 1 else error from None
        if any(draft.supersedes for draft in drafts):
            current = notes.by_keys(transaction, {revision.key for revision in written})
            written = [current[revision.key] for revision in written]
        return present_all(scope, transaction, written)


def prepare(scope: Scope, drafts: Sequence[Draft]) -> list[Prepared]:
    scans = judge.add_findings(scope, scan_drafts(scope.detection(), drafts))
    sources = [indexable_of(scope, admit.admit(scan, scope.namespace, "", (), Correction())) for scan in scans]
    return list(map(Prepared, scans, sources, index.entries(scope.parts, sources)))


def indexable_of(scope: Scope, admitted: Admitted) -> Indexable:
    is_rule = any(finding.kind == RULE for finding in admitted.findings)
    return index.indexable(scope.parts, admitted.text, admitted.spans, admitted.labels, is_rule=is_rule)


@dataclass(frozen=True, slots=True)
class Facts:
    """All that the store holds which bears on one draft."""

    previous: Revision | None
    """The latest revision of the note that it updates or repeats."""
    inherited: Revision | None
    """An ancestor's note with its id."""
    earlier: tuple[Span, ...]
    scan: Scan
    digest: str


def write(scope: Scope, changes: Changes, prepared: Prepared, now: datetime) -> Revision:
    facts, draft = _gather(scope, changes.transaction, prepared.scan), prepared.scan.draft
    event, revision, admitted = _decide(scope, facts, now)
    if event is None:
        return revision
    if event is EventKind.REPEATED:
        changes.save(revision)
    else:
        source = indexable_of(scope, admitted)
        entry = prepared.entry if source == prepared.indexable else index.entries(scope.parts, [source])[0]
        for older in notes.revisions(changes.transaction, scope.own, revision.id) if facts.previous else ():
            if older.replaced_at is None or older.replaced_at > revision.at:
                changes.save(replace(older, replaced_at=revision.at))
        changes.add_spans(list(admitted.spans))
        revision = changes.add(revision, entry)
    lifecycle.record(changes, revision, event, draft.source, draft.at or now, now)
    if event is not EventKind.REPEATED:
        lifecycle.apply_links(scope, changes, revision, now)
    return revision


def _gather(scope: Scope, transaction: Transaction, scan: Scan) -> Facts:
    draft, digest = scan.draft, scope.parts.digest(scan.draft.text)
    if draft.id is None:
        found = notes.with_digest(transaction, scope.own, digest)
    else:
        found = notes.latest(transaction, scope.visible, draft.id)
    if found is None or found.namespace != scope.namespace:
        return Facts(None, found, (), scan, digest)
    earlier = spans.of_note(transaction, scope.own, found.id)
    if found.digest == digest:
        # The same words stay as withheld as they were, whichever detectors this writer has.
        scan = replace(scan, detected=tuple(dict.fromkeys(found.detected + scan.detected)))
        if draft.id is None:
            scan = _keeping_unsaid(scope, scan, written_form(found, earlier))
    return Facts(found, None, tuple(earlier), scan, digest)


def _decide(scope: Scope, facts: Facts, now: datetime) -> tuple[EventKind | None, Revision, Admitted]:
    draft, previous = facts.scan.draft, facts.previous
    at, note_id = draft.at or now, previous.id if previous else draft.id or random_id()
    same_text = previous if previous and previous.digest == facts.digest else None
    correction = same_text.correction if same_text else Correction()
    admitted = admit.admit(facts.scan, scope.namespace, note_id, facts.earlier, correction)
    if previous and draft.id is None and permissions.outranking(previous, draft.source):
        return None, previous, admitted
    if facts.inherited:
        permissions.check_may_shadow(facts.inherited, draft.source)
    revision = revision_of(scope, draft, admitted, note_id, facts.digest, correction, at, now)
    if previous is None:
        return EventKind.WRITTEN, revision, admitted
    revived = previous.ending is not None and at >= previous.ending.at
    if not revived and _says_nothing_new(revision, previous) and not permissions.outranking(previous, draft.source):
        return EventKind.REPEATED, replace(previous, at=max(previous.at, at)), admitted
    if draft.id is None and permissions.needs_a_person(previous, draft.source):
        return None, previous, admitted
    permissions.check_may_change(previous, draft.source, "update")
    return EventKind.UPDATED, replace(revision, ordinal=previous.ordinal), admitted


def revision_of(
    scope: Scope,
    draft: Draft,
    admitted: Admitted,
    note_id: str,
    digest: str,
    correction: Correction,
    at: datetime,
    now: datetime,
) -> Revision:
    setting = scope.parts.settings.on_unlabelled
    unlabelled = admitted.unlabelled and not correction.confirmed
    if unlabelled and setting is OnUnlabelled.REJECT:
        kinds = " and ".join(sorted({span.kinds[0] for span in admitted.spans}))
        raise RefusedError(
            f"The note holds {kinds} information but has no authority labels, and this store rejects such notes. "
            'Nothing was written. Remove that part, or pass labels={"verification_required": True}.'
        )
    return Revision(
        key=0,
        ordinal=0,
        namespace=scope.namespace,
        id=note_id,
        digest=digest,
        text=admitted.text,
        source=draft.source,
        since=at,
        at=at,
        written_at=now,
        valid_until=draft.valid_until,
        thread=draft.thread,
        project=draft.project,
        supersedes=draft.supersedes,
        contradicts=draft.contradicts,
        written_labels=admitted.labels,
        metadata=admitted.metadata,
        detected=admitted.detected,
        detector_version=scope.parts.detectors.version,
        correction=correction,
        findings=admitted.findings,
        withheld=withheld_of(admitted),
        held=(unlabelled and setting is OnUnlabelled.QUARANTINE) or (admitted.oversteps and not correction.confirmed),
    )


def withheld_of(admitted: Admitted) -> tuple[Withheld, ...]:
    return tuple(Withheld(span.handle, span.kinds, span.is_value) for span in admitted.spans)


def written_form(revision: Revision, stored: Sequence[Span]) -> Draft:
    """A revision as its writer gave it, unmasked."""
    own = {span.handle for span in revision.withheld}
    values = {span.handle: span.value for span in stored if span.handle in own}
    text, labels, metadata = map_strings(
        [revision.text, revision.written_labels, revision.metadata], lambda masked: unmask(masked, values)
    )
    return Draft(
        text=text,
        id=revision.id,
        source=revision.source,
        at=revision.at,
        thread=revision.thread,
        project=revision.project,
        supersedes=revision.supersedes,
        contradicts=revision.contradicts,
        valid_until=revision.valid_until,
        labels=labels,
        metadata=metadata,
    )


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
    )
    unscanned = [one for one in fields_in([merged.labels, merged.metadata]) if one not in scan.in_fields]
    found = scan_fields(scope.detection(), unscanned) if unscanned else {}
    return Scan(merged, scan.detected, scan.in_fields | found)


def _says_nothing_new(revision: Revision, before: Revision) -> bool:
    unsaid = ("key", "ordinal", "since", "at", "written_at", "detector_version", "ending")
    return replace(revision, **{name: getattr(before, name) for name in unsaid}) == before
