"""Word and vector search in memory. It catches up with the `entries` table at each search, so it is never stale."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.backends import bm25
from heedful.backends.protocol import Transaction, decoding
from heedful.backends.sqlite.shelf import COLUMNS, Live, Rows, Shelf
from heedful.backends.tables import versions
from heedful.core.search import Hit, Probe

# Up to this many notes get an exact cosine. Beyond it, sign bits choose which do.
_EXACT = 1024
_LOAD_PAGE = 1_000
_MOST_ROWS = 2_000_000
_MOST_SHELVES = 10_000


@dataclass(slots=True)
class _View:
    shelf: Shelf
    live: Live
    words: NDArray[np.float64]


class MemoryIndex:
    """Not safe from threads by itself: the back end's lock covers it."""

    def __init__(self) -> None:
        self._shelves: OrderedDict[str, Shelf] = OrderedDict()

    def search(self, transaction: Transaction, namespaces: Sequence[str], probe: Probe) -> list[Hit]:
        current = versions.current(transaction, namespaces).items()
        return hits_on([self._catch_up(transaction, *one, len(probe.vector)) for one in current], probe)

    @decoding
    def _catch_up(self, transaction: Transaction, namespace: str, version: versions.Version, width: int) -> Shelf:
        # Out of the cache while it changes, so that an interrupted update leaves nothing half done.
        shelf = self._shelves.pop(namespace, None)
        if shelf is None or (shelf.born, shelf.width) != (version.born, width) or shelf.struck > 100 + len(shelf) // 2:
            shelf = Shelf(version.born, width)
            self._make_room()
        if shelf.changed != version.changed:
            recent, since = "WHERE namespace = ? AND changed > ?", (namespace, shelf.changed)
            keys = [row[0] for row in transaction.execute(f"SELECT key FROM entries {recent} ORDER BY key", since)]
            if len(shelf):
                shelf.strike(keys + [row[0] for row in transaction.execute(f"SELECT key FROM erased {recent}", since)])
            shelf.reserve(len(keys))
            for start in range(0, len(keys), _LOAD_PAGE):
                page = str(keys[start : start + _LOAD_PAGE])
                sql = f"SELECT {COLUMNS} FROM entries WHERE key IN (SELECT value FROM json_each(?))"
                shelf.append(transaction.execute(sql, (page,)))
            shelf.changed = version.changed
        self._shelves[namespace] = shelf
        return shelf

    def _make_room(self) -> None:
        rows = sum(map(len, self._shelves.values()))
        while rows > _MOST_ROWS or len(self._shelves) >= _MOST_SHELVES:
            rows -= len(self._shelves.popitem(last=False)[1])


def hits_on(shelves: Sequence[Shelf], probe: Probe) -> list[Hit]:
    views = [_View(shelf, shelf.live(probe.moment), np.zeros(len(shelf))) for shelf in shelves]
    _score_words(views, probe)
    return [hit for view in views for hit in _hits(view, probe)]


def _score_words(views: list[_View], probe: Probe) -> None:
    notes, total_length = sum(len(view.live.facts) for view in views), sum(view.live.total_length for view in views)
    for term in sorted(set(probe.terms.tolist())):
        found = [(view, *view.shelf.occurrences(term)) for view in views]
        holders = sum(int(np.count_nonzero(view.live.is_fact[rows])) for view, rows, _ in found)
        for view, rows, counts in found:
            lengths = view.shelf["length"][rows]
            view.words[rows] += bm25.term_scores(
                counts, lengths, holders=holders, notes=notes, total_length=total_length
            )


def _hits(view: _View, probe: Probe) -> list[Hit]:
    shelf, (facts, rules, plain, _) = view.shelf, view.live
    if probe.among is not None:
        allowed = np.isin(shelf["key"], list(probe.among))
        facts, rules, plain = facts[allowed[facts]], rules[allowed[rules]], plain & allowed
    groups = [rows for rows in (facts, rules) if len(rows)]
    if not groups:
        return []
    exact = exact_count(probe.depth)
    distances = shelf.sign_distances(probe.vector) if max(map(len, groups)) > exact else None
    chosen = []
    for rows in groups:
        near = rows if distances is None else best_of(rows, -distances[rows].astype(np.int32), exact)
        if len(near) > probe.depth:
            near = best_of(near, shelf.nearest_passages(near, probe.vector)[0], probe.depth)
        chosen.append(near)
        worded = rows[view.words[rows] > 0]
        chosen.append(best_of(worded, view.words[worded], probe.depth))
    best = np.unique(np.concatenate(chosen))
    neighbours = shelf.neighbours(best[plain[best]], plain)
    rows = np.union1d(best, np.array([row for pair in neighbours.values() for row in pair], np.int64))
    cosines, passages = shelf.nearest_passages(rows, probe.vector)
    keys = shelf["key"]
    beside = {row: tuple(keys[pair].tolist()) for row, pair in neighbours.items()}
    return list(
        map(
            Hit,
            keys[rows].tolist(),
            view.words[rows].tolist(),
            cosines.tolist(),
            shelf.unit_vectors(passages),
            (~plain[rows]).tolist(),
            [beside.get(row, ()) for row in rows.tolist()],
        )
    )


def exact_count(depth: int) -> int:
    return max(_EXACT, 4 * depth)


def best_of(rows: Rows, scores: NDArray[Any], count: int) -> Rows:
    """The rows with the highest scores. Ties go to the later rows, whatever else is on the shelf."""
    if len(rows) <= count:
        return rows
    cut = np.partition(scores, -count)[-count]
    above = rows[scores > cut]
    return np.concatenate([above, rows[scores == cut][len(above) - count :]])
