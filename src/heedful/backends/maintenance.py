"""Copying, backing up and checking a whole store, while it is in use."""

import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from heedful import backends
from heedful.backends import schema
from heedful.backends.postgres.address import is_meant_for_postgres
from heedful.backends.protocol import Backend, Row, Snapshot, Table, Transaction, marks
from heedful.backends.sqlite.backend import IN_MEMORY
from heedful.backends.sqlite.files import check_path
from heedful.backends.tables import notes, seals
from heedful.backends.tables.changes import lifetime
from heedful.core.errors import InputError, StoreError
from heedful.core.records import Check, Copy

Location = str | os.PathLike[str]
Progress = Callable[[int], None] | None


def copy(source: Backend, target: Location, progress: Progress) -> Copy:
    if is_meant_for_postgres(target) or _file(target).exists():
        return _copy(source, target, progress)
    return backup(source, target, progress)


def backup(source: Backend, target: Location, progress: Progress) -> Copy:
    """The file gets its name only once it is whole, so that one cut short cannot pass for a backup."""
    if is_meant_for_postgres(target):
        raise InputError("A backup is a file. To copy the store into Postgres, use `heedful copy`.")
    path = _file(target)
    try:
        _check_free(path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".heedful-partial-", dir=path.parent) as folder:
            partial = Path(folder, "store.db")
            copied = _copy(source, partial, progress)
            _check_free(path)
            partial.rename(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}. Choose a folder you can write to.") from None
    return replace(copied, target=str(path))


def check(backend: Backend) -> Check:
    with backend.snapshot() as snapshot:
        found = problems(snapshot)
        return Check(not found, 0 if found else _count_notes(snapshot), tuple(found))


def _copy(source: Backend, target: Location, progress: Progress) -> Copy:
    with closing(backends.connect(target)) as destination, source.snapshot() as snapshot:
        return Copy(destination.name, _count_notes(snapshot), copy_rows(snapshot, destination, progress))


def _count_notes(transaction: Transaction) -> int:
    return int(transaction.execute("SELECT count(*) FROM notes WHERE replaced_at IS NULL")[0][0])


def _file(target: Location) -> Path:
    if target == IN_MEMORY:
        raise InputError('A copy in ":memory:" would be lost at once. Name a file.')
    return check_path(target)


def _check_free(path: Path) -> None:
    # SQLite would replay a log that an earlier store left into the new file.
    for taken in (path, Path(f"{path}-wal"), Path(f"{path}-journal")):
        if os.path.lexists(taken):
            raise InputError(f"{taken} exists, and is never overwritten. Name a new file, or move that one away.")


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            # On macOS, that stops at the drive's own cache. Some of its file systems can do no more.
            with suppress(AttributeError, OSError):
                fcntl.fcntl(descriptor, getattr(fcntl, "F_FULLFSYNC"))  # noqa: B009
        finally:
            os.close(descriptor)


def copy_rows(source: Snapshot, target: Backend, progress: Callable[[int], None] | None) -> dict[str, int]:
    """All or nothing. Keys and the salt are kept, so handles, digests and approvals hold. Gives each table's rows."""
    copied = {table.name: 0 for table in schema.tables()}
    with target.write() as transaction:
        if not _is_unused(transaction):
            raise InputError(
                f"The store {target.name} is already in use, and a copy never merges or overwrites. Nothing was "
                "changed. Name a new file or ?schema=, or merge with `heedful export` and `heedful import`."
            )
        transaction.execute("DELETE FROM meta")
        for table in schema.tables():
            insert = f"INSERT INTO {table.name} ({table.column_list}) VALUES ({marks(table.columns)})"
            for page in source.pages(f"SELECT {table.column_list} FROM {table.name}"):
                transaction.execute_many(insert, page)
                copied[table.name] += len(page)
                if progress:
                    progress(sum(copied.values()))
            if table.key and (last := source.last_key(table)):
                target.continue_keys(transaction, table, last)
    return copied


def _is_unused(transaction: Transaction) -> bool:
    since_birth = {"meta": "WHERE name NOT IN ('format', 'salt')"}
    return not any(
        transaction.execute(f"SELECT 1 FROM {table.name} {since_birth.get(table.name, '')} LIMIT 1")
        for table in schema.tables()
    )


_NAMED = 5


class Expectations(NamedTuple):
    json_columns: tuple[str, ...] = ()
    needs: tuple[tuple[str, str], ...] = ()
    """Each is another table, in which every row of this one has a partner, and how that is found."""


_OF_A_NOTE = ("notes", "other.key = one.key AND other.namespace = one.namespace")
_OF_A_NOTE_ID = ("notes", "other.namespace = one.namespace AND other.id = one.note_id")
_OF_A_RULE = ("notes", "other.namespace = one.namespace AND other.id = one.rule_id")
_IN_NAMESPACE = "other.namespace = one.namespace"

