"""Sorting one command's arguments into words, flags and values, by its rows in the table."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from heedful.calls.parse.table import Option, Program, Programs, Role, Row, program_named

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_FLAG = re.compile(r"--?[^\s=-][^\s=]*(?:=|$)|-[a-zA-Z]")
_UNKNOWN_CLUSTER = re.compile(r"-[a-zA-Z]{1,3}")


@dataclass(slots=True)
class Arguments:
    words: list[str] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    values: list[tuple[str, str]] = field(default_factory=list)
    roles: list[tuple[Role, str]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    """Those that fit."""
    spelled: list[str] = field(default_factory=list)
    """The arguments from the subcommand on, each flag by itself and in its longest spelling."""
    inner: list[str] = field(default_factory=list)
    """The command that this one runs."""
    runner: list[str] = field(default_factory=list)
    """The subcommands or the flag by which it does so."""

    @property
    def traits(self) -> set[str]:
        return {trait for row in self.rows for trait in row.traits}

    def of(self, *roles: Role) -> list[str]:
        return [value for role, value in self.roles if role in roles]


def sort_arguments(program: Program | None, arguments: Sequence[str], added: Programs | None = None) -> Arguments:
    return _Sorter(program, arguments, added).sorted()


class _Sorter:
    def __init__(self, program: Program | None, arguments: Sequence[str], added: Programs | None) -> None:
        self._known = program is not None
        self._added = added
        self._rows = list(program.rows) if program else []
        """Those that the words so far do not rule out."""
        self._traits = {trait for row in self._rows if not row.words and not row.needs for trait in row.traits}
        self._left = deque(arguments)
        self._found = Arguments()

    def sorted(self) -> Arguments:
        found, options_ended = self._found, False
        while self._left:
            argument = self._left.popleft()
            if argument == "--" and not options_ended:
                options_ended = True
                found.flags.add("--")
            elif not options_ended and _FLAG.match(argument):
                self._flag(argument)
            else:
                self._word(argument)
        found.rows = [row for row in self._rows if self._fits(row)]
        if row := self._operand_row():
            found.roles += _with_roles(found.words[len(row.words) :], row.operands or ())
        else:
            found.roles += [(Role.VALUE, word) for word in found.words]
        return found

    def _word(self, word: str) -> None:
        found, place = self._found, len(self._found.words)
        plain = word.lower() if "any_case" in self._traits else word
        spellings = [row.spelling(place, plain) if len(row.words) > place else "" for row in self._rows]
        if not any(spellings) and self._starts_another(word):
            return
        if place == 0 and not any(spellings) and "runs_tasks" in self._traits:
            # `pnpm build` is `pnpm run build`, and `pnpm prisma` runs that program.
            self._left.extendleft((word, "exec" if program_named(word, self._added) else "run"))
            self._traits.remove("runs_tasks")
            return
        fitting = [row for row, spelling in zip(self._rows, spellings, strict=True) if spelling is not None]
        meant = next((row.means for row in fitting if row.means and len(row.words) == place + 1), None)
        if meant:
            self._rows = [row for row in self._rows if not (row.means and row in fitting)]
            self._left.extendleft(reversed(meant))
            return
        self._rows = fitting
        if place == 0 and any(spellings):
            found.spelled.clear()
        found.words.append(next((one for one in spellings if one and one != plain), word))
        found.spelled.append(found.words[-1])

    def _starts_another(self, word: str) -> bool:
        row, found = self._operand_row(), self._found
        place = len(found.words) - len(row.words) if row else 0
        role = row.operands[place][0] if row and row.operands and place < len(row.operands) else None
        if row is None or role not in (Role.COMMAND, Role.SCRIPT):
            return False
        found.runner = found.words[: len(row.words)]
        if role is Role.COMMAND:
            found.inner = [word, *self._left]
        else:
            found.roles.append((role, " ".join([word, *self._left])))
        self._left.clear()
        return True

    def _operand_row(self) -> Row | None:
        return next((row for row in reversed(self._rows) if row.operands is not None and self._fits(row)), None)

    def _fits(self, row: Row) -> bool:
        count = len(self._found.words)
        return (
            (count == len(row.words) if row.bare else count >= len(row.words))
            and all(any(map(self._has, group)) for group in row.needs)
            and not any(map(self._has, row.without))
        )

    def _has(self, term: str) -> bool:
        flag, _, glob = term.partition("=")
        if not glob:
            return flag in self._found.flags
        return any(name == flag and fnmatchcase(value.lower(), glob.lower()) for name, value in self._found.values)

    def _option(self, name: str) -> Option | None:
        count = len(self._found.words)
        for row in reversed(self._rows):
            if name in row.options and len(row.words) <= count:
                return row.options[name]
        return None

    def _flag(self, argument: str) -> None:
        name, equals, value = argument.partition("=")
        if "any_case" in self._traits:
            name = name.lower()
        if "long_options" in self._traits:
            # Such programs take one dash or two.
            both = ("-" + name.lstrip("-"), "--" + name.lstrip("-"))
            self._found.flags.update(both if len(both[0]) > 2 else ())
            name = next((one for one in both if self._option(one)), name)
        is_cluster = self._known or _UNKNOWN_CLUSTER.fullmatch(argument)
        if name.startswith("--") or self._option(name) or "long_options" in self._traits or not is_cluster:
            self._take(name, value if equals else None)
        elif argument[1:].isdigit():
            self._take(argument, None)
        else:
            self._cluster(argument)

    def _cluster(self, argument: str) -> None:
        for place, letter in enumerate(argument[1:], 2):
            option = self._option(f"-{letter}")
            if (option and option.role) or not argument[place : place + 1].isalpha():
                self._take(f"-{letter}", argument[place:] or None)
                return
            self._take(f"-{letter}", None)

    def _take(self, name: str, value: str | None) -> None:
        option, found = self._option(name) or Option((name,)), self._found
        found.flags.update(option.spellings)
        for implied in option.implies:
            found.flags.update((self._option(implied) or Option((implied,))).spellings)
        if value is None and option.role and not option.attached and self._left:
            value = self._left.popleft()
        found.spelled += option.implies or [max(option.spellings, key=len)]
        if value is None:
            return
        if option.role in (Role.COMMAND, Role.SCRIPT):
            found.runner = [*found.words, name] if option.role is Role.SCRIPT or not found.words else [name]
        if option.role is Role.COMMAND:
            self._command_from(value)
        else:
            found.values += [(spelling, value) for spelling in option.spellings]
            found.roles.append((option.role or Role.VALUE, value))
            found.spelled.append(value)

    def _command_from(self, first: str) -> None:
        """Up to the end, or to where `find -exec` ends one."""
        inner = self._found.inner
        inner += [";", first] if inner else [first]
        while self._left and (word := self._left.popleft()) != ";" and not (word == "+" and inner[-1] == "{}"):
            inner.append(word)


def _with_roles(operands: list[str], roles: Sequence[tuple[Role, bool]]) -> list[tuple[Role, str]]:
    """A role that repeats takes what the others leave."""
    spare = len(operands) - len(roles) + 1
    spread = [one for role, repeats in roles for one in [role] * (max(spare, 1) if repeats else 1)]
    return list(zip(spread + [Role.VALUE] * len(operands), operands, strict=False))
