"""What a store already has of a file: which rows are new, which were edited, and which have left it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

from heedful.backends.protocol import Transaction
from heedful.backends.tables import imports, notes, spans
from heedful.backends.tables.imports import Claim
from heedful.core.imports import Origin
from heedful.core.namespaces import encode_namespace
from heedful.core.notes import Revision
from heedful.core.scope import Scope
from heedful.formats.transfer.spool import Spool
from heedful.formats.transfer.staging import Row, qualified
from heedful.notes.readmit import written_form

MOST_EDITS = 500
"""Beyond so many new rows or missing ones, the rest are added and retracted, and not matched up as edits."""
_ALIKE = 0.6
_PAGE = 500
_UNCHANGED = "already in the store"


@dataclass(frozen=True, slots=True)
class Standing:
    row: Row
    """With the id to write it under."""
    note: Revision | None = None
    claims: Sequence[Claim] = ()
    """Every file's, on that note."""
    skip: str | None = None


def standing(scope: Scope, transaction: Transaction, target: str, row: Row, *, is_last: bool) -> Standing:
    """`is_last` is false for a row whose id comes again later, as in a log."""

    def is_own(claim: Claim) -> bool:
        return (claim.target, claim.path) == (target, row.origin.path)

    if row.draft.id is None:
        claim = next(filter(is_own, imports.with_digest(transaction, scope.own, row.digest)), None)
        note = imports.note_of(transaction, claim) if claim else notes.with_digest(transaction, scope.own, row.digest)
    else:
        note = notes.latest(transaction, [scope.own], row.draft.id)
    if note is None:
        return Standing(row)
    claims = imports.on_note(transaction, note.ordinal)
    own = next(filter(is_own, claims), None)
    if not own and note.digest != row.digest and note.id.isdecimal() and not row.origin.ids_are_global:
        # Row 7 of one table is not row 7 of another.
        return standing(scope, transaction, target, qualified(row), is_last=is_last)

    reason = None
    draft = replace(row.draft, id=note.id)
    if note.ending and any(claim.removed for claim in claims):
        draft = replace(draft, at=max(draft.at or scope.now(), note.ending.at))
    elif own and own.form == row.form:
        reason = _UNCHANGED if note.digest == row.digest else "changed in the store since"
    elif note.digest == row.digest:
        says_more = _adds_standing(row, note)
        reason = _UNCHANGED if note.ending or not is_last or not (own or says_more) else None
    elif (own and own.digest == row.digest) or (draft.at and draft.at < note.at):
        reason = "the store has a later version"
    elif not (is_last and (own or (draft.at and draft.at > note.at))):
        was_said = any(one.digest == row.digest for one in notes.revisions(transaction, scope.own, note.id))
        reason = "the store has a later version" if was_said else None
    return Standing(replace(row, draft=draft), note, claims, reason)


def _adds_standing(row: Row, note: Revision) -> bool:
    """Whether a newer dump has since ended or labelled a note that it names by id."""
    draft = row.draft
    new_labels = any(name not in note.written_labels for name in draft.labels)
    return draft.id is not None and (new_labels or draft.valid_until not in (None, note.valid_until))


@dataclass(slots=True)
class Sync:
    """One import's view of the files that it follows."""

    target: str
    seen: Spool[bool]
    new: list[tuple[str, Row]] = field(default_factory=list, repr=False)
    """Rows with no id that the store lacks, each with its namespace."""
    paths: list[str] = field(default_factory=list)

    def see(self, path: str, note: Revision) -> None:
        self.seen.put(f"{note.ordinal} {path}", True)

    def follow(self, transaction: Transaction, origins: Sequence[Origin], damaged: set[str]) -> None:
        """What is missing from a damaged file may only be unreadable, so such a file is not followed."""
        paths = [origin.path for origin in origins if not origin.is_folder]
        for folder in (origin for origin in origins if origin.is_folder):
            paths += [p for p in imports.paths_under(transaction, self.target, folder.path) if not Path(p).exists()]
        self.paths = [path for path in dict.fromkeys(paths) if path not in damaged]

    def missing(self, transaction: Transaction) -> Iterator[Claim]:
        for path in self.paths:
            after = 0
            while page := imports.page(transaction, self.target, path, after, _PAGE):
                yield from filter(self._is_missing, page)
                after = page[-1].ordinal

    def orphan(self, transaction: Transaction, claim: Claim) -> Revision | None:
        """The note of a missing claim, unless it has ended, was changed by hand, or is still in another file."""
        note = imports.note_of(transaction, claim)
        if note is None or note.ending or note.digest != claim.digest:
            return None
        others = (
            one for one in imports.on_note(transaction, claim.ordinal) if not (one.removed or self._is_missing(one))
        )
        return None if any(Path(one.path).exists() for one in others) else note

    def edits(self, transaction: Transaction) -> dict[tuple[str, str], str]:
        """By namespace and digest, the id of the note that each new row is a rewording of."""
        alike = []
        for claim, _ in zip(self.missing(transaction) if self.new else (), range(MOST_EDITS), strict=False):
            if (note := self.orphan(transaction, claim)) is None:
                continue
            before = written_form(note, spans.of_note(transaction, encode_namespace(note.namespace), note.id))
            for namespace, row in self.new:
                is_beside = (namespace, row.origin.path) == (claim.namespace, claim.path)
                if is_beside and (likeness := _likeness(before.text, row.draft.text)) >= _ALIKE:
                    alike.append((-likeness, namespace, row.digest, note.id))
        edits: dict[tuple[str, str], str] = {}
        taken = set()
        for _, namespace, digest, note_id in sorted(alike):
            if (namespace, digest) not in edits and (namespace, note_id) not in taken:
                edits[namespace, digest] = note_id
                taken.add((namespace, note_id))
        return edits

    def _is_missing(self, claim: Claim) -> bool:
        is_followed = claim.target == self.target and claim.path in self.paths
        return is_followed and not self.seen.get(f"{claim.ordinal} {claim.path}")


def _likeness(before: str, after: str) -> float:
    matcher = SequenceMatcher(None, before.lower().split()[:300], after.lower().split()[:300], autojunk=False)
    return matcher.ratio() if matcher.real_quick_ratio() >= _ALIKE and matcher.quick_ratio() >= _ALIKE else 0
