"""The `tokens` table. It holds each secret's hash, never the secret."""

import json
from datetime import datetime

from heedful.backends.protocol import Row, Transaction, decoding, marks
from heedful.core.checks import from_micros, optional_micros, optional_time, to_micros
from heedful.core.namespaces import decode_namespace, encode_namespace
from heedful.core.tokens import Role, Token

_COLUMNS = "id, name, role, namespace, clearance, created_at, expires_at, revoked_at, nested"


def add(transaction: Transaction, token: Token, digest: str) -> None:
    times = to_micros(token.created_at), optional_micros(token.expires_at), None
    home, clearance = encode_namespace(token.namespace), json.dumps(token.clearance)
    row = (digest, token.id, token.name, token.role.value, home, clearance, *times, int(token.nested))
    transaction.execute(f"INSERT INTO tokens (digest, {_COLUMNS}) VALUES ({marks(row)})", row)


def with_digest(transaction: Transaction, digest: str) -> Token | None:
    return next(iter(_select(transaction, "digest = ?", digest)), None)


def get(transaction: Transaction, namespace: str, id: str) -> Token | None:
    return next(iter(_select(transaction, "namespace = ? AND id = ?", namespace, id)), None)


def listed(transaction: Transaction, namespace: str | None) -> list[Token]:
    """One namespace's, or with None every namespace's, the oldest first."""
    return _select(transaction, "TRUE") if namespace is None else _select(transaction, "namespace = ?", namespace)


def revoke(transaction: Transaction, id: str, now: datetime) -> None:
    transaction.execute("UPDATE tokens SET revoked_at = ? WHERE id = ?", (to_micros(now), id))


def _select(transaction: Transaction, condition: str, *values: str) -> list[Token]:
    rows = transaction.execute(f"SELECT {_COLUMNS} FROM tokens WHERE {condition} ORDER BY seq", values)
    return [_decode(row) for row in rows]


@decoding
def _decode(row: Row) -> Token:
    id, name, role, namespace, clearance, created_at, expires_at, revoked_at, nested = row
    times = from_micros(created_at), optional_time(expires_at), optional_time(revoked_at)
    return Token(id, name, Role(role), decode_namespace(namespace), tuple(json.loads(clearance)), *times, bool(nested))