EXPECTATIONS = {
    "meta": Expectations(),
    "namespaces": Expectations(("namespace",)),
    "notes": Expectations(
        needs=(
            ("entries", _OF_A_NOTE[1]),
            ("events", f"{_IN_NAMESPACE} AND other.note_id = one.id"),
        )
    ),
    "entries": Expectations(needs=(_OF_A_NOTE, ("namespaces", f"{_IN_NAMESPACE} AND other.changed >= one.changed"))),
    "erased": Expectations(),
    "cues": Expectations(needs=(_OF_A_NOTE,)),
    "facets": Expectations(needs=(_OF_A_NOTE,)),
    "spans": Expectations(needs=(_OF_A_NOTE_ID,)),
    "events": Expectations(needs=(("notes", "other.key = one.key"),)),
    "reconciliations": Expectations(("a_home", "b_home")),
    "imports": Expectations(("target",), (("notes", "other.key = one.ordinal"),)),
    "trail": Expectations(("detail",)),
    "grants": Expectations(("terms",), (("grant_versions", _IN_NAMESPACE),)),
    "grant_versions": Expectations(),
    "spends": Expectations(needs=(("grants", "other.id = one.grant_id"),)),
    "requests": Expectations(("body",)),
    "triggers": Expectations(("terms",), (_OF_A_RULE,)),
    "advice": Expectations(needs=(_OF_A_RULE,)),
    "conversations": Expectations(("body",)),
    "updates": Expectations(
        needs=tuple(("notes", f"{_IN_NAMESPACE} AND other.key = one.{end}") for end in ("earlier", "later"))
    ),
    "unsettled": Expectations(needs=(_OF_A_NOTE,)),
    "pins": Expectations(needs=(_OF_A_NOTE,)),
    "readings": Expectations(needs=(_OF_A_NOTE,)),
    "seals": Expectations(),
    "tokens": Expectations(("namespace", "clearance")),
}
# A note can be contradicted before it is written.
_EXEMPT = {"events": "one.key IS NULL"}


def problems(snapshot: Snapshot) -> list[str]:
    # Each stage relies on those before it.
    if found := snapshot.faults() or list(_unreadable(snapshot)):
        return found
    unsealed = (f"The {name} are not as they were written." for name in seals.broken(snapshot))
    return [*_unpartnered(snapshot), *_unsound_notes(snapshot), *unsealed]


def _unreadable(snapshot: Snapshot) -> Iterator[str]:
    for table in schema.tables():
        json_columns = EXPECTATIONS.get(table.name, Expectations()).json_columns
        pages = snapshot.pages(f"SELECT {table.column_list} FROM {table.name}")
        try:
            if bad := sum(not _is_readable(table, json_columns, row) for page in pages for row in page):
                yield f"The table {table.name} has a value that cannot be read in {bad:,} of its rows."
        except StoreError:
            yield f"The table {table.name} cannot be read to its end."


def _is_readable(table: Table, json_columns: tuple[str, ...], row: Row) -> bool:
    for column, value in zip(table.columns, row, strict=True):
        if value is not None and not isinstance(value, column.holds):
            return False
        if column.name in json_columns:
            try:
                json.loads(str(value))
            except ValueError:
                return False
    return True


def _unpartnered(snapshot: Snapshot) -> Iterator[str]:
    for table, expected in EXPECTATIONS.items():
        for other, partner in expected.needs:
            alone = snapshot.execute(
                f"SELECT count(*) FROM {table} one WHERE NOT ({_EXEMPT.get(table, 'FALSE')}) "
                f"AND NOT EXISTS (SELECT 1 FROM {other} other WHERE {partner})"
            )[0][0]
            if alone:
                yield f"The table {table} has no match in {other} for {alone:,} of its rows."


def _unsound_notes(snapshot: Snapshot) -> Iterator[str]:
    handles = {row[0] for page in snapshot.pages("SELECT handle FROM spans") for row in page}
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for page in snapshot.pages(
        f"SELECT {notes.COLUMNS}, since, lapses, replaced, is_rule, cues.key, length(vectors), width "
        "FROM notes JOIN entries ON entries.key = notes.key LEFT JOIN cues ON cues.key = notes.key"
    ):
        for row in page:
            for fault in _faults_of(row, handles):
                found[fault][row[3]] = None
    for (note_id,) in snapshot.execute(
        "SELECT id FROM notes GROUP BY namespace, id HAVING count(*) - count(replaced_at) <> 1"
    ):
        found["without exactly one latest revision"][note_id] = None
    for fault, ids in found.items():
        more = f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else ""
        yield f"Notes {fault}: {', '.join(list(ids)[:_NAMED])}{more}."


def _faults_of(row: Row, handles: set[str]) -> Iterator[str]:
    since, lapses, replaced, is_rule, cue, size, width = row[-7:]
    try:
        revision = notes.decode(row)
    except StoreError:
        yield "that cannot be read"
        return
    if (since, lapses, replaced) != lifetime(revision) or width < 1 or size < width or size % width:
        yield "whose index entry is wrong"
    if not bool(is_rule) == (cue is not None) == (revision.level is not None):
        yield "that are rules in one table and not in another"
    if any(span.handle not in handles for span in revision.withheld):
        yield "whose withheld text is lost"
