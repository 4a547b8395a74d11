"""The JSON form that all results share, and the plain records of the trail and of upkeep."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Any


class Record:
    """Gives a frozen dataclass its `to_dict`."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """This record as plain JSON values."""
        return {f.name: plain(getattr(self, f.name)) for f in fields(self) if f.repr}  # type: ignore[arg-type]


def plain(value: object) -> Any:
    """A copy of the value that `json.dumps` takes."""
    match value:
        case Record():
            return value.to_dict()
        case Enum():
            return value.value
        case datetime():
            return value.isoformat()
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case Mapping():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case set() | frozenset():
            return sorted(plain(item) for item in value)
    return value


@dataclass(frozen=True, slots=True)
class TrailEntry(Record):
    id: int
    at: datetime
    event: str
    subject: str | None
    """A note's, grant's or request's id, or a tool's name."""
    actor: str | None
    """A source, or the agent that made a call."""
    outcome: str | None
    detail: Mapping[str, Any]
    namespace: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Copy(Record):
    target: str
    """Its path, or its URL without the user and password."""
    notes: int
    rows: dict[str, int]
    """By table."""


@dataclass(frozen=True, slots=True)
class Check(Record):
    ok: bool
    notes: int
    problems: tuple[str, ...]
    """Sentences, which name tables and ids but quote no note."""

    def __bool__(self) -> bool:
        return self.ok
