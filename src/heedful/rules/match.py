"""Whether a rule applies to a request. Each is judged alone, so that adding one never displaces another."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from heedful.backends.protocol import Transaction
from heedful.backends.tables import versions
from heedful.core.actions import Action
from heedful.core.answers import Answer, Sure
from heedful.core.checks import MAX_QUERY
from heedful.core.labels import label_action, word
from heedful.core.notes import Moment, Revision
from heedful.core.rules import AppliedRule, Basis
from heedful.core.scope import Scope
from heedful.core.text import ends, passages
from heedful.models.protocol import RuleQuestion
from heedful.notes.readings import recollect, renew_cues
from heedful.recall.words import words
from heedful.rules.asks import asks_about_a_rule, asks_for_a_fact, only_asks_to_know, orders, speaks_of_knowing, verb_of
from heedful.rules.blanket import changes_something
from heedful.rules.index import Clause, RuleShelf, spelled_out
from heedful.rules.limits import passes_threshold

_ANY_ACTION = ("read", "write", "execute")


class Rulebook:
    """The rules that a namespace can see, as of one transaction. Ask it after the transaction ends: it runs a model."""

    def __init__(self, scope: Scope, transaction: Transaction) -> None:
        self._scope = scope
        load, cache = partial(RuleShelf, scope, transaction), scope.parts.cache
        shelves = (
            cache.get(("rules", name), version.rules_changed, partial(load, name))
            for name, version in versions.current(transaction, scope.visible).items()
        )
        self._shelves = [shelf for shelf in shelves if not shelf.is_empty]

    def applying(
        self, request: str, moment: Moment, *, action_type: str | None = None, amount: Decimal | None = None
    ) -> list[AppliedRule]:
        """The rules that apply, the deciding one first. A tool call has an `action_type`."""
        if not self._shelves:
            return []
        asked = words(request, keep_stop_words=True)
        to_know = action_type is None and only_asks_to_know(request)
        is_question = to_know and request.rstrip().endswith("?")
        action_types = frozenset({action_type} if action_type else {"read"} if to_know else _ANY_ACTION)
        found = {
            rule.key: (AppliedRule(rule, rule.level or Action.VERIFY_FIRST, Basis.STRICT), math.inf)
            for shelf in self._shelves
            for rule, governs in shelf.mentioned(asked)
            if governs.decides(asked, action_types) and moment.sees(rule)
        }
        if action_type is None and asks_about_a_rule(request):
            return deciding_first(found.values())
        for_a_fact = action_type is None and asks_for_a_fact(request)
        for part in _parts(request, is_call=action_type is not None):
            verb = None if action_type else verb_of(part.text)
            for rule in self._on_any_change(moment) if changes_something(verb) else ():
                found.setdefault(rule.key, (AppliedRule(rule, Action.VERIFY_FIRST, Basis.GUESS), 0.0))
            for wording, near in self._wordings(part.text, asked, moment, verb):
                near = [one for one in near if not (is_question and _is_its_own_answer(one.rule))]
                near = [one for one in near if not (for_a_fact and _binds_only_deeds(one))]
                answers = self.reads(wording, near, action_type, amount, part.figures, is_excerpt=part.is_excerpt)
                for clause, answer in zip(near, answers, strict=True):
                    key, applied = clause.rule.key, by_meaning(clause.rule, answer.sure)
                    if applied and (key not in found or _weight(*found[key]) < _weight(applied, answer.rank)):
                        found[key] = applied, answer.rank
        return deciding_first(found.values())

    def reads(
        self,
        wording: str,
        clauses: Sequence[Clause],
        action_type: str | None = None,
        amount: Decimal | None = None,
        whole: str | None = None,
        *,
        is_excerpt: bool = False,
    ) -> list[Answer]:
        """Whether each clause applies. Its figures are compared with those of the `whole` request, by code."""
        passed = [passes_threshold(clause.passage, whole or wording, amount) for clause in clauses]
        questions = [
            RuleQuestion(
                clause.text,
                only_advises=clause.rule.level is Action.WARN,
                past_limit=bool(past),
                only_reads=action_type == "read" and not clause.rule.restricts_telling,
                is_excerpt=is_excerpt or clause.is_excerpt,
                of_call=action_type is not None,
                memo=clause.memo,
                names_deed=clause.names_deed,
            )
            for clause, past in zip(clauses, passed, strict=True)
            if past is not False
        ]
        recollect(
            self._scope, [(one.rule, one.text) for one, past in zip(clauses, passed, strict=True) if past is not False]
        )
        answers = iter(self._scope.parts.reader.applies(wording, questions) if questions else ())
        return [Answer(Sure.NO) if past is False else next(answers) for past in passed]

    def nominated(self, request: str, moment: Moment) -> list[Revision]:
        """The live rules that are near enough to the request to be worth asking the judge about."""
        asked, parts = words(request, keep_stop_words=True), passages(request) if self._shelves else []
        return list({one.rule.key: one.rule for part in parts for one in self._near(part, asked, moment)}.values())

    def _on_any_change(self, moment: Moment) -> list[Revision]:
        return [rule for shelf in self._shelves for rule in shelf.on_any_change if moment.sees(rule)]

    def _near(self, request: str, asked: Sequence[str], moment: Moment, verb: str | None = None) -> list[Clause]:
        near = [one for shelf in self._shelves for one in shelf.nominate(request, asked, verb)]
        for shelf in self._shelves:
            renewals, shelf.renewals = shelf.renewals, []
            renew_cues(self._scope, renewals)
        return [one for one in near if moment.sees(one.rule)]

    def _wordings(
        self, request: str, asked: Sequence[str], moment: Moment, verb: str | None
    ) -> Iterator[tuple[str, list[Clause]]]:
        """The request with the clauses near it. A rule that abbreviates the request's words is shown that too."""
        wordings: dict[str, set[int] | None] = {request: None}
        for initials, end in spelled_out(request):
            if users := {key for shelf in self._shelves for key in shelf.acronyms.get(initials, ())}:
                wordings[f"{request[:end]} ({initials}){request[end:]}"] = users
        for wording, keys in wordings.items():
            near = self._near(wording, asked, moment, verb)
            yield wording, [one for one in near if keys is None or one.rule.key in keys]


