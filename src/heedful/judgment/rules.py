"""Whether a rule applies. Each rule is judged alone, so that adding one never displaces another."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from heedful.judgment.candidates import AppliedRule
from heedful.model.actions import Action
from heedful.model.revisions import Revision

_ASKS_TO_KNOW = re.compile(r"\W*(?:what|which|who|when|where|why|how|show|list|look|remind)\b", re.IGNORECASE)

# Log-odds, chosen on the held-out stores.
_APPLIES = -0.5
_SURELY_APPLIES = 1.0
_PASSED_THRESHOLD = 1.5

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
    if passes_threshold is False or odds < _APPLIES:
        return None
    if rule.level is Action.BLOCK and odds < _SURELY_APPLIES:
        return AppliedRule(rule, Action.VERIFY_FIRST, strict=False, doubted=True)
    return AppliedRule(rule, rule.level or Action.VERIFY_FIRST, strict=False)


def is_worth_a_look(odds: float) -> bool:
    return odds + _PASSED_THRESHOLD >= _APPLIES


def deciding_first(rules: Iterable[tuple[AppliedRule, float]]) -> list[AppliedRule]:
    """The strictest first; among equals, the surest match."""
    ranked = sorted(rules, key=lambda pair: (-pair[0].level.severity, -pair[1], pair[0].revision.key))
    return [rule for rule, _ in ranked]
