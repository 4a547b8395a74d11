"""Finds the nearest vectors among very many, with two blocks of them in memory at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import numpy as np

from heedful.core.search import Vectors
from heedful.formats.transfer.spool import Spool

BLOCK = 1_024


def nearest(
    asking: Sequence[int], among: Sequence[int], vector_of: Callable[[int], Vectors], *, most: int, least: float
) -> Iterator[tuple[int, int, float]]:
    """For each of `asking`, the `most` nearest others of `among` whose cosine reaches `least`, the best first."""

    def stacked(numbers: Sequence[int]) -> Vectors:
        return np.stack([vector_of(number) for number in numbers])

    if not asking or not among:
        return
    with closing(Spool[tuple[Sequence[int], Vectors]]()) as blocks:
        for start in range(0, len(among), BLOCK):
            blocks.append((among[start : start + BLOCK], stacked(among[start : start + BLOCK])))
        for start in range(0, len(asking), BLOCK):
            own = asking[start : start + BLOCK]
            vectors, rows = stacked(own).astype(np.float32), np.arange(len(own))
            best, partners = np.full((len(own), most), -2, np.float32), np.zeros((len(own), most), np.int64)
            for [(numbers, block)] in blocks.batches(1):
                others = np.array(numbers)
                cosines = vectors @ block.astype(np.float32).T
                cosines[np.array(own)[:, None] == others] = -2
                for _ in range(most):
                    top, worst = cosines.argmax(axis=1), best.argmin(axis=1)
                    gains = rows[cosines[rows, top] > best[rows, worst]]
                    best[gains, worst[gains]] = cosines[gains, top[gains]]
                    partners[gains, worst[gains]] = others[top[gains]]
                    cosines[rows, top] = -2
            for number, scores, found in zip(own, best.tolist(), partners.tolist(), strict=True):
                ranked = sorted(zip(scores, found, strict=True), reverse=True)
                yield from ((number, other, cosine) for cosine, other in ranked if cosine >= least)
