"""Guessing whether a rule applies to a call, for the words that no trigger covers. It keeps to what the call shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.core.actions import Action
from heedful.core.notes import Moment
from heedful.core.rules import AppliedRule, Basis, Guesses
from heedful.models.call_text import call_text
from heedful.rules.decide import HeldRule
from heedful.rules.match import Rulebook
from heedful.rules.stance import Stance, stances

_CEILINGS = {Guesses.ENFORCE: Action.BLOCK, Guesses.ASK: Action.VERIFY_FIRST, Guesses.ADVISE: Action.WARN}
_NOT_SHOWN = "The call cannot show whether it is broken"


@dataclass(frozen=True, slots=True)
class Open:
    """A rule that the exact steps left open."""

    rule: HeldRule
    words: str = field(repr=False)
    steps: Sequence[Step] = field(repr=False)


def wordings(call: ParsedCall, description: str | None, given: dict[str, object]) -> list[str]:
    """The call in words. A script is put command by command, so that a forbidden one is not lost among the others."""
    shown = {key: value for key, value in call.arguments.items() if key not in call.content_keys} | given
    commands = [call_text(call.tool, None, {"command": step.spelled}) for step in call.commands if not step.wraps]
    whole = [] if commands and call.understood else [call_text(call.tool, description, shown)]
    return list(dict.fromkeys(whole + commands))


def guess(
    rulebook: Rulebook,
    rules: Sequence[Open],
    call: ParsedCall,
    in_words: Callable[[ParsedCall], list[str]],
    moment: Moment,
    cap: Guesses,
) -> Iterator[AppliedRule]:
    operation = call.operation
    amount = None if operation.amount is None else Decimal(str(operation.amount))
    by_wording: dict[str, dict[int, Open]] = {}
    whole = in_words(call)
    for one in rules:
        for wording in whole if len(one.steps) == len(call.steps) else in_words(call.only(one.steps)):
            by_wording.setdefault(wording, {})[one.rule.revision.key] = one
    for wording, asked in by_wording.items():
        for match in rulebook.applying(wording, moment, action_type=operation.action_type, amount=amount):
            if match.revision.key in asked:
                yield _capped(_as_shown(asked[match.revision.key], match), cap)


def _as_shown(one: Open, match: AppliedRule) -> AppliedRule:
    stance = max((stance for _, stance in stances(one.words)), default=Stance.ADVICE)
    if match.level is Action.WARN or stance is Stance.PROHIBITION:
        return match
    if stance is Stance.CONSENT:
        return replace(match, level=Action.VERIFY_FIRST)
    if one.rule.must_ask:
        remark = f"{_NOT_SHOWN}, and nobody has accepted it as advice."
        return replace(match, level=Action.VERIFY_FIRST, remark=remark)
    return AppliedRule(match.revision, Action.WARN, Basis.GUESS, remark=f"{_NOT_SHOWN}, so it is not enforced.")


def _capped(match: AppliedRule, cap: Guesses) -> AppliedRule:
    if match.level.severity <= _CEILINGS[cap].severity:
        return match
    return replace(match, level=_CEILINGS[cap], doubted=cap is Guesses.ASK)
