"""The table of programs: reading `programs.toml` and the rows that a user adds. docs/calls.md gives the format."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import Any

from heedful.calls.parse.effects import Effect, with_implied
from heedful.core.errors import InputError


class Role(StrEnum):
    """What an operand, or an option's value, is."""

    VALUE = "value"
    TEXT = "text"
    """A message or a search pattern: neither a path nor a command."""
    READ = "read"
    SEARCH = "search"
    PACK = "pack"
    """Read with all that is in it."""
    WRITE = "write"
    CREATE = "create"
    EDIT = "edit"
    DELETE = "delete"
    MOVE = "move"
    INTO = "into"
    """Where what is packed or moved goes."""
    FILTER = "filter"
    """A glob for the names that are taken from its folders."""
    PATCH = "patch"
    MOUNT = "mount"
    """host:container"""
    UPLOAD = "upload"
    """Names a file after an @."""
    CWD = "cwd"
    SECRET = "secret"
    LOGIN = "login"
    """user:password"""
    BRANCH = "branch"
    REFSPEC = "refspec"
    TASK = "task"
    SQL = "sql"
    CODE = "code"
    COMMAND = "command"
    """This word and the rest are a command."""
    SCRIPT = "script"
    """Text for a shell."""


class Trait(StrEnum):
    LONG_OPTIONS = "long_options"
    """One dash starts a whole option, not a cluster."""
    SLASH_OPTIONS = "slash_options"
    BARE_OPTIONS = "bare_options"
    """name=value"""
    FIRST_IS_OPTIONS = "first_is_options"
    """As in `tar czf`."""
    NO_OPTIONS = "no_options"
    OPTIONS_FIRST = "options_first"
    """Its own options end at the subcommand."""
    PASSES_FLAGS = "passes_flags"
    """Flags after `--` are still flags."""
    ANY_CASE = "any_case"
    RUNS_TASKS = "runs_tasks"
    """An unknown subcommand is a task."""
    RUNS_ITSELF = "runs_itself"
    COMMAND_AFTER_DASHES = "command_after_dashes"
    PASSES_INPUT = "passes_input"
    """What is piped in becomes its command's arguments."""
    ELSEWHERE = "elsewhere"
    """Its command runs in a container or on another host."""
    LISTS = "lists"
    """It prints the paths in its folders."""
    DOWNLOADS = "downloads"
    DRY_RUN = "dry_run"


@dataclass(frozen=True, slots=True)
class Word:
    usual: Mapping[str, str]
    """By each of its spellings."""
    glob: re.Pattern[str] | None = None

    def spelling(self, word: str) -> str | None:
        return self.usual.get(word) or (word if self.glob and self.glob.match(word) else None)


@dataclass(frozen=True, slots=True)
class Option:
    spellings: tuple[str, ...]
    implies: tuple[str, ...] = ()
    role: Role | None = None
    """None if it takes no value."""
    attached: bool = False
    """Its value can only be joined on, as in `mysql -pX`."""


@dataclass(frozen=True, slots=True)
class Row:
    words: tuple[Word, ...] = ()
    """The leading words."""
    anywhere: Word | None = None
    needs: tuple[tuple[str, ...], ...] = ()
    """One flag of each group. A flag may come with a glob for its value."""
    without: tuple[str, ...] = ()
    bare: bool = False
    """No more words follow."""
    does: frozenset[str] = frozenset()
    options: Mapping[str, Option] = field(default_factory=dict)
    operands: tuple[tuple[Role, bool], ...] | None = None
    """The role of each, and whether it repeats."""
    means: tuple[str, ...] = ()
    stdin: Role | None = None
    traits: frozenset[Trait] = frozenset()


@dataclass(frozen=True, slots=True)
class Program:
    name: str
    rows: tuple[Row, ...] = ()


Programs = Mapping[str, Program]
"""A user's rows, by each name of their program."""

_FIELDS = ("does", "options", "operands", "means", "stdin", "traits")
_HEADER = re.compile(r'^\["?([^\]"\n]+)"?\]\n(?:also = "(.*)"\n)?(?:alike = "(.*)"\n)?', re.MULTILINE)
_OPTION = re.compile(r"(-[^=>\s]*)((?:>-[^=>\s]+)*)(?:(=\??)(\w*))?")


def program_named(name: str, added: Programs | None = None) -> Program | None:
    own = _built_in(name) if name in _sections() and name != "any-action" else None
    extra = added and (added.get(name) or (own and added.get(own.name)))
    if not extra:
        return own
    return Program(own.name, own.rows + extra.rows) if own else extra


def known_programs() -> list[str]:
    return [name for name in _sections() if not name.startswith("any-")]


