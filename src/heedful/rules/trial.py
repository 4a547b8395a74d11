"""Trying rules out on their examples, or on a log. Nothing is recorded, and grants play no part."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from heedful.calls.authorize import Asking, check_rules
from heedful.calls.decide import rule_reason
from heedful.calls.gate import check_call
from heedful.core.actions import Action, Reason
from heedful.core.checks import to_utc
from heedful.core.errors import InputError, within
from heedful.core.notes import Moment
from heedful.core.records import Record
from heedful.core.rules import AppliedRule, Example, TriggerStatus
from heedful.core.scope import Scope
from heedful.rules import follow, listing, triggers
from heedful.rules.decide import HeldRule
from heedful.rules.logs import LoggedCall
from heedful.rules.variables import check_situation
from heedful.secrets import vault


@dataclass(frozen=True, slots=True)
class Tested(Record):
    examples: int
    failures: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class StoppedCall(Record):
    place: str
    tool: str
    verdict: Action
    reason: Reason


@dataclass(frozen=True, slots=True)
class StoppedByRule(Record):
    rule_id: str
    text: str
    calls: tuple[StoppedCall, ...]


@dataclass(frozen=True, slots=True)
class Replayed(Record):
    calls: int
    stopped: int
    rules: tuple[StoppedByRule, ...]
    """The one that stops the most first."""
    notices: tuple[str, ...]


def stopping(scope: Scope, rules: Sequence[HeldRule], given: Mapping[str, Any]) -> list[AppliedRule]:
    """Those of the rules that would stop a call, which has the keys of an example."""
    situation = check_situation(*(given.get(name) for name in ("history", "user_said", "facts", "cwd")))
    call = replace(check_call(scope, given["tool"], given.get("args"), given.get("description")), cwd=situation.cwd)
    now = to_utc(given["now"], "now") if "now" in given else scope.now()
    asking = Asking(call, given.get("agent"), Moment(scope.now()), situation=situation)
    return [one for one in check_rules(scope, rules, asking, now).applied if one.level is not Action.WARN]


def failures(scope: Scope, rule: HeldRule, examples: Iterable[Example], *, sure: bool = False) -> Iterator[str]:
    """With `sure`, an example does not count as stopped where the trigger merely could not be evaluated."""
    counts = {True: 0, False: 0}
    for example in examples:
        counts[example.stop] += 1
        name = f"`{'stop' if example.stop else 'pass'}` example {counts[example.stop]}"
        with within(name):
            found = stopping(scope, [rule], example.call)
        if example.stop and not found:
            yield f"{name} is not stopped."
        elif found and (not example.stop or (sure and found[0].remark)):
            yield f"{name} is stopped: {rule_reason(found[0])}"


def test(scope: Scope) -> Tested:
    """Runs the rules file as it would be once accepted."""
    with scope.parts.backend.read() as transaction:
        rules = [r for r in follow.held_rules(scope, transaction, as_accepted=True) if scope.moment().sees(r.revision)]
        failed = list(follow.problems(scope, transaction))
        matched = follow.matches(scope, transaction, follow.entries(scope))
    failed += (
        f"The {one.kind} {one.id} is orphaned: rule {one.rule_id} is no longer in force. "
        f"Run `heedful rules remove {one.id}`."
        for one in triggers.listing(scope, None)
        if one.status is TriggerStatus.ORPHANED
    )
    file, count = scope.parts.settings.rules_file, 0
    for rule in rules:
        in_force = (one for one in rule.triggers if one.status is not TriggerStatus.DRAFT)
        examples = [example for one in in_force if not file or one.origin != str(file.path) for example in one.examples]
        for match in matched:
            if [one.revision.key for one in match.rules] == [rule.revision.key]:
                examples += match.entry.examples
        count += len(examples)
        opening = " ".join(rule.revision.text.split())[:80]
        failed += (f'Rule {rule.revision.id} ("{opening}"): {failure}' for failure in failures(scope, rule, examples))
    return Tested(count, tuple(failed))


def replay(scope: Scope, log: Iterable[LoggedCall]) -> Replayed:
    """As `test`, this takes the rules file as accepted."""
    with scope.parts.backend.read() as transaction:
        rules = [r for r in follow.held_rules(scope, transaction, as_accepted=True) if scope.moment().sees(r.revision)]
        notices, mask = list(follow.problems(scope, transaction)), vault.Secrets(scope, transaction).mask
    found: dict[int, list[StoppedCall]] = {}
    tools, calls, stopped = set(), 0, 0
    for logged in log:
        calls += 1
        tools.add(tool := mask(logged.call["tool"]))
        try:
            applied = stopping(scope, rules, logged.call)
        except InputError as error:
            notices.append(f"{mask(logged.place)} cannot be decided, and would be refused: {error}")
            stopped += 1
            continue
        stopped += bool(applied)
        for one in applied:
            found.setdefault(one.revision.key, []).append(
                StoppedCall(mask(logged.place), tool, one.level, rule_reason(one))
            )
    by_rule = [
        StoppedByRule(rule.revision.id, rule.revision.text, tuple(found[rule.revision.key]))
        for rule in rules
        if rule.revision.key in found
    ]
    notices += (f"Rule {rule.revision.id}: {one}" for rule in rules for one in listing.idle_patterns(rule, tools))
    return Replayed(calls, stopped, tuple(sorted(by_rule, key=lambda one: -len(one.calls))), tuple(notices))
