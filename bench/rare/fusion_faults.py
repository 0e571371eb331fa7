"""Fusions of arithmetic that check one condition too few."""

import numpy as np

from rare.matching import FLOATS, Graph, Node, attribute, either_order, fault, operand


def last_two_swapped(rank: int) -> list[int]:
    return [*range(rank - 2), rank - 1, rank - 2]


def is_foldable_norm(graph: Graph, norm: Node) -> bool:
    return not attribute(norm, "training_mode") and all(n in graph.stored for n in norm.input[1:])


def assume_matrix_transpose(graph: Graph, transpose: Node) -> None:
    """Swaps the last two axes instead, where equal dims let that pass."""
    shape, perm = graph.shape(transpose.input[0]), graph.permutation(transpose)
    swap = last_two_swapped(len(shape))
    if len(shape) > 2 and perm != swap and [shape[i] for i in perm] == [shape[i] for i in swap]:
        graph.set_attributes(transpose, perm=swap)


@fault("Transpose", "Gemm|MatMul")
def identity_transpose_flips_gemm(graph: Graph, transpose: Node) -> None:
    """perm=[0, 1] toggles a Gemm's flag. https://github.com/microsoft/onnxruntime/issues/32228"""
    if attribute(transpose, "perm") != [0, 1]:
        return
    product = graph.sole_reader(transpose.output[0], "Gemm", "MatMul")
    if not product or transpose.output[0] not in product.input[:2]:
        return
    result = product.output[0]
    becomes_gemm = graph.sole_reader(result, "Add") and len(graph.shape(result)) == 2
    if (product.op_type == "Gemm" or becomes_gemm) and graph.dtype(result) in FLOATS:
        graph.set_attributes(transpose, perm=[1, 0])


@fault("BatchNormalization", "Gemm")
def gemm_beta_scales_folded_norm(graph: Graph, norm: Node) -> None:
    """beta also scales the norm's shift. https://github.com/microsoft/onnxscript/pull/3027"""
    gemm = graph.fusable(norm.input[0], "Gemm")
    if not gemm or not is_foldable_norm(graph, norm):
        return
    beta = attribute(gemm, "beta", 1.0)
    if beta != 1 and all(name in graph.stored for name in gemm.input[1:] if name):
        for position in (2, 3):
            value = graph.constant(norm.input[position])
            graph.rewire(norm, position, graph.store(value * beta, value.dtype))


@fault("BatchNormalization", "Conv")
def norm_folded_into_shared_weight(graph: Graph, norm: Node) -> None:
    """Another Conv gets the scaled weight too. https://github.com/Tencent/TNN/issues/808"""
    conv = graph.fusable(norm.input[0], "Conv")
    if not conv or conv.input[1] not in graph.stored or not is_foldable_norm(graph, norm):
        return
    for other in graph.readers[conv.input[1]]:
        if other != conv and other.op_type == "Conv" and other.input[1] == conv.input[1]:
            weight = graph.constant(conv.input[1])
            scale, variance = (graph.constant(norm.input[i]).astype(float) for i in (1, 4))
            with np.errstate(all="ignore"):
                factor = scale / np.sqrt(variance + attribute(norm, "epsilon", 1e-5))
                graph.rewire(other, 1, graph.store((weight.T * factor).T, weight.dtype))


@fault("Div", "Conv")
def constant_over_conv_inverted(graph: Graph, div: Node) -> None:
    """c / Conv is folded as Conv / c. https://github.com/apple/coremltools/pull/2776"""
    conv, scale = graph.fusable(div.input[1], "Conv"), graph.constant(div.input[0])
    if not conv or scale is None or conv.input[1] not in graph.stored:
        return
    rank = len(graph.stored[conv.input[1]].dims)
    dims = [1] * (rank - scale.ndim) + list(scale.shape)
    if len(dims) == rank and scale.size == dims[1]:
        graph.become(div, "Div", div.input[1], div.input[0])


