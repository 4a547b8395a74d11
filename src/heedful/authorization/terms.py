"""Checking the terms that a host gives a grant."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any

from heedful.authorization.amounts import parse_amount
from heedful.authorization.declarations import parse_action_type
from heedful.model.checks import check_count, check_name, check_names
from heedful.model.decisions import Verdict
from heedful.model.errors import InputError
from heedful.model.grants import Grant
from heedful.model.times import When, to_utc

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
