"""The trained network on ONNX Runtime. It gives vectors and log-odds, of which `reader.py` makes answers."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from heedful.core.findings import Finding
from heedful.models.minilm import spans
from heedful.models.minilm.calibration import Calibration
from heedful.models.minilm.encoder import WIDTH, BaseModel, Floats, Graph, adapted, map_tensors
from heedful.models.minilm.files import TOKENIZER, WEIGHTS, model_folder
from heedful.models.minilm.outputs import NOTE, RELATIONS, REQUEST, SUBJECT_WIDTH
from heedful.models.minilm.passages import Passage, nearest, pack, side, unpack
from heedful.models.minilm.review import FILE as REVIEW
from heedful.models.minilm.review import Review, review
from heedful.models.minilm.threads import each, usable_threads
from heedful.models.minilm.tokens import Tokenizer, Tokens, windows

_BATCH = 16
_KEPT_TOKENS = 120_000  # 48 MB
_KEPT_VECTORS = 64
_CUE_WIDTH = 1 + SUBJECT_WIDTH + WIDTH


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
        return Graph(self._weights / "float32.onnx", self.base.layers(), threads=usable_threads())

    @cached_property
    def reader(self) -> tuple[Graph, Graph, Graph]:
        encoder = Graph(self._weights / "int8.onnx", adapted(self.base.layers(), self.changes))
        return encoder, Graph(self._weights / "text.onnx"), Graph(self._weights / "pair.onnx")


@dataclass(frozen=True, slots=True, repr=False)
class _Index:
    """A `RuleIndex`, with a row for each window of each clause."""

    network: "Network"
    least_cosine: float
    rules: NDArray[np.int64]
    rows: NDArray[np.float16]
    subjects: Floats

    def near(self, request: str) -> set[tuple[int, int]]:
        # Not a matrix product, which would wake threads that then compete with the models'.
        cosines = np.einsum("ij,kj->ik", self.subjects, self.network.subjects(request, REQUEST)).max(axis=1)
        near = cosines >= self.least_cosine
        return set(zip(self.rules[near].tolist(), self.rows[near, 0].astype(int).tolist(), strict=True))

    def memo(self, rule: int, clause: int) -> Floats:
        """The clause's vector from the published model."""
        row = int(self.rules.searchsorted(rule)) + clause
        while self.rows[row, 0] != clause:
            row += 1
        return self.rows[row, -WIDTH:].astype(np.float32)


