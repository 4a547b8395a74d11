"""Finds the records in JSON and JSON Lines, without holding the whole file.

The standard library parses each record, and this walks from one to the next. A streaming parser such as ijson gives no
line for a record, and refuses the NaN, last commas, raw tabs and long numbers that real dumps have.
"""

import ast
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TextIO

from heedful.core.errors import InputError
from heedful.formats.decoding import TextFile, too_long
from heedful.formats.options import MAX_NESTING, MAX_RECORD

Path = tuple[str, ...]
IsRecord = Callable[[dict[str, Any]], bool]

_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_QUOTED_WITH_DAMAGE = 20_000
_LONGEST_LITERAL = len("-Infinity")
_LONGEST_MENDED = 200_000
_STRING_OR_LAST_COMMA = re.compile(r'("(?>(?:[^"\\]++|\\.)*)"?)|,(?=\s*+[\]}])', re.DOTALL)
# Comments, and the fence that a chat puts around JSON.
_REMARK = re.compile(r"(?:#|//|```)[^\n]*")
REMARK = ("",)
"""The path of a remark."""


@dataclass(frozen=True, slots=True)
class Value:
    """A record, or a scalar that stands outside any record."""

    line: int
    path: Path
    """The keys that lead to it."""
    value: Any = field(repr=False)
    listed: bool
    """It is an item of an array or a line of its own, and not a member of an object."""
    damage: str | None = None


class _DamagedError(Exception):
    def __init__(self, line: int, cause: str, *, ran_out: bool = False) -> None:
        self.line, self.cause = line, cause
        self.ran_out = ran_out
        """The value goes on past the text at hand, and may be sound."""


def _too_deep(name: str, line: int) -> InputError:
    return InputError(f"{name}:{line}: This nests deeper than the limit of {MAX_NESTING} levels. Flatten it.")


def check_nesting(value: Any, name: str, line: int) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        holders = (one for one in level if isinstance(one, dict | list))
        level = [inner for one in holders for inner in (one.values() if isinstance(one, dict) else one)]
        if not level:
            return
    raise _too_deep(name, line)


def _cause(error: ValueError) -> str:
    return (
        error.msg.removesuffix(" at").removesuffix(" starting").lower()
        if isinstance(error, json.JSONDecodeError)
        else "a number is too long"
    )


def _without_last_commas(text: str) -> str:
    """Every other character keeps its place."""
    return _STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", text)


def parse(text: str) -> Any:
    """JSON, even with a comma too many; or what Python's `print` makes of the same data."""
    try:
        return _DECODER.decode(text)
    except ValueError:
        with suppress(ValueError):
            return _DECODER.decode(_without_last_commas(text))
        if re.match(r"[\[\s]*\{\s*'", text):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError):
                return json.loads(json.dumps(ast.literal_eval(text)))
        raise


def _within(value: Any, line: int, path: Path, is_record: IsRecord, *, listed: bool) -> Iterator[Value]:
    if isinstance(value, list):
        for inner in value:
            yield from _within(inner, line, path, is_record, listed=True)
    elif isinstance(value, dict) and not is_record(value):
        for key, inner in value.items():
            yield from _within(inner, line, (*path, key), is_record, listed=False)
    else:
        yield Value(line, path, value, listed)


def in_lines(file: TextFile, is_record: IsRecord) -> Iterator[Value]:
    for number, line in enumerate(file.lines(), 1):
        text = line.strip().removeprefix("\x1e").removesuffix(",")
        if not text or _REMARK.match(text):
            yield Value(number, REMARK, text, listed=False)
            continue
        try:
            values = _side_by_side(text)
        except RecursionError:
            raise _too_deep(file.name, number) from None
        except ValueError as error:
            yield Value(number, (), text, True, f"This line is not JSON ({_cause(error)}). Mend or remove it.")
            continue
        check_nesting(values, file.name, number)
        yield from _within(values, number, (), is_record, listed=True)


def _side_by_side(text: str) -> list[Any]:
    """Joining files that lack a final newline puts two records on one line."""
    try:
        return [parse(text)]
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or text[0] != "{":
            raise
    values, place = [], 0
    while start := _NOT_SPACE.search(text, place):
        value, place = _DECODER.raw_decode(text, start.start())
        values.append(value)
    return values


