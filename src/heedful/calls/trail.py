"""Reading the trail, and clearing out what has had its time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from heedful.backends.tables import requests, trail
from heedful.core.actions import Code
from heedful.core.calls import Verdict
from heedful.core.records import Record, TrailEntry
from heedful.core.scope import Scope

MOST_COUNTED = 5_000
"""Of each verdict, how many of the latest calls are counted."""


@dataclass(frozen=True, slots=True)
class Stopped(Record):
    """The calls that one rule has stopped."""

    rule_id: str
    calls: int
    last_at: datetime


def read(
    scope: Scope,
    equal: Mapping[str, str],
    since: datetime | None,
    before: int,
    limit: int,
    *,
    nested: bool,
    about: str | None = None,
) -> list[TrailEntry]:
    # What is past its time is not served, whether or not a sweep has run.
    start = max(filter(None, (since, _kept_since(scope))), default=None)
    with scope.parts.backend.read() as transaction:
        return trail.latest(transaction, scope.own, equal, start, before, limit, nested=nested, about=about)


def stopped(scope: Scope, *, nested: bool) -> list[Stopped]:
    """The rule that has stopped the most first."""
    times = defaultdict(list)
    for verdict in (Verdict.BLOCK, Verdict.VERIFY_FIRST):
        wanted = {"event": "authorize", "outcome": verdict.value}
        for entry in read(scope, wanted, None, 2**62, MOST_COUNTED, nested=nested):
            for reason in entry.detail["reasons"]:
                if reason["code"] in (Code.RULE_BLOCKS, Code.RULE_NEEDS_CHECK):
                    times[reason["memory_id"]].append(entry.at)
    return sorted((Stopped(id, len(some), max(some)) for id, some in times.items()), key=lambda one: -one.calls)


def sweep(scope: Scope) -> None:
    """Delete every namespace's expired requests and old entries, at most once an hour in each process."""
    now = scope.now()

    def run() -> None:
        requests.delete_expired(scope.parts.backend, now)
        if start := _kept_since(scope):
            trail.delete_before(scope.parts.backend, start)

    scope.parts.cache.get("swept", (now.date(), now.hour), run)


def _kept_since(scope: Scope) -> datetime | None:
    days = scope.parts.settings.acting.trail_days
    return None if days is None else scope.now() - timedelta(days=days)
