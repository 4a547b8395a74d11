"""BM25, shared by the back ends so that they score alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_K1 = 1.2
_B = 0.75


def term_scores(
    counts: NDArray[Any], lengths: NDArray[Any], *, holders: int, notes: int, total_length: int
) -> NDArray[np.float64]:
    """One term's score in notes of these lengths, where `holders` of the store's `notes` hold it."""
    rarity = math.log(1 + (notes - holders + 0.5) / (holders + 0.5))
    relative_lengths = lengths * (notes / total_length) if total_length else np.ones(len(lengths))
    scores: NDArray[np.float64] = rarity * counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * relative_lengths))
    return scores
