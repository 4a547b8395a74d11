"""One namespace's rules, held in memory with the reader's index of their clauses.

There may be thousands, and a request is near few, so a rule's words are not gone through until it is one of those.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes
from heedful.core.actions import Action
from heedful.core.notes import Revision
from heedful.core.scope import Scope
from heedful.models.protocol import Reader, RuleIndex
from heedful.recall.words import words
from heedful.rules import clauses
from heedful.rules.blanket import wants_consent_for_any_change
from heedful.rules.governs import Governs, governs_of
from heedful.secrets import vault

_ANY_WORD = ""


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


class Renewal(NamedTuple):
    """A stored cue that another model or release made, and the one to take its place."""

    rule: Revision
    stale: bytes
    cue: bytes


@dataclass(frozen=True)
class _Rule:
    revision: Revision
    text: str = field(repr=False)
    cue: bytes = field(repr=False)

    @cached_property
    def parts(self) -> list[clauses.Part]:
        return clauses.split(self.text)

    @cached_property
    def consented_verbs(self) -> list[set[str]]:
        return [clauses.consented_verbs(part.text) for part in self.parts]

    @property
    def has_values(self) -> bool:
        """Its stored cue is then made without them, since no index may hold one."""
        return any(span.is_value for span in self.revision.withheld)


class RuleShelf:
    """Its rules may be live or not. The reader is not asked until a clause is nominated."""

    def __init__(self, scope: Scope, transaction: Transaction, namespace: str) -> None:
        stored = notes.rules(transaction, namespace)
        written = vault.as_written(scope, transaction, [rule for rule, _ in stored])
        self.is_empty = not stored
        self.renewals: list[Renewal] = []
        """For whoever next can to store."""
        self.acronyms: dict[str, set[int]] = {}
        """The keys of the rules that use each."""
        self._reader = scope.parts.reader
        self._rules: list[_Rule] = []
        self._places: dict[int, int] = {}
        self._governed: dict[str, list[tuple[Revision, Governs]]] = defaultdict(list)
        for (rule, cue), (text, labels) in zip(stored, written, strict=True):
            governs = governs_of(labels["governs"]) if labels.get("governs") else None
            if governs:
                for word in governs.needs_one_of or [_ANY_WORD]:
                    self._governed[word].append((rule, governs))
            # A strict rule's terms alone decide, so no model is ever asked about it.
            if not (governs and governs.strict):
                self._places[rule.key] = len(self._rules)
                self._rules.append(_Rule(rule, text, cue))
                for acronym in acronyms(text):
                    self.acronyms.setdefault(acronym, set()).add(rule.key)

    def mentioned(self, asked: Sequence[str]) -> list[tuple[Revision, Governs]]:
        """The rules whose `governs` a request's words fit."""
        found = {one[0].key: one for word in {_ANY_WORD, *asked} for one in self._governed.get(word, ())}
        return [found[key] for key in sorted(found) if found[key][1].mentions(asked)]

    @cached_property
    def on_any_change(self) -> list[Revision]:
        binding = (rule for rule in self._rules if rule.revision.level is not Action.WARN)
        return [rule.revision for rule in binding if wants_consent_for_any_change(rule.text)]

    def nominate(self, request: str, asked: Sequence[str], verb: str | None = None) -> list[Clause]:
        """The clauses near a request, those that want consent for its verb, and those whose `governs` its words fit."""
        if not self._rules:
            return []
        named = {
            (place, number)
            for place in (self._by_word.get(verb, ()) if verb else ())
            for number, verbs in enumerate(self._rules[place].consented_verbs)
            if verb in verbs
        }
        near = named.union(self._index.near(request))
        whole = {self._places[rule.key] for rule, governs in self.mentioned(asked) if not governs.strict}
        near.update((place, number) for place in whole for number in range(len(self._rules[place].parts)))
        return [self._clause(*where, names_deed=where in named) for where in sorted(near)]

    def _clause(self, place: int, number: int, *, names_deed: bool) -> Clause:
        rule = self._rules[place]
        return Clause(rule.revision, *rule.parts[number], self._index.memo(place, number), names_deed)

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        """The places of the rules that may demand consent for a deed."""
        places = defaultdict(list)
        for place, rule in enumerate(self._rules):
            for word in set(words(rule.text)) if clauses.names_a_deed(rule.text) else ():
                places[word].append(place)
        return places

    @cached_property
    def _index(self) -> RuleIndex:
        unfit = [rule for rule in self._rules if rule.has_values or not _is_current(self._reader, rule.cue)]
        made = dict(
            zip((rule.revision.key for rule in unfit), cues(self._reader, [r.text for r in unfit]), strict=True)
        )
        self.renewals = [Renewal(r.revision, r.cue, made[r.revision.key]) for r in unfit if not r.has_values]
        current = (made.get(rule.revision.key, rule.cue) for rule in self._rules)
        return self._reader.index([cue.removeprefix(clauses.VERSION) for cue in current])


def cues(reader: Reader, texts: Sequence[str]) -> list[bytes]:
    """What is stored with each rule."""
    made = reader.cues([[part.text for part in clauses.split(text)] for text in texts]) if texts else []
    return [clauses.VERSION + cue for cue in made]


def _is_current(reader: Reader, cue: bytes) -> bool:
    return cue.startswith(clauses.VERSION) and reader.made(cue.removeprefix(clauses.VERSION))


_ACRONYM = re.compile(r"\b([A-Z]{2,4})s?\b")
_WORD = re.compile(r"[A-Za-z]+")
_LONGEST_ACRONYM = 4
_SHORTEST_SPELLED = 4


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
