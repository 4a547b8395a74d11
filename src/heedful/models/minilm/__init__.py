"""The local models: a sentence embedder, and a reader trained to say what a note is and what a request asks."""

from heedful.models.minilm.reader import MiniLM, load

__all__ = ["MiniLM", "load"]
