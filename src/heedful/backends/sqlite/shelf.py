"""One namespace's entries, as arrays in memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.backends.protocol import Row
from heedful.backends.tables.changes import NEVER, NO_THREAD
from heedful.core.checks import to_micros
from heedful.core.notes import Moment
from heedful.core.search import Vectors

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]

COLUMNS = "key, ordinal, thread, since, lapses, replaced, is_rule, terms, vectors"
_NUMBERS = ("key", "ordinal", "thread", "since", "lapses", "replaced", "is_rule", "length", "first_passage", "passages")
# New postings wait unsorted until there are this many, so that one write does not re-sort them all.
_UNSORTED_POSTINGS = 4096
_ROW_BITS = np.uint64(32)


class _Growing:
    """An array that is appended to in amortised constant time."""

    def __init__(self, dtype: type, *shape: int) -> None:
        self._buffer: NDArray[Any] = np.empty((0, *shape), dtype)
        self.values = self._buffer

    def reserve(self, more: int) -> None:
        used, needed = len(self.values), len(self.values) + more
        if needed > len(self._buffer):
            self._buffer = np.empty((needed + needed // 2, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:used] = self.values
            self.values = self._buffer[:used]

    def extend(self, more: NDArray[Any]) -> None:
        self.reserve(len(more))
        self.values = self._buffer[: len(self.values) + len(more)]
        self.values[len(self.values) - len(more) :] = more


class Live(NamedTuple):
    """The rows that a moment sees."""

    facts: Rows
    rules: Rows
    is_fact: Mask
    total_length: int
    """Of the facts."""


class Shelf:
    """Rows are only appended: a changed entry gets a new row, and its old one is struck out."""

    def __init__(self, born: int, width: int) -> None:
        self.born = born
        self.changed = 0
        self.struck = 0
        self.width = width
        self._numbers = {name: _Growing(np.int64) for name in _NUMBERS}
        self._vectors = _Growing(np.int8, width)
        self._signs = [_Growing(np.uint64) for _ in range(-(-width // 64))]
        self._postings = np.empty(0, np.uint64)
        self._unsorted = _Growing(np.uint64)
        self._present: tuple[range, Live] | None = None
        """With the times at which it holds, since no row lapses between them."""

    def __len__(self) -> int:
        return len(self["key"])

    def __getitem__(self, column: str) -> Rows:
        return self._numbers[column].values

    def strike(self, keys: Sequence[int]) -> None:
        if keys and len(self):
            rows = np.isin(self["key"], keys)
            self["lapses"][rows] = -NEVER
            self["key"][rows] = 0
            self.struck += int(rows.sum())
            self._present = None

    def reserve(self, entries: int) -> None:
        """Before appending so many in pages, since growing for each would copy the rest again."""
        for column in (*self._numbers.values(), self._vectors, *self._signs):
            column.reserve(entries)

    def append(self, entries: Sequence[Row]) -> None:
        """Add rows of `COLUMNS`."""
        *numbers, terms, vectors = zip(*entries, strict=True)
        lengths = np.fromiter(map(len, terms), np.int64) // 4
        passages = np.fromiter(map(len, vectors), np.int64) // self.width
        first_passages = len(self._vectors.values) + np.cumsum(passages) - passages
        rows = np.arange(len(self), len(self) + len(entries), dtype=np.uint64)
        for name, values in zip(_NUMBERS, (*numbers, lengths, first_passages, passages), strict=True):
            self._numbers[name].extend(np.asarray(values, np.int64))
        matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, self.width)
        self._vectors.extend(matrix)
        for column, words in zip(self._signs, _sign_words(matrix).T, strict=True):
            column.extend(words)
        postings = np.frombuffer(b"".join(terms), "<u4").astype(np.uint64) << _ROW_BITS | np.repeat(rows, lengths)
        self._unsorted.extend(postings)
        self._present = None

    def live(self, moment: Moment) -> Live:
        now, lapses = to_micros(moment.at), self["lapses"]
        if moment.historical:
            return self._live((self["since"] <= now) & (now < self["replaced"]) & (now < lapses))
        if self._present is None or now not in self._present[0]:
            lasts = now < lapses
            times = range(lapses[~lasts].max(initial=-NEVER), lapses[lasts].min(initial=NEVER))
            self._present = times, self._live((self["replaced"] == NEVER) & lasts)
        return self._present[1]

    def _live(self, seen: Mask) -> Live:
        is_fact = seen & (self["is_rule"] == 0)
        facts = np.flatnonzero(is_fact)
        return Live(facts, np.flatnonzero(seen & ~is_fact), is_fact, int(self["length"][facts].sum()))

    def occurrences(self, term: int) -> tuple[Rows, Rows]:
        """The rows that hold a term, and how often each does."""
        if len(self._unsorted.values) > _UNSORTED_POSTINGS:
            postings = np.concatenate([self._postings, self._unsorted.values])
            postings.sort()
            self._postings, self._unsorted = postings, _Growing(np.uint64)
        lowest, unsorted = np.uint64(term) << _ROW_BITS, self._unsorted.values
        start, end = np.searchsorted(self._postings, [lowest, lowest | np.uint64(2**32 - 1)])
        # Unsorted postings belong to later rows and are in row order, so the whole is in row order.
        found = np.concatenate([self._postings[start:end], unsorted[unsorted >> _ROW_BITS == term]])
        rows = (found - lowest).astype(np.int64)
        is_edge = np.ones(len(rows) + 1, bool)
        np.not_equal(rows[1:], rows[:-1], out=is_edge[1:-1])
        (edges,) = is_edge.nonzero()
        return rows[edges[:-1]], edges[1:] - edges[:-1]

    def sign_distances(self, vector: Vectors) -> NDArray[np.uint16]:
        """For each row, in how many signs its nearest passage differs from the vector: a quick guess at distance."""
        distances = np.zeros(len(self._vectors.values), np.uint16)
        for column, word in zip(self._signs, _sign_words(vector[None])[0], strict=True):
            distances += np.bitwise_count(column.values ^ word)
        return distances if len(distances) == len(self) else np.minimum.reduceat(distances, self["first_passage"])

    def nearest_passages(self, rows: Rows, vector: Vectors) -> tuple[Vectors, Rows]:
        """For each row, the cosine of its nearest passage, and that passage's number."""
        counts = self["passages"][rows]
        starts = np.cumsum(counts) - counts
        passages = np.repeat(self["first_passage"][rows] - starts, counts) + np.arange(counts.sum())
        matrix = self._vectors.values[passages].astype(np.float32)
        # einsum stays on this thread, where a BLAS call would wake a pool to compete with the model's.
        cosines = np.einsum("ij,j->i", matrix, vector) / np.sqrt(np.einsum("ij,ij->i", matrix, matrix)).clip(1)
        if len(passages) == len(rows):
            return cosines, passages
        best = np.lexsort((-cosines, np.repeat(np.arange(len(rows)), counts)))[starts]
        return cosines[best], passages[best]

    def unit_vectors(self, passages: Rows) -> Vectors:
        matrix = self._vectors.values[passages].astype(np.float32)
        unit: Vectors = matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(1)
        return unit

    def neighbours(self, rows: Rows, among: Mask) -> dict[int, list[int]]:
        """For each row that is in a thread, the rows just before and after it there."""
        threads = self["thread"][rows]
        wanted = set(rows[threads != NO_THREAD].tolist())
        if not wanted:
            return {}
        members = np.flatnonzero(among & np.isin(self["thread"], threads[threads != NO_THREAD]))
        members = members[np.lexsort((self["ordinal"][members], self["thread"][members]))]
        thread_of = self["thread"][members]
        return {
            int(members[place]): [
                int(members[other])
                for other in (place - 1, place + 1)
                if 0 <= other < len(members) and thread_of[other] == thread_of[place]
            ]
            for place in np.flatnonzero(np.isin(members, list(wanted))).tolist()
        }


def _sign_words(matrix: NDArray[Any]) -> NDArray[np.uint64]:
    bits = np.packbits(matrix > 0, axis=1)
    spare = -bits.shape[1] % 8
    return (np.pad(bits, ((0, 0), (0, spare))) if spare else bits).view(np.uint64)
