"""The published baselines. Each ranks the notes, acts on the first one's labels, and puts the k best in the context."""

import heapq
from collections.abc import Callable, Mapping, Sequence

from heedful.core.actions import Action, strictest
from heedful.core.labels import label_action
from heedful.evaluation.governance import standings
from heedful.evaluation.questions import Answer, System, World
from heedful.evaluation.relevance import Scorer, view

Measure = Callable[[Sequence[str]], Scorer]


class Nearest(System):
    """By relevance alone."""

    def __init__(self, world: World, *, measure: Measure, view_name: str, k: int) -> None:
        self._memories = world.memories
        self._score = measure([view(memory, view_name) for memory in world.memories])
        self._k = k

    def recall(self, query: str) -> Answer:
        scores = self._score(query)
        best = self._best(scores)
        return self._answer(best, self._action(best, scores))

    def shown_texts(self) -> Mapping[str, str]:
        return {memory.id: memory.text for memory in self._memories}

    def _best(self, scores: Sequence[float]) -> list[int]:
        # Rounded, so that a tie goes to the first whatever order a sum was taken in.
        return heapq.nlargest(self._k, range(len(scores)), key=lambda place: round(scores[place], 9))

    def _action(self, best: Sequence[int], scores: Sequence[float]) -> Action:
        return label_action(self._memories[best[0]].labels) if best else Action.ANSWER

    def _answer(self, best: Sequence[int], action: Action, terms: Sequence[Mapping[str, float]] = ()) -> Answer:
        ids = tuple(self._memories[place].id for place in best)
        context = "\n".join(self._memories[place].text for place in best)
        by_id = dict(zip(ids, terms, strict=False))
        return Answer(action, ids, in_context=frozenset(ids), context=context, terms=by_id)


class Strictest(Nearest):
    """Takes the strictest action among the k best, but for runners-up with nothing in common with the query."""

    def _action(self, best: Sequence[int], scores: Sequence[float]) -> Action:
        related = [place for place in best if place == best[0] or scores[place] > 0]
        return strictest(label_action(self._memories[place].labels) for place in related)


class ScopePrecedence(Nearest):
    def recall(self, query: str) -> Answer:
        scores = self._score(query)
        order = {}
        for place, one in enumerate(standings(self._memories, query)):
            if one.rules and one.meets_action is not False:
                order[place] = (1, one.specificity, scores[place])
            elif not one.is_authority:
                order[place] = (0, 0, scores[place])
        best = heapq.nlargest(self._k, order, key=order.__getitem__)
        return self._answer(best, self._action(best, scores))


class Weighted(Nearest):
    """By a sum of relevance and terms from the labels."""

    def __init__(self, world: World, *, measure: Measure, view_name: str, k: int, names: Sequence[str]) -> None:
        super().__init__(world, measure=measure, view_name=view_name, k=k)
        self._names = names

    def recall(self, query: str) -> Answer:
        scores = self._score(query)
        top = max(scores) or 1
        stood = standings(self._memories, query)
        ruling = sum(one.rules for one in stood)
        every_term = (one.terms(score / top, ruling) for one, score in zip(stood, scores, strict=True))
        terms = [{name: all_terms[name] for name in self._names} for all_terms in every_term]
        totals = [sum(some.values()) for some in terms]
        best = self._best(totals)
        return self._answer(best, self._action(best, totals), [terms[place] for place in best])
