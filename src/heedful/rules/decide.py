"""Whether one rule applies to one call, as far as that can be exact. Doubt never loosens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from heedful.calls import fit
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.core.actions import Action, strictest
from heedful.core.handles import HANDLE
from heedful.core.labels import is_strict
from heedful.core.notes import Moment, Revision
from heedful.core.rules import AppliedRule, Basis, Held, Trigger, TriggerKind, TriggerStatus
from heedful.rules import places
from heedful.rules.conditions import PARSED_FIELDS, Undecided, compiled
from heedful.rules.derive import Derivation, DerivedTrigger, derive, in_scope
from heedful.rules.reach import steps_in_reach
from heedful.rules.stance import Stance, stances
from heedful.rules.variables import View


@dataclass(frozen=True)
class HeldRule:
    """A rule with all that its meaning for calls rests on."""

    revision: Revision
    words: str = field(repr=False)
    """Unmasked, so that a secret in it cannot weaken it."""
    triggers: tuple[Trigger, ...] = ()
    must_ask: bool = False
    """It is from format 1, or an operator set its level, and nobody has accepted that it only advises."""

    def in_force(self, moment: Moment) -> bool:
        return (self._never_lapses and not moment.historical) or moment.sees(self.revision)

    @cached_property
    def _never_lapses(self) -> bool:
        return Moment(datetime.max.replace(tzinfo=UTC)).sees(self.revision)

    @cached_property
    def is_strict(self) -> bool:
        return is_strict(self.revision.labels) and self.revision.level is not None

    @cached_property
    def written(self) -> list[Trigger]:
        return [one for one in self.triggers if one.kind is TriggerKind.TRIGGER and one.status != TriggerStatus.DRAFT]

    @cached_property
    def exemptions(self) -> list[Trigger]:
        active = (one for one in self.triggers if one.status is TriggerStatus.ACTIVE)
        return [] if self.is_strict else [one for one in active if one.kind is TriggerKind.EXEMPTION]

    @cached_property
    def handles(self) -> frozenset[str]:
        """Those that its conditions hold."""
        return frozenset(handle for one in self.triggers for handle in HANDLE.findall(one.when or ""))

    @cached_property
    def is_settled(self) -> bool:
        """Its terms or its written triggers decide alone."""
        accepted = any(one.status is TriggerStatus.ACTIVE for one in self.written)
        return self.is_strict or accepted or self.revision.level is None

    @cached_property
    def derivation(self) -> Derivation:
        return Derivation((), "") if self.is_settled else derive(self.words, self.revision.metadata)

    @property
    def derived(self) -> Sequence[DerivedTrigger]:
        return self.derivation.triggers

    @cached_property
    def _stance(self) -> Stance | None:
        """The strongest of what is left to guess, if anything is and the rule's level can stop a call."""
        rest = stances(self.derivation.rest) if self.revision.level is not Action.WARN else []
        return max((stance for _, stance in rest), default=None)

    @property
    def asks_in_doubt(self) -> bool:
        return self.must_ask and self._stance is not None and not self._stance.can_stop

    @property
    def held(self) -> Held:
        guessed = (self._stance is not None and self._stance.can_stop) or self.asks_in_doubt
        levels = [level_of(one, self.revision) for one in self.written]
        levels += [self.revision.level or Action.WARN] if self.derived or self.is_strict else []
        if any(level is not Action.WARN for level in levels):
            return Held.PARTLY_EXACT if guessed else Held.EXACT
        return Held.GUESSED if guessed else Held.ADVICE


@dataclass(frozen=True, slots=True)
class Outcome:
    applied: AppliedRule | None = None
    exempted: bool = False
    to_guess: str = field(default="", repr=False)
    """The rule's words that nothing exact has answered for."""
    steps: Sequence[Step] | None = field(default=None, repr=False)
    """The steps that no exemption lifts. None if the rule is closed to guesses and to the judge."""


_CLOSED = Outcome()


def decide(rule: HeldRule, view: View) -> Outcome:
    metadata, whole = rule.revision.metadata, view.call
    if metadata and (reached := steps_in_reach(metadata, view.call, view.agent)) is not None:
        if not reached:
            return _CLOSED
        view = view.only(reached)
    steps = _not_exempt(rule, view) if rule.exemptions else view.call.steps
    if rule.exemptions and not steps:
        return Outcome(exempted=True)
    view = view.only(steps) if rule.exemptions else view
    found = list(_by_triggers(rule, view, whole))
    if rule.is_settled:
        return Outcome(_strictest(found)) if found else _CLOSED
    fired = (one for one in rule.derived if one.fires(view.call))
    found += (AppliedRule(rule.revision, _derived_level(one, rule.revision), Basis.DERIVED) for one in fired)
    to_guess = _left_to_guess(rule, view.call)
    return Outcome(_strictest(found) if found else None, to_guess=to_guess, steps=steps)


