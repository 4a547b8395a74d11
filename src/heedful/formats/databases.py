"""The SQLite files of mem0 and LangGraph, read without touching them."""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from heedful.core.errors import InputError
from heedful.core.imports import Item, Loose, Notice, Place
from heedful.formats import fields, peers
from heedful.formats.dates import Dates
from heedful.formats.json_values import check_nesting
from heedful.formats.options import MAX_RECORD, Options
from heedful.secrets.mask import fields_in

MAGIC = b"SQLite format 3\0"
_MEM0, _LANGGRAPH = "mem0 history", "LangGraph store"


@contextmanager
def _opened(path: Path, name: str) -> Iterator[sqlite3.Connection]:
    with ExitStack() as stack:
        # Even a reader makes files beside a database that has a log, so it reads a copy of the two.
        logs = [log for end in ("-wal", "-journal") if (log := Path(f"{path.resolve()}{end}")).exists()]
        address = f"{path.resolve().as_uri()}?immutable=1"
        if logs:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for part in (path.resolve(), *logs):
                shutil.copyfile(part, folder / part.name)
            address = (folder / path.resolve().name).as_uri()
        try:
            connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4 * MAX_RECORD)
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield connection
        except sqlite3.Error as error:
            raise InputError(f"{name} cannot be read ({error}). Use a backup, or dump it as JSON.") from None


def _columns(connection: sqlite3.Connection, table: str) -> set[str]:
    return {row[0] for row in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def name_of_format(path: Path, name: str) -> str:
    with _opened(path, name) as connection:
        if {"memory_id", "old_memory", "new_memory", "event"} <= _columns(connection, "history"):
            return _MEM0
        if {"prefix", "key", "value"} <= _columns(connection, "store"):
            return _LANGGRAPH
        if connection.execute("PRAGMA application_id").fetchone()[0] == int.from_bytes(b"heed"):
            raise InputError(f"{name} is a heedful store. Write it out with `heedful export`, and pass that file.")
    raise InputError(f"{name} is neither mem0's history.db nor a LangGraph store. Dump its notes as JSON or CSV.")


def read(path: Path, name: str, kind: str) -> Iterator[Item | Notice]:
    with _opened(path, name) as connection:
        yield from (_mem0 if kind == _MEM0 else _langgraph)(connection, name, Dates(None, tuple))


def strings(path: Path, name: str) -> Iterator[Loose]:
    """Each text in each table. One that is JSON gives its strings."""
    with _opened(path, name) as connection:
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
        for (table,) in connection.execute(listed).fetchall():
            quoted = table.replace('"', '""')
            for row in map(dict, connection.execute(f'SELECT * FROM "{quoted}"')):
                for column, cell in row.items():
                    yield from (Loose(Place(name, id=table), *one) for one in _strings_of(column, cell))


def _strings_of(column: str, cell: object) -> list[tuple[str, str]]:
    if not isinstance(cell, str | bytes):
        return []
    try:
        return list(fields_in(json.loads(cell), column))
    except (ValueError, RecursionError):
        return [(column, _text(cell))]


def _mem0(connection: sqlite3.Connection, name: str, dates: Dates) -> Iterator[Item | Notice]:
    rows = connection.execute(
        "SELECT *, rowid = max(rowid) OVER notes AS is_last, last_value(event) OVER notes AS last_event, "
        "lag(new_memory) OVER notes AS text_before FROM history WINDOW notes AS (PARTITION BY memory_id ORDER BY rowid "
        "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) ORDER BY rowid"
    )
    any_live = False
    for row in map(dict, rows):
        place = Place(name, id=str(row["memory_id"]))
        gone = "deleted, but still in the file" if row["last_event"] == "DELETE" else "replaced, but still in the file"
        if row["old_memory"] and row["old_memory"] != row["text_before"]:
            yield Item(place, _text(row["old_memory"]), aside=gone)
        if row["new_memory"] and row["is_last"] and row["event"] != "DELETE":
            record = {key: row.get(key) for key in ("updated_at", "created_at", "actor_id", "role")}
            yield fields.item(
                place, record | {"id": place.id, "text": _text(row["new_memory"])}, "text", Options(), dates
            )
            any_live = True
        elif row["new_memory"]:
            yield Item(place, _text(row["new_memory"]), aside=gone)
    if {"id", "content"} <= _columns(connection, "messages"):
        for message_id, content in connection.execute("SELECT id, content FROM messages ORDER BY rowid"):
            yield Item(Place(name, id=str(message_id)), _text(content), aside="a raw message")
    if any_live:
        yield Notice(
            name,
            "mem0's history says neither whose a memory is nor whether it has expired, so expired ones "
            "are read as live. A get_all dump says both.",
        )


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else "" if value is None else str(value)


def _langgraph(connection: sqlite3.Connection, name: str, dates: Dates) -> Iterator[Item]:
    for row in map(dict, connection.execute("SELECT * FROM store ORDER BY rowid")):
        place, owner = Place(name, id=str(row["key"])), str(row["prefix"]).split(".")
        try:
            value = json.loads(row["value"])
        except (ValueError, TypeError, RecursionError):
            value = None
        check_nesting(value, name, 1)
        if isinstance(value, dict):
            yield from peers.langgraph(place, row | {"namespace": owner, "value": value}, dates)
        else:
            damage = "Its value is not a JSON object. Mend or delete it."
            yield replace(Item(place, _text(row["value"]), damage=damage), owner=tuple(owner))
