"""The `namespaces` table: change stamps, by which caches follow every process's writes."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from heedful.backends.migrations import NAMESPACE_TABLES
from heedful.backends.protocol import Transaction, decoding, marks
from heedful.backends.tables import meta, reconciliations, seals
from heedful.core.namespaces import encode_namespace

_FLOOR = "stamp"
"""In `meta`: a stamp above those of every namespace that has been erased."""
_last_given = 0
_giving = threading.Lock()


class Version(NamedTuple):
    born: int
    """Differs once the namespace has been erased or reindexed: nothing cached from before holds."""
    changed: int
    rules_changed: int
    spans_changed: int


def current(transaction: Transaction, namespaces: Sequence[str]) -> dict[str, Version]:
    """The versions of those namespaces that have held a note."""
    rows = transaction.execute(
        "SELECT namespace, begun, changed, rules_changed, spans_changed FROM namespaces "
        f"WHERE namespace IN ({marks(namespaces)})",
        namespaces,
    )
    found = {row[0]: Version(*row[1:]) for row in rows}
    seals.verify_none(transaction, seals.STAMPS, [name for name in namespaces if name not in found])
    return found


def within(transaction: Transaction, namespace: Sequence[str]) -> list[str]:
    """This namespace and those nested in it, the oldest first. With no names, all of them."""
    start = encode_namespace(tuple(namespace)).removesuffix("]")
    # After a whole name comes a comma or a bracket, and after the opening bracket a quote. All sort before "^".
    rows = transaction.execute(
        "SELECT namespace FROM namespaces WHERE namespace > ? AND namespace < ? ORDER BY begun, namespace",
        (start, start + "^"),
    )
    return [row[0] for row in rows]


def next_stamp(transaction: Transaction, namespace: str) -> int:
    """Above any that this namespace has had, even before it was erased. Only its one writer may ask."""
    return _stamp_after(transaction, "WHERE namespace = ?", namespace)


@decoding
def _stamp_after(transaction: Transaction, among: str, *values: str) -> int:
    global _last_given
    sql = f"SELECT (SELECT value FROM meta WHERE name = '{_FLOOR}'), max(begun), max(changed) FROM namespaces {among}"
    stored = [int(one or 0) for one in transaction.execute(sql, values)[0]]
    with _giving:
        # Taken from the clock where it can be, so that a stamp which was rolled back is not given out again.
        _last_given = max(max(*stored, _last_given) + 1, time.time_ns() // 1000)
        return _last_given


def advance(transaction: Transaction, namespace: str, stamp: int, *, rules: bool, spans: bool) -> None:
    # Changes that were made inside these have a later stamp, and have been here first.
    stored, new = "namespaces.changed", "excluded.changed"
    changes = f"changed = CASE WHEN {stored} > {new} THEN {stored} ELSE {new} END"
    changes += ", rules_changed = excluded.changed" if rules else ""
    changes += ", spans_changed = excluded.changed" if spans else ""
    begun = transaction.execute(
        "INSERT INTO namespaces (namespace, begun, changed, rules_changed, spans_changed) VALUES (?, ?, ?, ?, ?) "
        f"ON CONFLICT (namespace) DO UPDATE SET {changes} RETURNING begun",
        (namespace, stamp, stamp, stamp, stamp),
    )[0][0]
    if begun == stamp:
        seals.renew(transaction, seals.STAMPS, namespace)


def renew_all(transaction: Transaction) -> None:
    transaction.execute("UPDATE namespaces SET begun = ?", (_stamp_after(transaction, ""),))


def erase_namespace(transaction: Transaction, namespace: str) -> None:
    stamp = next_stamp(transaction, namespace)
    reconciliations.delete_of_home(transaction, namespace)
    for table in NAMESPACE_TABLES:
        transaction.execute(f"DELETE FROM {table} WHERE namespace = ?", (namespace,))
    meta.raise_to(transaction, _FLOOR, stamp)
