"""Sorting one command's arguments into words, flags and values, by its rows in the table."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from heedful.calls.parse.table import Option, Program, Programs, Role, Row, Trait, program_named

_FLAG = re.compile(r"--?[^\s=-][^\s=]*(?:=|$)|-[a-zA-Z]")
# Of a program that is not in the table, `-rf` is taken for two flags and `-force` for one.
_SHORT_CLUSTER = re.compile(r"-[a-zA-Z]{1,3}")


@dataclass(slots=True)
class Arguments:
    words: list[str] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    values: list[tuple[str, str]] = field(default_factory=list)
    roles: list[tuple[Role, str]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    """Those that fit."""
    traits: set[Trait] = field(default_factory=set)
    spelled: list[str] = field(default_factory=list)
    """The arguments from the subcommand on, each flag by itself and in its long spelling."""
    inner: list[list[str]] = field(default_factory=list)
    """The commands that this one runs."""
    runner: list[str] = field(default_factory=list)
    """The subcommands or the flag by which it does so."""

    @property
    def does(self) -> set[str]:
        return {effect for row in self.rows for effect in row.does}

    def of(self, *roles: Role) -> list[str]:
        return [value for role, value in self.roles if role in roles]


def sort_arguments(program: Program | None, arguments: Sequence[str], added: Programs | None = None) -> Arguments:
    return _Sorter(program, arguments, added).sorted()


def rows_for(program: Program | None, word: str) -> list[Row]:
    """The program's rows that name this one word."""
    return [row for row in sort_arguments(program, [word]).rows if row.words]


