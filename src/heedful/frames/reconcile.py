"""Recording that two notes relate."""

from dataclasses import dataclass, replace
from datetime import datetime

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, reconciliations, trail
from heedful.core.checks import MAX_NAME, When, check_choice, check_flag, check_name, check_text, to_utc
from heedful.core.errors import InputError
from heedful.core.frames import Reconciliation, Relationship
from heedful.core.handles import random_id
from heedful.core.namespaces import encode_namespace
from heedful.core.notes import Source
from heedful.core.scope import Scope
from heedful.frames.decide import Party, check_addition


@dataclass(frozen=True, slots=True)
class Claim:
    """`Store.reconcile`'s arguments, not yet checked."""

    a: str
    b: str
    relationship: str
    authority: str
    at: When | None
    resolves: bool | None
    id: str | None
    source: str


def reconcile(scope: Scope, claim: Claim) -> Reconciliation:
    with scope.parts.backend.write(scope.namespace) as transaction:
        now = scope.now()
        record = _checked(scope, claim, now)
        (a, a_home), (b, b_home) = (_find(scope, transaction, note_id) for note_id in (record.a, record.b))
        if claim.at is not None:
            # A bare date is not earlier than a note written on that day.
            end = to_utc(claim.at, "at", through_day=True)
            dates = [party.date for party in (a, b) if party and party.date and party.date <= end]
            record = replace(record, at=max([record.at, *dates]))
        taken = reconciliations.exists(transaction, scope.visible, record.id)
        check_addition(record, a, b, scope.parts.settings.frames, id_taken=taken)
        reconciliations.add(transaction, scope.own, reconciliations.Stored(record, a_home, b_home))
        trail.record(
            transaction,
            scope.own,
            now,
            "reconciled",
            subject=record.id,
            actor=record.source,
            outcome=record.relationship,
            detail={"a": record.a, "b": record.b, "authority": record.authority},
        )
    return record


def listed(scope: Scope, note_id: str | None, *, inherited: bool) -> list[Reconciliation]:
    namespaces = scope.visible if inherited else [scope.own]
    with scope.parts.backend.read() as transaction:
        if note_id is None:
            found = reconciliations.of_namespaces(transaction, namespaces)
        else:
            found = reconciliations.of_note(transaction, namespaces, _find(scope, transaction, note_id)[1], note_id)
    return [stored.record for stored in found]


def _checked(scope: Scope, claim: Claim, now: datetime) -> Reconciliation:
    relationship = check_choice(claim.relationship, Relationship, "relationship")
    at = now if claim.at is None else to_utc(claim.at, "at")
    resolves = relationship is not Relationship.CORRESPONDENCE if claim.resolves is None else claim.resolves
    record = Reconciliation(
        # The first by id is a hint's basis, so made-up ids sort by date.
        id=f"r{at:%Y%m%d}-{random_id()}" if claim.id is None else check_name(claim.id, "id"),
        a=check_name(claim.a, "a"),
        b=check_name(claim.b, "b"),
        relationship=relationship,
        authority=check_text(claim.authority, "authority", MAX_NAME, allow_empty=True).strip(),
        at=at,
        resolves=check_flag(resolves, "resolves"),
        source=check_choice(claim.source, Source, "source"),
    )
    detection = scope.detection()
    for name in filter(None, (claim.id, record.authority)):
        if len(name) > 15 and any(found.kind == "credential" for found in detection.find_shapes(name)):
            raise InputError("The id or the authority holds a credential, and names are never masked. Use another.")
    return record


def _find(scope: Scope, transaction: Transaction, note_id: str) -> tuple[Party | None, str]:
    """A note, dated by its first `at` so that no update or repeat moves it, and the namespace that has it."""
    latest = notes.latest(transaction, scope.visible, note_id)
    if latest is None:
        return None, scope.own
    home = encode_namespace(latest.namespace)
    return Party(note_id, min(one.since for one in notes.revisions(transaction, home, note_id))), home
