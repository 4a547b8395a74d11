"""Long texts in overlapping parts, for detectors that take only so much at once."""

import re
from collections.abc import Iterator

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
