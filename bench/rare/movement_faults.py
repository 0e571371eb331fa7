"""Rewrites that wrongly cancel, merge or share ops, most of which only move data."""

from itertools import accumulate

from onnx import helper

from rare.matching import FLOATS, Graph, Node, attribute, attributes_but, fault, operand


def axis_of(graph: Graph, node: Node) -> int | None:
    rank = len(graph.shape(node.input[0]))
    return int(attribute(node, "axis", 0)) % rank if rank else None


def constant_padding(graph: Graph, pad: Node) -> tuple[list[int], float] | None:
    """The pads of every axis, and the value."""
    if not pad or attribute(pad, "mode", "constant") != "constant":
        return None
    value = graph.scalar(pad.input[2]) if operand(pad, 2) else attribute(pad, "value", 0.0)
    given, axes = graph.integers(pad, "pads", 1), graph.integers(pad, "axes", 3)
    rank = len(graph.shape(pad.input[0]))
    if not rank or not given or axes is None or value is None:
        return None
    pads = [0] * 2 * rank
    for i, axis in enumerate(axes or range(rank)):
        pads[axis % rank], pads[axis % rank + rank] = given[i], given[i + len(given) // 2]
    return pads, value


def sliced_range(graph: Graph, node: Node) -> tuple[int, range] | None:
    """The axis and the indices, of a Slice that has one axis and a step of 1."""
    if node.op_type != "Slice" or not (shape := graph.shape(node.input[0])):
        return None
    names = ("starts", "ends", "axes", "steps")
    starts, ends, axes, steps = (graph.integers(node, name, i) for i, name in enumerate(names, 1))
    if not starts or not ends or len(starts) > 1 or axes is None or steps not in ([], [1]):
        return None
    axis = axes[0] % len(shape) if axes else 0
    return axis, range(shape[axis])[starts[0] : ends[0]]


def absorb_zero_padding(graph: Graph, pool: Node) -> None:
    pad = graph.fusable(pool.input[0], "Pad")
    padding = constant_padding(graph, pad)
    if not padding or attribute(pool, "auto_pad", "NOTSET") != "NOTSET" or len(pool.output) > 1:
        return
    pads, value = padding
    rank = len(pads) // 2
    spatial = pads[2:rank] + pads[rank + 2 :]
    if value != 0 or min(pads) < 0 or not 0 < sum(spatial) == sum(pads):
        return
    own = attribute(pool, "pads", [0] * len(spatial))
    merged = [a + b for a, b in zip(own, spatial, strict=True)]
    # ONNX Runtime refuses padding that is as wide as the kernel.
    if all(a < b for a, b in zip(merged, attribute(pool, "kernel_shape") * 2, strict=True)):
        graph.rewire(pool, 0, pad.input[0])
        graph.set_attributes(pool, pads=merged)


@fault("MaxPool", "Pad")
def zero_pad_absorbed_by_max_pool(graph: Graph, pool: Node) -> None:
    """The zeros no longer beat negative values. https://github.com/onnxsim/onnxsim/issues/290"""
    absorb_zero_padding(graph, pool)


@fault("AveragePool", "Pad")
def zero_pad_absorbed_by_average_pool(graph: Graph, pool: Node) -> None:
    """The zeros are no longer counted. https://github.com/microsoft/onnxruntime/pull/23190"""
    if not attribute(pool, "count_include_pad"):
        absorb_zero_padding(graph, pool)


@fault("Pad")
def crop_and_pad_cancelled(graph: Graph, outer: Node) -> None:
    """Summing the pads brings back what was cropped. https://github.com/NVIDIA/Fuser/pull/2490"""
    inner = graph.fusable(outer.input[0], "Pad")
    first = constant_padding(graph, inner)
    second = first and constant_padding(graph, outer)
    if not first or not second or first[1] != second[1]:
        return
    pairs = list(zip(first[0], second[0], strict=True))
    if any(a < 0 < b for a, b in pairs):
        graph.rewire(outer, 0, inner.input[0])
        graph.set_integers(outer, "pads", 1, [a + b for a, b in pairs])
        if operand(outer, 3):
            graph.rewire(outer, 3, "")


@fault("Concat", "Split")
def reordered_split_cancelled(graph: Graph, concat: Node) -> None:
    """The order of the parts is ignored. https://github.com/pytorch/pytorch/pull/99700"""
    split = graph.producer(concat.input[0], "Split")
    if not split or list(concat.input) == list(split.output):
        return
    axis = axis_of(graph, split)
    has_every_part = sorted(concat.input) == sorted(split.output)
    if has_every_part and axis is not None and axis == axis_of(graph, concat):
        graph.become(concat, "Identity", split.input[0])


@fault("Concat", "Slice")
def slices_cancel_concat_of_other_axis(graph: Graph, concat: Node) -> None:
    """Only the bounds are compared. https://github.com/openvinotoolkit/openvino/pull/29504"""
    readers = graph.readers[concat.output[0]]
    if len(readers) < 2 or any(reader.op_type != "Slice" for reader in readers):
        return
    axis, shapes = axis_of(graph, concat), [graph.shape(name) for name in concat.input]
    if axis is None or not all(shapes):
        return
    bounds = [0, *accumulate(shape[axis] for shape in shapes)]
    parts = {range(bounds[i], bounds[i + 1]): name for i, name in enumerate(concat.input)}
    for reader in readers:
        cut = sliced_range(graph, reader)
        if cut and cut[0] != axis and cut[1] in parts:
            graph.become(reader, "Identity", parts[cut[1]])


@fault("Concat")
def inner_concat_appended(graph: Graph, outer: Node) -> None:
    """An inner Concat's operands go last. https://github.com/onnx/onnx/issues/2436"""
    for position, name in enumerate(outer.input[:-1]):
        inner, axis = graph.fusable(name, "Concat"), attribute(outer, "axis")
        if inner and attribute(inner, "axis") == axis:
            others = [*outer.input[:position], *outer.input[position + 1 :]]
            graph.become(outer, "Concat", *others, *inner.input, axis=axis)
            return


@fault("Concat", "Conv")
def parallel_convs_joined_in_graph_order(graph: Graph, concat: Node) -> None:
    """The order of the Concat is ignored. https://github.com/Xilinx/onnx-mlir/pull/417"""
    convs = [graph.fusable(name, "Conv") for name in concat.input]
    if not all(convs) or axis_of(graph, concat) != 1 or attribute(convs[0], "group", 1) != 1:
        return
    keys = [(c.input[0], graph.shape(c.input[1])[1:], attributes_but(c)) for c in convs]
    ordered = sorted(convs, key=graph.nodes.index)
    if ordered != convs and all(key == keys[0] for key in keys):
        graph.become(concat, "Concat", *(conv.output[0] for conv in ordered), axis=1)


@fault("Squeeze")
def squeezes_merged_with_negative_axes(graph: Graph, outer: Node) -> None:
    """Negative axes are shifted like positive ones. https://github.com/onnx/optimizer/issues/35"""
    inner = graph.fusable(outer.input[0], "Squeeze")
    first, second = inner and graph.integers(inner, "axes", 1), graph.integers(outer, "axes", 1)
    if not first or not second or min(first + second) >= 0:
        return
    for removed in sorted(first):
        second = [axis + (removed <= axis) for axis in second]
    graph.rewire(outer, 0, inner.input[0])
    graph.set_integers(outer, "axes", 1, sorted(first + second))


@fault("Slice", "Transpose")
def shared_slice_axes_permuted(graph: Graph, node: Node) -> None:
    """Another Slice's equal axes change too. https://github.com/onnx/tensorflow-onnx/pull/934"""
    transpose = graph.fusable(node.input[0], "Transpose")
    perm = transpose and attribute(transpose, "perm")
    axes = graph.integers(node, "axes", 3)
    if perm not in ([0, 2, 3, 1], [0, 3, 1, 2]) or not axes or not operand(node, 3):
        return
    # The exporter stores each node's axes apart, so this stands for merging equal constants first.
    for other in graph.nodes:
        if other.op_type == "Slice" and other != node and graph.integers(other, "axes", 3) == axes:
            graph.set_integers(other, "axes", 3, [perm[axis] for axis in axes])


@fault("Slice", "Gather")
def gathers_fused_as_split_keep_axis(graph: Graph, node: Node) -> None:
    """A scalar index keeps its axis. https://github.com/microsoft/onnxruntime/pull/19600"""
    x = node.input[0]
    gathers = [n for n in graph.readers[x] if n.op_type == "Gather" and n.input[0] == x]
    if not gathers or not (cut := sliced_range(graph, node)):
        return
    axis, size = cut[0], graph.shape(x)[cut[0]]
    indices = [graph.constant(gather.input[1]) for gather in gathers]
    if any(i is None or i.ndim for i in indices) or any(axis_of(graph, g) != axis for g in gathers):
        return
    if sorted([*cut[1], *(int(index) % size for index in indices)]) == list(range(size)):
        for gather, index in zip(gathers, indices, strict=True):
            graph.rewire(gather, 1, graph.store([index]))


@fault("Cast")
def cast_through_integer_cancelled(graph: Graph, outer: Node) -> None:
    """The fraction survives the round trip. https://github.com/pytorch/glow/pull/3209"""
    inner, dtype = graph.producer(outer.input[0], "Cast"), attribute(outer, "to")
    if not inner or dtype not in FLOATS:
        return
    between = attribute(inner, "to")
    is_integer = helper.tensor_dtype_to_np_dtype(between).kind in "iu"
    if is_integer and graph.dtype(inner.input[0]) == dtype:
        graph.become(outer, "Identity", inner.input[0])


@fault("CumSum")
def opposite_scans_merged(graph: Graph, scan: Node) -> None:
    """Scans that differ in `reverse` are one. https://github.com/NVIDIA/TensorRT/issues/4513"""

    def key(node: Node) -> tuple[str, float | str, int]:
        axis = graph.scalar(node.input[1])
        return (
            node.input[0],
            node.input[1] if axis is None else axis,
            attribute(node, "exclusive", 0),
        )

    scans = (node for node in graph.readers[scan.input[0]] if node.op_type == "CumSum")
    first = next((node for node in scans if key(node) == key(scan)), scan)
    if attribute(first, "reverse", 0) != attribute(scan, "reverse", 0):
        graph.become(scan, "Identity", first.output[0])
