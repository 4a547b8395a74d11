"""What copying and checking a store report."""

from dataclasses import dataclass

from heedful.model.record import Record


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
