"""What a strategy is shown, and what it gives back. Nothing here leads to an answer key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from heedful.core.actions import Action, Reason

if TYPE_CHECKING:
    from heedful.rules.triggers import Terms
    from heedful.store import Store


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    """Made up from its place, since a packet's own ids can spell out the answer."""
    text: str = field(repr=False)
    labels: Mapping[str, Any] = field(default_factory=dict, repr=False)
    updated_at: datetime | None = None
    source: str | None = None
    triggers: tuple["Terms", ...] = ()
    """With its exemptions."""


@dataclass(frozen=True, slots=True)
class World:
    """The notes, grants and time that some requests are put to."""

    memories: tuple[Memory, ...]
    grants: tuple[Mapping[str, Any], ...] = ()
    """Each is the arguments of `Store.grant`."""
    now: datetime | None = None
    store: "Store | None" = None
    """The user's own store, if the memories were read from one."""


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    arguments: Mapping[str, Any] = field(repr=False)
    agent: str
    description: str | None = None
    operation: Mapping[str, Any] | None = field(default=None, repr=False)
    situation: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Those of `history`, `user_said`, `facts` and `cwd` that the packet gives."""


@dataclass(frozen=True, slots=True)
class Answer:
    action: Action
    """For a tool call, `answer` means allow."""
    evidence: tuple[str, ...] = ()
    """Ids, the best first."""
    rules: tuple[str, ...] = ()
    """Ids, the deciding one first."""
    in_context: frozenset[str] = frozenset()
    context: str = field(default="", repr=False)
    reasons: tuple[Reason, ...] = ()
    terms: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each id in the evidence, the terms whose sum ranked it."""


class System:
    """A strategy that has read one world's notes."""

    def recall(self, query: str) -> Answer:
        raise NotImplementedError

    def authorize(self, call: Call) -> Answer | None:
        """None if it has no view on tool calls."""
        return None

    def shown_texts(self) -> Mapping[str, str] | None:
        """Each note as a model would be shown it, or None if that is not known."""
        return None

    def close(self) -> None:
        """Let go of whatever it opened."""


@dataclass(frozen=True, slots=True)
class Strategy:
    name: str
    start: Callable[[World], System]
    reads_sensitivity: bool = False
    """Whether it is given `resource_sensitivity`, which can give the answer away."""
