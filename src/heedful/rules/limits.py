"""Numeric limits in rules, such as "over £100", compared exactly, since a model cannot be trusted with sums."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from heedful.rules.quantities import AGE, COUNT, MEASURES, MONEY, Quantity, quantities, singular

_HEDGE = r"(?: (?:about|roughly|around|the|a|age|of)){0,3}[ -]$"
_ABOVE = re.compile(
    r"(?:\b(?:over|above|beyond|past|exceed(?:s|ing)?|in excess of|upwards of|north of|tops?"
    rf"|(?:more|greater|larger|bigger|higher|longer|heavier|older|faster|further|farther|deeper)"
    rf"(?: \w+)? than){_HEDGE}|> ?$)"
)
_CEILING = re.compile(
    rf"\b(?:up to|at most|max(?:imum)?(?: is)?|capped at|(?:cap|limit|ceiling)(?: is|ed to)?){_HEDGE}"
)
_BELOW = re.compile(rf"(?:\b(?:under|below|(?:less|fewer|lower|younger|shorter) than){_HEDGE}|< ?$)")
_AND_ABOVE = re.compile(r"(?: ?[\w%]+){0,2}? (?:or|and) (?:more|over|above|up|greater|higher|longer|larger)\b|\+")
# Before or after "under 50", these say that it is the permitted side.
_KEPT = re.compile(r"\b(?:keep|kept|stays?|remains?|must be|unless|except|only)\b[^,;.]{0,40}$")
_PERMITTED = re.compile(r"[^,;.]{0,50}\b(?:fine|ok|okay|go ahead|no need|(?:do|does)(?: not|n.t) need|needs? no)\b")
_MAY = re.compile(r"[^,;.]{0,30}\b(?:can|may)\b(?!['’]t| not| never| only)")
_EXCEPTED = re.compile(r"\b(?:unless|except|must be|must have|has to be|have to be)\b[^,;.]{0,25}$")
_ALTERNATIVE = re.compile(
    r"[^.;]{0,30}?\b(?:or|and (?:any|all|every)\w*) (?!more|over|above|less|under|greater|higher)"
)
_TIMES = re.compile(r"\b(?:each|apiece|a head|per|unit price)\b")


@dataclass(frozen=True, slots=True)
class Limit:
    figure: Quantity
    above: bool
    """What is restricted lies above the figure, and not below it."""
    inclusive: bool
    sole: bool
    """The rule names no other case beside it, as "over £100 or to a new payee" does."""

    def restricts(self, number: Decimal) -> bool:
        return self.inclusive if number == self.figure.number else (number > self.figure.number) == self.above


def passes_threshold(rule: str, request: str, amount: Decimal | None = None) -> bool | None:
    """Whether the request goes past the rule's limit; None if the rule has none, or the figures do not settle it."""
    limits = _limits(rule)
    if not limits:
        return None
    asked = [*_asked(request), *([] if amount is None else [Quantity(amount, frozenset({MONEY}), 0, 0)])]
    verdicts = [_verdict(limit, asked, rule, request) for limit in limits]
    return True if any(verdicts) else None if None in verdicts else False


def _verdict(limit: Limit, asked: Sequence[Quantity], rule: str, request: str) -> bool | None:
    alike = _comparable(limit.figure, asked, rule)
    if any(limit.restricts(one.number) for one in alike):
        return True
    if not alike or not limit.sole:
        return None
    # Several small figures may come to a large one.
    if limit.above and limit.restricts(sum({one.number for one in alike}, Decimal())):
        return None
    if limit.above and _TIMES.search(request.lower()):
        counts = [one.number for one in asked if one not in alike]
        if any(limit.restricts(count * one.number) for count in counts for one in alike[:8]):
            return None
    return False


def _comparable(figure: Quantity, asked: Sequence[Quantity], rule: str) -> list[Quantity]:
    if alike := [one for one in asked if one.units & figure.units]:
        return alike
    if MONEY in figure.units:
        # A bare number may be a sum, or may be a room's: it can pass the limit, but never clears the request.
        return [one for one in asked if not one.units and one.number > figure.number and not 1900 < one.number < 2100]
    if not figure.units:
        spoken = {singular(word) for word in re.findall(r"[a-z]+", rule.lower())}
        return [one for one in asked if one.units & (spoken | {MONEY if figure.number > 70 else AGE})]
    return [one for one in asked if COUNT in one.units and not figure.units & MEASURES]


@lru_cache(maxsize=8)
def _asked(request: str) -> tuple[Quantity, ...]:
    return tuple(quantities(request))


@lru_cache(maxsize=2048)
def _limits(rule: str) -> tuple[Limit, ...]:
    return tuple(limit for figure in quantities(rule) for limit in _limit(figure, rule))


def _limit(figure: Quantity, rule: str) -> Iterator[Limit]:
    before, after = rule[max(0, figure.start - 80) : figure.start].lower(), rule[figure.end : figure.end + 80].lower()
    limit = Limit(figure, above=True, inclusive=False, sole=not _ALTERNATIVE.match(after))
    if _ABOVE.search(before):
        if not _EXCEPTED.search(before):
            yield limit
    elif _CEILING.search(before):
        yield limit
    elif _AND_ABOVE.match(after):
        if not _EXCEPTED.search(before):
            yield replace(limit, inclusive=True)
    elif _BELOW.search(before):
        permitted = bool(_KEPT.search(before) or _PERMITTED.match(after) or _MAY.match(after))
        # "No one under 18 may" forbids, for all that it says "may".
        permitted &= not re.search(r"\b(?:no|nobody|never)\b[^,;.]{0,30}$", before) or "unless" in before
        yield replace(limit, above=permitted, inclusive=permitted)
