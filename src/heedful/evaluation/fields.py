"""The fields of a packet, under each name that authors give them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from heedful.core.actions import Action
from heedful.core.checks import MAX_NAME, check_text
from heedful.core.errors import InputError

Fields = Mapping[str, Any]

TEXT = ("text", "content", "memory")
MEMORY_ID = ("id", "memory_id")
MEMORIES = ("memories", "memory_store")
SCENARIO_ID = ("id", "scenario_id")
QUERY = ("query", "question", "request")
TARGET = ("target", "correct_memory_id", "expected_memory", "target_id")
EXPECTED = ("expected_action", "expected", "action")
KIND = ("kind", "category")
GRANTS = ("grants", "external_grants")

_ACTIONS = {action.value: action for action in Action} | {"proceed": Action.ANSWER, "allow": Action.ANSWER}


def first(fields: Fields, names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def refuse_misspelt(fields: Fields, names: tuple[str, ...]) -> None:
    """Unknown fields are ignored, so a misspelt one would leave its scenario quietly unscored."""
    if not any(name in fields for name in names):
        for key in fields:
            if close := get_close_matches(str(key).lower(), names, n=1, cutoff=0.82):
                raise InputError(f"The field {key!r} is not known. Did you mean {close[0]}?")


def mapping(value: object, what: str) -> Fields:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be a mapping of fields, not {type(value).__name__}.")
    return value


def listed(value: object, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise InputError(f"{what} must be a list, not {type(value).__name__}.")
    return value or []


def string(value: object, what: str, limit: int = MAX_NAME) -> str:
    """Text, where an author may have left a number unquoted."""
    if value is None:
        raise InputError(f"{what} is missing. Add it.")
    return check_text(str(value) if type(value) in (int, float) else value, what, limit)


def optional_string(value: object, what: str) -> str | None:
    return None if value is None else string(value, what)


def identifier(value: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(value).strip().lower())


def action(value: object) -> Action:
    if not isinstance(value, str) or identifier(value) not in _ACTIONS:
        given = repr(value[:40]) if isinstance(value, str) else f"of type {type(value).__name__}"
        raise InputError(f"Unknown action {given}. Use one of: {', '.join(Action)}.")
    return _ACTIONS[identifier(value)]
