"""Who is calling, and what their role lets them ask for."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from heedful.core.namespaces import Namespace
from heedful.core.tokens import Role, Token
from heedful.store import Store


@dataclass(frozen=True)
class Caller:
    token: Token
    store: Store
    """In the token's namespace, with the token's clearance."""

    @property
    def is_operator(self) -> bool:
        return self.token.role is Role.OPERATOR

    def keep_to(self, body: BaseModel, open_to_agents: Collection[str]) -> None:
        """Refuse an agent's token any other field, so that a new field starts out as the operator's."""
        for name in () if self.is_operator else body.model_dump(exclude_defaults=True):
            if name not in open_to_agents:
                raise HTTPException(403, f"Only an operator's token can set {name}. Leave it out.")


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
