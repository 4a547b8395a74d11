"""The `namespaces` table: change stamps, by which caches follow every process's writes."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from heedful.backends.migrations import NAMESPACE_TABLES
from heedful.backends.protocol import Transaction, decoding, marks
from heedful.backends.tables import meta, reconciliations, seals
from heedful.core.namespaces import encode_namespace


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


@decoding
def next_stamp(transaction: Transaction) -> int:
    # Taken from the clock where it can be, so that a stamp which was rolled back is not given out again.
    stamp = max(int(meta.get(transaction, "stamp") or 0) + 1, time.time_ns() // 1000)
    meta.put(transaction, "stamp", str(stamp))
    return stamp


def advance(transaction: Transaction, namespace: str, stamp: int, *, rules: bool, spans: bool) -> None:
    changes = "changed = excluded.changed"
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
    transaction.execute("UPDATE namespaces SET begun = ?", (next_stamp(transaction),))


def erase_namespace(transaction: Transaction, namespace: str) -> None:
    reconciliations.delete_of_home(transaction, namespace)
    for table in NAMESPACE_TABLES:
        transaction.execute(f"DELETE FROM {table} WHERE namespace = ?", (namespace,))
