"""The limits on a file, and the choices that settle what a file leaves open."""

from dataclasses import dataclass

from heedful.core.errors import InputError

MAX_FILE = 2 * 1024**3
"""Bytes."""
MAX_RECORD = 4_000_000
"""Characters in one line, row, JSON record or Markdown block."""
MAX_CONVERSATION = 32_000_000
"""Characters of JSON in one conversation of a chat's export."""
MAX_NESTING = 64

_FORMATS = ("json", "jsonl", "csv", "markdown", "text")
_DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True, slots=True)
class Options:
    """Each is worked out from the file unless it is given."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    text_field: str | None = None
    owner_field: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        for name, choices in (("format", _FORMATS), ("date_order", _DATE_ORDERS)):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be one of: {', '.join(choices)}.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError("The delimiter must be one character, and not a quote or a line's end.")
