"""Which advisory locks a write takes. The whole store is the namespace with no names, above all the others.

Every writer takes what it needs in this order, so no two can wait for each other:

1. Namespaces, each before those inside it: exclusive on what it changes, shared on their ancestors.
2. With `nested=False`, where its own namespace is only shared, that namespace's turn.
3. The turn to spend in each namespace that has a limited grant for the call, the nearest first.
4. The grants' rows by id and then their seals by namespace, or else the turn at its tree's queue of requests.
5. The rows in `meta` that an erasure changes, which are its last.
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from heedful.core.namespaces import Namespace, encode_namespace

# The server has room for 64 locks a connection, tables and indexes among them.
_MOST = 32


class Lock(NamedTuple):
    name: str
    is_shared: bool = False


@dataclass(frozen=True, slots=True)
class Reach:
    """What a write may change."""

    namespaces: frozenset[Namespace]
    nested: bool

    @classmethod
    def of(cls, namespaces: Collection[Namespace], nested: bool) -> "Reach":
        if not namespaces:
            return cls(frozenset([()]), True)
        if len(_with_ancestors(namespaces)) > _MOST:
            above_all = set.intersection(*(_with_ancestors([one]) for one in namespaces))
            return cls(frozenset([max(above_all)]), True)
        return cls(frozenset(namespaces), nested)

    def covers(self, other: "Reach") -> bool:
        if not self.nested:
            return not other.nested and other.namespaces <= self.namespaces
        return all(self.namespaces & _with_ancestors([one]) for one in other.namespaces)

    def locks(self, schema: str) -> list[Lock]:
        def name(namespace: Namespace) -> str:
            # The store's name is the one that format 1 locked, so an upgrade waits for its writers.
            return f"store {schema} {encode_namespace(namespace)}" if namespace else f"store {schema}"

        exclusive = self.namespaces if self.nested else ()
        tree = [Lock(name(one), one not in exclusive) for one in sorted(_with_ancestors(self.namespaces))]
        return tree if self.nested else tree + [turn(schema, name(one)) for one in sorted(self.namespaces)]


TRAIL_ONLY = Reach(frozenset(), False)


def turn(schema: str, name: str) -> Lock:
    return Lock(f"turn {schema} {name}")


def waiting_for(lock: Lock) -> str:
    return f"SELECT pg_advisory_xact_lock{'_shared' * lock.is_shared}({number(lock)})"


def trying(locks: Collection[Lock]) -> str:
    """A query that says whether it got them all."""
    return "SELECT " + " AND ".join(f"pg_try_advisory_xact_lock{'_shared' * o.is_shared}({number(o)})" for o in locks)


def number(lock: Lock) -> int:
    return int.from_bytes(hashlib.sha256(f"heedful {lock.name}".encode()).digest()[:7])


def _with_ancestors(namespaces: Collection[Namespace]) -> set[Namespace]:
    return {one[:length] for one in namespaces for length in range(len(one) + 1)}
