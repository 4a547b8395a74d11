"""Text as the reader sees it: word pieces, each with its word's place, its shape and the number it is part of."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.core.errors import ModelError
from heedful.core.text import sentence_spans
from heedful.models.minilm.files import FIRST, Published
from heedful.models.minilm.outputs import WINDOW

START, END = 101, 102
SHAPES = 2 * 7 * 4 + 1
NO_NUMBER = -1.0
_LONGEST_EMBEDDED = 256
_COMFORTABLE = 64

# Accents and invisible characters stay inside their word. Very long words are cut, or they would all read as unknown.
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]){1,40}|\S")
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMED = {name: value for value, name in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])}
_NAMED |= {name: 20 + 10 * value for value, name in enumerate(_TENS.split())}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "grand": 1e3, "k": 1e3, "lakh": 1e5, "million": 1e6}
_NUMBER = re.compile(
    r"(?<![\w.])(?:(?P<digits>\d{1,3}(?:,\d{3}){1,3}|\d{1,9})(?P<fraction>\.\d{1,4})?(?!\d)"
    rf"|(?P<name>{'|'.join(_NAMED)}|a(?= (?:{'|'.join(_SCALES)})\b))\b(?:-(?P<units>{'|'.join(_NAMED)})\b)?)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, slots=True, repr=False)
class Tokens:
    """Parallel arrays, one item for each word piece. `starts` and `ends` are those of the piece's whole word."""

    ids: NDArray[np.int64]
    shapes: NDArray[np.int64]
    numbers: NDArray[np.float32]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, part: slice) -> "Tokens":
        return Tokens(self.ids[part], self.shapes[part], self.numbers[part], self.starts[part], self.ends[part])

    def framed(self) -> "Tokens":
        """With the start and end marks that the encoder expects."""

        def frame(items: NDArray[np.int64], first: int = 0, last: int = 0) -> NDArray[np.int64]:
            return np.concatenate(([first], items, [last]))

        numbers = np.concatenate(([NO_NUMBER], self.numbers, [NO_NUMBER]), dtype=np.float32)
        return Tokens(frame(self.ids, START, END), frame(self.shapes), numbers, frame(self.starts), frame(self.ends))


def sentence_starts(text: str, tokens: Tokens) -> list[int]:
    """The place of each sentence's first token, and then the number of tokens."""
    offset = int(tokens.starts[0]) if len(tokens) else 0
    spans = sentence_spans(text[offset : int(tokens.ends.max(initial=0))])
    places = tokens.starts.searchsorted([offset + start for start, _ in spans])
    return sorted({0, *places.tolist(), len(tokens)})


def windows(text: str, tokens: Tokens) -> list[slice]:
    """Stretches that together cover the tokens: whole sentences where they fit, else overlapping pieces."""
    if len(tokens) <= _COMFORTABLE:
        return [slice(0, len(tokens))]
    found, start, end = [], 0, 0
    for boundary in sentence_starts(text, tokens)[1:]:
        if boundary - start > _COMFORTABLE and end > start:
            found.append(slice(start, end))
            start = end
        while boundary - start > WINDOW:
            found.append(slice(start, start + WINDOW))
            start += WINDOW * 3 // 4
        end = boundary
    return [*found, slice(start, end)]


class Tokenizer:
    def __init__(self, path: Path, model: Published = FIRST) -> None:
        import tokenizers

        try:
            editable = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # Before 1.0, the library raises the base class.
            raise ModelError(f"{path} is damaged or is not a tokenizer. Delete it. {model.how_to_get}") from error
        self._encode = _encoder(editable)

    def published(self, text: str) -> list[int]:
        """The ids that the published model is given for this text."""
        return [START, *self.pieces(text)[: _LONGEST_EMBEDDED - 2], END]

    def __call__(self, text: str) -> Tokens:
        rows = []
        pieces: dict[str, list[int]] = {}
        for match in _WORD.finditer(text):
            word, (start, end) = match.group(), match.span()
            if word not in pieces:
                pieces[word] = self.pieces(unicodedata.normalize("NFKC", word).replace("’", "'"))
            shape = _shape(word, joined=start > 0 and not text[start - 1].isspace())
            rows += [(piece, shape, start, end) for piece in pieces[word]]
        ids, shapes, starts, ends = np.array(rows, np.int64).reshape(-1, 4).T.copy()
        numbers = np.full(len(ids), NO_NUMBER, np.float32)
        for match in _NUMBER.finditer(text):
            numbers[slice(*starts.searchsorted(match.span()))] = _value(match)
        return Tokens(ids, shapes, numbers, starts, ends)

    def pieces(self, text: str) -> list[int]:
        return list(self._encode(text, add_special_tokens=False).ids)


def _encoder(editable: Any) -> Callable[..., Any]:
    """With no padding or truncation, and "[SEP]" in a text as plain words. transformers holds tokenizers below 1.0."""
    if hasattr(editable, "compile"):
        editable.padding = editable.truncation = None
        return partial(editable.compile().encode, encode_special_tokens=True)
    editable.no_padding()
    editable.no_truncation()
    editable.encode_special_tokens = True
    return partial(editable.encode)


def _shape(word: str, *, joined: bool) -> int:
    """What an uncased vocabulary cannot see: capitals, digits among letters, length, and the space before."""
    if word.isdigit():
        kind = 0
    elif any(map(str.isdigit, word)):
        kind = 1
    elif word.islower():
        kind = 2
    elif word.isupper():
        kind = 3
    elif word.istitle():
        kind = 4
    else:
        kind = 5 if word.isalpha() else 6
    length = (len(word) > 3) + (len(word) > 5) + (len(word) > 11)
    return 1 + (joined * 7 + kind) * 4 + length


def _value(number: re.Match[str]) -> float:
    if number["digits"]:
        value = float(number["digits"].replace(",", "") + (number["fraction"] or ""))
    else:
        value = _NAMED.get(number["name"].lower(), 1) + _NAMED.get((number["units"] or "").lower(), 0)
    return value * _SCALES.get((number["scale"] or "").lower(), 1)
