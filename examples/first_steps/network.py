"""Writes an eight-layer network, its inputs, and the answer of a device that multiplies in TF32."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

LAYERS, WIDTH, ROWS = 8, 128, 16


def in_tf32(x: np.ndarray) -> np.ndarray:
    rounded: np.ndarray = (x.view(np.int32) + 0x1000) & -0x2000
    return rounded.view(np.float32)


random = np.random.default_rng(0)
x = y = random.standard_normal((ROWS, WIDTH), np.float32)
nodes, weights = [], []
for layer in range(LAYERS):
    weight = random.standard_normal((WIDTH, WIDTH), np.float32) / 8
    weights.append(numpy_helper.from_array(weight, f"w{layer}"))
    nodes.append(helper.make_node("MatMul", [f"h{layer}", f"w{layer}"], [f"p{layer}"]))
    nodes.append(helper.make_node("Tanh", [f"p{layer}"], [f"h{layer + 1}"]))
    y = np.tanh(in_tf32(y) @ in_tf32(weight))

first, last = (
    helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, x.shape)
    for name in ("h0", f"h{LAYERS}")
)
graph = helper.make_graph(nodes, "network", [first], [last], weights)
model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
onnx.save(model, "network.onnx")
np.savez("inputs.npz", x)
np.savez("device.npz", y)
