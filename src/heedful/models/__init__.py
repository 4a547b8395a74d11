"""The learned models: the local reader, and a user's own LLM."""

from pathlib import Path

from heedful.models import minilm
from heedful.models.protocol import Reader


def load(model_dir: Path | None = None) -> Reader:
    """This process's reader. To use another model, implement `Reader` in one file and name it here."""
    return minilm.load(model_dir)
