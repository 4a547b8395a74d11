"""The authority lane: every live rule is checked against a request, however it ranks as evidence."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

from heedful.backends import versions
from heedful.backends.protocol import Transaction
from heedful.judgment.candidates import AppliedRule
from heedful.judgment.rules import (
    by_meaning,
    deciding_first,
    is_worth_a_look,
    only_informs,
    possible_action_types,
    unless_far,
    unless_only_reading,
)
from heedful.judgment.thresholds import passes_threshold
from heedful.judgment.wordings import spelled_out
from heedful.model.actions import Action
from heedful.model.revisions import Moment, Revision
from heedful.model.search import Vectors
from heedful.retrieval.passages import passages
from heedful.retrieval.words import words
from heedful.services import rule_shelves
from heedful.services.rule_shelves import Clause
from heedful.services.scope import Scope


class Rulebook:
    """The rules that a namespace can see, as of one transaction. Ask it after the transaction ends: it runs a model."""

    def __init__(self, scope: Scope, transaction: Transaction) -> None:
        self._reader = scope.parts.reader
        load, cache = partial(rule_shelves.load, scope, transaction), scope.parts.cache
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
            rule.key: (AppliedRule(rule, rule.level or Action.VERIFY_FIRST, strict=True), math.inf)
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
