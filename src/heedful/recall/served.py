"""An embedder behind an endpoint: Ollama, or one with OpenAI's API."""

import os
import re
import unicodedata
from typing import Any

import numpy as np

from heedful.core.errors import ModelError
from heedful.models.endpoints import BadRequestError, joined, post_json

_OPENAI = "https://api.openai.com/v1"
_OLLAMA = "http://localhost:11434"
_KEY = "HEEDFUL_EMBEDDER_KEY"
_LARGEST_BATCH = 2048
# Many embedding models take 512 tokens, and their servers refuse more.
_MOST_TOKENS = 480
_ROUGH_TOKEN = re.compile(r"[A-Za-z]{1,3}|\S")


class ServedEmbedder:
    def __init__(self, api: str, model: str, url: str | None) -> None:
        self._is_ollama = api == "ollama"
        self._model = model
        self._url = joined(url or _OLLAMA, "/api/embed") if self._is_ollama else joined(url or _OPENAI, "/embeddings")
        # OpenAI's own key goes to OpenAI alone.
        self._key = os.environ.get(_KEY) or (None if self._is_ollama or url else os.environ.get("OPENAI_API_KEY"))
        self._batch = _LARGEST_BATCH

    def embed(self, texts: list[str]) -> Any:
        """A passage that is dense in tokens, as Chinese or a row of figures is, goes in parts, and gets their mean."""
        parts = [_halves(text) for text in texts]
        vectors = np.asarray(self._in_batches([part for some in parts for part in some]), np.float32)
        return [some.mean(axis=0) for some in np.split(vectors, np.cumsum([len(some) for some in parts])[:-1])]

    def _in_batches(self, texts: list[str]) -> list[Any]:
        """Providers differ in how many texts they take, and in how they word a refusal, so any halves the batch."""
        vectors: list[Any] = []
        size = self._batch
        while batch := texts[len(vectors) : len(vectors) + size]:
            try:
                vectors += self._ask(batch)
            except BadRequestError:
                if len(batch) == 1:
                    raise
                size = len(batch) // 2
        self._batch = size
        return vectors

    def _ask(self, texts: list[str]) -> list[Any]:
        reply = post_json(self._url, {"model": self._model, "input": texts}, key=self._key, key_name=_KEY)
        if self._is_ollama:
            vectors = list(reply["embeddings"])
        else:
            # Gemini leaves out an index of 0.
            vectors = [item["embedding"] for item in sorted(reply["data"], key=lambda item: item.get("index") or 0)]
        if len(vectors) != len(texts):
            raise ModelError("The endpoint did not give one vector for each text. Check that it serves embeddings.")
        return vectors


def _halves(text: str) -> list[str]:
    if len(_ROUGH_TOKEN.findall(unicodedata.normalize("NFD", text))) <= _MOST_TOKENS:
        return [text]
    return _halves(text[: len(text) // 2]) + _halves(text[len(text) // 2 :])
