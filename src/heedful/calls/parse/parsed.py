"""What a call does: the one reading of it that grants, triggers and guesses all share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from heedful.calls.parse.paths import touches
from heedful.core.calls import Operation


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that a call does: a command of a script, or the whole of a call that runs none."""

    program: str = ""
    """Without its folder. Empty unless this is a command."""
    words: tuple[str, ...] = ()
    """The subcommands and operands, in order."""
    flags: frozenset[str] = frozenset()
    """Each flag under all of its spellings, such as -f and --force."""
    runners: tuple[str, ...] = ()
    """What it was unwrapped from, the outermost first, such as "sudo" and "uv run"."""
    text: str = ""
    """The command as a shell would take it."""
    cwd: str | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    effects: frozenset[str] = frozenset()
    """Values of `Effect`."""
    argv: tuple[str, ...] = ()
    """The program and its arguments as they are written, without their quotes."""
    spelled: str = ""
    """As people's rules speak of it: `git -C app push -f` is "git push --force"."""
    values: tuple[tuple[str, str], ...] = ()
    """Each flag that has a value, under all of its spellings, and that value."""
    env: tuple[tuple[str, str], ...] = ()
    """The variables that the script sets for it."""
    stdin: str | None = field(default=None, repr=False)
    """What a heredoc or a pipe hands it, where the script shows that."""
    wraps: bool = False
    """It is a runner, and the steps that it runs follow."""
    dry_run: bool = False
    """It only shows help, or what it would do."""
    branches: tuple[str, ...] = ()
    """Those that it pushes to, commits to, makes or deletes. Empty if it names none."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The passwords and tokens among its arguments."""
    prose: tuple[str, ...] = ()
    """Its messages and search patterns, which do nothing."""
    creates: tuple[str, ...] = ()
    """Those of `writes` that the call shows to be new."""
    edits: tuple[str, ...] = ()
    """Those of `writes` that the call shows to exist."""
    whole: tuple[str, ...] = ()
    """The paths that are taken with all that is in them, as by `rm -r`, `mv` and `tar`."""
    searches: tuple[str, ...] = ()
    """Those of `reads` that are searched through, as by `grep -r`."""
    mentions: tuple[str, ...] = ()
    """Its other arguments as paths. They may be none, and what it does with them is not known."""

    @property
    def invoked(self) -> str:
        """The program as it is written, with its folder. A builtin such as `export` may have none."""
        return self.argv[0] if self.argv else ""

    def touched(self, paths: Iterable[str], pattern: str, *, root: str | None, searching: bool = False) -> list[str]:
        """Those of its `paths` that touch the pattern. A search reaches what is in its folder only if `searching`."""
        whole = self.whole + self.searches if searching else self.whole
        return [path for path in paths if touches(path, pattern, root=root, whole=path in whole, deep=searching)]


@dataclass(frozen=True, slots=True)
class ParsedCall:
    tool: str
    arguments: Mapping[str, Any] = field(repr=False)
    operation: Operation = field(repr=False)
    steps: tuple[Step, ...] = field(default=(), repr=False)
    script_keys: tuple[str, ...] = ()
    """The arguments that hold the commands."""
    content_keys: tuple[str, ...] = ()
    """The arguments that hold what is written to a file, or the model's own account of the call. They do nothing."""
    understood: bool = True
    """False if part of a script could not be parsed, so that it may do more than its steps say."""
    cwd: str | None = None

    @property
    def commands(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.program)

    @property
    def reads(self) -> tuple[str, ...]:
        return _joined(step.reads for step in self.steps)

    @property
    def writes(self) -> tuple[str, ...]:
        return _joined(step.writes for step in self.steps)

    @property
    def deletes(self) -> tuple[str, ...]:
        return _joined(step.deletes for step in self.steps)

    @property
    def effects(self) -> tuple[str, ...]:
        return _joined(sorted(step.effects) for step in self.steps)

    def only(self, steps: Sequence[Step]) -> "ParsedCall":
        """The call as it would be with just these of its steps."""
        if len(steps) == len(self.steps):
            return self
        script = " && ".join(step.text for step in steps)
        arguments = {**self.arguments, **dict.fromkeys(self.script_keys, script)}
        own, every = _spoken(steps), _spoken(self.steps)
        # A recipient that only the other steps name is theirs.
        recipients = tuple(one for one in self.operation.recipients if one in own or one not in every)
        operation = replace(self.operation, recipients=recipients)
        return replace(self, arguments=arguments, operation=operation, steps=tuple(steps))


def _spoken(steps: Sequence[Step]) -> str:
    return " ".join(text for step in steps for text in (step.text, step.stdin or "", *step.writes)).casefold()


def _joined(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one for group in groups for one in group))
