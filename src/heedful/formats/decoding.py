"""A file's bytes as text, in whatever encoding it was saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

from heedful.core.encodings import UNICODE, decoded
from heedful.core.errors import InputError
from heedful.formats.options import MAX_RECORD

_BLOCK = 1 << 20
_CURE = (
    "Name its encoding with --encoding (such as cp1250, cp1251, mac-roman, shift-jis or gb18030), or save it as UTF-8."
)


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file that can be read as often as a reader needs. Line ends arrive as \\n."""

    path: Path
    name: str
    encoding: str
    guessed: bool = False

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding) as stream:
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
        except UnicodeError:
            raise InputError(f"{self.name}: A part of this is not {self.encoding} text. {_CURE}") from None

    def head(self, size: int = 200_000) -> str:
        with self.open() as stream:
            return stream.read(size)

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD + 1), ""), 1):
                if len(line) > MAX_RECORD:
                    raise too_long(self.name, number)
                # Files that were joined keep their marks, and DOS ends a file with Ctrl-Z.
                yield line.removeprefix("\ufeff").removesuffix("\x1a")


def too_long(name: str, line: int) -> InputError:
    return InputError(f"{name}:{line}: This record is past the limit of {MAX_RECORD:,} characters. Split it.")


def text_file(path: Path, name: str, encoding: str | None) -> TextFile:
    if encoding:
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding[:40]!r}. Use a name such as utf-8 or cp1252.") from None
        return TextFile(path, name, encoding)
    if (match := decoded(_sample(path))) is None:
        raise InputError(f"{name} is a binary file, or text that is not UTF-8, UTF-16 or Windows-1252. {_CURE}")
    return TextFile(path, name, match.encoding.replace("_", "-"), guessed=match.encoding not in UNICODE)


def _sample(path: Path) -> bytes:
    """A file may not fit in memory. Its first block that is not plain ASCII stands for it, cut between characters."""
    with path.open("rb") as stream:
        blocks = iter(partial(stream.read, _BLOCK), b"")
        first = next(blocks, b"")
        sample = bytearray(next((block for block in chain([first], blocks) if not block.isascii()), first))
        while not sample[-2:].isascii() and len(sample) < 2 * _BLOCK and (more := stream.read(4)):
            sample += more
    return bytes(sample)
