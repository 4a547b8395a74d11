"""What is wrong between one owner's notes: copies, contradictions, replacements and undercut rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from heedful.auditing.entries import Citation, Entry, digest
from heedful.auditing.neighbours import nearest
from heedful.auditing.reports import Problem, Severity
from heedful.auditing.wording import Wording, gives_leave, only_permits, permission_in
from heedful.core.actions import Action
from heedful.core.answers import Sure
from heedful.core.namespaces import Namespace
from heedful.core.search import Vectors
from heedful.formats.transfer.spool import Spool
from heedful.models.protocol import Reader, RuleQuestion
from heedful.recall.words import fold
from heedful.secrets.mask import redact

_READ = 600
_SHORT = 140
_SHORTEST_COPY_IN_A_PAGE = 5


@dataclass(frozen=True, slots=True)
class _Likeness:
    """The least cosine between two notes for each kind of suspicion."""

    near: float = 0.6
    near_if_parallel: float = 0.3
    """Less will do for notes that start alike, since "Lives in Porto" is far from "Lives in Malmö"."""
    same: float = 0.8
    same_in_a_list: float = 0.85
    near_a_rule: float = 0.35
    on_a_rules_subject: float = 0.6


_LIKENESS = _Likeness()


@dataclass(frozen=True, slots=True)
class _Note:
    cited: Citation
    readable: str = field(repr=False)
    """Its start, with exact values masked."""
    values: str = field(repr=False)
    """A digest of those."""
    vector: Vectors
    at: datetime | None
    is_rule: bool
    in_document: bool
    supersedes: tuple[str, ...]
    contradicts: tuple[str, ...]


@dataclass(slots=True)
class _Shelf:
    """One owner's notes, by their numbers in the spool."""

    notes: list[int] = field(default_factory=list)
    rules: list[int] = field(default_factory=list)
    permissive: list[int] = field(default_factory=list)
    linking: list[int] = field(default_factory=list)


