"""The rules that a namespace's calls are held to, each with its triggers, and how a person is told of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from heedful.backends.protocol import Transaction
from heedful.backends.tables import imports, notes, triggers, versions
from heedful.core.notes import Note, Revision, Status
from heedful.core.rules import Held, Rule, Trigger, TriggerStatus
from heedful.core.scope import Scope
from heedful.notes.browse import present_all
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
    was_enforced = advice is not None or revision.correction.level is not None
    with_status = tuple(replace(one, status=status_of(one, revision)) for one in own)
    return HeldRule(revision, words, with_status, must_ask=was_enforced and advice != revision.digest)


def status_of(trigger: Trigger, rule: Revision) -> TriggerStatus:
    if trigger.accepted_for == rule.digest:
        return TriggerStatus.ACTIVE
    is_draft = trigger.origin == "drafted" and not trigger.accepted_for
    return TriggerStatus.DRAFT if is_draft else TriggerStatus.UNCONFIRMED


def listing(scope: Scope) -> list[Rule]:
    """The rules in force, inherited ones first."""
    with scope.parts.backend.read() as transaction:
        moment, mask = scope.moment(), vault.Secrets(scope, transaction).mask
        live = [rule for rule in visible(scope, transaction) if moment.sees(rule.revision)]
        live.sort(key=lambda rule: (len(rule.revision.namespace), rule.revision.ordinal))
        shown = present_all(scope, transaction, [rule.revision for rule in live])
        return [
            Rule(
                note,
                rule.held,
                _source(transaction, rule.revision),
                tuple(mask(one.description, scope.clearance) for one in rule.derived),
                rule.triggers,
                notices(rule),
            )
            for rule, note in zip(live, shown, strict=True)
        ]


def _source(transaction: Transaction, revision: Revision) -> str | None:
    claims = (one for one in imports.on_note(transaction, revision.ordinal) if not one.removed)
    return next((f"{one.path}:{one.line}" if one.line else one.path for one in claims), None)


def notices(rule: HeldRule) -> tuple[str, ...]:
    id, statuses = rule.revision.id, {one.status for one in rule.triggers}
    said = {
        f"Its triggers were not accepted for these words, so they only add to it, and its exemptions are suspended. "
        f"Check them, then run `heedful rules accept {id}`.": TriggerStatus.UNCONFIRMED in statuses,
        f"It has drafts, which do nothing until `heedful rules accept {id}`.": TriggerStatus.DRAFT in statuses,
        f"A call cannot show whether it is broken, so a call that resembles it waits for a person. Give it a trigger, "
        f"or run `heedful rules accept {id} --as-advice`.": rule.asks_in_doubt,
    }
    return tuple(notice for notice, applies in said.items() if applies)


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
