"""The part of the facade that deals with the server's tokens."""

from collections.abc import Iterable

from heedful.model.checks import check_choice, check_flag, check_name
from heedful.model.times import When, to_utc
from heedful.model.tokens import Role, Token
from heedful.services import tokens
from heedful.services.scope import Scope


class Servable:
    """The methods of `Store` that say who may call `heedful serve`. They are the host's, never a model's."""

    _scope: Scope

    def add_token(
        self, name: str, *, role: str = "agent", clearance: Iterable[str] | None = None, expires_at: When | None = None
    ) -> tuple[Token, str]:
        """Make a token for this namespace. Gives its record and its secret, which cannot be had again."""
        return tokens.add(
            self._scope,
            check_name(name, "The token's name"),
            check_choice(role, Role, "role"),
            self._scope.parts.settings.check_clearance(clearance),
            None if expires_at is None else to_utc(expires_at, "expires_at", through_day=True),
        )

    def tokens(self, *, everywhere: bool = False, ended: bool = False) -> list[Token]:
        """This namespace's live tokens, or every namespace's. With `ended`, also those expired or revoked."""
        return tokens.listed(
            self._scope, everywhere=check_flag(everywhere, "everywhere"), ended=check_flag(ended, "ended")
        )

    def find_token(self, secret: str) -> Token | None:
        """The live token that has this secret, in whichever namespace, or None."""
        return tokens.find(self._scope, secret) if isinstance(secret, str) else None

    def revoke_token(self, id: str) -> Token:
        """End one of this namespace's tokens. A running server refuses it from its next request."""
        return tokens.revoke(self._scope, check_name(id, "id"))
