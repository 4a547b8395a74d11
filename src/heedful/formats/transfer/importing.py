"""An import: check every record, do the slow work with no lock held, then write all of it in one transaction."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby

from heedful.backends.protocol import Transaction
from heedful.backends.tables import imports, notes, updates
from heedful.backends.tables.changes import Changes, changing
from heedful.backends.tables.imports import Claim
from heedful.core.drafts import Draft
from heedful.core.errors import RefusedError
from heedful.core.frames import Reconciliation
from heedful.core.imports import Found, Imported, Tally, Terms
from heedful.core.namespaces import Namespace, decode_namespace
from heedful.core.notes import Revision, Source
from heedful.core.scope import Scope
from heedful.formats.transfer import restoring, staging, syncing
from heedful.formats.transfer.archives import (
    ArchivedAdvice,
    ArchivedGrant,
    ArchivedNote,
    ArchivedTrigger,
    ArchivedUpdate,
)
from heedful.formats.transfer.restoring import Gated, Restorer
from heedful.formats.transfer.spool import Spool
from heedful.formats.transfer.staging import Holder, Row, Staged
from heedful.formats.transfer.syncing import Standing, Sync
from heedful.notes import index, lifecycle, permissions, readings, remember
from heedful.notes.browse import present
from heedful.notes.remember import Prepared
from heedful.notes.settle import settle_after
from heedful.notes.spread import Spread
from heedful.rules import hold

Progress = Callable[[int, int], None]
"""Takes how many records are through the gate, and how many there are."""
Work = Prepared | Gated | None

_BATCH = 128
_OUTRANKED = "a higher source has had a say in it"
_REJECTED = "sensitive and unlabelled, which this store rejects"


class _DryRunError(Exception):
    """Rolls the transaction back."""


def run(scope: Scope, found: Iterable[Found], terms: Terms, progress: Progress | None) -> Imported:
    backend, tally = scope.parts.backend, Tally()
    with backend.read() as transaction:
        index.check_embedder(scope.parts, transaction)
    with ExitStack() as stack:
        staged, holders, seen, ready, links = (stack.enter_context(closing(Spool())) for _ in range(5))  # type: ignore[var-annotated]
        damaged = staging.stage(scope, found, terms, tally, staged, holders)
        job = _Import(scope, terms, tally, holders, Sync(scope.own, seen), links, Restorer(terms, tally))
        done, total = 0, len(staged)
        for batch in staged.batches(_BATCH):
            done += len(batch)
            for pair in zip(batch, job.prepare(batch, total - done), strict=True):
                ready.append(pair)
            if progress:
                progress(done, total)
        with suppress(_DryRunError), backend.write(*_namespaces(staged, terms)) as transaction:
            last_key = updates.last_key(transaction)
            job.write(transaction, ready, damaged)
            new_keys = last_key + 1, updates.last_key(transaction)
            if terms.dry_run:
                raise _DryRunError
    if not terms.dry_run:
        readings.drop_old(scope, *new_keys)
        settle_after(scope, last_key)
    if idle := tally.counts["not_enforced"]:
        tally.notice(
            f"{idle:,} of the rules {'is' if idle == 1 else 'are'} not enforced on tool calls, only given to the model "
            "as advice. `heedful rules` shows which, and a trigger makes one exact."
        )
    return tally.report(dry_run=terms.dry_run)


def _namespaces(staged: Iterable[Staged], terms: Terms) -> set[Namespace]:
    """Those that it changes. None for the whole store: a sync retracts anywhere, and an export's ids must be unique."""
    found = {(one.namespace, isinstance(one.record, Row)) for one in staged}
    return {name for name, _ in found} if not terms.sync and all(is_row for _, is_row in found) else set()


