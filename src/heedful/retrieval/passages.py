"""Long texts as passages that fit an embedder's window."""

import re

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