def in_document(file: TextFile, is_record: IsRecord) -> Iterator[Value]:
    head = file.head(MAX_RECORD).strip()
    if re.match(r"""[\[\s]*\{\s*'|"\s*[\[{]""", head[:1000]):
        with suppress(ValueError, RecursionError):
            whole = parse(head)
            # Some programs encode their JSON twice.
            whole = parse(whole) if isinstance(whole, str) else whole
            check_nesting(whole, file.name, 1)
            yield from _within(whole, 1, (), is_record, listed=True)
            return
    with file.open() as stream:
        cursor = _Cursor(stream, file.name)
        try:
            while cursor.peek():
                for value in _walk(cursor, (), is_record, 0, listed=True):
                    yield from (*cursor.take_remarks(), value)
                cursor.skip(",")
            yield from cursor.take_remarks()
        except _DamagedError as error:
            if error.ran_out:
                raise too_long(file.name, cursor.line) from None
            damage = f"The JSON breaks here ({error.cause}), so the rest of the file was not read. Mend it."
            yield Value(error.line, (), cursor.ahead(_QUOTED_WITH_DAMAGE), True, damage)


class _Cursor:
    """A place in a stream, with a whole record's worth of text always at hand."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self.name = name
        self.line = 1
        self._stream = stream
        self._text = ""
        self._place = 0
        self._ended = False
        self._remarks: list[Value] = []

    def take_remarks(self) -> list[Value]:
        taken, self._remarks = self._remarks, []
        return taken

    def move_to(self, place: int) -> None:
        self.line += self._text.count("\n", self._place, place)
        self._place = place

    def ahead(self, size: int) -> str:
        return self._text[self._place : self._place + size]

    def peek(self) -> str:
        """The next character that is neither a space nor in a remark, or "" at the end."""
        while True:
            if not self._ended and len(self._text) - self._place <= MAX_RECORD:
                more = self._stream.read(MAX_RECORD + 1)
                self._text, self._place, self._ended = self._text[self._place :] + more, 0, len(more) <= MAX_RECORD
            found = _NOT_SPACE.search(self._text, self._place)
            self.move_to(found.start() if found else len(self._text))
            if self._ended or len(self._text) - self._place > MAX_RECORD:
                if not (remark := _REMARK.match(self._text, self._place)):
                    return found[0] if found else ""
                self._remarks.append(Value(self.line, REMARK, remark[0], listed=False))
                self.move_to(remark.end())

    def skip(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._place += 1
        return found

    def look(self) -> tuple[Any, int]:
        """The next value and where it ends. The cursor stays where it is."""
        try:
            return _DECODER.raw_decode(self._text, self._place)
        except RecursionError:
            raise _too_deep(self.name, self.line) from None
        except ValueError as error:
            with suppress(ValueError, RecursionError):
                value, length = _DECODER.raw_decode(_without_last_commas(self.ahead(_LONGEST_MENDED)))
                return value, self._place + length
            place = getattr(error, "pos", self._place)
            line, cause = self.line + self._text.count("\n", self._place, place), _cause(error)
            ran_out = not self._ended and (cause == "unterminated string" or len(self._text) - place < _LONGEST_LITERAL)
            raise _DamagedError(line, cause, ran_out=ran_out) from None

    def opens_list_of_records(self) -> bool:
        return bool(re.search(r'"\s*:\s*\[\s*[{"]', self.ahead(100_000)))


def _walk(cursor: _Cursor, path: Path, is_record: IsRecord, depth: int, *, listed: bool) -> Iterator[Value]:
    opening, line = cursor.peek(), cursor.line
    if depth > MAX_NESTING:
        raise _too_deep(cursor.name, line)
    if opening != "[":
        try:
            value, end = cursor.look()
        except _DamagedError:
            # An envelope may be too large to parse at once, and the records before its damage are good.
            if opening != "{" or (depth and listed and not cursor.opens_list_of_records()):
                raise
        else:
            check_nesting(value, cursor.name, line)
            if not isinstance(value, dict) or is_record(value):
                cursor.move_to(end)
                yield Value(line, path, value, listed)
                return
    closing = "]" if opening == "[" else "}"
    cursor.skip(opening)
    while not cursor.skip(closing):
        if not cursor.peek():
            raise _DamagedError(cursor.line, "the file ends too soon")
        if opening == "[":
            yield from _walk(cursor, path, is_record, depth + 1, listed=True)
        else:
            yield from _walk(cursor, (*path, _key(cursor)), is_record, depth + 1, listed=False)
        if not cursor.skip(",") and cursor.peek() not in (closing, ""):
            raise _DamagedError(cursor.line, f"expecting ',' or '{closing}'")


def _key(cursor: _Cursor) -> str:
    key, end = cursor.look()
    cursor.move_to(end)
    if not isinstance(key, str) or not cursor.skip(":"):
        raise _DamagedError(cursor.line, "expecting a name and ':'")
    return key