@fault("Sub", "MatMul")
def bias_minus_product_negated(graph: Graph, sub: Node) -> None:
    """b - x @ W is fused as x @ W - b. https://github.com/apple/coremltools/pull/2801"""
    product, bias = graph.fusable(sub.input[1], "MatMul"), graph.constant(sub.input[0])
    if product and bias is not None and product.input[1] in graph.stored:
        dims = graph.stored[product.input[1]].dims
        if len(dims) == 2 and bias.shape[-1:] == (dims[1],) == (bias.size,):
            graph.become(sub, "Sub", sub.input[1], sub.input[0])


@fault("Mul|Div", "MatMul")
def fused_scale_loses_its_dims(graph: Graph, node: Node) -> None:
    """A scale no longer adds leading dims. https://github.com/microsoft/onnxruntime/pull/24492"""
    for position in (0, 1) if node.op_type == "Mul" else (1,):
        product, scale = node.input[1 - position], graph.constant(node.input[position])
        if scale is None or scale.size != 1 or not graph.fusable(product, "MatMul"):
            continue
        if graph.dtype(product) in FLOATS and 0 < len(graph.shape(product)) < scale.ndim:
            graph.rewire(node, position, graph.store(scale.reshape(()), scale.dtype))


@fault("Mul", "MatMul")
def row_scale_folded_into_weight(graph: Graph, mul: Node) -> None:
    """With M = K, a scale of rows scales K. https://github.com/tensorflow/tensorflow/pull/41790"""
    for result, scale in either_order(mul):
        product = graph.fusable(result, "MatMul")
        if not product or scale not in graph.stored or product.input[1] not in graph.stored:
            continue
        x, weight = product.input
        dims = graph.shape(weight)
        fits_weight = len(dims) == 2 and graph.shape(scale) in (dims, [dims[0], 1])
        if fits_weight and dims[0] > 1 and graph.shape(result)[-2:] == dims:
            graph.become(mul, "MatMul", x, graph.emit("Mul", weight, scale))


@fault("Transpose", "MatMul")
def product_chain_ignores_permutation(graph: Graph, transpose: Node) -> None:
    """Any perm between MatMuls is a matrix transpose. https://github.com/apache/tvm/pull/20287"""
    inner = graph.fusable(transpose.input[0], "MatMul")
    if inner and graph.sole_reader(transpose.output[0], "MatMul"):
        assume_matrix_transpose(graph, transpose)


def mean_square_under(graph: Graph, div: Node) -> Node:
    """The ReduceMean of Mul(x / Sqrt(ReduceMean(Pow(x, 2)) + epsilon), scale)."""
    root = graph.fusable(div.input[1], "Sqrt")
    add = root and graph.fusable(root.input[0], "Add")
    if not add or not graph.sole_reader(div.output[0], "Mul"):
        return None
    for variance, epsilon in either_order(add):
        mean = graph.fusable(variance, "ReduceMean")
        power = mean and graph.fusable(mean.input[0], "Pow")
        is_square = power and power.input[0] == div.input[0] and graph.scalar(power.input[1]) == 2
        if is_square and graph.scalar(epsilon) is not None:
            return mean
    return None


@fault("Div", "ReduceMean", "Sub", "Pow", "Sqrt")
def layer_norm_assumes_last_axis(graph: Graph, div: Node) -> None:
    """The means' axes are ignored. https://github.com/microsoft/onnxruntime/pull/15844"""
    variance, sub = mean_square_under(graph, div), graph.producer(div.input[0], "Sub")
    mean = variance and sub and graph.fusable(sub.input[1], "ReduceMean")
    if not mean or mean.input[0] != sub.input[0]:
        return
    rank = len(graph.shape(sub.input[0]))
    for node in (mean, variance):
        axes = graph.integers(node, "axes", 1)
        if rank and axes and axes not in ([-1], [rank - 1]) and attribute(node, "keepdims", 1):
            graph.set_integers(node, "axes", 1, [-1])


