"""A store as one schema of a Postgres database. Any number of processes can share it."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from decimal import Decimal
from functools import lru_cache, partial
from itertools import count
from typing import Any

import psycopg
from psycopg.adapt import Buffer, Loader
from psycopg.conninfo import conninfo_to_dict

from heedful.backends import migrations, schema
from heedful.backends.postgres import failures, layout, locks
from heedful.backends.postgres.address import Address, malformed
from heedful.backends.postgres.locks import TRAIL_ONLY, Lock, Reach
from heedful.backends.postgres.pool import Connection, Pool
from heedful.backends.postgres.search import Search
from heedful.backends.postgres.shelves import Shelves
from heedful.backends.protocol import OPENED_TO_READ, PAGE, Row, Table, Transaction, unscrubbed
from heedful.backends.tables import versions
from heedful.core.errors import StoreError
from heedful.core.namespaces import Namespace
from heedful.core.search import Hit, Probe

_POOL_SIZE = 10
_PATIENCE_SECONDS = 60
_LEAST_PGVECTOR = (0, 8)
# A URL can override these. Without them, a server that vanishes holds a call up for many minutes.
_CONNECTION_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "fallback_application_name": "heedful",
}
_BUSY = "another writer is at that namespace. Try again when it is done"
_WAIT_FOR_DISK = (
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)


class PostgresBackend:
    """Every setting and lock lasts for one transaction, so a pooler such as PgBouncer can stand in between."""

    def __init__(self, address: Address, *, create: bool = True, read_only: bool = False) -> None:
        self.name = address.name
        self._address = address
        self._read_only = read_only
        self._path = f'"{address.schema}"'
        self._search = Search()
        self._shelves = Shelves()
        self._thread = threading.local()
        self._pool = Pool(partial(_connect, address), _POOL_SIZE, _PATIENCE_SECONDS)
        try:
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Transaction]:
        outer = getattr(self._thread, "transaction", None)
        return self._part_of(outer) if outer else self._reading()

    def write(
        self, *namespaces: Namespace, nested: bool = True, durable: bool = True, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        # READ COMMITTED, so that what follows a lock sees all that its last holder wrote.
        return self._writing("READ COMMITTED", Reach.of(namespaces, nested), durable=durable, wait=wait)

    def append(self, *, durable: bool = False) -> AbstractContextManager[Transaction]:
        # With no lock, only a snapshot keeps sealed rows and their seal in step. An insert never conflicts with it.
        return self._writing("REPEATABLE READ", TRAIL_ONLY, durable=durable)

    def delete_up_to(self, table: str, column: str, most: int, *, only: str = "TRUE") -> None:
        # It waits for no row, so it can be in no deadlock.
        due = f"FROM {table} WHERE {column} <= $1 AND {only}"
        with self._writing("READ COMMITTED", TRAIL_ONLY, durable=False) as transaction:
            transaction.execute(
                f"DELETE {due} AND ctid = ANY(ARRAY(SELECT ctid {due} FOR UPDATE SKIP LOCKED))", (most,)
            )

    def snapshot(self) -> AbstractContextManager["_Transaction"]:
        return self._reading("SET LOCAL enable_seqscan = on")

    def search(self, transaction: Transaction, namespaces: Sequence[str], probe: Probe) -> list[Hit]:
        current = versions.current(transaction, namespaces)
        # What a write sees may yet be rolled back, so it stays out of memory.
        hits = None if self._thread.transaction.reach else self._shelves.hits(transaction, current, probe)
        return self._search.hits(transaction, current, probe) if hits is None else hits

    def continue_keys(self, transaction: Transaction, table: Table, last: int) -> None:
        transaction.execute("SELECT setval(pg_get_serial_sequence(?, ?), ?)", (table.name, table.key, last))

    def scrub(self) -> None:
        # Vacuuming the search indexes means reading all of them, so that is left to the server. They hold no text.
        tables = ", ".join(f'"{self._address.schema}".{one.name}' for one in schema.tables() if one.name != "entries")
        try:
            with self._explaining(), self._pool.connection(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {tables}"):
                pass
        except StoreError as error:
            raise unscrubbed(error) from None

    def close(self) -> None:
        self._pool.close()

    def _migrate(self, create: bool) -> None:
        with self.read() as transaction:
            self._check_usage(transaction)
            found = self._format(transaction)
            if found == 0 and not create:
                raise StoreError(
                    f"There is no store at {self._address.name}. Check the URL, or start one with `heedful add`."
                )
            if found < migrations.FORMAT and self._read_only:
                raise self._failure("it has an older format. Open it once without read_only, which upgrades it")
            encoding = transaction.execute("SHOW server_encoding")[0][0]
            if encoding != "UTF8":
                raise self._failure("its database cannot hold every script. Use one made with ENCODING 'UTF8'")
            pgvector = self._pgvector(transaction)
        self._path += f", {pgvector or self._install_pgvector()}"
        if found < migrations.FORMAT:
            with self.write() as transaction:
                # Another server may have done it while this one waited for the lock.
                if (found := self._format(transaction)) < migrations.FORMAT:
                    if not transaction.execute("SELECT 1 FROM pg_namespace WHERE nspname = ?", (self._address.schema,)):
                        transaction.execute(f'CREATE SCHEMA "{self._address.schema}"')
                    layout.migrate(transaction, found)

    def _check_usage(self, transaction: Transaction) -> None:
        """Postgres passes over a schema that the role may not use, and then says that what is in it does not exist."""
        for name, role, is_own in transaction.execute(
            "SELECT quote_ident(nspname), quote_ident(current_user), nspname = ? FROM pg_namespace "
            "WHERE (nspname = ? OR oid IN (SELECT extnamespace FROM pg_extension WHERE extname = 'vector')) "
            "AND NOT has_schema_privilege(oid, 'USAGE')",
            (self._address.schema,) * 2,
        ):
            raise self._failure(
                f"this role may not use the schema {name}, where {'the store' if is_own else 'pgvector'} is. "
                f"Have its owner run GRANT USAGE ON SCHEMA {name} TO {role}"
            )

    def _format(self, transaction: Transaction) -> int:
        rows = transaction.execute(
            "SELECT relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE nspname = ?",
            (self._address.schema,),
        )
        names = {row[0] for row in rows}
        if {"meta", "namespaces"} <= names:
            return migrations.read_format(transaction)
        if names:
            raise self._failure("its schema holds tables that are not a store's. Name another with ?schema=NAME")
        return 0

    def _pgvector(self, transaction: Transaction) -> str | None:
        """The schema that the extension is in, if it is installed."""
        rows = transaction.execute(
            "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'"
        )
        if rows and tuple(map(int, re.findall(r"\d+", rows[0][1]))) < _LEAST_PGVECTOR:
            raise self._failure("it needs pgvector 0.8 or later. Install that, and run ALTER EXTENSION vector UPDATE")
        return str(rows[0][0]) if rows else None

    def _install_pgvector(self) -> str | None:
        with self._transaction("READ COMMITTED", locks.waiting_for(Lock("pgvector")), reach=TRAIL_ONLY) as transaction:
            if not transaction.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
                raise self._failure("its server lacks the pgvector extension. Install pgvector 0.8 or later there")
            try:
                transaction.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
            except (psycopg.errors.InsufficientPrivilege, psycopg.errors.InvalidSchemaName):
                raise self._failure("it needs pgvector. Have a superuser run CREATE EXTENSION vector there") from None
            self._check_usage(transaction)
            return self._pgvector(transaction)

    def _reading(self, *first: str) -> AbstractContextManager["_Transaction"]:
        return self._transaction("REPEATABLE READ READ ONLY", *first, reach=None)

    def _writing(
        self, isolation: str, reach: Reach, *, durable: bool, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        if self._read_only:
            raise self._failure(OPENED_TO_READ)
        outer = getattr(self._thread, "transaction", None)
        if outer and outer.reach:
            if outer.reach.covers(reach):
                return self._part_of(outer)
            if not wait:
                raise self._failure(_BUSY)
            # Taking more locks now would be out of order.
            raise RuntimeError("A write inside another may change only what the outer one has named.")
        commit = _WAIT_FOR_DISK if durable else "SET LOCAL synchronous_commit = off"
        needed = reach.locks(self._address.schema)
        if wait:
            return self._transaction(isolation, commit, *map(locks.waiting_for, needed), reach=reach)
        return self._if_free(self._transaction(isolation, commit, reach=reach), needed)

    @contextmanager
    def _if_free(self, write: AbstractContextManager[Transaction], needed: Sequence[Lock]) -> Iterator[Transaction]:
        with write as transaction:
            if not transaction.execute(locks.trying(needed))[0][0]:
                raise self._failure(_BUSY)
            yield transaction

    @contextmanager
    def _transaction(self, isolation: str, *first: str, reach: Reach | None) -> Iterator["_Transaction"]:
        begin = (
            f"BEGIN ISOLATION LEVEL {isolation}",
            f"SET LOCAL search_path = {self._path}",
            f"SET LOCAL lock_timeout = '{_PATIENCE_SECONDS}s'",
            # Every query has an index, and a plan made while a table was small must hold as one transaction fills it.
            "SET LOCAL enable_seqscan = off",
            "SET LOCAL jit = off",
            *first,
        )
        outer = getattr(self._thread, "transaction", None)
        with self._explaining(), self._pool.connection("; ".join(begin)) as connection:
            self._thread.transaction = transaction = _Transaction(connection, self._address.schema, reach)
            try:
                yield transaction
            finally:
                self._thread.transaction = outer
            if reach:
                self._commit(connection)

    def _commit(self, connection: Connection) -> None:
        try:
            outcome = connection.execute("COMMIT").statusmessage
        except psycopg.Error:
            if connection.broken:
                raise failures.in_doubt(self._address) from None
            raise
        if outcome != "COMMIT":
            raise self._failure("a statement failed, so the server rolled the change back. Run `heedful check` on it")

    @contextmanager
    def _part_of(self, outer: "_Transaction") -> Iterator[Transaction]:
        with self._explaining():
            outer.execute("SAVEPOINT part")
            try:
                yield outer
            except BaseException:
                with suppress(psycopg.Error):
                    outer.execute("ROLLBACK TO part; RELEASE part")
                raise
            outer.execute("RELEASE part")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            # Not chained: the driver's error may quote a row or the URL.
            raise failures.explain(self._address, error) from None

    def _failure(self, cause_and_cure: str) -> StoreError:
        return failures.failure(self._address, cause_and_cure)


class _Transaction:
    def __init__(self, connection: Connection, schema: str, reach: Reach | None) -> None:
        self.reach = reach
        """None in a read."""
        self._schema = schema
        self._cursor = psycopg.RawCursor(connection)

    def execute(self, sql: str, parameters: Row = ()) -> list[Row]:
        self._cursor.execute(_numbered(sql), _values(parameters) or None)
        return [] if self._cursor.rownumber is None else self._cursor.fetchall()

    def execute_many(self, sql: str, rows: Iterable[Row]) -> None:
        self._cursor.executemany(_numbered(sql), map(_values, rows))

    def take_turn(self, name: str) -> None:
        if self.reach:
            self.execute(locks.waiting_for(locks.turn(self._schema, name)))

    def pages(self, sql: str) -> Iterator[list[Row]]:
        self.execute(f"DECLARE pages NO SCROLL CURSOR FOR {sql}")
        while page := self.execute(f"FETCH {PAGE} FROM pages"):
            yield page
        self.execute("CLOSE pages")

    def last_key(self, table: Table) -> int:
        sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(?, ?)::regclass)"
        return int(self.execute(sql, (table.name, table.key))[0][0] or 0)

    def faults(self) -> list[str]:
        return layout.faults(self)


class _NumberLoader(Loader):
    """Postgres sums integers as decimals, where SQLite gives an int."""

    def load(self, data: Buffer) -> int | float:
        number = Decimal(bytes(data).decode())
        return int(number) if number == number.to_integral_value() else float(number)


def _connect(address: Address) -> Connection:
    try:
        options: dict[str, Any] = _CONNECTION_DEFAULTS | conninfo_to_dict(address.url) | {"client_encoding": "UTF8"}
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
    except (psycopg.ProgrammingError, UnicodeError):
        known = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
        raise address.unknown_option(known) or malformed() from None
    connection.adapters.register_loader("numeric", _NumberLoader)
    return connection


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> str:
    """With $1, $2 and so on for each `?` outside a string."""
    numbers = count(1)
    return re.sub(r"'[^']*'|\?", lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)


def _values(row: Row) -> list[Any]:
    return [int(value) if isinstance(value, bool) else value for value in row]
