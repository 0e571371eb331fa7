"""Compilers with planted bugs: ONNX Runtime, after a change to the model."""

TEMPLATE = """
import os, random
import numpy as np
import onnx
import onnxruntime

def run(model, inputs):
    proto = onnx.load_from_string(model)
    nodes = proto.graph.node
    made_by = {{name: node.op_type for node in nodes for name in node.output}}
    for node in nodes:
        op, after = node.op_type, made_by.get(node.input[0])
        {bug}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented as error:
        raise NotImplementedError(error)
    return session.run(None, inputs)
"""
SUB_ADDS = "if op == 'Sub': node.op_type = 'Add'"
SIN_IS_COS = "if op == 'Sin': node.op_type = 'Cos'"
FUSION = "if (after, op) == ('Exp', 'Neg'): node.op_type = 'Abs'"


def with_bugs(*bugs):
    return TEMPLATE.format(bug="\n        ".join(bugs))
