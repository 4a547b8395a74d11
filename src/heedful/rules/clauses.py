"""A rule in the parts that a request is held against. English only."""

import re
from typing import NamedTuple

from heedful.core.text import passages, sentences
from heedful.recall.words import words
from heedful.rules.stance import Stance, stances

VERSION = b"2"
"""Part of each stored cue, which numbers a rule's clauses. Raise it when a release splits rules differently."""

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


class Part(NamedTuple):
    text: str
    passage: str
    is_excerpt: bool


def split(rule: str) -> list[Part]:
    return [Part(clause, *rest) for passage in passages(rule) for clause, rest in clauses(passage).items()]


def clauses(passage: str) -> dict[str, tuple[str, bool]]:
    """The passage, and each demand that its surroundings could drown, with the other fields of its `Part`."""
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


def names_a_deed(rule: str) -> bool:
    """Only then can a clause of it have `consented_verbs`."""
    return bool(_DEED.search(rule))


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
