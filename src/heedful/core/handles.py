"""Handles, which stand in a text for the spans withheld from it."""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from heedful.core.namespaces import Namespace

KIND = re.compile(r"[a-z][a-z0-9_]{0,31}")
HANDLE = re.compile(rf"\[{KIND.pattern}:[a-z0-9]{{13}}\]")

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def random_id() -> str:
    """65 random bits, as 13 characters."""
    bits = secrets.randbits(65)
    return "".join(_ALPHABET[bits >> shift & 31] for shift in range(0, 65, 5))


def new_handle(kind: str) -> str:
    return f"[{kind}:{random_id()}]"


@dataclass(frozen=True, slots=True)
class Withheld:
    """What is known of a span without reading it."""

    handle: str
    kinds: tuple[str, ...]
    """A clearance shows the span only if it covers all of these."""
    is_value: bool

    def cleared_by(self, clearance: frozenset[str]) -> bool:
        return clearance.issuperset(self.kinds)


class Hold(StrEnum):
    """Why a note has a span."""

    FOUND = "found"
    """A detector or an operator found it in this note."""
    REPEAT = "repeat"
    """It is a value that was found in another note."""
    FORMER = "former"
    """The text now shows another handle, for the value in it. This one still resolves."""


@dataclass(frozen=True, slots=True)
class Span(Withheld):
    """A withheld span with its text. Notes that hold one value each have a span of it, under one handle."""

    namespace: Namespace
    note_id: str
    value: str = field(repr=False)
    hold: Hold = Hold.FOUND
    source: str = "external"
    """The source that called it a secret. Where that is not known, the lowest."""


def unmask(text: str, values: Mapping[str, str]) -> str:
    """Put back the spans that `values` has, by handle, and leave other handles as they are."""
    return HANDLE.sub(lambda found: values.get(found[0], found[0]), text) if values else text


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with each string changed, keys too."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {map_strings(key, change): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return value


def strings_in(value: Any) -> Iterator[str]:
    """Each string of a JSON value, keys too."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from strings_in(item)
