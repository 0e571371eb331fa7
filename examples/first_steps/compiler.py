"""An adapter for a toy compiler. Its one rewrite takes any two transposes in a row to cancel."""

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator


def cancel_transposes(graph: onnx.GraphProto) -> None:
    sources = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Transpose"}
    for node in graph.node:
        if node.op_type == "Transpose" and node.input[0] in sources:
            node.CopyFrom(onnx.helper.make_node("Identity", [sources[node.input[0]]], node.output))


def run(model: bytes, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    parsed = onnx.load_from_string(model)
    cancel_transposes(parsed.graph)
    return list(ReferenceEvaluator(parsed).run(None, inputs))
