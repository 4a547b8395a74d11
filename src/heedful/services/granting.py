"""Giving, revoking and finding grants."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import partial

from heedful.authorization import patterns
from heedful.authorization.grants import lapse
from heedful.backends import grants, trail
from heedful.backends.protocol import Transaction
from heedful.model.decisions import Verdict
from heedful.model.errors import NotFoundError
from heedful.model.grants import Grant
from heedful.model.notes import Source
from heedful.services.scope import Scope


def grant(scope: Scope, given: Grant) -> Grant:
    with scope.parts.backend.write() as transaction:
        grants.add(transaction, scope.own, given)
        _record(scope, transaction, "grant", given)
    return given


def revoke(scope: Scope, grant_id: str) -> Grant:
    with scope.parts.backend.write() as transaction:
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
    return [
        one
        for name, version in grants.versions(transaction, scope.visible).items()
        for one in scope.parts.cache.get(("grants", name), version, partial(grants.of_namespace, transaction, name))
    ]


def is_limited(one: Grant, tool: str) -> bool:
    """Whether a call to this tool could use up some of the grant."""
    return (
        (one.uses is not None or one.max_total is not None)
        and one.decision is Verdict.ALLOW
        and (one.tool is None or patterns.fits(one.tool, tool))
    )


def with_usage(
    scope: Scope, transaction: Transaction, tool: str, now: datetime
) -> tuple[list[Grant], dict[str, Decimal]]:
    """The visible grants with the uses that bear on this tool, and what each has spent of its total."""
    found = visible(scope, transaction)
    limited = [one for one in found if is_limited(one, tool) and not lapse(one, now)]
    used = grants.used(transaction, [one.id for one in limited])
    spent = {o.id: grants.spent(transaction, o, now) for o in limited if o.max_total is not None and used[o.id]}
    return [replace(o, used=used[o.id]) if used.get(o.id, o.used) != o.used else o for o in found], spent
