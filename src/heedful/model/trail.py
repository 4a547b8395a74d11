"""What the trail says happened."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from heedful.model.record import Record


@dataclass(frozen=True, slots=True)
class TrailEntry(Record):
    id: int
    at: datetime
    event: str
    subject: str | None
    """A note's, grant's or request's id, or a tool's name."""
    actor: str | None
    """A source, or the agent that made a call."""
    outcome: str | None
    detail: Mapping[str, Any]
