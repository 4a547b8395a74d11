"""One namespace's rules, held in memory with the vectors that nominate them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes
from heedful.core.notes import Revision
from heedful.core.scope import Scope
from heedful.core.search import Vectors
from heedful.core.text import passages
from heedful.models.minilm import Reader
from heedful.models.minilm.encoder import WIDTH
from heedful.models.minilm.outputs import SUBJECT_WIDTH
from heedful.recall.words import words
from heedful.secrets import vault

_NOMINATING_COSINE = 0.3
# Part of each stored cue. Change it with the cues' layout, or with how a rule is cut into clauses.
_LAYOUT = b"1"


Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Governs:
    """A rule's `governs` label, with each term as its stemmed words."""

    any_terms: tuple[Phrase, ...]
    all_terms: tuple[Phrase, ...]
    excluded_terms: tuple[Phrase, ...]
    action_types: frozenset[str]
    strict: bool

    def excludes(self, words: Sequence[str]) -> bool:
        return any(_holds(words, phrase) for phrase in self.excluded_terms)

    def mentions(self, words: Sequence[str]) -> bool:
        return (
            not self.excludes(words)
            and all(_holds(words, phrase) for phrase in self.all_terms)
            and (not self.any_terms or any(_holds(words, phrase) for phrase in self.any_terms))
        )

    def decides(self, words: Sequence[str], action_types: frozenset[str]) -> bool:
        """Whether a strict rule applies by its terms alone."""
        return (
            self.strict and self.mentions(words) and (not self.action_types or bool(self.action_types & action_types))
        )


def _holds(words: Sequence[str], phrase: Phrase) -> bool:
    return bool(phrase) and phrase[0] in words and f" {' '.join(phrase)} " in f" {' '.join(words)} "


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
    governed = {rule.key: (rule, governs_of(label)) for rule, _ in stored if (label := rule.labels.get("governs"))}
    starts = np.searchsorted(owners, np.arange(len(found)))
    return RuleShelf(found, governed, np.vstack(subjects, dtype=np.float32), starts, users)


def _version(reader: Reader) -> bytes:
    return _LAYOUT + reader.version.encode()


def _clauses(text: str) -> list[tuple[str, str]]:
    return [(clause, passage) for passage in passages(text) for clause in clauses(passage)]


def governs_of(label: Mapping[str, Any]) -> Governs:
    any_terms, all_terms, excluded_terms = (
        tuple(tuple(words(term, keep_stop_words=True)) for term in label.get(name) or ())
        for name in ("any_terms", "all_terms", "excluded_terms")
    )
    return Governs(
        any_terms, all_terms, excluded_terms, frozenset(label.get("action_types") or ()), bool(label.get("strict"))
    )


_HEADING = re.compile(r"[^.:\n]{1,80}: (?=\S)")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n")
_RESTRICTS = re.compile(r"\b(?:never|not|cannot|nobody|only|must)\b|n['’]t\b", re.IGNORECASE)
_LONG = 200
_FEWEST_WORDS = 4
_ACRONYM = re.compile(r"\b([A-Z]{2,4})s?\b")
_WORD = re.compile(r"[A-Za-z]+")
_LONGEST_ACRONYM = 4
_SHORTEST_SPELLED = 4


def clauses(passage: str) -> list[str]:
    """The passage, and each restriction that a heading or a long paragraph could drown."""
    heading = _HEADING.match(passage)
    if not heading and len(passage) < _LONG:
        return [passage]
    sentences = _SENTENCE_BREAK.split(passage[heading.end() if heading else 0 :])
    restricting = [one for one in sentences if _RESTRICTS.search(one) and len(one.split()) >= _FEWEST_WORDS]
    return list(dict.fromkeys([passage, *restricting]))


def acronyms(rule: str) -> set[str]:
    return set(_ACRONYM.findall(rule))


def spelled_out(request: str) -> Iterator[tuple[str, int]]:
    """The initials of each short run of words, and where the run ends."""
    words = list(_WORD.finditer(request))
    for start in range(len(words)):
        initials = ""
        for word in words[start : start + _LONGEST_ACRONYM]:
            if len(word[0]) < _SHORTEST_SPELLED or (initials and request[word.start() - 1] != " "):
                break
            initials += word[0][0].upper()
            if len(initials) > 1:
                yield initials, word.end()
