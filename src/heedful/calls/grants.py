"""Checking, giving, revoking and finding grants."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from heedful.backends.protocol import Transaction
from heedful.backends.tables import grants, trail
from heedful.calls import fit
from heedful.calls.fit import lapse
from heedful.calls.parse.amounts import parse_amount
from heedful.calls.parse.declarations import parse_action_type
from heedful.core.calls import Grant, Verdict
from heedful.core.checks import When, check_count, check_name, check_names, to_utc
from heedful.core.errors import InputError, NotFoundError
from heedful.core.notes import Source
from heedful.core.scope import Scope


def grant(scope: Scope, given: Grant) -> Grant:
    with scope.parts.backend.write(scope.namespace) as transaction:
        grants.add(transaction, scope.own, given)
        _record(scope, transaction, "grant", given)
    return given


def revoke(scope: Scope, grant_id: str) -> Grant:
    with scope.parts.backend.write(scope.namespace) as transaction:
        revoked = grants.revoke(transaction, scope.own, grant_id, scope.now())
        if revoked is None:
            raise NotFoundError(
                f"This namespace has no grant {grant_id!r} of its own. Nothing was changed. `heedful grants` shows "
                "ids; an inherited grant is revoked in the namespace that gave it."
            )
        _record(scope, transaction, "revoke", revoked)
    return revoked


def _record(scope: Scope, transaction: Transaction, event: str, one: Grant) -> None:
    trail.record(
        transaction, scope.own, scope.now(), event, subject=one.id, actor=Source.OPERATOR, outcome=one.decision
    )


def listing(scope: Scope, *, ended: bool) -> list[Grant]:
    with scope.parts.backend.read() as transaction:
        found = [one for name in reversed(scope.visible) for one in grants.of_namespace(transaction, name)]
    now = scope.now()
    return [one for one in found if ended or not lapse(one, now)]


def visible(scope: Scope, transaction: Transaction) -> list[Grant]:
    """The grants of this namespace and its ancestors. Their `used` may be stale: see `with_usage`."""
    return [one for _, own in _by_namespace(scope, transaction) for one in own]


def to_spend(scope: Scope, transaction: Transaction, tool: str) -> list[Grant]:
    """The visible grants. Until this write ends, no other can use up one that is limited for this tool."""
    found = []
    for name, own in _by_namespace(scope, transaction):
        if any(is_limited(one, tool) and not one.revoked_at for one in own):
            transaction.take_turn(f"spending {name}")
        found += own
    return found


def _by_namespace(scope: Scope, transaction: Transaction) -> Iterator[tuple[str, list[Grant]]]:
    """The nearest first."""
    current = grants.versions(transaction, scope.visible)
    for name in filter(current.__contains__, scope.visible):
        load = partial(grants.of_namespace, transaction, name)
        yield name, scope.parts.cache.get(("grants", name), current[name], load)


def is_limited(one: Grant, tool: str) -> bool:
    """Whether a call to this tool could use up some of the grant."""
    return (
        (one.uses is not None or one.max_total is not None)
        and one.decision is Verdict.ALLOW
        and (one.tool is None or fit.fits(one.tool, tool))
    )


def with_usage(
    transaction: Transaction, found: Sequence[Grant], tool: str, now: datetime
) -> tuple[list[Grant], dict[str, Decimal]]:
    """These grants with the uses that bear on this tool, and what each has spent of its total."""
    limited = [one for one in found if is_limited(one, tool) and not lapse(one, now)]
    used = grants.used(transaction, [one.id for one in limited])
    spent = {o.id: grants.spent(transaction, o, now) for o in limited if o.max_total is not None and used[o.id]}
    return [replace(o, used=used[o.id]) if used.get(o.id, o.used) != o.used else o for o in found], spent


_LONGEST_PERIOD = timedelta(days=36_525).total_seconds()


def check_grant(
    id: str, now: datetime, decision: object, satisfies: object, expires_at: When | None, terms: Mapping[str, Any]
) -> Grant:
    """A grant from the host's arguments. `terms` holds its patterns, action type and limits."""
    given = {
        name: _TERM_CHECKS.get(name, check_name)(value, name) for name, value in terms.items() if value is not None
    }
    if decision not in (Verdict.ALLOW, Verdict.BLOCK):
        raise InputError("A grant's decision must be allow or block.")
    names = check_names(satisfies, "satisfies")
    if decision == Verdict.BLOCK and (names or given.keys() & {"max_amount", "max_total", "period", "uses"}):
        raise InputError(
            "A block grant forbids every call that fits it, so it takes no amounts, uses or satisfies. "
            "To cap an amount, set max_amount on the allow grant."
        )
    if "period" in given and "max_total" not in given:
        raise InputError("period is the time over which max_total is counted. Pass max_total too.")
    ends = None if expires_at is None else to_utc(expires_at, "expires_at", through_day=True)
    return Grant(id, Verdict(str(decision)), satisfies=names, expires_at=ends, created_at=now, **given)


def _check_amount(value: object, name: str) -> float:
    if (amount := parse_amount(value)) is None:
        raise InputError(f"{name} must be a finite number, zero or more.")
    return float(amount)


def _check_period(value: object, name: str) -> float:
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= _LONGEST_PERIOD:
        raise InputError(f"{name} must be a timedelta or a number of seconds, above zero and up to 100 years.")
    return float(seconds)


_TERM_CHECKS: dict[str, Callable[[object, str], Any]] = {
    "action_type": parse_action_type,
    "max_amount": _check_amount,
    "max_total": _check_amount,
    "period": _check_period,
    "uses": check_count,
}
