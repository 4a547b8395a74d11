"""What is forbidden, before the rest of its note has narrowed it or given it a level."""

from dataclasses import dataclass, field

from heedful.rules.derive.commands import Command
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.files import Files
from heedful.rules.derive.marking import Marks


@dataclass(frozen=True, slots=True)
class Context:
    """What the rest of the note lends to a deed."""

    marks: Marks
    by_hand: bool = False
    antecedents: tuple[str, ...] = ()
    """What "it" may stand for, the likeliest first."""
    offers_another_way: bool = False
    of_shell: bool = False
    """The note speaks of commands, so that `&&` is the shell's."""
    of_code: bool = False
    """The note names functions and no shell, so that `head` is one of those."""
    of_output: bool = False
    """The note speaks of a command's output, so that `tail` is one that cuts it short."""
    of_tools: bool = False
    """The note speaks of MCP, so that a name such as `drop_table` is a tool's."""
    of_branches: bool = False
    """The note speaks of branches, so that `fix/` is how one's name starts."""
    commands: list[Command] = field(default_factory=list)
    """Those that a lone flag may belong to."""


@dataclass(frozen=True, slots=True)
class Ban:
    check: Check
    grave: bool = False
    """Worth a question even under a condition that no call shows."""
    unsure: bool = False
    """A call that meets the check may still keep the rule."""
    partial: bool = False
    """Other calls may break the rule too."""
    worded: bool = False
    """It names a harm, which a tool that is not known may do too."""
    command: Command | None = None
    files: Files | None = None
