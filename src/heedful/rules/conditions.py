"""Conditions in CEL: checking one when it is written, and evaluating it for a call."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from heedful.calls.parse.effects import Effect
from heedful.core.calls import ActionType
from heedful.core.checks import check_text
from heedful.core.errors import InputError
from heedful.core.handles import HANDLE

if TYPE_CHECKING:
    from cel_expr_python import cel

MAX_CONDITION = 8_000
MAX_ITERATIONS = 10_000
"""The runtime's own limit on the turns of all the loops in one evaluation."""

_TOUCHED = dict.fromkeys(("reads", "writes", "deletes", "effects"), "list<string>")
_CALL = {"tool": "string", "args": "map<string,dyn>", "agent": "dyn", "action_type": "string", "amount": "dyn"}
_CALL |= {"recipients": "list<string>", "commands": "list<dyn>", **_TOUCHED}
VARIABLES = {f"call.{name}": kind for name, kind in _CALL.items()}
VARIABLES |= {"history": "list<dyn>", "user_said": "string", "facts": "map<string,dyn>", "now": "timestamp"}
COMMAND_FIELDS = ("program", "words", "flags", "runners", "branches", "text", *_TOUCHED)
PARSED_FIELDS = ("commands", *_TOUCHED)
"""What is known of a call only by parsing it."""
_ITEM_FIELDS = {"history": ("tool", "args", "result", "error", *PARSED_FIELDS), "commands": COMMAND_FIELDS}

_NOT_CODE = re.compile(
    r"""[rR](\"\"\"|'''|"|').*?\1|(\"\"\"|'''|"|')(?>(?:\\.|(?!\2).)*)\2|//[^\n]*""",
    re.DOTALL,
)
_PATH = re.compile(r"(?<![\w.?])[A-Za-z_]\w*+(?:\s*\.\??\w++(?!\())*")
_BINDING = re.compile(r"(\w*)\W{0,3}\.(?:all|exists|exists_one|filter|map|bind|optMap|sortBy)\(\s*(\w+)\s*,")
_WORD = r"""["'](?P<name>[\w -]{1,40})["']"""
_EFFECTS = r"(?<![\w.])(?!facts\b)\w+\.effects"
# A misspelt word of a fixed vocabulary would never fit, and the trigger would be off without a sign.
_VOCABULARIES = (
    ("effect", Effect, re.compile(rf"{_WORD}\s+in\s+{_EFFECTS}\b")),
    ("effect", Effect, re.compile(rf"{_EFFECTS}\.\w+\(\s*(\w+)\s*,\s*\1\s*[=!]=\s*{_WORD}")),
    ("action type", ActionType, re.compile(rf"\bcall\.action_type\s*[=!]=\s*{_WORD}")),
)
_PLACE = re.compile(r"""[rR]?["']+\^?((?:[A-Z]:)?/[\w.@ -][\w./@ -]*)""")
_COMPILER_ERROR = re.compile(r"<input>:(-?\d+):(\d+): (.*)")


@dataclass(frozen=True, slots=True)
class Undecided:
    """Why a condition has no answer. It quotes the condition at most, and never a value."""

    why: str


@dataclass(frozen=True, slots=True)
class Condition:
    text: str
    paths: tuple[str, ...]
    """The dotted names in it, such as facts.order.status."""
    variables: frozenset[str]
    parses_history: bool
    places: tuple[str, ...]
    """The absolute paths that it holds, if it looks at the call's."""
    handles: tuple[str, ...]
    _program: "cel.Expression" = field(repr=False)

    def holds(self, values: "cel.Activation") -> bool | Undecided:
        try:
            result = self._program.eval(values).value()
        except RuntimeError as error:
            too_long = "budget" in str(error)
            return Undecided(f"it takes over {MAX_ITERATIONS:,} steps" if too_long else "it fails on these values")
        return result if isinstance(result, bool) else Undecided(self._explain(str(result)))

    def _explain(self, error: str) -> str:
        if missing := re.search(r'(?:No value with name|Key not found in map :) "([^"]*)"', error):
            named = [path for path in self.paths if f".{missing[1]}." in f".{path}."]
            if named or any(f"{mark}{missing[1]}{mark}" in self.text for mark in "'\""):
                return f"{named[0] if named else missing[1]} is unknown"
        fields = " or ".join(dict.fromkeys(path for path in self.paths if "." in path or path in VARIABLES))
        return f"{fields} is missing or of another type" if fields else "it gives neither true nor false"


def bind(values: Mapping[str, Any]) -> "cel.Activation":
    """Values for `holds`. A variable that is left out is unknown."""
    return _environment().Activation(values)


def check_condition(text: object) -> Condition:
    return compiled(check_text(text, "The condition", MAX_CONDITION))


