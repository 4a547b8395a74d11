"""Python objects as tools take and give them: seeing them as JSON, and rewriting the text inside them."""

import copy
import dataclasses
from collections import deque
from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any
from uuid import UUID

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
