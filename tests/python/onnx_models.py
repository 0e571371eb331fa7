"""Small ONNX models with their inputs and expected outputs, written as a user would have them."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def f32(*values):
    return np.array(values, np.float32)


def i64(*values):
    return np.array(values, np.int64)


def node(op, operands, *results, **attrs):
    return helper.make_node(op, operands, results, **attrs)


def declared(name, array):
    code = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, code, array.shape)


def parsed(text, path, **weights):
    """Saves a graph in ONNX's text syntax as a model, and returns its path."""
    domains = ', "ai.onnx.ml": 3' if "ai.onnx.ml" in text else ""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 18{domains}]>{text}')
    model.graph.initializer.extend(numpy_helper.from_array(w, n) for n, w in weights.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
    return path


class Model:
    """`inputs` and `outputs` map names to arrays, which give the declared types too."""

    def __init__(self, nodes, inputs, outputs, opset=13, initializers=()):
        self.inputs = inputs
        self.outputs = outputs
        graph = helper.make_graph(
            nodes,
            "test",
            [declared(*entry) for entry in inputs.items()],
            [declared(*entry) for entry in outputs.items()],
            initializers,
        )
        self.proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])

    def write(self, folder, data_set=0):
        """Writes an ONNX test folder, whose tensors have no names, and returns its path."""
        data = folder / f"test_data_set_{data_set}"
        data.mkdir(parents=True, exist_ok=True)
        (folder / "model.onnx").write_bytes(self.proto.SerializeToString())
        for kind, arrays in [("input", self.inputs), ("output", self.outputs)]:
            for position, array in enumerate(arrays.values()):
                tensor = numpy_helper.from_array(np.asarray(array))
                (data / f"{kind}_{position}.pb").write_bytes(tensor.SerializeToString())
        return folder

    def write_with_npz(self, folder):
        """Writes the model beside two .npz files, and returns the arguments that name all three."""
        model, inputs, outputs = (
            folder / name for name in ["model.onnx", "inputs.npz", "outputs.npz"]
        )
        model.write_bytes(self.proto.SerializeToString())
        np.savez(inputs, **self.inputs)
        np.savez(outputs, **self.outputs)
        return model, "--inputs", inputs, "--outputs", outputs
