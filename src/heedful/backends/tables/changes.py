"""Changing notes. Every change goes through `Changes`, so that rows, index entries and stamps move together."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from heedful.backends.protocol import Transaction
from heedful.backends.tables import events, notes, readings, reconciliations, seals, spans, triggers, updates, versions
from heedful.core.checks import optional_micros, to_micros
from heedful.core.filters import facets
from heedful.core.frames import MAIN_PROJECT
from heedful.core.handles import Span
from heedful.core.labels import is_archived
from heedful.core.notes import Revision
from heedful.core.search import Entry, StoredVectors

NEVER = 2**62
NO_THREAD = 0


class Changes:
    """The changes to one namespace within one write transaction."""

    def __init__(self, transaction: Transaction, namespace: str) -> None:
        self.transaction = transaction
        self.namespace = namespace
        self.stamp = versions.next_stamp(transaction, namespace)
        self.touched_rules = False
        self.touched_spans = False

    def add(self, revision: Revision, entry: Entry) -> Revision:
        """Store a new revision, and give it back with its key. An ordinal of 0 starts a note."""
        # A new note that is no rule is under no seal, and most are such.
        with self._sealed(revision) if revision.ordinal or entry.cue is not None else nullcontext():
            return self._add(revision, entry)

    def save(self, revision: Revision, entry: Entry | None = None) -> None:
        """Overwrite a revision. Pass its entry if its text, findings, labels or metadata changed."""
        with self._sealed(revision):
            self._save(revision, entry)

    def _sealed(self, revision: Revision) -> AbstractContextManager[None]:
        return seals.keeping(self.transaction, self.namespace, revision.id, seals.RULES, seals.CUES)

    def _add(self, revision: Revision, entry: Entry) -> Revision:
        execute = self.transaction.execute
        key = execute(
            "INSERT INTO notes (ordinal, namespace, id, digest, project, replaced_at, body) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING key",
            (
                revision.ordinal,
                self.namespace,
                revision.id,
                revision.digest,
                revision.project or MAIN_PROJECT,
                optional_micros(revision.replaced_at),
                notes.encode(revision),
            ),
        )[0][0]
        if not revision.ordinal:
            execute("UPDATE notes SET ordinal = key WHERE key = ?", (key,))
        revision = replace(revision, key=key, ordinal=revision.ordinal or key)
        self._index(revision, entry)
        updates.mark_unsettled(self.transaction, self.namespace, key)
        return revision

    def _save(self, revision: Revision, entry: Entry | None) -> None:
        self.transaction.execute(
            "UPDATE notes SET replaced_at = ?, body = ? WHERE key = ?",
            (optional_micros(revision.replaced_at), notes.encode(revision), revision.key),
        )
        # A note that is no rule can have triggers too.
        self.touched_rules |= bool(triggers.of_rule(self.transaction, self.namespace, revision.id))
        if entry:
            self._unindex(revision.key)
            self._index(revision, entry)
            return
        self.touched_rules |= revision.level is not None
        if revision.withheld:
            readings.delete(self.transaction, revision.key)
        self.transaction.execute(
            "UPDATE entries SET changed = ?, since = ?, lapses = ?, replaced = ? WHERE key = ?",
            (self.stamp, *lifetime(revision), revision.key),
        )

    def erase(self, revisions: list[Revision]) -> None:
        """Delete a note, given all of its revisions."""
        with self._sealed(revisions[0]):
            for revision in revisions:
                self._unindex(revision.key)
                updates.erase(self.transaction, self.namespace, revision.key)
                self.transaction.execute("DELETE FROM notes WHERE key = ?", (revision.key,))
                self.transaction.execute(
                    "INSERT INTO erased (key, namespace, changed) VALUES (?, ?, ?)",
                    (revision.key, self.namespace, self.stamp),
                )
        self.transaction.execute("DELETE FROM imports WHERE ordinal = ?", (revisions[0].ordinal,))
        events.delete(self.transaction, self.namespace, revisions[0].id)
        reconciliations.delete_of_note(self.transaction, self.namespace, revisions[0].id)
        self.touched_rules |= triggers.delete_of_rule(self.transaction, self.namespace, revisions[0].id)
        self.replace_spans(revisions[0].id, [])

    def add_spans(self, new: list[Span]) -> None:
        if new:
            spans.add(self.transaction, self.namespace, new)
            self.touched_spans = True

    def replace_spans(self, note_id: str, kept: list[Span]) -> None:
        self.touched_spans |= spans.delete(self.transaction, self.namespace, note_id)
        self.add_spans(kept)

    def _index(self, revision: Revision, entry: Entry) -> None:
        self.transaction.execute(
            "INSERT INTO entries (key, namespace, changed, ordinal, thread, since, lapses, replaced, is_rule, terms, "
            "vectors, width) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                revision.key,
                self.namespace,
                self.stamp,
                revision.ordinal,
                _thread_number(revision.thread),
                *lifetime(revision),
                int(revision.level is not None),
                entry.terms.astype("<u4").tobytes(),
                entry.vectors.tobytes(),
                entry.vectors.shape[1],
            ),
        )
        if entry.cue is not None:
            self.touched_rules = True
            sql = "INSERT INTO cues (key, namespace, cue) VALUES (?, ?, ?)"
            self.transaction.execute(sql, (revision.key, self.namespace, entry.cue))
        readings.put(self.transaction, revision, entry.reading)
        if revision.is_pinned:
            sql = "INSERT INTO pins (key, namespace, by_hand) VALUES (?, ?, ?)"
            self.transaction.execute(sql, (revision.key, self.namespace, int(bool(revision.pinned))))
        own = {name: value for name in ("thread", "project") if (value := getattr(revision, name))}
        if rows := [(revision.key, self.namespace, f.name, f.value, f.number) for f in facets(own | revision.metadata)]:
            sql = "INSERT INTO facets (key, namespace, name, value, number) VALUES (?, ?, ?, ?, ?)"
            self.transaction.execute_many(sql, rows)

    def _unindex(self, key: int) -> None:
        self.transaction.execute("DELETE FROM entries WHERE key = ?", (key,))
        self.transaction.execute("DELETE FROM facets WHERE key = ?", (key,))
        self.transaction.execute("DELETE FROM pins WHERE key = ?", (key,))
        readings.delete(self.transaction, key)
        self.touched_rules |= bool(self.transaction.execute("DELETE FROM cues WHERE key = ? RETURNING key", (key,)))


@contextmanager
def changing(transaction: Transaction, namespace: str) -> Iterator[Changes]:
    changes = Changes(transaction, namespace)
    yield changes
    versions.advance(transaction, namespace, changes.stamp, rules=changes.touched_rules, spans=changes.touched_spans)


def replace_vectors(transaction: Transaction, vectors: dict[int, StoredVectors]) -> None:
    """Give entries of any namespace another embedder's vectors, by key."""
    rows = [(passages.tobytes(), passages.shape[1], key) for key, passages in vectors.items()]
    transaction.execute_many("UPDATE entries SET vectors = ?, width = ? WHERE key = ?", rows)
    versions.renew_all(transaction)


def lifetime(revision: Revision) -> tuple[int, int, int]:
    """`since`, `lapses` and `replaced`: the numbers by which an index does what `Moment.sees` does."""
    lapses, replaced = (NEVER if end is None else to_micros(end) for end in (revision.lapses_at, revision.replaced_at))
    return to_micros(revision.since), -NEVER if revision.held or is_archived(revision.labels) else lapses, replaced


def _thread_number(thread: str | None) -> int:
    if thread is None:
        return NO_THREAD
    return int.from_bytes(hashlib.blake2b(thread.encode(), digest_size=7).digest()) + 1
