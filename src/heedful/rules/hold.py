"""The rules that a namespace's calls are held to, each with its triggers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, triggers, versions
from heedful.core.notes import Note, Revision, Status
from heedful.core.rules import Held, Trigger, TriggerStatus
from heedful.core.scope import Scope
from heedful.notes.admit import has_authority_labels
from heedful.rules.decide import HeldRule
from heedful.secrets import vault

NOT_ENFORCED = "This rule is not enforced on tool calls: it goes to the model as advice. To enforce it, add a trigger."


def visible(scope: Scope, transaction: Transaction) -> list[HeldRule]:
    """Of this namespace and its ancestors, in force or not. No model is loaded for this."""
    return [
        rule
        for name, version in versions.current(transaction, scope.visible).items()
        for rule in scope.parts.cache.get(
            ("held", name), version.rules_changed, partial(_load, scope, transaction, name)
        )
    ]


def _load(scope: Scope, transaction: Transaction, namespace: str) -> list[HeldRule]:
    by_rule: dict[str, list[Trigger]] = {}
    for trigger in triggers.of_namespace(transaction, namespace):
        by_rule.setdefault(trigger.rule_id, []).append(trigger)
    revisions = notes.rules_and_triggered(transaction, namespace)
    advice = triggers.advice(transaction, namespace)
    return [
        _held(revision, words, by_rule.get(revision.id, ()), advice.get(revision.id))
        for revision, words in zip(revisions, vault.written_texts(scope, transaction, revisions), strict=True)
    ]


def _held(revision: Revision, words: str, own: Sequence[Trigger], advice: str | None) -> HeldRule:
    # An imported file's labels come from its headings. Any others say that the writer chose the level.
    is_labelled = has_authority_labels(revision.labels) and "file" not in revision.metadata
    was_enforced = advice is not None or revision.correction.level is not None or is_labelled
    with_status = tuple(replace(one, status=status_of(one, revision)) for one in own)
    return HeldRule(revision, words, with_status, must_ask=was_enforced and advice != revision.digest)


def status_of(trigger: Trigger, rule: Revision) -> TriggerStatus:
    if trigger.accepted_for == rule.digest:
        return TriggerStatus.ACTIVE
    is_draft = trigger.origin == "drafted" and not trigger.accepted_for
    return TriggerStatus.DRAFT if is_draft else TriggerStatus.UNCONFIRMED


def with_notices(scope: Scope, written: list[Note]) -> list[Note]:
    """The notes that were just remembered, saying which of them are rules that can stop no call."""
    if not any(note.level for note in written):
        return written
    with scope.parts.backend.read() as transaction:
        rules = (notes.latest(transaction, [scope.own], note.id) for note in written if note.level)
        idle = {rule.id for rule in rules if rule and not_enforced(scope, transaction, rule)}
    return [replace(note, notice=NOT_ENFORCED) if note.id in idle else note for note in written]


def not_enforced(scope: Scope, transaction: Transaction, revision: Revision) -> bool:
    """Whether this is a rule that can stop no call."""
    if revision.level is None or revision.status(scope.now()) is not Status.ACTIVE:
        return False
    (words,) = vault.written_texts(scope, transaction, [revision])
    own = triggers.of_rule(transaction, scope.own, revision.id)
    return _held(revision, words, own, triggers.advice_of(transaction, scope.own, revision.id)).held is Held.ADVICE
