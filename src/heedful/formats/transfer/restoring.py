"""Puts back what an export holds. Every text goes through the gate again, and nothing in the store is overwritten."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from heedful.backends.protocol import Transaction
from heedful.backends.tables import events, grants, notes, reconciliations, spans, trail, triggers, updates
from heedful.backends.tables.changes import Changes
from heedful.backends.tables.events import StoredEvent
from heedful.core.errors import InputError, NotFoundError, RefusedError
from heedful.core.findings import Finding
from heedful.core.frames import Reconciliation
from heedful.core.handles import HANDLE, Span, new_handle
from heedful.core.imports import Tally, Terms
from heedful.core.notes import Link, Revision, Source
from heedful.core.rules import TriggerStatus
from heedful.core.scope import Scope
from heedful.core.search import Entry
from heedful.core.teaching import Kind, Pattern
from heedful.detectors import teach
from heedful.formats.transfer.archives import (
    ArchivedAdvice,
    ArchivedGrant,
    ArchivedNote,
    ArchivedTrigger,
    ArchivedUpdate,
    End,
    Version,
)
from heedful.frames import reconcile
from heedful.models import judge
from heedful.notes import admit, index
from heedful.notes.admit import Admitted, Scan
from heedful.notes.decide import revision_of
from heedful.notes.index import Indexable
from heedful.notes.readmit import outgrown
from heedful.notes.remember import occasion_of
from heedful.notes.scan import scan_drafts
from heedful.notes.spread import Spread
from heedful.rules.triggers import save as save_trigger
from heedful.secrets.known import Known

_OTHER_WORDS = "other words"
"""No digest, so a trigger that was accepted for it is unconfirmed."""

Gated = list[tuple[Scan, Indexable, Entry]]
"""The slow work for each version of a note."""


def prepare(scope: Scope, archived: Sequence[ArchivedNote]) -> list[Gated]:
    versions = [(note, version) for note in archived for version in note.versions]
    fresh = judge.add_findings(scope, scan_drafts(scope.detection(), [version.draft for _, version in versions]))
    scans = [_with_exported(scan, *pair) for scan, pair in zip(fresh, versions, strict=True)]
    with scope.parts.backend.read() as transaction:
        known = Spread().known(scope, transaction)
    sources = [
        _indexable(scope, _admit(scope, scan, note, version, known), version)
        for scan, (note, version) in zip(scans, versions, strict=True)
    ]
    gated = iter(zip(scans, sources, index.entries(scope.parts, sources), strict=True))
    return [[next(gated) for _ in note.versions] for note in archived]


def _with_exported(scan: Scan, note: ArchivedNote, version: Version) -> Scan:
    """What was withheld stays withheld, even if this process lacks the detector that found it."""

    def withheld_in(text: str) -> Iterator[Finding]:
        for span in note.spans:
            if span.handle in version.handles and (start := text.find(span.value)) >= 0 and not span.is_value:
                yield from (Finding(kind, start, start + len(span.value), admit.REPEAT) for kind in span.kinds)

    in_fields = {one: [*found, *withheld_in(one[1])] for one, found in scan.in_fields.items()}
    # Around a handle, a masked note looks sensitive still. Its own store has judged those words already.
    fresh = [found for found in scan.detected if not (note.masked and found.sensitive and not found.is_value)]
    return Scan(scan.draft, tuple(dict.fromkeys([*version.detected, *fresh])), in_fields)


def _admit(scope: Scope, scan: Scan, note: ArchivedNote, version: Version, known: Known) -> Admitted:
    earlier = [span for span in note.spans if span.handle in version.handles]
    return admit.admit(scan, scope.namespace, note.id, earlier, version.correction, known)


def _indexable(scope: Scope, admitted: Admitted, version: Version) -> Indexable:
    return index.of_admitted(scope.parts, admitted, admitted.labels | (version.correction.labels or {}))


def obstacle(scope: Scope, transaction: Transaction, note: ArchivedNote) -> str | None:
    """Why a note is not to be restored."""
    stored = notes.revisions(transaction, scope.own, note.id)
    if not stored:
        return None
    latest = note.versions[-1].draft.text
    is_same = any(one.digest == scope.parts.digest(latest) or one.text == latest for one in stored)
    return "already in the store" if is_same else "the store has another note with its id"


@dataclass(slots=True)
class Restorer:
    terms: Terms
    tally: Tally
    renamed: dict[str, str] = field(default_factory=dict)
    """Handles that another namespace of this store already has, and what they became."""

    def note(self, scope: Scope, changes: Changes, spread: Spread, note: ArchivedNote, gated: Gated) -> Revision:
        note, known = (
            self._with_free_handles(scope, changes.transaction, note),
            spread.known(scope, changes.transaction),
        )
        admissions = [
            _admit(scope, scan, note, version, known) for version, (scan, *_) in zip(note.versions, gated, strict=True)
        ]
        # All are made before any is stored, since the gate may refuse one.
        planned = [_revision(scope, note.id, *pair) for pair in zip(note.versions, admissions, strict=True)]
        stored: list[Revision] = []
        for revision, version, admitted, (_, made_from, entry) in zip(
            planned, note.versions, admissions, gated, strict=True
        ):
            stored.append(changes.add(replace(revision, ordinal=stored[0].ordinal if stored else 0), entry))
            if (wanted := _indexable(scope, admitted, version)) != made_from:
                spread.index_later(stored[-1], wanted, made_from, entry)
        updates.mark_settled(changes.transaction, [one.key for one in (stored if note.settled else stored[:-1])])
        # A rescan leaves handles that no text shows any more, and they still work.
        shown = [span for admitted in admissions for span in admitted.spans]
        changes.add_spans([*outgrown(note.spans, shown), *shown])
        spread.learn(scope, changes.transaction, shown)
        for step in note.history:
            event = StoredEvent(
                note.id, stored[step.version].key, step.kind, step.source, step.at, step.written_at, step.by
            )
            events.add(changes.transaction, scope.own, event)
        _record(scope, changes.transaction, note.id)
        if note.masked:
            self.tally.notice("Some notes were exported masked, so their handles lead nowhere. Export with --reveal.")
        if any(c.cleared or c.confirmed or c.dismissed for c in (one.correction for one in note.versions)):
            self.tally.notice("The file holds an operator's corrections, which were kept. --source user drops them.")
        return stored[-1]

    def _with_free_handles(self, scope: Scope, transaction: Transaction, note: ArchivedNote) -> ArchivedNote:
        taken = {
            s.handle: new_handle(s.kinds[0]) for s in note.spans if not spans.is_free(transaction, s, scope.namespace)
        }
        self.renamed |= taken
        own: list[Span] = [replace(span, handle=taken.get(span.handle, span.handle)) for span in note.spans]
        versions = (replace(one, handles=tuple(taken.get(h, h) for h in one.handles)) for one in note.versions)
        return replace(note, spans=tuple(own), versions=tuple(versions))

    def update(self, scope: Scope, transaction: Transaction, one: ArchivedUpdate) -> None:
        """Only between the very notes that were exported, and never for notes above the source that the file gets."""

        def stored(end: End) -> Revision | None:
            found = notes.revisions(transaction, scope.own, end.id)[end.version : end.version + 1]
            return found[0] if found and found[0].written_at == end.written_at else None

        old, new = stored(one.earlier), stored(one.later)
        if old and new and not old.source.outranks(self.terms.source or Source.OPERATOR):
            link = Link(old.key, one.earlier.sentence, one.sentences, new.key, one.later.sentence)
            updates.add(transaction, scope.own, link)

    def reconciliation(self, scope: Scope, transaction: Transaction, one: Reconciliation) -> None:
        if reconciliations.exists(transaction, scope.visible, one.id):
            return
        claim = reconcile.Claim(one.a, one.b, one.relationship, one.authority, one.at, one.resolves, one.id, one.source)
        try:
            reconcile.reconcile(scope, claim)
        except (InputError, NotFoundError, RefusedError) as error:
            self.tally.notice(f"Reconciliation {one.id} was left out. {error}")
        else:
            self.tally.counts["reconciliations"] += 1

    def grant(self, scope: Scope, transaction: Transaction, archived: ArchivedGrant) -> None:
        grant = archived.grant
        # An id is the whole store's. A copy in a second namespace gets another, the same one each time.
        spare = scope.parts.digest(scope.own + grant.id)[:13]
        if any(one.id in (grant.id, spare) for one in grants.of_namespace(transaction, scope.own)):
            return
        if not self.terms.with_grants:
            self.tally.notice("The file holds grants, which were left out. If you trust it, pass --with-grants.")
            return
        grant = replace(
            grant,
            id=spare if grants.exists(transaction, grant.id) else grant.id,
            satisfies=tuple(self.renamed.get(name, name) for name in grant.satisfies),
        )
        grants.restore(transaction, scope.own, grant, archived.spends)
        _record(scope, transaction, grant.id)
        self.tally.counts["grants"] += 1

    def trigger(self, scope: Scope, changes: Changes, archived: ArchivedTrigger) -> None:
        one, transaction = archived.trigger, changes.transaction
        if triggers.get(transaction, scope.own, one.id) or not self._takes_triggers():
            return
        rule = notes.latest(transaction, [scope.own], one.rule_id)
        if rule is None or not _has_words(scope, rule, archived.words):
            self.tally.notice(
                f"The triggers of rule {one.rule_id} were left out, as that rule is not here in those words."
            )
            return
        accepted_for = {TriggerStatus.ACTIVE: rule.digest, TriggerStatus.DRAFT: ""}.get(one.status, _OTHER_WORDS)
        save_trigger(scope, transaction, "added", replace(one, accepted_for=accepted_for))
        changes.touched_rules = True
        self.tally.counts["triggers"] += 1

    def advice(self, scope: Scope, changes: Changes, archived: ArchivedAdvice) -> None:
        transaction = changes.transaction
        rule = notes.latest(transaction, [scope.own], archived.rule_id)
        if rule and _has_words(scope, rule, archived.words) and not triggers.advice_of(transaction, scope.own, rule.id):
            # Accepting a rule as advice loosens it, as an exemption does.
            accepted = archived.accepted and self._takes_triggers()
            triggers.put_advice(transaction, scope.own, rule.id, rule.digest if accepted else triggers.UPGRADED)
            changes.touched_rules = True

    def _takes_triggers(self) -> bool:
        if not self.terms.with_triggers:
            self.tally.notice(
                "The file holds triggers or exemptions, which were left out. If you trust it, pass --with-triggers."
            )
        return self.terms.with_triggers

    def lesson(self, scope: Scope, taught: Kind | Pattern) -> None:
        """Kinds and patterns hold in the whole store, so they are an operator's to add."""
        known = teach.load(scope.parts.backend)
        if self.terms.source not in (None, Source.OPERATOR):
            self.tally.notice("The file's own kinds and patterns were left out, as --source is not operator.")
        elif isinstance(taught, Pattern):
            if all(one.name != taught.name for one in known.patterns):
                teach.add_pattern(scope, taught)
        elif all(one.name != taught.name for one in known.kinds):
            teach.add_kind(scope, taught.name, taught.description)


def _has_words(scope: Scope, rule: Revision, words: str) -> bool:
    return HANDLE.sub("", rule.text) == HANDLE.sub("", words) or rule.digest == scope.parts.digest(words)


def _revision(scope: Scope, note_id: str, version: Version, admitted: Admitted) -> Revision:
    digest = scope.parts.digest(version.draft.text)
    gated = revision_of(
        occasion_of(scope, version.written_at), version.draft, admitted, note_id, digest, version.correction, version.at
    )
    return replace(
        gated,
        since=version.since,
        replaced_at=version.replaced_at,
        ending=version.ending,
        held=gated.held or version.held,
    )


def _record(scope: Scope, transaction: Transaction, subject: str) -> None:
    trail.record(transaction, scope.own, scope.now(), "restored", subject=subject, actor=Source.OPERATOR)