class _Part(NamedTuple):
    text: str
    figures: str
    """The text whose figures count for it."""
    is_excerpt: bool = False


def _parts(request: str, *, is_call: bool) -> list[_Part]:
    """The request passage by passage and, in words, order by order. The middle of a long one is mostly pasted."""
    whole = request if is_call else ends(request, MAX_QUERY)
    parts = [_Part(passage, whole) for passage in passages(whole)]
    separate = [] if is_call else [order for order in orders(request) if order != request.strip()]
    return parts + [_Part(order, order, is_excerpt=True) for order in separate]


def by_meaning(rule: Revision, sure: Sure) -> AppliedRule | None:
    """A prohibition that is in doubt asks, and does not block. Advice that is in doubt is not given."""
    if sure < (Sure.YES if rule.level is Action.WARN else Sure.PERHAPS):
        return None
    if rule.level is Action.BLOCK and sure is Sure.PERHAPS:
        return AppliedRule(rule, Action.VERIFY_FIRST, Basis.GUESS, doubted=True)
    return AppliedRule(rule, rule.level or Action.VERIFY_FIRST, Basis.GUESS)


def _is_its_own_answer(rule: Revision) -> bool:
    """A question about a procedure is answered by that procedure. An order still has to follow it."""
    is_procedure = word(rule.labels, "memory_type") == "procedure" and label_action(rule.labels) is Action.ANSWER
    return is_procedure and rule.level is not Action.BLOCK and not rule.restricts_telling


def _binds_only_deeds(clause: Clause) -> bool:
    """Advice is given all the same: it stops nothing, and often answers the question."""
    rule = clause.rule
    return rule.level is not Action.WARN and not rule.restricts_telling and not speaks_of_knowing(clause.passage)


def deciding_first(rules: Iterable[tuple[AppliedRule, float]]) -> list[AppliedRule]:
    """The strictest first; among equals, the surest match."""
    ranked = sorted(rules, key=lambda pair: (*_weight(*pair), -pair[0].revision.key), reverse=True)
    return [rule for rule, _ in ranked]


def _weight(rule: AppliedRule, rank: float) -> tuple[int, float]:
    return rule.level.severity, rank
