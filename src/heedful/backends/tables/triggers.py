"""The `triggers` table, and the `advice` table of rules that may, or may not yet, be reduced to advice."""

import json

from heedful.backends.protocol import Row, Transaction, decoding
from heedful.backends.tables import seals
from heedful.core.actions import Action
from heedful.core.checks import from_micros, to_micros
from heedful.core.records import plain
from heedful.core.rules import Example, Trigger, TriggerKind

UPGRADED = ""
"""In `advice`, for a rule from format 1 that nobody has accepted as advice. An accepted one has its words' digest."""
_COLUMNS = "id, rule_id, kind, accepted_for, created_at, terms"
_TERMS = ("when", "tools", "level", "origin", "rule_level", "examples")


def put(transaction: Transaction, namespace: str, one: Trigger) -> None:
    terms = json.dumps({name: plain(getattr(one, name)) for name in _TERMS})
    with seals.keeping(transaction, namespace, one.rule_id, seals.TRIGGERS, seals.RULES):
        transaction.execute(
            f"INSERT INTO triggers (namespace, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (namespace, id) "
            "DO UPDATE SET accepted_for = excluded.accepted_for, terms = excluded.terms",
            (namespace, one.id, one.rule_id, one.kind.value, one.accepted_for, to_micros(one.created_at), terms),
        )


def of_namespace(transaction: Transaction, namespace: str) -> list[Trigger]:
    return [_decode(row) for row in seals.load(transaction, seals.TRIGGERS, namespace)]


def of_rule(transaction: Transaction, namespace: str, rule_id: str) -> list[Trigger]:
    return _select(transaction, "namespace = ? AND rule_id = ?", namespace, rule_id)


def get(transaction: Transaction, namespace: str, id: str) -> Trigger | None:
    return next(iter(_select(transaction, "namespace = ? AND id = ?", namespace, id)), None)


def delete(transaction: Transaction, namespace: str, id: str) -> None:
    if one := get(transaction, namespace, id):
        with seals.keeping(transaction, namespace, one.rule_id, seals.TRIGGERS, seals.RULES):
            transaction.execute("DELETE FROM triggers WHERE namespace = ? AND id = ?", (namespace, id))


def delete_of_rule(transaction: Transaction, namespace: str, rule_id: str) -> bool:
    where, values = "WHERE namespace = ? AND rule_id = ?", (namespace, rule_id)
    with seals.keeping(transaction, namespace, rule_id, seals.ADVICE, seals.TRIGGERS, seals.RULES):
        transaction.execute(f"DELETE FROM advice {where}", values)
        return bool(transaction.execute(f"DELETE FROM triggers {where} RETURNING id", values))


def advice(transaction: Transaction, namespace: str) -> dict[str, str]:
    return {row[0]: row[1] for row in seals.load(transaction, seals.ADVICE, namespace)}


def advice_of(transaction: Transaction, namespace: str, rule_id: str) -> str | None:
    sql = "SELECT accepted_for FROM advice WHERE namespace = ? AND rule_id = ?"
    return next((row[0] for row in transaction.execute(sql, (namespace, rule_id))), None)


def put_advice(transaction: Transaction, namespace: str, rule_id: str, accepted_for: str) -> None:
    with seals.keeping(transaction, namespace, rule_id, seals.ADVICE):
        transaction.execute(
            "INSERT INTO advice (namespace, rule_id, accepted_for) VALUES (?, ?, ?) "
            "ON CONFLICT (namespace, rule_id) DO UPDATE SET accepted_for = excluded.accepted_for",
            (namespace, rule_id, accepted_for),
        )


def _select(transaction: Transaction, condition: str, *values: str) -> list[Trigger]:
    rows = transaction.execute(f"SELECT {_COLUMNS} FROM triggers WHERE {condition} ORDER BY seq", values)
    return [_decode(row) for row in rows]


@decoding
def _decode(row: Row) -> Trigger:
    id, rule_id, kind, accepted_for, created_at, encoded = row
    terms = json.loads(encoded)
    terms |= {name: terms[name] and Action(terms[name]) for name in ("level", "rule_level")}
    terms |= {"tools": tuple(terms["tools"]), "examples": tuple(Example(**one) for one in terms["examples"])}
    return Trigger(
        id, rule_id, TriggerKind(kind), created_at=from_micros(created_at), accepted_for=accepted_for, **terms
    )