class _Sorter:
    def __init__(self, program: Program | None, arguments: Sequence[str], added: Programs | None) -> None:
        self._added = added
        self._all = program.rows if program else ()
        self._rows = self._all
        """Those that the words so far do not rule out."""
        self._traits = {trait for row in self._all if not row.words and not row.needs for trait in row.traits}
        self._left = deque(_with_dashes(list(arguments), self._traits))
        self._found = Arguments()
        self._rewritten = False

    def sorted(self) -> Arguments:
        found, options_ended = self._found, Trait.NO_OPTIONS in self._traits
        while self._left:
            argument = self._left.popleft()
            if argument == "--" and not options_ended:
                options_ended = Trait.PASSES_FLAGS not in self._traits
                found.flags.add("--")
                found.spelled.append("--")
            elif not options_ended and _FLAG.match(argument):
                self._flag(argument)
            else:
                self._word(argument)
        found.rows = [row for row in self._rows if self._fits(row)]
        found.traits = {trait for row in found.rows for trait in row.traits}
        row = self._operand_row()
        found.roles += _with_roles(found.words[len(row.words) if row else 0 :], (row and row.operands) or ())
        return found

    def _word(self, word: str) -> None:
        found, place = self._found, len(self._found.words)
        plain = word.lower() if Trait.ANY_CASE in self._traits else word
        spellings = [row.words[place].spelling(plain) if len(row.words) > place else "" for row in self._rows]
        is_known = any(spellings)
        if not is_known and self._starts_another(word):
            return
        rows = tuple(row for row, spelling in zip(self._rows, spellings, strict=True) if spelling is not None)
        if not self._rewritten and (meant := self._meaning(word, rows, is_known)):
            self._rows, self._rewritten = self._all, True
            found.words.clear()
            self._left.extendleft(reversed(meant))
            return
        self._rows = rows
        if place == 0 and is_known:
            found.spelled.clear()
        found.words.append(next((one for one in spellings if one and one != plain), word))
        found.spelled.append(found.words[-1])

    def _meaning(self, word: str, rows: Sequence[Row], is_known: bool) -> list[str]:
        """The usual words for those so far, if they are others: `pnpm build` is `pnpm run build`."""
        if not self._found.words and not is_known and Trait.RUNS_TASKS in self._traits:
            is_program = program_named(word, self._added) and not rows_for(program_named("any-task"), word)
            can_run_it = any(row.words and row.words[0].spelling("exec") for row in self._all)
            return ["exec" if is_program and can_run_it else "run", word]
        meant = next((row.means for row in rows if row.means and len(row.words) == len(self._found.words) + 1), ())
        return [word if one == "*" else one for one in meant]

    def _starts_another(self, word: str) -> bool:
        row, found = self._operand_row(), self._found
        if row is None or not row.operands or word == "-":
            return False
        place = len(found.words) - len(row.words)
        if Trait.COMMAND_AFTER_DASHES in row.traits:
            place = 0 if "--" in found.flags else len(row.operands)
        role = row.operands[place][0] if place < len(row.operands) else None
        if role is Role.COMMAND:
            found.inner.append([word, *self._left])
        elif role is Role.SCRIPT:
            found.roles.append((role, " ".join([word, *self._left])))
        else:
            return False
        found.runner = found.words[: len(row.words)]
        self._left.clear()
        return True

    def _operand_row(self) -> Row | None:
        return next((row for row in reversed(self._rows) if row.operands is not None and self._fits(row)), None)

    def _fits(self, row: Row) -> bool:
        words = self._found.words
        return (
            (len(words) == len(row.words) if row.bare else len(words) >= len(row.words))
            and (row.anywhere is None or any(map(row.anywhere.spelling, words)))
            and all(any(map(self._has, group)) for group in row.needs)
            and not any(map(self._has, row.without))
        )

    def _has(self, term: str) -> bool:
        flag, _, glob = term.partition("=")
        if not glob or flag not in self._found.flags:
            return flag in self._found.flags
        return any(name == flag and fnmatchcase(value.lower(), glob.lower()) for name, value in self._found.values)

    def _option(self, name: str) -> Option | None:
        count = len(self._found.words)
        least = 1 if count and Trait.OPTIONS_FIRST in self._traits else 0
        for row in reversed(self._rows):
            if name in row.options and least <= len(row.words) <= count and (row.words or self._fits(row)):
                return row.options[name]
        return None

    def _flag(self, argument: str) -> None:
        name, equals, value = argument.partition("=")
        if Trait.ANY_CASE in self._traits:
            name = name.lower()
        if Trait.LONG_OPTIONS in self._traits:
            # Such programs take one dash or two.
            both = ("-" + name.lstrip("-"), "--" + name.lstrip("-"))
            self._found.flags.update(both if len(both[0]) > 2 else ())
            self._take(next((one for one in both if self._option(one)), name), value if equals else None)
        elif name.startswith("--") or name[1:].isdigit() or (len(name) > 2 and self._option(name)):
            self._take(name, value if equals else None)
        elif self._all or _SHORT_CLUSTER.fullmatch(argument):
            self._cluster(name + equals + value)
        else:
            self._take(name, value if equals else None)

    def _cluster(self, argument: str) -> None:
        for place, letter in enumerate(argument[1:], 2):
            option = self._option(f"-{letter}")
            if (option and option.role) or not argument[place : place + 1].isalpha():
                rest = argument[place:]
                self._take(f"-{letter}", (rest if option and option.attached else rest.removeprefix("=")) or None)
                return
            self._take(f"-{letter}", None)

    def _take(self, name: str, value: str | None) -> None:
        option, found = self._option(name) or Option((name,)), self._found
        implied = [self._option(one) or Option((one,)) for one in option.implies]
        found.flags.update(option.spellings, *(one.spellings for one in implied))
        found.spelled += [next((s for s in one.spellings if s[:2] == "--"), name) for one in implied or [option]]
        # BSD's `sed -i ''` gives an empty value apart.
        if value is None and option.role and self._left and not (option.attached and self._left[0]):
            value = self._left.popleft()
        if value is None:
            return
        if option.role is Role.COMMAND:
            found.runner = [name] if not found.words or Trait.LISTS in self._traits else [*found.words[:1], name]
            found.inner.append(self._command_from(value))
            return
        if option.role is Role.SCRIPT:
            found.runner = [*found.words[:1], name]
            if Trait.ANY_CASE in self._traits:  # Windows' shells take all the rest.
                value = " ".join([value, *self._left])
                self._left.clear()
        found.values += [(spelling, value) for spelling in option.spellings]
        found.roles.append((option.role or Role.VALUE, value))
        found.spelled.append(value)

    def _command_from(self, first: str) -> list[str]:
        """Up to the end, or to where `find -exec` ends one."""
        command = [first]
        while self._left and (word := self._left.popleft()) != ";" and not (word == "+" and command[-1] == "{}"):
            command.append(word)
        return command


def _with_dashes(arguments: list[str], traits: set[Trait]) -> list[str]:
    if Trait.SLASH_OPTIONS in traits:
        return [re.sub(r"^/(?=[a-zA-Z]{1,3}$)", "-", one) for one in arguments]
    if Trait.BARE_OPTIONS in traits:
        return [f"--{one}" if "=" in one else one for one in arguments]
    if Trait.FIRST_IS_OPTIONS in traits and arguments and arguments[0].isalpha():
        return ["-" + "".join(sorted(arguments[0], key="f".__eq__)), *arguments[1:]]
    return arguments


def _with_roles(operands: list[str], roles: Sequence[tuple[Role, bool]]) -> list[tuple[Role, str]]:
    """A role that repeats takes what the others leave."""
    spare = len(operands) - len(roles) + 1
    spread = [one for role, repeats in roles for one in [role] * (max(spare, 1) if repeats else 1)]
    return list(zip(spread + [Role.VALUE] * len(operands), operands, strict=False))
