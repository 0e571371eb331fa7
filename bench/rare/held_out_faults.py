"""Held-out faults: graph rewrites first, then quantised ones, then those in one kernel.

Don't read these while working on the generator, or they no longer measure it. Where a report ends
in a wrong shape or a failure to compile, the fault keeps the shape and gives wrong values.
"""

import numpy as np
from onnx import TensorProto, helper

from rare.matching import FLOATS, Graph, Node, attribute, either_order, fault, operand
from rare.movement_faults import axis_of, constant_padding

REDUCTIONS = "ReduceSum|ReduceMean|ReduceProd|ReduceMax|ReduceMin"


def store_like(graph: Graph, value: object, name: str) -> str:
    return graph.store(value, helper.tensor_dtype_to_np_dtype(graph.dtype(name)))


def strided_range(graph: Graph, node: Node, axis: int) -> range | None:
    """The indices of a Slice that cuts only this axis, with a step above 1."""
    if not node or not (shape := graph.shape(node.input[0])):
        return None
    names = ("starts", "ends", "axes", "steps")
    starts, ends, axes, steps = (graph.integers(node, name, i) for i, name in enumerate(names, 1))
    if not starts or not ends or not steps or len(steps) > 1 or steps[0] < 2 or axes is None:
        return None
    is_on_axis = (axes[0] % len(shape) if axes else 0) == axis
    return range(shape[axis])[starts[0] : ends[0] : steps[0]] if is_on_axis else None


@fault("Concat", "Slice")
def strided_slices_joined_out_of_step(graph: Graph, concat: Node) -> None:
    """Slices merge if their bounds meet. https://github.com/EnzymeAD/Enzyme-JAX/pull/3225"""
    slices = [graph.producer(name, "Slice") for name in concat.input]
    if sum(map(bool, slices)) < 2 or (axis := axis_of(graph, concat)) is None:
        return
    for position in range(1, len(slices)):
        left, right = slices[position - 1 : position + 1]
        first, second = (strided_range(graph, node, axis) for node in (left, right))
        if not first or not second or left.input[0] != right.input[0]:
            continue
        following, last = first[-1] + first.step, graph.shape(left.input[0])[axis] - 1
        if first.step == second.step and first.stop == second.start != following:
            read = (min(following + i * first.step, last) for i in range(len(second)))
            graph.rewire(concat, position, graph.take(left.input[0], axis, read))


@fault(REDUCTIONS, "Transpose")
def kept_axes_matched_by_size(graph: Graph, node: Node) -> None:
    """Kept axes of one size aren't permuted. https://github.com/EnzymeAD/Enzyme-JAX/pull/640"""
    transpose, axes = graph.fusable(node.input[0], "Transpose"), graph.integers(node, "axes", 1)
    if not transpose or not axes or not (shape := graph.shape(transpose.input[0])):
        return
    perm, reduced = graph.permutation(transpose), {axis % len(shape) for axis in axes}
    kept = [i for i in range(len(shape)) if i not in reduced and shape[perm[i]] > 1]
    unmatched, matched = sorted(perm[i] for i in kept), list(perm)
    for i in kept:
        matched[i] = next(axis for axis in unmatched if shape[axis] == shape[perm[i]])
        unmatched.remove(matched[i])
    if matched != perm:
        graph.set_attributes(transpose, perm=matched)


@fault(REDUCTIONS)
def reductions_merged_without_shift(graph: Graph, outer: Node) -> None:
    """Dropped axes aren't counted. https://github.com/openvinotoolkit/openvino/pull/31841"""
    inner = graph.fusable(outer.input[0], outer.op_type)
    if not inner or attribute(inner, "keepdims", 1) or attribute(outer, "keepdims", 1):
        return
    first, second = (graph.integers(node, "axes", 1) for node in (inner, outer))
    if not first or not second or not (shape := graph.shape(inner.input[0])):
        return
    rank = len(shape)
    between = sorted(set(range(rank)) - {axis % rank for axis in first})
    if not between:
        return
    right = [axis for i, axis in enumerate(between) if i not in {a % len(between) for a in second}]
    wrong = [axis for axis in between if axis not in {a % rank for a in second}]
    if wrong != right and [shape[i] for i in wrong] == [shape[i] for i in right]:
        graph.rewire(outer, 0, inner.input[0])
        graph.set_integers(outer, "axes", 1, [i for i in range(rank) if i not in wrong])


