"""The base model on ONNX Runtime: in float32 as it was published, or adapted and in 8 bits.

The graphs in `weights/` hold no weights. They are given the published ones when a session starts, so one download
serves the embedder and the reader, and nothing derived has to be cached.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.core.errors import ModelError
from heedful.models.minilm.files import FIRST, Published, silence_telemetry

Floats = NDArray[np.float32]
Weights = Mapping[str, NDArray[Any]]

WIDTH = FIRST.width
LAYERS = 6
_PUBLISHED_NAMES = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "merge": ("attention.output.dense",),
    "merged": ("attention.output.LayerNorm",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
    "narrowed": ("output.LayerNorm",),
}


def map_tensors(path: Path, model: Published = FIRST) -> dict[str, NDArray[Any]]:
    """A safetensors file's float tensors, mapped and not read: most of the vocabulary's rows are never touched."""
    try:
        data = np.asarray(np.memmap(path, mode="r"))
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        header = json.loads(data[8:start].tobytes())
        types = {"F32": "<f4", "F16": "<f2"}
        return {
            name: data[start:][slice(*entry["data_offsets"])].view(types[entry["dtype"]]).reshape(entry["shape"])
            for name, entry in header.items()
            if entry.get("dtype") in types
        }
    except (OSError, ValueError, KeyError, AttributeError) as error:
        raise ModelError(f"{path} is damaged or is not a safetensors file. Delete it. {model.how_to_get}") from error


class BaseModel:
    """The published weights, under the names that the graphs use."""

    def __init__(self, path: Path, model: Published = FIRST) -> None:
        self.tensors = {name.removeprefix("roberta."): one for name, one in map_tensors(path, model).items()}
        self.words = self.tensors.get("embeddings.word_embeddings.weight", np.empty(0))
        depth = sum(name.endswith("intermediate.dense.bias") for name in self.tensors)
        if self.words.shape != (model.vocabulary, model.width) or self.words.dtype != np.float32 or depth != LAYERS:
            raise ModelError(f"{path} is not {model.repository}, which the reader was trained on. {model.how_to_get}")
        self.positions = self.tensors["embeddings.position_embeddings.weight"][model.first_position :]
        self.positions = self.positions + self.tensors["embeddings.token_type_embeddings.weight"][0]

    def inputs(self, ids: NDArray[np.int64]) -> Floats:
        vectors: Floats = self.words[ids] + self.positions[: ids.shape[-1]]
        return vectors

    def layers(self) -> dict[str, Floats]:
        """Matrices are [outputs, inputs]."""
        weights = {}
        for part in ("weight", "bias"):
            weights[f"entry.{part}"] = self.tensors[f"embeddings.LayerNorm.{part}"]
            for layer in range(LAYERS):
                for name, published in _PUBLISHED_NAMES.items():
                    pieces = [self.tensors[f"encoder.layer.{layer}.{each}.{part}"] for each in published]
                    weights[f"{layer}.{name}.{part}"] = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        return weights


def adapted(layers: Mapping[str, Floats], changes: Weights) -> dict[str, NDArray[Any]]:
    """The layers with the trained low-rank changes added, and their matrices quantised column by column."""
    weights: dict[str, NDArray[Any]] = {}
    for name, published in layers.items():
        if published.ndim == 1:
            weights[name] = changes[name].astype(np.float32)
            continue
        stem = name.removesuffix(".weight")
        matrix = changes[f"{stem}.down"].T.astype(np.float32) @ changes[f"{stem}.up"].T.astype(np.float32)
        matrix += published.T
        # Seven bits, since processors without VNNI overflow on eight and would decide differently.
        scale = np.maximum(matrix.max(axis=0), -matrix.min(axis=0)) / 64
        matrix /= scale
        weights[name] = np.rint(matrix, out=matrix).astype(np.int8)
        weights[f"{stem}.scale"] = scale
    return weights


class Graph:
    """One of the graphs in `weights/`, ready to run. It is safe to call from several threads."""

    def __init__(self, path: Path, weights: Weights | None = None, *, threads: int = 1) -> None:
        silence_telemetry()
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.force_spinning_stop", "1")
        arrays = {name: np.ascontiguousarray(array) for name, array in (weights or {}).items()}
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
        options.add_external_initializers(list(arrays), values)
        try:
            # The fused kernel takes several times as long as the addition and the norm that it stands for.
            self._session = onnxruntime.InferenceSession(
                path, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
            )
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"ONNX Runtime could not load {path.name}: {error}. Reinstall heedful.") from error

    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]:
        try:
            outputs: list[Floats] = self._session.run(None, inputs)
        except Exception as error:
            raise ModelError(f"The model failed ({type(error).__name__}), so nothing was decided.") from error
        return outputs
