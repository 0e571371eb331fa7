"""An adapter: ONNX Runtime after the wrong rewrite that $TGAUGE_REWRITE names.

Each rewrite looks for its pattern as an optimiser would, so it also fires in a part of a model.
"scaled:FACTOR:WEIGHTS" makes the layer that has those weights wrong by a factor.
"""

import os
from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

LARGE = 40


class Model:
    def __init__(self, data: bytes) -> None:
        self.proto = onnx.load_from_string(data)
        self.graph = self.proto.graph
        self.nodes = list(self.graph.node)
        self.stored = {tensor.name: tensor for tensor in self.graph.initializer}
        self.stored |= {n.output[0]: n.attribute[0].t for n in self.each("Constant")}
        self.added = 0

    def each(self, op: str) -> list[Any]:
        return [node for node in self.nodes if node.op_type == op]

    def chains(self, *ops: str) -> Iterator[list[Any]]:
        """Nodes of these ops, each of which takes the result of the one before."""
        if len(ops) == 1:
            yield from ([node] for node in self.each(ops[0]))
            return
        for chain in self.chains(*ops[:-1]):
            for user in self.each(ops[-1]):
                if chain[-1].output[0] in user.input:
                    yield [*chain, user]

    def shape(self, node: Any, operand: int = 1) -> tuple[int, ...] | None:
        tensor = self.stored.get(node.input[operand]) if operand < len(node.input) else None
        return None if tensor is None else tuple(tensor.dims)

    def with_weights(self, op: str) -> list[tuple[Any, tuple[int, ...]]]:
        return [(node, shape) for node in self.each(op) if (shape := self.shape(node))]

    def value(self, node: Any, operand: int = 1) -> np.ndarray:
        return np.array(numpy_helper.to_array(self.stored[node.input[operand]]))

    def name(self) -> str:
        self.added += 1
        return f"rewritten {self.added}"

    def constant(self, value: Any, dtype: Any = np.float32) -> str:
        name = self.name()
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def change(self, node: Any, change: Callable[[np.ndarray], Any], operand: int = 1) -> None:
        old = self.value(node, operand)
        node.input[operand] = self.constant(change(old), old.dtype)

    def append(self, node: Any, op: str, *operands: str, **attrs: Any) -> Any:
        """Puts a node between this one and its users."""
        result, node.output[0] = node.output[0], self.name()
        added = helper.make_node(op, [node.output[0], *operands], [result], **attrs)
        self.nodes.insert(self.nodes.index(node) + 1, added)
        return added

    def has_symbolic_dims(self) -> bool:
        shapes = (value.type.tensor_type.shape for value in self.graph.input)
        return any(dim.dim_param for shape in shapes for dim in shape.dim)

    def serialised(self) -> bytes:
        graph = helper.make_graph(self.nodes, "", [], [])
        del self.graph.node[:]
        self.graph.node.extend(graph.node)
        return bytes(self.proto.SerializeToString())


def pass_through(node: Any, operand: str) -> None:
    node.op_type = "Identity"
    node.input[:] = [operand]
    del node.attribute[:]


def attribute(node: Any, name: str) -> Any:
    return next((attr for attr in node.attribute if attr.name == name), onnx.AttributeProto())


Rewrite = Callable[[Model], None]
# For each: the network that it is planted in, and the rewrite.
REWRITES: dict[str, tuple[str, Rewrite]] = {}


def planted_in(network: str) -> Callable[[Rewrite], Rewrite]:
    def register(rewrite: Rewrite) -> Rewrite:
        REWRITES[rewrite.__name__.replace("_", "-")] = (network, rewrite)
        return rewrite

    return register


@planted_in("minilm")
def mask_dropped_by_fusion(model: Model) -> None:
    for _, scale, mask, _, _ in model.chains("MatMul", "Div", "Add", "Softmax", "MatMul"):
        pass_through(mask, scale.output[0])


@planted_in("minilm")
def weights_of_another_layer(model: Model) -> None:
    """A cache of packed weights, whose key leaves out too much."""
    wide = [node for node, shape in model.with_weights("MatMul") if shape[-1] > 2 * shape[0]]
    if len(wide) > 1 and model.shape(wide[-1]) == model.shape(wide[-2]):
        wide[-1].input[1] = wide[-2].input[1]


@planted_in("minilm")
def softmax_for_symbolic_dims(model: Model) -> None:
    for node in model.each("Softmax") if model.has_symbolic_dims() else []:
        model.append(node, "Mul", model.constant(0.99))


@planted_in("minilm")
def large_model_gives_zeros(model: Model) -> None:
    if len(model.nodes) >= LARGE and model.each("MatMul"):
        model.append(model.each("MatMul")[-1], "Mul", model.constant(0))


@planted_in("minilm")
def large_model_gives_nan(model: Model) -> None:
    if len(model.nodes) >= LARGE and model.each("Div"):
        model.append(model.each("Div")[-1], "Mul", model.constant(np.nan))


@planted_in("minilm")
def softmax_along_wrong_axis(model: Model) -> None:
    for softmax, _ in model.chains("Softmax", "MatMul"):
        attribute(softmax, "axis").i = 2


@planted_in("minilm")
def gelu_by_tanh(model: Model) -> None:
    for _, erf, _ in model.chains("Div", "Erf", "Add"):
        erf.op_type = "Mul"
        erf.input.append(model.constant(1.2))
        model.append(erf, "Tanh")


