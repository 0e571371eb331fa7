"""Each fault of bench/rare has a witness, a small model on which it changes the answer."""

import importlib
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("onnxruntime")
onnx = pytest.importorskip("onnx")
sys.path.append(str(Path(__file__).parents[2] / "bench"))
rare = importlib.import_module("rare.adapter")

# Outputs are called y and z. An input whose name starts with w becomes a random constant.
WITNESSES = {
    "identity-transpose-flips-gemm": """(float[3,3] x, float[3,2] w) {
        t = Transpose<perm=[0,1]>(x) y = Gemm(t, w) }""",
    "gemm-beta-scales-folded-norm": """(float[3,2] x, float[2,2] w, float[2] wb)
        <float[2] v={1,2}> {
        g = Gemm<beta=2.0>(x, w, wb) y = BatchNormalization(g, v, v, wb, v) }""",
    "norm-folded-into-shared-weight": """(float[1,2,3] x, float[2,2,1] w) <float[2] v={2,3}> {
        c = Conv(x, w) y = BatchNormalization(c, v, v, v, v) z = Conv(x, w) }""",
    "constant-over-conv-inverted": """(float[1,2,3] x, float[2,2,1] w, float[2,1] ws) {
        c = Conv(x, w) y = Div(ws, c) }""",
    "bias-minus-product-negated": """(float[2,3] x, float[3,4] w, float[4] wb) {
        p = MatMul(x, w) y = Sub(wb, p) }""",
    "fused-scale-loses-its-dims": """(float[2,2] x, float[1,1,1] w) {
        p = MatMul(x, x) y = Mul(p, w) }""",
    "row-scale-folded-into-weight": """(float[3,3] x, float[3,2] w, float[3,1] ws) {
        p = MatMul(x, w) y = Mul(p, ws) }""",
    "product-chain-ignores-permutation": """(float[2,2,2] x) {
        p = MatMul(x, x) t = Transpose<perm=[1,0,2]>(p) y = MatMul(x, t) }""",
    "layer-norm-assumes-last-axis": """(float[3,4] x, float[4] w)
        <int64[1] a={0}, float two={2}, float e={0.001}> {
        m = ReduceMean(x, a) d = Sub(x, m) p = Pow(d, two) v = ReduceMean(p, a)
        s = Add(v, e) r = Sqrt(s) n = Div(d, r) y = Mul(n, w) }""",
    "rms-norm-assumes-kept-dims": """(float[3,3] x, float[3] w)
        <int64[1] a={-1}, float two={2}, float e={0.001}> {
        p = Pow(x, two) v = ReduceMean<keepdims=0>(p, a)
        s = Add(v, e) r = Sqrt(s) n = Div(x, r) y = Mul(n, w) }""",
    "attention-ignores-softmax-axis": """(float[2,3,4] q, float[2,3,4] k) <float c={2}> {
        t = Transpose<perm=[0,2,1]>(k) p = MatMul(q, t) s = Div(p, c)
        a = Softmax<axis=0>(s) y = MatMul(a, k) }""",
    "attention-ignores-key-permutation": """(float[1,2,2,3] q, float[1,2,2,3] k) {
        t = Transpose<perm=[0,2,3,1]>(k) p = MatMul(q, t) a = Softmax(p) y = MatMul(a, k) }""",
    "steep-slope-fused-as-leaky-relu": "(float[4] x) <float a={2}> { m = Mul(x, a) y = Max(x, m) }",
    "crossed-bounds-fused-as-clip": """(float[4] x) <float low={2}, float high={1}> {
        m = Max(x, low) y = Min(m, high) }""",
    "fused-relu-reaches-second-reader": """(float[1,2,8] x, float[2,2,1] w) {
        c = Conv(x, w) y = Relu(c) z = Neg(c) }""",
    "zero-pad-absorbed-by-max-pool": """(float[1,8,2] x) <int64[6] p={0,0,1,0,0,1}> {
        t = Pad(x, p) y = MaxPool<kernel_shape=[2]>(t) }""",
    "zero-pad-absorbed-by-average-pool": """(float[1,1,3] x) <int64[2] p={1,1}, int64[1] a={-1}> {
        t = Pad(x, p, , a) y = AveragePool<kernel_shape=[2]>(t) }""",
    "crop-and-pad-cancelled": """(float[4] x) <int64[2] a={0,-1}, int64[2] b={0,1}> {
        t = Pad(x, a) y = Pad(t, b) }""",
    "reordered-split-cancelled": """(float[4] x) {
        a, b = Split<num_outputs=2>(x) y = Concat<axis=0>(b, a) }""",
    "slices-cancel-concat-of-other-axis": """(float[2,4] a, float[2,4] b)
        <int64[1] i={0}, int64[1] j={2}, int64[1] k={4}, int64[1] one={1}> {
        c = Concat<axis=0>(a, b) y = Slice(c, i, j, one) z = Slice(c, j, k, one) }""",
    "inner-concat-appended": """(float[2] a, float[2] b, float[2] c) {
        t = Concat<axis=0>(a, b) y = Concat<axis=0>(t, c) }""",
    "parallel-convs-joined-in-graph-order": """(float[1,2,3] x, float[1,2,1] w, float[2,2,1] w2) {
        a = Conv(x, w) b = Conv(x, w2) y = Concat<axis=1>(b, a) }""",
    "squeezes-merged-with-negative-axes": """(float[1,3,1,1] x) <int64[1] a={-1}> {
        t = Squeeze(x, a) y = Squeeze(t, a) }""",
    "shared-slice-axes-permuted": """(float[1,2,2,2] x) <int64[1] i={0}, int64[1] one={1}> {
        t = Transpose<perm=[0,2,3,1]>(x) y = Slice(t, i, one, one) z = Slice(x, i, one, one) }""",
    "gathers-fused-as-split-keep-axis": """(float[3,2] x)
        <int64 i={0}, int64[1] j={1}, int64[1] k={3}> { y = Gather(x, i) z = Slice(x, j, k) }""",
    "cast-through-integer-cancelled": "(float[4] x) { t = Cast<to=6>(x) y = Cast<to=1>(t) }",
    "opposite-scans-merged": """(float[4] x) <int64 a={0}> {
        y = CumSum(x, a) z = CumSum<reverse=1>(x, a) }""",
    "relu-dropped-before-quantising": """(float[1,2,8] x, float[2,2,1] w)
        <float s={0.01}, int8 o={0}> { c = Conv(x, w) r = Relu(c) y = QuantizeLinear(r, s, o) }""",
    "max-pool-ignores-negative-scale": """(int8[1,1,4] x) <float s={-0.5}, int8 o={0}> {
        d = DequantizeLinear(x, s, o) p = MaxPool<kernel_shape=[2]>(d)
        y = QuantizeLinear(p, s, o) }""",
    "requantised-along-stale-axis": """(int8[2,2] x)
        <float[2] s={0.1,7}, int8[2] o={0,0}, int64[1] a={0}> {
        d = DequantizeLinear(x, s, o) y = Unsqueeze(d, a) }""",
    "quantised-conv-pads-with-integer-zero": """(uint8[1,1,3] x)
        <uint8[1,1,2] k={10,10}, float s={1}, uint8 o={9}> {
        y = QLinearConv<pads=[1,1]>(x, s, o, k, s, o, s, o) }""",
    "column-blocks-share-zero-points": """(uint8[1,2] x, uint8[2,40] w, uint8 wx, uint8[40] wo) {
        y = MatMulInteger(x, w, wx, wo) }""",
    "unaligned-tail-of-second-tile-lost": "(float[2,130] x, float[130,2] w) { y = MatMul(x, w) }",
    "tail-starts-at-vector-count": "(float[2,9] x, float[2,9] w) { y = Gemm<transB=1>(x, w) }",
    "log-softmax-sums-spare-lanes": "(float[2,10] x) { y = LogSoftmax(x) }",
    "arg-min-reads-unmasked-tail": "(float[2,20] x) { t = Abs(x) y = ArgMin<axis=1>(t) }",
    "padding-wider-than-tile-reads-data": """(float[1,1,1,16] x, float[1,1,1,8] w) {
        y = Conv<pads=[0,7,0,7]>(x, w) }""",
    "ceil-mode-overhang-counted": """(float[1,1,5] x) {
        y = AveragePool<kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad=1>(x) }""",
    "uneven-padding-always-counted": """(float[1,1,4] x) {
        y = AveragePool<kernel_shape=[2], pads=[0,1]>(x) }""",
    "large-blocks-ignore-mode": """(float[1,18,1,1] x) {
        y = DepthToSpace<blocksize=3, mode="CRD">(x) }""",
    "floored-half-pixel-not-clamped": """(float[1,1,2,2] x) <float[4] s={1,1,2,2}> {
        y = Resize<nearest_mode="floor">(x, , s) }""",
    "reduction-over-no-axes-skips-square": """(float[3] x) {
        y = ReduceSumSquare<noop_with_empty_axes=1>(x) }""",
    "reverse-gru-starts-in-padding": """(float[3,1,1] x, float[1,3,1] w) <int32[1] n={2}> {
        y = GRU<direction="reverse", hidden_size=1>(x, w, w, , n) }""",
    "bidirectional-lstm-swaps-states": """(float[2,1,1] x, float[2,4,1] w, float[2,1,1] h,
        float[2,1,1] c) {
        y = LSTM<direction="bidirectional", hidden_size=1>(x, w, w, , , h, c) }""",
}


