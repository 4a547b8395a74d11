"""Who is calling, and what their role lets them ask for."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from heedful.core.namespaces import Namespace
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


async def any_caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


AnyCaller = Annotated[Caller, Depends(any_caller)]


async def operators_store(caller: AnyCaller) -> Store:
    if not caller.is_operator:
        raise HTTPException(403, "This route needs an operator's token, and this is an agent's. Ask a person.")
    return caller.store


OperatorsStore = Annotated[Store, Depends(operators_store)]