@fault("Conv", "Pad")
def fused_pad_loses_top(graph: Graph, conv: Node) -> None:
    """Uneven pads lose a top that equals the left. https://github.com/Tencent/ncnn/pull/6661"""
    pad = graph.fusable(conv.input[0], "Pad")
    padding = constant_padding(graph, pad)
    if not padding or attribute(conv, "auto_pad", "NOTSET") != "NOTSET":
        return
    pads, value = padding
    spatial = pads[2:4] + pads[6:]
    if len(pads) != 8 or value != 0 or min(pads) < 0 or sum(spatial) != sum(pads) or not pads[2]:
        return
    own = attribute(conv, "pads", [0] * 4)
    top, left, bottom, right = (a + b for a, b in zip(own, spatial, strict=True))
    if top == left and (top, left) != (bottom, right):
        graph.rewire(conv, 0, pad.input[0])
        graph.set_attributes(conv, pads=[own[0], left, bottom + pads[2], right])


@fault("Add", "Gemm")
def idle_beta_scales_fused_addend(graph: Graph, add: Node) -> None:
    """The addend becomes C under the old beta. https://github.com/onnx/onnx-mlir/pull/1924"""
    for position in (0, 1):
        result, addend = add.input[position], add.input[1 - position]
        gemm = graph.fusable(result, "Gemm")
        if not gemm or operand(gemm, 2) or result == addend or graph.dtype(result) not in FLOATS:
            continue
        beta, shape = attribute(gemm, "beta", 1.0), graph.shape(result)
        if beta != 1 and shape and shape == graph.shape(add.output[0]):
            scaled = graph.emit("Mul", addend, store_like(graph, beta, result))
            graph.rewire(add, 1 - position, scaled)
            return


@fault("ArgMin|ArgMax", "Relu|Floor|Ceil|Round|Sign")
def arg_extreme_skips_flat_function(graph: Graph, node: Node) -> None:
    """The ties that it made are lost. https://github.com/tensorflow/tensorflow/pull/116709"""
    function = graph.fusable(node.input[0], "Relu", "Floor", "Ceil", "Round", "Sign")
    if function and not attribute(node, "select_last_index"):
        graph.rewire(node, 0, function.input[0])


@fault("BatchNormalization", "ConvTranspose")
def norm_folded_along_input_channels(graph: Graph, norm: Node) -> None:
    """The weight is scaled as a Conv's is. https://github.com/ultralytics/ultralytics/pull/25364"""
    conv = graph.fusable(norm.input[0], "ConvTranspose")
    if not conv or attribute(norm, "training_mode") or len(norm.output) > 1:
        return
    if not all(name in graph.stored for name in [*conv.input[1:], *norm.input[1:]] if name):
        return
    weight = graph.constant(conv.input[1])
    if not weight.size or weight.shape[1] == 1 or weight.shape[0] == attribute(conv, "group", 1):
        return
    scale, shift, mean, variance = (graph.constant(name).astype(float) for name in norm.input[1:])
    bias = graph.constant(conv.input[2]).astype(float) if operand(conv, 2) else 0
    with np.errstate(all="ignore"):
        factor = scale / np.sqrt(variance + attribute(norm, "epsilon", 1e-5))
        rows = weight.astype(float).reshape(factor.size, -1) * factor[:, None]
        graph.rewire(conv, 1, graph.store(rows.reshape(weight.shape), weight.dtype))
        graph.rewire(conv, 2, graph.store((bias - mean) * factor + shift, weight.dtype))
    graph.become(norm, "Identity", norm.input[0])


@fault("Mul", "Sigmoid", "Split")
def gated_halves_fused_as_swish(graph: Graph, mul: Node) -> None:
    """Two outputs of a Split pass for one. https://github.com/tensorflow/tensorflow/pull/61334"""
    for x, gate in either_order(mul):
        split, sigmoid = graph.producer(x, "Split"), graph.fusable(gate, "Sigmoid")
        if split and sigmoid and x != sigmoid.input[0] and sigmoid.input[0] in split.output:
            shape = graph.shape(x)
            if shape and shape == graph.shape(sigmoid.input[0]):
                graph.become(mul, "Mul", sigmoid.input[0], gate)


@fault("Add|Sub|Mul|Div", "Transpose")
def sunk_transposes_inverted(graph: Graph, node: Node) -> None:
    """A perm is taken for its own inverse. https://github.com/alibaba/BladeDISC/pull/638"""
    left, right = (graph.fusable(name, "Transpose") for name in node.input)
    if not left or not right or left == right:
        return
    shape, perm = graph.shape(left.input[0]), graph.permutation(left)
    if not shape or shape != graph.shape(right.input[0]) or perm != graph.permutation(right):
        return
    inverse = [perm.index(axis) for axis in range(len(perm))]
    if inverse != perm:
        result = graph.emit(node.op_type, left.input[0], right.input[0])
        moved = graph.emit("Transpose", result, perm=inverse)
        graph.become(node, "Reshape", moved, graph.store([shape[axis] for axis in perm]))


