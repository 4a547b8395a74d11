"""Making, finding and revoking the server's tokens."""

import hashlib
import secrets
from dataclasses import replace
from datetime import datetime

from heedful.backends.protocol import Transaction
from heedful.backends.tables import tokens, trail
from heedful.core.errors import InputError, NotFoundError
from heedful.core.handles import random_id
from heedful.core.notes import Source
from heedful.core.scope import Scope
from heedful.core.tokens import Role, Token


def add(
    scope: Scope, name: str, role: Role, clearance: frozenset[str], expires_at: datetime | None, *, nested: bool
) -> tuple[Token, str]:
    if nested and role is not Role.OPERATOR:
        raise InputError("Only an operator's token can reach nested namespaces. Give it the role operator.")
    kinds = tuple(sorted(clearance))
    token = Token(random_id(), name, role, scope.namespace, kinds, scope.now(), expires_at, nested=nested)
    if not token.is_live(token.created_at):
        raise InputError("expires_at has passed, so the token could never be used. Pass a later time.")
    secret = f"heedful_{secrets.token_hex(24)}"
    with scope.parts.backend.write(scope.namespace, nested=False) as transaction:
        tokens.add(transaction, token, _digest(secret))
        _record(scope, transaction, "token_added", token)
    return token, secret


def find(scope: Scope, secret: str) -> Token | None:
    with scope.parts.backend.read() as transaction:
        token = tokens.with_digest(transaction, _digest(secret))
    return token if token and token.is_live(scope.now()) else None


def listed(scope: Scope, *, everywhere: bool, ended: bool) -> list[Token]:
    with scope.parts.backend.read() as transaction:
        found = tokens.listed(transaction, None if everywhere else scope.own)
    now = scope.now()
    return [token for token in found if ended or token.is_live(now)]


def revoke(scope: Scope, token_id: str) -> Token:
    with scope.parts.backend.write(scope.namespace, nested=False) as transaction:
        token, now = tokens.get(transaction, scope.own, token_id), scope.now()
        if token is None:
            # The id is not quoted, since it may be the secret by mistake.
            raise NotFoundError("There is no token with that id here. Nothing was changed. `heedful tokens` shows ids.")
        if token.revoked_at:
            return token
        tokens.revoke(transaction, token.id, now)
        _record(scope, transaction, "token_revoked", token)
    return replace(token, revoked_at=now)


def _digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _record(scope: Scope, transaction: Transaction, event: str, token: Token) -> None:
    detail = {"nested": True} if token.nested else None
    trail.record(
        transaction,
        scope.own,
        scope.now(),
        event,
        subject=token.id,
        actor=Source.OPERATOR,
        outcome=token.role,
        detail=detail,
    )
