"""Texts in parts: sentences, passages for an embedder, and overlapping windows for a detector."""

import re
from collections.abc import Iterator

# The first four alternatives are passed over, so that no full stop inside them ends a sentence.
_SENTENCE_END = re.compile(
    r"""
      (?<!`)(?P<ticks>`{1,3})[^`\n]{1,1000}(?P=ticks)
    | (?<![\w./\\-])(?:(?i:e\.g|i\.e|cf|vs|approx|incl|excl|esp)|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|(?<=[ ])[A-Z])\.(?=[ ])
    | (?:(?<![\w./\\-])(?:etc|Inc|Ltd|Co|[ap]\.m|(?:[A-Z]\.){1,3}[A-Z])|\.\.|[ ])\.(?=[ ]+[a-z])
    | (?<!\w)(?i:no|ext|tel|ref|acct|apt|fig)\.(?=[ ]+\d)
    | (?P<end>[.!?](?:["')”’*_]{1,3}(?![ ]+[a-z]))?(?=\s)|[。！？\n])
    """,
    re.VERBOSE,
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends, without the space around it. A line break ends one too.

    Nothing ends inside backticks, a path or a version, or after an initial or a common abbreviation.
    """
    spans, start = [], 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text) if match["end"]), len(text)):
        if part := text[start:end].lstrip():
            spans.append((end - len(part), end - len(part) + len(part.rstrip())))
        start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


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


def ends(text: str, longest: int) -> str:
    """The text, or as much of its start and its end as fits."""
    half = longest // 2 - 1
    return text if len(text) <= longest else f"{text[:half]}\n{text[-half:]}"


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
