"""Finds the base model's files: in a folder, in the hub's cache, or by downloading them once."""

import os
import sys
from pathlib import Path

from heedful.core.errors import ModelError

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
FOLDER_VARIABLE = "HEEDFUL_MODEL_DIR"

OWN_WEIGHTS = Path(__file__).parent / "weights"
HOW_TO_GET = (
    f"On a machine with a network, run `hf download {REPOSITORY} {WEIGHTS} {TOKENIZER} --local-dir FOLDER`, "
    f"copy the folder here and set {FOLDER_VARIABLE} to it."
)


def silence_telemetry() -> None:
    """Both libraries read these when they are imported, and report home unless they are set."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def model_folder(chosen: Path | None) -> Path:
    """A folder that holds the base model. The network is used only if none is chosen and none is cached."""
    if chosen is None:
        cached = _cached_folder()
        return _download() if _missing(cached) else cached
    if missing := _missing(chosen):
        raise ModelError(f"The model folder {chosen} has no {' and no '.join(missing)}. {HOW_TO_GET}")
    return chosen


def _missing(folder: Path) -> list[str]:
    return [name for name in (WEIGHTS, TOKENIZER) if not (folder / name).is_file()]


def _cached_folder() -> Path:
    # The hub's documented cache layout. Importing its client only to ask would double a cold start.
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    cache = Path(os.path.expandvars(named or Path(home) / "hub")).expanduser()
    return cache / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION


def _download() -> Path:
    silence_telemetry()
    from huggingface_hub import hf_hub_download

    print(f"heedful: fetching {REPOSITORY} (91 MB). This happens once.", file=sys.stderr)
    try:
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION, token=False) for name in (TOKENIZER, WEIGHTS)]
    except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
        raise ModelError(
            f"The model {REPOSITORY} is not on this machine and could not be downloaded ({type(error).__name__}). "
            f"Connect to the internet and try again. {HOW_TO_GET}"
        ) from error
    return Path(paths[0]).parent
