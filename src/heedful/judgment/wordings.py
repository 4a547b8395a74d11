"""The other ways in which a rule and a request are read, so that a match is not lost in how either was put."""

import re
from collections.abc import Iterator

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
