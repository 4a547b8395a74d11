"""Every string in a file, whether or not a reader takes it for a note. An audit looks for secrets in all of them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from heedful.core.imports import Loose, Place
from heedful.formats.decoding import TextFile

_BLOCK = 1 << 20
_LONGEST_PARAGRAPH = 20_000
# A string, closed or not, with the colon of a key; a whole number; an object's end. Damaged JSON has them too.
_TOKEN = re.compile(r'(?:(?P<string>"(?>(?:[^"\\\n]++|\\.?)*)"?)(?P<colon>\s*+:)?|(?<![\w.])\d++(?![\w.])|\})\s*+')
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
    # In a list of environment variables, {"key": "API_TOKEN", "value": "..."}, the name may come after the value.
    key, name, unnamed = "", "", list[Loose]()
    for line, token in _tokens(file):
        text = _decoded(token["string"]) if token["string"] else token[0].strip()
        if text == "}" and not token["string"]:
            yield from (replace(one, key=name or one.key) for one in unnamed)
            name, unnamed = "", []
        elif token["colon"]:
            yield Loose(Place(file.name, line), "", key := text)
        elif key == "value":
            unnamed.append(Loose(Place(file.name, line), key, text))
        else:
            yield Loose(Place(file.name, line), key, text)
            name = text if key in _NAMING else name
    yield from unnamed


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
