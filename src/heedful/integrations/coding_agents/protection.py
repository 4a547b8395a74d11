"""Keeping the agent's own tools away from what governs it. This reads a call's text, so it is no sandbox."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from heedful.calls.parse.arguments import texts
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.paths import LONGEST_PATH, resolve, touches
from heedful.calls.parse.programs import action_of
from heedful.core.calls import ActionType
from heedful.integrations.coding_agents.events import Stop

# Any other command is an operator's, so a new one is closed until it is listed here.
_HARMLESS = frozenset({"recall", "list", "get", "history", "scan", "grants", "log", "demo", "rules"})
_CHANGES_RULES = frozenset({"add", "exempt", "remove", "accept"})
_WIDENING = re.compile(r"--(?:clearance|namespace|store|embedder|config|rules-file|llm|reply)\b|[$`{]")
_WILD = re.compile(r"[*?\[]")
_PROGRAM = re.compile(r"(?:.*[/\\])?heedful(?:\.exe|\.cli\S*|\.__main__|[@=\[].*)?|-mheedful", re.IGNORECASE)
_AS_LIBRARY = re.compile(r"\b(?:import|from)\s+heedful\b")
_INTERPRETERS = frozenset({"python", "pypy", "ipython", "node", "deno", "bun", "ruby", "perl", "php", "lua", "sqlite3"})
_TOKEN = re.compile(r"""[^\s'"`=,;:|&<>()]+""")

_OPERATORS = Stop("deny", "Only the user may run that heedful command, or open heedful's store. Ask them to.")
_STORE = Stop("deny", "That is heedful's store, which holds withheld text. Use `heedful recall`, or ask the user.")
_SETTINGS = Stop("deny", "That would change heedful's settings or its hook. Ask the user to make the change.")
_RULES = Stop("ask", "This changes a file that sets what heedful enforces.")


class _Touch(NamedTuple):
    path: str
    changes: bool
    whole: bool = False
    """It takes a folder with all that is in it."""


@dataclass(frozen=True, slots=True)
class Protection:
    """In each list, a folder stands for all that is in it."""

    store: Sequence[Path]
    """Neither read nor changed."""
    settings: Sequence[Path]
    """Not changed."""
    rules: Sequence[Path]
    """Changed only if the user agrees."""
    commands: Collection[str]
    """All of heedful's."""

    def objection(self, call: ParsedCall, rule_files: Sequence[Path]) -> Stop | None:
        if self._runs_heedful(call):
            return _OPERATORS
        touched = {touch._replace(path=form) for touch in set(_touched(call)) for form in _forms(touch.path, call.cwd)}
        changed = [touch for touch in touched if touch.changes]
        if _reaches(touched, self.store):
            return _STORE
        if _reaches(changed, self.settings):
            return _SETTINGS
        # To remove a folder is everyday work, unless it does hold rules.
        rules = [*self.rules, *rule_files]
        named = [touch._replace(whole=False) for touch in changed if not _WILD.search(touch.path)]
        return _RULES if _reaches(named, rules) or _reaches(changed, filter(os.path.exists, rules)) else None

    def _runs_heedful(self, call: ParsedCall) -> bool:
        script = _script(call)
        for step in call.commands:
            if _PROGRAM.fullmatch(step.program):
                if not _is_harmless(step, script):
                    return True
            # After a runner that the table of programs lacks.
            elif not step.wraps and self._is_operators([word for word in step.argv[1:] if word not in step.prose]):
                return True
        plain = re.sub(r"""['"\\\[\]]""", "", script) if _is_opaque(call) else ""
        return self._is_operators(_TOKEN.findall(plain)) or bool(_AS_LIBRARY.search(plain))

    def _is_operators(self, words: Sequence[str]) -> bool:
        """Whether heedful is named, with a command soon after it that an agent may not run."""
        for after in (words[n + 1 : n + 12] for n, word in enumerate(words) if _PROGRAM.fullmatch(word)):
            command = next((word for word in after if word in self.commands), None)
            if command and after[0].startswith(("-", command)) and not _only_reads(command, after):
                return True
        return False


def _is_harmless(step: Step, script: str) -> bool:
    arguments = step.argv[1:]
    if not arguments or "HEEDFUL_" in script or any(runner.startswith("xargs") for runner in step.runners):
        return False
    return _only_reads(arguments[0], arguments) or (
        len(arguments) < 3 and arguments[-1] in ("--help", "-h", "--version")
    )


def _only_reads(command: str, arguments: Sequence[str]) -> bool:
    changes_rules = command == "rules" and any(word in _CHANGES_RULES or _WILD.search(word) for word in arguments)
    return command in _HARMLESS and not changes_rules and not any(map(_WIDENING.search, arguments))


def _script(call: ParsedCall) -> str:
    return "\n".join(texts([call.arguments[key] for key in call.script_keys]))


def _is_opaque(call: ParsedCall) -> bool:
    """Code for an interpreter, or text that could not be parsed, may do anything with what it names."""
    inline = any(step.program in _INTERPRETERS and not step.wraps for step in call.commands)
    return not call.understood or (inline and bool(re.search(r"<<|\|\s*\w|\s-(?:c|e|p|r|-eval)\b", _script(call))))


def _touched(call: ParsedCall) -> Iterator[_Touch]:
    for step in call.steps:
        yield from (_Touch(path, False) for path in step.reads)
        yield from (_Touch(path, True) for path in step.writes)
        yield from (_Touch(path, True, whole=path in step.whole) for path in step.deletes)
        changes = _may_change(step, call)
        yield from (_Touch(path, changes) for path in step.mentions if changes or not _WILD.search(path))
    # These also find a path inside an option's value, or a program's text.
    opaque = _is_opaque(call)
    yield from (_Touch(token, opaque) for token in _TOKEN.findall(_script(call)) if not _WILD.search(token))


def _may_change(step: Step, call: ParsedCall) -> bool:
    """The paths that it mentions, where the table of programs does not say what becomes of them."""
    if not step.program:
        return call.operation.action_type is not ActionType.READ
    if step.program == "git" or step.dry_run or "--check" in step.flags:
        return False
    return action_of(step.program, step.argv[1:], literal=True) is not ActionType.READ


def _forms(path: str, cwd: str | None) -> set[str]:
    """A path as it is written, and with links followed."""
    if len(path) > LONGEST_PATH or "\0" in path:
        return set()
    written = resolve(os.path.expandvars(path), cwd)
    # A script has thousands of words that are no files, and the folder that they would be in is resolved already.
    is_a_word = "/" not in path and not os.path.lexists(written)
    return {written} if is_a_word else {written, resolve(os.path.realpath(written))}


def _reaches(touched: Collection[_Touch], guarded: Iterable[Path]) -> bool:
    targets = {form for path in guarded for form in _forms(str(path), None)} if touched else set()
    folders = tuple(f"{target}/".casefold() for target in targets)
    return any(
        any(touches(touch.path, target, whole=touch.whole) for target in targets)
        if touch.whole or _WILD.search(touch.path)
        else f"{touch.path}/".casefold().startswith(folders)
        for touch in touched
    )
