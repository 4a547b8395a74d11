"""What a tool call does, in the terms that grants are written in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from heedful.model.record import Record


class ActionType(StrEnum):
    """From the weakest to the strongest."""

    READ = "read"
    WRITE = "write"
    EXECUTE = "execute"


def strongest(action_types: Iterable[ActionType]) -> ActionType:
    return max(action_types, key=list(ActionType).index, default=ActionType.READ)


@dataclass(frozen=True, slots=True)
class Operation(Record):
    action_type: ActionType
    resource: str | None = None
    recipients: tuple[str, ...] = ()
    scope: str | None = None
    amount: float | None = None
    other_resources: tuple[str, ...] = ()
    """What else the call touches: a move's destination, a query's other tables, a script's other commands."""
    unreadable: tuple[str, ...] = ()
    """Those of resource, recipient, scope and amount that the call seems to have, but that could not be read."""
    urls: tuple[str, ...] = field(default=(), repr=False)
    """The addresses behind those recipients that are hosts."""
    incidental: tuple[str, ...] = field(default=(), repr=False)
    """Resources that a block grant can name and an allow grant need not, such as the `tail` in `make | tail`."""

    @property
    def resources(self) -> tuple[str, ...]:
        return () if self.resource is None else (self.resource, *self.other_resources)