class Comparison:
    def __init__(self, reader: Reader, notes: Spool[_Note], numbers: Spool[int]) -> None:
        self._reader = reader
        self._notes = notes
        self._numbers = numbers
        """By owner and text, and by owner and id."""
        self._shelves: defaultdict[Namespace, _Shelf] = defaultdict(_Shelf)
        self._count = 0

    def add(self, entries: Sequence[Entry]) -> Iterator[Problem]:
        """Keep the live notes to compare later. Gives the exact copies. Talk repeats itself, and is left out."""
        live = [(one, one.draft) for one in entries if one.draft and (one.draft.thread is None or one.level)]
        texts = [redact(one.item.text, [f for f in one.findings if f.is_value])[:_READ] for one, _ in live]
        for (entry, draft), text, vector in zip(live, texts, self._reader.embed(texts), strict=True):
            item, cited, level = entry.item, entry.cite(), entry.level
            key = digest(item.owner, fold(item.text).rstrip(".! ").split())
            first = self._numbers.get(key)
            if draft.id:
                self._numbers.put(digest(item.owner, draft.id), self._count if first is None else first)
            if first is not None:
                original = self._note(first).cited
                # Pages of one dump may overlap, and a page of prose repeats its short lines on purpose.
                is_same_record = draft.id is not None and original.quote.id == draft.id
                if not (is_same_record or (item.in_document and len(text.split()) < _SHORTEST_COPY_IN_A_PAGE)):
                    yield cited.problem("duplicate", Severity.LOW, "It repeats another note.", original)
                continue
            values = digest([item.text[one.start : one.end] for one in entry.findings if one.is_value])
            note = _Note(
                *(cited, text, values, vector.astype(np.float16), draft.at, level is not None, item.in_document),
                *(draft.supersedes, draft.contradicts),
            )
            shelf, number, is_permissive = (
                self._shelves[item.owner],
                self._count,
                bool(permission_in(text[item.lead :])),
            )
            self._notes.append(note)
            self._numbers.put(key, number)
            self._count += 1
            shelf.notes.append(number)
            shelf.rules += [number] if level in (Action.VERIFY_FIRST, Action.BLOCK) and not only_permits(text) else []
            shelf.permissive += [number] if is_permissive else []
            shelf.linking += [number] if draft.supersedes or draft.contradicts else []

    def problems(self) -> Iterator[Problem]:
        for owner, shelf in self._shelves.items():
            reported: set[frozenset[int]] = set()
            for pair, problem in (*self._undercuts(owner, shelf), *self._links(owner, shelf), *self._alike(shelf)):
                if pair not in reported:
                    reported.add(pair)
                    yield problem

    def _note(self, number: int) -> _Note:
        note = self._notes.get(number)
        assert note is not None
        return note

    def _vector(self, number: int) -> Vectors:
        return self._note(number).vector

    def _undercuts(self, owner: Namespace, shelf: _Shelf) -> Iterator[tuple[frozenset[int], Problem]]:
        above = (self._shelves.get(owner[:length]) for length in range(len(owner) + 1)) if shelf.permissive else ()
        rules = [number for one in above if one for number in one.rules]
        last = None
        for number, other, _ in nearest(shelf.permissive, rules, self._vector, most=3, least=_LIKENESS.near_a_rule):
            note, rule = self._note(number), self._note(other)
            if number != last and self._undercut(note, rule):
                last, message = number, "It allows what a rule restricts."
                yield frozenset((number, other)), note.cited.problem("undercut", Severity.HIGH, message, rule.cited)

    def _undercut(self, note: _Note, rule: _Note) -> bool:
        # A shared heading makes two notes look closer than they are.
        lead = _shared_lead(note, rule)
        said, ruled = note.readable[lead:], rule.readable[lead:]
        said = (permission_in(said) or said) if len(said) > _SHORT else said
        cosine = float(np.prod(self._reader.embed([said, ruled]), axis=0).sum())
        if cosine < _LIKENESS.near_a_rule or not Wording.of(said).shared_with(Wording.of(ruled)):
            return False
        if cosine >= _LIKENESS.on_a_rules_subject:
            return True
        # A report, like advice, takes a person's time.
        question = RuleQuestion(ruled, only_advises=True)
        return gives_leave(said) and self._reader.applies(said, [question])[0].sure is Sure.YES

    def _links(self, owner: Namespace, shelf: _Shelf) -> Iterator[tuple[frozenset[int], Problem]]:
        for number in shelf.linking:
            note = self._note(number)
            for name in (*note.supersedes, *note.contradicts):
                if (other := self._numbers.get(digest(owner, name))) is None or other == number:
                    continue
                named = self._note(other).cited
                if name in note.supersedes:
                    message = "Another note supersedes it, but it is not marked so."
                    yield frozenset((number, other)), named.problem("outdated", Severity.MEDIUM, message, note.cited)
                else:
                    message = "It is marked as contradicting another note, and both stand."
                    yield frozenset((number, other)), note.cited.problem("conflict", Severity.MEDIUM, message, named)

    def _alike(self, shelf: _Shelf) -> Iterator[tuple[frozenset[int], Problem]]:
        asked: set[int] = set()
        for number, other, cosine in nearest(
            shelf.notes, shelf.notes, self._vector, most=2, least=_LIKENESS.near_if_parallel
        ):
            first, second = sorted((number, other))
            if (pair := first << 32 | second) not in asked:
                asked.add(pair)
                if problem := self._between(self._note(first), self._note(second), cosine):
                    yield frozenset((number, other)), problem

    def _between(self, earlier: _Note, later: _Note, cosine: float) -> Problem | None:
        is_dated = earlier.at is not None and later.at is not None and earlier.at != later.at
        if earlier.at and later.at and later.at < earlier.at:
            earlier, later = later, earlier
        first, second = Wording.of(earlier.readable), Wording.of(later.readable)
        is_whole = max(len(earlier.readable), len(later.readable)) < _READ
        has_same_terms = is_whole and first.terms == second.terms
        if cosine < _LIKENESS.near and (earlier.in_document or first.terms[:1] != second.terms[:1]):
            return None
        if is_whole and first.restates(second) and earlier.values == later.values:
            message = "It repeats another note in nearly the same words."
            return (
                later.cited.problem("duplicate", Severity.LOW, message, earlier.cited)
                if cosine >= _LIKENESS.same
                else None
            )
        # Notes under one heading are the items of a list, which are alike on purpose.
        if not has_same_terms and (
            (earlier.in_document and _shared_lead(earlier, later) and cosine < _LIKENESS.same_in_a_list)
            or self._reader.replaces([(earlier.readable, later.readable)])[0].sure is not Sure.YES
        ):
            return None
        if is_dated and not (earlier.is_rule and later.is_rule):
            return earlier.cited.problem("outdated", Severity.MEDIUM, "A later note says otherwise.", later.cited)
        return later.cited.problem("conflict", Severity.MEDIUM, "Another note says otherwise.", earlier.cited)


def _shared_lead(first: _Note, second: _Note) -> int:
    """The length of the headings that both start with."""
    shared = 0
    while (end := first.readable.find(": ", shared) + 2) > 1 and second.readable.startswith(first.readable[:end]):
        shared = end
    return shared
