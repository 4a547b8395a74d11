"""Printing. Users' text never reaches the terminal as markup or as control codes."""

import json
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from heedful.core.handles import HANDLE
from heedful.core.records import plain

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Part = str | tuple[str, str]
"""Text, or text and its style."""

STYLES = {"allow": "bold green", "answer": "bold green", "warn": "bold yellow"}
STYLES |= {"verify_first": "bold magenta", "block": "bold red"}

# Control codes, and the marks that reorder a line.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """For text that a model wrote, which must not pass for a line of ours."""
    return text.replace("\n", "\\n")


def print_json(value: object) -> None:
    print(json.dumps(plain(value), indent=2))


def print_json_list(items: Iterable[object]) -> None:
    """A JSON array, one item a line, that never holds all the items at once."""
    opening = "["
    for item in items:
        print(opening, json.dumps(plain(item)), sep="\n", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def styled(*parts: Part) -> "Text":
    """One line for rich, or one cell of a table."""
    from rich.text import Text

    line = Text.assemble(*(inert(part) if isinstance(part, str) else (inert(part[0]), part[1]) for part in parts))
    line.highlight_regex(HANDLE.pattern, "cyan")
    return line


def say(*parts: Part) -> None:
    """Print a line, in colour on a terminal."""
    if sys.stdout.isatty():
        console().print(styled(*parts), soft_wrap=True)
    else:
        print("".join(inert(part if isinstance(part, str) else part[0]) for part in parts))


def tell(message: str) -> None:
    """Print what is not data."""
    print(inert(message), file=sys.stderr)


def verdict(action: str) -> Part:
    return str(action), STYLES.get(action, "bold")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
