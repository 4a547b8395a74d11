"""Putting old notes through today's detectors. A finding is dropped only where the operator names its detector."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, spans
from heedful.backends.tables.changes import changing
from heedful.core.drafts import Draft
from heedful.core.errors import HeedfulError, InputError
from heedful.core.findings import Finding
from heedful.core.handles import Hold, Span
from heedful.core.namespaces import Namespace
from heedful.core.notes import EventKind, OnUnlabelled, Revision, Source
from heedful.core.scope import Scope
from heedful.core.search import Entry
from heedful.core.teaching import Rescan, Rescanned
from heedful.models import judge
from heedful.notes import admit, index, lifecycle, turns
from heedful.notes.admit import Admitted, Scan
from heedful.notes.readmit import InFields, outgrown, readmit, written_form
from heedful.notes.scan import scan_drafts
from heedful.notes.spread import Spread, given_up
from heedful.secrets.known import Known

_PAGE = 128
_DETECTORS = ("pattern", "reader", "judge")
_NARROWED = ("pattern", "reader", admit.REPEAT)
_UNASKED = (admit.REPEAT, admit.GUESSES)
_RANDOM = re.compile(r"\b(?:\d{6,}|(?=[A-Za-z]*\d)[A-Za-z\d]{10,})\b")


@dataclass(frozen=True, slots=True)
class _Stored:
    """A note with all of its revisions, the oldest first."""

    revisions: list[Revision]
    spans: frozenset[Span]


@dataclass(frozen=True, slots=True)
class _Plan:
    """What a note is to become. It is worked out with no lock held."""

    before: _Stored
    revisions: list[Revision]
    admitted: list[Admitted]
    spans: list[Span]
    change: Rescanned | None
    kept: set[str]


def rescan(
    scope: Scope, release: Collection[str], progress: Callable[[int], None] | None, *, everywhere: bool, dry_run: bool
) -> Rescan:
    if any(name not in _DETECTORS and not name.startswith(("pattern:", "detector:")) for name in release):
        raise InputError(
            "release takes a finding's detector: pattern:NAME, detector:NAME, judge, or the built-in pattern or reader."
        )
    scanned, changed, kept = 0, [], Counter[str]()
    gained, lost = defaultdict[Namespace, set[str]](set), defaultdict[Namespace, set[str]](set)
    try:
        for namespace, ids in _batches(scope, everywhere):
            for plan in _rescan_notes(replace(scope, namespace=namespace), ids, release, dry_run=dry_run):
                scanned += 1
                changed += [plan.change] if plan.change else []
                kept.update(plan.kept)
                gained[namespace] |= {span.value for span in set(plan.spans) - plan.before.spans if span.is_value}
                lost[namespace] |= given_up(plan.before.spans, plan.spans) if release else set()
            if progress:
                progress(scanned)
        if not dry_run:
            listed = {(one.namespace, one.id) for one in changed}
            changed += [one for one in _spread(scope, gained, lost) if (one.namespace, one.id) not in listed]
    except HeedfulError as error:
        done = "" if dry_run else f", of which {len(changed):,} changed"
        raise type(error)(f"The rescan stopped after {scanned:,} notes{done}. {error} Then rescan again.") from None
    finally:
        if changed and not dry_run:
            # What is now withheld was stored in the clear.
            scope.parts.backend.scrub()
    return Rescan(scanned, tuple(changed), dict(sorted(kept.items())), dry_run)


def _spread(scope: Scope, gained: dict[Namespace, set[str]], lost: dict[Namespace, set[str]]) -> list[Rescanned]:
    """A note may have been scanned before the one that shows its value to be secret, or a false alarm."""
    if not any([*gained.values(), *lost.values()]):
        return []
    spreads = [Spread()]
    with scope.parts.backend.write(*gained, *lost) as transaction:
        index.check_embedder(scope.parts, transaction)
        for namespace, values in gained.items():
            spreads[0].look_for(replace(scope, namespace=namespace), values)
        spreads[0].finish(scope, transaction)
        for namespace, values in lost.items():
            spreads.append(Spread())
            spreads[-1].withdraw(replace(scope, namespace=namespace), transaction, values)
    changes = (_change(before, after) for spread in spreads for before, after in spread.remasked)
    return list({(one.namespace, one.id): one for one in changes if one}.values())


def _batches(scope: Scope, everywhere: bool) -> Iterator[tuple[Namespace, list[str]]]:
    """Each note once, by its first revision, with those that are written meanwhile."""
    after = 0
    while True:
        with scope.parts.backend.read() as transaction:
            page = notes.page_of_store(transaction, after, _PAGE)
        if not page:
            return
        after = page[-1].key
        ids: dict[Namespace, list[str]] = {}
        for one in page:
            if one.key == one.ordinal and (everywhere or one.namespace == scope.namespace):
                ids.setdefault(one.namespace, []).append(one.id)
        yield from ids.items()


def _rescan_notes(scope: Scope, ids: Sequence[str], release: Collection[str], *, dry_run: bool) -> Iterator[_Plan]:
    while ids:
        with scope.parts.backend.read() as transaction:
            index.check_embedder(scope.parts, transaction)
            known = Spread().known(scope, transaction)
            stored = [note for note_id in ids if (note := _load(scope, transaction, note_id)).revisions]
            before = [turns.before_stored(scope, transaction, one) for note in stored for one in note.revisions]
        drafts = [written_form(one, list(note.spans)) for note in stored for one in note.revisions]
        # An id was checked when it was written, and a new pattern must not stop the rescan over one.
        scans = iter(judge.add_findings(scope, scan_drafts(scope.detection(), drafts, before, check_names=False)))
        plans = [
            _plan(scope, note, {one.key: next(scans) for one in note.revisions}, known, release) for note in stored
        ]
        # A note that was changed while it was being scanned goes round again.
        ids = [] if dry_run else _carry_out(scope, plans)
        yield from (plan for plan in plans if plan.revisions[0].id not in ids)


def _load(scope: Scope, transaction: Transaction, note_id: str) -> _Stored:
    own = scope.own
    return _Stored(notes.revisions(transaction, own, note_id), frozenset(spans.of_note(transaction, own, note_id)))


def _plan(scope: Scope, note: _Stored, scans: dict[int, Scan], known: Known, release: Collection[str]) -> _Plan:
    stored = sorted(note.spans, key=lambda span: span.handle)
    unconfirmed = {
        one.key: {f for f in one.detected if f.detector not in _UNASKED} - set(scans[one.key].detected)
        for one in note.revisions
    }
    releasing = any(finding.detector in release for some in unconfirmed.values() for finding in some)
    # A repeat is found again if the value that it repeats is still withheld.
    dropped = {*release, admit.REPEAT} if releasing else set()
    narrowed: set[str] = set()

    def review(revision: Revision, written: Draft, in_fields: InFields) -> tuple[Revision, InFields]:
        scan, version = scans[revision.key], scope.parts.detectors.version
        earlier = [finding for finding in revision.detected if finding.detector not in dropped]
        if revision.detector_version != version:
            earlier = _narrowed(written.text, earlier, scan.detected, narrowed)
            in_fields = {f: _narrowed(f[1], found, scan.in_fields[f], narrowed) for f, found in in_fields.items()}
        detected = tuple(dict.fromkeys([*earlier, *scan.detected]))
        if set(detected) == set(revision.detected):
            detected = revision.detected
        in_fields = {one: found + scan.in_fields[one] for one, found in in_fields.items()}
        return replace(revision, detected=detected, detector_version=version), in_fields

    # `narrowed` fills as each revision is reviewed, so a line that is given up does not come back as a known value.
    after = readmit(note.revisions, stored, known.without(narrowed), review)
    revisions = [
        replace(revision, held=before.held or _must_hold(scope, before, admitted))
        for before, revision, admitted in zip(note.revisions, after.revisions, after.admitted, strict=True)
    ]
    former = [span for span in outgrown(stored, after.spans) if not releasing or span.hold is Hold.FORMER]
    return _Plan(
        before=note,
        revisions=revisions,
        admitted=after.admitted,
        spans=[*after.spans, *former],
        change=_change(note.revisions, revisions),
        kept={
            finding.detector
            for one in revisions
            for finding in unconfirmed[one.key].intersection(one.detected)
            if finding.detector not in release and finding.kind not in one.correction.cleared
        },
    )


def _narrowed(text: str, earlier: Iterable[Finding], fresh: Sequence[Finding], given_up: set[str]) -> list[Finding]:
    """Older built-in detectors took a whole line where today's take the value in it. The line's words come back."""
    values, kept = [finding for finding in fresh if finding.is_value], []
    for old in earlier:
        inside = [new for new in values if old.start <= new.start and new.end <= old.end]
        is_confirmed = any(new.sensitive and new.start <= old.start and old.end <= new.end for new in fresh)
        if old.detector not in _NARROWED or is_confirmed or all(new.kind != old.kind for new in inside):
            kept.append(old)
            continue
        given_up.add(text[old.start : old.end].strip())
        # What else in the line could be a secret stays one.
        for run in _RANDOM.finditer(text, old.start, old.end):
            if not any(new.start < run.end() and run.start() < new.end for new in inside):
                kept.append(replace(old, start=run.start(), end=run.end(), is_value=True))
    return kept


def _must_hold(scope: Scope, before: Revision, admitted: Admitted) -> bool:
    """As the gate would, except that a rule in force stays in force, and a note cannot be refused after the fact."""
    if before.correction.confirmed or before.level is not None:
        return False
    newly_sensitive = admitted.unlabelled and not before.withheld
    return admitted.oversteps or (newly_sensitive and scope.parts.settings.on_unlabelled is not OnUnlabelled.REPAIR)


def _change(before: Sequence[Revision], after: Sequence[Revision]) -> Rescanned | None:
    def findings(revisions: Sequence[Revision]) -> set[tuple[int, Finding]]:
        return {(one.key, finding) for one in revisions for finding in one.findings}

    def standing(revisions: Sequence[Revision]) -> list[object]:
        return [(one.text, one.written_labels, one.metadata, set(one.withheld), one.held) for one in revisions]

    old, new = findings(before), findings(after)
    if old == new and standing(before) == standing(after):
        return None
    # Findings in labels and metadata show only as spans.
    old_kinds, new_kinds = ({(s.handle, k) for r in rs for s in r.withheld for k in s.kinds} for rs in (before, after))
    in_fields = {kind for handle, kind in new_kinds - old_kinds if all(handle not in one.text for one in after)}
    return Rescanned(
        id=after[-1].id,
        namespace=after[-1].namespace,
        added=tuple(sorted({finding.kind for _, finding in new - old} | in_fields)),
        released=tuple(sorted({f.kind for key, f in old - new if not _remade(key, f, new)})),
        quarantined=after[-1].held and not before[-1].held,
    )


def _remade(key: int, finding: Finding, new: Collection[tuple[int, Finding]]) -> bool:
    """Whether another finding now says the same, as when a rule's level has risen."""
    return any(
        (key, finding.kind) == (other_key, other.kind)
        and other.detector != admit.KNOWN
        and (not finding.sensitive or other.start <= finding.start < finding.end <= other.end)
        for other_key, other in new
    )


