"""Every string in a file, whether or not a reader takes it for a note. An audit looks for secrets in all of them."""

import json
import re
from collections.abc import Iterator

from heedful.core.imports import Loose, Place
from heedful.formats.decoding import TextFile

_BLOCK = 1 << 20
_LONGEST_PARAGRAPH = 20_000
# A string, closed or not, and the colon that makes it a key; or a whole number. This reads damaged JSON too.
_TOKEN = re.compile(r'(?:(?P<string>"(?:[^"\\\n]|\\.?)*+"?)(?P<colon>\s*+:)?|(?<![\w.])\d++(?![\w.]))\s*+')
_NAMING = ("key", "name")


def in_text(file: TextFile) -> Iterator[Loose]:
    """By paragraph, since a private key takes many lines."""
    start, paragraph = 1, ""
    for number, line in enumerate(file.lines(), 1):
        paragraph += line
        if not line.strip() or len(paragraph) > _LONGEST_PARAGRAPH:
            yield Loose(Place(file.name, start), "", paragraph)
            start, paragraph = number + 1, ""
    yield Loose(Place(file.name, start), "", paragraph)


def in_json(file: TextFile) -> Iterator[Loose]:
    key, name = "", ""
    for line, token in _tokens(file):
        text = _decoded(token["string"]) if token["string"] else token[0].strip()
        if token["colon"]:
            yield Loose(Place(file.name, line), "", key := text)
        else:
            # As in a list of environment variables: {"key": "API_TOKEN", "value": "..."}.
            yield Loose(Place(file.name, line), name if key == "value" else key, text)
            name = text if key in _NAMING else name


def _tokens(file: TextFile) -> Iterator[tuple[int, re.Match[str]]]:
    """With their lines. A file of one line may not fit in memory."""
    line, rest = 1, ""
    with file.open() as stream:
        while rest := rest + (block := stream.read(max(_BLOCK, len(rest)))):
            counted, done = 0, len(rest)
            for token in _TOKEN.finditer(rest):
                if block and token.end() == len(rest):
                    done = token.start()
                    break
                line, counted = line + rest.count("\n", counted, token.start()), token.start()
                yield line, token
            line, rest = line + rest.count("\n", counted, done), rest[done:]


def _decoded(string: str) -> str:
    try:
        return str(json.loads(string, strict=False)).encode(errors="replace").decode()
    except ValueError:
        return string.strip('"')
