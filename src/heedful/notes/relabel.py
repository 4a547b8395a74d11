"""An operator's corrections of what the gate made of a note."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from heedful.backends.tables import notes, spans, updates
from heedful.backends.tables.changes import Changes, changing
from heedful.core.actions import Action
from heedful.core.drafts import Draft
from heedful.core.errors import InputError
from heedful.core.findings import RULE, UNSETTLED, Finding
from heedful.core.handles import HANDLE, Span, strings_in
from heedful.core.notes import PINNED, Correction, EventKind, Note, Revision, Source, Status
from heedful.core.scope import Scope
from heedful.detectors import teach
from heedful.detectors.fields import scan_fields
from heedful.notes import index, lifecycle
from heedful.notes.browse import present_all
from heedful.notes.readmit import InFields, Readmitted, outgrown, readmit
from heedful.notes.spread import Spread, given_up
from heedful.secrets.mask import pieces, redact

_SECRET_IN_LABELS = "These labels hold a secret, and an operator's labels are not masked. Leave it out."


@dataclass(frozen=True, slots=True)
class Relabelling:
    clear: tuple[str, ...]
    mark: str | None
    span: str | None = field(repr=False)
    level: Action | None
    labels: dict[str, Any] = field(repr=False)
    confirm: bool

    @property
    def handles(self) -> list[str]:
        """Those of `clear` that name one span, and not a kind."""
        return [name for name in self.clear if HANDLE.fullmatch(name)]


def relabel(scope: Scope, note_id: str, asked: Relabelling) -> Note:
    _check(scope, asked)
    detection, spreading = scope.detection(), Spread()
    with scope.parts.backend.write(scope.namespace) as transaction:
        index.check_embedder(scope.parts, transaction)
        now, before = scope.now(), lifecycle.own_note(scope, transaction, note_id)
        known, stored = spreading.known(scope, transaction), spans.of_note(transaction, scope.own, note_id)
        if any(any(known.find(text)) for text in strings_in(asked.labels)):
            raise InputError(_SECRET_IN_LABELS)

        def review(revision: Revision, written: Draft, in_fields: InFields) -> tuple[Revision, InFields]:
            marks, fresh = _marks(written.text, asked), scan_fields(detection, list(in_fields))
            in_fields = {one: found + fresh[one] for one, found in in_fields.items()}
            if revision.key != before.key:
                # A secret is as secret in the note's history.
                return replace(revision, correction=_marking(revision.correction, marks)), in_fields
            if asked.mark and not marks:
                raise InputError(f"Note {note_id} does not hold that span. Copy it exactly as it was written.")
            dismissed = _behind(revision, written.text, stored, asked.handles)
            correction = _marking(_corrected(revision.correction, asked, dismissed), marks)
            return replace(revision, correction=correction, held=revision.held and not asked.confirm), in_fields

        after = readmit(notes.revisions(transaction, scope.own, note_id), stored, known, review)
        kept = [
            *after.spans,
            *(s for s in outgrown(stored, after.spans) if not {s.handle, *s.kinds} & set(asked.clear)),
        ]
        with changing(transaction, scope.own) as changes:
            _store(scope, changes, after, kept)
            if Status.OUTDATED in asked.clear:
                updates.undo(transaction, before.key)
            lifecycle.record(changes, latest := after.revisions[-1], EventKind.RELABELLED, Source.OPERATOR, now, now)
            if before.held and not latest.held:
                lifecycle.apply_links(scope, changes, latest, now)
        spreading.learn(scope, transaction, after.spans)
        spreading.finish(scope, transaction)
        if asked.clear:
            Spread().withdraw(scope, transaction, given_up(stored, kept))
        note = present_all(scope, transaction, [lifecycle.own_note(scope, transaction, note_id)])[0]
    if asked.mark not in (None, UNSETTLED):
        # What is now withheld was stored in the clear.
        scope.parts.backend.scrub()
    return note


def _store(scope: Scope, changes: Changes, after: Readmitted, kept: list[Span]) -> None:
    pairs = zip(after.revisions, after.admitted, strict=True)
    sources = [index.of_admitted(scope.parts, admitted, revision.labels) for revision, admitted in pairs]
    for revision, entry in zip(after.revisions, index.entries(scope.parts, sources), strict=True):
        changes.save(revision, entry)
    changes.replace_spans(after.revisions[0].id, kept)


def _check(scope: Scope, asked: Relabelling) -> None:
    kinds = (*teach.load(scope.parts.backend).sensitive_kinds, UNSETTLED)
    clearable = (*kinds, RULE, PINNED, Status.OUTDATED, *asked.handles)
    if any(kind not in clearable for kind in asked.clear) or asked.mark not in (None, *kinds):
        raise InputError(
            f"Unknown kind. Use one of: {', '.join(kinds)}. To make a rule, pass level; to undo one, clear rule. "
            "You can also clear outdated and pinned."
        )
    if asked.level not in (None, Action.WARN, Action.VERIFY_FIRST, Action.BLOCK):
        raise InputError("A rule's level is warn, verify_first or block. To make it a plain note, clear rule.")
    if asked.span is not None and asked.mark is None:
        raise InputError('A span needs a kind. Pass mark too, such as mark="credential".')
    if not (asked.clear or asked.mark or asked.level or asked.labels or asked.confirm):
        raise InputError("Nothing to correct. Pass clear, mark, level, labels or confirm.")
    detection = scope.detection()
    if any(redact(text, detection.find_shapes(text)) != text for text in strings_in(asked.labels)):
        raise InputError(_SECRET_IN_LABELS)


def _behind(revision: Revision, text: str, stored: list[Span], handles: list[str]) -> list[Finding]:
    """The findings that keep these handles in a note's text."""
    found: list[Finding] = []
    for handle in handles:
        value = next((span.value for span in stored if span.handle == handle and handle in revision.text), None)
        if value is None:
            raise InputError(f"The text of note {revision.id} does not show {handle}. Copy a handle from it.")
        for piece in (one for one in pieces(text, revision.findings) if text[one.start : one.end] == value):
            alike = (one for one in revision.findings if one.sensitive and one.is_value == piece.is_value)
            found += (one for one in alike if one.start < piece.end and piece.start < one.end)
    return found


def _corrected(correction: Correction, asked: Relabelling, dismissed: list[Finding]) -> Correction:
    kinds = (kind for kind in (*correction.cleared, *asked.clear) if kind not in asked.handles)
    cleared = (kind for kind in kinds if not (kind == RULE and asked.level))
    return Correction(
        cleared=tuple(dict.fromkeys(cleared)),
        marked=tuple(
            finding for finding in correction.marked if finding.kind not in asked.clear and finding not in dismissed
        ),
        dismissed=tuple(dict.fromkeys([*correction.dismissed, *dismissed])),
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
        # A note of one word is the credential itself.
        return [Finding(asked.mark, 0, len(text), "operator", asked.mark == "credential" and len(text.split()) == 1)]
    is_value = asked.mark != UNSETTLED and (asked.mark == "credential" or bool(re.search(r"\d", asked.span)))
    return [
        Finding(asked.mark, *place.span(), "operator", is_value) for place in re.finditer(re.escape(asked.span), text)
    ]
