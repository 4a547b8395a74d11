"""The `requests` table: what waits for a person, and the approvals that they have given."""

import json
from datetime import datetime

from heedful.backends.protocol import Row, Transaction
from heedful.model.actions import Reason
from heedful.model.decisions import Request, Verdict
from heedful.model.operations import ActionType, Operation
from heedful.model.times import from_micros, to_micros

_BODY = ("verdict", "tool", "agent", "arguments", "operation", "reasons")


def _select(transaction: Transaction, namespace: str, now: datetime, condition: str, value: str) -> list[Request]:
    rows = transaction.execute(
        "SELECT id, status, created_at, expires_at, body FROM requests "
        f"WHERE namespace = ? AND expires_at > ? AND {condition} ORDER BY seq",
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
    return Request(id, status, created_at=from_micros(created_at), expires_at=from_micros(expires_at), **body)


def get(transaction: Transaction, namespace: str, id: str, now: datetime) -> Request | None:
    return next(iter(_select(transaction, namespace, now, "id = ?", id)), None)


def for_call(transaction: Transaction, namespace: str, fingerprint: str, now: datetime) -> Request | None:
    """The pending request or the unused approval for exactly this call."""
    condition = "status IN ('pending', 'approved') AND fingerprint = ?"
    return next(iter(_select(transaction, namespace, now, condition, fingerprint)), None)


def pending(transaction: Transaction, namespace: str, now: datetime) -> list[Request]:
    return _select(transaction, namespace, now, "status = ?", "pending")


def put(transaction: Transaction, namespace: str, fingerprint: str, request: Request) -> None:
    whole = request.to_dict()
    times = to_micros(request.created_at), to_micros(request.expires_at)
    transaction.execute(
        "INSERT INTO requests (id, namespace, fingerprint, status, created_at, expires_at, body) "
        "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body",
        (request.id, namespace, fingerprint, request.status, *times, json.dumps({n: whole[n] for n in _BODY})),
    )


def approve(transaction: Transaction, id: str, expires_at: datetime) -> None:
    sql = "UPDATE requests SET status = 'approved', expires_at = ? WHERE id = ?"
    transaction.execute(sql, (to_micros(expires_at), id))


def delete(transaction: Transaction, id: str) -> None:
    transaction.execute("DELETE FROM requests WHERE id = ?", (id,))


def delete_expired(transaction: Transaction, namespace: str, now: datetime) -> None:
    transaction.execute("DELETE FROM requests WHERE namespace = ? AND expires_at <= ?", (namespace, to_micros(now)))
