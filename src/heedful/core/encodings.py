"""Bytes as text. Every file or stream that a person may have saved is decoded through here."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from heedful.core.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

UNICODE = ("utf_8", "utf_16", "utf_32")
"""These need no guess, since the last two must have their mark. For a text that may be too short to guess from."""
AS_SAVED = (*UNICODE, "utf_16_le", "utf_16_be", "cp1252")

# At the library's own 0.2, Markdown that is dense in code counts as noise.
_MOST_NOISE = 0.5


def decoded(data: bytes, among: Sequence[str] = AS_SAVED) -> "CharsetMatch | None":
    """Its `str` is the text. None if the data is binary, or in another encoding."""
    from charset_normalizer import from_bytes

    fitting = from_bytes(data, cp_isolation=list(among), threshold=_MOST_NOISE, preemptive_behaviour=False)
    # Not `best()`, which reads the UTF-8 of "Tr0ub£" as Windows-1252.
    return min(fitting, key=lambda match: match.encoding != "utf_8", default=None)


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"It cannot be read ({getattr(error, 'strerror', error)}). Check the path.") from None
    if len(data) > limit:
        raise InputError(f"It is past the limit of {limit // 10**6} MB. Split it.")
    if (text := decoded(data)) is None:
        raise InputError("It is not text in a known encoding. Save it as UTF-8.")
    return str(text)
