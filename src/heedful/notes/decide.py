"""What a write comes to: a new note, an update, a repeat, nothing or a refusal."""

from dataclasses import dataclass, replace
from datetime import datetime

from heedful.core.drafts import Draft
from heedful.core.errors import RefusedError
from heedful.core.handles import Span, random_id
from heedful.core.namespaces import Namespace
from heedful.core.notes import Correction, EventKind, OnUnlabelled, Revision
from heedful.notes import admit, permissions, standing
from heedful.notes.admit import Admitted, Scan
from heedful.secrets.known import Known


@dataclass(frozen=True, slots=True)
class Occasion:
    """Where, when and under which settings a draft is written."""

    namespace: Namespace
    now: datetime
    on_unlabelled: OnUnlabelled
    detector_version: str


@dataclass(frozen=True, slots=True)
class Facts:
    """A scanned draft, and all that the store holds which bears on it."""

    occasion: Occasion
    scan: Scan
    digest: str
    known: Known
    previous: Revision | None = None
    """The latest revision of the note that it updates or repeats."""
    earlier: tuple[Span, ...] = ()
    """That note's spans."""
    inherited: Revision | None = None
    """An ancestor's note with its id."""


@dataclass(frozen=True, slots=True)
class Outcome:
    event: EventKind | None
    """None where the note stays exactly as it was."""
    revision: Revision
    admitted: Admitted


def decide(facts: Facts) -> Outcome:
    draft, previous, occasion = facts.scan.draft, facts.previous, facts.occasion
    at, note_id = draft.at or occasion.now, previous.id if previous else draft.id or random_id()
    same_text = previous if previous and previous.digest == facts.digest else None
    correction = same_text.correction if same_text else Correction()
    already = {span.value for span in facts.earlier} if same_text else set()
    scan = facts.scan if same_text else admit.with_guesses_withheld(facts.scan, facts.known)
    admitted = admit.admit(scan, occasion.namespace, note_id, facts.earlier, correction, facts.known, already)
    if previous and permissions.outranking(previous, draft.source):
        return _unchanged(draft, previous, admitted)
    if facts.inherited:
        permissions.check_may_shadow(facts.inherited, draft.source)
    revision = revision_of(occasion, draft, admitted, note_id, facts.digest, correction, at)
    if previous is None:
        return Outcome(EventKind.WRITTEN, revision, admitted)
    is_revived = previous.ending is not None and at >= previous.ending.at
    if not is_revived and _says_nothing_new(revision, previous):
        return Outcome(EventKind.REPEATED, replace(previous, at=max(previous.at, at)), admitted)
    if permissions.needs_a_person(previous, draft.source):
        return _unchanged(draft, previous, admitted)
    return Outcome(EventKind.UPDATED, replace(revision, ordinal=previous.ordinal), admitted)


def _unchanged(draft: Draft, previous: Revision, admitted: Admitted) -> Outcome:
    """Anyone may say a note's words again. Only to name its id is to ask for a change."""
    if draft.id is not None:
        permissions.check_may_change(previous, draft.source, "update")
    return Outcome(None, previous, admitted)


def revision_of(
    occasion: Occasion,
    draft: Draft,
    admitted: Admitted,
    note_id: str,
    digest: str,
    correction: Correction,
    at: datetime,
) -> Revision:
    setting = occasion.on_unlabelled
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
        namespace=occasion.namespace,
        id=note_id,
        digest=digest,
        text=admitted.text,
        source=draft.source,
        since=at,
        at=at,
        written_at=occasion.now,
        valid_until=draft.valid_until,
        thread=draft.thread,
        project=draft.project,
        supersedes=draft.supersedes,
        contradicts=draft.contradicts,
        written_labels=admitted.labels,
        metadata=admitted.metadata,
        detected=admitted.detected,
        detector_version=occasion.detector_version,
        correction=correction,
        findings=admitted.findings,
        withheld=admitted.withheld,
        held=(unlabelled and setting is OnUnlabelled.QUARANTINE) or (admitted.oversteps and not correction.confirmed),
        pinned=draft.pinned,
        instructs=_instructs(draft, admitted),
    )


def _instructs(draft: Draft, admitted: Admitted) -> bool:
    text = admit.searchable(admitted.text, admitted.spans)
    return permissions.is_person(draft.source) and bool(standing.instructions(text, is_turn=draft.thread is not None))


def _says_nothing_new(revision: Revision, before: Revision) -> bool:
    unsaid = ("key", "ordinal", "since", "at", "written_at", "detector_version", "ending", "instructs")
    return replace(revision, **{name: getattr(before, name) for name in unsaid}) == before
