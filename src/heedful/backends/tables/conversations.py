"""The `conversations` table: masked calls and prompts, for hosts that have no process to keep them in."""

import json
from datetime import datetime
from typing import Any

from heedful.backends.protocol import Transaction, decoding
from heedful.core.checks import to_micros


def add(transaction: Transaction, namespace: str, id: str, kind: str, at: datetime, body: Any) -> None:
    transaction.execute(
        "INSERT INTO conversations (namespace, id, kind, at, body) VALUES (?, ?, ?, ?, ?)",
        (namespace, id, kind, to_micros(at), json.dumps(body)),
    )


@decoding
def of_kind(transaction: Transaction, namespace: str, id: str, kind: str, most: int) -> list[Any]:
    """The oldest first."""
    sql = "SELECT body FROM conversations WHERE namespace = ? AND id = ? AND kind = ? ORDER BY seq LIMIT ?"
    return [json.loads(body) for (body,) in transaction.execute(sql, (namespace, id, kind, most))]


def delete(transaction: Transaction, namespace: str, id: str, kind: str) -> None:
    transaction.execute("DELETE FROM conversations WHERE namespace = ? AND id = ? AND kind = ?", (namespace, id, kind))


def delete_idle(transaction: Transaction, namespace: str, since: datetime) -> None:
    """Whole conversations, so that none is left with only its end."""
    transaction.execute(
        "DELETE FROM conversations WHERE namespace = ? AND id IN "
        "(SELECT id FROM conversations WHERE namespace = ? GROUP BY id HAVING max(at) < ?)",
        (namespace, namespace, to_micros(since)),
    )


@decoding
def within(transaction: Transaction, namespace: str) -> list[tuple[int, Any]]:
    """Each row's key and body, in a namespace and its descendants."""
    stem = namespace.removesuffix("]") + ","
    sql = f"SELECT seq, body FROM conversations WHERE namespace = ? OR substr(namespace, 1, {len(stem)}) = ?"
    return [(seq, json.loads(body)) for seq, body in transaction.execute(sql, (namespace, stem))]


def rewrite(transaction: Transaction, seq: int, body: Any) -> None:
    transaction.execute("UPDATE conversations SET body = ? WHERE seq = ?", (json.dumps(body), seq))
