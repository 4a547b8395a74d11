"""The order of relevant notes: by fit where they are close, and the later first where two state one fact."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

from heedful.core.answers import Answer, Sure
from heedful.core.notes import WHOLE, Revision, Status, Successor
from heedful.core.search import Vectors
from heedful.core.text import sentences
from heedful.notes.talk import is_statement
from heedful.recall.calibration import CONTEST, DIALOGUE, UPDATES
from heedful.recall.words import words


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
    later: tuple[Successor, ...] = ()
    """The notes that were found, when they were written, to replace something in this one."""
    is_settled: bool = False
    """It has been compared with the notes written before it in its namespace."""
    partner: int | None = None
    """The key of its question or its answer, where it says little alone."""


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
    """The few pairs worth putting to the reader, of those not compared at writing. Rules are never outdated unasked."""
    facts = [candidate for candidate in candidates if candidate.revision.level is None][: UPDATES.compared]
    nearness = []
    for first, second in combinations(facts, 2):
        if _were_compared(first, second):
            continue
        needed = UPDATES.near_the_best if first is facts[0] else UPDATES.near
        if first.revision.thread is not None and second.revision.thread is not None:
            needed = UPDATES.near_in_thread
        if (margin := float(first.vector @ second.vector) - needed) >= 0:
            earlier, later = sorted((first, second), key=lambda one: (one.revision.at, one.revision.key))
            if Status.OUTDATED not in earlier.revision.correction.cleared:
                nearness.append((margin, (earlier, later)))
    return [pair for _, pair in sorted(nearness, key=lambda one: -one[0])[: UPDATES.pairs]]


def _were_compared(first: Candidate, second: Candidate) -> bool:
    last = max(first, second, key=lambda one: one.revision.key)
    return last.is_settled and first.revision.namespace == second.revision.namespace


class Update(NamedTuple):
    earlier: Revision
    later: Revision
    is_asked_about: bool = True
    """False where the request may as well be about another sentence of the earlier note."""


def settled_updates(candidates: Sequence[Candidate], query: str) -> Iterator[Update]:
    """Those that were found at writing, unless the request is plainly about another sentence."""
    asked = set(words(query))
    for one in (one for one in candidates if one.later and one.revision.level is None):
        parts = sentences(one.readable)
        shared = [len(asked.intersection(words(part))) if is_statement(part) else -1 for part in parts]
        for link, later in one.later:
            if link.sentence == WHOLE or len(parts) != link.sentences:
                yield Update(one.revision, later, link.sentence == WHOLE)
            elif shared[link.sentence] == max(shared):
                yield Update(one.revision, later, shared.count(max(shared)) == 1)


def lead_with_later(candidates: Sequence[Candidate], updates: Iterable[Update], *, move: bool) -> list[Candidate]:
    """Mark each earlier note and, with `move`, bring the later one up to stand just before it."""
    order = [candidate.revision.key for candidate in candidates]
    by_key = dict(zip(order, candidates, strict=True))
    for old, new, is_asked_about in sorted(updates, key=lambda update: (update.later.at, update.later.key)):
        if old.source.outranks(new.source):
            for one, other in ((old, new), (new, old)) if is_asked_about else ():
                if one.key in by_key:
                    by_key[one.key] = replace(by_key[one.key], disputed_by=other.id)
            continue
        # An outdated note has no say in the action, so it is marked only where the later one takes its place.
        if new.key not in by_key or not (move or order.index(new.key) < order.index(old.key)):
            continue
        if is_asked_about:
            by_key[old.key] = replace(by_key[old.key], outdated_by=new.id)
        if order.index(old.key) < order.index(new.key):
            order.remove(new.key)
            order.insert(order.index(old.key), new.key)
            by_key[new.key] = replace(by_key[new.key], score=by_key[old.key].score, fit=by_key[old.key].fit)
    return [by_key[key] for key in order]


def with_partners(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Bring the question or the answer of each of the best few turns up to stand just after it."""
    by_key = {one.revision.key: one for one in candidates}
    order: dict[int, Candidate] = {}
    for place, (key, one) in enumerate(by_key.items()):
        order.setdefault(key, one)
        if place < DIALOGUE.partnered and one.partner in by_key:
            order.setdefault(one.partner, by_key[one.partner])
    return list(order.values())
