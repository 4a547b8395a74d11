"""A file's bytes as text, in whatever encoding it was saved."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

from heedful.core.errors import InputError
from heedful.formats.options import MAX_RECORD

_BLOCK = 1 << 20
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# What other alphabets, and the old Mac and DOS encodings, look like when they are read as Windows-1252.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7f\xa0]{4}|[a-z][À-ÖØ-ÞŠŽŸŒ]|[a-z][‚ƒ„†‡ˆ‰‹›˜¡¢£¤¥¦§¨©ª¬¯±²³¶¸¹¼½¾¿][a-z]|[a-z][‚ƒˆ˜]|\ufffd"
)


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file that can be read as often as a reader needs. Line ends arrive as \\n."""

    path: Path
    name: str
    encoding: str
    guessed: bool = False

    def open(self) -> TextIO:
        stream = self.path.open(encoding=self.encoding)
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        return stream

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
    with path.open("rb") as stream:
        head = stream.read(8192)
    chosen = encoding or _wide_encoding(head)
    if chosen is None and len(_CONTROLS.findall(head)) > len(head) // 50:
        raise InputError(f"{name} is a binary file. Save it as JSON, CSV, Markdown or text.")
    line = _first_undecodable_line(path, chosen or "utf-8")
    if line is None:
        return TextFile(path, name, chosen or "utf-8")
    if chosen is None and not head.startswith(codecs.BOM_UTF8) and _is_western(path):
        return TextFile(path, name, "cp1252", guessed=True)
    raise InputError(
        f"{name}:{line}: This is not {chosen or 'UTF-8'} text. Name its encoding with --encoding "
        "(such as cp1250, cp1251, mac-roman, shift-jis or gb18030), or save it as UTF-8."
    )


def _wide_encoding(head: bytes) -> str | None:
    for marks, encoding in _MARKS:
        if head.startswith(marks):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 4 and min(even, odd) <= len(head) // 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(partial(stream.read, _BLOCK), b"")


def _first_undecodable_line(path: Path, encoding: str) -> int | None:
    try:
        "".encode(encoding)
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(f"There is no encoding {encoding[:40]!r}. Use a name such as utf-8 or cp1252.") from None
    line = 1
    try:
        for block in _blocks(path):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        return line + (error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0)
    return None


def _is_western(path: Path) -> bool:
    """Whether it reads well as Windows-1252, and is not UTF-8 with a damaged spot."""
    return not any(
        _NOT_WESTERN.search(block.decode("cp1252", "replace")) or re.search("[À-ÿ‐-›]", block.decode("utf-8", "ignore"))
        for block in _blocks(path)
    )
