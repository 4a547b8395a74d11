"""Finds the published models' files: in a folder, in the hub's cache, or by downloading them once."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from heedful.core.errors import ModelError

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
FOLDER_VARIABLE = "HEEDFUL_MODEL_DIR"
OWN_WEIGHTS = Path(__file__).parent / "weights"


@dataclass(frozen=True, slots=True)
class Published:
    repository: str
    revision: str
    megabytes: int
    vocabulary: int
    width: int
    first_position: int = 0
    subfolder: str = ""
    """Its place in a model folder that the user has chosen."""

    @property
    def how_to_get(self) -> str:
        folder = f"FOLDER/{self.subfolder}".rstrip("/")
        return (
            f"On a machine with a network, run `hf download {self.repository} {WEIGHTS} {TOKENIZER} "
            f"--local-dir {folder}`, copy FOLDER here and set {FOLDER_VARIABLE} to it."
        )


FIRST = Published("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91, 30522, 384)
SECOND = Published(
    "cross-encoder/nli-MiniLM2-L6-H768",
    "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    megabytes=330,
    vocabulary=50265,
    width=768,
    first_position=2,
    subfolder="second",
)


def silence_telemetry() -> None:
    """Both libraries read these when they are imported, and report home unless they are set."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def model_folder(chosen: Path | None, model: Published = FIRST) -> Path:
    """A folder that holds the model. The network is used only if none is chosen and none is cached."""
    if chosen is None:
        cached = _cached_folder(model)
        return _download(model) if _missing(cached) else cached
    folder = chosen / model.subfolder
    if missing := _missing(folder):
        raise ModelError(f"The model folder {folder} has no {' and no '.join(missing)}. {model.how_to_get}")
    return folder


def _missing(folder: Path) -> list[str]:
    return [name for name in (WEIGHTS, TOKENIZER) if not (folder / name).is_file()]


def _cached_folder(model: Published) -> Path:
    # The hub's documented cache layout. Importing its client only to ask would double a cold start.
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    cache = Path(os.path.expandvars(named or Path(home) / "hub")).expanduser()
    return cache / f"models--{model.repository.replace('/', '--')}" / "snapshots" / model.revision


def _download(model: Published) -> Path:
    silence_telemetry()
    from huggingface_hub import hf_hub_download

    print(f"heedful: fetching {model.repository} ({model.megabytes} MB). This happens once.", file=sys.stderr)
    try:
        paths = [
            hf_hub_download(model.repository, name, revision=model.revision, token=False)
            for name in (TOKENIZER, WEIGHTS)
        ]
    except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
        raise ModelError(
            f"The model {model.repository} is not on this machine and could not be downloaded "
            f"({type(error).__name__}). Connect to the internet and try again. {model.how_to_get}"
        ) from error
    return Path(paths[0]).parent
