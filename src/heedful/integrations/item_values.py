"""A JSON object as a note's text and a shape, and back.

Each value is written in the text alone, so that whatever is withheld there has no second copy.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from heedful.core.checks import check_json_object
from heedful.core.handles import HANDLE

_STRING, _LITERAL, _DATETIME, _DATE = "s", "l", "t", "d"
_READERS: dict[str, Callable[[str], Any]] = {
    _LITERAL: json.loads,
    _DATETIME: datetime.fromisoformat,
    _DATE: date.fromisoformat,
}
# These say nothing about their value, so they are not written before it.
_PLAIN_KEYS = ("content", "text", "memory", "data", "note", "value", "fact")
_EMPTY = "(empty)"


def to_note(given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The text, a line for each value, and the layout that `from_note` needs."""
    value = check_json_object(given, "The item's value")
    lines = [_lead(key) + (leaf if isinstance(leaf, str) else json.dumps(leaf)) for key, leaf in _leaves(value)]
    separator = "\n"
    while len(lines) > 1 and separator.join(lines).split(separator) != lines:
        separator = f"\n{separator.strip() or '--'}-\n"
    # As a number, the separator is no text for a detector to read.
    return separator.join(lines) or _EMPTY, {"shape": _shape(given), "dashes": separator.count("-")}


def from_note(text: str, layout: Mapping[str, Any]) -> dict[str, Any]:
    leads = [_lead(key) for key, _ in _leaves(layout["shape"])]
    separator = f"\n{'-' * layout['dashes']}\n" if layout["dashes"] else "\n"
    lines = text.split(separator) if len(leads) > 1 else [text]
    if len(lines) == len(leads):
        found = [line.removeprefix(lead) for line, lead in zip(lines, leads, strict=True)]
    else:
        found = _realigned(lines, leads, " ".join(dict.fromkeys(HANDLE.findall(text))) or text)
    value: dict[str, Any] = _filled(layout["shape"], iter(found))
    return value


def _realigned(lines: Sequence[str], leads: Sequence[str], handles: str) -> list[str]:
    """Where one handle has taken the place of several lines, a value with no line of its own is the handles."""
    found = []
    for lead in leads:
        own = [line for line in lines if lead and line.startswith(lead)]
        found.append(own[0].removeprefix(lead) if len(own) == leads.count(lead) == 1 else handles)
    return found


def _lead(key: str) -> str:
    return "" if key in _PLAIN_KEYS or not key.strip() else f"{key.replace('_', ' ')}: "


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _leaves(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    elif not _is_blank(value):
        yield key, value


def _shape(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _shape(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shape(item) for item in value]
    if isinstance(value, date):
        return _DATETIME if isinstance(value, datetime) else _DATE
    return value if _is_blank(value) else _STRING if isinstance(value, str) else _LITERAL


def _filled(shape: Any, found: Iterator[str]) -> Any:
    if isinstance(shape, Mapping):
        return {name: _filled(item, found) for name, item in shape.items()}
    if isinstance(shape, list):
        return [_filled(item, found) for item in shape]
    if _is_blank(shape):
        return shape
    text = next(found)
    if shape not in _READERS:
        return text
    try:
        return _READERS[shape](text)
    except ValueError:  # A number or a date that is withheld.
        return text
