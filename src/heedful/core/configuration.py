"""Reading heedful.toml: the tools' declarations, and the settings for acting."""

import os
import tomllib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from heedful.calls.parse.declarations import parse_declarations
from heedful.calls.parse.table import parse_programs
from heedful.calls.webhook import parse_webhook
from heedful.core.checks import check_choice, check_count, check_flag
from heedful.core.encodings import read_text
from heedful.core.errors import InputError
from heedful.core.rules import Guesses
from heedful.core.settings import ActingSettings, Unmatched

Config = str | os.PathLike[str] | Mapping[str, Any]

_LARGEST_FILE = 1_000_000
_CHECKS: dict[str, Callable[[object], Any]] = {
    "unmatched": partial(check_choice, choices=Unmatched, name="unmatched"),
    "reads_need_grants": partial(check_flag, name="reads_need_grants"),
    "guesses": partial(check_choice, choices=Guesses, name="guesses"),
    "observe": partial(check_flag, name="observe"),
    "trail_days": partial(check_count, name="trail_days", most=36_500),
    "webhook": parse_webhook,
    "tools": parse_declarations,
    "programs": parse_programs,
}


def acting_settings(config: Config | None, **keywords: object) -> ActingSettings:
    """The settings of `config`, or else of the file in HEEDFUL_CONFIG. A keyword that is not None overrides them.

    No file is picked up from the working folder, where an agent could write one.
    """
    given = {name: one for name, one in keywords.items() if one is not None}
    return ActingSettings(**settings_in(config) | _checked(given))


def settings_in(config: Config | None) -> dict[str, Any]:
    """Only those that it names."""
    config = (os.environ.get("HEEDFUL_CONFIG") or {}) if config is None else config
    if isinstance(config, Mapping):
        return _checked(config)
    if not isinstance(config, str | os.PathLike):
        raise InputError("config must be the path of a heedful.toml, or a dict with the same contents.")
    try:
        return _checked(_read(Path(config).expanduser()))
    except InputError as error:
        raise InputError(f"{config}: {error}") from None


def _checked(table: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := [key for key in table if key not in _CHECKS]:
        raise InputError(f"{str(unknown[0])[:40]!r} is no setting. Use: {', '.join(_CHECKS)}.")
    return {name: _CHECKS[name](value) for name, value in table.items()}


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path, _LARGEST_FILE)
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid TOML: {error}. Correct that place.") from None
