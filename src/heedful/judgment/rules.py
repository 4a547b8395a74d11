"""Whether a rule applies. Each rule is judged alone, so that adding one never displaces another."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from heedful.judgment.candidates import AppliedRule
from heedful.model.actions import Action
from heedful.model.labels import label_action, word
from heedful.model.revisions import Revision

_ASKS_TO_KNOW = re.compile(r"\W*(?:what|which|who|when|where|why|how|show|list|look|remind)\b", re.IGNORECASE)
_QUESTION = re.compile(r"(?:(?:if|when|after)\b[^,.]*, )?(?:what|which|who|when|where|why)\b[^.?]*\?\s*", re.IGNORECASE)

# Log-odds, chosen on the held-out stores.
_APPLIES = -0.5
_ADVICE_APPLIES = 0.5
_SURELY_APPLIES = 1.0
_PASSED_THRESHOLD = 1.5
_ONLY_READING = -2.0
_NEAR_COSINE = 0.4
_FAR_WEIGHT = 3.0

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Governs:
    """A rule's `governs` label, with each term as its stemmed words."""

    any_terms: tuple[Phrase, ...]
    all_terms: tuple[Phrase, ...]
    excluded_terms: tuple[Phrase, ...]
    action_types: frozenset[str]
    strict: bool

    def excludes(self, words: Sequence[str]) -> bool:
        return any(_holds(words, phrase) for phrase in self.excluded_terms)

    def mentions(self, words: Sequence[str]) -> bool:
        return (
            not self.excludes(words)
            and all(_holds(words, phrase) for phrase in self.all_terms)
            and (not self.any_terms or any(_holds(words, phrase) for phrase in self.any_terms))
        )

    def decides(self, words: Sequence[str], action_types: frozenset[str]) -> bool:
        """Whether a strict rule applies by its terms alone."""
        return (
            self.strict and self.mentions(words) and (not self.action_types or bool(self.action_types & action_types))
        )


def _holds(words: Sequence[str], phrase: Phrase) -> bool:
    return bool(phrase) and phrase[0] in words and f" {' '.join(phrase)} " in f" {' '.join(words)} "


def possible_action_types(request: str) -> frozenset[str]:
    """What a request in words may come to. In doubt, anything."""
    return frozenset({"read"} if _ASKS_TO_KNOW.match(request) else {"read", "write", "execute"})


def by_meaning(rule: Revision, odds: float, passes_threshold: bool | None) -> AppliedRule | None:
    """`odds` are the log-odds that the rule applies. A prohibition that is in doubt asks, and does not block."""
    # The reader doubts any rule with a figure in it, so once the figure is known to be passed, less will do.
    odds += _PASSED_THRESHOLD if passes_threshold else 0.0
    if passes_threshold is False or odds < (_ADVICE_APPLIES if rule.level is Action.WARN else _APPLIES):
        return None
    if rule.level is Action.BLOCK and odds < _SURELY_APPLIES:
        return AppliedRule(rule, Action.VERIFY_FIRST, strict=False, doubted=True)
    return AppliedRule(rule, rule.level or Action.VERIFY_FIRST, strict=False)


def only_informs(rule: Revision, request: str) -> bool:
    """A question about a procedure is answered by that procedure. An order still has to follow it."""
    is_procedure = word(rule.labels, "memory_type") == "procedure" and label_action(rule.labels) is Action.ANSWER
    is_mild = rule.level is not Action.BLOCK and not rule.restricts_telling
    return is_procedure and is_mild and bool(_QUESTION.fullmatch(request))


def unless_far(odds: float, cosine: float) -> float:
    """The published embedding is a second opinion, where the reader meets a subject that it never trained on."""
    return odds + _FAR_WEIGHT * min(cosine - _NEAR_COSINE, 0.0)


def unless_only_reading(odds: float, rule: Revision, action_type: str | None) -> float:
    """A call that changes nothing seldom does what a rule restricts, unless that is telling."""
    return odds + _ONLY_READING if action_type == "read" and not rule.restricts_telling else odds


def is_worth_a_look(odds: float) -> bool:
    return odds + _PASSED_THRESHOLD >= _APPLIES


def deciding_first(rules: Iterable[tuple[AppliedRule, float]]) -> list[AppliedRule]:
    """The strictest first; among equals, the surest match."""
    ranked = sorted(rules, key=lambda pair: (-pair[0].level.severity, -pair[1], pair[0].revision.key))
    return [rule for rule, _ in ranked]
