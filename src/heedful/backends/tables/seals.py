"""The `seals` table: for each namespace, a digest of each kind of row that a decision rests on.

A damaged page can hide a row, or change it, with no error from the database. So whoever loads these rows compares them
with their seal. A seal is the sum of its rows' hashes: a write adjusts it without reading the other rows, and so never
blesses damage in them. The hash and each part's columns are part of the store's format.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from heedful.backends.protocol import Row, Transaction, damaged, decoding, marks

WHOLE_STORE = ""
"""In place of a namespace."""
_MODULUS = 2**62


class Part(NamedTuple):
    name: str
    whole: str
    """Selects a namespace's rows. Every `?` is the namespace."""
    of_one: str = ""
    """Selects those of one note or grant, given the namespace and its id."""


def _table(name: str, columns: str, id: str, order: str) -> Part:
    select = f"SELECT {columns} FROM {name} WHERE namespace = ?"
    return Part(name, f"{select} ORDER BY {order}", f"{select} AND {id} = ?")


NOTE_COLUMNS = "notes.key, notes.ordinal, notes.namespace, notes.id, notes.digest, notes.replaced_at, notes.body"
_CUED = f"SELECT {NOTE_COLUMNS}, cue FROM cues JOIN notes ON notes.key = cues.key"

RULES = Part(
    "rules",
    f"SELECT {NOTE_COLUMNS} FROM notes WHERE key IN (SELECT key FROM cues WHERE namespace = ? UNION SELECT key "
    "FROM triggers JOIN notes ON notes.namespace = triggers.namespace AND notes.id = rule_id "
    "WHERE triggers.namespace = ?) ORDER BY key",
    f"SELECT {NOTE_COLUMNS} FROM notes WHERE namespace = ? AND id = ? "
    "AND (EXISTS (SELECT 1 FROM cues WHERE key = notes.key) "
    "OR EXISTS (SELECT 1 FROM triggers WHERE namespace = notes.namespace AND rule_id = notes.id))",
)
CUES = Part(
    "cues", f"{_CUED} WHERE cues.namespace = ? ORDER BY cues.key", f"{_CUED} WHERE notes.namespace = ? AND id = ?"
)
TRIGGERS = _table("triggers", "id, rule_id, kind, accepted_for, created_at, terms", "rule_id", "seq")
ADVICE = _table("advice", "rule_id, accepted_for", "rule_id", "rule_id")
GRANTS = _table("grants", "id, used, created_at, expires_at, revoked_at, terms", "id", "seq")
SPANS = _table(
    "spans", "handle, kinds, is_value, namespace, note_id, hold, source, value", "note_id", "handle, note_id"
)
STAMPS = Part("change stamps", "SELECT namespace FROM namespaces WHERE namespace = ?")
PATTERNS = Part("patterns", "SELECT value FROM meta WHERE name = 'teaching'")
_OF_A_NAMESPACE = (STAMPS, RULES, CUES, TRIGGERS, ADVICE, GRANTS, SPANS)


def load(transaction: Transaction, part: Part, namespace: str) -> list[Row]:
    """All of a part's rows, as they were written."""
    rows = _rows(transaction, part, namespace)
    if _digest(rows) != _seal(transaction, part, namespace):
        raise _broken(part)
    return rows


def load_at_once(transaction: Transaction, part: Part, namespace: str) -> list[Row]:
    """In one statement, for rows that another writer may change between two, as a sibling does a shared grant."""
    seal = "(SELECT digest FROM seals WHERE namespace = ? AND part = ?)"
    sql = part.whole.replace("SELECT", f"SELECT {seal},", 1)
    found = transaction.execute(sql, [namespace, part.name, *[namespace] * part.whole.count("?")])
    rows = [row[1:] for row in found]
    if _digest(rows) != (found[0][0] or 0 if found else _seal(transaction, part, namespace)):
        raise _broken(part)
    return rows


def verify(transaction: Transaction, namespace: str) -> None:
    for part in _OF_A_NAMESPACE:
        load(transaction, part, namespace)


def verify_none(transaction: Transaction, part: Part, namespaces: Sequence[str]) -> None:
    """These namespaces seem never to have had such rows, and so will not be loaded."""
    sql = f"SELECT 1 FROM seals WHERE namespace IN ({marks(namespaces)}) AND part = ?"
    if namespaces and transaction.execute(sql, (*namespaces, part.name)):
        raise _broken(part)


@contextmanager
def keeping(transaction: Transaction, namespace: str, id: str, *parts: Part) -> Iterator[None]:
    """Around a change to the rows of one note or grant. Do not nest two for the same part."""

    def digests() -> list[int]:
        return [_digest(transaction.execute(part.of_one, (namespace, id))) for part in parts]

    before = digests()
    yield
    for part, old, new in zip(parts, before, digests(), strict=True):
        _add(transaction, part, namespace, new - old)


def replaced(transaction: Transaction, part: Part, namespace: str, old: Iterable[Row], new: Iterable[Row]) -> None:
    """After a change whose rows are at hand."""
    _add(transaction, part, namespace, _digest(new) - _digest(old))


@decoding
def renew(transaction: Transaction, part: Part, namespace: str) -> None:
    """Seal the rows as they are."""
    change = _digest(_rows(transaction, part, namespace)) - _seal(transaction, part, namespace)
    _add(transaction, part, namespace, change)


def renew_all(transaction: Transaction) -> None:
    for part, namespace in _everywhere(transaction):
        renew(transaction, part, namespace)


def broken(transaction: Transaction) -> list[str]:
    """The names of the parts that differ from their seal in some namespace."""
    return sorted(
        {
            part.name
            for part, namespace in _everywhere(transaction)
            if _digest(_rows(transaction, part, namespace)) != _seal(transaction, part, namespace)
        }
    )


def _everywhere(transaction: Transaction) -> list[tuple[Part, str]]:
    sql = " UNION ".join(f"SELECT namespace FROM {table}" for table in ("namespaces", "grant_versions", "seals"))
    return [(PATTERNS, WHOLE_STORE), *((part, row[0]) for row in transaction.execute(sql) for part in _OF_A_NAMESPACE)]


def _rows(transaction: Transaction, part: Part, namespace: str) -> list[Row]:
    return transaction.execute(part.whole, [namespace] * part.whole.count("?"))


def _seal(transaction: Transaction, part: Part, namespace: str) -> int:
    rows = transaction.execute("SELECT digest FROM seals WHERE namespace = ? AND part = ?", (namespace, part.name))
    return rows[0][0] if rows else 0


def _add(transaction: Transaction, part: Part, namespace: str, change: int) -> None:
    if change % _MODULUS:
        transaction.execute(
            "INSERT INTO seals (namespace, part, digest) VALUES (?, ?, ?) "
            f"ON CONFLICT (namespace, part) DO UPDATE SET digest = (seals.digest + excluded.digest) % {_MODULUS}",
            (namespace, part.name, change % _MODULUS),
        )


def _digest(rows: Iterable[Row]) -> int:
    # Unlike `repr`, `ascii` does not depend on the Unicode tables of this Python.
    hashes = (hashlib.blake2b(ascii(tuple(row)).encode(), digest_size=8).digest() for row in rows)
    return sum(map(int.from_bytes, hashes)) % _MODULUS


def _broken(part: Part) -> Exception:
    return damaged(f"its {part.name} are not as they were written")
