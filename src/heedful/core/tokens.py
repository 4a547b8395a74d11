"""Who may call the server."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from heedful.core.namespaces import Namespace
from heedful.core.records import Record


class Role(StrEnum):
    AGENT = "agent"
    OPERATOR = "operator"


@dataclass(frozen=True, slots=True)
class Token(Record):
    """What a token's secret stands for. The secret itself is not kept."""

    id: str
    name: str
    """Of an agent's token, the name that grants and the trail know it by."""
    role: Role
    namespace: Namespace
    clearance: tuple[str, ...]
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    nested: bool = False
    """It is an operator's, and also reaches the namespaces inside its own."""

    def is_live(self, now: datetime) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now < self.expires_at)
