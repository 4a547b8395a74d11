"""Reading the YAML file that holds triggers, exemptions and examples beside the rules' prose."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from heedful.core.checks import MAX_NOTE, check_json_object, check_name, check_text, to_utc
from heedful.core.documents import parse_yaml
from heedful.core.encodings import read_text
from heedful.core.errors import InputError, within
from heedful.core.rules import Example, TriggerKind
from heedful.rules.triggers import MOST_OF_A_RULE, Terms, check_terms
from heedful.rules.variables import check_situation

MAX_BYTES = 5_000_000
MOST_ENTRIES = 10_000
_KINDS = {"triggers": TriggerKind.TRIGGER, "exemptions": TriggerKind.EXEMPTION}
_EXPECTED = ("stop", "pass")
_CALL = ("tool", "args", "agent", "description", "history", "user_said", "facts", "cwd", "now")


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    id: str | None
    quote: str | None
    """Some of the rule's words, which no other note has."""
    terms: tuple[Terms, ...]
    examples: tuple[Example, ...]

    def __str__(self) -> str:
        return f"rule {self.number}"


def read(path: Path) -> list[Entry]:
    with within(str(path)):
        return entries_of(parse_yaml(read_text(path, MAX_BYTES), decimals=True))


def entries_of(document: object) -> list[Entry]:
    # An emptied or cut-off file must not pass for one that lifts everything.
    if not isinstance(document, Mapping) or not isinstance(document.get("rules"), list):
        raise InputError("It has no list under `rules:`. Restore it, or write `rules: []` if it is to hold nothing.")
    entries = []
    for number, given in enumerate(_listed(_fields(document, ("rules",)), "rules"), 1):
        with within(f"rule {number}"):
            entries.append(_entry(number, _fields(given, ("rule", "id", *_KINDS, *_EXPECTED))))
    return entries


def _entry(number: int, given: Mapping[str, Any]) -> Entry:
    if ("rule" in given) == ("id" in given):
        raise InputError("Name the rule in one way: `rule:` with some of its words, or `id:`.")
    terms, examples = terms_in(given), []
    for name in _EXPECTED:
        for place, one in enumerate(_listed(given, name), 1):
            with within(f"`{name}` example {place}"):
                examples.append(check_example(one, stop=name == "stop"))
    id = check_name(str(given["id"]), "id") if "id" in given else None
    quote = None if id else check_text(given["rule"], "rule", MAX_NOTE)
    return Entry(number, id, quote, terms, tuple(examples))


def terms_in(given: Mapping[str, Any]) -> tuple[Terms, ...]:
    """What a rule has under `triggers` and `exemptions`."""
    terms = []
    if sum(len(_listed(given, name)) for name in _KINDS) > MOST_OF_A_RULE:
        raise InputError(f"A rule can have {MOST_OF_A_RULE} triggers and exemptions. Join some with ||.")
    for name, kind in _KINDS.items():
        for place, one in enumerate(_listed(given, name), 1):
            with within(f"{kind} {place}"):
                own = {"when": one} if isinstance(one, str) else _fields(one, ("when", "tools", "level"))
                when = str(own["when"]).lower() if isinstance(own.get("when"), bool) else own.get("when")
                when = when.strip() if isinstance(when, str) else when
                terms.append(check_terms(kind, when, own.get("tools"), own.get("level")))
    return tuple(terms)


def check_example(given: object, *, stop: bool) -> Example:
    call = check_json_object(_fields(given, _CALL), "The example")
    check_name(call.get("tool"), "Its tool")
    check_json_object(call.get("args"), "args")
    check_situation(*(call.get(name) for name in ("history", "user_said", "facts", "cwd")))
    if "now" in call:
        to_utc(call["now"], "now")
    return Example(stop, call)


def _fields(given: object, known: tuple[str, ...]) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"It must be a mapping, with some of: {', '.join(known)}.")
    for name, value in given.items():
        if name not in known:
            close = "".join(f" Did you mean {one}?" for one in get_close_matches(str(name), known, n=1))
            raise InputError(f"It has a key that is not one of: {', '.join(known)}.{close}")
        # To take `when:` alone for "always" would widen an exemption.
        if value is None:
            raise InputError(f"`{name}:` has no value. Give it one, or take the line out.")
    return given


def _listed(given: Mapping[str, Any], name: str) -> list[Any]:
    items = given.get(name, [])
    if not isinstance(items, list) or len(items) > MOST_ENTRIES:
        raise InputError(f"`{name}` must be a list of at most {MOST_ENTRIES:,} items, each starting with a dash.")
    return items
