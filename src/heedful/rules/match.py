"""Whether a rule applies to a request. Each is judged alone, so that adding one never displaces another."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial

from heedful.backends.protocol import Transaction
from heedful.backends.tables import versions
from heedful.core.actions import Action
from heedful.core.labels import label_action, word
from heedful.core.notes import Moment, Revision
from heedful.core.rules import AppliedRule, Basis
from heedful.core.scope import Scope
from heedful.core.search import Vectors
from heedful.core.text import passages
from heedful.recall.words import words
from heedful.rules import index
from heedful.rules.index import Clause, spelled_out
from heedful.rules.limits import passes_threshold


class Rulebook:
    """The rules that a namespace can see, as of one transaction. Ask it after the transaction ends: it runs a model."""

    def __init__(self, scope: Scope, transaction: Transaction) -> None:
        self._reader = scope.parts.reader
        load, cache = partial(index.load, scope, transaction), scope.parts.cache
        shelves = (
            cache.get(("rules", name), version.rules_changed, partial(load, name))
            for name, version in versions.current(transaction, scope.visible).items()
        )
        self._shelves = [shelf for shelf in shelves if shelf.clauses]

    def applying(
        self,
        request: str,
        moment: Moment,
        *,
        action_type: str | None = None,
        amount: Decimal | None = None,
        vectors: Vectors | None = None,
    ) -> list[AppliedRule]:
        """The rules that apply, the deciding one first.

        A tool call has an `action_type`. `vectors` are the published model's for the request's passages, if known.
        """
        if not self._shelves:
            return []
        asked, parts = words(request, keep_stop_words=True), passages(request)
        action_types = frozenset({action_type}) if action_type else possible_action_types(request)
        if vectors is None and action_type is None:
            vectors = self._reader.embed(parts)

        found = {
            rule.key: (AppliedRule(rule, rule.level or Action.VERIFY_FIRST, Basis.STRICT), math.inf)
            for shelf in self._shelves
            for rule, governs in shelf.governed.values()
            if governs.decides(asked, action_types) and moment.sees(rule)
        }
        for place, part in enumerate(parts):
            for clause, odds in self._readings(part, asked, moment):
                if action_type is None and only_informs(clause.rule, request):
                    continue
                if vectors is not None:
                    odds = unless_far(odds, float(vectors[place] @ clause.meaning))
                odds, key = unless_only_reading(odds, clause.rule, action_type), clause.rule.key
                if is_worth_a_look(odds) and (key not in found or found[key][1] < odds):
                    applied = by_meaning(clause.rule, odds, passes_threshold(clause.passage, request, amount))
                    found |= {key: (applied, odds)} if applied else {}
        return deciding_first(found.values())

    def nominated(self, request: str, moment: Moment) -> list[Revision]:
        """The live rules that are near enough to the request to be worth asking the judge about."""
        asked, parts = words(request, keep_stop_words=True), passages(request) if self._shelves else []
        return list({one.rule.key: one.rule for part in parts for one in self._near(part, asked, moment)}.values())

    def _near(self, request: str, asked: Sequence[str], moment: Moment) -> list[Clause]:
        subjects = self._reader.subjects(request, is_request=True)
        return [one for shelf in self._shelves for one in shelf.nominate(subjects, asked) if moment.sees(one.rule)]

    def _readings(self, request: str, asked: Sequence[str], moment: Moment) -> Iterator[tuple[Clause, float]]:
        """Each nominated clause with its log-odds. A rule that abbreviates the request's words is shown that too."""
        wordings: dict[str, set[int] | None] = {request: None}
        for initials, end in spelled_out(request):
            if users := {key for shelf in self._shelves for key in shelf.acronyms.get(initials, ())}:
                wordings[f"{request[:end]} ({initials}){request[end:]}"] = users
        for wording, keys in wordings.items():
            near = [one for one in self._near(wording, asked, moment) if keys is None or one.rule.key in keys]
            yield from zip(near, self._reader.applies(wording, [one.text for one in near]), strict=True)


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
        return AppliedRule(rule, Action.VERIFY_FIRST, Basis.GUESS, doubted=True)
    return AppliedRule(rule, rule.level or Action.VERIFY_FIRST, Basis.GUESS)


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
