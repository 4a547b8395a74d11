"""Guessing whether a rule applies to a call, for the words that no trigger covers. It keeps to what the call shows."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.read_only import name_words
from heedful.core.actions import Action
from heedful.core.calls import ActionType
from heedful.core.notes import Moment
from heedful.core.rules import AppliedRule, Basis, Guesses
from heedful.core.text import passages
from heedful.models.call_text import call_text
from heedful.recall.words import words
from heedful.rules.clauses import clauses
from heedful.rules.decide import HeldRule
from heedful.rules.index import Clause
from heedful.rules.limits import passes_threshold
from heedful.rules.match import Rulebook, by_meaning
from heedful.rules.stance import Stance, conditions, prose, stances

_CEILINGS = {Guesses.ENFORCE: Action.BLOCK, Guesses.ASK: Action.VERIFY_FIRST, Guesses.ADVISE: Action.WARN}
_NOT_SHOWN = "The call cannot show whether it is broken"
_MOST_PASSAGES = 16
"""A call's short fields come first, so what lies beyond these is the body of a long text."""
_FEWEST_WORDS = 4
_SHOWN_BY_A_COMMAND = 0.5
_ALL_BUT_A_WORD = 0.75
_OF_ANY_RULE = frozenset(
    words("never must may cannot shall always ever all every out agent assistant user command bash")
)
# The call may show a condition that permits, as "unless it is a draft".
_EXCEPTS = re.compile(
    r"\b(?:unless|until|without|except|only|provided|as long as|not\b.*\b(?:not|no))\b", re.IGNORECASE
)
_ANY_CHANGE = re.compile(
    r"(?:you )?(?:tak|mak|perform|carry|execut)\w* (?:out )?(?:any |an? )?(?:consequential )?"
    r"(?:(?:change|update)s?$|actions? (?:that|which) (?:update|change|modif|alter|write))",
    re.IGNORECASE,
)
_DEED = re.compile(r"\b(?:before|prior to) ([^,.;:]+)", re.IGNORECASE)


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
    by_wording: dict[str, dict[int, Open]] = {}
    whole = in_words(call)
    for one in rules:
        for wording in whole if len(one.steps) == len(call.steps) else in_words(call.only(one.steps)):
            by_wording.setdefault(wording, {})[one.rule.revision.key] = one
        if named := _by_deed(one, call):
            yield _capped(named, cap)
    for wording, asked in by_wording.items():
        for part in passages(wording)[:_MOST_PASSAGES]:
            near = [asked[rule.key] for rule in rulebook.nominated(part, moment) if rule.key in asked]
            yield from (_capped(one, cap) for one in _read(rulebook, near, call, part, wording))


def _read(rulebook: Rulebook, near: Sequence[Open], call: ParsedCall, part: str, whole: str) -> Iterator[AppliedRule]:
    """A rule is read whole, and by each sentence that could stop the call. Those alone answer for a block."""
    asked = [
        (one, text, passage)
        for one in near
        for passage in passages(prose(one.words))
        for text in _readings(one.rule, passage)
    ]
    operation = call.operation
    amount = None if operation.amount is None else Decimal(str(operation.amount))
    read = [Clause(one.rule.revision, text, passage) for one, text, passage in asked]
    answers = rulebook.reads(part, read, operation.action_type, amount, whole)
    shown = _Shown(
        whole,
        frozenset(words(whole)),
        amount,
        operation.action_type is ActionType.READ,
        call.understood,
        _is_parsed(call),
    )
    for (one, text, _), answer in zip(asked, answers, strict=True):
        if (match := by_meaning(one.rule.revision, answer.sure)) and (kept := _as_shown(one.rule, text, match, shown)):
            yield kept


def _readings(rule: HeldRule, passage: str) -> list[str]:
    demands = [
        one for one, stance in stances(passage) if stance >= Stance.CONSENT and len(one.split()) >= _FEWEST_WORDS
    ]
    return list(dict.fromkeys([passage, *demands, *(clauses(passage) if rule.must_ask else ())]))


