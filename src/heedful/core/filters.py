"""Metadata filters, and the flat form of metadata that they are matched against."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from heedful.core.checks import When, check_json_object, to_utc
from heedful.core.errors import InputError
from heedful.core.notes import Period

ORDERINGS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
_OPERATORS = ("$eq", "$ne", "$in", *ORDERINGS)
_LONGEST = 200
_MOST_VALUES = 1_000


@dataclass(frozen=True, slots=True)
class Facet:
    """One scalar of a note's metadata."""

    name: str
    value: str
    number: float | None


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    operator: str
    operands: tuple[Facet, ...]


def facets(value: Any, name: str = "") -> Iterator[Facet]:
    """Nested keys are joined with dots, and each item of a list stands for the list."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from facets(item, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for item in value:
            yield from facets(item, name)
    elif type(value) in (int, float):
        yield Facet(_short(name), _short(f"n{int(value) if value == int(value) else value}"), float(value))
    else:
        yield Facet(_short(name), _short(f"s{value}" if isinstance(value, str) else json.dumps(value)), None)


def _short(text: str) -> str:
    # A database limits the length of what it indexes.
    return text if len(text) <= _LONGEST else text[:_LONGEST] + hashlib.sha256(text.encode()).hexdigest()[:16]


def check_period(since: When | None, until: When | None) -> Period | None:
    """A bare date as `until` lasts through its day."""
    if since is None and until is None:
        return None
    period = Period(
        to_utc(datetime.min if since is None else since, "since"),
        to_utc(datetime.max if until is None else until, "until", through_day=True),
    )
    if period.since > period.until:
        raise InputError("since is later than until, so no note could match. Swap them.")
    return period


def period_of(condition: Condition) -> Period | None:
    """What a condition on `at` means for a note whose metadata has no such field: the note's own time."""
    if condition.name != "at" or condition.operator in ("$ne", "$in") or condition.operands[0].value[0] != "s":
        return None
    said = condition.operands[0].value[1:]
    try:
        first, last, step = to_utc(said, "at"), to_utc(said, "at", through_day=True), datetime.resolution
        ends = {"$eq": (first, last), "$gte": (first, None), "$lte": (None, last)}
        return check_period(*(ends | {"$gt": (last + step, None), "$lt": (None, first - step)})[condition.operator])
    except (InputError, OverflowError):
        return None


def check_where(where: object) -> tuple[Condition, ...]:
    conditions = tuple(_conditions(check_json_object(where, "where"), ""))
    if sum(len(condition.operands) for condition in conditions) > _MOST_VALUES or len(conditions) > 100:
        raise InputError(f"where is limited to 100 conditions and {_MOST_VALUES:,} values. Use fewer.")
    return conditions


def _conditions(where: Mapping[str, Any], name: str) -> Iterator[Condition]:
    for key, value in where.items():
        if not key.startswith("$"):
            path = f"{name}.{key}" if name else key
            yield from _conditions(value if isinstance(value, dict) else {"$eq": value}, path)
            continue
        if key not in _OPERATORS or not name:
            raise InputError(f"where cannot use {key[:20]!r} there. Under a field, use: {', '.join(_OPERATORS)}.")
        values = value if key == "$in" else [value]
        if not isinstance(values, list) or any(isinstance(item, list | dict) for item in values):
            raise InputError('where compares single values. For any of several, write {"$in": [...]}.')
        yield Condition(_short(name), key, tuple(facets(values, name)))
