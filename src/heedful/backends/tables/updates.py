"""The `updates` table, of which statement replaces which, and `unsettled`, of the revisions not yet compared."""

from collections.abc import Collection, Sequence
from dataclasses import astuple
from datetime import datetime

from heedful.backends.protocol import Row, Transaction, batches, decoding, marks
from heedful.core.checks import to_micros
from heedful.core.notes import Link
from heedful.core.search import Vectors

_COLUMNS = "earlier, sentence, sentences, later, later_sentence"


def add(transaction: Transaction, namespace: str, link: Link) -> bool:
    """Whether it is new."""
    sql = (
        f"INSERT INTO updates (namespace, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING later"
    )
    return bool(transaction.execute(sql, (namespace, *astuple(link))))


def _select(transaction: Transaction, condition: str, parameters: Row) -> list[Link]:
    sql = f"SELECT {_COLUMNS} FROM updates WHERE {condition} ORDER BY earlier, sentence, later"
    return [Link(*row) for row in transaction.execute(sql, parameters)]


def of_earlier(transaction: Transaction, keys: Collection[int]) -> list[Link]:
    return [link for some in batches(list(keys)) for link in _select(transaction, f"earlier IN ({marks(some)})", some)]


def of_later(transaction: Transaction, keys: Collection[int]) -> list[Link]:
    return [link for some in batches(list(keys)) for link in _select(transaction, f"later IN ({marks(some)})", some)]


def of_namespace(transaction: Transaction, namespace: str) -> list[Link]:
    return _select(transaction, "namespace = ?", (namespace,))


def undo(transaction: Transaction, key: int) -> None:
    transaction.execute("DELETE FROM updates WHERE earlier = ?", (key,))


def erase(transaction: Transaction, namespace: str, key: int) -> None:
    """What this revision replaced is from now on replaced by whatever replaced it."""
    onward = of_earlier(transaction, [key])
    for link in of_later(transaction, [key]) if onward else ():
        for joined in filter(None, map(link.then, onward)):
            add(transaction, namespace, joined)
    transaction.execute("DELETE FROM updates WHERE earlier = ? OR later = ?", (key, key))
    mark_settled(transaction, [key])


def mark_unsettled(transaction: Transaction, namespace: str, key: int) -> None:
    transaction.execute("INSERT INTO unsettled (key, namespace) VALUES (?, ?) ON CONFLICT DO NOTHING", (key, namespace))


def mark_settled(transaction: Transaction, keys: Sequence[int]) -> None:
    for some in batches(keys):
        transaction.execute(f"DELETE FROM unsettled WHERE key IN ({marks(some)})", some)


def unsettled(transaction: Transaction, keys: Sequence[int]) -> set[int]:
    found = (transaction.execute(f"SELECT key FROM unsettled WHERE key IN ({marks(b)})", b) for b in batches(keys))
    return {row[0] for rows in found for row in rows}


def unsettled_after(transaction: Transaction, key: int) -> list[Row]:
    """The namespace and key of each, by namespace."""
    return transaction.execute("SELECT namespace, key FROM unsettled WHERE key > ? ORDER BY namespace, key", (key,))


def last_key(transaction: Transaction) -> int:
    return int(transaction.execute("SELECT coalesce(max(key), 0) FROM notes")[0][0])


def vectors_of(transaction: Transaction, keys: Sequence[int]) -> dict[int, Vectors]:
    sql = "SELECT key, vectors, width FROM entries WHERE key IN ({})"
    return _unit([row for some in batches(keys) for row in transaction.execute(sql.format(marks(some)), some)])


def vectors_up_to(transaction: Transaction, namespace: str, key: int, count: int, now: datetime) -> dict[int, Vectors]:
    """Those of the last so many notes that were started by the time of this key, and have not lapsed."""
    rows = transaction.execute(
        "SELECT entries.key, vectors, width FROM notes JOIN entries ON entries.key = notes.key "
        "WHERE notes.namespace = ? AND notes.ordinal <= ? AND replaced_at IS NULL AND lapses > ? "
        "ORDER BY notes.ordinal DESC LIMIT ?",
        (namespace, key, to_micros(now), count),
    )
    return _unit(rows)


@decoding
def _unit(rows: Sequence[Row]) -> dict[int, Vectors]:
    import numpy as np

    if not rows:
        return {}
    width = rows[0][2]
    matrix = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(-1, width).astype(np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True).clip(1)
    ends = np.cumsum([len(row[1]) // width for row in rows]).tolist()
    return {row[0]: matrix[start:end] for row, start, end in zip(rows, [0, *ends], ends, strict=False)}
