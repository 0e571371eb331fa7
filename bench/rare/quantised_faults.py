"""Faults in quantised groups and kernels."""

from onnx import TensorProto

from rare.matching import Graph, Node, attribute, fault, operand

LOWEST = {TensorProto.INT8: -128, TensorProto.UINT8: 0}


@fault("QuantizeLinear", "Relu", "Conv|Gemm|MatMul")
def relu_dropped_before_quantising(graph: Graph, quantise: Node) -> None:
    """Saturation is trusted to clip at 0. https://github.com/microsoft/onnxruntime/issues/9425"""
    relu, zero = graph.fusable(quantise.input[0], "Relu"), operand(quantise, 2)
    if relu and graph.fusable(relu.input[0], "Conv", "Gemm", "MatMul"):
        lowest = LOWEST.get(graph.dtype(zero))
        if lowest is not None and graph.scalar(zero) not in (None, lowest):
            graph.rewire(quantise, 0, relu.input[0])


@fault("QuantizeLinear", "MaxPool", "DequantizeLinear")
def max_pool_ignores_negative_scale(graph: Graph, quantise: Node) -> None:
    """The pool runs on the integers. https://github.com/microsoft/onnxruntime/issues/21176"""
    pool = graph.fusable(quantise.input[0], "MaxPool")
    dequantise = pool and graph.fusable(pool.input[0], "DequantizeLinear")
    if not dequantise or graph.opset < 12:
        return
    before, after = ([graph.scalar(operand(n, i)) for i in (1, 2)] for n in (dequantise, quantise))
    dtype = graph.dtype(dequantise.input[0])
    is_same_grid = before == after and None not in after and graph.dtype(quantise.input[2]) == dtype
    if is_same_grid and dtype in LOWEST and (after[0] or 0) < 0:
        graph.rewire(pool, 0, dequantise.input[0])
        graph.become(quantise, "Identity", pool.output[0])


@fault("Unsqueeze", "DequantizeLinear")
def requantised_along_stale_axis(graph: Graph, unsqueeze: Node) -> None:
    """The axis isn't moved past new dims. https://github.com/microsoft/onnxruntime/pull/21793"""
    source = graph.fusable(unsqueeze.input[0], "DequantizeLinear")
    if not source or graph.dtype(operand(source, 2)) not in LOWEST:
        return
    shape, added = graph.shape(unsqueeze.output[0]), graph.integers(unsqueeze, "axes", 1)
    scales, axis = graph.shape(source.input[1]), attribute(source, "axis", 1)
    if (
        not shape
        or not added
        or len(scales) != 1
        or scales == [1]
        or attribute(source, "block_size")
    ):
        return
    kept = [i for i in range(len(shape)) if i not in added and i - len(shape) not in added]
    if kept[axis] != axis % len(shape):
        integers = graph.emit(
            "QuantizeLinear", graph.after(unsqueeze), *source.input[1:], axis=axis
        )
        graph.finish(
            unsqueeze, graph.emit("DequantizeLinear", integers, *source.input[1:], axis=axis)
        )


@fault("QLinearConv")
def quantised_conv_pads_with_integer_zero(graph: Graph, conv: Node) -> None:
    """The padding isn't the zero point. https://github.com/apache/tvm/issues/13364"""
    pads = attribute(conv, "pads", [])
    if any(pads) and graph.opset >= 11 and graph.scalar(conv.input[2]) != 0:
        half = len(pads) // 2
        widths = graph.store([0, 0, *pads[:half], 0, 0, *pads[half:]])
        graph.rewire(conv, 0, graph.emit("Pad", conv.input[0], widths))
        graph.set_attributes(conv, pads=[0] * len(pads))


@fault("MatMulInteger")
def column_blocks_share_zero_points(graph: Graph, product: Node) -> None:
    """A row times B reuses the first block's. https://github.com/robertknight/rten/pull/539"""
    block = 32  # The report gives no width.
    zeros = operand(product, 3)
    dims = graph.shape(zeros) if zeros else []
    if len(dims) == 1 and dims[0] > block and graph.shape(product.input[0])[-2:-1] == [1]:
        graph.rewire(product, 3, graph.take(zeros, 0, (i % block for i in range(dims[0]))))