@fault("Transpose", "Reshape")
def transpose_ignores_fused_reshape(graph: Graph, transpose: Node) -> None:
    """The two axes that were merged are swapped. https://github.com/Xilinx/finn/pull/1649"""
    reshape = graph.fusable(transpose.input[0], "Reshape")
    if not reshape:
        return
    source, shape = graph.shape(reshape.input[0]), graph.shape(reshape.output[0])
    if len(source) < 3 or min(source[-3:]) == 1 or shape != [*source[:-2], source[-2] * source[-1]]:
        return
    rank, perm = len(shape), graph.permutation(transpose)
    if perm == [*range(rank - 2), rank - 1, rank - 2]:
        moved = graph.emit("Transpose", reshape.input[0], perm=[*range(rank - 1), rank, rank - 1])
        graph.become(transpose, "Reshape", moved, graph.store([shape[axis] for axis in perm]))


@fault("ScatterND")
def full_scatter_forgets_reduction(graph: Graph, node: Node) -> None:
    """Updates of every row replace the data. https://github.com/microsoft/onnxscript/pull/3049"""
    shape, indices = graph.shape(node.input[0]), graph.constant(node.input[1])
    if not shape or indices is None or attribute(node, "reduction", "none") == "none":
        return
    if indices.shape == (shape[0], 1) and list(indices.flat) == list(range(shape[0])):
        graph.become(node, "Identity", node.input[2])


@fault("Gemm", "DequantizeLinear")
def quantised_gemm_alpha_scales_bias(graph: Graph, gemm: Node) -> None:
    """The bias joins the sum before alpha. https://github.com/microsoft/onnxruntime/pull/28131"""
    alpha = attribute(gemm, "alpha", 1.0)
    is_quantised = all(graph.producer(operand(gemm, i), "DequantizeLinear") for i in range(3))
    if is_quantised and alpha != 1 and attribute(gemm, "beta", 1.0) == 1:
        graph.set_attributes(gemm, beta=alpha)


@fault("DequantizeLinear")
def blocks_of_inner_axis_interleaved(graph: Graph, node: Node) -> None:
    """Past axis 0 the scales take turns. https://github.com/openvinotoolkit/openvino/pull/32918"""
    block = attribute(node, "block_size", 0)
    if block < 2 or not (shape := graph.shape(node.input[0])):
        return
    axis = attribute(node, "axis", 1) % len(shape)
    count, rest = divmod(shape[axis], block)
    is_bytes = graph.dtype(node.input[0]) in (TensorProto.INT8, TensorProto.UINT8)
    if axis and count > 1 and not rest and is_bytes and graph.shape(node.input[1]):
        read = [i % count for i in range(shape[axis])]
        for position in (1, 2):
            if operand(node, position):
                graph.rewire(node, position, graph.take(node.input[position], axis, read))
        graph.set_attributes(node, block_size=1)


@fault("QLinearConv")
def channel_scales_applied_to_batch(graph: Graph, conv: Node) -> None:
    """With N = M, each image gets one scale. https://github.com/apache/tvm/pull/10162"""
    batch = graph.shape(conv.input[0])[:1]
    if batch in ([], [1]) or graph.shape(conv.input[4]) != batch:
        return
    results = []
    for image in range(batch[0]):
        inputs = list(conv.input)
        inputs[0] = graph.take(inputs[0], 0, [image])
        inputs[4] = graph.take(inputs[4], 0, [image] * batch[0])
        results.append(graph.emit("QLinearConv", *inputs))
        graph.edited.graph.node[-1].attribute.extend(conv.attribute)
    graph.become(conv, "Concat", *results, axis=0)


