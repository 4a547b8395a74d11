"""Admitting a stored note again, after a correction, a rescan, or a change in what is known to be secret."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from heedful.core.drafts import Draft
from heedful.core.findings import Finding
from heedful.core.handles import HANDLE, Hold, Span, map_strings, unmask
from heedful.core.notes import Revision
from heedful.notes import admit
from heedful.notes.admit import Admitted, Scan
from heedful.secrets.known import Known
from heedful.secrets.mask import Field, fields_in

InFields = dict[Field, list[Finding]]
Review = Callable[[Revision, Draft, InFields], tuple[Revision, InFields]]
"""Gives a revision its new `detected` or `correction`, and the findings of its labels and metadata."""


@dataclass(frozen=True, slots=True)
class Readmitted:
    revisions: list[Revision]
    admitted: list[Admitted]
    spans: list[Span]
    """Those that the revisions now show."""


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
        pinned=revision.pinned,
    )


def readmit(
    revisions: Sequence[Revision], stored: Sequence[Span], known: Known, review: Review | None = None
) -> Readmitted:
    """What each of a note's revisions becomes. Nothing is stored."""
    # Only the handles carry over: what is withheld follows from the findings alone.
    handles = [replace(span, is_value=False) for span in stored]
    kept: dict[str, Span] = {}
    after, admissions = [], []
    for revision in revisions:
        shown = {span.handle for span in revision.withheld}
        own = {span.handle: span for span in stored if span.handle in shown}
        written, in_fields = written_form(revision, stored), _withheld_in_fields(revision, own)
        if review:
            revision, in_fields = review(revision, written, in_fields)
        scan = Scan(written, revision.detected, in_fields)
        earlier, already = [*handles, *kept.values()], {span.value for span in own.values()}
        admitted = admit.admit(scan, revision.namespace, revision.id, earlier, revision.correction, known, already)
        kept |= {span.handle: span for span in admitted.spans}
        admissions.append(admitted)
        after.append(
            replace(
                revision,
                text=admitted.text,
                written_labels=admitted.labels,
                metadata=admitted.metadata,
                findings=admitted.findings,
                withheld=admitted.withheld,
            )
        )
    return Readmitted(after, admissions, list(kept.values()))


def _withheld_in_fields(revision: Revision, own: Mapping[str, Span]) -> InFields:
    """Findings in labels and metadata are not stored, and this process may lack the detector that made them."""
    values = {handle: span.value for handle, span in own.items()}
    in_fields: InFields = {}
    for key, masked in fields_in([revision.written_labels, revision.metadata]):
        found, shift = in_fields.setdefault((unmask(key, values), unmask(masked, values)), []), 0
        for place in HANDLE.finditer(masked):
            if span := own.get(place[0]):
                start, is_repeat = place.start() + shift, span.hold is Hold.REPEAT
                shift += len(span.value) - len(place[0])
                # A repeat is found again while its value is known. The prose that it stands in is not.
                found += (
                    Finding(kind, start, start + len(span.value), admit.REPEAT, span.is_value and not is_repeat)
                    for kind in span.kinds[is_repeat:]
                )
    return in_fields


def outgrown(stored: Collection[Span], current: Sequence[Span]) -> Iterable[Span]:
    """Spans that no text shows any more. Their handles still work, and take on the kinds that the note has gained."""
    before = {(span.handle, span.kinds) for span in stored}
    gained = [kind for span in current if (span.handle, span.kinds) not in before for kind in span.kinds]
    shown = {span.handle for span in current}
    for span in (span for span in stored if span.handle not in shown):
        # A whole line must not be recognised in place of the value in it.
        is_replaced = any(one.is_value and one.value in span.value for one in current)
        kinds = tuple(dict.fromkeys([*span.kinds, *gained]))
        yield replace(span, kinds=kinds, hold=Hold.FORMER if is_replaced else span.hold)