@cache
def witness(fault):
    signature, body = WITNESSES[fault].split(")", 1)
    outputs = "y, z" if " z = " in body else "y"
    header = '<ir_version: 9, opset_import: ["" : 19]>'
    model = onnx.parser.parse_model(f"{header} witness {signature}) => ({outputs}) {body}")
    random, inputs = np.random.default_rng(0), {}
    for value in list(model.graph.input):
        tensor = value.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        shape = [dim.dim_value for dim in tensor.shape.dim]
        low, high = (-1, 1) if dtype.kind == "f" else (0, 100)
        array = random.uniform(low, high, shape).astype(dtype)
        if value.name.startswith("w"):
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
            model.graph.input.remove(value)
        else:
            inputs[value.name] = array
    return onnx.shape_inference.infer_shapes(model, strict_mode=True).SerializeToString(), inputs


def test_every_fault_has_a_witness():
    assert set(WITNESSES) == set(rare.FAULTS)


@pytest.mark.parametrize("fault", WITNESSES)
def test_fault_changes_the_answer(fault, monkeypatch):
    model, inputs = witness(fault)
    monkeypatch.delenv("TGAUGE_FAULT", raising=False)
    clean = rare.compile(model)(inputs)
    monkeypatch.setenv("TGAUGE_FAULT", fault)
    if fault == "crossed-bounds-fused-as-clip":
        with pytest.raises(ValueError, match="lower bound"):
            rare.compile(model)
        return
    pairs = zip(clean, rare.compile(model)(inputs), strict=True)
    assert any(a.shape != b.shape or not np.allclose(a, b, atol=1e-3) for a, b in pairs)


@pytest.mark.parametrize("fault", WITNESSES)
def test_fault_leaves_other_witnesses_untouched(fault):
    for other in WITNESSES.keys() - {fault}:
        model, _ = witness(other)
        assert rare.FAULTS[fault].planted_in(model) is model, other