@dataclass(frozen=True, slots=True)
class _Import:
    scope: Scope
    terms: Terms
    tally: Tally
    holders: Spool[Holder]
    sync: Sync
    links: Spool[tuple[Namespace, Draft]]
    """A note may name one that comes later in the file, so links are made last."""
    restorer: Restorer
    spread: Spread = field(default_factory=Spread)

    def prepare(self, batch: Sequence[Staged], to_follow: int) -> list[Work]:
        """The slow work, for those records that the store lacks."""
        with self.scope.parts.backend.read() as transaction:
            due = [place for place, one in enumerate(batch) if self._is_due(transaction, one)]
        work: list[Work] = [None] * len(batch)
        # A judge is shown a note with its own namespace's secrets masked. Nothing else here depends on the namespace.
        for _, group in groupby(due, lambda place: self.scope.parts.judge and batch[place].namespace):
            records = {place: batch[place].record for place in group}
            scope = self._in(batch[min(records)].namespace)
            drafts = {place: one.draft for place, one in records.items() if isinstance(one, Row)}
            archived = {place: one for place, one in records.items() if isinstance(one, ArchivedNote)}
            results = [
                *(remember.prepare(scope, [*drafts.values()], to_follow) if drafts else ()),
                *(restoring.prepare(scope, [*archived.values()]) if archived else ()),
            ]
            for place, result in zip([*drafts, *archived], results, strict=True):
                work[place] = result
        return work

    def write(self, transaction: Transaction, ready: Iterable[tuple[Staged, Work]], damaged: set[str]) -> None:
        if self.terms.sync:
            self.sync.follow(transaction, self.tally.origins, damaged)
            if damaged:
                self.tally.notice("Nothing was retracted for a file that has damaged records.")
        edits = self.sync.edits(transaction)
        for namespace, group in groupby(ready, lambda pair: pair[0].namespace):
            scope = self._in(namespace)
            with changing(transaction, scope.own) as changes:
                for one, work in group:
                    self._put(scope, changes, one, work, edits)
        if self.tally.namespaces:
            index.claim_embedder(self.scope.parts, transaction)
        self.spread.finish(self.scope, transaction)
        for namespace, draft in self.links:
            self._link(self._in(namespace), transaction, draft)
        for claim in self.sync.missing(transaction):
            self._retract(transaction, claim)

    def _in(self, namespace: Namespace) -> Scope:
        return replace(self.scope, namespace=namespace)

    def _standing(self, scope: Scope, transaction: Transaction, row: Row) -> Standing:
        last = self.holders.get(staging.key_of(scope.namespace, row))
        is_last = last is None or last.form == row.form or last.path != row.origin.path
        found = syncing.standing(scope, transaction, self.scope.own, row, is_last=is_last)
        if found.note and self.terms.sync:
            self.sync.see(row.origin.path, found.note)
        return found

    def _is_due(self, transaction: Transaction, staged: Staged) -> bool:
        scope, record = self._in(staged.namespace), staged.record
        if not isinstance(record, Row):
            return isinstance(record, ArchivedNote) and not restoring.obstacle(scope, transaction, record)
        found = self._standing(scope, transaction, record)
        if self.terms.sync and not (found.note or record.draft.id) and len(self.sync.new) < syncing.MOST_EDITS:
            self.sync.new.append((scope.own, record))
        return found.skip is None

    def _put(self, scope: Scope, changes: Changes, one: Staged, work: Work, edits: dict[tuple[str, str], str]) -> None:
        # Another writer may have been here since the work was done, so each record is looked up again.
        match record := one.record:
            case Row():
                found = self._standing(scope, changes.transaction, record)
                if not found.note and (edited := edits.get((scope.own, record.digest))):
                    note = notes.latest(changes.transaction, [scope.own], edited)
                    found = Standing(replace(record, draft=replace(record.draft, id=edited)), note)
                self._put_row(scope, changes, found, work)
            case ArchivedNote():
                self._restore(scope, changes, record, work)
            case ArchivedUpdate():
                self.restorer.update(scope, changes.transaction, record)
            case Reconciliation():
                self.restorer.reconciliation(scope, changes.transaction, record)
            case ArchivedGrant():
                self.restorer.grant(scope, changes.transaction, record)
            case ArchivedTrigger():
                self.restorer.trigger(scope, changes, record)
            case ArchivedAdvice():
                self.restorer.advice(scope, changes, record)
            case _:
                self.restorer.lesson(scope, record)

    def _restore(self, scope: Scope, changes: Changes, note: ArchivedNote, work: Work) -> None:
        if reason := restoring.obstacle(scope, changes.transaction, note):
            self.tally.skip(reason)
            return
        gated = work if isinstance(work, list) else restoring.prepare(scope, [note])[0]
        try:
            self._count(
                scope, changes.transaction, "stored", self.restorer.note(scope, changes, self.spread, note, gated)
            )
        except RefusedError:
            self.tally.skip(_REJECTED)

    def _put_row(self, scope: Scope, changes: Changes, found: Standing, work: Work) -> None:
        row, note, transaction = found.row, found.note, changes.transaction
        if note and self.terms.sync:
            self.sync.see(row.origin.path, note)
        if reason := found.skip or (
            _OUTRANKED if note and permissions.lowest_to_change(note, row.draft.source) else None
        ):
            self.tally.skip(reason)
            # A note that was written by hand stays the writer's, and no sync will retract it.
            if note and found.claims and note.digest == row.digest:
                self._claim(scope, transaction, row, note)
            return
        prepared = work if isinstance(work, Prepared) else remember.prepare(scope, [row.draft])[0]
        unlinked = replace(prepared.scan, draft=replace(row.draft, supersedes=(), contradicts=()))
        try:
            written = remember.write(scope, changes, self.spread, replace(prepared, scan=unlinked), scope.now())
        except RefusedError:
            self.tally.skip(_REJECTED)
            return
        for claim in found.claims:
            if claim.removed:
                imports.delete(transaction, claim)
        self._claim(scope, transaction, row, written)
        self._count(scope, transaction, "updated" if note else "stored", written)
        if row.draft.supersedes or row.draft.contradicts:
            self.links.append((scope.namespace, replace(row.draft, id=written.id)))

    def _claim(self, scope: Scope, transaction: Transaction, row: Row, note: Revision) -> None:
        imports.put(
            transaction, Claim(scope.own, note.ordinal, self.scope.own, row.origin.path, row.digest, row.form, row.line)
        )
        if self.terms.sync:
            self.sync.see(row.origin.path, note)

    def _link(self, scope: Scope, transaction: Transaction, draft: Draft) -> None:
        def may_supersede(note_id: str) -> bool:
            old = notes.latest(transaction, [scope.own], note_id)
            return old is not None and note_id != draft.id and not permissions.lowest_to_change(old, draft.source)

        supersedes = tuple(filter(may_supersede, draft.supersedes))
        if supersedes != draft.supersedes:
            self.tally.notice(f"Note {draft.id} supersedes a note that is not here, or that is a higher source's.")
        note = lifecycle.own_note(scope, transaction, draft.id or "")
        linked = replace(note, supersedes=supersedes, contradicts=draft.contradicts)
        with changing(transaction, scope.own) as changes:
            changes.save(linked)
            lifecycle.apply_links(scope, changes, linked, scope.now())

    def _retract(self, transaction: Transaction, claim: Claim) -> None:
        note, source = self.sync.orphan(transaction, claim), self.terms.source_of(None)
        if note is None:
            imports.delete(transaction, claim)
        elif higher := permissions.lowest_to_change(note, source):
            self.tally.notice(
                f"Note {note.id} has left its file, but is the {higher}'s to end. Pass --source {higher}."
            )
        else:
            # It ends in its writer's name, so that the same file can bring it back.
            home = self._in(decode_namespace(claim.namespace))
            lifecycle.retract(home, note.id, None, source, in_name_of=note.source)
            imports.put(transaction, claim._replace(removed=True))
            self.tally.counts["retracted"] += 1

    def _count(self, scope: Scope, transaction: Transaction, outcome: str, revision: Revision) -> None:
        tally = self.tally
        tally.counts[outcome] += 1
        tally.counts["rules"] += revision.level is not None
        tally.counts["not_enforced"] += hold.not_enforced(scope, transaction, revision)
        tally.namespaces["/".join(scope.namespace)] += 1
        kinds = " and ".join(sorted({span.kinds[0] for span in revision.withheld}))
        if revision.held:
            is_steering = revision.source is Source.EXTERNAL and (revision.level or not kinds)
            tally.why["held"]["an instruction or approval from outside" if is_steering else f"unlabelled {kinds}"] += 1
        elif present(revision, scope.now(), {}).repaired:
            tally.why["repaired"][f"unlabelled {kinds}"] += 1
