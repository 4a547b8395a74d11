"""What a database must provide. The gateways speak SQL that SQLite and Postgres both take, with `?` placeholders."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

from heedful.model.search import Hit, Probe

Row = Sequence[Any]
_Item = TypeVar("_Item")


class Transaction(Protocol):
    def execute(self, sql: str, parameters: Row = ()) -> list[Row]: ...

    def execute_many(self, sql: str, rows: Iterable[Row]) -> None: ...


class Backend(Protocol):
    """Safe from any thread. A failure is a StoreError. A transaction opened inside a write is a savepoint of it."""

    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent view."""

    def write(self, *, durable: bool = True) -> AbstractContextManager[Transaction]:
        """All or nothing, and one writer at a time across processes. Only `durable` waits for the disk."""

    def search(self, transaction: Transaction, namespaces: Sequence[str], probe: Probe) -> list[Hit]:
        """Search the entries of these encoded namespaces. Call it inside `read` only."""

    def scrub(self) -> None:
        """Clear deleted rows out of the database's files, as far as it can."""

    def close(self) -> None: ...


def marks(values: Sequence[object]) -> str:
    """The placeholders for a list of values."""
    return ", ".join("?" * len(values))


def batches(items: Sequence[_Item], size: int = 500) -> Iterator[Sequence[_Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
