"""The `requests` table: what waits for a person, the answers that they have given, and what is yet to be announced."""

import json
from collections.abc import Iterator
from datetime import datetime

from heedful.backends.protocol import PAGE, Backend, Row, Transaction, decoding
from heedful.core.actions import Reason
from heedful.core.calls import ActionType, Operation, Request, Verdict
from heedful.core.checks import from_micros, optional_micros, to_micros
from heedful.core.namespaces import decode_namespace, encode_namespace, span_of

Span = tuple[str, str]
"""Some namespaces, as `span_of` gives them."""

_COLUMNS = "namespace, seq, id, status, created_at, expires_at, body"
_BODY = ("kind", "verdict", "tool", "agent", "arguments", "operation", "reasons")
_WAITING = "namespace BETWEEN ? AND ? AND status = 'pending' AND expires_at > ?"


def _select(transaction: Transaction, condition: str, *values: object) -> list[Request]:
    return [_decode(row) for row in transaction.execute(f"SELECT {_COLUMNS} FROM requests WHERE {condition}", values)]


@decoding
def _decode(row: Row) -> Request:
    namespace, seq, id, status, created_at, expires_at, encoded = row
    body = json.loads(encoded)
    operation = {name: tuple(value) if isinstance(value, list) else value for name, value in body["operation"].items()}
    body["operation"] = Operation(ActionType(operation.pop("action_type")), **operation)  # type: ignore[arg-type]
    body["reasons"] = tuple(Reason(**reason) for reason in body["reasons"])
    body["verdict"] = Verdict(body["verdict"])
    body |= {"created_at": from_micros(created_at), "expires_at": from_micros(expires_at)}
    return Request(id, status=status, namespace=decode_namespace(namespace), place=seq, **body)


def _body(request: Request) -> str:
    whole = request.to_dict()
    return json.dumps({name: whole[name] for name in _BODY})


def get(transaction: Transaction, among: Span, id: str, now: datetime) -> Request | None:
    found = _select(transaction, "id = ? AND namespace BETWEEN ? AND ? AND expires_at > ?", id, *among, to_micros(now))
    return next(iter(found), None)


def for_call(transaction: Transaction, namespace: str, fingerprint: str, now: datetime) -> list[Request]:
    """For exactly this call, the oldest first: its denials, and its pending request or unused approval."""
    condition = "namespace = ? AND fingerprint = ? AND expires_at > ? ORDER BY seq"
    return _select(transaction, condition, namespace, fingerprint, to_micros(now))


def pending(transaction: Transaction, among: Span, now: datetime, after: int) -> Iterator[Request]:
    """The oldest first, from the one after the place `after`."""
    sql = f"SELECT {_COLUMNS} FROM requests WHERE {_WAITING} AND seq > ? ORDER BY seq LIMIT {PAGE}"
    while rows := transaction.execute(sql, (*among, to_micros(now), after)):
        yield from map(_decode, rows)
        after = rows[-1][1]


def count_pending(transaction: Transaction, among: Span, now: datetime) -> dict[tuple[str, ...], int]:
    sql = f"SELECT namespace, count(*) FROM requests WHERE {_WAITING} GROUP BY namespace"
    return {decode_namespace(name): count for name, count in transaction.execute(sql, (*among, to_micros(now)))}


def within(transaction: Transaction, namespace: str) -> list[Request]:
    """Every request of a namespace and of its descendants, expired or not."""
    return _select(transaction, "namespace BETWEEN ? AND ?", *span_of(namespace, nested=True))


def add(transaction: Transaction, fingerprint: str, request: Request, webhook: str | None, due: datetime) -> int:
    """Gives its place. `webhook` names the receiver that is to be told of it, if its asker's process has one."""
    # Places rise in the order of commits throughout a tree, so that whoever pages through its queue misses none.
    transaction.take_turn(f"queue {request.namespace[0]}")
    times = map(to_micros, (request.created_at, request.expires_at, due))
    sql = (
        "INSERT INTO requests (namespace, fingerprint, webhook, kind, id, status, body, created_at, expires_at, "
        "announce_at, announce_tries) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0) RETURNING seq"
    )
    named = encode_namespace(request.namespace), fingerprint, webhook, request.kind, request.id
    return int(transaction.execute(sql, (*named, request.status, _body(request), *times))[0][0])


def renew(transaction: Transaction, request: Request) -> bool:
    """False if it has expired and been swept away since it was read."""
    sql = "UPDATE requests SET body = ?, expires_at = ? WHERE id = ? RETURNING id"
    return bool(transaction.execute(sql, (_body(request), to_micros(request.expires_at), request.id)))


def keep_newest(transaction: Transaction, namespace: str, kind: str, status: str, count: int) -> None:
    """Drop the oldest requests of this kind and status."""
    alike = "namespace = ? AND kind = ? AND status = ?"
    transaction.execute(
        f"DELETE FROM requests WHERE {alike} AND seq <= "
        f"(SELECT seq FROM requests WHERE {alike} ORDER BY seq DESC LIMIT 1 OFFSET {count})",
        (namespace, kind, status) * 2,
    )


def answer(transaction: Transaction, id: str, status: str, expires_at: datetime) -> bool:
    """False as for `renew`."""
    sql = "UPDATE requests SET status = ?, expires_at = ?, announce_at = NULL WHERE id = ? RETURNING id"
    return bool(transaction.execute(sql, (status, to_micros(expires_at), id)))


def next_to_announce(
    transaction: Transaction, webhook: str, adopted: Span, adopted_since: datetime, now: datetime
) -> tuple[Request, datetime, int] | None:
    """The request that is due soonest, with that time and the tries so far. Those `adopted` named no receiver."""
    rows = transaction.execute(
        f"SELECT announce_at, announce_tries, {_COLUMNS} FROM requests WHERE announce_at IS NOT NULL "
        "AND (webhook = ? OR webhook IS NULL AND namespace BETWEEN ? AND ? AND announce_at > ?) AND expires_at > ? "
        "ORDER BY announce_at LIMIT 1",
        (webhook, *adopted, to_micros(adopted_since), to_micros(now)),
    )
    return next(((_decode(row[2:]), from_micros(row[0]), row[1]) for row in rows), None)


def schedule(transaction: Transaction, id: str, webhook: str, due: datetime | None, tries: int) -> None:
    """Say when to announce a request next, if it still waits. None is never."""
    sql = "UPDATE requests SET webhook = ?, announce_at = ?, announce_tries = ? WHERE id = ? AND status = 'pending'"
    transaction.execute(sql, (webhook, optional_micros(due), tries, id))


def delete(transaction: Transaction, id: str) -> None:
    transaction.execute("DELETE FROM requests WHERE id = ?", (id,))


def delete_expired(backend: Backend, now: datetime) -> None:
    backend.delete_up_to("requests", "expires_at", to_micros(now))