@lru_cache(maxsize=8192)
def compiled(text: str) -> Condition:
    code = _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    try:
        program = _environment().compile(text)
        if (plain := _without_has(text, code)) != text:
            program = _environment().compile(plain)
    except RuntimeError as error:
        raise _compiler_refusal(str(error)) from None
    for place, name, known in _fields(code):
        if name not in known:
            raise _refusal(f"{_place(text, place)}: there is no field {name!r}", _choose(name, known))
    _check_literals(text)
    if program.return_type().name() not in ("BOOL", "DYN"):
        raise _refusal("as it gives neither true nor false", "Compare it with something, as in call.amount > 100.")
    paths = tuple(re.sub(r"[\s?]", "", path) for path in _PATH.findall(code))
    used = {name for name in VARIABLES for path in paths if f"{path}.".startswith(f"{name}.")}
    parses_history = "history" in used and any(re.search(rf"(?<!call)\.{name}\b", code) for name in PARSED_FIELDS)
    sees_paths = used & {"call.commands", "call.reads", "call.writes", "call.deletes"}
    places = (_PLACE.match(one[0]) for one in _NOT_CODE.finditer(text) if sees_paths)
    named, handles = tuple(dict.fromkeys(one[1] for one in places if one)), tuple(HANDLE.findall(text))
    return Condition(text, paths, frozenset(used), parses_history, named, handles, program)


def _check_literals(text: str) -> None:
    for what, known, pattern in _VOCABULARIES:
        for found in pattern.finditer(text):
            if (name := found["name"]) not in tuple(known):
                raise _refusal(f"as there is no {what} {name!r}", _choose(name, tuple(map(str, known))))
    for literal in _NOT_CODE.finditer(text):
        is_pattern = text.endswith(".matches(", 0, literal.start()) and text.startswith(")", literal.end())
        if is_pattern and not isinstance(
            _environment().compile(f'"".matches({literal[0]})').eval(bind({})).value(), bool
        ):
            raise _refusal(
                f"{_place(text, literal.start())}: that is no regular expression",
                "Write it in RE2's syntax, which has no look-around, or use contains.",
            )


def _place(text: str, offset: int) -> str:
    lines = text[:offset].split("\n")
    return f"at line {len(lines)}, column {len(lines[-1]) + 1}"


def _without_has(text: str, code: str) -> str:
    """Each field of `call` is a variable, so that one can be unknown alone. Of a variable, `has` gives the value."""
    for found in reversed(list(re.finditer(r"\bhas\(\s*(call\s*\.\s*\w+)\s*\)", code))):
        text = f"{text[: found.start()]}(dyn({found[1]}) != null){text[found.end() :]}"
    return text


def _fields(code: str) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Each field that is read from a record whose fields are fixed. To CEL's checker these are maps of anything."""
    lists: dict[str, set[str]] = {}
    for over, name in _BINDING.findall(code):
        lists.setdefault(name, set()).add(over)
    known = {
        name: tuple(one for each in over for one in _ITEM_FIELDS[each])
        for name, over in lists.items()
        if over <= _ITEM_FIELDS.keys() and not re.search(r"(?:facts|args|result)[\w.]*\.(?:history|commands)\b", code)
    }
    for found in re.finditer(r"(?<![\w.])(\w+)\.\??(\w++)(?!\()", code):
        if found[1] in known:
            yield found.start(2), found[2], known[found[1]]


def _compiler_refusal(error: str) -> InputError:
    found = _COMPILER_ERROR.search(error)
    if not found or found[1].startswith("-"):
        return _refusal("as it nests too deeply", "Split it into several triggers.")
    place, cause = f"at line {found[1]}, column {found[2]}", found[3].partition(" (in container")[0]
    if unknown := re.match(r"undeclared reference to '([\w.]+)'", cause):
        return _refusal(f"{place}: there is no {unknown[1]!r}", _choose(unknown[1], tuple(VARIABLES)))
    return _refusal(f"{place}: {cause}", 'Write it in CEL, as in call.args.reason != "faulty" && call.amount > 100.')


def _choose(name: str, known: tuple[str, ...]) -> str:
    close = "".join(f"Did you mean {one}? " for one in get_close_matches(name, known, n=1))
    return f"{close}Use one of: {', '.join(dict.fromkeys(known))}."


def _refusal(cause: str, cure: str) -> InputError:
    return InputError(f"The condition is refused {cause}. {cure} Nothing was stored.")


@cache
def _environment() -> "cel.Env":
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_bindings, ext_lists, ext_math, ext_optional, ext_strings

    extensions: list[Callable[[], cel.CelExtensionBase]] = [
        ext_bindings.ExtBindings,
        ext_lists.ExtLists,
        ext_math.ExtMath,
        ext_optional.ExtOptional,
        ext_strings.ExtStrings,
    ]
    declared = {name: cel.Type(kind) for name, kind in VARIABLES.items()}
    return cel.NewEnv(variables=declared, extensions=[extension() for extension in extensions])
