"""The stated limits, and the checks that refuse bad input before any work is done. Times are always UTC."""

import math
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from heedful.core.errors import InputError

MAX_NOTE = 200_000
MAX_QUERY = 20_000
MAX_NAME = 512
MAX_JSON = 200_000
MAX_DEPTH = 16
MAX_K = 1_000

_Choice = TypeVar("_Choice", bound=StrEnum)


def check_text(value: object, name: str, limit: int, *, allow_empty: bool = False) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {type(value).__name__}.")
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} characters, and the limit is {limit:,}. Shorten or split it.")
    if not allow_empty and not value.strip():
        raise InputError(f"{name} is empty. Pass some text.")
    if "\0" in value:
        raise InputError(f"{name} holds a NUL character, so it is probably binary or UTF-16. Decode it first.")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{name} holds broken Unicode (a lone surrogate at character {error.start}). "
            "Decode its source with the right encoding."
        ) from None
    return value


def check_name(value: object, name: str) -> str:
    return check_text(value, name, MAX_NAME)


def check_names(value: object, name: str) -> tuple[str, ...]:
    """One name or several, without repeats."""
    if value is None:
        return ()
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, Iterable) or isinstance(value, Mapping | bytes):
        raise InputError(f"{name} must be a string or a list of strings, not {type(value).__name__}.")
    return tuple(dict.fromkeys(check_name(item, f"An item of {name}") for item in value))


def check_file(value: object, name: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be the path of a file, not {type(value).__name__}. Save it to one first.")
    return Path(value).expanduser()


def check_count(value: object, name: str, *, least: int = 1, most: int = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise InputError(f"{name} must be a whole number, not {type(value).__name__}.")
    if value < least:
        raise InputError(f"{name} must be at least {least:,}.")
    if value > most:
        raise InputError(f"{name} must be at most {most:,}.")
    return value


def check_flag(value: object, name: str) -> bool:
    # "false" is truthy, so nothing but a real boolean will do.
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {type(value).__name__}.")
    return value


def check_choice(value: object, choices: type[_Choice], name: str) -> _Choice:
    if isinstance(value, str):
        for choice in choices:
            if choice == value:
                return choice
    given = repr(value) if isinstance(value, str) and value.isidentifier() and len(value) < 24 else "that value"
    raise InputError(f"{name} cannot be {given}. Use one of: {', '.join(choices)}.")


def check_json_object(value: object, name: str) -> dict[str, Any]:
    """A plain copy of a JSON-like dict. Dates become ISO strings and tuples become lists."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a dict, not {type(value).__name__}.")
    room = MAX_JSON

    def copy(item: object, depth: int) -> Any:
        nonlocal room
        room -= max(len(item), 1) if isinstance(item, str) else 8
        if room < 0:
            raise InputError(f"{name} is larger than the limit of about {MAX_JSON:,} characters. Store less in it.")
        if depth > MAX_DEPTH:
            raise InputError(f"{name} nests deeper than the limit of {MAX_DEPTH} levels. Flatten it.")
        match item:
            case str():
                return str(check_text(item, f"A string in {name}", MAX_JSON, allow_empty=True))
            case float() if not math.isfinite(item):
                raise InputError(f"{name} holds NaN or infinity, which JSON cannot store. Use None.")
            case int() if item.bit_length() > 1000:
                raise InputError(f"{name} holds a number too large to store. Pass it as a string.")
            case None | bool() | int() | float():
                return item
            case date():
                return item.isoformat()
            case list() | tuple():
                return [copy(part, depth + 1) for part in item]
            case Mapping() if all(isinstance(key, str) for key in item):
                return {copy(key, depth): copy(part, depth + 1) for key, part in item.items()}
            case Mapping():
                raise InputError(f"{name} has a key that is not a string. Use string keys.")
        raise InputError(f"{name} holds a {type(item).__name__}, which JSON cannot store. Convert it first.")

    result: dict[str, Any] = copy(value, 0)
    return result


When = datetime | date | str

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_utc(value: When, name: str, *, through_day: bool = False) -> datetime:
    """Read a time. One with no zone is UTC; with `through_day`, a bare date means that day's last moment."""
    if isinstance(value, str):
        value = _parse(value.strip(), name)
    if isinstance(value, datetime):
        try:
            return value.replace(tzinfo=UTC) if value.tzinfo is None else value.astimezone(UTC)
        except OverflowError:
            raise InputError(f"{name} is outside the years 1 to 9999 in UTC. Pass a time within them.") from None
    if isinstance(value, date):
        return datetime.combine(value, time.max if through_day else time.min, UTC)
    raise InputError(f"{name} must be a datetime, a date or an ISO string, not {type(value).__name__}.")


def _parse(text: str, name: str) -> date:
    for reader in (date, datetime):
        try:
            return reader.fromisoformat(text)
        except ValueError:
            continue
    raise InputError(f"{name} is not an ISO time. Write it like 2031-03-01 or 2031-03-01T08:00+09:00.")


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def optional_micros(moment: datetime | None) -> int | None:
    return None if moment is None else to_micros(moment)


def optional_time(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)
