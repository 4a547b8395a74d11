"""Bytes as text. Every file or stream that a person may have saved is decoded through here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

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
