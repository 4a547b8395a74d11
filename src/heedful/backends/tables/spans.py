"""The `spans` table: the only place where withheld text is kept."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from heedful.backends.protocol import Row, Transaction, batches, decoding, marks
from heedful.backends.tables import containing, seals
from heedful.core.handles import Hold, Span
from heedful.core.namespaces import Namespace, decode_namespace, encode_namespace, lineage

_COLUMNS = "handle, kinds, is_value, namespace, note_id, hold, source, value"


@decoding
def _decode(row: Row) -> Span:
    handle, kinds, is_value, namespace, note_id, hold, source, value = row
    home = decode_namespace(namespace)
    return Span(handle, tuple(kinds.split()), bool(is_value), home, note_id, value, Hold(hold), source)


def _select(transaction: Transaction, condition: str, parameters: Row) -> list[Span]:
    return [_decode(row) for row in transaction.execute(f"SELECT {_COLUMNS} FROM spans WHERE {condition}", parameters)]


def by_handles(transaction: Transaction, namespaces: Sequence[str], handles: Collection[str]) -> dict[str, Span]:
    """Those of the handles that belong to these namespaces."""
    # The `||` keeps the planner to the handles' index, from which that of a namespace's spans would tempt it.
    condition = f"namespace || '' IN ({marks(namespaces)}) AND handle IN "
    found = (_select(transaction, f"{condition}({marks(b)})", [*namespaces, *b]) for b in batches(list(handles)))
    return one_for_each_handle(span for batch in found for span in batch)


def one_for_each_handle(spans: Iterable[Span]) -> dict[str, Span]:
    """As the note that found it has it, but with every kind that any note gives it."""
    merged: dict[str, Span] = {}
    for span in sorted(spans, key=lambda span: (span.hold is not Hold.FOUND, len(span.namespace), span.note_id)):
        if (first := merged.setdefault(span.handle, span)).kinds != span.kinds:
            merged[span.handle] = replace(first, kinds=tuple(dict.fromkeys(first.kinds + span.kinds)))
    return merged


def holding(transaction: Transaction, namespace: Namespace, values: Collection[str]) -> list[Span]:
    """The spans, here and in the namespaces inside, that may hold one of the values."""
    return list(map(_decode, containing.rows(transaction, "spans", "handle", _COLUMNS, namespace, values)))


def of_note(transaction: Transaction, namespace: str, note_id: str) -> list[Span]:
    return _select(transaction, "namespace = ? AND note_id = ?", (namespace, note_id))


def of_namespace(transaction: Transaction, namespace: str) -> list[Span]:
    return [_decode(row) for row in seals.load(transaction, seals.SPANS, namespace)]


def add(transaction: Transaction, namespace: str, spans: Sequence[Span]) -> None:
    sql = (
        f"INSERT INTO spans ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (handle, namespace, note_id) DO "
        "UPDATE SET kinds = excluded.kinds, is_value = excluded.is_value, hold = excluded.hold, "
        "source = excluded.source"
    )
    for note_id, own in groupby(spans, lambda span: span.note_id):
        rows = [
            (s.handle, " ".join(s.kinds), int(s.is_value), namespace, note_id, s.hold.value, str(s.source), s.value)
            for s in own
        ]
        with seals.keeping(transaction, namespace, note_id, seals.SPANS):
            transaction.execute_many(sql, rows)


def delete(transaction: Transaction, namespace: str, note_id: str) -> bool:
    """Delete a note's spans, and say whether it had any."""
    sql = f"DELETE FROM spans WHERE namespace = ? AND note_id = ? RETURNING {_COLUMNS}"
    deleted = transaction.execute(sql, (namespace, note_id))
    seals.replaced(transaction, seals.SPANS, namespace, deleted, ())
    return bool(deleted)


def is_free(transaction: Transaction, span: Span, namespace: Namespace) -> bool:
    """Whether a note of this namespace may use the span's handle: nobody has it, or it is this value's here."""
    others = _select(transaction, "handle = ? LIMIT 1", (span.handle,))
    visible = [encode_namespace(one) for one in lineage(namespace)]
    shared = by_handles(transaction, visible, [span.handle]).get(span.handle) if others else None
    return not others or (shared is not None and shared.value == span.value)