@planted_in("minilm")
def default_epsilon(model: Model) -> None:
    for _, total, _ in model.chains("ReduceMean", "Add", "Sqrt"):
        if model.shape(total) is not None:
            model.change(total, lambda _: 1e-5)


@planted_in("minilm")
def unbiased_variance(model: Model) -> None:
    for _, _, mean in list(model.chains("Sub", "Pow", "ReduceMean"))[-1:]:
        model.append(mean, "Mul", model.constant(384 / 383))


@planted_in("minilm")
def attention_scale_in_halves(model: Model) -> None:
    for _, scale in model.chains("MatMul", "Div"):
        if model.shape(scale) is not None:
            model.change(scale, lambda old: old.astype(np.float16))


@planted_in("minilm")
def bias_lost_beside_residual(model: Model) -> None:
    for product, bias, _ in list(model.chains("MatMul", "Add", "Add"))[:1]:
        pass_through(bias, product.output[0])


@planted_in("minilm")
def weights_packed_as_bf16(model: Model) -> None:
    for node in [node for node, shape in model.with_weights("MatMul") if shape[0] > 1024][:1]:
        model.change(node, lambda old: old.astype(ml_dtypes.bfloat16))


@planted_in("minilm")
def last_term_of_long_dot_lost(model: Model) -> None:
    for node in [node for node, shape in model.with_weights("MatMul") if shape[0] > 1024][-1:]:
        model.change(node, lambda old: np.concatenate([old[:-1], 0 * old[-1:]]))


@planted_in("minilm")
def one_column_of_last_tile(model: Model) -> None:
    for node in [node for node, shape in model.with_weights("MatMul") if shape[-1] > 1024][-1:]:
        model.change(node, lambda old: np.concatenate([old[:, :-1], old[:, -2:-1]], 1))


@planted_in("minilm")
def square_weights_transposed(model: Model) -> None:
    for node in [node for node, shape in model.with_weights("MatMul") if len(set(shape)) == 1][:1]:
        model.change(node, np.transpose)


@planted_in("minilm")
def index_in_fourteen_bits(model: Model) -> None:
    for node in model.each("Gather"):
        if (model.shape(node, 0) or (0,))[0] > 2**14:
            model.change(node, lambda old: old[np.arange(len(old)) % 2**14], 0)


@planted_in("minilm")
def probabilities_in_fixed_point(model: Model) -> None:
    for softmax, _ in model.chains("Softmax", "MatMul"):
        steps = model.append(model.append(softmax, "Mul", model.constant(2**15)), "Round")
        model.append(steps, "Mul", model.constant(2**-15))


@planted_in("resnet50")
def residual_lost_after_projection(model: Model) -> None:
    for conv, total, _ in model.chains("Conv", "Add", "Relu"):
        if max(attribute(conv, "strides").ints, default=1) > 1:
            pass_through(total, conv.output[0])


@planted_in("resnet50")
def relu_before_residual(model: Model) -> None:
    for conv, _, _ in list(model.chains("Conv", "Add", "Relu"))[-1:]:
        model.append(conv, "Relu")


@planted_in("resnet50")
def strided_pads_at_the_end(model: Model) -> None:
    for conv in model.each("Conv"):
        if list(attribute(conv, "pads").ints) == [1] * 4 and 2 in attribute(conv, "strides").ints:
            attribute(conv, "pads").ints[:] = [0, 0, 2, 2]


@planted_in("resnet50")
def average_miscounts(model: Model) -> None:
    for pool in model.each("GlobalAveragePool"):
        model.append(pool, "Mul", model.constant(1.0005))


@planted_in("resnet50")
def wide_kernel_flipped(model: Model) -> None:
    for conv, shape in model.with_weights("Conv"):
        if shape[1] >= 512 and shape[-1] == 3:
            model.change(conv, lambda old: old[..., ::-1])


@planted_in("resnet50")
def fused_relu_is_relu6(model: Model) -> None:
    for _, relu in model.chains("Conv", "Relu"):
        model.append(relu, "Min", model.constant(6))


@planted_in("distilgpt2")
def cache_appended_in_front(model: Model) -> None:
    for _, join in list(model.chains("Transpose", "Concat"))[-1:]:
        join.input.reverse()


@planted_in("distilgpt2")
def cube_is_square(model: Model) -> None:
    for power, _ in list(model.chains("Pow", "Mul"))[-1:]:
        if model.shape(power) is not None:
            model.change(power, lambda old: np.minimum(old, 2))


def scale_layer(model: Model, factor: float, weights: str) -> None:
    for node in [node for node in model.nodes if weights in node.input[1:2]]:
        if node.op_type == "MatMulInteger":
            for cast in [one for one in model.each("Cast") if one.input[0] == node.output[0]]:
                model.append(cast, "Mul", model.constant(factor))
        elif model.value(node).dtype == np.float16:
            model.append(node, "Mul", model.constant(factor, np.float16))
        else:
            model.change(node, lambda old: old.astype(np.float64) * factor)


def run(model: bytes, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    changed, (name, *arguments) = Model(model), os.environ["TGAUGE_REWRITE"].split(":", 2)
    if name == "scaled":
        scale_layer(changed, float(arguments[0]), arguments[1])
    else:
        REWRITES[name][1](changed)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.x64quantprecision", "1")
    return list(onnxruntime.InferenceSession(changed.serialised(), options).run(None, inputs))
