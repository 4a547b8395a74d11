"""Frame fixtures: small ledgers, each with the hint and the action that it should give."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from heedful.core.checks import MAX_NAME, check_choice, check_flag, check_name, check_names, check_text, to_utc
from heedful.core.errors import HeedfulError, InputError
from heedful.core.frames import (
    MAIN_PROJECT,
    Frame,
    FrameAction,
    FrameSettings,
    Hint,
    Reconciliation,
    Relationship,
    Stakes,
    check_stakes,
)
from heedful.core.notes import EventKind
from heedful.frames.decide import Link, Party, check_addition, gate
from heedful.store import Store

_EVENTS = {
    "revocation": EventKind.RETRACTED,
    "contradiction": EventKind.CONTRADICTED,
    "supersession": EventKind.SUPERSEDED,
}
_UNDATED = datetime(1, 1, 1, tzinfo=UTC)
_MOST_ITEMS = 10_000


@dataclass(frozen=True, slots=True)
class Fixture:
    id: str
    split: str | None
    family: str | None
    records: dict[str, Party]
    reconciliations: tuple[Reconciliation, ...]
    subject: str
    as_of: datetime
    stakes: Stakes
    hint: Hint
    action: FrameAction


def frame_by_rules(fixture: Fixture) -> Frame:
    """What the pure functions give."""
    records = fixture.records
    links = [
        Link(one, records[one.a], records[one.b])
        for one in fixture.reconciliations
        if fixture.subject in (one.a, one.b)
    ]
    return gate(records[fixture.subject], links, fixture.as_of, fixture.stakes, FrameSettings()).frame


def frame_by_store(fixture: Fixture, store: Store) -> Frame:
    """What a recall gives, once the ledger has been written to this empty namespace."""
    parties = fixture.records.values()
    store.remember_many(
        {
            "text": f"Record {number}",
            "id": party.id,
            "at": party.date or _UNDATED,
            "project": party.project,
            "valid_until": party.valid_until,
            "contradicts": party.contradicts,
        }
        for number, party in enumerate(parties)
    )
    for one in fixture.reconciliations:
        store.reconcile(**one.to_dict())
    for number, (at, kind, note_id) in enumerate(sorted((*e, party.id) for party in parties for e in party.events)):
        if kind is EventKind.RETRACTED:
            store.retract(note_id, at=at, source="user")
        elif kind is EventKind.SUPERSEDED:
            store.remember(f"Event {number}", at=at, supersedes=note_id)
        else:
            store.remember(f"Event {number}", at=at, contradicts=[note_id])
    stakes = fixture.stakes
    frame = store.recall(
        "record",
        frame=fixture.subject,
        as_of=fixture.as_of,
        consequential=stakes.consequential,
        needs_memory=stakes.needs_memory,
        abstention_acceptable=stakes.abstention_acceptable,
    ).frame
    assert frame is not None
    return frame


def read_fixtures(document: Mapping[str, Any]) -> list[Fixture]:
    fixtures: dict[str, Fixture] = {}
    for number, entry in enumerate(_objects(document, "fixtures"), 1):
        try:
            fixture = _fixture(entry)
            if fixtures.setdefault(fixture.id, fixture) is not fixture:
                raise InputError(f"The id {fixture.id!r} is used twice. Rename one.")
        except HeedfulError as error:
            raise InputError(f"Fixture {number}: {error}") from None
    if not fixtures:
        raise InputError("`fixtures` is empty. Add one, as docs/frames.md shows.")
    return list(fixtures.values())


def _fixture(entry: Mapping[str, Any]) -> Fixture:
    records = _records(entry)
    reconciliations: dict[str, Reconciliation] = {}
    for one in map(_reconciliation, _objects(entry, "reconciliations")):
        check_addition(one, records.get(one.a), records.get(one.b), FrameSettings(), id_taken=one.id in reconciliations)
        reconciliations[one.id] = one
    subject = _name(entry, "frame_subject")
    if subject not in records:
        raise InputError(f"frame_subject is {subject!r}, which is not among `records`. Add it.")
    return Fixture(
        id=_name(entry, "id"),
        split=_optional_name(entry, "split"),
        family=_optional_name(entry, "family"),
        records=records,
        reconciliations=tuple(reconciliations.values()),
        subject=subject,
        as_of=to_utc(_needed(entry, "as_of"), "as_of", through_day=True),
        stakes=check_stakes(
            entry.get("consequential", False),
            entry.get("needs_memory", True),
            entry.get("abstention_acceptable", False),
        ),
        hint=check_choice(_name(entry, "expected_hint").lower(), Hint, "expected_hint"),
        action=check_choice(_name(entry, "expected_action").lower(), FrameAction, "expected_action"),
    )


def _records(entry: Mapping[str, Any]) -> dict[str, Party]:
    happened: dict[str, list[tuple[datetime, EventKind]]] = {}
    for event in _objects(entry, "later_events"):
        # By the procedure, an event of any other kind undoes nothing.
        if kind := _EVENTS.get(_name(event, "kind")):
            happened.setdefault(_name(event, "subject"), []).append((to_utc(_needed(event, "date"), "date"), kind))
    records = {}
    for record in _objects(entry, "records"):
        record_id, date, until = _name(record, "id"), record.get("date"), record.get("valid_until")
        if record_id in records:
            raise InputError(f"The record id {record_id!r} is used twice. Rename one.")
        records[record_id] = Party(
            id=record_id,
            date=to_utc(date, "date") if date else None,
            project=_optional_name(record, "project") or MAIN_PROJECT,
            valid_until=to_utc(until, "valid_until", through_day=True) if until else None,
            contradicts=check_names(record.get("contradicts") or None, "contradicts"),
            events=tuple(happened.get(record_id, ())),
        )
    return records


def _reconciliation(entry: Mapping[str, Any]) -> Reconciliation:
    relationship = check_choice(_needed(entry, "relationship"), Relationship, "relationship")
    return Reconciliation(
        id=_name(entry, "id"),
        a=_name(entry, "a"),
        b=_name(entry, "b"),
        relationship=relationship,
        authority=check_text(_needed(entry, "authority"), "authority", MAX_NAME, allow_empty=True),
        at=to_utc(_needed(entry, "standpoint"), "standpoint"),
        resolves=check_flag(entry.get("resolves", relationship is not Relationship.CORRESPONDENCE), "resolves"),
    )


def _needed(entry: Mapping[str, Any], key: str) -> Any:
    if entry.get(key) is None:
        raise InputError(f"`{key}` is missing. Add it.")
    return entry[key]


def _name(entry: Mapping[str, Any], key: str) -> str:
    return check_name(_needed(entry, key), key)


def _optional_name(entry: Mapping[str, Any], key: str) -> str | None:
    return _name(entry, key) if entry.get(key) else None


def _objects(entry: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    items = entry.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, Mapping) for item in items):
        raise InputError(f"`{key}` must be a list of objects.")
    if len(items) > _MOST_ITEMS:
        raise InputError(f"`{key}` has {len(items):,} items, and the limit is {_MOST_ITEMS:,}. Split the file.")
    return items
