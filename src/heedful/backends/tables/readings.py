"""What the reader made of notes: `readings`, any of which can be dropped and made again, and rules' `cues`."""

from collections.abc import Collection

from heedful.backends.protocol import Backend, Transaction, batches, marks
from heedful.backends.tables import seals
from heedful.core.namespaces import encode_namespace
from heedful.core.notes import Revision


def put(transaction: Transaction, revision: Revision, reading: bytes) -> None:
    """A text can be worked out from its states, so a note with anything withheld has none."""
    if reading and not revision.withheld:
        transaction.execute(
            "INSERT INTO readings (key, namespace, is_rule, reading) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (key) DO UPDATE SET reading = excluded.reading",
            (revision.key, encode_namespace(revision.namespace), int(revision.level is not None), reading),
        )


def by_keys(transaction: Transaction, keys: Collection[int]) -> dict[int, bytes]:
    sql = "SELECT key, reading FROM readings WHERE key IN ({})"
    rows = (row for some in batches(list(keys)) for row in transaction.execute(sql.format(marks(some)), some))
    return {key: reading for key, reading in rows if isinstance(reading, bytes)}


def replace_cue(transaction: Transaction, rule: Revision, stale: bytes, cue: bytes) -> None:
    """Unless it has changed since it was read. The rule means what it did, so no other process need load it again."""
    with seals.keeping(transaction, encode_namespace(rule.namespace), rule.id, seals.CUES):
        transaction.execute("UPDATE cues SET cue = ? WHERE key = ? AND cue = ?", (cue, rule.key, stale))


def delete(transaction: Transaction, key: int) -> None:
    transaction.execute("DELETE FROM readings WHERE key = ?", (key,))


def delete_up_to(backend: Backend, key: int) -> None:
    """In every namespace. Rules keep theirs."""
    backend.delete_up_to("readings", "key", key, only="is_rule = 0")
