"""Runs an operator's regular expressions. They can backtrack without end, so every search has a time limit."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import regex

from heedful.core.errors import InputError, ModelError
from heedful.core.findings import Finding
from heedful.core.teaching import Pattern

_SECONDS = 2.0
_TRIAL_SECONDS = 0.5
_TRIAL_LENGTH = 200
# Counted repeats are unrolled when a pattern is compiled, and that has no time limit.
_MOST_UNROLLED = 100_000
_COUNT = re.compile(r"(\)\s*)?\{\s*(\d+)")
_SIMPLIFY = "Avoid a repeat inside a repeat, and bound what is open, as in .{0,40}"


@dataclass(frozen=True, slots=True)
class PatternDetector:
    pattern: Pattern

    def find(self, text: str) -> list[Finding]:
        pattern = self.pattern
        compiled = _compile(pattern.regex)
        group = "value" if "value" in compiled.groupindex else 0
        try:
            places = [match.span(group) for match in compiled.finditer(text, concurrent=True, timeout=_SECONDS)]
        except (TimeoutError, MemoryError):
            raise ModelError(
                f"The pattern {pattern.name} ran past its limit of {_SECONDS:g} seconds, so the text was not accepted. "
                f"{_SIMPLIFY}, or drop it with `heedful patterns remove {pattern.name}`."
            ) from None
        name = f"pattern:{pattern.name}"
        return [Finding(pattern.kind, start, end, name, not pattern.prose) for start, end in places if start < end]


def check(expression: str) -> None:
    """Refuse an expression that is broken or plainly slow. It may spell out a secret, so no error quotes it."""
    counts = [(bool(group), max(int(count[:12]), 1)) for group, count in _COUNT.findall(expression)]
    nested = math.prod(count for of_group, count in counts if of_group)
    if nested * max((count for of_group, count in counts if not of_group), default=1) > _MOST_UNROLLED:
        raise InputError("The pattern's repeat counts are too large. Use smaller ones, or + and *.")
    try:
        compiled = _compile(expression)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        cause = error if isinstance(error, regex.error) else type(error).__name__
        raise InputError(
            f"The pattern is not a regular expression ({cause}). Put a backslash before a sign that is meant literally."
        ) from None
    try:
        if compiled.fullmatch("", timeout=_TRIAL_SECONDS):
            raise InputError("The pattern matches the empty text. Make some part of it required, with + in place of *.")
        for character in {*expression, *"aA0 "}:
            compiled.findall(character * _TRIAL_LENGTH + "\x01", timeout=_TRIAL_SECONDS)
    except (TimeoutError, MemoryError):
        raise InputError(f"The pattern is too slow on some texts, and would hold up writes. {_SIMPLIFY}.") from None


@lru_cache(maxsize=1024)
def _compile(expression: str) -> "regex.Pattern[str]":
    return regex.compile(expression, regex.VERSION0)
