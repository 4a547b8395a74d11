"""Writes a trained network as the files that `heedful.models.minilm` loads."""

import warnings
from pathlib import Path

import torch
from graphs import write_graphs
from network import Network
from safetensors.numpy import save_file

from heedful.models.minilm.encoder import WIDTH


def export(network: Network, folder: Path) -> None:
    network.eval()
    write_graphs(folder)
    save_file(network.encoder.changes(), folder / "changes.safetensors")
    states, ids, numbers = torch.randn(2, 7, WIDTH), torch.ones(2, 7, dtype=torch.long), torch.ones(2, 7)
    outputs = ["classes", "secret", "gist", "scope"]
    _export(network.text, {"states": states, "mask": numbers}, outputs, folder / "text.onnx")
    sides = {"first": 5, "second": 7}
    parts = {"": states, "_ids": ids, "_numbers": numbers}
    inputs = {side + part: value[:, :length].clone() for side, length in sides.items() for part, value in parts.items()}
    _export(network.pair, inputs, ["relations"], folder / "pair.onnx")


def _export(head: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str], path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            head,
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "texts", 1: name.partition("_")[0]} for name in inputs},
            opset_version=17,
            dynamo=False,
        )
