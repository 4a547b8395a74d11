"""Whether a grant fits a call."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from heedful.authorization import patterns
from heedful.model.grants import Grant
from heedful.model.operations import Operation


@dataclass(frozen=True, slots=True)
class Attempt:
    """Who tries what, and when."""

    tool: str
    agent: str | None
    operation: Operation
    now: datetime
    spent: Mapping[str, Decimal] = field(default_factory=dict)
    """By grant id, what has gone towards its `max_total` in the period that ends now."""


def lapse(grant: Grant, now: datetime) -> str | None:
    """The field that has ended the grant, if one has."""
    if grant.revoked_at is not None:
        return "revoked_at"
    if grant.expires_at is not None and now >= grant.expires_at:
        return "expires_at"
    return "uses" if grant.uses is not None and grant.used >= grant.uses else None


def differences(grant: Grant, attempt: Attempt) -> Iterator[str]:
    """The fields of an allow grant that the call does not fit. What could not be read fits nothing."""
    operation = attempt.operation
    for name, pattern, value in (("tool", grant.tool, attempt.tool), ("agent", grant.agent, attempt.agent)):
        if pattern is not None and not (pattern == "*" or (value is not None and patterns.fits(pattern, value))):
            yield name
    if grant.action_type not in (None, operation.action_type):
        yield "action_type"
    if grant.resource is not None and not (
        operation.resources
        and "resource" not in operation.unreadable
        and all(patterns.allows_resource(grant.resource, resource) for resource in operation.resources)
    ):
        yield "resource"
    if grant.recipient is not None and not (
        operation.recipients
        and "recipient" not in operation.unreadable
        and all(patterns.allows_recipient(grant.recipient, name, operation.urls) for name in operation.recipients)
    ):
        yield "recipient"
    if grant.scope is not None and (
        operation.scope is None or "scope" in operation.unreadable or not patterns.fits(grant.scope, operation.scope)
    ):
        yield "scope"
    if grant.max_amount is not None and (operation.amount is None or operation.amount > grant.max_amount):
        yield "max_amount"
    if grant.max_total is not None and (
        operation.amount is None
        or attempt.spent.get(grant.id, 0) + Decimal(str(operation.amount)) > Decimal(str(grant.max_total))
    ):
        yield "max_total"
    if ended := lapse(grant, attempt.now):
        yield ended


def blocks(grant: Grant, attempt: Attempt) -> bool | None:
    """Whether a block grant fits. None if it would, but for a field that could not be read."""
    operation = attempt.operation
    if (
        (grant.tool is not None and not patterns.fits_loosely(grant.tool, attempt.tool))
        or (grant.agent is not None and not patterns.fits_loosely(grant.agent, attempt.agent or ""))
        or grant.action_type not in (None, operation.action_type)
        or lapse(grant, attempt.now)
    ):
        return False
    missed = set()
    touched = (*operation.resources, *operation.incidental)
    if grant.resource is not None and not any(patterns.blocks_resource(grant.resource, one) for one in touched):
        missed.add("resource")
    if grant.recipient is not None and not any(
        patterns.blocks_recipient(grant.recipient, name, operation.urls) for name in operation.recipients
    ):
        missed.add("recipient")
    if grant.scope is not None and (operation.scope is None or not patterns.fits_loosely(grant.scope, operation.scope)):
        missed.add("scope")
    if not missed:
        return True
    return None if missed.issubset(operation.unreadable) else False
