"""Personal and financial identifiers that their layout or the words before them give away."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from heedful.core.findings import Finding
from heedful.detectors.protocol import value

# What may stand between a cue and its value: a few words, but no digit and no sentence end.
_GAP = r"(?:[^\d\n.!?]|(?<=no)\.|(?<=\bnum)\.){0,40}?"
_IDENTIFIER = r"(?<![\w-])(?P<value>(?-i:[A-Z]{0,5})-?\d(?:[\w-]|[ .](?=\d)){3,26}(?<![-_]))"
_DATE = (
    r"\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d{1,2}(?:st|nd|rd|th)? \w{3,9},? \d{4}|\w{3,9} \d{1,2}(?:st|nd|rd|th)?,? \d{4}"
)


def _always(value: str) -> bool:
    return True


@dataclass(frozen=True, slots=True)
class _Shape:
    kind: str
    pattern: re.Pattern[str]
    accepts: Callable[[str], bool]


def _shape(kind: str, pattern: str, accepts: Callable[[str], bool] = _always) -> _Shape:
    return _Shape(kind, re.compile(pattern, re.IGNORECASE), accepts)


_SHAPES = (
    _shape("financial", r"\b(?:cvv2?|cvc2?)\W{0,3}(?:is )?(?P<value>\d{3,4})\b"),
    _shape(
        "financial",
        rf"\b(?:sort code|routing (?:number|no)|bsb|bank account|acct)\b{_GAP}(?P<value>\d[\d -]{{4,20}}\d)",
    ),
    _shape(
        "financial",
        rf"\biban\b{_GAP}(?P<value>[A-Z]{{2}}\d\d(?: ?(?=[A-Z]{{0,3}}\d|(?-i:[A-Z]{{4}}))\w{{1,4}}){{3,8}})",
    ),
    _shape("personal", r"(?<![\w-])(?P<value>\d{3}-\d\d-\d{4})(?![\w-])"),
    _shape("personal", r"(?-i:\b(?P<value>[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])\b)"),
    _shape(
        "personal",
        r"\b(?:ssn|social (?:security|insurance)|passport|driv(?:er['’]?s?|ing) licen[cs]e|national (?:id|insurance)"
        rf"|(?:nhs|medicare|tax file|id card) (?:number|no)|aadhaar)\b{_GAP}{_IDENTIFIER}",
        lambda value: sum(map(str.isdigit, value)) >= 5 and not re.fullmatch(_DATE, value),
    ),
    _shape("personal", rf"\b(?:dob|d\.o\.b\.?|date of birth|birth ?date)\W{_GAP}(?P<value>{_DATE})"),
)


def find(text: str) -> Iterator[Finding]:
    for shape in _SHAPES if re.search(r"\d", text) else ():
        for match in shape.pattern.finditer(text):
            if shape.accepts(found := match["value"].rstrip(".,;:")):
                yield value(shape.kind, match.start("value"), match.start("value") + len(found))