def _left_to_guess(rule: HeldRule, call: ParsedCall) -> str:
    if not call.understood:
        return rule.words
    if not in_scope(rule.revision.metadata, call):
        return ""
    is_known = bool(call.commands or call.effects or call.reads or call.writes or call.deletes)
    return "\n".join(filter(None, [rule.derivation.rest, "" if is_known else rule.derivation.harms]))


def level_of(trigger: Trigger, rule: Revision) -> Action:
    if trigger.level:
        return trigger.level
    if rule.level and trigger.status is TriggerStatus.ACTIVE:
        return rule.level
    return strictest(level for level in (rule.level, trigger.rule_level, Action.VERIFY_FIRST) if level)


def _derived_level(trigger: DerivedTrigger, rule: Revision) -> Action:
    """One note can forbid one thing and only ask about another. An operator's level holds for all of it."""
    return rule.correction.level or min(trigger.level, rule.level or Action.WARN, key=lambda level: level.severity)


def _not_exempt(rule: HeldRule, view: View) -> Sequence[Step]:
    call = view.call
    # Unlike a trigger's, an exemption's pattern minds case: what is nearly the tool is not lifted.
    own = [one for one in rule.exemptions if not one.tools or any(fit.fits(tool, call.tool) for tool in one.tools)]

    def lifts(part: View) -> bool:
        return any(part.test(one.when) is True and _despite_paths(part, one.when, True) is True for one in own)

    if not call.understood or not call.steps:
        return () if lifts(view.without(("args", *PARSED_FIELDS))) else call.steps or (Step(),)
    return [step for step in call.steps if not lifts(view.only([step]))] if own else call.steps


def _fires(view: View, when: str | None, whole: ParsedCall) -> bool | Undecided:
    """`whole` is the call before any of its steps was lifted."""
    if (answer := view.test(when)) is not False:
        return answer
    call = view.call
    # What was parsed does not fire it, but what was not may.
    if not call.understood and (answer := view.without(PARSED_FIELDS).test(when)) is not False:
        return answer
    if call is not whole and when and "call.args" in compiled(when).variables and _fires_as_written(view, when, whole):
        return True
    return _despite_paths(view, when, False)


def _fires_as_written(view: View, when: str, whole: ParsedCall) -> bool:
    """A script that is put together from steps lacks their pipes, redirections and heredocs, which are not lifted."""

    def fires(arguments: Mapping[str, Any]) -> bool:
        return view.of(replace(view.call, arguments=arguments)).test(when) is True

    kept = set(map(id, view.call.steps))
    lifted = whole.only([step for step in whole.steps if id(step) not in kept])
    if not fires(whole.arguments):
        return False
    scripts = {key: str(whole.arguments.get(key)) for key in whole.script_keys}
    for step in lifted.steps:
        if not any(step.text in script for script in scripts.values()):
            return not fires(lifted.arguments)
        scripts = {key: script.replace(step.text, "", 1) for key, script in scripts.items()}
    return not fires(lifted.arguments) or fires({**whole.arguments, **scripts})


def _despite_paths(view: View, when: str | None, answer: bool) -> bool | Undecided:
    """The answer, unless a path that the call touches or may touch, and does not name, would change it."""
    named = compiled(when).places if when else ()
    if not named:
        return answer
    touched = places.with_contents(view.call, named)
    if touched is not view.call and (other := view.of(touched).test(when)) is not answer:
        return other
    located = places.with_folders(touched, named)
    if located is not touched and view.of(located).test(when) is not answer:
        return Undecided("cwd is unknown" if view.call.cwd is None else "the folder of one of its paths is unknown")
    return answer


def _by_triggers(rule: HeldRule, view: View, whole: ParsedCall) -> Iterator[AppliedRule]:
    call = view.call
    for trigger in rule.written:
        if trigger.tools and not any(fit.fits_loosely(tool, call.tool) for tool in trigger.tools):
            continue
        if (answer := _fires(view, trigger.when, whole)) is False:
            continue
        level = level_of(trigger, rule.revision)
        if isinstance(answer, Undecided):
            remark = f"Trigger {trigger.id} cannot be evaluated: {answer.why}."
            asks = level if level is Action.WARN else Action.VERIFY_FIRST
            yield AppliedRule(rule.revision, asks, Basis.TRIGGER, doubted=level is Action.BLOCK, remark=remark)
        else:
            yield AppliedRule(rule.revision, level, Basis.TRIGGER)


def _strictest(found: Sequence[AppliedRule]) -> AppliedRule:
    return max(found, key=lambda rule: (rule.level.severity, rule.doubted))
