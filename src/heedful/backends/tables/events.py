"""The `events` table: what happened to each note, and when."""

from datetime import datetime
from typing import NamedTuple

from heedful.backends.protocol import Transaction, decoding
from heedful.core.checks import from_micros, to_micros
from heedful.core.notes import EventKind, Source


class StoredEvent(NamedTuple):
    note_id: str
    key: int | None
    """The revision that was the latest after it. None where a note was contradicted before it was written."""
    kind: EventKind
    source: Source
    at: datetime
    written_at: datetime
    by: str | None = None


def add(transaction: Transaction, namespace: str, event: StoredEvent) -> None:
    note_id, key, kind, source, at, written_at, by = event
    transaction.execute(
        "INSERT INTO events (namespace, note_id, key, kind, source, at, written_at, by_id) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (namespace, note_id, key, kind.value, source.value, to_micros(at), to_micros(written_at), by),
    )


@decoding
def of_note(transaction: Transaction, namespace: str, note_id: str) -> list[StoredEvent]:
    rows = transaction.execute(
        "SELECT key, kind, source, at, written_at, by_id FROM events WHERE namespace = ? AND note_id = ? ORDER BY seq",
        (namespace, note_id),
    )
    return [
        StoredEvent(note_id, key, EventKind(kind), Source(source), from_micros(at), from_micros(written_at), by)
        for key, kind, source, at, written_at, by in rows
    ]


def delete(transaction: Transaction, namespace: str, note_id: str) -> None:
    transaction.execute("DELETE FROM events WHERE namespace = ? AND note_id = ?", (namespace, note_id))
