"""One namespace's rules, held in memory with the reader's index of their clauses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes
from heedful.core.actions import Action
from heedful.core.notes import Revision
from heedful.core.scope import Scope
from heedful.core.text import passages, sentences
from heedful.models.protocol import Reader, RuleIndex
from heedful.recall.words import words
from heedful.rules.blanket import wants_consent_for_any_change
from heedful.rules.stance import Stance, stances
from heedful.secrets import vault

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Governs:
    """A rule's `governs` label, with each term as its stemmed words."""

    any_terms: tuple[Phrase, ...]
    all_terms: tuple[Phrase, ...]
    excluded_terms: tuple[Phrase, ...]
    action_types: frozenset[str]
    strict: bool

    def mentions(self, words: Sequence[str]) -> bool:
        return (
            not any(_holds(words, phrase) for phrase in self.excluded_terms)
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
    is_excerpt: bool = False
    """It is cut from a note that is seldom misread whole, so it must make the stronger case."""
    memo: Any = None
    """What the reader's index keeps of it."""
    names_deed: bool = False
    """It demands consent for the verb of the order that it was nominated for."""


class RuleShelf:
    """Its rules may be live or not. The reader is not asked until a clause is nominated."""

    def __init__(self, scope: Scope, transaction: Transaction, namespace: str) -> None:
        stored = notes.rules(transaction, namespace)
        written = vault.as_written(scope, transaction, [rule for rule, _ in stored])
        self._reader = scope.parts.reader
        self._cued: list[tuple[list[str], bytes]] = []
        self.clauses: list[Clause] = []
        self.on_any_change: list[Revision] = []
        self._by_deed: dict[str, set[int]] = {}
        self.acronyms: dict[str, set[int]] = {}
        """The keys of the rules that use each."""
        self.governed: dict[int, tuple[Revision, Governs]] = {}
        for (rule, cue), (text, labels) in zip(stored, written, strict=True):
            governs = governs_of(labels["governs"]) if labels.get("governs") else None
            if governs:
                self.governed[rule.key] = rule, governs
            # A strict rule's terms alone decide, so no model is ever asked about it.
            if not (governs and governs.strict):
                self._add(rule, text, cue)

    def _add(self, rule: Revision, text: str, cue: bytes) -> None:
        own = [Clause(rule, *clause) for clause in _clauses(text)]
        for place, clause in enumerate(own, len(self.clauses)):
            for verb in consented_verbs(clause.text):
                self._by_deed.setdefault(verb, set()).add(place)
        self.clauses += own
        if rule.level is not Action.WARN and wants_consent_for_any_change(text):
            self.on_any_change.append(rule)
        # A stored cue is made without the rule's values, which no index may hold. The reader makes it again.
        has_values = any(span.is_value for span in rule.withheld)
        self._cued.append(([clause.text for clause in own], b"" if has_values else cue))
        for acronym in acronyms(text):
            self.acronyms.setdefault(acronym, set()).add(rule.key)

    @cached_property
    def _index(self) -> RuleIndex:
        return self._reader.index(self._cued)

    def nominate(self, request: str, asked: Sequence[str], verb: str | None = None) -> list[Clause]:
        """The clauses near a request, those that want consent for its verb, and those whose `governs` its words fit."""
        named = self._by_deed.get(verb or "", set())
        near = named.union(self._index.near(request) if self.clauses else ())
        if mentioned := {key for key, (_, governs) in self.governed.items() if governs.mentions(asked)}:
            near.update(place for place, clause in enumerate(self.clauses) if clause.rule.key in mentioned)
        return [
            self.clauses[place]._replace(memo=self._index.memo(place), names_deed=place in named)
            for place in sorted(near)
        ]


def cue(reader: Reader, text: str) -> bytes:
    """What is stored with a rule."""
    return reader.cue([clause for clause, _, _ in _clauses(text)])


def _clauses(text: str) -> list[tuple[str, str, bool]]:
    return [(clause, *rest) for passage in passages(text) for clause, rest in clauses(passage).items()]


def governs_of(label: Mapping[str, Any]) -> Governs:
    any_terms, all_terms, excluded_terms = (
        tuple(tuple(words(term, keep_stop_words=True)) for term in label.get(name) or ())
        for name in ("any_terms", "all_terms", "excluded_terms")
    )
    return Governs(
        any_terms, all_terms, excluded_terms, frozenset(label.get("action_types") or ()), bool(label.get("strict"))
    )


_HEADING = re.compile(r"[^.:\n]{1,80}: (?=\S)")
_RESTRICTS = re.compile(r"\b(?:never|not|cannot|nobody|only|must)\b|n['’]t\b", re.IGNORECASE)
_DEMANDS = re.compile(r"\b(?:needs?|requires?|always|ha(?:s|ve) to|no)\b", re.IGNORECASE)
_DEED = re.compile(r"\b(?:before|prior to|ahead of) (?:you |we )?([^,.;:]+)", re.IGNORECASE)
_UP_TO_PASSIVE = re.compile(r"\A(?:\S+ ){1,5}?(?:is|are|be|gets?) (?=\w+ed\b)", re.IGNORECASE)
_OR = re.compile(r" or |/", re.IGNORECASE)
# These say nothing without their object, which is then the deed: "before making a transfer".
_LIGHT = frozenset(words("make take perform carry out put get give go use any all every anything bulk"))
_LONG = 200
_FEWEST_WORDS = 4
_ACRONYM = re.compile(r"\b([A-Z]{2,4})s?\b")
_WORD = re.compile(r"[A-Za-z]+")
_LONGEST_ACRONYM = 4
_SHORTEST_SPELLED = 4


def clauses(passage: str) -> dict[str, tuple[str, bool]]:
    """The passage, and each demand that its surroundings could drown, with the other fields of its `Clause`."""
    heading = _HEADING.match(passage)
    said = sentences(passage[heading.end() if heading else 0 :])
    demanding = [place for place, one in enumerate(said) if _demands(one)]
    found = {passage: (passage, False)}
    for place in demanding:
        # Another demand's limit is not this one's.
        others = {said[other] for other in demanding if other != place}
        around = " ".join([heading[0] if heading else "", *(one for one in said if one not in others)]).strip()
        if (heading or len(passage) >= _LONG) and _RESTRICTS.search(said[place]):
            found.setdefault(said[place], (passage, False))
        elif place:
            # What follows may be its exception, up to the next demand.
            end = next((other for other in demanding if other > place), len(said))
            found.setdefault(" ".join(said[place:end]), (around, True))
    return found


def consented_verbs(clause: str) -> set[str]:
    """The stems of what it wants someone's consent before: "before sending or deleting mail" has two."""
    deeds = [deed for one, stance in stances(clause) if stance is Stance.CONSENT for deed in _DEED.findall(one)]
    parts = (_UP_TO_PASSIVE.sub("", part) for deed in deeds for part in _OR.split(deed))
    named = ([word for word in words(part) if word not in _LIGHT] for part in parts)
    return {found[0] for found in named if found}


def _demands(sentence: str) -> bool:
    if len(sentence.split()) < _FEWEST_WORDS:
        return False
    return bool(_RESTRICTS.search(sentence) or _DEMANDS.search(sentence) or any(one for _, one in stances(sentence)))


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
