"""Reading the trail, and clearing out what has had its time."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from heedful.backends.protocol import Transaction
from heedful.backends.tables import requests, trail
from heedful.core.records import TrailEntry
from heedful.core.scope import Scope


def read(scope: Scope, equal: Mapping[str, str], since: datetime | None, before: int, limit: int) -> list[TrailEntry]:
    # What is past its time is not served, whether or not a sweep has run.
    start = max(filter(None, (since, _kept_since(scope))), default=None)
    with scope.parts.backend.read() as transaction:
        return trail.latest(transaction, scope.own, equal, start, before, limit)


def sweep(scope: Scope, transaction: Transaction) -> None:
    """Delete every namespace's expired requests and old entries, at most once an hour in each process."""
    now = scope.now()

    def run() -> None:
        requests.delete_expired(transaction, now)
        if start := _kept_since(scope):
            trail.delete_before(transaction, start)

    scope.parts.cache.get("swept", (now.date(), now.hour), run)


def _kept_since(scope: Scope) -> datetime | None:
    days = scope.parts.settings.acting.trail_days
    return None if days is None else scope.now() - timedelta(days=days)
