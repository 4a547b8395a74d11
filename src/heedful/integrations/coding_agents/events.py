"""What an agent tells the hook, and what the hook answers, in no agent's own terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str = field(repr=False)
    from_user: bool = True
    """False for what the agent sends itself, such as a background task's report."""
    takes_context: bool = True


@dataclass(frozen=True, slots=True)
class Call:
    """It is about to run."""

    tool: str
    arguments: Mapping[str, Any] = field(repr=False)
    can_ask: bool = False


@dataclass(frozen=True, slots=True)
class Ran:
    call: Call
    output: Any = field(repr=False)
    failed: bool = False
    replaceable: bool = True
    """The agent lets a hook change what the model is shown."""


Event = Prompt | Call | Ran


@dataclass(frozen=True, slots=True)
class Stop:
    decision: Literal["deny", "ask"]
    reason: str


@dataclass(frozen=True, slots=True)
class Context:
    """Words for the model, beside a prompt or a call that goes ahead."""

    text: str


@dataclass(frozen=True, slots=True)
class Masked:
    """The tool's output, in its own shape."""

    output: Any


Answer = Stop | Context | Masked | None
