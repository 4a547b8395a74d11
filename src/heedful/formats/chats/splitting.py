"""Cuts an export into its conversations by their braces, so that one which is damaged or too long costs no other."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from heedful.formats.decoding import TextFile
from heedful.formats.options import MAX_CONVERSATION

_BLOCK = 1 << 20
_WRAPPER = re.compile(r'\s*\{(?:(?!"mapping"|"chat_messages").)*?"conversations"\s*:\s*\[', re.DOTALL)
_REST_OF_STRING = re.compile(r'(?>(?:[^"\\]++|\\.)*)', re.DOTALL)
_TO_A_BRACE = re.compile(rf'(?>(?:[^"{{}}]++|"{_REST_OF_STRING.pattern}")*)', re.DOTALL)
_BETWEEN = re.compile(r"(?>(?:[\s,\[\]\ufeff\x1a\x1e\0]++|(?:#|//|```).*+)*)")


class Piece(NamedTuple):
    line: int
    text: str = ""
    fault: str | None = None


def pieces(file: TextFile) -> Iterator[Piece]:
    """Each outermost object, whether in a list, on a line of its own, or under "conversations"."""
    wrapper = _WRAPPER.match(file.head())
    with file.open() as stream:
        line = start = 1 + stream.read(wrapper.end() if wrapper else 0).count("\n")
        depth, size, kept = 0, 0, list[str]()
        for text, brace in _stretches(stream):
            if depth == 0 and wrapper and "]" in text:
                return
            if depth == 0 and not _BETWEEN.fullmatch(text):
                yield Piece(line, fault="it is no JSON object")
            line += text.count("\n")
            if depth:
                size += len(text) + 1
                kept += [text, brace] if size <= MAX_CONVERSATION else []
                depth += {"{": 1, "}": -1}.get(brace, 0)
                if depth == 0 and size > MAX_CONVERSATION:
                    yield Piece(start, fault=f"it is past the limit of {MAX_CONVERSATION:,} characters")
                elif depth == 0:
                    yield Piece(start, "".join(kept))
            elif brace == "{":
                start, depth, size, kept = line, 1, 1, ["{"]
        if depth:
            yield Piece(start, fault="it never ends, so the file is cut short, or damaged from here on")


def _stretches(stream: TextIO) -> Iterator[tuple[str, str]]:
    """The text up to each brace that is outside a string, and that brace. At the end of a block there is none."""
    carried, in_string = "", False
    while more := stream.read(_BLOCK):
        block, start, place = carried + more, 0, 0
        while True:
            place = _end(_REST_OF_STRING if in_string else _TO_A_BRACE, block, place)
            mark = block[place : place + 1]
            if mark in ("", "\\"):
                break
            place += 1
            if mark == '"':
                in_string = not in_string
            else:
                yield block[start : place - 1], mark
                start = place
        yield block[start:place], ""
        carried = block[place:]


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
