"""The `trail` table. It holds ids, codes and reasons, never a note's or a query's words, so `forget` can leave it."""

import json
from collections.abc import Mapping
from datetime import datetime

from heedful.backends.protocol import Backend, Transaction, decoding
from heedful.core.checks import from_micros, to_micros
from heedful.core.namespaces import decode_namespace, span_of
from heedful.core.records import TrailEntry, plain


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


@decoding
def latest(
    transaction: Transaction,
    namespace: str,
    equal: Mapping[str, str],
    since: datetime | None,
    before: int,
    limit: int,
    *,
    nested: bool = False,
    about: str | None = None,
) -> list[TrailEntry]:
    """The newest first. `equal` holds the wanted value of some columns; `about` is a name anywhere in an entry."""
    conditions, values = "".join(f" AND {column} = ?" for column in equal), [*equal.values()]
    if about is not None:
        # Unlike LIKE, this minds case in both databases. In JSON a whole value follows a space or opens a list.
        conditions += " AND (subject = ? OR actor = ? OR replace(replace(detail, ?, ''), ?, '') != detail)"
        values += [about, about, f" {json.dumps(about)}", f"[{json.dumps(about)}"]
    among, names = ("BETWEEN ? AND ?", span_of(namespace, nested=True)) if nested else ("= ?", (namespace,))
    rows = transaction.execute(
        "SELECT seq, at, event, subject, actor, outcome, detail, namespace FROM trail "
        f"WHERE namespace {among} AND at >= ? AND seq < ?{conditions} ORDER BY seq DESC LIMIT ?",
        (*names, -(2**62) if since is None else to_micros(since), before, *values, limit),
    )
    return [
        TrailEntry(seq, from_micros(at), event, subject, actor, outcome, json.loads(detail), decode_namespace(home))
        for seq, at, event, subject, actor, outcome, detail, home in rows
    ]


def tools_called(transaction: Transaction, namespace: str) -> set[str]:
    """In this namespace and those nested in it."""
    start = namespace.removesuffix("]")
    sql = "SELECT DISTINCT subject FROM trail WHERE namespace > ? AND namespace < ? AND event = 'authorize'"
    return {row[0] for row in transaction.execute(sql, (start, f"{start}^"))}


def delete_before(backend: Backend, moment: datetime) -> None:
    backend.delete_up_to("trail", "at", to_micros(moment) - 1)
