"""The reader: what the store asks of the local models."""

import hashlib
import math
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from heedful.core.findings import Finding
from heedful.models.minilm import spans
from heedful.models.minilm.encoder import WIDTH, BaseModel, Floats, Graph, adapted, map_tensors
from heedful.models.minilm.files import FOLDER_VARIABLE, OWN_WEIGHTS, TOKENIZER, WEIGHTS, model_folder
from heedful.models.minilm.outputs import NOTE, RELATIONS, REQUEST
from heedful.models.minilm.tokens import NO_NUMBER, Tokenizer, Tokens

T = TypeVar("T")
R = TypeVar("R")

_BATCH = 16
_MOST_THREADS = 8
_KEPT_TOKENS = 40_000  # 61 MB


@dataclass(frozen=True, slots=True)
class Answer:
    """How a note bears on a request."""

    fit: float
    """The log-odds that the note answers it."""
    needs_secret: float
    """The probability that it wants the note's secret."""


@dataclass(frozen=True, slots=True, repr=False)
class _Passage:
    """One window of a text, encoded."""

    ids: NDArray[np.int64]
    numbers: Floats
    states: Floats
    gist: Floats
    scope: Floats


class _Models:
    """The files and sessions, each opened when it is first needed."""

    def __init__(self, model_dir: Path | None) -> None:
        folder = model_folder(model_dir)
        self.tokenizer = Tokenizer(folder / TOKENIZER)
        self.base = BaseModel(folder / WEIGHTS)
        self.changes = map_tensors(OWN_WEIGHTS / "changes.safetensors")
        self.shapes, self.roles = (self.changes[name].astype(np.float32) for name in ("shapes", "roles"))

    @cached_property
    def embedder(self) -> Graph:
        return Graph(OWN_WEIGHTS / "float32.onnx", self.base.layers(), threads=_threads())

    @cached_property
    def reader(self) -> tuple[Graph, Graph, Graph]:
        encoder = Graph(OWN_WEIGHTS / "int8.onnx", adapted(self.base.layers(), self.changes))
        return encoder, Graph(OWN_WEIGHTS / "text.onnx"), Graph(OWN_WEIGHTS / "pair.onnx")


