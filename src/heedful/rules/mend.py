"""One change to a rule: what it would do to the rule's examples and to what waits, and then making it, all or none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.calls import approvals, queue
from heedful.calls.parse.arguments import rewritten, texts
from heedful.core.actions import Action, Code
from heedful.core.calls import Request
from heedful.core.errors import InputError, NotFoundError, RefusedError
from heedful.core.findings import RULE, Finding
from heedful.core.handles import HANDLE, unmask
from heedful.core.records import Record
from heedful.core.rules import Basis, Held, Trigger, TriggerKind, TriggerStatus
from heedful.core.scope import Scope
from heedful.notes import relabel
from heedful.notes.lifecycle import own_note
from heedful.rules import conditions, follow, trial, triggers
from heedful.rules.alike import masks
from heedful.rules.decide import HeldRule
from heedful.secrets import vault

MOST_TRIED = 100
_NOT_KEPT = {"history", "user_said", "facts"}
_STOPS = {Code.RULE_BLOCKS.value: Action.BLOCK.value, Code.RULE_NEEDS_CHECK.value: Action.VERIFY_FIRST.value}
_PASS, _UNKNOWN = "pass", "unknown"


@dataclass(frozen=True, slots=True)
class Change:
    add: triggers.Terms | None
    remove: str | None
    accept: str | None
    level: Action | None


@dataclass(frozen=True, slots=True)
class TriedExample(Record):
    call: Mapping[str, Any]
    should_stop: bool
    before: str
    after: str
    """Each is block, verify_first or pass."""


@dataclass(frozen=True, slots=True)
class TriedRequest(Record):
    request: Request
    before: str
    """What its card says of this rule."""
    after: str
    """Or unknown, where that turns on something which a request does not keep."""


@dataclass(frozen=True, slots=True)
class Mended(Record):
    held: Held
    examples: tuple[TriedExample, ...]
    requests: tuple[TriedRequest, ...]
    """Those that this rule stops first."""
    untried: int


def mend(scope: Scope, rule_id: str, change: Change, *, nested: bool, dry_run: bool) -> Mended:
    if not (change.add or change.remove or change.accept or change.level):
        raise InputError(
            "This would change nothing. Give a trigger, an exemption, one to remove or accept, or a level."
        )
    if change.level not in (None, Action.WARN, Action.VERIFY_FIRST, Action.BLOCK):
        raise InputError("A rule's level is warn, verify_first or block.")
    with scope.parts.backend.read() as transaction:
        before = _find(scope, transaction, rule_id)
        wanted = queue.Wanted(nested, {"kind": "call"})
        waiting = sorted(queue.fitting(scope, transaction, wanted), key=lambda one: _on_card(one, rule_id) == _PASS)
        calls = [(approvals.present(scope, transaction, r), _call(scope, transaction, r)) for r in waiting[:MOST_TRIED]]
    after = _changed(scope, before, change)
    # An example says what the rule means, so it is tried even if its trigger goes.
    examples = [
        TriedExample(one.call, one.stop, _outcome(scope, before, one.call), _outcome(scope, after, one.call))
        for trigger in before.triggers
        if trigger.status is not TriggerStatus.DRAFT
        or change.accept in (trigger.id, rule_id)
        or change.remove == trigger.id
        for one in trigger.examples
    ]
    tried = [TriedRequest(one, _on_card(one, rule_id), _foreseen(scope, after, one, call)) for one, call in calls]
    if not dry_run:
        _save(scope, before, change)
    return Mended(after.held, tuple(examples), tuple(tried), len(waiting) - len(calls))


def _find(scope: Scope, transaction: Transaction, rule_id: str) -> HeldRule:
    key = own_note(scope, transaction, rule_id).key
    for rule in follow.held_rules(scope, transaction):
        if rule.revision.key == key and scope.moment().sees(rule.revision):
            return rule
    raise NotFoundError(f"Note {rule_id} is not a rule in force. Nothing was changed.")


def _changed(scope: Scope, rule: HeldRule, change: Change) -> HeldRule:
    revision, id = rule.revision, rule.revision.id
    for named in filter(None, (change.remove, None if change.accept == id else change.accept)):
        if (one := _with_id(rule, named)) is None:
            raise NotFoundError(f"Rule {id} has no trigger or exemption {named!r}. Nothing was changed.")
        if one.origin not in ("written", "drafted") and scope.parts.settings.rules_file:
            raise RefusedError(
                f"That {one.kind} comes from the file {one.origin}. Change it there, and accept the file."
            )
    if level := change.level:
        others = (finding for finding in revision.findings if finding.kind != RULE)
        worded = [finding for finding in revision.findings if finding.kind == RULE] or [
            Finding(RULE, 0, len(rule.words))
        ]
        findings = (*others, *(replace(finding, level=level) for finding in worded))
        revision = replace(revision, findings=findings, correction=replace(revision.correction, level=level))

    def accepted(one: Trigger) -> Trigger:
        return replace(one, status=TriggerStatus.ACTIVE) if change.accept in (one.id, id) else one

    kept = [accepted(one) for one in rule.triggers if one.id != change.remove]
    if change.add:
        triggers.check_fits(revision, change.add)
        kept.append(triggers.new(scope, revision, change.add))
    return HeldRule(revision, rule.words, tuple(kept), must_ask=rule.must_ask or change.level is not None)


def _with_id(rule: HeldRule, id: str | None) -> Trigger | None:
    return next((one for one in rule.triggers if one.id == id), None)


def _save(scope: Scope, rule: HeldRule, change: Change) -> None:
    id, replaced = rule.revision.id, _with_id(rule, change.remove)
    with scope.parts.backend.write(scope.namespace):
        if change.level:
            relabel.relabel(scope, id, relabel.Relabelling((), None, None, change.level, {}, confirm=False))
        if change.remove:
            triggers.remove(scope, change.remove)
        if change.accept:
            triggers.accept(scope, change.accept)
        if change.add:
            triggers.add(scope, id, change.add, replaced.examples if replaced else ())


def _on_card(request: Request, rule_id: str) -> str:
    return next((_STOPS[r.code] for r in request.reasons if r.memory_id == rule_id and r.code in _STOPS), _PASS)


def _call(scope: Scope, transaction: Transaction, request: Request) -> dict[str, Any]:
    """As an example, with its handles' values, which a condition sees."""
    handles = {handle for text in texts(request.arguments) for handle in HANDLE.findall(text)}
    found = vault.resolve(replace(scope, namespace=request.namespace), transaction, handles)
    arguments = rewritten(request.arguments, partial(unmask, values={h: span.value for h, span in found.items()}))
    return {"tool": request.tool, "args": arguments, "agent": request.agent}


