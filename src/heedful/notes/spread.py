"""Carrying a value that one note withholds to every other note that holds it, in its namespace and those inside."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from heedful.backends.protocol import Transaction, batches
from heedful.backends.tables import notes, spans, trail, versions
from heedful.backends.tables.changes import changing
from heedful.core.handles import Hold, Span
from heedful.core.namespaces import Namespace, encode_namespace, lineage
from heedful.core.notes import Revision
from heedful.core.scope import Scope
from heedful.core.search import Entry
from heedful.notes import index
from heedful.notes.index import Indexable
from heedful.notes.readmit import outgrown, readmit
from heedful.secrets.known import Known, Listing, Secret, is_distinctive


class Spread:
    """What one transaction knows to be secret. It `learn`s from each note that is stored, and must `finish`.

    Earlier notes are searched once, at the end, however many values there are.
    """

    def __init__(self) -> None:
        self._listings: dict[Namespace, tuple[Listing, Listing]] = {}
        """As stored, which every thread shares, and as learned since."""
        self._news: defaultdict[Namespace, set[str]] = defaultdict(set)
        self._unindexed: dict[int, Indexable] = {}
        self._made: dict[Indexable, Entry] = {}
        self._has_masked = False
        self.remasked: list[tuple[list[Revision], list[Revision]]] = []
        """Each other note that was changed: its revisions before, and after."""

    def known(self, scope: Scope, transaction: Transaction) -> Known:
        """Ask before the namespace's spans are changed, or the cache would keep what may yet be rolled back."""
        line = lineage(scope.namespace)[::-1]
        if missing := {encode_namespace(one): one for one in line if one not in self._listings}:
            current = versions.current(transaction, list(missing))
            for name, namespace in missing.items():
                stored = _stored(scope, transaction, name, current[name]) if name in current else Listing()
                self._listings[namespace] = stored, Listing()
        return Known([listing for one in line for listing in self._listings[one]])

    def learn(self, scope: Scope, transaction: Transaction, withheld: Iterable[Span]) -> None:
        known = self.known(scope, transaction)
        for span in withheld:
            before = known.get(span.value)
            self._listings[scope.namespace][1].add(span)
            after = known.get(span.value)
            if after and (not before or (before.kinds, before.source) != (after.kinds, after.source)):
                self.look_for(scope, [span.value])

    def look_for(self, scope: Scope, values: Iterable[str]) -> None:
        self._news[scope.namespace].update(filter(is_distinctive, values))

    def index_later(self, revision: Revision, wanted: Indexable, made_from: Indexable, entry: Entry) -> None:
        """A revision was stored with an entry made from other words, which may yet turn out to be the right ones."""
        self._unindexed[revision.key] = wanted
        self._made[made_from] = entry

    def finish(self, scope: Scope, transaction: Transaction) -> bool:
        """Call it outside `changing`. Says whether any stored revision changed."""
        for namespace, values in self._news.items():
            for home, ids in self._holders(replace(scope, namespace=namespace), transaction, values).items():
                there = replace(scope, namespace=home)
                self._mask(there, transaction, ids, self.known(there, transaction))
        return self._index(scope, transaction)

    def keep(self, scope: Scope, stamp: int) -> None:
        """After a commit that only added spans, under this stamp: spare the next write from reading them all again."""
        if not self._has_masked:
            stored, learned = self._listings[scope.namespace]
            scope.parts.cache.get(("known", scope.own), stamp, partial(stored.joined, learned))

    def withdraw(self, scope: Scope, transaction: Transaction, values: Collection[str]) -> None:
        """Show the repeats of these values again, unless a note that their namespace can see has found them.

        Use a new `Spread`, once the spans of the note that gave them up are stored.
        """
        above = self.known(replace(scope, namespace=scope.namespace[:-1]), transaction)
        values = {value for value in values if is_distinctive(value) and not above.get(value)}
        holders: defaultdict[Namespace, set[str]] = defaultdict(set)
        for span in spans.holding(transaction, scope.namespace, values):
            if span.hold is Hold.REPEAT and span.value in values:
                holders[span.namespace].add(span.note_id)
        for home, ids in holders.items():
            there = replace(scope, namespace=home)
            known = self.known(there, transaction)
            unfounded = {value for value in values if not ((secret := known.get(value)) and secret.is_found)}
            self._mask(there, transaction, ids, known.without(unfounded))
        self._index(scope, transaction)

    def _holders(self, scope: Scope, transaction: Transaction, values: Collection[str]) -> dict[Namespace, set[str]]:
        """The notes that may hold one of the values, other than as its namespace now knows it."""
        found: defaultdict[Namespace, set[str]] = defaultdict(set)
        for namespace, note_id in notes.holding(transaction, scope.namespace, values):
            found[namespace].add(note_id)
        known = self.known(scope, transaction)
        for span in spans.holding(transaction, scope.namespace, values):
            if not _is_settled(span, known.get(span.value) if span.value in values else None):
                found[span.namespace].add(span.note_id)
        return found

    def _mask(self, scope: Scope, transaction: Transaction, ids: Collection[str], known: Known) -> None:
        self._has_masked = True
        with changing(transaction, scope.own) as changes:
            for note_id in sorted(ids):
                before = notes.revisions(transaction, scope.own, note_id)
                stored = spans.of_note(transaction, scope.own, note_id)
                after = readmit(before, stored, known)
                former = (span for span in outgrown(stored, after.spans) if span.value not in known.withdrawn)
                if set(kept := [*after.spans, *former]) != set(stored):
                    changes.replace_spans(note_id, kept)
                if after.revisions == before:
                    continue
                for revision, admitted in zip(after.revisions, after.admitted, strict=True):
                    changes.save(revision)
                    self._unindexed[revision.key] = index.of_admitted(scope.parts, admitted, revision.labels)
                self.remasked.append((before, after.revisions))
                # In the note's own namespace, so that an ancestor's trail tells nothing of it.
                trail.record(transaction, scope.own, scope.now(), "remasked", subject=note_id)

    def _index(self, scope: Scope, transaction: Transaction) -> bool:
        due, self._unindexed = self._unindexed, {}
        for keys in batches(list(due)):
            new = list({due[key] for key in keys} - self._made.keys())
            entries = dict(zip(new, index.entries(scope.parts, new), strict=True)) if new else {}
            for namespace, revisions in _by_namespace(notes.by_keys(transaction, keys).values()):
                with changing(transaction, namespace) as changes:
                    for revision in revisions:
                        source = due[revision.key]
                        changes.save(revision, entries.get(source) or self._made[source])
        return bool(due)


def given_up(before: Iterable[Span], after: Iterable[Span]) -> set[str]:
    """The values that a note no longer withholds, or no longer on its own account."""
    held = {(span.value, span.hold) for span in after}
    return {span.value for span in before if span.is_value and (span.value, span.hold) not in held}


def _stored(scope: Scope, transaction: Transaction, namespace: str, version: versions.Version) -> Listing:
    def build() -> Listing:
        return Listing(spans.of_namespace(transaction, namespace))

    return scope.parts.cache.get(("known", namespace), version.spans_changed, build)


def _is_settled(span: Span, secret: Secret | None) -> bool:
    return secret is not None and span.handle == secret.handle and set(secret.kinds) <= set(span.kinds)


def _by_namespace(revisions: Iterable[Revision]) -> Iterator[tuple[str, list[Revision]]]:
    grouped: defaultdict[Namespace, list[Revision]] = defaultdict(list)
    for revision in revisions:
        grouped[revision.namespace].append(revision)
    return ((encode_namespace(namespace), some) for namespace, some in grouped.items())
