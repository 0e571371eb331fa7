"""An adapter: ONNX Runtime with the fault that $TGAUGE_FAULT names, or with none."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

VERSION = onnxruntime.__version__
MAY_FORK = True
DECLINED = re.compile(r"NOT_IMPLEMENTED|support|not implemented|not a registered|is invalid", re.I)

Inputs = dict[str, np.ndarray]
Run = Callable[[Inputs], list[np.ndarray]]
Rewrite = Callable[[Any], None]


def bodies(owner: Any) -> Iterator[Any]:
    """A graph or a function, and then its subgraphs."""
    yield owner
    for node in owner.node:
        for attr in node.attribute:
            if attr.HasField("g"):
                yield from bodies(attr.g)


def each(model: Any, op: str) -> list[tuple[Any, Any]]:
    owners = [body for top in [model.graph, *model.functions] for body in bodies(top)]
    return [(owner, node) for owner in owners for node in owner.node if node.op_type == op]


def ignoring(op: str, name: str) -> Rewrite:
    def rewrite(model: Any) -> None:
        for _, node in each(model, op):
            for attr in [attr for attr in node.attribute if attr.name == name]:
                node.attribute.remove(attr)

    return rewrite


def dropping(op: str, operand: int) -> Rewrite:
    def rewrite(model: Any) -> None:
        for _, node in each(model, op):
            if operand < len(node.input):
                node.input[operand] = ""

    return rewrite


def changing_constant(op: str, operand: int, change: Callable[[Any, Any], None]) -> Rewrite:
    def rewrite(model: Any) -> None:
        stored = {tensor.name: tensor for tensor in model.graph.initializer}
        for _, node in each(model, op):
            if node.input[operand] in stored:
                change(node, stored[node.input[operand]])

    return rewrite


def swap_nibbles(_: Any, tensor: Any) -> None:
    if tensor.data_type in (onnx.TensorProto.INT4, onnx.TensorProto.UINT4):
        tensor.raw_data = bytes(byte >> 4 | byte % 16 << 4 for byte in tensor.raw_data)


def reverse_blocks(node: Any, tensor: Any) -> None:
    if any(attr.name == "block_size" for attr in node.attribute):
        tensor.raw_data = np.flip(numpy_helper.to_array(tensor)).tobytes()


def loop_runs_once(model: Any) -> None:
    for owner, loop in each(model, "Loop"):
        one, least = (f"{loop.output[0]} {name}" for name in ("one", "least"))
        place = list(owner.node).index(loop)
        owner.node.insert(place, helper.make_node("Max", [loop.input[0], one], [least]))
        owner.node.insert(place, helper.make_node("Constant", [], [one], value_int=1))
        loop.input[0] = least


def inner_branches_swapped(model: Any) -> None:
    for owner, node in each(model, "If"):
        if owner.name != model.graph.name:
            first, second = node.attribute
            first.name, second.name = second.name, first.name


def function_keeps_first_attributes(model: Any) -> None:
    for function in model.functions:
        calls = [node for _, node in each(model, function.name)]
        for call in calls[1:]:
            del call.attribute[:]
            call.attribute.extend(calls[0].attribute)


def non_zero_from_the_back(model: Any) -> None:
    for owner, node in each(model, "NonZero"):
        result, node.output[0] = node.output[0], node.output[0] + " found"
        numbers = {"-1": -1, "start": -(2**40), "axis": 1}
        names = [f"{result} {name}" for name in ("-1", "start", "axis", "-1")]
        place = list(owner.node).index(node) + 1
        owner.node.insert(place, helper.make_node("Slice", [node.output[0], *names], [result]))
        for name, number in numbers.items():
            made = helper.make_node("Constant", [], [f"{result} {name}"], value_ints=[number])
            owner.node.insert(place, made)


def shapes_of(inputs: Inputs) -> list[tuple[int, ...]]:
    return [array.shape for array in inputs.values()]


def answers_kept_by_shape(_: Any, run: Run) -> Run:
    kept: dict[str, list[np.ndarray]] = {}
    return lambda inputs: kept.setdefault(str(shapes_of(inputs)), run(inputs))


def guarded(is_broken: Callable[[dict[str, int], dict[str, int]], bool]) -> Any:
    """A compiler that specialises on the first run's sizes, and whose guard is incomplete."""

    def wrap(model: Any, run: Run) -> Run:
        history = []

        def checked(inputs: Inputs) -> list[np.ndarray]:
            history.append(
                {
                    dim.dim_param: size
                    for value in model.graph.input
                    for dim, size in zip(
                        value.type.tensor_type.shape.dim, inputs[value.name].shape, strict=True
                    )
                    if dim.dim_param
                }
            )
            outputs = run(inputs)
            return [np.flip(y) for y in outputs] if is_broken(history[0], history[-1]) else outputs

        return checked

    return wrap


REWRITES: dict[str, Rewrite] = {
    "non-zero-from-the-back": non_zero_from_the_back,
    "unique-always-sorts": ignoring("Unique", "sorted"),
    "compress-ignores-axis": ignoring("Compress", "axis"),
    "loop-runs-once": loop_runs_once,
    "inner-branches-swapped": inner_branches_swapped,
    "scan-ignores-direction": ignoring("Scan", "scan_output_directions"),
    "function-keeps-first-attributes": function_keeps_first_attributes,
    "attention-is-not-causal": ignoring("Attention", "is_causal"),
    "grid-ignores-corners": ignoring("GridSample", "align_corners"),
    "gru-resets-first": ignoring("GRU", "linear_before_reset"),
    "skip-norm-drops-bias": dropping("SkipLayerNormalization", 4),
    "multi-head-drops-mask": dropping("MultiHeadAttention", 4),
    "n-bits-drops-zero-points": dropping("MatMulNBits", 3),
    "cast-always-saturates": ignoring("Cast", "saturate"),
    "nibbles-swapped": changing_constant("DequantizeLinear", 0, swap_nibbles),
    "blocks-reversed": changing_constant("DequantizeLinear", 1, reverse_blocks),
}
WRAPPERS = {
    "answers-kept-by-shape": answers_kept_by_shape,
    "size-of-one-assumed": guarded(
        lambda first, now: any(first[label] == 1 < size for label, size in now.items())
    ),
    "equal-labels-merged": guarded(
        lambda first, now: len(set(first.values())) < len(set(now.values()))
    ),
}
FAULTS = [*WRAPPERS, *REWRITES]


def declining(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        if DECLINED.search(str(error)):
            raise NotImplementedError(str(error)) from None
        raise


def compile_unoptimised(data: bytes) -> Run:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = declining(onnxruntime.InferenceSession, data, options)
    ends = session.get_inputs() + session.get_outputs()
    if any(re.search(r"bfloat16|float[48]e|int[24]\b", value.type) for value in ends):
        raise NotImplementedError("numpy lacks this dtype")

    def run(inputs: Inputs) -> list[np.ndarray]:
        return list(declining(session.run, None, inputs))

    return run


def compile(data: bytes) -> Run:
    model, fault = onnx.load_from_string(data), os.environ.get("TGAUGE_FAULT")
    if fault in REWRITES:
        REWRITES[fault](model)
    run = compile_unoptimised(model.SerializeToString())
    return WRAPPERS[fault](model, run) if fault in WRAPPERS else run