@dataclass(frozen=True, slots=True)
class _Shown:
    wording: str = field(repr=False)
    words: frozenset[str] = field(repr=False)
    amount: Decimal | None
    only_reads: bool
    is_understood: bool
    by_parser: bool
    """It runs commands or touches files. What those do is known, so a mere likeness counts for less."""

    def share(self, text: str) -> float:
        """Of the text's words, those that the call has."""
        own = set(words(text)) - _OF_ANY_RULE
        return len(own & self.words) / len(own) if own else 0.0

    def meets(self, sentence: str) -> bool:
        """Whether the call itself shows all that a limit turns on."""
        if passes_threshold(sentence, self.wording, self.amount):
            return True
        terms = [] if _EXCEPTS.search(sentence) else conditions(sentence) or [sentence]
        return bool(terms) and all(self.share(one) >= _ALL_BUT_A_WORD for one in terms)


def _as_shown(rule: HeldRule, text: str, match: AppliedRule, shown: _Shown) -> AppliedRule | None:
    demands = [
        (
            Stance.PROHIBITION if stance is Stance.CONDITIONAL and shown.meets(sentence) else stance,
            shown.share(sentence),
        )
        for sentence, stance in stances(text)
    ]
    stance, share = max(demands, default=(Stance.ADVICE, 0.0))
    if match.level is Action.WARN:
        return match
    # Looking at a file is the first step of any work, so only a prohibition stands in its way.
    needed = _ALL_BUT_A_WORD if match.doubted and shown.is_understood else _SHOWN_BY_A_COMMAND
    is_evident = share >= needed and (
        not shown.only_reads or any(own is Stance.PROHIBITION for _, own in stances(text))
    )
    if stance.can_stop and (is_evident or not shown.by_parser):
        # Beside a limit, the likeness may be to that, so the prohibition must answer by itself.
        is_plain = stance is not Stance.CONSENT and all(own is not Stance.CONDITIONAL for own, _ in demands)
        if is_plain or match.level is not Action.BLOCK:
            return match
        return replace(match, level=Action.VERIFY_FIRST, doubted=stance is not Stance.CONSENT)
    if rule.must_ask:
        return replace(match, level=Action.VERIFY_FIRST, remark=f"{_NOT_SHOWN}, and nobody has accepted it as advice.")
    advice = AppliedRule(match.revision, Action.WARN, Basis.GUESS, remark=f"{_NOT_SHOWN}, so it is not enforced.")
    return None if match.doubted else advice


def _by_deed(one: Open, call: ParsedCall) -> AppliedRule | None:
    """Consent "before sending any email", or "before any change", is for every such call, whatever text it carries."""
    rule, name = one.rule.revision, words(" ".join(name_words(call.tool.rpartition("__")[2])))
    changes = call.operation.action_type is not ActionType.READ and not _is_parsed(call)
    for deed in _consented_deeds(one.words) if rule.level is not Action.WARN else ():
        is_the_tool = len(name) > 1 and [word for word in words(deed) if word not in _OF_ANY_RULE] == name
        if is_the_tool or (changes and _ANY_CHANGE.match(deed)):
            return AppliedRule(rule, Action.VERIFY_FIRST, Basis.GUESS)
    return None


@lru_cache(maxsize=8192)
def _consented_deeds(text: str) -> list[str]:
    return [deed for sentence, stance in stances(text) if stance is Stance.CONSENT for deed in _DEED.findall(sentence)]


def _is_parsed(call: ParsedCall) -> bool:
    return any(step.program or step.reads or step.writes or step.deletes for step in call.steps)


def _capped(match: AppliedRule, cap: Guesses) -> AppliedRule:
    if match.level.severity <= _CEILINGS[cap].severity:
        return match
    return replace(match, level=_CEILINGS[cap], doubted=cap is Guesses.ASK)
