"""What a request holds of a note, so that erasing the note drops the requests that would keep it, and no others."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from heedful.calls.parse.arguments import texts
from heedful.core.calls import Request
from heedful.core.handles import HANDLE, Span, strings_in, unmask
from heedful.core.notes import Revision
from heedful.recall.words import fold, words
from heedful.secrets.vault import spellings

Run = tuple[str, ...]

_WORDS_OF_A_QUOTE = 4
# A long name in the middle of a sentence. Shorter names, and dates, are in many a request by chance.
_NAME = re.compile(r"(?<=[\w,] )[A-Z][^\W_]{7,}")
_DATES = ("wednesday", "thursday", "saturday", "february", "september", "november", "december")


@dataclass(frozen=True)
class Kept:
    """The words that a request keeps."""

    request: Request

    @cached_property
    def text(self) -> str:
        request, operation = self.request, self.request.operation
        return "\n".join([*texts(dict(request.arguments)), *operation.resources, *operation.recipients])

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def runs(self) -> set[Run]:
        said = _words(self.text)
        return {run for size in range(1, _WORDS_OF_A_QUOTE + 1) for run in _runs(said, size)}


class Traces:
    """What would be left of one note."""

    def __init__(self, revisions: Sequence[Revision], spans: Sequence[Span]) -> None:
        prose = {span.handle: span.value for span in spans if not span.is_value}
        said = {unmask(one.text, prose) for one in revisions}
        beside = {unmask(text, prose) for one in revisions for text in strings_in(one.metadata)}
        self._handles = [span.handle for span in spans]
        self._values = [spelling for span in spans if span.is_value for spelling in spellings(span.value)]
        self._quotes = {run for text in said | beside for run in _quotes(_words(text))}
        self._quotes |= {tuple(whole) for text in (*said, *prose.values()) if (whole := _words(text))}
        self.names = {name for text in (*said, *(f"of {text}" for text in beside)) for name in _names(text)}

    def secret_is_in(self, kept: Kept) -> bool:
        return any(handle in kept.text for handle in self._handles) or any(
            value in kept.text and (len(value) >= 6 or re.search(rf"(?<!\w){re.escape(value)}(?!\w)", kept.text))
            for value in self._values
        )

    def is_quoted_in(self, kept: Kept) -> bool:
        return not self._quotes.isdisjoint(kept.runs)

    def names_in(self, kept: Kept) -> list[str]:
        return [name for name in self.names if fold(name) in kept.folded]


def _words(text: str) -> list[str]:
    return words(HANDLE.sub(" ", text), keep_stop_words=True)


def _runs(said: Sequence[str], size: int) -> Iterator[Run]:
    return (tuple(said[start : start + size]) for start in range(len(said) - size + 1))


def _quotes(said: Sequence[str]) -> Iterator[Run]:
    """Not "at the end of", which anyone might say."""
    return (run for run in _runs(said, _WORDS_OF_A_QUOTE) if len(words(" ".join(run))) > 1)


def _names(text: str) -> Iterator[str]:
    return (name for name in _NAME.findall(text) if name.lower() not in _DATES)
