"""The `trail` table. It holds ids, codes and reasons, never a note's or a query's words, so `forget` can leave it."""

import json
from collections.abc import Mapping
from datetime import datetime

from heedful.backends.protocol import Transaction
from heedful.model.record import plain
from heedful.model.times import to_micros


def record(
    transaction: Transaction,
    namespace: str,
    at: datetime,
    event: str,
    *,
    subject: str | None = None,
    actor: str | None = None,
    outcome: str | None = None,
    detail: Mapping[str, object] | None = None,
) -> None:
    transaction.execute(
        "INSERT INTO trail (namespace, at, event, subject, actor, outcome, detail) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (namespace, to_micros(at), event, subject, plain(actor), plain(outcome), json.dumps(plain(detail or {}))),
    )
