"""Embedders that are chosen by name: OpenAI-compatible and Ollama endpoints, and sentence-transformers."""

import os
import re
from functools import cache, partial
from typing import Any

from heedful.endpoints import post_json
from heedful.model.errors import InputError, ModelError
from heedful.retrieval.embedders import EmbedFunction

_CHOICE = re.compile(r"(?P<kind>openai|ollama|sentence-transformers):(?P<model>.+?)(?:@(?P<url>https?://.+))?")
_OPENAI = "https://api.openai.com/v1"
_OLLAMA = "http://localhost:11434"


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
    if kind == "openai":
        return name, partial(_openai, (url or _OPENAI).rstrip("/"), key, model), False
    return name, partial(_ollama, (url or _OLLAMA).rstrip("/"), key, model), False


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
    except OSError as error:
        raise ModelError(f"Cannot load the model {model}. Check its name or folder, and the network.") from error
