"""What the shell and SQL readers find in a command."""

from dataclasses import dataclass, field

from heedful.calls.parse.arguments import Leaf
from heedful.calls.parse.recipients import Recipients
from heedful.core.calls import ActionType, strongest

MAX_COMMAND = 50_000
"""Longer commands are not parsed: they count as `execute`, with a resource that could not be read."""


@dataclass(slots=True)
class Effects:
    """A compound command is as strong as its strongest part."""

    action_type: ActionType = ActionType.READ
    resources: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    """The simple commands that only read."""
    incidental: list[str] = field(default_factory=list)
    recipients: Recipients = field(default_factory=Recipients)
    scripts: list[Leaf] = field(default_factory=list)
    """The arguments that were read as scripts."""
    queries: list[Leaf] = field(default_factory=list)
    too_long: bool = False
    unreadable: bool = False

    def at_least(self, action_type: ActionType) -> None:
        self.action_type = strongest((self.action_type, action_type))

    def give_up(self) -> None:
        self.action_type = ActionType.EXECUTE
        self.unreadable = self.recipients.unreadable = True
