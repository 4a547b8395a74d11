"""Conditions in CEL that fit a call, from which a person picks what "calls like it" means."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from heedful.calls.parse.operation import Call, read_call
from heedful.core.handles import HANDLE, strings_in
from heedful.core.records import Record
from heedful.core.scope import Scope
from heedful.detectors import teach
from heedful.rules.variables import as_seen
from heedful.secrets import vault

_LONGEST = 4_000
_MOST_ARGUMENTS = 30
_ESCAPES = {"\\": "\\\\", '"': '\\"', "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


@dataclass(frozen=True, slots=True)
class Likeness(Record):
    words: str
    when: str
    is_usual: bool
    """Those that are usual fit only this call, as far as its secrets allow."""


def literal(value: Any) -> str:
    """A value of the types that CEL has. What a reader could not see is spelled out."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str():
            return '"' + "".join(_ESCAPES.get(one) or (one if one.isprintable() else _code(one)) for one in value) + '"'
        case Mapping():
            return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
        case list():
            return f"[{', '.join(map(literal, value))}]"
    return repr(value)


def _code(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) < 0x10000 else f"\\U{ord(character):08x}"


def masks(scope: Scope) -> re.Pattern[str]:
    """What stands in a request for a secret, stored or not."""
    kinds = "|".join(teach.load(scope.parts.backend).sensitive_kinds)
    return re.compile(rf"{HANDLE.pattern}|\[(?:{kinds})(?: ending .{{1,4}})?\]")


def likenesses(scope: Scope, call: Call, agent: str | None) -> list[Likeness]:
    with scope.parts.backend.read() as transaction:
        mask = vault.SpelledSecrets(scope, transaction).mask

    masked = masks(scope)

    def can_be_kept(value: Any) -> bool:
        """A condition is stored as it is written, so it must hold no secret."""
        is_plain = not any(masked.search(text) or mask(text) != text for text in strings_in(value))
        return is_plain and vault.without_unstored_secrets(scope, value) == value

    return [one for one in _of(scope, call, agent, can_be_kept) if len(one.when) <= _LONGEST]


def _of(scope: Scope, call: Call, agent: str | None, can_be_kept: Callable[[Any], bool]) -> Iterator[Likeness]:
    # A pattern would take a name's own * or ? for a wildcard.
    yield Likeness(f"The tool is {call.tool}", f"call.tool == {literal(as_seen(call.tool))}", True)
    if agent:
        yield Likeness(f"The agent is {agent}", f"call.agent == {literal(as_seen(agent))}", True)
    for name, value in list(as_seen(call.arguments).items())[:_MOST_ARGUMENTS]:
        if len(written := literal(value)) <= _LONGEST and can_be_kept({name: value}):
            yield Likeness(f"Its {name} is {written}", f"call.args[{literal(name)}] == {written}", True)
    parsed = read_call(call, programs=scope.parts.settings.acting.programs)
    if (amount := parsed.operation.amount) is not None and can_be_kept(str(amount)):
        yield Likeness(f"Its amount is at most {amount:,.15g}", f"call.amount <= {literal(as_seen(amount))}", False)
    if (recipients := as_seen(list(parsed.operation.recipients))) and can_be_kept(recipients):
        when = f"size(call.recipients) > 0 && call.recipients.all(r, r in {literal(recipients)})"
        yield Likeness(f"It reaches only {', '.join(recipients)}", when, False)
    if parsed.understood and len(parsed.commands) == 1:
        program, *first = said = as_seen([parsed.commands[0].program, *parsed.commands[0].words[:1]])
        test = "".join([f"c.program == {literal(program)}", *(f" && c.words[0] == {literal(one)}" for one in first)])
        if can_be_kept(said):
            yield Likeness(f"It runs {' '.join(said)}, with any options", f"call.commands.exists(c, {test})", False)
