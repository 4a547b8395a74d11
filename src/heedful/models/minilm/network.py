"""The trained network on ONNX Runtime. It gives vectors and log-odds, of which `reader.py` makes answers."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from heedful.core.findings import Finding
from heedful.models.minilm import spans
from heedful.models.minilm.calibration import Calibration
from heedful.models.minilm.encoder import WIDTH, BaseModel, Floats, Graph, adapted, map_tensors
from heedful.models.minilm.files import TOKENIZER, WEIGHTS, model_folder
from heedful.models.minilm.outputs import NOTE, RELATIONS, REQUEST, SUBJECT_WIDTH
from heedful.models.minilm.review import FILE as REVIEW
from heedful.models.minilm.review import Review, review
from heedful.models.minilm.tokens import NO_NUMBER, Tokenizer, Tokens, windows

T = TypeVar("T")
R = TypeVar("R")

_BATCH = 16
_MOST_THREADS = 8
_KEPT_TOKENS = 40_000  # 61 MB
_KEPT_VECTORS = 64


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

    def __init__(self, model_dir: Path | None, weights: Path) -> None:
        folder, self._weights = model_folder(model_dir), weights
        self.tokenizer = Tokenizer(folder / TOKENIZER)
        self.base = BaseModel(folder / WEIGHTS)
        self.changes = map_tensors(self._weights / "changes.safetensors")
        self.shapes, self.roles = (self.changes[name].astype(np.float32) for name in ("shapes", "roles"))

    @cached_property
    def review(self) -> Floats:
        return map_tensors(self._weights / REVIEW)["review"]

    @cached_property
    def embedder(self) -> Graph:
        return Graph(self._weights / "float32.onnx", self.base.layers(), threads=_threads())

    @cached_property
    def reader(self) -> tuple[Graph, Graph, Graph]:
        encoder = Graph(self._weights / "int8.onnx", adapted(self.base.layers(), self.changes))
        return encoder, Graph(self._weights / "text.onnx"), Graph(self._weights / "pair.onnx")


@dataclass(frozen=True, slots=True, repr=False)
class _Index:
    """A `RuleIndex`, with a row for each window of each clause."""

    network: "Network"
    least_cosine: float
    clauses: NDArray[np.int64]
    subjects: Floats
    meanings: Floats
    """One for each clause, from the published model."""

    def near(self, request: str) -> set[int]:
        # Not a matrix product, which would wake threads that then compete with the models'.
        cosines = np.einsum("ij,kj->ik", self.subjects, self.network.subjects(request, REQUEST)).max(axis=1)
        return set(self.clauses[cosines >= self.least_cosine].tolist())

    def memo(self, clause: int) -> Floats:
        meaning: Floats = self.meanings[clause]
        return meaning


class Network:
    """It is safe to share among threads."""

    def __init__(self, model_dir: Path | None, weights: Path) -> None:
        self._folders = model_dir, weights
        self._last_embedded: dict[bytes, Floats] = {}
        self._lock = threading.RLock()
        self._opened: _Models | None = None
        self._kept: LRUCache[bytes, list[_Passage]] = LRUCache(_KEPT_TOKENS, getsizeof=_token_count)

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
        if len(texts) <= _KEPT_VECTORS:
            self._last_embedded = {_key(text, REQUEST): row for text, row in zip(texts, vectors.copy(), strict=True)}
        return vectors

    def meaning(self, request: str) -> Floats:
        """A request's embedding, which a recall has usually just asked for."""
        known = self._last_embedded.get(_key(request, REQUEST))
        return self.embed([request])[0] if known is None else known

    def find(self, texts: Sequence[str], calibration: Calibration) -> list[list[Finding]]:
        def in_text(text: str) -> list[Finding]:
            scored = self.read(text)
            return [found for one in scored for found in spans.findings(text, one, calibration, self.read, self.review)]

        return _each(in_text, texts)

    def review(self, window: spans.Window) -> Review:
        return review(self._models.review, window.classes, window.secret, window.gist)

    def read(self, text: str) -> list[spans.Window]:
        tokens = self._models.tokenizer(text)
        if not len(tokens):
            return []
        read = [(tokens[window], *self._encode(tokens[window], NOTE)) for window in windows(text, tokens)]
        self._keep(_key(text, NOTE), [passage for _, passage, _, _ in read])
        return [spans.Window(window, classes, secret, passage.gist) for window, passage, classes, secret in read]

    @contextmanager
    def reading_ahead(self, request: str) -> Iterator[None]:
        """Encode a request on another thread, while this one does something else."""
        with ThreadPoolExecutor(1) as pool:
            # An error here is raised again when the request is really read.
            pool.submit(self._passages, request, REQUEST)
            yield

    def subjects(self, text: str, role: int) -> Floats:
        """A unit vector for each window of a text. A rule's lie near those of the requests that it may apply to."""
        return np.array([passage.scope for passage in self._passages(text, role)])

    def cue(self, clauses: Sequence[str]) -> bytes:
        """A row for each window: its clause's number, its subject and its clause's meaning."""
        rows = [
            np.concatenate([[number], subject, meaning])
            for number, (clause, meaning) in enumerate(zip(clauses, self.embed(clauses), strict=True))
            for subject in self.subjects(clause, NOTE)
        ]
        return np.array(rows, "<f2").tobytes()

    def index(self, rules: Sequence[tuple[Sequence[str], bytes]], least_cosine: float) -> _Index:
        """A cue that is empty, or was made for another number of clauses, is made again."""
        tables, numbers, count = [_rows(b"")], [np.empty(0, np.int64)], 0
        for clauses, cue in rules:
            rows = _rows(cue)
            if not len(rows) or rows[-1, 0] != len(clauses) - 1:
                rows = _rows(self.cue(clauses))
            tables.append(rows)
            numbers.append(count + rows[:, 0].astype(np.int64))
            count += len(clauses)
        table, owners = np.vstack(tables, dtype=np.float32), np.concatenate(numbers)
        meanings = table[np.searchsorted(owners, np.arange(count)), -WIDTH:]
        return _Index(self, least_cosine, owners, table[:, 1:-WIDTH].copy(), meanings)

    def relate(self, first: str, seconds: Sequence[str], role: int = REQUEST) -> dict[str, list[float]]:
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

    def replaces(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        self._read_all([text for pair in pairs for text in pair])
        return [self.relate(later, [earlier], NOTE)["replaces"][0] for earlier, later in pairs]

    @property
    def _models(self) -> _Models:
        with self._lock:
            self._opened = self._opened or _Models(*self._folders)
            return self._opened

    @property
    def _graphs(self) -> tuple[Graph, Graph, Graph]:
        with self._lock:
            return self._models.reader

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
                return self._kept[key]
        tokens = self._models.tokenizer(text)
        passages = [self._encode(tokens[window], role)[0] for window in windows(text, tokens)]
        self._keep(key, passages)
        return passages

    def _keep(self, key: bytes, passages: list[_Passage]) -> None:
        if _token_count(passages) <= _KEPT_TOKENS:
            with self._lock:
                self._kept[key] = passages

    def _read_all(self, texts: Sequence[str]) -> list[list[_Passage]]:
        """Each note's passages. Those not yet kept are encoded side by side."""
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if _key(text, NOTE) not in self._kept]
        read = dict(zip(new, _each(partial(self._passages, role=NOTE), new), strict=True))
        return [read.get(text) or self._passages(text, NOTE) for text in texts]


def _token_count(passages: list[_Passage]) -> int:
    """At least 1, so that texts with no tokens cannot pile up."""
    return max(1, sum(len(passage.ids) for passage in passages))


def _rows(cue: bytes) -> NDArray[np.float16]:
    return np.frombuffer(cue, "<f2").reshape(-1, 1 + SUBJECT_WIDTH + WIDTH)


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
