"""The SQLite back end: one file, one connection for each process, and an index in memory."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from heedful.backends import migrations, schema
from heedful.backends.protocol import PAGE, Row, Snapshot, Table, Transaction, unscrubbed
from heedful.core.errors import InputError, StoreError
from heedful.core.search import Hit, Probe

if TYPE_CHECKING:
    from heedful.backends.sqlite.memory_index import MemoryIndex

IN_MEMORY = ":memory:"
_APPLICATION_ID = int.from_bytes(b"heed")
_PATIENCE_SECONDS = 60
# Closing a file drops this process's locks on it, so no thread may do that once another has connected.
_CREATING = threading.Lock()
# AUTOINCREMENT, because another process's index may still hold an erased key.
_TYPES = {
    "key": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "integer": "INTEGER",
    "real": "REAL",
    "blob": "BLOB",
    "text": "TEXT",
}
_CURES = {
    sqlite3.SQLITE_BUSY: f"another process has held it for over {_PATIENCE_SECONDS} seconds. Try again when it is done",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only. Make both writable",
    sqlite3.SQLITE_CANTOPEN: "it or its folder cannot be opened for writing. Check the path and its permissions",
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk failed or is full. Check the disk and its free space",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore it from a backup",
    sqlite3.SQLITE_NOTADB: "it is not a heedful store. Pass another path, or read the file with `heedful import`",
}


class SqliteBackend:
    def __init__(self, path: str | os.PathLike[str], *, create: bool = True) -> None:
        self.name = IN_MEMORY if path == IN_MEMORY else str(_prepare_file(path, create))
        self._index: MemoryIndex | None = None
        self._closed = False
        self._inherited: list[sqlite3.Connection] = []
        with self._explaining():
            self._connect()
            try:
                self._migrate()
            except BaseException:
                self.close()
                raise

    def execute(self, sql: str, parameters: Row = ()) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def execute_many(self, sql: str, rows: Iterable[Row]) -> None:
        self._connection.executemany(sql, rows)

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def write(self, *, durable: bool = True) -> AbstractContextManager[Transaction]:
        return self._transaction(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}", "BEGIN IMMEDIATE")

    def search(self, transaction: Transaction, namespaces: Sequence[str], probe: Probe) -> list[Hit]:
        # It brings NumPy, which a process that only decides calls can do without.
        from heedful.backends.sqlite.memory_index import MemoryIndex

        self._index = self._index or MemoryIndex()
        return self._index.search(transaction, namespaces, probe)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        if self.name == IN_MEMORY:
            with self.read():
                yield self
            return
        # A connection of its own leaves this one to the other threads.
        with self._exclusive():
            twin = SqliteBackend(self.name, create=False)
        # Closing ends the transaction. A COMMIT would fail once damage was met, and hide the report of it.
        with closing(twin), twin._exclusive():
            twin.execute("BEGIN")
            yield twin

    def pages(self, sql: str) -> Iterator[list[Row]]:
        # Explained here, as the reader may be inside another store's transaction, which would take the blame.
        with self._explaining():
            cursor = self._connection.execute(sql)
            while page := cursor.fetchmany(PAGE):
                yield page

    def last_key(self, table: Table) -> int:
        return int(self.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = ?", (table.name,))[0][0] or 0)

    def continue_keys(self, transaction: Transaction, table: Table, last: int) -> None:
        transaction.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        transaction.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", (table.name, last))

    def faults(self) -> list[str]:
        try:
            found = [row[0] for row in self.execute("PRAGMA integrity_check(10)") if row[0] != "ok"]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
                raise
            found = [str(error)]
        if found:
            return [f"SQLite finds the file damaged: {' '.join(found[0].split())[:200]}."]
        return schema.missing({row[0] for row in self.execute("SELECT name FROM sqlite_master")})

    def scrub(self) -> None:
        try:
            with self._exclusive():
                # secure_delete misses copies that a page split left behind; a rebuilt file has none.
                self.execute("VACUUM")
                self._wait_for("PRAGMA wal_checkpoint(TRUNCATE)")
        except StoreError as error:
            raise unscrubbed(error) from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.close()

    def _connect(self) -> None:
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(
            self.name, timeout=_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.execute("PRAGMA secure_delete = ON")

    def _migrate(self) -> None:
        # Look before writing anything: the file may be somebody else's.
        with self.read():
            found = self._format()
        self._wait_for("PRAGMA journal_mode = WAL")
        if found < migrations.FORMAT:
            with self.write():
                migrations.migrate(self, self._format(), _TYPES)
                self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")

    def _format(self) -> int:
        if self.execute("PRAGMA application_id")[0][0] == _APPLICATION_ID:
            return migrations.read_format(self)
        if self.execute("SELECT 1 FROM sqlite_master LIMIT 1"):
            raise self._failure(_CURES[sqlite3.SQLITE_NOTADB])
        return 0

    def _wait_for(self, pragma: str) -> None:
        """Run a pragma that reports a lock at once, where other statements wait for it."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                if self.execute(pragma)[0][0] != 1:
                    return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            time.sleep(0.01)
        raise self._failure(_CURES[sqlite3.SQLITE_BUSY])

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self._explaining():
            if self._process != os.getpid() and self.name != IN_MEMORY:
                # After a fork the parent's connection must be neither used nor closed.
                self._inherited.append(self._connection)
                self._index = None
                self._connect()
            with self._lock:
                if self._closed:
                    raise StoreError("This store is closed. Open it again with heedful.open.")
                yield

    @contextmanager
    def _transaction(self, *begin: str) -> Iterator[Transaction]:
        with self._exclusive():
            nested = self._connection.in_transaction
            for statement in ("SAVEPOINT part",) if nested else begin:
                self.execute(statement)
            try:
                yield self
                self.execute("RELEASE part" if nested else "COMMIT")
            except BaseException:
                # After a full disk, SQLite has rolled back by itself.
                if self._connection.in_transaction:
                    for statement in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                        self.execute(statement)
                raise

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if str(error).startswith("Could not decode"):
                # The rest of that message is the text itself.
                raise self._failure(_CURES[sqlite3.SQLITE_CORRUPT]) from None
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise self._failure(_CURES.get(code, f"{error}. Run `heedful check` on it")) from error

    def _failure(self, cause_and_cure: str) -> StoreError:
        return StoreError(f"Cannot use the store {self.name}: {cause_and_cure}. Nothing was changed.")


def check_path(given: str | os.PathLike[str]) -> Path:
    if not isinstance(given, str | os.PathLike) or not str(given).strip() or "://" in str(given) or "\0" in str(given):
        raise InputError('A store is a path, ":memory:" or a postgresql:// URL.')
    return Path(given).expanduser().absolute()


def _prepare_file(given: str | os.PathLike[str], create: bool) -> Path:
    """Make a missing store's file, for its owner alone. SQLite gives its log the same permissions."""
    path = check_path(given)
    try:
        if path.is_dir():
            raise StoreError(f"{path} is a folder. Pass a file, such as {path / 'memory.db'}.")
        with _CREATING:
            if not path.exists():
                if not create:
                    raise StoreError(f"There is no store at {path}. Check the path, or start one with `heedful add`.")
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        # SQLite takes a file of one byte for an empty database, and would write over it.
        if path.stat().st_size == 1:
            raise StoreError(f"Cannot use the store {path}: {_CURES[sqlite3.SQLITE_NOTADB]}. Nothing was changed.")
    except OSError as error:
        raise StoreError(
            f"Cannot create the store {path}: {error.strerror}. Choose a folder you can write to."
        ) from None
    return path
