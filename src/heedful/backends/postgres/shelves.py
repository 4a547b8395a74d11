"""The namespaces that this process searches in its own memory, as it would on SQLite.

Loading one costs about as much as a search on the server for each few thousand entries. So a namespace is loaded once
the searches have cost that much: a small one at once, and a large one never by a process that asks only a few times.
"""

import threading
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cachetools import LRUCache

from heedful.backends.protocol import Row, Transaction, batches, decoding
from heedful.backends.sqlite.memory_index import hits_on
from heedful.backends.sqlite.shelf import COLUMNS, Shelf
from heedful.backends.tables.versions import Version
from heedful.core.search import Hit, Probe

MOST_ROWS = 300_000
ROWS_A_SEARCH = 4_000
_LEAST_ROOM = 32
"""What a shelf takes up however few rows it has."""
_MOST_COUNTED = 10_000
_LOAD_PAGE = 5_000

# A standby that takes over, or a restored dump, may lack changes that a shelf has. So a shelf follows only its origin.
_CHANGES = """
SELECT pg_postmaster_start_time() || ' ' || 'entries'::regclass::oid,
    ARRAY(SELECT key FROM entries WHERE namespace = $1 AND changed > $2 LIMIT $3),
    ARRAY(SELECT key FROM erased WHERE namespace = $1 AND changed > $2 AND $2 > 0)
"""


class _Held(NamedTuple):
    shelf: Shelf
    origin: str


class Shelves:
    """Threads share it, each with its own snapshot. None waits for the server while it holds the lock."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: LRUCache[str, _Held] = LRUCache(MOST_ROWS, lambda held: max(len(held.shelf), _LEAST_ROOM))
        self._searches: LRUCache[str, int] = LRUCache(_MOST_COUNTED)

    def hits(self, transaction: Transaction, current: Mapping[str, Version], probe: Probe) -> list[Hit] | None:
        """None unless every one of these namespaces is in memory at exactly its version."""
        found = [self._shelf(transaction, name, version, len(probe.vector)) for name, version in current.items()]
        with self._lock:
            versions = zip(found, current.values(), strict=True)
            shelves = [shelf for shelf, version in versions if shelf is not None and shelf.changed == version.changed]
            return hits_on(shelves, probe) if len(shelves) == len(current) else None

    @decoding
    def _shelf(self, transaction: Transaction, namespace: str, version: Version, width: int) -> Shelf | None:
        with self._lock:
            held = self._held.get(namespace)
        fits = held and (held.shelf.born, held.shelf.width) == (version.born, width)
        if held and fits and self._catch_up(transaction, namespace, version, held):
            return held.shelf
        with self._lock:
            self._held.pop(namespace, None)
            searches = self._searches[namespace] = self._searches.get(namespace, 0) + 1
        # Its size is asked for ever more seldom.
        return self._load(transaction, namespace, version, width, searches) if searches.bit_count() == 1 else None

    def _load(
        self, transaction: Transaction, namespace: str, version: Version, width: int, searches: int
    ) -> Shelf | None:
        most = min(searches * ROWS_A_SEARCH, MOST_ROWS)
        origin, keys, _ = transaction.execute(_CHANGES, (namespace, 0, most + 1))[0]
        if len(keys) > most:
            return None
        shelf = Shelf(version.born, width)
        shelf.reserve(len(keys))
        for page in batches(sorted(keys), _LOAD_PAGE):
            shelf.append(entries(transaction, page))
        shelf.changed = version.changed
        with self._lock:
            self._searches.pop(namespace, None)
            self._held[namespace] = _Held(shelf, origin)
        return shelf

    def _catch_up(self, transaction: Transaction, namespace: str, version: Version, held: _Held) -> bool:
        """False if it is better loaded afresh."""
        with self._lock:
            shelf, since = held.shelf, held.shelf.changed
        if since >= version.changed:
            return True
        origin, keys, erased = transaction.execute(_CHANGES, (namespace, since, ROWS_A_SEARCH + 1))[0]
        room = min(ROWS_A_SEARCH, MOST_ROWS - len(shelf))
        if origin != held.origin or len(keys) > room or shelf.struck > 100 + len(shelf) // 2:
            return False
        rows = entries(transaction, keys) if keys else []
        with self._lock:
            # Another thread may have brought it part of the way. Striking a row and adding it again does no harm.
            if self._held.get(namespace) is held and shelf.changed < version.changed:
                # Out of the cache and at no version while it changes, so that nothing half done is searched.
                del self._held[namespace]
                shelf.changed = 0
                shelf.strike(keys + erased)
                if rows:
                    shelf.append(rows)
                shelf.changed = version.changed
                if len(shelf) <= MOST_ROWS:
                    self._held[namespace] = held
        return True


def entries(transaction: Transaction, keys: Collection[int]) -> list[Row]:
    """As a shelf takes them."""
    sql = f"SELECT {COLUMNS} FROM entries WHERE key = ANY(?::bigint[]) ORDER BY key"
    return transaction.execute(sql, (f"{{{','.join(map(str, keys))}}}",))
