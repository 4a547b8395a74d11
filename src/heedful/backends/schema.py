"""The current format's tables, read off the migrations, so that no second list can fall behind them."""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from functools import cache

from heedful.backends import migrations
from heedful.backends.protocol import Column, Table

_TYPES = {"key": "generated PRIMARY KEY", "integer": "whole", "real": "fraction", "blob": "bytes", "text": "words"}
_HOLDS = {"generated": int, "whole": int, "fraction": float, "bytes": bytes, "words": str}


@cache
def tables() -> tuple[Table, ...]:
    with closing(sqlite3.connect(":memory:")) as model:
        for _name, script in migrations.STEPS:
            model.executescript(script.format(**_TYPES))
        names = model.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid").fetchall()
        return tuple(_describe(model, name) for (name,) in names)


def missing(present: Collection[str], also: Collection[str] = ()) -> list[str]:
    """A sentence for each table or index that a database lacks."""
    wanted = [name for table in tables() for name in (table.name, *table.indexes)]
    return [f"The table or index {name} is missing." for name in (*wanted, *also) if name not in present]


def _describe(model: sqlite3.Connection, table: str) -> Table:
    columns = model.execute("SELECT name, type FROM pragma_table_info(?)", (table,)).fetchall()
    indexes = model.execute("SELECT name FROM pragma_index_list(?) WHERE origin = 'c'", (table,)).fetchall()
    return Table(
        table,
        tuple(Column(name, _HOLDS[kind]) for name, kind in columns),
        next((name for name, kind in columns if kind == "generated"), None),
        tuple(name for (name,) in indexes),
    )
