"""One relevance score from words and meaning."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from heedful.model.search import Hit

_WORDS_WEIGHT = 0.35
# Below this BM25 score the best match by words is a stray word, which should not count as a full match.
_CONVINCING_WORDS = 6.0
_NEIGHBOUR_SHARE = 0.4
# In a dialogue, the turn after next is the same speaker's.
_NEXT_BUT_ONE_SHARE = 0.2
# With no word in common, a note this far from the request is not relevant at all.
_LEAST_MEANING = 0.18


class Scored(NamedTuple):
    hit: Hit
    score: float


def fuse(hits: Sequence[Hit], *, by_words_alone: bool = False) -> list[Scored]:
    """The relevant hits, the best first. No note's score depends on a rule."""
    if by_words_alone:
        top = max((hit.words for hit in hits if not hit.is_rule), default=0.0) or _CONVINCING_WORDS
        worded = [Scored(hit, hit.words / top) for hit in hits if hit.words > 0]
        return sorted(worded, key=_best_first)
    top_words = max([_CONVINCING_WORDS, *(hit.words for hit in hits if not hit.is_rule)])
    own = {
        hit.key: (1 - _WORDS_WEIGHT) * hit.meaning + _WORDS_WEIGHT * min(hit.words / top_words, 1.5)
        for hit in hits
        if hit.words > 0 or hit.meaning >= _LEAST_MEANING
    }
    beside: defaultdict[int, set[int]] = defaultdict(set)
    for hit in hits:
        for neighbour in hit.neighbours:
            beside[hit.key].add(neighbour)
            beside[neighbour].add(hit.key)

    def best_of(keys: Iterable[int]) -> float:
        return max((own[key] for key in keys if key in own), default=0.0)

    scored = []
    for hit in hits:
        near = beside[hit.key]
        if hit.key in own or not near.isdisjoint(own):
            further = (key for neighbour in near for key in beside[neighbour] if key != hit.key)
            shared = _NEIGHBOUR_SHARE * best_of(near) + _NEXT_BUT_ONE_SHARE * best_of(further) if near else 0.0
            scored.append(Scored(hit, own.get(hit.key, (1 - _WORDS_WEIGHT) * hit.meaning) + shared))
    return sorted(scored, key=_best_first)


def _best_first(one: Scored) -> tuple[float, int]:
    return -one.score, -one.hit.key
