"""The `spans` table: the only place where withheld text is kept."""

from collections.abc import Collection, Sequence

from heedful.backends.protocol import Row, Transaction, batches, marks
from heedful.core.handles import Span
from heedful.core.namespaces import decode_namespace


def _select(transaction: Transaction, condition: str, parameters: Row) -> list[Span]:
    sql = f"SELECT handle, kinds, is_value, namespace, note_id, value FROM spans WHERE {condition}"
    return [
        Span(handle, tuple(kinds.split()), bool(is_value), decode_namespace(namespace), note_id, value)
        for handle, kinds, is_value, namespace, note_id, value in transaction.execute(sql, parameters)
    ]


def by_handles(transaction: Transaction, namespaces: Sequence[str], handles: Collection[str]) -> dict[str, Span]:
    """Those of the handles that belong to these namespaces."""
    visible = [decode_namespace(namespace) for namespace in namespaces] if handles else []
    found = (_select(transaction, f"handle IN ({marks(batch)})", batch) for batch in batches(list(handles)))
    return {span.handle: span for batch in found for span in batch if span.namespace in visible}


def of_note(transaction: Transaction, namespace: str, note_id: str) -> list[Span]:
    return _select(transaction, "namespace = ? AND note_id = ?", (namespace, note_id))


def of_namespace(transaction: Transaction, namespace: str) -> list[Span]:
    return _select(transaction, "namespace = ? ORDER BY handle", (namespace,))


def add(transaction: Transaction, namespace: str, spans: Sequence[Span]) -> None:
    transaction.execute_many(
        "INSERT INTO spans (handle, namespace, note_id, kinds, is_value, value) VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (handle) DO UPDATE SET kinds = excluded.kinds, is_value = excluded.is_value",
        [(s.handle, namespace, s.note_id, " ".join(s.kinds), int(s.is_value), s.value) for s in spans],
    )


def delete(transaction: Transaction, namespace: str, note_id: str) -> bool:
    """Delete a note's spans, and say whether it had any."""
    sql = "DELETE FROM spans WHERE namespace = ? AND note_id = ? RETURNING handle"
    return bool(transaction.execute(sql, (namespace, note_id)))


def exists(transaction: Transaction, handle: str) -> bool:
    """In any namespace."""
    return bool(transaction.execute("SELECT 1 FROM spans WHERE handle = ?", (handle,)))
