"""The SQLite back end: one file, one connection for each process, and an index in memory."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, cast
from weakref import WeakSet

from heedful.backends import migrations, schema
from heedful.backends.protocol import OPENED_TO_READ, PAGE, Row, Snapshot, Table, Transaction, unscrubbed
from heedful.backends.sqlite import files
from heedful.backends.sqlite.files import PATIENCE_SECONDS
from heedful.core import forking
from heedful.core.errors import StoreError
from heedful.core.namespaces import Namespace
from heedful.core.search import Hit, Probe

if TYPE_CHECKING:
    from heedful.backends.sqlite.memory_index import MemoryIndex

IN_MEMORY = ":memory:"
_APPLICATION_ID = int.from_bytes(b"heed")
# AUTOINCREMENT, because another process's index may still hold an erased key.
_TYPES = {
    "key": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "integer": "INTEGER",
    "real": "REAL",
    "blob": "BLOB",
    "text": "TEXT",
}
_CURES = {
    sqlite3.SQLITE_BUSY: f"another process has held it for over {PATIENCE_SECONDS} seconds. Try again when it is done",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only. Make both writable",
    sqlite3.SQLITE_CANTOPEN: "it or its folder cannot be opened for writing. Check the path and its permissions",
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk failed or is full. Check the disk and its free space",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore it from a backup",
    sqlite3.SQLITE_NOTADB: files.NOT_A_STORE,
}
_SETTINGS = (
    "secure_delete = ON",
    "cell_size_check = ON",
    # On macOS, a plain fsync stops at the drive's own cache.
    "fullfsync = ON",
)
_open: "WeakSet[SqliteBackend]" = WeakSet()


class SqliteBackend:
    @forking.postponed()
    def __init__(self, path: str | os.PathLike[str], *, create: bool = True, read_only: bool = False) -> None:
        files.check_library()
        self._is_private = path == IN_MEMORY
        """Its one connection is all that there is of the database."""
        self.name = IN_MEMORY if self._is_private else str(files.prepare(path, create))
        self._is_writable = self._is_private or files.is_writable(Path(self.name))
        self._refusal = OPENED_TO_READ if read_only else None if self._is_writable else _CURES[sqlite3.SQLITE_READONLY]
        """Why it takes no writes."""
        self._index: MemoryIndex | None = None
        self._closed = False
        self._process, self._lock = os.getpid(), threading.RLock()
        self._connected: sqlite3.Connection | None = None
        self._inherited: list[sqlite3.Connection | None] = []
        _open.add(self)
        try:
            with self._exclusive():
                self._migrate(create or self._is_private)
        except BaseException:
            self.close()
            raise

    def execute(self, sql: str, parameters: Row = ()) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def execute_many(self, sql: str, rows: Iterable[Row]) -> None:
        self._connection.executemany(sql, rows)

    def take_turn(self, name: str) -> None:
        """A writer has the whole file already."""

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def write(
        self, *namespaces: Namespace, nested: bool = True, durable: bool = True, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        if self._refusal:
            raise self._failure(self._refusal)
        return self._transaction(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}", "BEGIN IMMEDIATE")

    def append(self, *, durable: bool = False) -> AbstractContextManager[Transaction]:
        return self.write(durable=durable)

    def delete_up_to(self, table: str, column: str, most: int, *, only: str = "TRUE") -> None:
        with self.write(durable=False):
            self.execute(f"DELETE FROM {table} WHERE {column} <= ? AND {only}", (most,))

    def search(self, transaction: Transaction, namespaces: Sequence[str], probe: Probe) -> list[Hit]:
        # It brings NumPy, which a process that only decides calls can do without.
        from heedful.backends.sqlite.memory_index import MemoryIndex

        self._index = self._index or MemoryIndex()
        return self._index.search(transaction, namespaces, probe)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        if self._is_private:
            with self.read():
                yield self
            return
        # A connection of its own leaves this one to the other threads.
        with self._exclusive():
            twin = SqliteBackend(self.name, create=False, read_only=True)
        # Closing ends the transaction. A COMMIT would fail once damage was met, and hide the report of it.
        # It may be read at leisure, as an export is, so it does not hold up a fork.
        with closing(twin), twin._explaining():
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
        if found := self._damage():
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
        with forking.postponed():
            self._leave_parent()
            with self._lock:
                self._closed = True
                self._disconnect()

    def prepare_for_fork(self) -> None:
        """SQLite keeps one record of a file's locks for each process. A child would believe its copy, and hold none."""
        if not self._is_private and self._process == os.getpid() and self._lock.acquire(blocking=False):
            try:
                if self._connected and not self._connected.in_transaction:
                    self._disconnect()
            finally:
                self._lock.release()

    @property
    def _connection(self) -> sqlite3.Connection:
        if self._connected is None:
            self._use(files.connect(self.name) if self._is_writable else files.connect_to_read(Path(self.name)))
        return cast(sqlite3.Connection, self._connected)

    def _use(self, connection: sqlite3.Connection) -> None:
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        self._disconnect()
        self._connected = connection

    def _disconnect(self) -> None:
        if self._connected:
            self._connected.close()
            self._connected = None

    def _leave_parent(self) -> None:
        if self._process != os.getpid():
            self._process, self._lock = os.getpid(), threading.RLock()
            if self._connected and not self._is_private:
                # It was in use at the fork, so it must be neither used nor closed.
                self._inherited.append(self._connected)
                self._connected = self._index = None

    def _migrate(self, create: bool) -> None:
        # Look before writing anything: the file may be somebody else's.
        with self.read():
            found = self._format()
            # An upgrade seals what it finds, so that must be sound.
            if 0 < found < migrations.FORMAT and self._damage():
                raise self._failure(_CURES[sqlite3.SQLITE_CORRUPT])
        if found == 0 and not (create and self._is_writable):
            raise self._failure(_CURES[sqlite3.SQLITE_READONLY] if create else files.EMPTY)
        if not self._refusal:
            self._wait_for("PRAGMA journal_mode = WAL")
        elif found < migrations.FORMAT:
            self._connection.backup(private := files.connect(""))
            self._use(private)
            self._is_private = True
        if found < migrations.FORMAT:
            with self._transaction("BEGIN IMMEDIATE"):
                migrations.migrate(self, self._format(), _TYPES)
                self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")

    def _format(self) -> int:
        if self.execute("PRAGMA application_id")[0][0] == _APPLICATION_ID:
            return migrations.read_format(self)
        if self.execute("SELECT 1 FROM sqlite_master LIMIT 1"):
            raise self._failure(_CURES[sqlite3.SQLITE_NOTADB])
        return 0

    def _damage(self) -> list[str]:
        try:
            return [row[0] for row in self.execute("PRAGMA integrity_check(10)") if row[0] != "ok"]
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_CORRUPT:
                raise
            return [str(error)]

    def _wait_for(self, pragma: str) -> None:
        """Run a pragma that reports a lock at once, where other statements wait for it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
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
        with forking.postponed(), self._explaining():
            self._leave_parent()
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
        except UnicodeDecodeError as error:
            # SQLite's complaint about a garbled schema quotes it.
            if not error.object.startswith((b"malformed database schema", b"no such ")):
                raise
            raise self._failure(_CURES[sqlite3.SQLITE_CORRUPT]) from None
        except sqlite3.Error as error:
            if str(error).startswith("Could not decode"):
                # The rest of that message is the text itself.
                raise self._failure(_CURES[sqlite3.SQLITE_CORRUPT]) from None
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise self._failure(_CURES.get(code, f"{error}. Run `heedful check` on it")) from error

    def _failure(self, cause_and_cure: str) -> StoreError:
        return files.failure(self.name, cause_and_cure)


def _prepare_for_fork() -> None:
    for backend in list(_open):
        backend.prepare_for_fork()


forking.prepare_with(_prepare_for_fork)
