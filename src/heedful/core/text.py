"""Long texts in parts: passages for an embedder, and overlapping windows for a detector."""

import re
from collections.abc import Iterator

_LONGEST = 600
_BREAKS = (re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"))


def passages(text: str, longest: int = _LONGEST) -> list[str]:
    """Consecutive parts that together are the text, cut at a sentence's end where one is near, else at a space."""
    parts, start = [], 0
    while len(text) - start > longest:
        ends = (
            [match.end() for match in pattern.finditer(text, start + longest // 3, start + longest)]
            for pattern in _BREAKS
        )
        end = next((found[-1] for found in ends if found), start + longest)
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


_SIZE = 3_000
_OVERLAP = 200
_SPACE = re.compile(r"\s")


def windows(text: str) -> Iterator[tuple[int, str]]:
    """Each part with its offset. Anything shorter than the overlap lies whole in one of them."""

    def cut(near: int) -> int:
        space = _SPACE.search(text, near, near + _OVERLAP)
        return space.end() if space else near

    start = 0
    while len(text) - start > _SIZE + _OVERLAP:
        yield start, text[start : cut(start + _SIZE)]
        start = cut(start + _SIZE - 2 * _OVERLAP)
    yield start, text[start:]
