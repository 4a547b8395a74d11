"""A text's encoded windows, in the one form in which they are compared, held in memory and stored.

States are always rounded to 8 bits, so an answer is the same whether its text was just read or was stored.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from heedful.models.minilm.encoder import WIDTH, Floats
from heedful.models.minilm.tokens import NO_NUMBER, Tokens

_TOKEN = np.dtype([("id", "<i4"), ("number", "<f4"), ("scale", "<f4"), ("state", "i1", WIDTH)])
_SUBJECT = np.dtype("<f2")
_CHECK_BYTES = 4


class Passage(NamedTuple):
    tokens: NDArray[np.void]
    subject: NDArray[np.float16]

    @classmethod
    def of(cls, framed: Tokens, states: Floats, subject: Floats) -> "Passage":
        tokens = np.empty(len(framed), _TOKEN)
        scales = np.abs(states).max(axis=1, keepdims=True).clip(1e-9) / 127
        tokens["id"], tokens["number"], tokens["scale"] = framed.ids, framed.numbers, scales[:, 0]
        tokens["state"] = np.rint(states / scales)
        return cls(tokens, subject.astype(_SUBJECT))

    def gist(self) -> Floats:
        total: Floats = np.einsum("i,ij->j", self.tokens["scale"], self.tokens["state"])
        return total / np.linalg.norm(total)


def nearest(passages: Sequence[Passage], to: Passage) -> Passage:
    if len(passages) == 1:
        return passages[0]
    gist = to.gist()
    return max(passages, key=lambda passage: float(passage.gist() @ gist))


def side(name: str, passages: Sequence[Passage]) -> dict[str, NDArray[Any]]:
    """The pair head's inputs for one text of each pair."""
    shape = len(passages), max(len(passage.tokens) for passage in passages)
    states, ids = np.zeros((*shape, WIDTH), np.float32), np.zeros(shape, np.int64)
    numbers = np.full(shape, NO_NUMBER, np.float32)
    for row, (tokens, _) in enumerate(passages):
        used = row, slice(len(tokens))
        np.multiply(tokens["state"], tokens["scale"][:, None], out=states[used])
        ids[used], numbers[used] = tokens["id"], tokens["number"]
    return {name: states, f"{name}_ids": ids, f"{name}_numbers": numbers}


def pack(read: Mapping[bytes, Sequence[Passage]]) -> bytes:
    body = msgspec.msgpack.encode(
        {key: [[part.tobytes() for part in one] for one in some] for key, some in read.items()}
    )
    return _check(body) + body


def unpack(packed: bytes) -> dict[bytes, list[Passage]]:
    """Empty if it is damaged: a changed byte could hide a rule, and the texts can be read again."""
    body = packed[_CHECK_BYTES:]
    if not body or not packed.startswith(_check(body)):
        return {}
    return {
        key: [Passage(np.frombuffer(tokens, _TOKEN), np.frombuffer(subject, _SUBJECT)) for tokens, subject in some]
        for key, some in msgspec.msgpack.decode(body).items()
    }


def _check(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECK_BYTES)
