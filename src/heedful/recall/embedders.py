"""The embedder that a store retrieves with. Detection and rule matching use the local reader whichever it is."""

import json
import os
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, Protocol

from heedful.core.errors import EmbedderMismatchError, HeedfulError, InputError, ModelError
from heedful.core.search import StoredVectors, Vectors
from heedful.core.text import passages
from heedful.models.protocol import Reader
from heedful.notes.talk import told_apart

DEFAULT = "minilm"
_BATCH = 256
# Two models can share a name and a width, but not this sentence's vector.
_FINGERPRINT_TEXT = "A heron stood in the shallows on Tuesday, counting 42 fish."
_SAME_MODEL = 0.98

EmbedFunction = Callable[[list[str]], Any]


class Embedder(Protocol):
    """A host's own embedder. It gets masked text only, unless it has the attribute `local = True`."""

    def embed(self, texts: list[str]) -> Any:
        """One vector for each text, all of one width."""


class Embedding:
    """Any embedder, with its output checked and scaled to unit length."""

    def __init__(self, name: str, function: EmbedFunction, *, local: bool, is_default: bool = False) -> None:
        self.name = name
        self.local = local
        self.is_default = is_default
        self._function = function
        self._checked: str | None = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        parts = [self._embed_batch(list(texts[start : start + _BATCH])) for start in range(0, len(texts), _BATCH)]
        if not self.is_default and any(part.shape[1] != len(self._fingerprint) for part in parts):
            raise ModelError(f"The embedder {self.name} gave vectors of differing widths. Use one with a fixed width.")
        return np.concatenate(parts)

    def embed_notes(self, texts: Sequence[str]) -> list[StoredVectors]:
        """For each text, the vectors of its passages and then of some sentences, as they are stored."""
        import numpy as np

        if not texts:
            return []
        parts = [[*passages(text), *told_apart(text).values()] for text in texts]
        vectors = self.embed([passage for some in parts for passage in some])
        scaled = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9))).astype(np.int8)
        return np.split(scaled, np.cumsum([len(some) for some in parts])[:-1])

    def signature(self) -> str:
        """What a store records of this embedder."""
        return json.dumps({"name": self.name} | ({} if self.is_default else {"vector": self._fingerprint.tolist()}))

    def check_matches(self, recorded: str | None) -> None:
        if recorded is None or recorded == self._checked:
            return
        theirs = json.loads(recorded)
        if theirs["name"] != self.name or not self._gives(theirs.get("vector")):
            configured = self.name if theirs["name"] != self.name else "another model of that name"
            raise EmbedderMismatchError(
                f"This store was indexed with {theirs['name']}, but {configured} is configured. Nothing was changed. "
                "Switch back, or re-embed the notes with `heedful reindex` (store.reindex())."
            )
        self._checked = recorded

    def _gives(self, vector: list[float] | None) -> bool:
        if vector is None or self.is_default:
            return vector is None and self.is_default
        ours = self._fingerprint
        return len(vector) == len(ours) and (ours.tolist() == vector or float(ours @ vector) > _SAME_MODEL)

    @cached_property
    def _fingerprint(self) -> Vectors:
        vector: Vectors = self._embed_batch([_FINGERPRINT_TEXT])[0]
        return vector

    def _embed_batch(self, texts: list[str]) -> Vectors:
        import numpy as np

        try:
            vectors = np.asarray(self._function(texts), np.float32)
        except HeedfulError:
            raise
        except Exception as error:
            # Its message may quote the text, so only its type is repeated.
            raise ModelError(
                f"The embedder {self.name} raised {type(error).__name__}. Nothing was changed. Fix it and try again."
            ) from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ModelError(f"The embedder {self.name} must give one vector of finite numbers for each text.")
        unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return unit


def choose_embedding(choice: str | Embedder | EmbedFunction | None, reader: Reader) -> Embedding:
    """From an object, a function or a name such as `ollama:MODEL`; by default, from HEEDFUL_EMBEDDER."""
    if choice is None:
        choice = os.environ.get("HEEDFUL_EMBEDDER") or DEFAULT
    if choice in (DEFAULT, reader.embedder):
        return Embedding(reader.embedder, reader.embed, local=True, is_default=True)
    if isinstance(choice, str):
        name, function, local = provider(choice)
        return Embedding(name, function, local=local)
    own = getattr(choice, "embed", None) or getattr(choice, "embed_documents", choice)
    if not callable(own):
        raise InputError("embedder must be a name such as ollama:MODEL, a function, or an object with embed(texts).")
    return Embedding(str(getattr(choice, "name", "a custom embedder")), own, local=getattr(choice, "local", 0) is True)


_CHOICE = re.compile(r"(?P<kind>openai|ollama|sentence-transformers):(?P<model>.+?)(?:@(?P<url>https?://.+))?")


def provider(choice: str) -> tuple[str, EmbedFunction, bool]:
    """The embedder's name, its function, and whether it runs in this process."""
    match = _CHOICE.fullmatch(choice)
    if not match:
        raise InputError(
            "Unknown embedder. Use minilm, openai:MODEL[@URL], ollama:MODEL[@URL] or sentence-transformers:MODEL."
        )
    kind, model, url = match.groups()
    name = f"{kind}:{model}"
    if kind == "sentence-transformers":
        return name, lambda texts: _sentence_transformer(model).encode(texts, show_progress_bar=False), True
    # Only here is an HTTP client needed, and it is slow to import.
    from heedful.recall.served import ServedEmbedder

    return name, ServedEmbedder(kind, model, url).embed, False


@cache
def _sentence_transformer(model: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ModelError(
            'sentence-transformers is not installed. In heedful\'s folder, run: pip install ".[sentence-transformers]"'
        ) from None
    try:
        return SentenceTransformer(model)
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot load the model {model}. Check its name or folder, and the network.") from error
