"""A second opinion on whether a rule applies: a larger model that reads the rule and the request together."""

import logging
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from heedful.core.errors import ModelError
from heedful.models.minilm.encoder import BaseModel, Graph, adapted, map_tensors
from heedful.models.minilm.files import SECOND, TOKENIZER, WEIGHTS, model_folder
from heedful.models.minilm.tokens import Tokenizer

CHANGES, GRAPH = "second.safetensors", "second.onnx"
LONGEST = 64
"""The most word pieces of each text that it was trained on."""
_START, _END = 0, 2
_KEPT_PAIRS = 1024

_log = logging.getLogger("heedful")


def sides(tokenizer: Tokenizer, rule: str, request: str) -> tuple[list[int], list[int]]:
    """The published model tells whether its second text contradicts its first."""
    return tokenizer.pieces(rule), tokenizer.pieces(f"It is fine to go ahead: {request}")


def joined(rule: list[int], request: list[int]) -> list[int]:
    return [_START, *rule[:LONGEST], _END, _END, *request[:LONGEST], _END]


class _Model:
    def __init__(self, folder: Path, weights: Path) -> None:
        self._tokenizer, self._base = Tokenizer(folder / TOKENIZER, SECOND), BaseModel(folder / WEIGHTS, SECOND)
        self._changes = map_tensors(weights / CHANGES)
        self._graph = Graph(weights / GRAPH, adapted(self._base.layers(), self._changes))
        self.odds = lru_cache(_KEPT_PAIRS)(self._odds)

    def _odds(self, rule: str, request: str) -> float | None:
        pair = sides(self._tokenizer, rule, request)
        # What it did not read may be the very thing that the rule restricts.
        if max(map(len, pair)) > LONGEST:
            return None
        # One at a time: activations are quantised by their range, which a batch mate would move.
        (states,) = self._graph(inputs=self._base.inputs(np.array([joined(*pair)])))
        dense, bias = (self._base.tensors[f"classifier.dense.{part}"] for part in ("weight", "bias"))
        pooled = np.tanh(np.einsum("ij,j->i", dense, states[0, 0]) + bias)
        return float(pooled @ self._changes["out.weight"][0] + self._changes["out.bias"][0])


class SecondOpinion:
    """It is fetched and loaded at the first question, and is safe to share among threads."""

    def __init__(self, model_dir: Path | None, weights: Path) -> None:
        self._model_dir, self._weights = model_dir, weights
        self._lock = threading.Lock()
        self._model: _Model | None = None
        self._is_absent = False

    def applies(self, rule: str, request: str) -> float | None:
        """Log-odds. None if the texts are too long, or the model is not to be had. A damaged one is an error."""
        with self._lock:
            if self._model is None and not self._is_absent:
                self._model = self._open()
        return self._model.odds(rule, request) if self._model else None

    def _open(self) -> _Model | None:
        try:
            folder = model_folder(self._model_dir, SECOND)
        except ModelError as error:
            self._is_absent = True
            _log.warning("Rules are matched without a second opinion, and so a little less well. %s", error)
            return None
        return _Model(folder, self._weights)
