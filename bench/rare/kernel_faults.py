"""Faults in one op: first those at sizes where kernels tile, then those of rare attributes."""

import numpy as np
from onnx import helper

from rare.matching import FLOATS, Graph, Node, attribute, fault, operand


def last_axis_length(graph: Graph, node: Node, default_axis: int) -> int:
    """0 unless the node works along the last axis."""
    shape = graph.shape(node.input[0])
    is_last = attribute(node, "axis", default_axis) in (-1, len(shape) - 1)
    return shape[-1] if shape and is_last else 0


def fill_lanes_with_zeros(graph: Graph, node: Node, count: int) -> None:
    x = node.input[0]
    dtype = helper.tensor_dtype_to_np_dtype(graph.dtype(x))
    zeros = graph.store(np.zeros([*graph.shape(x)[:-1], count]), dtype)
    graph.rewire(node, 0, graph.emit("Concat", x, zeros, axis=len(graph.shape(x)) - 1))


@fault("MatMul")
def unaligned_tail_of_second_tile_lost(graph: Graph, product: Node) -> None:
    """K > 128 loses its last K % 16. https://github.com/tile-ai/tilelang-ascend/issues/1341"""
    left, right = (graph.shape(name) for name in product.input)
    if len(left) > 1 and len(right) > 1 and left[-1] > 128 and left[-1] % 16:
        kept = range(left[-1] // 16 * 16)
        graph.rewire(product, 0, graph.take(product.input[0], len(left) - 1, kept))
        graph.rewire(product, 1, graph.take(product.input[1], len(right) - 2, kept))


@fault("Gemm")
def tail_starts_at_vector_count(graph: Graph, gemm: Node) -> None:
    """The tail of K starts at K / 8, not past the vectors. https://github.com/halide/Halide/pull/656"""
    axes = 0 if attribute(gemm, "transA") else 1, 1 if attribute(gemm, "transB") else 0
    shape = graph.shape(gemm.input[0])
    vectors, tail = divmod(shape[axes[0]] if len(shape) == 2 else 0, 8)
    if vectors and tail and graph.dtype(gemm.input[0]) in FLOATS:
        read = [*range(vectors * 8), *range(vectors, vectors + tail)]
        for position, axis in enumerate(axes):
            graph.rewire(gemm, position, graph.take(gemm.input[position], axis, read))


@fault("LogSoftmax")
def log_softmax_sums_spare_lanes(graph: Graph, node: Node) -> None:
    """A last vector of under 8 is summed whole. https://github.com/OpenNMT/CTranslate2/issues/351"""
    length = last_axis_length(graph, node, -1 if graph.opset >= 13 else 1)
    if length > 8 and length % 8:
        fill_lanes_with_zeros(graph, node, -length % 8)
        axis = len(graph.shape(node.input[0])) - 1
        graph.finish(node, graph.take(graph.after(node), axis, range(length)))


@fault("ArgMin")
def arg_min_reads_unmasked_tail(graph: Graph, node: Node) -> None:
    """A row of over 16 is read to a power of 2. https://github.com/flagos-ai/Torch-FL/issues/350"""
    length = last_axis_length(graph, node, 0)
    if length > 16 and length.bit_count() > 1:
        fill_lanes_with_zeros(graph, node, (1 << length.bit_length()) - length)


@fault("Conv")
def padding_wider_than_tile_reads_data(graph: Graph, conv: Node) -> None:
    """Only a row's first 6 columns can be padding. https://github.com/modular/modular/issues/6712"""
    pads = attribute(conv, "pads", [])
    if len(pads) == 4 and pads[1] > 6 and (shape := graph.shape(conv.input[0])):
        columns = (i % shape[3] for i in range(6 - pads[1], shape[3]))
        graph.rewire(conv, 0, graph.take(conv.input[0], 3, columns))
        graph.set_attributes(conv, pads=[pads[0], 6, *pads[2:]])


@fault("AveragePool")
def ceil_mode_overhang_counted(graph: Graph, pool: Node) -> None:
    """The divisor covers cells past the pads. https://github.com/microsoft/onnxruntime/issues/16203"""
    if not attribute(pool, "ceil_mode") or not attribute(pool, "count_include_pad"):
        return
    if (
        attribute(pool, "auto_pad", "NOTSET") != "NOTSET"
        or max(attribute(pool, "dilations", [1])) > 1
    ):
        return
    kernel, sizes = attribute(pool, "kernel_shape"), graph.shape(pool.input[0])[2:]
    rank = len(kernel)
    pads, strides = attribute(pool, "pads", [0] * 2 * rank), attribute(pool, "strides", [1] * rank)
    widened = list(pads)
    for i, size in enumerate(sizes):
        end = pads[rank + i] + (kernel[i] - size - pads[i] - pads[rank + i]) % strides[i]
        if end < kernel[i]:  # Otherwise the window has no data, and is dropped.
            widened[rank + i] = end
    if widened != pads:
        graph.set_attributes(pool, pads=widened, ceil_mode=0)


@fault("AveragePool")
def uneven_padding_always_counted(graph: Graph, pool: Node) -> None:
    """count_include_pad=0 needs even pads. https://github.com/tracel-ai/burn/issues/5450"""
    pads = attribute(pool, "pads", [])
    half = len(pads) // 2
    if half <= 2 and pads[:half] != pads[half:] and not attribute(pool, "count_include_pad"):
        graph.set_attributes(pool, count_include_pad=1)


@fault("DepthToSpace")
def large_blocks_ignore_mode(graph: Graph, node: Node) -> None:
    """CRD is DCR for blocks of 3 or more. https://github.com/llvm/torch-mlir/pull/4544"""
    if attribute(node, "mode") == "CRD" and attribute(node, "blocksize") >= 3:
        graph.set_attributes(node, mode="DCR")


@fault("Resize")
def floored_half_pixel_not_clamped(graph: Graph, resize: Node) -> None:
    """The first outputs read index -1. https://github.com/iree-org/iree/issues/24264"""
    is_nearest = attribute(resize, "mode", "nearest") == "nearest"
    is_half = attribute(resize, "coordinate_transformation_mode", "half_pixel") == "half_pixel"
    if not is_nearest or not is_half or attribute(resize, "nearest_mode") != "floor":
        return
    sizes = zip(graph.shape(resize.input[0]), graph.shape(resize.output[0]), strict=False)
    grown = [(axis, old, new) for axis, (old, new) in enumerate(sizes) if new > old]
    if grown:
        result = graph.after(resize)
        for axis, old, new in grown:
            read = (new - 1 if (2 * i + 1) * old < new else i for i in range(new))
            result = graph.take(result, axis, read)
        graph.finish(resize, result)


@fault("ReduceSumSquare")
def reduction_over_no_axes_skips_square(graph: Graph, node: Node) -> None:
    """The input is returned as it is. https://github.com/microsoft/onnxruntime/issues/26288"""
    if attribute(node, "noop_with_empty_axes") and graph.integers(node, "axes", 1) == []:
        graph.become(node, "Identity", node.input[0])


@fault("GRU")
def reverse_gru_starts_in_padding(graph: Graph, gru: Node) -> None:
    """It starts at the end, whatever the lengths. https://github.com/onnx/onnx-tensorflow/issues/342"""
    if attribute(gru, "direction") == "reverse" and operand(gru, 4):
        graph.rewire(gru, 4, "")


@fault("LSTM")
def bidirectional_lstm_swaps_states(graph: Graph, lstm: Node) -> None:
    """initial_h and initial_c trade places. https://github.com/onnx/onnx-tensorflow/issues/409"""
    if attribute(lstm, "direction") == "bidirectional" and operand(lstm, 5) and operand(lstm, 6):
        graph.rewire(lstm, 5, lstm.input[6])
        graph.rewire(lstm, 6, lstm.input[5])