@cache
def _sections() -> dict[str, tuple[str, str]]:
    """Each program's part of the file, unparsed: a call needs one or two of some hundreds."""
    _, *parts = _HEADER.split(Path(__file__).with_name("programs.toml").read_text(encoding="utf-8"))
    sections: dict[str, tuple[str, str]] = {}
    for name, also, alike, body in zip(*(parts[n::4] for n in range(4)), strict=True):
        sections |= dict.fromkeys((name, *(also or "").split()), (name, body))
        sections |= {other: (other, body) for other in (alike or "").split()}
    return sections


@cache
def _built_in(spelling: str) -> Program:
    return _program(_sections()[spelling][0], section(spelling))


def section(name: str) -> dict[str, Any]:
    return tomllib.loads(_sections()[name][1])


def parse_programs(programs: object) -> Programs:
    if not isinstance(programs, Mapping) or not all(
        isinstance(name, str) and isinstance(table, Mapping) for name, table in programs.items()
    ):
        raise InputError("programs must hold a table for each program's name, such as [programs.shipit].")
    found: dict[str, Program] = {}
    for name, table in programs.items():
        try:
            program = _program(name, {key: value for key, value in table.items() if key != "also"})
            found |= dict.fromkeys((name, *_text(table, "also").split()), program)
        except InputError as error:
            raise InputError(f"[programs.{name}]: {error}") from None
    return found


def _program(name: str, table: Mapping[str, Any]) -> Program:
    rows: list[Row] = []
    for other in _text(table, "like").split():
        if other not in known_programs():
            raise InputError(f"like names {other!r}, which heedful does not know. Give its rows here instead.")
        rows += _built_in(other).rows
    rows.append(_row("", {key: value for key, value in table.items() if key in _FIELDS}))
    for pattern, value in table.items():
        if pattern not in (*_FIELDS, "like", "name"):
            rows.append(_row(str(pattern), value if isinstance(value, Mapping) else {"does": value}))
    return Program(_text(table, "name") or name, tuple(rows))


def _row(pattern: str, table: Mapping[str, Any]) -> Row:
    if unknown := [key for key in table if key not in _FIELDS]:
        raise InputError(f"{pattern!r} has the unknown key {unknown[0]!r}. Use: {', '.join(_FIELDS)}.")
    terms = pattern.split()
    words = [term for term in terms if not term.startswith(("-", "!-")) and term != "$"]
    anywhere = words[:1] == ["..."]
    if anywhere and len(words) != 2:
        raise InputError(f"{pattern!r} must have one word after the dots, as in '... delete'.")
    operands = [(_role(one.removesuffix("...")), one.endswith("...")) for one in _text(table, "operands").split()]
    return Row(
        words=() if anywhere else tuple(map(_word, words)),
        anywhere=_word(words[1]) if anywhere else None,
        needs=tuple(tuple(term.split("|")) for term in terms if term.startswith("-")),
        without=tuple(flag for term in terms if term.startswith("!-") for flag in term[1:].split("|")),
        bare="$" in terms,
        does=with_implied(*(Effect(_one_of(one, "effect", tuple(Effect))) for one in _text(table, "does").split())),
        options={name: one for one in map(_option, _text(table, "options").split()) for name in one.spellings},
        operands=tuple(operands) if "operands" in table else None,
        means=tuple(_text(table, "means").split()),
        stdin=_role(_text(table, "stdin")) if "stdin" in table else None,
        traits=frozenset(Trait(_one_of(one, "trait", tuple(Trait))) for one in _text(table, "traits").split()),
    )


def _word(text: str) -> Word:
    choices = [re.split(r"(?<=[a-zA-Z])/(?=[a-zA-Z])", one) for one in text.split("|")]
    globs = [translate(one) for one in text.split("|") if "*" in one or "[" in one]
    usual = {spelling: spellings[0] for spellings in choices for spelling in spellings}
    return Word(usual, re.compile("|".join(globs)) if globs else None)


def _option(text: str) -> Option:
    if not (found := _OPTION.fullmatch(text)):
        raise InputError(
            f"{text!r} is no option. Write one as -f/--force, or as -o/--output=write if it takes a value."
        )
    role = _role(found[4] or "value") if found[3] else None
    return Option(tuple(found[1].split("/")), tuple(found[2].split(">")[1:]), role, attached=found[3] == "=?")


def _role(text: str) -> Role:
    return Role(_one_of(text, "role", tuple(Role)))


def _one_of(text: str, kind: str, choices: tuple[str, ...]) -> str:
    if text not in choices:
        raise InputError(f"{text!r} is no {kind}. Use: {', '.join(choices)}.")
    return text


def _text(table: Mapping[str, Any], key: str) -> str:
    value = table.get(key, "")
    if isinstance(value, list | tuple) and all(isinstance(one, str) for one in value):
        return " ".join(value)
    if not isinstance(value, str):
        raise InputError(f"{key} must be text, or a list of texts.")
    return value
