"""The order of relevant notes: by fit where they are close, and the later first where two state one fact."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from heedful.core.answers import Answer, Sure
from heedful.core.notes import Revision
from heedful.core.search import Vectors
from heedful.recall.calibration import CONTEST, UPDATES


@dataclass(frozen=True, slots=True)
class Candidate:
    """A relevant note."""

    revision: Revision
    score: float
    vector: Vectors = field(repr=False)
    readable: str = field(repr=False)
    """Its text for the local reader: withheld prose is back, and values are not."""
    fit: Answer | None = None
    """Whether it answers the request. None if it was not read."""
    needs_secret: Sure = Sure.YES
    """Whether the request wants the part that is withheld."""
    outdated_by: str | None = None
    disputed_by: str | None = None
    """Another note on the same fact, where the later of the two comes from a lower source."""
    promoted: bool = False
    """A soft frame shows it ahead of notes that score higher."""


def in_doubt(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The notes that could turn out to be the best. Which facts they are does not depend on any rule."""
    facts = [one for one in candidates if one.revision.level is None][: CONTEST.facts_read]
    rules = [one for one in candidates if one.revision.level][: CONTEST.rules_read]
    return [
        *(one for one in facts if one.score >= facts[0].score - CONTEST.in_reach),
        *(one for one in rules if one.score >= candidates[0].score - CONTEST.in_reach),
    ]


def by_fit(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that were read, the best first, and then the rest as they stood."""
    read = sorted((one for one in candidates if one.fit is not None), key=lambda one: -_standing(one))
    return read + [one for one in candidates if one.fit is None]


def is_close(one: Candidate, lead: Candidate) -> bool:
    if one.fit is None or lead.fit is None:
        return one.score >= CONTEST.close_unread * lead.score
    return _standing(one) >= _standing(lead) - CONTEST.close_when_read


def _standing(one: Candidate) -> float:
    return one.score + (one.fit.rank if one.fit else 0.0)


Pair = tuple[Candidate, Candidate]
"""The earlier note, then the later."""


def possible_updates(candidates: Sequence[Candidate]) -> list[Pair]:
    """The few pairs that are worth putting to the reader. Rules are never outdated unasked."""
    facts = [candidate for candidate in candidates if candidate.revision.level is None][: UPDATES.compared]
    nearness = []
    for first, second in combinations(facts, 2):
        needed = UPDATES.near_the_best if first is facts[0] else UPDATES.near
        if first.revision.thread is not None and second.revision.thread is not None:
            needed = UPDATES.near_in_thread
        if (margin := float(first.vector @ second.vector) - needed) >= 0:
            earlier, later = sorted((first, second), key=lambda one: (one.revision.at, one.revision.key))
            nearness.append((margin, (earlier, later)))
    return [pair for _, pair in sorted(nearness, key=lambda one: -one[0])[: UPDATES.pairs]]


def lead_with_later(candidates: Sequence[Candidate], updates: Iterable[Pair]) -> list[Candidate]:
    """Mark each earlier note, and move the later one up to stand just before it."""
    order = [candidate.revision.key for candidate in candidates]
    by_key = dict(zip(order, candidates, strict=True))
    for earlier, later in sorted(updates, key=lambda pair: (pair[1].revision.at, pair[1].revision.key)):
        old, new = earlier.revision, later.revision
        if old.source.outranks(new.source):
            by_key[old.key] = replace(by_key[old.key], disputed_by=new.id)
            by_key[new.key] = replace(by_key[new.key], disputed_by=old.id)
            continue
        by_key[old.key] = replace(by_key[old.key], outdated_by=new.id)
        if order.index(old.key) < order.index(new.key):
            order.remove(new.key)
            order.insert(order.index(old.key), new.key)
            by_key[new.key] = replace(by_key[new.key], score=by_key[old.key].score, fit=by_key[old.key].fit)
    return [by_key[key] for key in order]
