"""Search on the server, with the hits that the index in memory would give.

The server's indexes choose the candidates. Their scores come from the code that scores them for SQLite.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.backends import bm25
from heedful.backends.postgres.layout import GRAPH_BITS
from heedful.backends.postgres.shelves import entries
from heedful.backends.protocol import Row, Transaction
from heedful.backends.sqlite.memory_index import best_of, exact_count
from heedful.backends.sqlite.shelf import Shelf
from heedful.backends.tables import versions
from heedful.backends.tables.changes import NEVER, NO_THREAD
from heedful.core.checks import to_micros
from heedful.core.search import Hit, Probe

# Up to this many notes in a namespace, comparing every one's signs is quicker than asking the graph index.
MOST_SCANNED = 200_000
_MOST_REMEMBERED = 10_000
_POSTING = np.dtype([("key", ">i8"), ("count", ">i4"), ("length", ">i4"), ("is_rule", "?")])

Keys = NDArray[np.int64]


class _Census(NamedTuple):
    """A namespace's live notes, rules apart."""

    notes: int
    total_length: int
    start: int
    end: int
    """No note lapses from `start` until `end`, so until a write it holds for that long."""


@dataclass(frozen=True)
class _View:
    """One namespace as one probe sees it."""

    transaction: Transaction
    namespace: str
    probe: Probe

    @property
    def now(self) -> int:
        return to_micros(self.probe.moment.at)

    @property
    def current(self) -> str:
        historical = self.probe.moment.historical
        return f"since <= {self.now} AND {self.now} < replaced" if historical else f"replaced = {NEVER}"

    @property
    def live(self) -> str:
        return f"namespace = $1 AND {self.current} AND {self.now} < lapses"

    @property
    def allowed(self) -> str:
        return self.live if self.probe.among is None else f"{self.live} AND key = ANY({_array(self.probe.among)})"

    def select(self, sql: str, *parameters: object) -> list[Row]:
        """Run a query in which $1 is the namespace."""
        return self.transaction.execute(sql, (self.namespace, *parameters))


class Search:
    def __init__(self) -> None:
        self._censuses: dict[str, tuple[versions.Version, _Census]] = {}

    def hits(self, transaction: Transaction, current: Mapping[str, versions.Version], probe: Probe) -> list[Hit]:
        views = [_View(transaction, namespace, probe) for namespace in current]
        censuses = [self._census(view, current[view.namespace]) for view in views]
        return [
            hit
            for view, census, words in zip(views, censuses, _score_words(views, censuses), strict=True)
            for hit in _hits(view, census, words)
        ]

    def _census(self, view: _View, version: versions.Version) -> _Census:
        if view.probe.moment.historical:
            return _count(view)
        known = self._censuses.get(view.namespace)
        if known and known[0] == version and known[1].start <= view.now < known[1].end:
            return known[1]
        if len(self._censuses) >= _MOST_REMEMBERED:
            self._censuses.clear()
        census = _count(view)
        self._censuses[view.namespace] = version, census
        return census


def _count(view: _View) -> _Census:
    live = f"FILTER (WHERE {view.now} < lapses)"
    return _Census(
        *view.select(
            f"SELECT count(*) {live}, coalesce(sum(length) {live}, 0), "
            f"coalesce(max(lapses) FILTER (WHERE lapses <= {view.now}), {-NEVER}), "
            f"coalesce(min(lapses) {live}, {NEVER}) "
            f"FROM passages WHERE namespace = $1 AND is_rule = 0 AND place = 0 AND {view.current}"
        )[0]
    )


class _Words(NamedTuple):
    """The live notes that share a word with the probe, in order of key."""

    keys: Keys
    is_rule: NDArray[np.bool_]
    scores: NDArray[np.float64]


def _postings(view: _View) -> dict[int, NDArray[Any]]:
    # OFFSET keeps the namespace out of the inner query, whose only index is then that of words.
    rows = view.select(
        "SELECT term, (SELECT string_agg(int8send(key) || int4send(cardinality(array_positions(words, word))) "
        "|| int4send(cardinality(words)) || boolsend(is_rule = 1), '') "
        f"FROM (SELECT * FROM entries WHERE words @> ARRAY[word] OFFSET 0) holders WHERE {view.live}) "
        f"FROM unnest({_array(np.unique(view.probe.terms).tolist())}) term, "
        "LATERAL (SELECT (hashtext($1)::bigint << 32) | term AS word) salted"
    )
    return {term: np.frombuffer(packed, _POSTING) for term, packed in rows if packed}