class Network:
    """It is safe to share among threads."""

    def __init__(self, model_dir: Path | None, weights: Path) -> None:
        self._folders = model_dir, weights
        self._last_embedded: dict[bytes, Floats] = {}
        self._lock = threading.RLock()
        self._opened: _Models | None = None
        self._kept: LRUCache[bytes, list[Passage]] = LRUCache(_KEPT_TOKENS, getsizeof=_token_count)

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

        return each(in_text, texts)

    def review(self, window: spans.Window) -> Review:
        return review(self._models.review, window.classes, window.secret, window.gist)

    def read(self, text: str) -> list[spans.Window]:
        tokens = self._models.tokenizer(text)
        if not len(tokens):
            return []
        read = [(tokens[window], *self._encode(tokens[window], NOTE)) for window in windows(text, tokens)]
        self._keep(_key(text, NOTE), [passage for _, passage, _ in read])
        return [spans.Window(window, *scores) for window, _, scores in read]

    @contextmanager
    def reading_ahead(self, request: str) -> Iterator[None]:
        """Encode a request on another thread, while this one does something else."""
        with ThreadPoolExecutor(1) as pool:
            # An error here is raised again when the request is really read.
            pool.submit(self._passages, request, REQUEST)
            yield

    def subjects(self, text: str, role: int) -> Floats:
        """A unit vector for each window of a text. A rule's lie near those of the requests that it may apply to."""
        return np.array([passage.subject for passage in self._passages(text, role)], np.float32)

    def cues(self, rules: Sequence[Sequence[str]]) -> list[bytes]:
        """For each rule, a row for each window: its clause's number, its subject and its clause's meaning."""
        texts = [clause for clauses in rules for clause in clauses]
        read = zip(self._read_all(texts), self.embed(texts), strict=True)

        def rows(number: int) -> list[Floats]:
            passages, meaning = next(read)
            return [np.concatenate([[number], passage.subject, meaning]) for passage in passages]

        return [np.array([row for n in range(len(clauses)) for row in rows(n)], "<f2").tobytes() for clauses in rules]

    def index(self, cues: Sequence[bytes], least_cosine: float) -> _Index:
        rows = np.frombuffer(b"".join(cues), "<f2").reshape(-1, _CUE_WIDTH)
        rules = np.repeat(np.arange(len(cues)), [len(cue) // (_CUE_WIDTH * rows.itemsize) for cue in cues])
        return _Index(self, least_cosine, rules, rows, rows[:, 1:-WIDTH].astype(np.float32))

    def readings(self, notes: Sequence[Sequence[str]]) -> list[bytes]:
        read = iter(self._read_all([text for texts in notes for text in texts]))
        return [pack({_key(text, NOTE): next(read) for text in texts}) if texts else b"" for texts in notes]

    def has_read(self, text: str) -> bool:
        with self._lock:
            return _key(text, NOTE) in self._kept

    def resume(self, reading: bytes) -> bool:
        read = unpack(reading)
        for key, passages in read.items():
            self._keep(key, passages)
        return bool(read)

    def relate(self, first: str, seconds: Sequence[str], role: int = REQUEST) -> dict[str, list[float]]:
        """Each relation's log-odds for each second text: the highest over the windows of the two."""
        logits = np.full((len(seconds), len(RELATIONS)), -np.inf, np.float32)
        read = self._read_all(seconds)
        for window in self._passages(first, role) if seconds else ():
            logits = np.maximum(logits, self._compare([(window, nearest(passages, window)) for passages in read]))
        return dict(zip(RELATIONS, logits.T.tolist(), strict=True))

    def replaces(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        read = self._read_all([text for pair in pairs for text in pair])
        compared = [
            [(window, nearest(earlier, window)) for window in later]
            for earlier, later in zip(read[::2], read[1::2], strict=True)
        ]
        odds = iter(
            self._compare([pair for some in compared for pair in some])[:, RELATIONS.index("replaces")].tolist()
        )
        return [max((next(odds) for _ in some), default=-np.inf) for some in compared]

    def _compare(self, pairs: Sequence[tuple[Passage, Passage]]) -> Floats:
        logits, head = np.empty((len(pairs), len(RELATIONS)), np.float32), self._graphs[2]

        def fill(rows: list[int]) -> None:
            firsts, seconds = zip(*(pairs[row] for row in rows), strict=True)
            logits[rows] = head(**side("first", firsts), **side("second", seconds))[0]

        order = sorted(range(len(pairs)), key=lambda row: len(pairs[row][1].tokens))
        each(fill, [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)])
        return logits

    @property
    def _models(self) -> _Models:
        with self._lock:
            self._opened = self._opened or _Models(*self._folders)
            return self._opened

    @property
    def _graphs(self) -> tuple[Graph, Graph, Graph]:
        with self._lock:
            return self._models.reader

    def _encode(self, tokens: Tokens, role: int) -> tuple[Passage, tuple[Floats, Floats, Floats]]:
        # One at a time: activations are quantised by their range, which a batch mate would move.
        models, (encoder, head, _), framed = self._models, self._graphs, tokens.framed()
        inputs = models.base.inputs(framed.ids) + models.shapes[framed.shapes] + models.roles[role]
        (states,) = encoder(inputs=inputs[None])
        classes, secret, gist, scope = head(states=states, mask=np.ones(states.shape[:2], np.float32))
        return Passage.of(framed, states[0], scope[0]), (classes[0], secret[0, 1:-1], gist[0])

    def _passages(self, text: str, role: int) -> list[Passage]:
        key = _key(text, role)
        with self._lock:
            if key in self._kept:
                return self._kept[key]
        tokens = self._models.tokenizer(text)
        passages = [self._encode(tokens[window], role)[0] for window in windows(text, tokens)]
        self._keep(key, passages)
        return passages

    def _keep(self, key: bytes, passages: list[Passage]) -> None:
        if _token_count(passages) <= _KEPT_TOKENS:
            with self._lock:
                self._kept[key] = passages

    def _read_all(self, texts: Sequence[str]) -> list[list[Passage]]:
        """Each note's passages. Those not yet kept are encoded side by side."""
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if _key(text, NOTE) not in self._kept]
        read = dict(zip(new, each(partial(self._passages, role=NOTE), new), strict=True))
        return [read.get(text) or self._passages(text, NOTE) for text in texts]


def _token_count(passages: list[Passage]) -> int:
    """At least 1, so that texts with no tokens cannot pile up."""
    return max(1, sum(len(passage.tokens) for passage in passages))


def _key(text: str, role: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16, salt=bytes([role])).digest()
