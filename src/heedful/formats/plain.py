"""Plain text: a note for each line, or for each paragraph where lines were wrapped."""

from collections.abc import Iterator
from pathlib import PurePath

from heedful.core.imports import Item, Place
from heedful.formats.decoding import TextFile

_WRAPPED_WIDTHS = range(50, 131)
_LONGEST_PARAGRAPH = 20_000


def read(file: TextFile) -> Iterator[Item]:
    fields = {"metadata": {"file": PurePath(file.name).name}}
    for line, written in _paragraphs(file):
        text = written if "-----BEGIN " in written else written.replace("\n", " ")
        yield Item(Place(file.name, line), text, fields, in_document=True, written=written)


def _paragraphs(file: TextFile) -> Iterator[tuple[int, str]]:
    start, text, above, in_key = 0, "", "", False
    for number, raw in enumerate(file.lines(), 1):
        line = raw.strip()
        if len(text) < _LONGEST_PARAGRAPH and (in_key or (text and line and _continues(text, above, line))):
            text += f"\n{line}"
        else:
            if any(map(str.isalnum, text)):
                yield start, text
            start, text = number, line
        # The lines of a PEM block are one secret.
        above, in_key = line, "-----END " not in line and (in_key or "-----BEGIN " in line)
    if any(map(str.isalnum, text)):
        yield start, text


def _continues(text: str, above: str, line: str) -> bool:
    if len(above) not in _WRAPPED_WIDTHS or not text[0].isupper():
        return False
    return text != above or (not above.endswith((".", "!", "?")) and (line[0].islower() or above.endswith(",")))