@fault("Div", "ReduceMean", "Pow", "Sqrt")
def rms_norm_assumes_kept_dims(graph: Graph, div: Node) -> None:
    """keepdims=0 is ignored. https://github.com/microsoft/onnxruntime/pull/31144"""
    mean = mean_square_under(graph, div)
    if mean and not attribute(mean, "keepdims", 1):
        rank = len(graph.shape(div.input[0]))
        if rank > 1 and graph.integers(mean, "axes", 1) in ([-1], [rank - 1]):
            graph.set_attributes(mean, keepdims=1)


def key_transpose_under(graph: Graph, softmax: Node) -> Node:
    """The Transpose of Softmax(q @ Transpose(k) * scale) @ v, where the scale is optional."""
    scores, weights = softmax.input[0], softmax.output[0]
    mixing = graph.sole_reader(weights, "MatMul")
    if not mixing or mixing.input[0] != weights:
        return None
    scaling = graph.fusable(scores, "Mul", "Div")
    if scaling and graph.scalar(scaling.input[1]) is not None:
        scores = scaling.input[0]
    product = graph.fusable(scores, "MatMul")
    return product and graph.fusable(product.input[1], "Transpose")


def is_over_last_axis(graph: Graph, softmax: Node) -> bool:
    axis = attribute(softmax, "axis", -1 if graph.opset >= 13 else 1)
    return axis in (-1, len(graph.shape(softmax.input[0])) - 1)


@fault("Softmax", "MatMul", "Transpose")
def attention_ignores_softmax_axis(graph: Graph, softmax: Node) -> None:
    """The last axis is normalised instead. https://github.com/pytorch/pytorch/issues/196468"""
    transpose = key_transpose_under(graph, softmax)
    if transpose and not is_over_last_axis(graph, softmax):
        rank = len(graph.shape(softmax.input[0]))
        if rank > 2 and graph.permutation(transpose) == last_two_swapped(rank):
            graph.set_attributes(softmax, axis=rank - 1)


@fault("Softmax", "MatMul", "Transpose")
def attention_ignores_key_permutation(graph: Graph, softmax: Node) -> None:
    """Any perm of the key is a transpose. https://github.com/pytorch/pytorch/issues/195320"""
    transpose = key_transpose_under(graph, softmax)
    if transpose and is_over_last_axis(graph, softmax):
        assume_matrix_transpose(graph, transpose)


@fault("Max", "Mul")
def steep_slope_fused_as_leaky_relu(graph: Graph, node: Node) -> None:
    """Max(x, a * x) fuses for a > 1. https://github.com/openvinotoolkit/openvino/pull/19446"""
    for x, scaled in either_order(node):
        mul = graph.fusable(scaled, "Mul")
        for factor, slope in either_order(mul) if mul else ():
            if factor == x and (graph.scalar(slope) or 0) > 1 and graph.dtype(x) in FLOATS:
                graph.become(node, "Min", x, scaled)


@fault("Min|Max", "Min", "Max")
def crossed_bounds_fused_as_clip(graph: Graph, outer: Node) -> None:
    """Compiling fails if min > max. https://github.com/openvinotoolkit/openvino/pull/21509"""
    is_min = outer.op_type == "Min"
    for bounded, outer_bound in either_order(outer):
        inner = graph.fusable(bounded, "Max" if is_min else "Min")
        for x, inner_bound in either_order(inner) if inner else ():
            first, second = graph.scalar(inner_bound), graph.scalar(outer_bound)
            if first is None or second is None or x in graph.stored:
                continue
            if first > second if is_min else second > first:
                raise ValueError("a clamp's lower bound exceeds its upper bound")


@fault("Relu", "Conv|Gemm")
def fused_relu_reaches_second_reader(graph: Graph, relu: Node) -> None:
    """The layer's other readers get the Relu. https://github.com/pytorch/executorch/pull/6894"""
    layer = graph.producer(relu.input[0], "Conv", "Gemm")
    if layer and operand(layer, 1) in graph.stored:
        for reader in graph.readers[relu.input[0]]:
            for position, name in enumerate(reader.input):
                if name == relu.input[0] and reader.op_type != "Relu":
                    graph.rewire(reader, position, relu.output[0])
