"""The `imports` table: which file each note came from, and what that file last said of it."""

from typing import NamedTuple

from heedful.backends.protocol import Row, Transaction
from heedful.backends.tables import notes
from heedful.core.notes import Revision


class Claim(NamedTuple):
    namespace: str
    ordinal: int
    """The note's, which no later note with the same id can have."""
    target: str
    """The namespace that the file was imported into."""
    path: str
    digest: str
    """Of the text."""
    form: str
    """A digest of the whole record."""
    line: int | None = None
    removed: bool = False
    """A sync retracted the note, because it had left the file."""


_COLUMNS = ", ".join(Claim._fields)


def _select(transaction: Transaction, condition: str, parameters: Row) -> list[Claim]:
    rows = transaction.execute(f"SELECT {_COLUMNS} FROM imports WHERE {condition}", parameters)
    return [Claim._make((*row[:-1], bool(row[-1]))) for row in rows]


def put(transaction: Transaction, claim: Claim) -> None:
    transaction.execute(
        f"INSERT INTO imports ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (ordinal, target, path) "
        "DO UPDATE SET digest = excluded.digest, form = excluded.form, line = excluded.line, "
        "removed = excluded.removed",
        (*claim[:-1], int(claim.removed)),
    )


def delete(transaction: Transaction, claim: Claim) -> None:
    sql = "DELETE FROM imports WHERE ordinal = ? AND target = ? AND path = ?"
    transaction.execute(sql, (claim.ordinal, claim.target, claim.path))


def on_note(transaction: Transaction, ordinal: int) -> list[Claim]:
    return _select(transaction, "ordinal = ? ORDER BY target, path", (ordinal,))


def with_digest(transaction: Transaction, namespace: str, digest: str) -> list[Claim]:
    return _select(transaction, "namespace = ? AND digest = ? ORDER BY ordinal", (namespace, digest))


def page(transaction: Transaction, target: str, path: str, after: int, size: int) -> list[Claim]:
    condition = "target = ? AND path = ? AND removed = 0 AND ordinal > ? ORDER BY ordinal LIMIT ?"
    return _select(transaction, condition, (target, path, after, size))


def paths_under(transaction: Transaction, target: str, folder: str) -> list[str]:
    sql = "SELECT DISTINCT path FROM imports WHERE target = ? AND path > ? AND path < ? ORDER BY path"
    return [row[0] for row in transaction.execute(sql, (target, folder, f"{folder}\U0010ffff"))]


def note_of(transaction: Transaction, claim: Claim) -> Revision | None:
    rows = transaction.execute("SELECT id FROM notes WHERE key = ?", (claim.ordinal,))
    return notes.latest(transaction, [claim.namespace], rows[0][0]) if rows else None