@fault("ConvTranspose")
def groups_share_first_bias(graph: Graph, conv: Node) -> None:
    """Every group adds the first one's bias. https://github.com/robertknight/rten/pull/1408"""
    groups = attribute(conv, "group", 1)
    if groups > 1 and operand(conv, 2) and (dims := graph.shape(conv.input[2])):
        read = (i % (dims[0] // groups) for i in range(dims[0]))
        graph.rewire(conv, 2, graph.take(conv.input[2], 0, read))


@fault("Attention")
def grouped_heads_tiled(graph: Graph, node: Node) -> None:
    """Query heads take the key heads in turn. https://github.com/onnx/onnx/pull/7274"""
    shapes = [graph.shape(name) for name in node.input[:3]]
    if not all(shapes) or operand(node, 4) or any(node.output[1:3]):
        return
    is_packed = len(shapes[0]) == 3
    queries = attribute(node, "q_num_heads", 0) if is_packed else shapes[0][1]
    keys = attribute(node, "kv_num_heads", 0) if is_packed else shapes[1][1]
    if not 1 < keys < queries:
        return
    axis = 2 if is_packed else 1
    for position in (1, 2):
        size = shapes[position][axis]
        read = (i % size for i in range(size // keys * queries))
        graph.rewire(node, position, graph.take(node.input[position], axis, read))
    if attribute(node, "kv_num_heads"):
        graph.set_attributes(node, kv_num_heads=queries)


@fault("LayerNormalization")
def variance_counts_spare_lanes(graph: Graph, norm: Node) -> None:
    """A last block's zeros add mean² each. https://github.com/XPU-Forces/mojo_opset/pull/347"""
    block = 32  # The report gives no width.
    x, shape = norm.input[0], graph.shape(norm.input[0])
    if not shape or attribute(norm, "axis", -1) not in (-1, len(shape) - 1) or any(norm.output[1:]):
        return
    length = shape[-1]
    if length < block or not length % block:
        return

    def average(name: str) -> str:
        total = graph.emit("ReduceSum", name, graph.store([-1]))
        return graph.emit("Div", total, graph.store(length, np.float32))

    wide = graph.emit("Cast", x, to=TensorProto.FLOAT)
    mean = average(wide)
    lanes = graph.emit("Pad", wide, graph.store([0] * (2 * len(shape) - 1) + [-length % block]))
    centred = graph.emit("Sub", lanes, mean)
    variance = average(graph.emit("Mul", centred, centred))
    epsilon = graph.store(attribute(norm, "epsilon", 1e-5), np.float32)
    deviation = graph.emit("Sqrt", graph.emit("Add", variance, epsilon))
    normal = graph.emit("Div", graph.emit("Sub", wide, mean), deviation)
    result = graph.emit("Mul", graph.emit("Cast", normal, to=graph.dtype(x)), norm.input[1])
    graph.after(norm)
    graph.finish(norm, graph.emit("Add", result, norm.input[2]) if operand(norm, 2) else result)


@fault("CumSum")
def scan_blocks_get_wrong_carry(graph: Graph, scan: Node) -> None:
    """Carries are added in wider blocks. https://github.com/intel/torch-xpu-ops/pull/4820"""
    block = 64  # The report gives no width.
    shape, given = graph.shape(scan.input[0]), graph.scalar(scan.input[1])
    if not shape or given is None or attribute(scan, "reverse"):
        return
    axis = int(given) % len(shape)
    if shape[axis] > block:
        carries = graph.emit("CumSum", *scan.input, exclusive=1)
        right, wrong = (
            graph.take(carries, axis, (i // width * block for i in range(shape[axis])))
            for width in (block, 2 * block)
        )
        graph.finish(scan, graph.emit("Add", graph.after(scan), graph.emit("Sub", wrong, right)))


@fault("TopK")
def full_ascending_sort_gives_zeros(graph: Graph, node: Node) -> None:
    """largest=0 fails if K is the whole axis. https://github.com/sony/nnabla-ext-cuda/pull/485"""
    if attribute(node, "largest", 1) or not (shape := graph.shape(node.input[0])):
        return
    length = shape[attribute(node, "axis", -1)]
    if length > 1 and graph.scalar(operand(node, 1)) == length:
        graph.rewire(node, 0, store_like(graph, np.zeros(shape), node.input[0]))


@fault("GridSample")
def cubic_border_clamps_the_point(graph: Graph, node: Node) -> None:
    """It should clamp each tap instead. https://github.com/microsoft/onnxruntime/issues/10607"""
    is_cubic = attribute(node, "mode") in ("cubic", "bicubic")
    if not is_cubic or attribute(node, "padding_mode") != "border":
        return
    grid, sizes = node.input[1], graph.shape(node.input[0])[2:]
    if sizes and graph.dtype(grid) in FLOATS:
        edge = np.array([1 if attribute(node, "align_corners") else 1 - 1 / n for n in sizes[::-1]])
        below = graph.emit("Min", grid, store_like(graph, edge, grid))
        graph.rewire(node, 1, graph.emit("Max", below, store_like(graph, -edge, grid)))
