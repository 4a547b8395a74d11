"""Holding one call to every rule: exactly where that is possible, by guess where it is not, and then by the judge."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from heedful.calls.parse.operation import Call
from heedful.calls.parse.parsed import ParsedCall
from heedful.core.actions import Action
from heedful.core.notes import Moment, Revision
from heedful.core.rules import AppliedRule, Basis
from heedful.core.scope import Scope
from heedful.models import judge
from heedful.models.call_text import call_text
from heedful.recall.words import words
from heedful.rules import guess, withheld
from heedful.rules.decide import HeldRule, Outcome, decide
from heedful.rules.governs import governs_of
from heedful.rules.match import Rulebook
from heedful.rules.variables import View
from heedful.secrets import vault


@dataclass(frozen=True, slots=True)
class Checked:
    applied: Sequence[AppliedRule]
    """The strictest first."""
    exempted: Sequence[Revision]


def check(
    scope: Scope, held: Iterable[HeldRule], asked: Call, view: View, moment: Moment, hide: Callable[[str], str]
) -> Checked:
    """`asked` is the call as it came, with its handles. `hide` takes credentials out of what a model is to read."""
    rules = [rule for rule in held if rule.in_force(moment)]
    found = _by_terms([rule.revision for rule in rules if rule.is_strict], asked, view)
    exempted, left = [], []
    for rule in rules:
        outcome = _decide(scope, rule, view)
        found += [outcome.applied] if outcome.applied else []
        exempted += [rule.revision] if outcome.exempted else []
        if outcome.steps is not None and not (outcome.applied and outcome.applied.level is rule.revision.level):
            left.append(guess.Open(rule, outcome.to_guess, outcome.steps))

    def in_words(call: ParsedCall) -> list[str]:
        return [hide(one) for one in guess.wordings(call, asked.description, _given(asked))]

    unsure = [one for one in left if one.words]
    if unsure or (left and scope.parts.judge):
        with scope.parts.backend.read() as transaction:
            rulebook = Rulebook(scope, transaction)
        found += guess.guess(rulebook, unsure, view.call, in_words, moment, scope.parts.settings.acting.guesses)
        sure = {rule.revision.key for rule in found if rule.level is rule.revision.level}
        open_keys = {one.rule.revision.key for one in left} - sure
        found += judge.rules_for_call(scope, rulebook, asked, in_words(view.call), open_keys, moment)

    strictest: dict[int, AppliedRule] = {}
    for one in sorted(found, key=lambda rule: -rule.level.severity):
        strictest.setdefault(one.revision.key, one)
    return Checked(list(strictest.values()), exempted)


def _decide(scope: Scope, rule: HeldRule, view: View) -> Outcome:
    """A condition's handles have their values while it is evaluated, and no value is in what is said of it."""
    if rule.handles:
        with scope.parts.backend.read() as transaction:
            values = vault.values_of(scope, transaction, rule.handles)
        rule = replace(rule, triggers=tuple(withheld.with_values(one, values) for one in rule.triggers))
        view = view.knowing(values)
    outcome = decide(rule, view)
    if not (outcome.applied and outcome.applied.remark):
        return outcome
    with scope.parts.backend.read() as transaction:
        remark = vault.Secrets(scope, transaction).mask(outcome.applied.remark)
    return replace(outcome, applied=replace(outcome.applied, remark=remark))


def _given(asked: Call) -> dict[str, object]:
    """A field of the host's operation counts too, under a key of its own."""
    return {
        f"{name}.": value
        for name, value in asked.given.items()
        if name != "action_type" and value and value not in asked.arguments.values()
    }


def _by_terms(strict: Sequence[Revision], asked: Call, view: View) -> list[AppliedRule]:
    if not strict:
        return []
    call, unread = view.call, view.call.content_keys if view.situation.writes_code else ()
    arguments = {name: value for name, value in call.arguments.items() if name not in unread}
    texts = [call_text(call.tool, asked.description, {**arguments, **_given(asked)})]
    # A term must not be lost behind a terse option, or behind another name for the same deed.
    for step in call.commands:
        for flag in ("", *sorted(step.flags)):
            said = " ".join([step.program, *step.words[:1], flag, *step.words[1:], *sorted(step.flags | step.effects)])
            texts.append(call_text(call.tool, None, {"command": f"{step.text}; {said}"}))
    wordings, action_types = [words(text, keep_stop_words=True) for text in texts], {call.operation.action_type.value}
    return [
        AppliedRule(rule, rule.level or Action.VERIFY_FIRST, Basis.STRICT)
        for rule in strict
        if any(governs_of(rule.labels["governs"]).decides(one, frozenset(action_types)) for one in wordings)
    ]
