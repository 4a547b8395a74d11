"""Scratch space on disk, so that a large file never has to fit in memory."""

import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar

from heedful.core.errors import StoreError

_Value = TypeVar("_Value")


class Spool(Generic[_Value]):
    """Values by key, in the order of first writing. Its file has no name, so it is gone however the process ends."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("", isolation_level=None)
        self._added = 0
        self._execute("PRAGMA journal_mode = OFF")
        self._execute("CREATE TABLE spool (place INTEGER PRIMARY KEY, key UNIQUE, value BLOB)")
        self._execute("BEGIN")

    def __len__(self) -> int:
        return int(self._execute("SELECT count(*) FROM spool")[0][0])

    def __iter__(self) -> Iterator[_Value]:
        return (value for batch in self.batches(256) for value in batch)

    def append(self, value: _Value) -> None:
        """Its key is the number of values appended before it."""
        self.put(self._added, value)
        self._added += 1

    def put(self, key: str | int, value: _Value) -> None:
        sql = "INSERT INTO spool (key, value) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        self._execute(sql, (key, pickle.dumps(value)))

    def get(self, key: str | int) -> _Value | None:
        rows = self._execute("SELECT value FROM spool WHERE key = ?", (key,))
        value: _Value | None = pickle.loads(rows[0][0]) if rows else None
        return value

    def batches(self, size: int) -> Iterator[list[_Value]]:
        sql, after = "SELECT place, value FROM spool WHERE place > ? ORDER BY place LIMIT ?", 0
        while rows := self._execute(sql, (after, size)):
            after = rows[-1][0]
            yield [pickle.loads(value) for _, value in rows]

    def close(self) -> None:
        self._connection.close()

    def _execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.OperationalError as error:
            raise StoreError(f"Cannot write a temporary file ({error}). Point TMPDIR at a folder with room.") from None