class Reader:
    """Embeds texts, and says what a note is and how a request bears on it. It is safe to share among threads."""

    def __init__(self, model_dir: Path | None) -> None:
        self._model_dir = model_dir
        self._lock = threading.RLock()
        self._opened: _Models | None = None
        self._kept: OrderedDict[bytes, list[_Passage]] = OrderedDict()
        self._kept_tokens = 0

    @cached_property
    def version(self) -> str:
        """It changes with the weights."""
        return hashlib.blake2b((OWN_WEIGHTS / "text.onnx").read_bytes(), digest_size=4).hexdigest()

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors from all-MiniLM-L6-v2 as published, which reads the first 256 word pieces of a text."""
        vectors = np.empty((len(texts), WIDTH), np.float32)
        if not texts:
            return vectors
        with self._lock:
            models, graph = self._models, self._models.embedder
        ids = [models.tokenizer.published(text) for text in texts]
        for _, group in groupby(sorted(range(len(ids)), key=lambda row: len(ids[row])), lambda row: len(ids[row])):
            rows = list(group)
            for batch in (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)):
                vectors[batch] = graph(inputs=models.base.inputs(np.array([ids[row] for row in batch])))[0].mean(axis=1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def find(self, texts: Sequence[str]) -> list[list[Finding]]:
        """Each text's sensitive spans, rumours and rules."""
        return _each(self._find, texts)

    @contextmanager
    def reading_ahead(self, request: str) -> Iterator[None]:
        """Encode a request on another thread, while this one does something else."""
        with ThreadPoolExecutor(1) as pool:
            # An error here is raised again when the request is really read.
            pool.submit(self._passages, request, REQUEST)
            yield

    def subjects(self, text: str, *, is_request: bool) -> Floats:
        """A unit vector for each window of a text. A rule's lie near those of the requests that it may apply to."""
        return np.array([passage.scope for passage in self._passages(text, REQUEST if is_request else NOTE)])

    def applies(self, request: str, rules: Sequence[str]) -> list[float]:
        """The log-odds that each rule applies to the request. One rule's never depend on another."""
        return self._relate(request, rules)["applies"]

    def answers(self, request: str, notes: Sequence[str]) -> list[Answer]:
        relations = self._relate(request, notes)
        return list(map(Answer, relations["relevance"], _chances(relations["needs_secret"])))

    def replaces(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each earlier and later note, the probability that they state one fact, so that only one can hold."""
        self._read_all([text for pair in pairs for text in pair])
        return _chances([self._relate(later, [earlier], NOTE)["replaces"][0] for earlier, later in pairs])

    @property
    def _models(self) -> _Models:
        with self._lock:
            self._opened = self._opened or _Models(self._model_dir)
            return self._opened

    @property
    def _graphs(self) -> tuple[Graph, Graph, Graph]:
        with self._lock:
            return self._models.reader

    def _find(self, text: str) -> list[Finding]:
        tokens = self._models.tokenizer(text)
        if not len(tokens):
            return []
        found: list[Finding] = []
        passages = []
        for window in spans.windows(text, tokens):
            passage, classes, secret = self._encode(tokens[window], NOTE)
            found += spans.findings(text, tokens[window], classes, secret)
            passages.append(passage)
        self._keep(_key(text, NOTE), passages)
        return found

    def _encode(self, tokens: Tokens, role: int) -> tuple[_Passage, Floats, Floats]:
        # One at a time: activations are quantised by their range, which a batch mate would move.
        models, (encoder, head, _), framed = self._models, self._graphs, tokens.framed()
        inputs = models.base.inputs(framed.ids) + models.shapes[framed.shapes] + models.roles[role]
        (states,) = encoder(inputs=inputs[None])
        classes, secret, gist, scope = head(states=states, mask=np.ones(states.shape[:2], np.float32))
        passage = _Passage(framed.ids, framed.numbers, states[0], gist[0], scope[0])
        return passage, classes[0], secret[0, 1:-1]

    def _passages(self, text: str, role: int) -> list[_Passage]:
        key = _key(text, role)
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
        tokens = self._models.tokenizer(text)
        passages = [self._encode(tokens[window], role)[0] for window in spans.windows(text, tokens)]
        self._keep(key, passages)
        return passages

    def _keep(self, key: bytes, passages: list[_Passage]) -> None:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = passages
                self._kept_tokens += sum(len(passage.ids) for passage in passages)
            while self._kept_tokens > _KEPT_TOKENS:
                self._kept_tokens -= sum(len(passage.ids) for passage in self._kept.popitem(last=False)[1])

    def _read_all(self, texts: Sequence[str]) -> list[list[_Passage]]:
        """Each note's passages. Those not yet kept are encoded side by side."""
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if _key(text, NOTE) not in self._kept]
        read = dict(zip(new, _each(partial(self._passages, role=NOTE), new), strict=True))
        return [read.get(text) or self._passages(text, NOTE) for text in texts]

    def _relate(self, first: str, seconds: Sequence[str], role: int = REQUEST) -> dict[str, list[float]]:
        """Each relation's log-odds for each second text: the highest over the windows of the two."""
        logits = np.full((len(seconds), len(RELATIONS)), -np.inf, np.float32)
        read = self._read_all(seconds)
        for window in self._passages(first, role) if seconds else ():
            nearest = [max(passages, key=lambda passage: float(passage.gist @ window.gist)) for passages in read]
            order = sorted(range(len(nearest)), key=lambda row: len(nearest[row].ids))
            for rows in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
                pairs = _side("first", [window] * len(rows)) | _side("second", [nearest[row] for row in rows])
                logits[rows] = np.maximum(logits[rows], self._graphs[2](**pairs)[0])
        return dict(zip(RELATIONS, logits.T.tolist(), strict=True))


def _chances(logits: Sequence[float]) -> list[float]:
    return [(1 + math.tanh(logit / 2)) / 2 for logit in logits]


def _side(name: str, passages: Sequence[_Passage]) -> dict[str, NDArray[Any]]:
    shape = len(passages), max(len(passage.ids) for passage in passages)
    states, ids = np.zeros((*shape, WIDTH), np.float32), np.zeros(shape, np.int64)
    numbers = np.full(shape, NO_NUMBER, np.float32)
    for row, passage in enumerate(passages):
        used = row, slice(len(passage.ids))
        states[used], ids[used], numbers[used] = passage.states, passage.ids, passage.numbers
    return {name: states, f"{name}_ids": ids, f"{name}_numbers": numbers}


def _key(text: str, role: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16, salt=bytes([role])).digest()


def _threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, _MOST_THREADS)


def _each(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(_threads()) as pool:
        return list(pool.map(work, items))


_reader = cache(Reader)


def load(model_dir: Path | None = None) -> Reader:
    """This process's reader. Nothing is downloaded or started until it is first used."""
    chosen = model_dir or os.environ.get(FOLDER_VARIABLE)
    return _reader(Path(chosen).expanduser() if chosen else None)
