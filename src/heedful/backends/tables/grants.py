"""The `grants` table, and the `spends` that count towards a grant's total."""

import json
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from heedful.backends.protocol import Row, Transaction, batches, decoding, marks
from heedful.backends.tables import seals
from heedful.core.calls import ActionType, Grant, Verdict
from heedful.core.checks import from_micros, optional_micros, optional_time, to_micros
from heedful.core.handles import random_id

_COLUMNS = "id, used, created_at, expires_at, revoked_at, terms"
_TERMS = (
    *("decision", "agent", "tool", "action_type", "resource", "recipient", "scope"),
    *("max_amount", "max_total", "period", "uses", "satisfies"),
)


@decoding
def _decode(row: Row) -> Grant:
    id, used, created_at, expires_at, revoked_at, encoded = row
    terms = json.loads(encoded)
    terms["decision"] = Verdict(terms["decision"])
    terms["action_type"] = terms["action_type"] and ActionType(terms["action_type"])
    terms["satisfies"] = tuple(terms["satisfies"])
    return Grant(
        id,
        used=used,
        created_at=from_micros(created_at),
        expires_at=optional_time(expires_at),
        revoked_at=optional_time(revoked_at),
        **terms,
    )


def add(transaction: Transaction, namespace: str, grant: Grant) -> None:
    terms = json.dumps({name: getattr(grant, name) for name in _TERMS})
    with seals.keeping(transaction, namespace, grant.id, seals.GRANTS):
        transaction.execute(
            f"INSERT INTO grants (namespace, {_COLUMNS}) VALUES (?, ?, 0, ?, ?, NULL, ?)",
            (namespace, grant.id, optional_micros(grant.created_at), optional_micros(grant.expires_at), terms),
        )
    _touch(transaction, namespace)


def revoke(transaction: Transaction, namespace: str, id: str, now: datetime) -> Grant | None:
    sql = f"UPDATE grants SET revoked_at = COALESCE(revoked_at, ?) WHERE namespace = ? AND id = ? RETURNING {_COLUMNS}"
    with seals.keeping(transaction, namespace, id, seals.GRANTS):
        rows = transaction.execute(sql, (to_micros(now), namespace, id))
    if not rows:
        return None
    _touch(transaction, namespace)
    return _decode(rows[0])


def of_namespace(transaction: Transaction, namespace: str) -> list[Grant]:
    return [_decode(row) for row in seals.load_at_once(transaction, seals.GRANTS, namespace)]


def versions(transaction: Transaction, namespaces: Sequence[str]) -> dict[str, str]:
    """For each namespace that has grants, a token that changes whenever one is added or revoked."""
    sql = f"SELECT namespace, token FROM grant_versions WHERE namespace IN ({marks(namespaces)})"
    found = {row[0]: row[1] for row in transaction.execute(sql, namespaces)}
    seals.verify_none(transaction, seals.GRANTS, [name for name in namespaces if name not in found])
    return found


def _touch(transaction: Transaction, namespace: str) -> None:
    transaction.execute(
        "INSERT INTO grant_versions (namespace, token) VALUES (?, ?) "
        "ON CONFLICT (namespace) DO UPDATE SET token = excluded.token",
        (namespace, random_id()),
    )


def used(transaction: Transaction, ids: Sequence[str]) -> dict[str, int]:
    return {
        id: count
        for batch in batches(ids)
        for id, count in transaction.execute(f"SELECT id, used FROM grants WHERE id IN ({marks(batch)})", batch)
    }


@decoding
def spent(transaction: Transaction, grant: Grant, now: datetime) -> Decimal:
    sql = "SELECT amount FROM spends WHERE grant_id = ? AND at > ?"
    return sum((Decimal(row[0]) for row in transaction.execute(sql, (grant.id, _period_start(grant, now)))), Decimal())


@decoding
def spend(transaction: Transaction, spent: Sequence[Grant], amount: float | None, now: datetime) -> None:
    # Sibling namespaces may be at the same rows, so all go through them in one order.
    sql = f"UPDATE grants SET used = used + 1 WHERE id = ? RETURNING namespace, {_COLUMNS}"
    counted = [row for id in sorted(grant.id for grant in spent) for row in transaction.execute(sql, (id,))]
    for namespace, id, count, *rest in sorted(counted, key=lambda row: row[0]):
        seals.replaced(transaction, seals.GRANTS, namespace, [(id, count - 1, *rest)], [(id, count, *rest)])
    for grant in (one for one in spent if one.max_total is not None):
        transaction.execute("DELETE FROM spends WHERE grant_id = ? AND at <= ?", (grant.id, _period_start(grant, now)))
        transaction.execute(
            "INSERT INTO spends (namespace, grant_id, at, amount) SELECT namespace, id, ?, ? FROM grants WHERE id = ?",
            (to_micros(now), str(amount), grant.id),
        )


def exists(transaction: Transaction, id: str) -> bool:
    """In any namespace."""
    return bool(transaction.execute("SELECT 1 FROM grants WHERE id = ?", (id,)))


def spends(transaction: Transaction, id: str) -> list[tuple[datetime, str]]:
    rows = transaction.execute("SELECT at, amount FROM spends WHERE grant_id = ? ORDER BY at, amount", (id,))
    return [(from_micros(at), amount) for at, amount in rows]


def restore(transaction: Transaction, namespace: str, grant: Grant, spent: Sequence[tuple[datetime, str]]) -> None:
    """Add a grant with all that has been used of it."""
    add(transaction, namespace, grant)
    sql = "UPDATE grants SET used = ?, revoked_at = ? WHERE id = ?"
    with seals.keeping(transaction, namespace, grant.id, seals.GRANTS):
        transaction.execute(sql, (grant.used, optional_micros(grant.revoked_at), grant.id))
    sql = "INSERT INTO spends (namespace, grant_id, at, amount) VALUES (?, ?, ?, ?)"
    transaction.execute_many(sql, [(namespace, grant.id, to_micros(at), amount) for at, amount in spent])


def _period_start(grant: Grant, now: datetime) -> int:
    return -(2**62) if grant.period is None else to_micros(now) - round(grant.period * 1_000_000)
