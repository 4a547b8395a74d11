"""What a database must provide. The gateways speak SQL that SQLite and Postgres both take, with `?` placeholders."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, Protocol, TypeVar

from heedful.core.errors import StoreError
from heedful.core.namespaces import Namespace
from heedful.core.search import Hit, Probe

Row = Sequence[Any]
PAGE = 1000
OPENED_TO_READ = "it was opened with read_only=True, and even a recall writes to the trail. Open it without that"
_Item = TypeVar("_Item")
_Parameters = ParamSpec("_Parameters")


class Column(NamedTuple):
    name: str
    holds: type


class Table(NamedTuple):
    name: str
    columns: tuple[Column, ...]
    key: str | None
    """The column whose values the database gives out."""
    indexes: tuple[str, ...]

    @property
    def column_list(self) -> str:
        return ", ".join(column.name for column in self.columns)


class Transaction(Protocol):
    def execute(self, sql: str, parameters: Row = ()) -> list[Row]: ...

    def execute_many(self, sql: str, rows: Iterable[Row]) -> None: ...

    def take_turn(self, name: str) -> None:
        """In a write, wait until no other holds this name, and hold it to the end. `postgres.locks` has the order."""


class Snapshot(Transaction, Protocol):
    def pages(self, sql: str) -> Iterator[list[Row]]:
        """A query's rows, `PAGE` at a time. Finish one query before starting the next."""

    def last_key(self, table: Table) -> int:
        """The highest key ever given out in a table, even if its row is gone."""

    def faults(self) -> list[str]:
        """What is wrong with the database's own structures, in sentences."""


class Backend(Protocol):
    """Safe from any thread. A failure is a StoreError. A transaction opened inside a write is a savepoint of it."""

    @property
    def name(self) -> str:
        """Where the store is, for messages. It holds no password."""

    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent view."""

    def write(
        self, *namespaces: Namespace, nested: bool = True, durable: bool = True, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        """All or nothing. It may change these namespaces and those inside them, or with none named the whole store.

        Meanwhile no other writer, in any process, changes them or their ancestors' notes and grants. With
        `nested=False` it changes only what no namespace inherits, such as requests, and those inside go on writing.
        Only `durable` waits for the disk. Without `wait`, it may fail at once where another writer is in its way.
        """

    def append(self, *, durable: bool = False) -> AbstractContextManager[Transaction]:
        """One consistent view, in which entries may be added to the trail. It need wait for no writer."""

    def delete_up_to(self, table: str, column: str, most: int, *, only: str = "TRUE") -> None:
        """Delete every namespace's rows whose column is at most this, but for any that a writer is at.

        `only` is a further condition, in SQL.
        """

    def search(self, transaction: Transaction, namespaces: Sequence[str], probe: Probe) -> list[Hit]:
        """Search the entries of these encoded namespaces. Call it inside `read` only."""

    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """One consistent view, for a long read. Other threads and processes go on reading and writing."""

    def continue_keys(self, transaction: Transaction, table: Table, last: int) -> None:
        """Give out only keys above `last` in a table from now on."""

    def scrub(self) -> None:
        """Clear deleted rows out of the database's files, as far as it can."""

    def close(self) -> None: ...


def unscrubbed(cause: StoreError) -> StoreError:
    """What `scrub` raises. It comes after a change that was committed, so it must not say that nothing was."""
    return StoreError(
        "The change is made, and no call shows the old text, but that may still be in the database's files. "
        + str(cause).replace(" Nothing was changed.", "")
    )


def damaged(how: str) -> StoreError:
    return StoreError(f"The store is damaged: {how}. Run `heedful check` on it, and restore it from a backup.")


def decoding(decode: Callable[_Parameters, _Item]) -> Callable[_Parameters, _Item]:
    """For a function that makes records of rows. What it trips over was not written by heedful."""

    @wraps(decode)
    def checked(*arguments: _Parameters.args, **named: _Parameters.kwargs) -> _Item:
        try:
            return decode(*arguments, **named)
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            # Not chained: the error may quote withheld text.
            raise damaged("one of its rows cannot be read") from None

    return checked


def marks(values: Sequence[object]) -> str:
    """The placeholders for a list of values."""
    return ", ".join("?" * len(values))


def batches(items: Sequence[_Item], size: int = 500) -> Iterator[Sequence[_Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
