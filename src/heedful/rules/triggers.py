"""Adding, accepting, listing and removing triggers and exemptions. Only a host or an operator gets here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, trail, triggers
from heedful.backends.tables.changes import changing
from heedful.core.actions import Action
from heedful.core.checks import check_names
from heedful.core.errors import InputError, NotFoundError, RefusedError
from heedful.core.handles import random_id
from heedful.core.labels import is_strict
from heedful.core.notes import Revision, Source, Status
from heedful.core.rules import Example, Trigger, TriggerKind, TriggerStatus
from heedful.core.scope import Scope
from heedful.notes.lifecycle import own_note
from heedful.notes.permissions import is_person
from heedful.rules import withheld
from heedful.rules.conditions import check_condition
from heedful.rules.hold import status_of
from heedful.secrets.vault import Secrets

MOST_OF_A_RULE = 200
MOST_TOOLS = 200
_LEVELS = (Action.WARN, Action.VERIFY_FIRST, Action.BLOCK)


@dataclass(frozen=True, slots=True)
class Terms:
    kind: TriggerKind
    when: str | None
    tools: tuple[str, ...]
    level: Action | None


def check_terms(kind: TriggerKind, when: object, tools: object, level: object = None) -> Terms:
    names = check_names(tools, "tools")
    if tools is not None and not 0 < len(names) <= MOST_TOOLS:
        raise InputError(f"tools must name 1 to {MOST_TOOLS} tools or patterns. For any tool, leave it out.")
    if when is None and not names:
        raise InputError(f"This {kind} would fit every call. Give it a condition, tools or both. Nothing was stored.")
    chosen = next((one for one in _LEVELS if one == level), None)
    if level is not None and (chosen is None or kind is TriggerKind.EXEMPTION):
        raise InputError("A trigger's level is warn, verify_first or block, and an exemption has none.")
    return Terms(kind, None if when is None else check_condition(when).text, names, chosen)


def add(scope: Scope, rule_id: str, terms: Terms, examples: tuple[Example, ...] = ()) -> Trigger:
    """The same terms twice are one trigger."""
    with editing(scope) as transaction:
        rule = _rule_for(scope, transaction, rule_id, terms, examples)
        own = triggers.of_rule(transaction, scope.own, rule_id)
        same = next((one for one in own if (terms_of(one), one.origin) == (terms, "written")), None)
        if same and same.accepted_for == rule.digest:
            return same
        if not same and len(own) >= MOST_OF_A_RULE:
            raise InputError(
                f"A rule can have {MOST_OF_A_RULE} triggers and exemptions. Remove one, or join two with ||."
            )
        trigger = replace(same, accepted_for=rule.digest, rule_level=rule.level) if same else new(scope, rule, terms)
        trigger = replace(trigger, examples=(*trigger.examples, *examples))
        save(scope, transaction, "added", trigger)
        return trigger


def add_draft(scope: Scope, rule_id: str, terms: Terms, examples: tuple[Example, ...]) -> Trigger:
    with editing(scope) as transaction:
        made = new(scope, _rule_for(scope, transaction, rule_id, terms, examples), terms)
        draft = replace(made, status=TriggerStatus.DRAFT, origin="drafted", accepted_for="", examples=examples)
        save(scope, transaction, "drafted", draft)
        return draft


def new(scope: Scope, rule: Revision, terms: Terms) -> Trigger:
    """As it would be in force. It is not stored."""
    made = Trigger(random_id(), rule.id, terms.kind, terms.when, terms.tools, terms.level, scope.now())
    return replace(made, accepted_for=rule.digest, rule_level=rule.level)


def terms_of(trigger: Trigger) -> Terms:
    return Terms(trigger.kind, trigger.when, trigger.tools, trigger.level)


def _rule_for(
    scope: Scope, transaction: Transaction, rule_id: str, terms: Terms, examples: tuple[Example, ...] = ()
) -> Revision:
    rule = own_note(scope, transaction, rule_id)
    if (status := rule.status(scope.now())) is not Status.ACTIVE:
        raise RefusedError(
            f"Note {rule_id} is {status}, so this would do nothing. Name a rule that `heedful rules` lists."
        )
    check_fits(rule, terms)
    withheld.check_has_no_credential(Secrets(scope, transaction), terms.when, examples)
    return rule


def check_fits(rule: Revision, terms: Terms) -> None:
    if terms.kind is TriggerKind.EXEMPTION and is_strict(rule.labels):
        raise RefusedError(f"Rule {rule.id} is strict, so it takes no exemption. Narrow its terms with excluded_terms.")
    if terms.kind is TriggerKind.TRIGGER and not terms.level and rule.level in (None, Action.WARN):
        what = "only warns" if rule.level else "is no rule"
        raise InputError(
            f"Note {rule.id} {what}, so its trigger needs a level. Give it the level block or verify_first."
        )


def accept(scope: Scope, id: str) -> list[Trigger]:
    """Accept one trigger or exemption, or all of a rule's, for the rule's present words."""
    with editing(scope) as transaction:
        one = triggers.get(transaction, scope.own, id)
        rule = own_note(scope, transaction, one.rule_id if one else id)
        accepted = []
        for trigger in [one] if one else triggers.of_rule(transaction, scope.own, id):
            if status_of(trigger, rule) is not TriggerStatus.ACTIVE:
                # A rewording may have left the note no rule, and accepting its trigger must not switch that off.
                kept = trigger.rule_level if rule.level in (None, Action.WARN) else None
                level = trigger.level or (kept if trigger.kind is TriggerKind.TRIGGER else None)
                _rule_for(scope, transaction, rule.id, replace(terms_of(trigger), level=level))
                accepted.append(replace(trigger, level=level, accepted_for=rule.digest, rule_level=rule.level))
                save(scope, transaction, "accepted", accepted[-1])
        return accepted


def accept_as_advice(scope: Scope, rule_id: str) -> None:
    with editing(scope) as transaction:
        rule = own_note(scope, transaction, rule_id)
        if rule.level is None:
            raise InputError(f"Note {rule_id} is no rule. `heedful rules` lists those that are.")
        triggers.put_advice(transaction, scope.own, rule_id, rule.digest)
        trail.record(transaction, scope.own, scope.now(), "advice_accepted", subject=rule_id, actor=Source.OPERATOR)


def remove(scope: Scope, id: str) -> Trigger:
    with editing(scope) as transaction:
        trigger = triggers.get(transaction, scope.own, id)
        if trigger is None:
            raise NotFoundError(
                f"This namespace has no trigger or exemption {id!r} of its own. Nothing was changed. `heedful rules` "
                "shows ids; an inherited one is removed in its rule's namespace."
            )
        (shown,) = _with_statuses(scope, transaction, scope.own, [trigger])
        triggers.delete(transaction, scope.own, id)
        _record(scope, transaction, "removed", trigger)
        return shown


def listing(scope: Scope, rule_id: str | None) -> list[Trigger]:
    with scope.parts.backend.read() as transaction:
        found: list[Trigger] = []
        for name in reversed(scope.visible):
            own = triggers.of_rule(transaction, name, rule_id) if rule_id else triggers.of_namespace(transaction, name)
            found += _with_statuses(scope, transaction, name, own)
        return found


def _with_statuses(scope: Scope, transaction: Transaction, namespace: str, own: list[Trigger]) -> Iterator[Trigger]:
    secrets = Secrets(scope, transaction)
    for trigger in (withheld.shown(one, secrets, scope.clearance) for one in own):
        rule = notes.latest(transaction, [namespace], trigger.rule_id)
        in_force = rule and rule.status(scope.now()) is Status.ACTIVE
        yield replace(trigger, status=status_of(trigger, rule) if rule and in_force else TriggerStatus.ORPHANED)


@contextmanager
def editing(scope: Scope) -> Iterator[Transaction]:
    """A write that every process's rules will follow."""
    with scope.parts.backend.write(scope.namespace) as transaction, changing(transaction, scope.own) as changes:
        changes.touched_rules = True
        yield transaction


def save(scope: Scope, transaction: Transaction, event: str, trigger: Trigger) -> None:
    rule = own_note(scope, transaction, trigger.rule_id)
    is_draft = trigger.status is TriggerStatus.DRAFT and not trigger.accepted_for
    if not (is_draft or rule.level or is_person(rule.source) or rule.correction.confirmed):
        # An agent may end its own plain note, and would end the trigger with it.
        with changing(transaction, scope.own) as changes:
            changes.save(replace(rule, correction=replace(rule.correction, confirmed=True)))
    triggers.put(transaction, scope.own, trigger)
    _record(scope, transaction, event, trigger)


def _record(scope: Scope, transaction: Transaction, event: str, one: Trigger) -> None:
    # The condition may quote its rule, and the trail outlasts `forget`.
    detail = {"id": one.id, "level": one.level, "accepted": bool(one.accepted_for)}
    name = f"{one.kind}_{event}"
    trail.record(transaction, scope.own, scope.now(), name, subject=one.rule_id, actor=Source.OPERATOR, detail=detail)
