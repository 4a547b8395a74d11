"""One namespace's rules, held in memory with the vectors that nominate them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.backends import notes
from heedful.backends.protocol import Transaction
from heedful.judgment.rules import Governs
from heedful.judgment.wordings import acronyms, clauses
from heedful.model.revisions import Revision
from heedful.model.search import Vectors
from heedful.reading import Reader
from heedful.reading.encoder import WIDTH
from heedful.reading.outputs import SUBJECT_WIDTH
from heedful.retrieval.passages import passages
from heedful.retrieval.words import words
from heedful.services import vault
from heedful.services.scope import Scope

_NOMINATING_COSINE = 0.3
# Part of each stored cue. Change it with the cues' layout, or with how a rule is cut into clauses.
_LAYOUT = b"1"


class Clause(NamedTuple):
    rule: Revision
    text: str
    passage: str
    """The clause with its surroundings, which may hold its threshold."""
    meaning: Vectors
    """The published model's embedding of it."""


@dataclass(frozen=True, slots=True)
class RuleShelf:
    """Its rules may be live or not."""

    clauses: list[Clause]
    governed: dict[int, tuple[Revision, Governs]]
    """By the rule's key."""
    subjects: Vectors
    starts: NDArray[np.intp]
    """For each clause, the place of its first subject."""
    acronyms: dict[str, set[int]]
    """The keys of the rules that use each."""

    def nominate(self, subjects: Vectors, asked: Sequence[str]) -> Iterator[Clause]:
        """The clauses near a request's subjects, and those of rules whose `governs` its words fit."""
        # Not a matrix product, which would wake threads that then compete with the models'.
        cosines = np.einsum("ij,kj->ik", self.subjects, subjects).max(axis=1)
        near = set(np.flatnonzero(np.maximum.reduceat(cosines, self.starts) >= _NOMINATING_COSINE).tolist())
        if mentioned := {key for key, (_, governs) in self.governed.items() if governs.mentions(asked)}:
            near.update(place for place, clause in enumerate(self.clauses) if clause.rule.key in mentioned)
        for clause in (self.clauses[place] for place in sorted(near)):
            _, governs = self.governed.get(clause.rule.key, (None, None))
            if not (governs and governs.strict and governs.excludes(asked)):
                yield clause


def cue(reader: Reader, text: str) -> bytes:
    """What is stored with a rule: a version, then a row for each window: its clause's number, subject and meaning."""
    texts = [clause for clause, _ in _clauses(text)]
    rows = [
        np.concatenate([[number], subject, meaning])
        for number, (clause, meaning) in enumerate(zip(texts, reader.embed(texts), strict=True))
        for subject in reader.subjects(clause, is_request=False)
    ]
    return _version(reader) + np.array(rows, "<f2").tobytes()


def load(scope: Scope, transaction: Transaction, namespace: str) -> RuleShelf:
    stored = notes.rules(transaction, namespace)
    reader, texts = scope.parts.reader, vault.readable_texts(scope, transaction, [rule for rule, _ in stored])
    version = _version(reader)
    found: list[Clause] = []
    owners: list[int] = []
    subjects = [np.empty((0, SUBJECT_WIDTH), np.float16)]
    users: dict[str, set[int]] = {}
    for (rule, kept), text in zip(stored, texts, strict=True):
        # Another release's weights put the same words elsewhere.
        current = kept if kept.startswith(version) else cue(reader, text)
        rows = np.frombuffer(current, "<f2", offset=len(version)).reshape(-1, 1 + SUBJECT_WIDTH + WIDTH)
        numbers = [int(number) for number in rows[:, 0].tolist()]
        owners += [len(found) + number for number in numbers]
        subjects.append(rows[:, 1:-WIDTH])
        for number, (clause, passage) in enumerate(_clauses(text)):
            found.append(Clause(rule, clause, passage, rows[numbers.index(number), -WIDTH:].astype(np.float32)))
        for acronym in acronyms(text):
            users.setdefault(acronym, set()).add(rule.key)
    governed = {rule.key: (rule, _governs(label)) for rule, _ in stored if (label := rule.labels.get("governs"))}
    starts = np.searchsorted(owners, np.arange(len(found)))
    return RuleShelf(found, governed, np.vstack(subjects, dtype=np.float32), starts, users)


def _version(reader: Reader) -> bytes:
    return _LAYOUT + reader.version.encode()


def _clauses(text: str) -> list[tuple[str, str]]:
    return [(clause, passage) for passage in passages(text) for clause in clauses(passage)]


def _governs(label: Mapping[str, Any]) -> Governs:
    any_terms, all_terms, excluded_terms = (
        tuple(tuple(words(term, keep_stop_words=True)) for term in label.get(name) or ())
        for name in ("any_terms", "all_terms", "excluded_terms")
    )
    return Governs(
        any_terms, all_terms, excluded_terms, frozenset(label.get("action_types") or ()), bool(label.get("strict"))
    )
