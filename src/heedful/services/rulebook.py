"""The authority lane: every live rule is checked against a request, however it ranks as evidence."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.backends import notes, versions
from heedful.backends.protocol import Transaction
from heedful.judgment.candidates import AppliedRule
from heedful.judgment.rules import (
    Governs,
    by_meaning,
    deciding_first,
    is_worth_a_look,
    possible_action_types,
)
from heedful.judgment.thresholds import passes_threshold
from heedful.model.actions import Action
from heedful.model.revisions import Moment, Revision
from heedful.model.search import Vectors
from heedful.reading import Reader
from heedful.reading.outputs import SUBJECT_WIDTH
from heedful.retrieval.passages import passages
from heedful.retrieval.words import words
from heedful.services import vault
from heedful.services.scope import Scope

_NOMINATING_COSINE = 0.3


def cues(reader: Reader, texts: Sequence[str]) -> list[bytes]:
    """What is stored with each rule, to nominate it by: the reader's version, and then a row for each window.

    A row is the number of its passage, and the window's subject.
    """
    return [reader.version.encode() + np.vstack(_rows(reader, text)).astype("<f2").tobytes() for text in texts]


def _rows(reader: Reader, text: str) -> list[Vectors]:
    subjects = (reader.subjects(passage, is_request=False) for passage in passages(text))
    return [np.insert(windows, 0, number, axis=1) for number, windows in enumerate(subjects)]


@dataclass(frozen=True, slots=True)
class _Shelf:
    """One namespace's rules, live or not."""

    revisions: list[Revision]
    governed: dict[int, Governs]
    """By place in `revisions`."""
    passages: list[tuple[int, str]]
    """Each with its rule's place."""
    subjects: Vectors
    starts: NDArray[np.intp]
    """For each passage, the place of its first subject."""


class _Nominee(NamedTuple):
    rule: Revision
    text: str
    """One of its passages."""


class Rulebook:
    """The rules that a namespace can see, as of one transaction. Ask it after the transaction ends: it runs a model."""

    def __init__(self, scope: Scope, transaction: Transaction) -> None:
        self._reader = scope.parts.reader
        self._shelves = [
            scope.parts.cache.get(("rules", name), version.rules_changed, partial(_load, scope, transaction, name))
            for name, version in versions.current(transaction, scope.visible).items()
        ]

    def applying(
        self,
        request: str,
        moment: Moment,
        *,
        action_type: str | None = None,
        amount: Decimal | None = None,
    ) -> list[AppliedRule]:
        """The rules that apply, the deciding one first."""
        shelves = [shelf for shelf in self._shelves if shelf.revisions]
        if not shelves:
            return []
        asked = words(request, keep_stop_words=True)
        action_types = frozenset({action_type}) if action_type else possible_action_types(request)

        found: dict[int, tuple[AppliedRule, float]] = {}
        for shelf in shelves:
            for place, governs in shelf.governed.items():
                if governs.decides(asked, action_types) and moment.sees(rule := shelf.revisions[place]):
                    found[rule.key] = AppliedRule(rule, rule.level or Action.VERIFY_FIRST, strict=True), math.inf
        for part in passages(request):
            subjects = self._reader.subjects(part, is_request=True)
            near = [one for shelf in shelves for one in _nominate(shelf, subjects, asked) if moment.sees(one.rule)]
            for one, odds in zip(near, self._reader.applies(part, [one.text for one in near]), strict=True):
                key = one.rule.key
                if is_worth_a_look(odds) and (key not in found or found[key][1] < odds):
                    applied = by_meaning(one.rule, odds, passes_threshold(one.text, request, amount))
                    found |= {key: (applied, odds)} if applied else {}
        return deciding_first(found.values())

    def nominated(self, request: str, moment: Moment) -> list[Revision]:
        """The live rules that are near enough to the request to be worth asking the judge about."""
        shelves = [shelf for shelf in self._shelves if shelf.revisions]
        parts = [self._reader.subjects(part, is_request=True) for part in passages(request)] if shelves else []
        asked = words(request, keep_stop_words=True)
        near = {one.rule.key: one.rule for part in parts for shelf in shelves for one in _nominate(shelf, part, asked)}
        return [rule for rule in near.values() if moment.sees(rule)]


def _nominate(shelf: _Shelf, subjects: Vectors, asked: Sequence[str]) -> Iterator[_Nominee]:
    # Not a matrix product, which would wake threads that then compete with the models'.
    cosines = np.einsum("ij,kj->ik", shelf.subjects, subjects).max(axis=1)
    nearness = np.maximum.reduceat(cosines, shelf.starts)
    near = set(np.flatnonzero(nearness >= _NOMINATING_COSINE).tolist())
    if mentioned := {place for place, governs in shelf.governed.items() if governs.mentions(asked)}:
        near.update(number for number, (place, _) in enumerate(shelf.passages) if place in mentioned)
    for number in sorted(near):
        place, text = shelf.passages[number]
        governs = shelf.governed.get(place)
        if not (governs and governs.strict and governs.excludes(asked)):
            yield _Nominee(shelf.revisions[place], text)


def _load(scope: Scope, transaction: Transaction, namespace: str) -> _Shelf:
    stored = notes.rules(transaction, namespace)
    revisions = [revision for revision, _ in stored]
    reader, texts = scope.parts.reader, vault.readable_texts(scope, transaction, revisions)
    version = reader.version.encode()
    parts: list[tuple[int, str]] = []
    owners: list[int] = []
    subjects = [np.empty((0, SUBJECT_WIDTH), np.float16)]
    for place, ((_, cue), text) in enumerate(zip(stored, texts, strict=True)):
        # Another release's weights put the same words elsewhere.
        current = cue if cue.startswith(version) else cues(reader, [text])[0]
        rows = np.frombuffer(current, "<f2", offset=len(version)).reshape(-1, 1 + SUBJECT_WIDTH)
        owners += [len(parts) + int(number) for number in rows[:, 0].tolist()]
        subjects.append(rows[:, 1:])
        parts += [(place, passage) for passage in passages(text)]
    governed = {place: _governs(label) for place, one in enumerate(revisions) if (label := one.labels.get("governs"))}
    starts = np.searchsorted(owners, np.arange(len(parts)))
    return _Shelf(revisions, governed, parts, np.vstack(subjects, dtype=np.float32), starts)


def _governs(label: Mapping[str, Any]) -> Governs:
    any_terms, all_terms, excluded_terms = (
        tuple(tuple(words(term, keep_stop_words=True)) for term in label.get(name) or ())
        for name in ("any_terms", "all_terms", "excluded_terms")
    )
    return Governs(
        any_terms, all_terms, excluded_terms, frozenset(label.get("action_types") or ()), bool(label.get("strict"))
    )
