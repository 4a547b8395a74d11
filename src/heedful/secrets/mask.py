"""Turns findings into handles: in a text, and in any key, string or number of labels and metadata."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from heedful.core.findings import Finding
from heedful.core.handles import HANDLE, Hold, Span, new_handle
from heedful.core.namespaces import Namespace

_SHORTEST_REPEAT = 4


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch to withhold. Pieces never overlap."""

    start: int
    end: int
    kinds: tuple[str, ...]
    is_value: bool


def pieces(text: str, findings: Iterable[Finding]) -> list[Piece]:
    """Cut overlapping findings apart. A value inside withheld prose gets a piece of its own, to pass to tools."""
    sensitive = [finding for finding in findings if finding.sensitive]
    if not sensitive:
        return []
    # Handles that the text already holds stay as they are.
    holes = [Finding("", *match.span()) for match in HANDLE.finditer(text)]
    steps: defaultdict[int, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for finding in sensitive + holes:
        steps[finding.start][finding.kind, finding.is_value] += 1
        steps[finding.end][finding.kind, finding.is_value] -= 1
    covering: Counter[tuple[str, bool]] = Counter()
    cut: list[Piece] = []
    for start, end in pairwise(sorted(steps)):
        covering += steps[start]
        if not covering or ("", False) in covering:
            continue
        kinds = tuple(dict.fromkeys(kind for kind, _ in sorted(covering, key=lambda key: (not key[1], key[0]))))
        is_value = any(exact for _, exact in covering)
        last = cut[-1] if cut and cut[-1].end == start and cut[-1].is_value == is_value else None
        if last and (is_value or last.kinds == kinds):
            cut[-1] = Piece(last.start, end, tuple(dict.fromkeys(last.kinds + kinds)), is_value)
        else:
            cut.append(Piece(start, end, kinds, is_value))
    return [trimmed for piece in cut if (trimmed := _trim(text, piece))]


def _trim(text: str, piece: Piece) -> Piece | None:
    part = text[piece.start : piece.end]
    if not part.strip() or not (piece.is_value or re.search(r"\w", part)):
        return None
    start = piece.start + len(part) - len(part.lstrip())
    return replace(piece, start=start, end=start + len(part.strip()))


def _splice(text: str, replacements: Iterable[tuple[Piece, str]]) -> str:
    parts: list[str] = []
    done = 0
    for piece, replacement in replacements:
        parts += text[done : piece.start], replacement
        done = piece.end
    return "".join([*parts, text[done:]])


def redact(text: str, findings: Iterable[Finding]) -> str:
    """The text with each sensitive span replaced by its kind alone, for where no store keeps the span."""
    return _splice(text, ((piece, f"[{piece.kinds[0]}]") for piece in pieces(text, findings)))


class KnownValues:
    """Finds values wherever they recur, in one pass over a text."""

    def __init__(self, values: Iterable[str]) -> None:
        self._lengths: dict[str, frozenset[int]] = {}
        self._values: set[str] = set()
        self._sorted: tuple[list[str], int] | None = None
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        if len(value) >= _SHORTEST_REPEAT:
            self._values.add(value)
            self._sorted = None
            head = value[:_SHORTEST_REPEAT]
            self._lengths[head] = self._lengths.get(head, frozenset()) | {len(value)}

    def copy(self) -> "KnownValues":
        twin = KnownValues(())
        twin._lengths, twin._values = self._lengths.copy(), self._values.copy()
        return twin

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        for start in range(len(text) if self._values else 0):
            for length in self._lengths.get(text[start : start + _SHORTEST_REPEAT], ()):
                end = start + length
                if end <= len(text) and text[start:end] in self._values and not _is_chance(text, start, end):
                    yield start, end

    def unfinished(self, text: str) -> int:
        """Where a value may have begun that the text ends before. The text's length if none has."""
        self._sorted = self._sorted or (sorted(self._values), max(map(len, self._values), default=0))
        values, longest = self._sorted
        for start in range(max(len(text) - longest, 0), len(text)):
            head = text[start : start + _SHORTEST_REPEAT]
            if len(head) < _SHORTEST_REPEAT or head in self._lengths:
                after = bisect_right(values, tail := text[start:])
                if after < len(values) and values[after].startswith(tail):
                    return start
        return len(text)


def _is_chance(text: str, start: int, end: int) -> bool:
    """A short value inside a longer word or number, as 4471 is in 144710."""
    if end - start >= 8:
        return False
    edges = (text[max(start - 1, 0) : start + 1] if start else "", text[end - 1 : end + 1])
    return any(len(edge) == 2 and edge.isascii() and (edge.isdigit() or edge.isalpha()) for edge in edges)


class Masker:
    """Masks the parts of one note. The same span always gets the same handle, in this revision and in later ones."""

    def __init__(
        self, namespace: Namespace, note_id: str, earlier: Sequence[Span], shared: Callable[[str], str | None]
    ) -> None:
        """`shared` gives the handle that other notes have for a value, which comes before this note's own."""
        self._shared = shared
        self._namespace = namespace
        self._note_id = note_id
        self._handles = {span.value: span.handle for span in sorted(earlier, key=lambda s: s.hold is not Hold.FORMER)}
        self.spans: dict[str, Span] = {}

    def mask(self, text: str, findings: Iterable[Finding]) -> str:
        return _splice(text, ((p, self._handle(text[p.start : p.end], p)) for p in pieces(text, findings)))

    def _handle(self, value: str, piece: Piece) -> str:
        handle = (piece.is_value and self._shared(value)) or self._handles.setdefault(value, new_handle(piece.kinds[0]))
        same = self.spans.get(handle, piece)
        kinds = tuple(dict.fromkeys(same.kinds + piece.kinds))
        self.spans[handle] = Span(handle, kinds, same.is_value or piece.is_value, self._namespace, self._note_id, value)
        return handle


Field = tuple[str, str]
"""A string, with the key that it stands under."""


def fields_in(value: Any, key: str = "") -> Iterator[Field]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield "", name
            yield from fields_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from fields_in(item, key)
    elif type(value) in (str, int):
        yield key, str(value)


def mask_fields(value: Any, mask: Callable[[Field], str], key: str = "") -> Any:
    """A copy with each field masked. A number that is withheld becomes its handle."""
    if isinstance(value, Mapping):
        return {mask(("", name)): mask_fields(item, mask, name) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_fields(item, mask, key) for item in value]
    if type(value) in (str, int) and (masked := mask((key, str(value)))) != str(value):
        return masked
    return value
