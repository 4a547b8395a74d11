"""How a tool call is put to the reader, the same in training and at run time."""

import re
from collections.abc import Iterator, Mapping

_WORD_BREAK = re.compile(r"[_.\-/]+|(?<=[a-z])(?=[A-Z])")
_SNAKE = re.compile(r"(?<=[A-Za-z])_(?=[A-Za-z])")
_DESCRIPTION_CHARACTERS = 200
_DEEPEST = 32


def call_text(tool: str, description: str | None, arguments: Mapping[str, object] | None) -> str:
    """The call as a request in words. No argument is left out, and short ones come first."""
    purpose = " ".join((description or "").split())[:_DESCRIPTION_CHARACTERS].rstrip(".")
    fields = sorted(_fields("", arguments or {}, 0), key=lambda field: len(field) > 80)
    return ". ".join(part for part in (_in_words(tool), purpose, "; ".join(fields)) if part)


def _in_words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).strip().lower()


def _fields(name: str, value: object, depth: int) -> Iterator[str]:
    if depth < _DEEPEST and isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _fields(_in_words(str(key)), inner, depth + 1)
    elif depth < _DEEPEST and isinstance(value, list | tuple) and value:
        for position, inner in enumerate(value):
            yield from _fields("" if position else name, inner, depth + 1)
    else:
        yield f"{name}: {_plain(value)}" if name else _plain(value)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value == []:
        return "none"
    return _SNAKE.sub(" ", str(value))
