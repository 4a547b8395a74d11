"""Where words and embeddings leave several notes close, the reader's fit settles their order."""

from collections.abc import Sequence

from heedful.judgment.candidates import Candidate

_MOST_FACTS = 3
_MOST_RULES = 2
_IN_REACH = 0.15
# The fit is in log-odds, and the fused score is near a cosine.
_FIT_WEIGHT = 0.1
_CLOSE_STANDING = 0.08
_CLOSE_SCORE = 0.9


def in_doubt(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The notes that could turn out to be the best. Which facts they are does not depend on any rule."""
    facts = [one for one in candidates if one.revision.level is None][:_MOST_FACTS]
    rules = [one for one in candidates if one.revision.level][:_MOST_RULES]
    return [
        *(one for one in facts if one.score >= facts[0].score - _IN_REACH),
        *(one for one in rules if one.score >= candidates[0].score - _IN_REACH),
    ]


def by_fit(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that were read, the best first, and then the rest as they stood."""
    read = sorted((one for one in candidates if one.fit is not None), key=lambda one: -_standing(one))
    return read + [one for one in candidates if one.fit is None]


def is_close(one: Candidate, lead: Candidate) -> bool:
    if one.fit is None or lead.fit is None:
        return one.score >= _CLOSE_SCORE * lead.score
    return _standing(one) >= _standing(lead) - _CLOSE_STANDING


def _standing(one: Candidate) -> float:
    return one.score + _FIT_WEIGHT * (one.fit or 0.0)
