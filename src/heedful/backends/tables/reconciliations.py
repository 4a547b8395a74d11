"""The `reconciliations` table. How one resolves depends on the moment, so that is never stored."""

from collections.abc import Sequence
from typing import NamedTuple

from heedful.backends.protocol import Row, Transaction, decoding, marks
from heedful.core.checks import from_micros, to_micros
from heedful.core.frames import Reconciliation, Relationship
from heedful.core.notes import Source

_COLUMNS = "id, a, b, relationship, authority, at, resolves, source, a_home, b_home"
_NAMES_NOTE = "((a_home = ? AND a = ?) OR (b_home = ? AND b = ?))"


class Stored(NamedTuple):
    """With each note's own namespace, since either may be an ancestor's."""

    record: Reconciliation
    a_home: str
    b_home: str


def add(transaction: Transaction, namespace: str, stored: Stored) -> None:
    one, *homes = stored
    said = (one.id, one.a, one.b, one.relationship.value, one.authority, to_micros(one.at), int(one.resolves))
    row = (namespace, *said, one.source.value, *homes)
    transaction.execute(f"INSERT INTO reconciliations (namespace, {_COLUMNS}) VALUES ({marks(row)})", row)


def exists(transaction: Transaction, namespaces: Sequence[str], reconciliation_id: str) -> bool:
    return bool(_select(transaction, namespaces, "AND id = ?", (reconciliation_id,)))


def of_namespaces(transaction: Transaction, namespaces: Sequence[str]) -> list[Stored]:
    return _select(transaction, namespaces, "", ())


def of_note(transaction: Transaction, namespaces: Sequence[str], home: str, note_id: str) -> list[Stored]:
    # One query for each end, as a planner would rather walk the namespace than join two indexes.
    ends = (_select(transaction, namespaces, f"AND {end}_home = ? AND {end} = ?", (home, note_id)) for end in "ab")
    return _by_id([stored for found in ends for stored in found])


def delete_of_note(transaction: Transaction, home: str, note_id: str) -> None:
    """Those of descendant namespaces too, or a new note with this id would inherit them."""
    transaction.execute(f"DELETE FROM reconciliations WHERE {_NAMES_NOTE}", (home, note_id) * 2)


def delete_of_home(transaction: Transaction, home: str) -> None:
    transaction.execute("DELETE FROM reconciliations WHERE a_home = ? OR b_home = ?", (home, home))


def _select(transaction: Transaction, namespaces: Sequence[str], condition: str, parameters: Row) -> list[Stored]:
    sql = f"SELECT {_COLUMNS} FROM reconciliations WHERE namespace IN ({marks(namespaces)}) {condition}"
    return _by_id([_decode(row) for row in transaction.execute(sql, (*namespaces, *parameters))])


def _by_id(found: list[Stored]) -> list[Stored]:
    return sorted(found, key=lambda stored: stored.record.id)


@decoding
def _decode(row: Row) -> Stored:
    record_id, a, b, relationship, authority, at, resolves, source, *homes = row
    kind, moment = Relationship(relationship), from_micros(at)
    return Stored(Reconciliation(record_id, a, b, kind, authority, moment, bool(resolves), Source(source)), *homes)
