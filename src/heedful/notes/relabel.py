"""An operator's corrections of what the gate made of a note."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from heedful.backends.tables import notes, spans
from heedful.backends.tables.changes import Changes, changing
from heedful.core.actions import Action
from heedful.core.drafts import Draft
from heedful.core.errors import InputError
from heedful.core.findings import RULE, UNSETTLED, Finding
from heedful.core.handles import Span, strings_in
from heedful.core.notes import Correction, EventKind, Note, Revision, Source
from heedful.core.scope import Scope
from heedful.detectors import teach
from heedful.detectors.fields import scan_fields
from heedful.notes import admit, index, lifecycle
from heedful.notes.admit import Admitted, Scan
from heedful.notes.browse import present_all
from heedful.notes.remember import indexable_of, withheld_of, written_form
from heedful.secrets.mask import Field, fields_in, redact

Review = Callable[[Revision, Draft], Revision]
"""Gives a revision its new `detected` or `correction`, having seen it as it was written."""


@dataclass(frozen=True, slots=True)
class Relabelling:
    clear: tuple[str, ...]
    mark: str | None
    span: str | None = field(repr=False)
    level: Action | None
    labels: dict[str, Any] = field(repr=False)
    confirm: bool


def relabel(scope: Scope, note_id: str, asked: Relabelling) -> Note:
    _check(scope, asked)
    with scope.parts.backend.write() as transaction, changing(transaction, scope.own) as changes:
        now, before = scope.now(), lifecycle.own_note(scope, transaction, note_id)

        def review(revision: Revision, written: Draft) -> Revision:
            marks = _marks(written.text, asked)
            if revision.key != before.key:
                # A secret is as secret in the note's history.
                return replace(revision, correction=_marking(revision.correction, marks))
            if asked.mark and not marks:
                raise InputError(f"Note {note_id} does not hold that span. Copy it exactly as it was written.")
            correction = _marking(_corrected(revision.correction, asked), marks)
            return replace(revision, correction=correction, held=revision.held and not asked.confirm)

        after = readmit(scope, changes, note_id, review)
        lifecycle.record(changes, after, EventKind.RELABELLED, Source.OPERATOR, now, now)
        if before.held and not after.held:
            lifecycle.apply_links(scope, changes, after, now)
        note = present_all(scope, transaction, [after])[0]
    if asked.mark not in (None, UNSETTLED):
        # What is now withheld was stored in the clear.
        scope.parts.backend.scrub()
    return note


def readmit(scope: Scope, changes: Changes, note_id: str, review: Review) -> Revision:
    """Put each of a note's revisions through the gate again, keeping its handles. Gives the latest."""
    transaction = changes.transaction
    index.check_embedder(scope.parts, transaction)
    revisions, stored = notes.revisions(transaction, scope.own, note_id), spans.of_note(transaction, scope.own, note_id)
    gated = regate(scope, revisions, stored, review, partial(scan_fields, scope.detection()))
    for latest, admitted in gated:
        changes.save(
            latest, index.entries(scope.parts, [indexable_of(scope, replace(admitted, labels=latest.labels))])[0]
        )
    changes.replace_spans(note_id, list({span.handle: span for _, one in gated for span in one.spans}.values()))
    return latest


def regate(
    scope: Scope,
    revisions: list[Revision],
    stored: list[Span],
    review: Review,
    scan_of: Callable[[list[Field]], dict[Field, list[Finding]]],
) -> list[tuple[Revision, Admitted]]:
    """What each of a note's revisions becomes. Nothing is stored."""
    # Only the handles carry over: what is withheld follows from the findings alone.
    handles = [replace(span, is_value=False) for span in stored]
    kept: dict[str, Span] = {}
    gated = []
    for revision in revisions:
        written = written_form(revision, stored)
        revision = review(revision, written)
        in_fields = scan_of(list(fields_in([written.labels, written.metadata])))
        _keep_withheld_fields(revision, stored, in_fields)
        scan = Scan(written, revision.detected, in_fields)
        admitted = admit.admit(scan, scope.namespace, revision.id, [*handles, *kept.values()], revision.correction)
        kept |= {span.handle: span for span in admitted.spans}
        latest = replace(
            revision,
            text=admitted.text,
            written_labels=admitted.labels,
            metadata=admitted.metadata,
            findings=admitted.findings,
            withheld=withheld_of(admitted),
        )
        gated.append((latest, admitted))
    return gated


def _keep_withheld_fields(
    revision: Revision, stored: list[Span], in_fields: dict[tuple[str, str], list[Finding]]
) -> None:
    """Findings in labels and metadata are not stored, and this process may lack the detector that made them."""
    masked = "\n".join(strings_in([revision.written_labels, revision.metadata]))
    for span in (span for span in stored if span.handle in masked):
        for (_, text), found in in_fields.items():
            places = re.finditer(re.escape(span.value), text)
            found += [
                Finding(kind, *place.span(), admit.REPEAT, span.is_value) for place in places for kind in span.kinds
            ]


def _check(scope: Scope, asked: Relabelling) -> None:
    kinds = (*teach.load(scope.parts.backend).sensitive_kinds, UNSETTLED)
    if any(kind not in (*kinds, RULE) for kind in asked.clear) or asked.mark not in (None, *kinds):
        raise InputError(
            f"Unknown kind. Use one of: {', '.join(kinds)}. To make a rule, pass level; to undo one, clear rule."
        )
    if asked.level not in (None, Action.WARN, Action.VERIFY_FIRST, Action.BLOCK):
        raise InputError("A rule's level is warn, verify_first or block. To make it a plain note, clear rule.")
    if asked.span is not None and asked.mark is None:
        raise InputError('A span needs a kind. Pass mark too, such as mark="credential".')
    if not (asked.clear or asked.mark or asked.level or asked.labels or asked.confirm):
        raise InputError("Nothing to correct. Pass clear, mark, level, labels or confirm.")
    detection = scope.detection()
    if any(redact(text, detection.find_shapes(text)) != text for text in strings_in(asked.labels)):
        raise InputError("These labels hold a secret, and an operator's labels are not masked. Leave it out.")


def _corrected(correction: Correction, asked: Relabelling) -> Correction:
    cleared = (kind for kind in (*correction.cleared, *asked.clear) if not (kind == RULE and asked.level))
    return Correction(
        cleared=tuple(dict.fromkeys(cleared)),
        marked=tuple(finding for finding in correction.marked if finding.kind not in asked.clear),
        level=asked.level or (None if RULE in asked.clear else correction.level),
        labels=(correction.labels or {}) | asked.labels or None,
        confirmed=correction.confirmed or asked.confirm or asked.level is not None,
    )


def _marking(correction: Correction, marks: list[Finding]) -> Correction:
    return replace(correction, marked=tuple(dict.fromkeys([*correction.marked, *marks])))


def _marks(text: str, asked: Relabelling) -> list[Finding]:
    if asked.mark is None:
        return []
    if asked.span is None:
        return [Finding(asked.mark, 0, len(text), "operator")]
    is_value = asked.mark != UNSETTLED and (asked.mark == "credential" or bool(re.search(r"\d", asked.span)))
    return [
        Finding(asked.mark, *place.span(), "operator", is_value) for place in re.finditer(re.escape(asked.span), text)
    ]
