"""Secrets in triggers. A condition holds a handle, which has its value only while a call is decided."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from heedful.core.errors import InputError
from heedful.core.handles import HANDLE, Span, map_strings, strings_in, unmask
from heedful.core.rules import Example, Trigger
from heedful.rules.conditions import compiled
from heedful.secrets.known import is_distinctive
from heedful.secrets.vault import Secrets


def check_has_no_credential(secrets: Secrets, when: str | None, examples: Iterable[Example] = ()) -> None:
    """`forget` could not erase it from there."""
    for text in strings_in([when, [example.call for example in examples]]):
        for _, _, span in _values_in(secrets, text, frozenset()):
            if "credential" in span.kinds:
                raise InputError(
                    f"The condition or an example holds the value of {span.handle}. Write that handle in its place. "
                    "Nothing was stored."
                )


def shown(trigger: Trigger, secrets: Secrets, clearance: frozenset[str]) -> Trigger:
    """With a handle for each value that a note withholds, perhaps only since the trigger was written."""

    def mask(text: str) -> str:
        for start, end, span in reversed(_values_in(secrets, text, clearance)):
            text = f"{text[:start]}{span.handle}{text[end:]}"
        return text

    examples = tuple(replace(one, call=map_strings(one.call, mask)) for one in trigger.examples)
    return replace(trigger, when=trigger.when and mask(trigger.when), examples=examples)


def with_values(trigger: Trigger, values: Mapping[str, str]) -> Trigger:
    """For deciding only. A handle that cannot be given its value stays, and the condition then has no answer."""
    if not (trigger.when and HANDLE.search(trigger.when)):
        return trigger
    escaped = {one: re.sub(r"""[\\"'\r\n]""", lambda c: f"\\x{ord(c[0]):02x}", value) for one, value in values.items()}
    try:
        return replace(trigger, when=compiled(unmask(trigger.when, escaped)).text)
    except InputError:
        return trigger


def _values_in(secrets: Secrets, text: str, clearance: frozenset[str]) -> list[tuple[int, int, Span]]:
    # A short or common value is in a condition by chance, as a PIN is in `call.amount > 2500`.
    return [one for one in secrets.withheld(text, clearance) if one[2].is_value and is_distinctive(one[2].value)]
