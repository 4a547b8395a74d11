"""A store's own kinds and patterns, as one JSON value in `meta`. This is part of the store's format."""

import json

from heedful.backends.protocol import Transaction
from heedful.backends.tables import meta, seals
from heedful.core.teaching import Kind, Pattern, Teaching


def get(transaction: Transaction) -> Teaching:
    rows = seals.load(transaction, seals.PATTERNS, seals.WHOLE_STORE)
    stored = json.loads(rows[0][0]) if rows else {}
    return Teaching(
        tuple(Kind(*row) for row in stored.get("kinds", ())), tuple(Pattern(*row) for row in stored.get("patterns", ()))
    )


def put(transaction: Transaction, teaching: Teaching) -> None:
    stored = {
        "kinds": [[kind.name, kind.description] for kind in teaching.kinds],
        "patterns": [[one.name, one.regex, one.kind, one.prose] for one in teaching.patterns],
    }
    meta.put(transaction, "teaching", json.dumps(stored))
    seals.renew(transaction, seals.PATTERNS, seals.WHOLE_STORE)


def kinds_withheld(transaction: Transaction) -> set[str]:
    """The kinds of every namespace's spans."""
    return {kind for (kinds,) in transaction.execute("SELECT DISTINCT kinds FROM spans") for kind in kinds.split()}
