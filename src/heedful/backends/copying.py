"""Copying every row of one store into another, whichever back ends they have."""

from collections.abc import Callable

from heedful.backends import schema
from heedful.backends.protocol import Backend, Snapshot, Transaction, marks
from heedful.model.errors import InputError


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