def _carry_out(scope: Scope, plans: Sequence[_Plan]) -> list[str]:
    """Store the plans. Gives the ids of the notes that are no longer as they were read."""
    due = [plan for plan in plans if plan.revisions != plan.before.revisions or set(plan.spans) != plan.before.spans]
    if not due:
        return []
    sources = {
        revision.key: index.of_admitted(scope.parts, admitted, revision.labels)
        for plan in due
        if plan.change
        for revision, admitted in zip(plan.revisions, plan.admitted, strict=True)
    }
    entries: dict[int, Entry] = dict(zip(sources, index.entries(scope.parts, [*sources.values()]), strict=True))
    stale = []
    with scope.parts.backend.write(scope.namespace) as transaction, changing(transaction, scope.own) as changes:
        index.check_embedder(scope.parts, transaction)
        now = scope.now()
        for plan in due:
            latest = plan.revisions[-1]
            if _load(scope, transaction, latest.id) != plan.before:
                stale.append(latest.id)
                continue
            for revision in plan.revisions:
                changes.save(revision, entries.get(revision.key))
            if set(plan.spans) != plan.before.spans:
                changes.replace_spans(latest.id, plan.spans)
            if plan.change:
                lifecycle.record(changes, latest, EventKind.RESCANNED, Source.OPERATOR, now, now)
    return stale
