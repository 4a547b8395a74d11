"""Keeping the agent's own tools away from what governs it. This reads a call's text, so it is no sandbox."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from heedful.calls.parse.arguments import leaves
from heedful.calls.parse.commands import Effects
from heedful.calls.parse.programs import action_of, without_git_options
from heedful.calls.parse.read_only import action_of_tool
from heedful.calls.parse.shell import read_shell
from heedful.core.calls import ActionType

HARMLESS_COMMANDS = frozenset({"recall", "list", "get", "history", "scan", "grants", "log", "demo"})

_PROGRAM = re.compile(r"(?:.*[/\\])?heedful(?:\.exe)?|-mheedful", re.IGNORECASE)
_WIDENING = re.compile(r"--(?:clearance|namespace|store|embedder|config)\b|[$`{]")
_AS_LIBRARY = re.compile(r"\b(?:import|from)\s+heedful\b")
_RUNNERS = frozenset({"-m", "run", "exec", "-exec", "uvx"})
_PATH_KEY = re.compile(r"path|file|dir|folder|source|destination|target|uri|url", re.IGNORECASE)
_TOKEN = re.compile(r"""[^\s'"`=,;:|&<>()]+""")
_BRACES = re.compile(r"\{[^{},]*,[^{}]*\}")
_TAKE_FOLDERS_WHOLE = frozenset({"rm", "mv", "shred", "trash"})
_PUT_INTO_FOLDERS = frozenset({"cp", "mv", "ln", "install", "rsync"})
_MOST_FOLDERS = 16


class Objection(NamedTuple):
    decision: str
    """deny or ask."""
    reason: str


class _Touch(NamedTuple):
    name: str
    changes: bool
    whole: bool = False
    """It takes a folder with all that is in it."""
    expands: bool = False
    """The shell expands its wildcards."""


_OPERATORS = Objection("deny", "Only the user may run that heedful command, or open heedful's store. Ask them to.")
_STORE = Objection("deny", "That is heedful's store, which holds withheld text. Use `heedful recall`, or ask the user.")
_SETTINGS = Objection("deny", "That would change heedful's settings or its hook. Ask the user to make the change.")
_RULES = Objection("ask", "This changes a file that sets what heedful enforces.")


@dataclass(frozen=True, slots=True)
class Protection:
    store: Sequence[Path]
    """Neither read nor changed."""
    settings: Sequence[Path]
    """Not changed. A folder stands for all that is in it."""
    rules: Sequence[Path]
    """Changed only if the user agrees."""
    commands: Collection[str]
    """All of heedful's."""

    def objection(self, tool: str, arguments: Mapping[str, Any], cwd: Path) -> Objection | None:
        folders = [cwd]
        if isinstance(script := arguments.get("command"), str):
            effects = Effects()
            read_shell(script, effects)
            if self._runs_heedful(script, effects):
                return _OPERATORS
            touches = list(_touched_by(script, effects))
            for words in effects.commands:
                if words[0] in ("cd", "pushd") and len(folders) < _MOST_FOLDERS:
                    folders.append(folders[-1] / _expanded(words[-1] if words[1:] else "~"))
        else:
            touches = []
        named = [str(leaf.value) for leaf in leaves(arguments) if _PATH_KEY.search(leaf.name)]
        changes = tool not in ("Read", "Grep", "Glob") and action_of_tool(tool, None) is not ActionType.READ
        touches += [_Touch(name.removeprefix("file://"), changes) for name in named]

        places = [(touch, form) for touch in set(touches) for folder in folders for form in _forms(touch.name, folder)]
        for objection, guarded in ((_STORE, self.store), (_SETTINGS, self.settings), (_RULES, self.rules)):
            targets = {form for path in guarded for form in _forms(str(path), cwd)}
            for touch, place in places:
                if (touch.changes or objection is _STORE) and any(_reaches(touch, place, one) for one in targets):
                    return objection
        return None

    def _runs_heedful(self, script: str, effects: Effects) -> bool:
        for words in effects.commands:
            for place, word in enumerate(words):
                is_run = place == 0 or words[place - 1] in _RUNNERS or word.startswith("-m")
                if is_run and _PROGRAM.fullmatch(word) and not _is_harmless(words[place + 1 :], script):
                    return True
        if effects.action_type is not ActionType.EXECUTE:
            return False
        # Text that is piped to a shell or an interpreter, or that follows a runner which is not known here.
        plain = re.sub(r"""['"\\,]""", "", script)
        operators = "|".join(set(self.commands) - HARMLESS_COMMANDS)
        called = rf"(?<![\w.-])heedful(?:\s+--\S+(?:\s+\S+)?){{0,4}}\s+(?:(?:{operators})\b|.{{0,500}}--clearance)"
        return bool(re.search(called, plain) or _AS_LIBRARY.search(plain))


def _is_harmless(arguments: Sequence[str], script: str) -> bool:
    if not arguments or "HEEDFUL_" in script or "xargs" in script or any(map(_WIDENING.search, arguments)):
        return False
    return arguments[0] in HARMLESS_COMMANDS or (len(arguments) < 3 and arguments[-1] in ("--help", "-h", "--version"))


def _touched_by(script: str, effects: Effects) -> Iterator[_Touch]:
    # Code for an interpreter, or text that could not be parsed, may change whatever it names.
    is_opaque = effects.unreadable or (effects.action_type is ActionType.EXECUTE and "<<" in script)
    is_opaque = is_opaque and not all(words[0] in ("git", "gh", "cat") for words in effects.commands or [[""]])
    yield from (_Touch(token, is_opaque) for token in _TOKEN.findall(script))

    def word(name: str, changes: bool, whole: bool = False) -> _Touch:
        is_quoted = script.count(name) == script.count(f"'{name}'") + script.count(f'"{name}"') > 0
        return _Touch(name, changes, whole, expands=not is_quoted)

    # These hold the files of redirections, and whole commands.
    lines = {" ".join(words) for words in effects.commands} | set(effects.steps)
    yield from (_Touch(name, False) for name in effects.incidental if name not in lines)
    yield from (word(name, True) for name in effects.resources if name not in lines)
    for program, *arguments in effects.commands:
        operands = [one for one in arguments if not one.startswith("-")]
        only_records = program == "git" and list(without_git_options(arguments)[:1]) in (["add"], ["commit"])
        changes = not only_records and action_of(program, arguments, literal=True) is not ActionType.READ
        yield from (word(one, changes) for one in arguments)
        yield from (_Touch(token, changes) for one in arguments for token in _TOKEN.findall(one))
        if program in _TAKE_FOLDERS_WHOLE:
            yield from (word(one, True, whole=True) for one in (operands[:-1] if program == "mv" else operands))
        if program in _PUT_INTO_FOLDERS:
            yield from (_Touch(f"{operands[-1]}/{Path(one).name}", True) for one in operands[:-1])


def _expanded(name: str) -> str:
    return os.path.expandvars(os.path.expanduser(name))  # noqa: PTH111


def _forms(name: str, folder: Path) -> Iterable[tuple[str, ...]]:
    """A path's parts, as written and with links followed. Case is dropped, since some file systems ignore it."""
    if len(name) > 4096 or "\0" in name:
        return ()
    path = folder / _expanded(name)
    return {Path(form.casefold()).parts for form in (os.path.normpath(path), os.path.realpath(path))}


def _reaches(touch: _Touch, place: tuple[str, ...], target: tuple[str, ...]) -> bool:
    return (touch.whole or len(place) >= len(target)) and all(
        written == name or (touch.expands and _expands_to(written, name))
        for written, name in zip(place, target, strict=False)
    )


def _expands_to(written: str, name: str) -> bool:
    # As in a shell, a wildcard does not stand for a leading dot.
    pattern = _BRACES.sub("*", written)
    return fnmatchcase(name, pattern) and name.startswith(".") == pattern.startswith(".")
