"""The `requests` table: what waits for a person, and the approvals that they have given."""

import json
from datetime import datetime

from heedful.backends.protocol import Row, Transaction
from heedful.core.actions import Reason
from heedful.core.calls import ActionType, Operation, Request, Verdict
from heedful.core.checks import from_micros, to_micros
from heedful.core.namespaces import Namespace, decode_namespace

_COLUMNS = "id, status, created_at, expires_at, body"
_BODY = ("kind", "verdict", "tool", "agent", "arguments", "operation", "reasons")


def _select(transaction: Transaction, namespace: str, now: datetime, condition: str, value: str) -> list[Request]:
    rows = transaction.execute(
        f"SELECT {_COLUMNS} FROM requests WHERE namespace = ? AND expires_at > ? AND {condition} ORDER BY seq",
        (namespace, to_micros(now), value),
    )
    return [_decode(row) for row in rows]


def _decode(row: Row) -> Request:
    id, status, created_at, expires_at, encoded = row
    body = json.loads(encoded)
    operation = {name: tuple(value) if isinstance(value, list) else value for name, value in body["operation"].items()}
    body["operation"] = Operation(ActionType(operation.pop("action_type")), **operation)  # type: ignore[arg-type]
    body["reasons"] = tuple(Reason(**reason) for reason in body["reasons"])
    body["verdict"] = Verdict(body["verdict"])
    return Request(id, status=status, created_at=from_micros(created_at), expires_at=from_micros(expires_at), **body)


def get(transaction: Transaction, namespace: str, id: str, now: datetime) -> Request | None:
    return next(iter(_select(transaction, namespace, now, "id = ?", id)), None)


def for_call(transaction: Transaction, namespace: str, fingerprint: str, now: datetime) -> Request | None:
    """The pending request or the unused approval for exactly this call."""
    return next(iter(_select(transaction, namespace, now, "fingerprint = ?", fingerprint)), None)


def pending(transaction: Transaction, namespace: str, now: datetime) -> list[Request]:
    return _select(transaction, namespace, now, "status = ?", "pending")


def within(transaction: Transaction, namespace: str) -> list[tuple[Namespace, Request]]:
    """Every request of a namespace and of its descendants, expired or not, after its own namespace."""
    stem = namespace.removesuffix("]") + ","
    sql = f"SELECT namespace, {_COLUMNS} FROM requests WHERE namespace = ? OR substr(namespace, 1, {len(stem)}) = ?"
    return [(decode_namespace(row[0]), _decode(row[1:])) for row in transaction.execute(sql, (namespace, stem))]


def add(transaction: Transaction, namespace: str, fingerprint: str, request: Request) -> None:
    whole = request.to_dict()
    body = json.dumps({name: whole[name] for name in _BODY})
    times = to_micros(request.created_at), to_micros(request.expires_at)
    transaction.execute(
        f"INSERT INTO requests (namespace, fingerprint, kind, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (namespace, fingerprint, request.kind, request.id, request.status, *times, body),
    )


def keep_newest(transaction: Transaction, namespace: str, kind: str, count: int) -> None:
    """Drop the oldest pending requests of this kind. Approvals stay."""
    waiting = "namespace = ? AND kind = ? AND status = 'pending'"
    transaction.execute(
        f"DELETE FROM requests WHERE {waiting} AND seq <= "
        f"(SELECT seq FROM requests WHERE {waiting} ORDER BY seq DESC LIMIT 1 OFFSET {count})",
        (namespace, kind) * 2,
    )


def approve(transaction: Transaction, id: str, expires_at: datetime) -> None:
    sql = "UPDATE requests SET status = 'approved', expires_at = ? WHERE id = ?"
    transaction.execute(sql, (to_micros(expires_at), id))


def delete(transaction: Transaction, id: str) -> None:
    transaction.execute("DELETE FROM requests WHERE id = ?", (id,))


def delete_expired(transaction: Transaction, now: datetime) -> None:
    transaction.execute("DELETE FROM requests WHERE expires_at <= ?", (to_micros(now),))
