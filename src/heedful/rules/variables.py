"""What a condition sees: the call, and what its host knows around it."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from heedful.calls.parse.arguments import as_json, rewrite_text
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.core.checks import check_text
from heedful.core.errors import InputError
from heedful.core.handles import unmask
from heedful.core.rules import Situation
from heedful.rules import conditions
from heedful.rules.conditions import COMMAND_FIELDS, PARSED_FIELDS, Condition, Undecided

MAX_HISTORY = 5_000
MAX_CHARACTERS = 20_000_000
"""Of each of `history`, `facts` and `user_said`. One that is past a limit is unknown."""
_MAX_DEPTH = 64
_LONGEST_PATH = 32_768
# The runtime would end a string at a NUL, and refuses a lone surrogate.
_UNSAFE = re.compile("[\0\ud800-\udfff]")

ParseCall = Callable[[str, Mapping[str, Any]], ParsedCall]


class _UnknownError(Exception):
    """A value is past a limit, or is not data."""


def check_situation(history: object, user_said: object, facts: object, cwd: object) -> Situation:
    """Checks shapes alone. The values are read only if a condition needs them."""
    shape = 'a list of earlier calls, each like {"tool": "get_order", "args": {...}, "result": ...}'
    if not isinstance(history, list | tuple | None):
        raise InputError(f"history must be {shape}.")
    for number, entry in enumerate((history or ())[: MAX_HISTORY + 1], 1):
        if not (isinstance(entry, Mapping) and isinstance(entry.get("tool"), str)):
            raise InputError(f"Entry {number} of history names no tool. Pass {shape}.")
        if not isinstance(entry.get("args"), Mapping | None):
            raise InputError(f"The args of entry {number} of history are not a dict. Pass {shape}.")
    if not isinstance(user_said, str | None):
        raise InputError(f"user_said must be the text of the user's last message, not {type(user_said).__name__}.")
    if not isinstance(facts, Mapping | None):
        raise InputError(f"facts must be a dict, not {type(facts).__name__}.")
    folder = os.fspath(cwd) if isinstance(cwd, os.PathLike) else cwd
    return Situation(history, user_said, facts, None if folder is None else check_text(folder, "cwd", _LONGEST_PATH))


@dataclass(slots=True)
class Surroundings:
    """What stays the same for every part of one call. Each value is converted once, and only if it is asked for."""

    agent: str | None
    now: datetime
    situation: Situation
    parse: ParseCall
    _converted: dict[tuple[str, bool], Any] = field(default_factory=dict, repr=False)

    def value(self, name: str, *, parsed: bool) -> Any:
        if name == "now":
            return self.now
        key = name, parsed and name == "history"
        if key not in self._converted:
            self._converted[key] = None
            with suppress(_UnknownError):
                given = self._history(parsed) if name == "history" else getattr(self.situation, name)
                self._converted[key] = as_seen(given)
        if self._converted[key] is None:
            raise _UnknownError
        return self._converted[key]

    def _history(self, parsed: bool) -> list[dict[str, Any]]:
        history = self.situation.history
        if history is None or len(history) > MAX_HISTORY:
            raise _UnknownError
        return [{**entry, **(self._parsed(entry) if parsed else {})} for entry in history]

    def _parsed(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        try:
            call = self.parse(entry["tool"], entry["args"]) if entry.get("args") is not None else None
        except InputError:
            return {}
        return {name: _parsed_field(call, name) for name in PARSED_FIELDS} if call and call.understood else {}


class View:
    """One call, or some of its steps, as conditions see it."""

    def __init__(self, call: ParsedCall, around: Surroundings, hidden: Iterable[str] = ()) -> None:
        self.call = call
        self.agent, self.situation = around.agent, around.situation
        self._around = around
        self._hidden = frozenset(hidden)
        self._bound: dict[tuple[frozenset[str], bool], Any] = {}

    def without(self, fields: Iterable[str]) -> "View":
        """The same call, with these of its fields unknown."""
        return View(self.call, self._around, (f"call.{name}" for name in fields))

    def only(self, steps: Sequence[Step]) -> "View":
        return self if len(steps) == len(self.call.steps) else View(self.call.only(steps), self._around)

    def of(self, call: ParsedCall) -> "View":
        """Another reading of the call, in the same surroundings."""
        return self if call is self.call else View(call, self._around)

    def knowing(self, values: Mapping[str, str]) -> "View":
        """With these handles given their values in what the host knows, too."""
        situation = rewrite_text(self.situation, partial(unmask, values=values))
        return View(self.call, replace(self._around, situation=situation, _converted={}))

    def test(self, when: str | None) -> bool | Undecided:
        if when is None:
            return True
        condition = conditions.compiled(when)
        if condition.handles:
            return Undecided(f"the value of {condition.handles[0]} is unknown")
        key = condition.variables, condition.parses_history
        if key not in self._bound:
            self._bound[key] = conditions.bind(self._variables(condition))
        return condition.holds(self._bound[key])

    def _variables(self, condition: Condition) -> dict[str, Any]:
        values = {}
        for name in condition.variables - self._hidden:
            with suppress(_UnknownError):
                values[name] = self._value(name, condition.parses_history)
        return values

    def _value(self, name: str, parsed: bool) -> Any:
        if not name.startswith("call."):
            return self._around.value(name, parsed=parsed)
        call, name = self.call, name.removeprefix("call.")
        if name.removesuffix("s") in call.operation.unreadable and name in ("amount", "recipients"):
            raise _UnknownError
        if name in PARSED_FIELDS:
            return as_seen(_parsed_field(call, name))
        own = {"tool": call.tool, "args": call.arguments, "agent": self._around.agent}
        return as_seen(own[name] if name in own else getattr(call.operation, name))


def _parsed_field(call: ParsedCall, name: str) -> Any:
    if name != "commands":
        return getattr(call, name)
    return [{field: getattr(command, field) for field in COMMAND_FIELDS} for command in call.commands]


def as_seen(value: object) -> Any:
    """The value in the types that CEL has."""
    room = MAX_CHARACTERS

    def convert(item: Any, depth: int) -> Any:
        nonlocal room
        item = as_json(item)
        room -= len(item) + 8 if isinstance(item, str) else 8
        if room < 0 or depth > _MAX_DEPTH:
            raise _UnknownError
        match item:
            case str():
                return _UNSAFE.sub("\ufffd", str(item))
            case None | bool():
                return item
            case int():
                return int(item) if item.bit_length() < 64 else float(max(-(2**1000), min(item, 2**1000)))
            case float() | Decimal():
                # NaN is neither over a limit nor under it, so it would pass every test of one.
                return None if item != item or math.isnan(item) else float(item)
            case Mapping():
                return {convert(str(key), depth): convert(part, depth + 1) for key, part in item.items()}
            case list() | tuple():
                return [convert(part, depth + 1) for part in item]
        raise _UnknownError

    try:
        return convert(value, 0)
    except (ArithmeticError, TypeError, ValueError):  # From a host's own object, asked for its data.
        raise _UnknownError from None
