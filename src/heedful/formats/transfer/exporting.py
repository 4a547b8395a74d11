"""A store as lines of JSON. `archives` reads them back, and docs/import-export.md states their layout."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.backends.tables import (
    events,
    grants,
    notes,
    reconciliations,
    seals,
    spans,
    teaching,
    trail,
    triggers,
    updates,
)
from heedful.core.findings import RULE
from heedful.core.handles import map_strings, unmask
from heedful.core.imports import EXPORT_MARK, EXPORT_VERSION
from heedful.core.namespaces import Namespace, decode_namespace, encode_namespace
from heedful.core.notes import Revision, Source
from heedful.core.records import plain
from heedful.core.scope import Scope
from heedful.rules import withheld
from heedful.rules.hold import status_of
from heedful.secrets.vault import Secrets

Line = dict[str, Any]

_PAGE = 200
_HOLDERS = ("notes", "reconciliations", "grants")


def export(scope: Scope, *, nested: bool, everything: bool, reveal: bool) -> Iterator[Line]:
    backend = scope.parts.backend
    # Recorded first, so that an export which is cut short is in the trail too.
    with backend.append(durable=True) as transaction:
        for namespace in _namespaces(scope, transaction, nested, everything):
            outcome = "revealed" if reveal else "masked"
            trail.record(
                transaction, encode_namespace(namespace), scope.now(), "export", actor=Source.OPERATOR, outcome=outcome
            )
    root = 0 if everything else len(scope.namespace)
    with backend.snapshot() as snapshot:
        taught = teaching.get(snapshot)
        yield from (_line("kind", name=kind.name, description=kind.description) for kind in taught.kinds)
        # A pattern may spell out the very name that it hides.
        yield from (_line("pattern", **one.to_dict()) for one in (taught.patterns if reveal and everything else ()))
        for namespace in _namespaces(scope, snapshot, nested, everything):
            name, home = encode_namespace(namespace), {"namespace": namespace, "root": root}
            # A rule that an export lacks would be lost for good once that is imported.
            seals.verify(snapshot, name)
            after = 0
            while page := notes.page(snapshot, [name], (), after, _PAGE):
                yield from (_line("note", **_note(scope, snapshot, name, one, reveal=reveal), **home) for one in page)
                after = page[-1].ordinal
            yield from _updates(snapshot, name, home)
            for stored in reconciliations.of_namespaces(snapshot, [name]):
                yield _line("reconciliation", **stored.record.to_dict(), **home)
            yield from _triggers(replace(scope, namespace=namespace), snapshot, home, reveal=reveal)
            for grant in grants.of_namespace(snapshot, name):
                yield _line("grant", **grant.to_dict(), spends=grants.spends(snapshot, grant.id), **home)


def _updates(transaction: Transaction, namespace: str, home: Line) -> Iterator[Line]:
    def end(key: int, sentence: int) -> Line:
        one = notes.by_keys(transaction, [key])[key]
        version = [other.key for other in notes.revisions(transaction, namespace, one.id)].index(key)
        return {"id": one.id, "version": version, "written_at": one.written_at, "sentence": sentence}

    for link in updates.of_namespace(transaction, namespace):
        ends = {"earlier": end(link.earlier, link.sentence), "later": end(link.later, link.later_sentence)}
        yield _line("update", **ends, sentences=link.sentences, **home)


def _triggers(scope: Scope, transaction: Transaction, home: Line, *, reveal: bool) -> Iterator[Line]:
    namespace = scope.own
    for stored in triggers.of_namespace(transaction, namespace):
        one = stored if reveal else withheld.shown(stored, Secrets(scope, transaction), scope.clearance)
        if rule := notes.latest(transaction, [namespace], one.rule_id):
            fields = one.to_dict() | {"status": status_of(one, rule), "rule_level": one.rule_level}
            yield _line("trigger", **fields, rule_text=rule.text, **home)
    for rule_id, accepted_for in triggers.advice(transaction, namespace).items():
        if rule := notes.latest(transaction, [namespace], rule_id):
            yield _line("advice", rule_id=rule_id, accepted=accepted_for == rule.digest, rule_text=rule.text, **home)


def _namespaces(scope: Scope, transaction: Transaction, nested: bool, everything: bool) -> list[Namespace]:
    """Each before those nested in it."""
    if not (nested or everything):
        return [scope.namespace]
    rows = transaction.execute(" UNION ".join(f"SELECT namespace FROM {table}" for table in _HOLDERS))
    found = sorted(decode_namespace(row[0]) for row in rows)
    return [names for names in found if everything or names[: len(scope.namespace)] == scope.namespace]


def _line(what: str, /, **fields: Any) -> Line:
    return {EXPORT_MARK: EXPORT_VERSION, "type": what, **plain(fields)}


def _note(scope: Scope, transaction: Transaction, namespace: str, latest: Revision, *, reveal: bool) -> Line:
    revisions = notes.revisions(transaction, namespace, latest.id) if latest.key != latest.ordinal else [latest]
    stored = spans.of_note(transaction, namespace, latest.id) if any(one.withheld for one in revisions) else []
    masked = not (reveal or all(span.cleared_by(scope.clearance) for span in stored))
    shown = sorted((span for span in stored if reveal or span.cleared_by(scope.clearance)), key=lambda s: s.handle)
    values = {span.handle: span.value for span in shown}
    number = {one.key: place for place, one in enumerate(revisions)}
    history = [
        {
            "kind": e.kind,
            "source": e.source,
            "at": e.at,
            "written_at": e.written_at,
            "by": e.by,
            "version": number[e.key],
        }
        for e in events.of_note(transaction, namespace, latest.id)
        if e.key in number
    ]
    return {
        "id": latest.id,
        **_revision(latest, values, masked=masked),
        "status": latest.status(scope.now()),
        "level": latest.level,
        "masked": masked,
        "spans": [
            {"handle": s.handle, "kinds": s.kinds, "is_value": s.is_value, "value": s.value}
            for s in shown
            if not masked
        ],
        "earlier": [_revision(one, values, masked=masked) for one in revisions[:-1]],
        "history": history,
        "settled": not updates.unsettled(transaction, [latest.key]),
    }


def _revision(revision: Revision, values: dict[str, str], *, masked: bool) -> Line:
    own = {span.handle: values[span.handle] for span in revision.withheld if span.handle in values}
    text, labels, metadata = map_strings(
        [revision.text, revision.written_labels, revision.metadata], lambda written: unmask(written, own)
    )
    correction, ending = revision.correction, revision.ending
    detected, marked = plain(revision.detected), plain(correction.marked)
    if masked:
        # Offsets fit only the text as it was written, and would tell a secret's length. A rule stays a rule.
        detected, marked = [one | {"start": 0, "end": len(text)} for one in detected if one["kind"] == RULE], []
    corrected = {"cleared": correction.cleared, "marked": marked, "level": correction.level}
    corrected |= {"labels": correction.labels, "confirmed": correction.confirmed}
    if correction.dismissed and not (masked and revision.withheld):
        corrected["dismissed"] = plain(correction.dismissed)
    said = ("source", "at", "valid_until", "thread", "project", "supersedes", "contradicts", "pinned")
    return {
        "text": text,
        **{name: getattr(revision, name) for name in said},
        "labels": labels,
        "metadata": metadata,
        **{name: getattr(revision, name) for name in ("since", "written_at", "replaced_at", "held")},
        "ending": ending and {"how": ending.how, "at": ending.at, "source": ending.source},
        "correction": {name: value for name, value in corrected.items() if value},
        "detected": detected,
        "handles": [span.handle for span in revision.withheld],
    }
