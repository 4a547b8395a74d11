"""Of two notes that state the same fact, the later leads."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from heedful.judgment.candidates import Candidate

Pair = tuple[Candidate, Candidate]
"""The earlier note, then the later."""

_COMPARED = 8
_MOST_PAIRS = 3
_NEAR_THE_BEST = 0.35
_NEAR = 0.6
# Turns of a conversation are alike without restating each other.
_NEAR_IN_THREAD = 0.75
_RESTATES = 0.5


def possible_updates(candidates: Sequence[Candidate]) -> list[Pair]:
    """The few pairs that are worth putting to the reader. Rules are never outdated unasked."""
    facts = [candidate for candidate in candidates if candidate.revision.level is None][:_COMPARED]
    nearness = []
    for first, second in combinations(facts, 2):
        needed = _NEAR_THE_BEST if first is facts[0] else _NEAR
        if first.revision.thread is not None and second.revision.thread is not None:
            needed = _NEAR_IN_THREAD
        if (margin := float(first.vector @ second.vector) - needed) >= 0:
            earlier, later = sorted((first, second), key=lambda one: (one.revision.at, one.revision.key))
            nearness.append((margin, (earlier, later)))
    return [pair for _, pair in sorted(nearness, key=lambda one: -one[0])[:_MOST_PAIRS]]


def restated(pairs: Sequence[Pair], chances: Sequence[float]) -> list[Pair]:
    return [pair for pair, chance in zip(pairs, chances, strict=True) if chance >= _RESTATES]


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
