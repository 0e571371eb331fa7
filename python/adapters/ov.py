"""OpenVINO, through its ONNX front end. The option is the device, which is CPU by default."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from peers.support import Inputs, Run, chosen, declining, importing, isolate

isolate()
# Importing the model converter, which OpenVINO does if it can, sends telemetry.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]

with importing("openvino", "openvino ml_dtypes"):
    import ml_dtypes
    import openvino as ov

VERSION = ov.get_version()
CORE = ov.Core()
SETTINGS = {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"}
CPU_SETTINGS = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}

# OpenVINO takes these dtypes, but by design computes in f32 or i32 instead.
STOOD_IN_FOR = {"f64", "i64", "u64", "u32"}
BYTES = (ov.Type.boolean, ov.Type.i8, ov.Type.u8, ov.Type.dynamic)
FINDING_OPS = ("TopK", "NonZero", "Unique", "NonMaxSuppression")
INDEXING_OPS = ("Gather", "Scatter")
MOVING_OPS = {"Broadcast", "Gather", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"}
NO_REASON = re.compile("Exception from|Summary:|-- Conversion is failed")

device = "CPU"


def configure(options: str) -> None:
    global device
    device = chosen(options, CORE.available_devices)


def is_never_computed_on(value: Any) -> bool:
    """Whether it only serves as an index or is converted, as tokens and their masks are."""

    def is_harmless(use: Any) -> bool:
        op = use.get_node()
        kind, is_data = op.get_type_name(), use.get_index() == 0
        if kind == "Loop" and is_data:  # The number of trips.
            return True
        if kind == "ShapeOf" or (kind.startswith(INDEXING_OPS) and use.get_index() == 1):
            return True
        if value.get_element_type() != ov.Type.i64 or not is_data:
            return False
        if kind == "Convert" and op.get_element_type().to_string() not in STOOD_IN_FOR:
            return True
        return (kind in MOVING_OPS or kind == "Convert") and is_never_computed_on(op.output(0))

    return all(map(is_harmless, value.get_target_inputs()))


def refuse_narrowed_data(graph: Any) -> None:
    """Indices and shapes fit in i32, so only what comes from the inputs' elements counts."""
    data = set()
    finds_indices = any(op.get_type_name() in FINDING_OPS for op in graph.get_ops())
    for output in graph.outputs:
        dtype = output.get_element_type().to_string()
        if dtype in STOOD_IN_FOR and not (dtype == "i64" and finds_indices):
            raise NotImplementedError(f"OpenVINO computes {dtype} in a narrower dtype")
    for op in graph.get_ordered_ops():
        kind = op.get_type_name()
        is_fed = any(value.get_node().get_name() in data for value in op.input_values())
        if kind != "Parameter" and (not is_fed or kind in ("ShapeOf", *FINDING_OPS)):
            continue
        data.add(op.get_name())
        for value in op.outputs():
            dtype = value.get_element_type().to_string()
            if dtype in STOOD_IN_FOR and not is_never_computed_on(value):
                raise NotImplementedError(f"OpenVINO computes {dtype} in a narrower dtype")


@contextmanager
def reason_first() -> Iterator[None]:
    """The first line of an error tells failures apart, and OpenVINO's only says where it passed."""
    try:
        yield
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line and not NO_REASON.match(line)]
        raise RuntimeError("\n".join([*lines[-1:], str(error)])) from None


def imported(model: bytes) -> Any:
    with declining("No conversion rule", "OpConversionFailure"), reason_first():
        graph = CORE.read_model(model)
    refuse_narrowed_data(graph)
    return graph


def probe(model: bytes) -> None:
    imported(model)


def to_tensor(array: np.ndarray) -> Any:
    if array.dtype != ml_dtypes.bfloat16:
        return ov.Tensor(array)
    tensor = ov.Tensor(ov.Type.bf16, array.shape)
    tensor.data[...] = array.view(tensor.data.dtype)
    return tensor


def to_array(tensor: Any) -> np.ndarray:
    array = np.array(tensor.data)
    return array.view(ml_dtypes.bfloat16) if tensor.element_type == ov.Type.bf16 else array


def in_port_order(ports: list[Any], inputs: Inputs) -> list[np.ndarray]:
    """The importer drops an input that nothing uses, and renames one that it passes straight on."""
    names = [port.names & inputs.keys() for port in ports]
    if all(names):
        return [inputs[min(each)] for each in names]
    if len(ports) != len(inputs):
        raise NotImplementedError("OpenVINO both dropped and renamed inputs, so none can be placed")
    return list(inputs.values())


def compile(model: bytes) -> Run:
    graph = imported(model)
    if any(
        port.element_type.bitwidth <= 8 and port.element_type not in BYTES
        for port in graph.inputs + graph.outputs
    ):
        raise NotImplementedError("this adapter can't pass narrow dtypes to or from OpenVINO")
    with declining(), reason_first():
        compiled = CORE.compile_model(
            graph, device, SETTINGS | (CPU_SETTINGS if device == "CPU" else {})
        )

    def run(inputs: Inputs) -> list[np.ndarray]:
        for array in inputs.values():
            if array.dtype == np.int64 and (array != array.astype(np.int32)).any():
                raise NotImplementedError("OpenVINO computes i64 in a narrower dtype")
        request = compiled.create_infer_request()
        for port, array in zip(
            compiled.inputs, in_port_order(compiled.inputs, inputs), strict=True
        ):
            request.set_tensor(port, to_tensor(array))
        with declining(), reason_first():
            request.infer()
        return [to_array(tensor) for tensor in request.output_tensors]

    return run


def script_calls(model: str) -> tuple[str, str]:
    calls = f"""
core = openvino.Core()
settings = {SETTINGS}
compiled = core.compile_model(core.read_model(model.SerializeToString()), {device!r}, settings)
outputs = compiled(list(inputs.values())).to_tuple()
"""
    return "import openvino", calls
