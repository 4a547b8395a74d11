"""Who is calling, and what their role lets them ask for."""

import json
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, Header, Request
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from heedful.core.namespaces import Namespace, check_namespace
from heedful.core.tokens import Role, Token
from heedful.notes import permissions
from heedful.store import Store


@dataclass(frozen=True)
class Caller:
    token: Token
    store: Store
    """In the token's namespace, with the token's clearance."""

    @property
    def is_operator(self) -> bool:
        return self.token.role is Role.OPERATOR

    def check_nested(self, nested: bool) -> None:
        if nested and not self.token.nested:
            raise HTTPException(
                403,
                "This token reaches only its own namespace. Make one with "
                "`heedful tokens add NAME --role operator --nested`.",
            )

    def keep_to(self, body: BaseModel, method: str) -> None:
        """Refuse a field that the token's role may not set."""
        if closed := permissions.closed_to(self.token.role, method, body.model_dump(exclude_defaults=True)):
            raise HTTPException(403, f"Only an operator's token can set {closed[0]}. Leave it out.")


def identify(store: Store, secret: str, within: Namespace) -> Caller | None:
    token = store.find_token(secret)
    if token is None or token.namespace[: len(within)] != within:
        return None
    # A kind may have been removed since the token was made.
    kinds = {kind.name for kind in store.kinds()} if token.clearance else set()
    return Caller(token, store.namespace(token.namespace, clearance=kinds.intersection(token.clearance)))


_INSIDE = 'With a token made with --nested, the namespace to act in, named in full in JSON: ["acme", "u7"].'


async def any_caller(
    request: Request, heedful_namespace: Annotated[str | None, Header(description=_INSIDE)] = None
) -> Caller:
    caller: Caller = request.state.caller
    if heedful_namespace is None:
        return caller
    try:
        named = check_namespace(json.loads(heedful_namespace.encode("latin-1")))
    except (ValueError, RecursionError):
        raise HTTPException(422, 'Heedful-Namespace must be a list of names in JSON, such as ["acme", "u7"].') from None
    own = caller.token.namespace
    caller.check_nested(named != own)
    if named[: len(own)] != own:
        raise HTTPException(403, "That namespace is not inside this token's. Name one that is, in full.")
    return replace(caller, store=caller.store.namespace(named))


AnyCaller = Annotated[Caller, Depends(any_caller)]


async def operators_store(caller: AnyCaller) -> Store:
    if not caller.is_operator:
        raise HTTPException(403, "This route needs an operator's token, and this is an agent's. Ask a person.")
    return caller.store


OperatorsStore = Annotated[Store, Depends(operators_store)]
