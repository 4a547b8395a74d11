"""One relevance score from words and meaning."""

from collections.abc import Sequence
from typing import NamedTuple

from heedful.model.search import Hit

_WORDS_WEIGHT = 0.35
# Below this BM25 score the best match by words is a stray word, which should not count as a full match.
_CONVINCING_WORDS = 6.0
_NEIGHBOUR_SHARE = 0.5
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
    shared: dict[int, float] = {}
    for hit in hits:
        for neighbour in hit.neighbours if hit.key in own else ():
            shared[neighbour] = max(shared.get(neighbour, 0.0), own[hit.key])
    scored = [
        Scored(hit, own.get(hit.key, (1 - _WORDS_WEIGHT) * hit.meaning) + _NEIGHBOUR_SHARE * shared.get(hit.key, 0.0))
        for hit in hits
        if hit.key in own or hit.key in shared
    ]
    return sorted(scored, key=_best_first)


def _best_first(one: Scored) -> tuple[float, int]:
    return -one.score, -one.hit.key
