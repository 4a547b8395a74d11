"""Writes the encoders' ONNX graphs. They hold no weights: `heedful.models.minilm.encoder` supplies those."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

from heedful.models.minilm.encoder import LAYERS, WIDTH

HEADS = 12
FUSED = "com.microsoft"


class EncoderGraph:
    """A BERT encoder over input vectors [texts, tokens, width]. There is no padding, and so no mask."""

    def __init__(self, *, quantised: bool, width: int = WIDTH) -> None:
        self.quantised, self.width = quantised, width
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        states = self.node("LayerNormalization", ["inputs", *self.norm("entry")], epsilon=1e-12)
        for layer in range(LAYERS):
            states = self.layer(layer, states)
        self.output = states

    def layer(self, layer: int, states: str) -> str:
        width = self.width
        projected = self.linear(f"{layer}.attend", states, width, 3 * width)
        parts = [f"{layer}.{part}" for part in ("query", "key", "value")]
        self.nodes.append(helper.make_node("Split", [projected], parts, axis=-1))
        attended = self.node("MultiHeadAttention", parts, domain=FUSED, num_heads=HEADS)
        states = self.add(f"{layer}.merged", states, self.linear(f"{layer}.merge", attended, width, width))
        wide = self.node("Gelu", [self.linear(f"{layer}.widen", states, width, 4 * width)], domain=FUSED)
        return self.add(f"{layer}.narrowed", states, self.linear(f"{layer}.narrow", wide, 4 * width, width))

    def linear(self, name: str, states: str, inputs: int, outputs: int) -> str:
        bias = self.weight(f"{name}.bias", [outputs])
        if self.quantised:
            matrix = self.weight(f"{name}.weight", [inputs, outputs], TensorProto.INT8)
            scale = self.weight(f"{name}.scale", [outputs])
            return self.node("DynamicQuantizeMatMul", [states, matrix, scale, "", bias], domain=FUSED)
        matrix = self.weight(f"{name}.weight", [outputs, inputs])
        return self.node("Add", [self.node("FusedMatMul", [states, matrix], domain=FUSED, transB=1), bias])

    def add(self, name: str, states: str, change: str) -> str:
        return self.node("LayerNormalization", [self.node("Add", [states, change]), *self.norm(name)], epsilon=1e-12)

    def norm(self, name: str) -> list[str]:
        return [self.weight(f"{name}.{part}", [self.width]) for part in ("weight", "bias")]

    def node(self, operation: str, inputs: list[str], **attributes) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, inputs, [output], **attributes))
        return output

    def weight(self, name: str, shape: list[int], kind: int = TensorProto.FLOAT) -> str:
        tensor = TensorProto(name=name, dims=shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value="supplied")
        self.weights.append(tensor)
        return name

    def save(self, path: Path) -> None:
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", "tokens", self.width])]
            for name in ("inputs", self.output)
        )
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.weights)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString())


def write_graphs(folder: Path) -> None:
    EncoderGraph(quantised=False).save(folder / "float32.onnx")
    EncoderGraph(quantised=True).save(folder / "int8.onnx")
