"""A call's arguments, JSON or Python objects: checking them, walking them and rewriting their text."""

import copy
import dataclasses
import json
import math
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any
from uuid import UUID

from heedful.core.errors import InputError

MAX_DEPTH = 32
MAX_VALUES = 20_000
MAX_CHARACTERS = 1_000_000

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")


def words(text: str) -> tuple[str, ...]:
    """The words of `sendHTTPRequest` or `send-http_request`, in lower case."""
    return tuple(word.lower() for word in _WORD.findall(text))


_key_words = lru_cache(maxsize=4096)(words)


@dataclass(frozen=True, slots=True)
class Leaf:
    """A single value, and the keys that lead to it. Positions in lists are left out."""

    path: tuple[str, ...]
    value: str | int | float | bool | None

    @property
    def key(self) -> tuple[str, ...]:
        return _key_words(self.path[-1][:100])

    @property
    def name(self) -> str:
        return "_".join(self.key)

    @property
    def blank(self) -> bool:
        return self.value is None or (isinstance(self.value, str) and not self.value.strip())

    @property
    def parents(self) -> list[tuple[str, ...]]:
        return [_key_words(key[:100]) for key in self.path[:-1]]


def checked(arguments: object, convert: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """A private copy of the arguments in plain JSON types, so that what was judged cannot change afterwards."""
    if not isinstance(arguments, Mapping):
        raise InputError(f"A call's arguments must be a dict of names and values, not {type(arguments).__name__}.")
    values = characters = 0

    def copy(value: object, depth: int) -> Any:
        nonlocal values, characters
        value = convert(value)
        values += 1
        characters += len(value) if isinstance(value, str) else 0
        if depth > MAX_DEPTH:
            raise InputError(f"The arguments nest more than {MAX_DEPTH} deep, or contain themselves. Flatten them.")
        if values > MAX_VALUES or characters > MAX_CHARACTERS:
            raise InputError(
                f"The arguments hold more than {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters. Split the call."
            )
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):
                raise InputError("The arguments have a key that is not a string. Pass JSON-like values only.")
            return {copy(key, depth): copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [copy(item, depth + 1) for item in value]
        return _scalar(value)

    result: dict[str, Any] = copy(arguments, 0)
    return result


def _scalar(value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        try:
            return value.encode().decode()
        except UnicodeEncodeError:
            raise InputError("The arguments hold text that is not valid Unicode. Decode it first.") from None
    if isinstance(value, int) and value.bit_length() < 1000:
        return int(value)
    if isinstance(value, float | Decimal) and Decimal(value).is_finite() and math.isfinite(value):
        return float(value)
    if isinstance(value, int | float | Decimal):
        raise InputError("The arguments hold a number that is NaN, infinite or too large. Pass a finite number.")
    raise InputError(
        f"The arguments hold a value of type {type(value).__name__}. "
        "Pass only strings, numbers, booleans, None, lists and dicts."
    )


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[Leaf]:
    """Every single value, those inside a string of JSON included: many tools take their payload so."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    elif len(path) < MAX_DEPTH and (inner := embedded_json(value)):
        yield from leaves(inner, path)
    else:
        yield Leaf(path, value)


def embedded_json(value: object) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return checked({"": json.loads(value)})[""]
        except (ValueError, RecursionError):
            return None
    return None


def texts(value: Any) -> Iterator[str]:
    """Everything in which a secret could travel: keys, strings and numbers."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from texts(item)
    elif isinstance(value, list):
        for item in value:
            yield from texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    """A copy with each of `texts` rewritten. A number stays one unless its text changes."""
    if isinstance(value, dict):
        return {rewrite(key): rewritten(item, rewrite) for key, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, rewrite) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = rewrite(str(value))
    return value if text == str(value) else text


_DEEPEST = 100


def as_json(value: Any) -> Any:
    """Dates, paths, enums, dataclasses and Pydantic models as JSON values. The rest is left for `checked` to refuse."""
    if isinstance(value, Enum):
        return as_json(value.value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, PurePath | UUID):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.model_dump(mode="json") if hasattr(type(value), "model_dump") else value


def rewrite_text(value: Any, rewrite: Callable[[str], str]) -> Any:
    """The value with all text in it rewritten. Only what changes is copied, so the value itself is never altered.

    An object whose text cannot be reached becomes its rewritten `repr`, if that differs.
    """
    result = _Rewriter(rewrite, cut_loops=False).visit(value, 0)
    # In a copy, a reference back to the original would lead to the old text again.
    return value if result is value else _Rewriter(rewrite, cut_loops=True).visit(value, 0)


class _Rewriter:
    def __init__(self, rewrite: Callable[[str], str], *, cut_loops: bool) -> None:
        self._rewrite = rewrite
        self._cut_loops = cut_loops
        # Each original is kept beside its result, so that its id is not used again.
        self._seen: dict[int, tuple[Any, Any]] = {}

    def visit(self, value: Any, depth: int) -> Any:
        if value is None or isinstance(value, bool | Enum | type | ModuleType | FunctionType | MethodType):
            return value
        if isinstance(value, str | int | float | Decimal | PurePath):
            text = str(value)
            if (rewritten := self._rewrite(text)) == text:
                return value
            return type(value)(rewritten) if isinstance(value, PurePath) else rewritten
        if isinstance(value, bytes | bytearray):
            data = self._rewrite(value.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            return value if data == value else data
        if id(value) not in self._seen:
            self._seen[id(value)] = value, None if self._cut_loops else value
            inside = self._inside(value, depth + 1) if depth < _DEEPEST else value
            self._seen[id(value)] = value, self._as_shown(inside, opaque=depth >= _DEEPEST)
        return self._seen[id(value)][1]

    def _inside(self, value: Any, depth: int) -> Any:
        if isinstance(value, Mapping):
            pairs = list(value.items())
            changed = [self.visit(pair, depth) for pair in pairs]
            return value if _same(pairs, changed) else dict(changed)
        if isinstance(value, list | tuple | set | frozenset | deque):
            items = [self.visit(item, depth) for item in value]
            return value if _same(value, items) else getattr(value, "_make", type(value))(items)
        state = dict(getattr(value, "__dict__", {}))
        for kind in type(value).__mro__:
            slots = [name for name in kind.__dict__.get("__slots__", ()) if name not in ("__dict__", "__weakref__")]
            state |= {name: getattr(value, name) for name in slots if hasattr(value, name)}
        altered = {name: new for name, old in state.items() if (new := self.visit(old, depth)) is not old}
        if not altered:
            return value
        try:
            twin = copy.copy(value)
            for name, item in altered.items():
                object.__setattr__(twin, name, item)
            repr(twin)
        except (TypeError, AttributeError, ValueError):  # It cannot be copied, or does not bear the change.
            return self._rewrite(repr(value))
        return twin

    def _as_shown(self, value: Any, *, opaque: bool) -> Any:
        if not opaque and isinstance(value, str | Mapping | list | tuple | set | frozenset | deque):
            return value
        for shown in (repr(value), str(value)):
            if (rewritten := self._rewrite(shown)) != shown:
                return rewritten
        return value


def _same(old: Any, new: list[Any]) -> bool:
    return all(one is other for one, other in zip(old, new, strict=True))
