"""An adapter: ONNX Runtime after one wrong rewrite, which $TGAUGE_REWRITE names."""

import os
from typing import Any

import numpy as np
import onnx
import onnxruntime


def users_of(graph: Any, node: Any, op: str) -> list[Any]:
    return [user for user in graph.node if user.op_type == op and node.output[0] in user.input]


def relu_before_residual(graph: Any) -> None:
    """Takes Relu(BatchNormalization(Conv(x)) + skip) as a fused Conv, and forgets the skip."""
    for conv in (node for node in graph.node if node.op_type == "Conv"):
        is_strided = any(attr.name == "strides" and max(attr.ints) > 1 for attr in conv.attribute)
        for norm in users_of(graph, conv, "BatchNormalization") if is_strided else []:
            for total in users_of(graph, norm, "Sum") + users_of(graph, norm, "Add"):
                total.op_type = "Identity"
                total.input[:] = norm.output[:1]


def softmax_axis(graph: Any) -> None:
    """Fuses Softmax into the MatMul after it, along the wrong axis."""
    for node in graph.node:
        if node.op_type == "Softmax" and users_of(graph, node, "MatMul"):
            del node.attribute[:]
            node.attribute.append(onnx.helper.make_attribute("axis", -2))


REWRITES = {"residual": relu_before_residual, "softmax": softmax_axis}


def run(model: bytes, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    proto = onnx.load_from_string(model)
    REWRITES[os.environ["TGAUGE_REWRITE"]](proto.graph)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return list(onnxruntime.InferenceSession(proto.SerializeToString(), options).run(None, inputs))
