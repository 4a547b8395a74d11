"""Embedders that are chosen by name: OpenAI-compatible and Ollama endpoints, and sentence-transformers."""

import os
import re
import unicodedata
from functools import cache, partial
from typing import Any

import numpy as np

from heedful.endpoints import post_json
from heedful.model.errors import InputError, ModelError
from heedful.retrieval.embedders import EmbedFunction

_CHOICE = re.compile(r"(?P<kind>openai|ollama|sentence-transformers):(?P<model>.+?)(?:@(?P<url>https?://.+))?")
_OPENAI = "https://api.openai.com/v1"
_OLLAMA = "http://localhost:11434"
# Many embedding models take 512 tokens, and their servers refuse more.
_MOST_TOKENS = 480
_ROUGH_TOKEN = re.compile(r"[A-Za-z]{1,3}|\S")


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
    # OpenAI's own key goes to OpenAI alone.
    key = os.environ.get("HEEDFUL_EMBEDDER_KEY") or (
        os.environ.get("OPENAI_API_KEY") if kind == "openai" and not url else None
    )
    ask, usual_url = (_openai, _OPENAI) if kind == "openai" else (_ollama, _OLLAMA)
    return name, partial(_within_window, partial(ask, (url or usual_url).rstrip("/"), key, model)), False


def _within_window(embed: EmbedFunction, texts: list[str]) -> Any:
    """A passage that is dense in tokens, as Chinese or a row of figures is, goes in parts, and gets their mean."""
    parts = [_halves(text) for text in texts]
    vectors = np.asarray(embed([part for some in parts for part in some]), np.float32)
    if len(vectors) != sum(map(len, parts)):
        raise ModelError("The endpoint did not give one vector for each text. Check that it serves embeddings.")
    return [some.mean(axis=0) for some in np.split(vectors, np.cumsum([len(some) for some in parts])[:-1])]


def _halves(text: str) -> list[str]:
    if len(_ROUGH_TOKEN.findall(unicodedata.normalize("NFD", text))) <= _MOST_TOKENS:
        return [text]
    return _halves(text[: len(text) // 2]) + _halves(text[len(text) // 2 :])


def _openai(url: str, key: str | None, model: str, texts: list[str]) -> Any:
    reply = post_json(f"{url}/embeddings", {"model": model, "input": texts}, key=key, key_name="HEEDFUL_EMBEDDER_KEY")
    return [item["embedding"] for item in sorted(reply["data"], key=lambda item: item["index"])]


def _ollama(url: str, key: str | None, model: str, texts: list[str]) -> Any:
    reply = post_json(f"{url}/api/embed", {"model": model, "input": texts}, key=key, key_name="HEEDFUL_EMBEDDER_KEY")
    return reply["embeddings"]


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