def _outcome(scope: Scope, rule: HeldRule, call: Mapping[str, Any]) -> str:
    return next((one.level.value for one in trial.stopping(scope, [rule], call)), _PASS)


def _foreseen(scope: Scope, rule: HeldRule, request: Request, call: Mapping[str, Any]) -> str:
    """A condition that may go either way is tried both ways, and the answer is unknown if that matters."""
    unsure = {one.id for one in (*rule.written, *rule.exemptions) if _may_go_either_way(scope, rule, one, call)}
    outcomes = {_outcome(scope, replace(rule, triggers=some), call) for some in _extremes(rule.triggers, unsure)}
    if len(outcomes) > 1:
        return _UNKNOWN
    was_inexact = any(r.memory_id == rule.revision.id and r.basis != Basis.TRIGGER for r in request.reasons)
    can_stop = rule.revision.level is not Action.WARN and not rule.is_settled
    if outcomes == {_PASS} and was_inexact and can_stop and _on_card(request, rule.revision.id) != _PASS:
        # If even the bare rule lets it by now, what stopped it was not kept: the tool's description, or a folder.
        bare = replace(rule, triggers=())
        if _outcome(scope, bare, call) == _PASS and not any(_answer(scope, rule, one, call) for one in rule.exemptions):
            return _UNKNOWN
    return outcomes.pop()


def _extremes(own: Sequence[Trigger], unsure: set[str]) -> Iterator[tuple[Trigger, ...]]:
    """The strictest and the loosest that the unsure conditions could come to."""
    for holding in TriggerKind if unsure else [None]:
        yield tuple(replace(t, when=str(t.kind is holding).lower()) if t.id in unsure else t for t in own)


def _may_go_either_way(scope: Scope, rule: HeldRule, trigger: Trigger, call: Mapping[str, Any]) -> bool:
    if trigger.when is None:
        return False
    variables, answer = conditions.compiled(trigger.when).variables, partial(_answer, scope, rule, trigger)
    if variables & _NOT_KEPT and answer(call) is None:
        return True
    is_masked = masks(scope).search
    masked = [name for name, value in call["args"].items() if any(map(is_masked, texts(value)))]
    return any(name in trigger.when or "call.commands" in variables for name in masked)


def _answer(scope: Scope, rule: HeldRule, trigger: Trigger, call: Mapping[str, Any]) -> bool | None:
    """Whether the condition holds. None if it cannot be evaluated."""
    alone = replace(trigger, kind=TriggerKind.TRIGGER, level=Action.BLOCK, status=TriggerStatus.ACTIVE)
    found = trial.stopping(scope, [replace(rule, triggers=(alone,))], call)
    return next((None if one.doubted else True for one in found if one.basis is Basis.TRIGGER), False)
