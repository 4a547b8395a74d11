"""Turns the judge's quotes into findings: the exact value where there is one, else the sentence, else the note."""

import re
from collections.abc import Iterable, Iterator

from heedful.model.findings import UNSETTLED, Finding

JUDGE = "judge"

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s|\Z)|[。！？]|(?=\n)|\Z)")
_VALUE = re.compile(r"(?=.*\d)\S{4,100}|\d[\d -]{4,40}\d")


def locate(
    text: str, quotes: Iterable[tuple[str, str | None]], hidden: Iterable[str], *, values: bool
) -> list[Finding]:
    """`hidden` are the kinds that stood in brackets in what the judge read. Without `values`, all is prose."""
    gap = re.compile("|".join(re.escape(f"[{kind}]") for kind in hidden) or r"(?!)")
    found: list[Finding] = []
    for kind, quote in quotes:
        parts = [part.strip() for part in gap.split(quote or "") if re.search(r"\w", part)]
        if quote and not parts and gap.search(quote):
            continue
        located = [list(_findings(text, kind, part, values=values and len(parts) == 1)) for part in parts]
        if located and all(located):
            found += (finding for some in located for finding in some)
        else:
            found.append(Finding(kind, 0, len(text), JUDGE))
    return list(dict.fromkeys(found))


def _findings(text: str, kind: str, quote: str, *, values: bool) -> Iterator[Finding]:
    places = [one.span() for one in re.finditer(r"\s+".join(map(re.escape, quote.split())), text, re.IGNORECASE)]
    # A value leaves the index, so only what looks like one is taken for one.
    if values and kind != UNSETTLED and _VALUE.fullmatch(quote):
        yield from (Finding(kind, start, end, JUDGE, is_value=True) for start, end in places)
        return
    for sentence in _SENTENCE.finditer(text):
        if any(start < sentence.end() and sentence.start() < end for start, end in places):
            yield Finding(kind, *sentence.span(), JUDGE)
