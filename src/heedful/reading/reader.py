"""The reader: what the store asks of the local models."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from heedful.model.findings import Finding
from heedful.reading.encoder import WIDTH, BaseModel, Floats, published_graph
from heedful.reading.files import FOLDER_VARIABLE, TOKENIZER, WEIGHTS, model_folder


@dataclass(frozen=True, slots=True)
class Answer:
    """How a note bears on a request. Both are probabilities."""

    relevance: float
    needs_secret: float


class Reader:
    version = "reader-0"

    def __init__(self, model_dir: Path | None) -> None:
        self._model_dir = model_dir
        self._lock = threading.Lock()
        self._graph = None

    def embed(self, texts: Sequence[str]) -> Floats:
        with self._lock:
            if self._graph is None:
                from tokenizers import Tokenizer, Truncation

                folder = model_folder(self._model_dir)
                tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
                tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
                self._tokenizer = tokenizer.compile()
                self._base = BaseModel(folder / WEIGHTS)
                self._graph = published_graph(self._base, 1)
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for row, text in enumerate(texts):
            ids = np.array([self._tokenizer.encode(text).ids])
            vectors[row] = self._graph(inputs=self._base.inputs(ids))[0][0].mean(axis=0)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def find(self, texts: Sequence[str]) -> list[list[Finding]]:
        return [[] for _ in texts]

    def applies(self, request: str, rules: Sequence[str]) -> list[float]:
        vectors = self.embed([request, *rules])
        return np.clip(vectors[1:] @ vectors[0], 0, 1).tolist()

    def answers(self, request: str, notes: Sequence[str]) -> list[Answer]:
        return [Answer(score, 1.0) for score in self.applies(request, notes)]

    def replaces(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return [self.applies(earlier, [later])[0] ** 2 for earlier, later in pairs]


_reader = cache(Reader)


def load(model_dir: Path | None = None) -> Reader:
    """This process's reader. Nothing is downloaded or started until it is first used."""
    chosen = model_dir or os.environ.get(FOLDER_VARIABLE)
    return _reader(Path(chosen).expanduser() if chosen else None)