def _score_words(views: Sequence[_View], censuses: Sequence[_Census]) -> list[_Words]:
    notes, total_length = sum(one.notes for one in censuses), sum(one.total_length for one in censuses)
    found = [_postings(view) for view in views]
    holders: dict[int, int] = defaultdict(int)
    for postings in found:
        for term, held in postings.items():
            holders[term] += int(np.count_nonzero(~held["is_rule"]))
    scored = []
    for postings in found:
        every = np.concatenate([np.empty(0, _POSTING), *postings.values()])
        keys, firsts = np.unique(every["key"].astype(np.int64), return_index=True)
        scores = np.zeros(len(keys))
        for term, held in sorted(postings.items()):
            scores[np.searchsorted(keys, held["key"])] += bm25.term_scores(
                held["count"], held["length"], holders=holders[term], notes=notes, total_length=total_length
            )
        scored.append(_Words(keys, every["is_rule"][firsts], scores))
    return scored


def _hits(view: _View, census: _Census, words: _Words) -> list[Hit]:
    probe = view.probe
    allowed = np.ones(len(words.keys), bool) if probe.among is None else np.isin(words.keys, list(probe.among))
    facts, rules = (
        np.union1d(
            _best_by_meaning(view, _near_keys(view, census, is_rule=is_rule)),
            best_of(words.keys[worded], words.scores[worded], probe.depth),
        ).tolist()
        for is_rule, worded in ((False, allowed & ~words.is_rule), (True, allowed & words.is_rule))
    )
    neighbours = _neighbours(view, facts) if facts else {}
    keys = sorted({*facts, *rules, *(key for pair in neighbours.values() for key in pair)})
    if not keys:
        return []
    shelf = _shelf(view, keys)
    cosines, passages = shelf.nearest_passages(np.arange(len(keys)), probe.vector)
    shown = np.isin(words.keys, keys)
    scores = dict(zip(words.keys[shown].tolist(), words.scores[shown].tolist(), strict=True))
    return [
        Hit(key, scores.get(key, 0.0), cosine, vector, bool(is_rule), neighbours.get(key, ()))
        for key, cosine, vector, is_rule in zip(
            keys, cosines.tolist(), shelf.unit_vectors(passages), shelf["is_rule"], strict=True
        )
    ]


def _best_by_meaning(view: _View, keys: Sequence[int]) -> Keys:
    if len(keys) <= view.probe.depth:
        return np.array(keys, np.int64)
    shelf = _shelf(view, keys)
    cosines, _ = shelf.nearest_passages(np.arange(len(shelf)), view.probe.vector)
    return best_of(shelf["key"], cosines, view.probe.depth)


def _near_keys(view: _View, census: _Census, *, is_rule: bool) -> list[int]:
    """The notes whose cosine is worth working out: those with a passage whose signs differ least from the probe's."""
    wanted = exact_count(view.probe.depth)
    signs = "".join("1" if value > 0 else "0" for value in view.probe.vector.tolist())
    passages = f"SELECT key FROM passages WHERE {view.allowed} AND is_rule = {int(is_rule)}"
    if census.notes > MOST_SCANNED and not is_rule and view.probe.among is None:
        view.transaction.execute(
            "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 1000; "
            "SET LOCAL enable_sort = off"
        )
        bits = f"bit({GRAPH_BITS})"
        rows = view.select(f"{passages} ORDER BY signs::{bits} <~> $2::varbit::{bits} LIMIT {wanted}", signs)
        view.transaction.execute("SET LOCAL enable_sort = on")
        # The graph gives up where nearly all that is near belongs to other namespaces.
        if len(rows) == wanted:
            return list({row[0] for row in rows})
    limit = 2 * wanted
    while True:
        rows = view.select(f"{passages} ORDER BY signs <~> $2::varbit, key DESC LIMIT {limit}", signs)
        keys = list(dict.fromkeys(row[0] for row in rows))
        if len(keys) >= wanted or len(rows) < limit:
            return keys[:wanted]
        limit *= 8


def _neighbours(view: _View, keys: Sequence[int]) -> dict[int, tuple[int, ...]]:
    def beside(comparison: str, direction: str) -> str:
        return (
            f"(SELECT key FROM entries WHERE {view.allowed} AND is_rule = 0 AND thread <> {NO_THREAD} "
            f"AND thread = one.thread AND (ordinal, key) {comparison} (one.ordinal, one.key) "
            f"ORDER BY ordinal {direction}, key {direction} LIMIT 1)"
        )

    rows = view.select(
        f"SELECT key, {beside('<', 'DESC')}, {beside('>', 'ASC')} FROM entries one "
        f"WHERE key = ANY({_array(keys)}) AND thread <> {NO_THREAD}"
    )
    return {key: tuple(other for other in pair if other is not None) for key, *pair in rows}


def _shelf(view: _View, keys: Sequence[int]) -> Shelf:
    shelf = Shelf(0, len(view.probe.vector))
    shelf.append(entries(view.transaction, keys))
    return shelf


def _array(numbers: Collection[int]) -> str:
    return f"'{{{','.join(f'{number:d}' for number in numbers)}}}'::bigint[]"
