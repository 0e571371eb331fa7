"""ONNX is read as it is specified: every legal answer passes, and no valid model is invalid."""

import itertools
import re
import warnings

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator
from onnx_models import Model, f32, i64, node
from program import ROOT, listed

NEWEST_OPSET = 29
ROW = f32(1, 2, 3)[None, None]
X = np.arange(24, dtype=np.float32).reshape(2, 3, 4) / 4 - 2


def model_of(op, opset, operands, expected, constants=(), **attrs):
    """One node on inputs, then constants. None is an omitted operand. Output shapes are open."""
    inputs = {f"x{i}": value for i, value in enumerate(operands)}
    stored = {f"c{i}" if value is not None else "": value for i, value in enumerate(constants)}
    outputs = expected if isinstance(expected, dict) else {"y": expected}
    model = Model(
        [node(op, [*inputs, *stored], *outputs, **attrs)],
        inputs,
        outputs,
        opset=opset,
        initializers=[numpy_helper.from_array(v, name) for name, v in stored.items() if name],
    )
    for output in model.proto.graph.output:
        for dim in output.type.tensor_type.shape.dim:
            dim.Clear()
    return model


def declaring(model, shape):
    for dim, size in zip(
        model.proto.graph.output[0].type.tensor_type.shape.dim, shape, strict=True
    ):
        dim.dim_value = size
    return model


def of_any_rank(model):
    model.proto.graph.output[0].type.tensor_type.ClearField("shape")
    return model


def check(tgauge, folder, *flags, target="recorded"):
    [line] = tgauge("check", folder, "--target", target, "--json", *flags).lines
    return line


def verdicts(tgauge, tmp_path, models, *flags):
    folders = [model.write(tmp_path / str(i)) for i, model in enumerate(models)]
    lines = tgauge("check", *folders, "--target", "recorded", "--json", *flags).lines
    assert len(lines) == len(models)
    return [line["verdict"] for line in lines]


# Range


def range_of(start, limit, delta, answer):
    scalars = [np.array(value, answer.dtype) for value in (start, limit, delta)]
    return model_of("Range", 27, [], answer, scalars)


def evaluations(dtype, start, delta, count):
    """The elements as ONNX's text, its function, its evaluator and numpy compute them."""
    working = np.float64 if dtype == np.float64 else np.float32
    start, delta = working(dtype(start)), working(dtype(delta))
    steps = np.arange(count).astype(working)
    ways = [
        start + steps * delta,
        np.cumsum(np.array([start] + [delta] * (count - 1), working)),
        np.longdouble(start) + np.arange(count) * np.longdouble(delta),
        start + steps * ((start + delta) - start),
    ]
    return [way.astype(working).astype(dtype) for way in ways]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_every_evaluation_of_a_float_range_passes(tgauge, tmp_path, dtype):
    random, models = np.random.default_rng(0), []
    for _ in range(12):
        start, delta = (float(dtype(value)) for value in random.normal(size=2) * [10, 1])
        limit = float(dtype(start + delta * (random.integers(20, 2000) + 0.5)))
        count = int(np.ceil((limit - start) / delta))
        models += [
            range_of(start, limit, delta, y) for y in evaluations(dtype, start, delta, count)
        ]
    assert set(verdicts(tgauge, tmp_path, models, "--contract", "strict")) == {"pass"}


def test_a_wrong_float_range_is_caught(tgauge, tmp_path):
    right = evaluations(np.float32, 0.1, 0.1, 20)[0]
    whole = np.arange(1000, dtype=np.float32)
    whole[-1] = np.nextafter(whole[-1], np.float32(0))
    models = [
        range_of(0.1, 2.05, 0.1, right * np.float32(1 + 3e-6)),
        range_of(0.1, 2.05, 0.1, right.astype(np.float16).astype(np.float32)),
        range_of(0.1, 2.05, 0.1, right[:-1]),
        range_of(0, 1000, 1, whole),
    ]
    assert set(verdicts(tgauge, tmp_path, models)) == {"mismatch"}


def test_a_length_that_hinges_on_rounding_may_be_either(tgauge, tmp_path):
    ranges = [range_of(0.1, 3, 0.1, evaluations(np.float32, 0.1, 0.1, n)[0]) for n in range(28, 32)]
    assert verdicts(tgauge, tmp_path, ranges) == ["mismatch", "pass", "pass", "mismatch"]

    def shrunk(length):
        x = np.arange(20, dtype=np.float32).reshape(2, 10)
        y = (np.arange(length) / np.float32(0.7) + f32(0, 5, 10, 10)[:, None]).astype(np.float32)
        how = {"mode": "linear", "coordinate_transformation_mode": "asymmetric"}
        return model_of("Resize", 19, [x], y, [None, f32(2, 0.7)], **how)

    resizes = [shrunk(length) for length in range(5, 9)]
    assert verdicts(tgauge, tmp_path, resizes) == ["mismatch", "pass", "pass", "mismatch"]


def test_a_compiler_is_asked_for_such_a_length(tgauge, tmp_path):
    pytest.importorskip("onnxruntime")
    scalars = {"a": 0.1, "b": 3, "d": 0.1}
    model = Model(
        [node("Range", list(scalars), "r"), node("ReduceSum", ["r"], "y")],
        {},
        {"y": f32(0)},
        initializers=[numpy_helper.from_array(np.float32(v), name) for name, v in scalars.items()],
    )
    model.proto.ir_version = 8
    line = check(tgauge, model.write(tmp_path) / "model.onnx", target="onnxruntime")
    assert line["verdict"] == "pass", line["message"]


# Dropout


def dropout(opset, y, mask):
    return model_of("Dropout", opset, [f32(1, 2)], {"y": y, "mask": mask})


def test_an_unspecified_mask_is_neither_wrong_nor_decided(tgauge, tmp_path):
    x, none = f32(1, 2), np.zeros(2, bool)
    for opset, mask in [(7, f32(np.nan, 5)), (10, none), (11, ~none)]:
        line = check(tgauge, dropout(opset, x, mask).write(tmp_path))
        assert (line["verdict"], line["decided"]) == ("pass", 0.5)
    models = [dropout(12, x, none), dropout(10, 2 * x, none)]
    assert verdicts(tgauge, tmp_path, models) == ["mismatch", "mismatch"]


def test_openvino_may_rename_the_input_of_a_dropout(tgauge, tmp_path):
    pytest.importorskip("openvino")
    folder = dropout(10, f32(1, 2), np.ones(2, bool)).write(tmp_path)
    assert check(tgauge, folder, target="openvino")["verdict"] == "pass"


# Valid models, with the answers of ONNX's evaluator


def shift(dtype, direction):
    info = np.iinfo(dtype)
    x = np.array([[info.min], [info.max], [5]], dtype)
    amounts = np.array([0, 1, info.bits - 1, info.bits, info.min, info.max], dtype)
    return model_of("BitShift", 28, [x, amounts], x + amounts * 0, direction=direction)


INDICES = np.int32([[1, -1], [0, 2]])
MATRIX = X[0].copy()
VALID = {
    "norm of a vector": model_of("BatchNormalization", 15, [f32(1, 5)], ROW[0, 0], [f32(2)] * 4),
    "narrower scale": model_of("RMSNormalization", 23, [X], X.astype("f2"), [np.ones(4, "f2")]),
    "wider scale": model_of("RMSNormalization", 23, [X.astype("f2")], X, [f32(1, 2, 3, 4)]),
    "crop past the end": model_of("Pad", 19, [MATRIX], MATRIX, [i64(-4, 1, 3, 0), np.float32(7)]),
    "crop past the start": model_of("Pad", 19, [MATRIX], MATRIX, [i64(0, 3, 0, -5)]),
    "batched Gemm": model_of("Gemm", 29, [X, MATRIX, X[1, 0]], X, transA=1, alpha=2.0),
    "Gemm of a vector": model_of("Gemm", 29, [X[0, 0], MATRIX], X[0, 0], transA=1, transB=1),
    "any nonzero transposes": model_of("Gemm", 13, [MATRIX, MATRIX], MATRIX, transB=2),
    "gather by i32": model_of("GatherND", 29, [X, INDICES], MATRIX),
    "scatter by i32": model_of("ScatterND", 29, [X, INDICES, MATRIX[:2]], X),
    "scatter by no index": model_of(
        "ScatterND", 29, [X, np.zeros((2, 0), np.int64), np.stack([X, X])], X, reduction="add"
    ),
    "unchanged op": model_of("Relu", NEWEST_OPSET, [X], X),
} | {
    f"shift {dtype} {direction}": shift(dtype, direction)
    for dtype, direction in itertools.product(["i1", "u2", "i8", "u8"], ["LEFT", "RIGHT"])
}


@pytest.mark.parametrize("name", VALID)
def test_a_valid_model_is_judged_and_survives_export(tgauge, tmp_path, name):
    model = VALID[name]
    onnx.checker.check_model(model.proto, full_check=True)
    [y] = ReferenceEvaluator(model.proto).run(None, model.inputs)
    if name == "norm of a vector":  # The evaluator takes no vector.
        y = ((model.inputs["x0"] - 2) / np.sqrt(2 + 1e-5) * 2 + 2).astype(np.float32)
    model.outputs["y"] = y
    folder = model.write(tmp_path / "in")
    for target in ["recorded", "cpu"]:
        line = check(tgauge, folder, target=target)
        assert line["verdict"] == "pass", line["message"]

    tgauge("export", folder, "--format", "json", "-o", tmp_path / "case.json", status=0)
    tgauge("export", tmp_path / "case.json", "--format", "onnx", "-o", tmp_path / "out", status=0)
    again = onnx.load(tmp_path / "out" / "model.onnx")
    onnx.checker.check_model(again, full_check=True)
    assert [each.op_type for each in again.graph.node] == [model.proto.graph.node[0].op_type]

    model.outputs["y"] = y + y.dtype.type(1)
    assert check(tgauge, model.write(tmp_path / "wrong"))["verdict"] == "mismatch"


def test_an_oversized_shift_is_undefined_before_opset_28(tgauge, tmp_path):
    byte = np.uint8([8])
    model = model_of("BitShift", 27, [byte, byte], byte * 0, direction="LEFT")
    assert check(tgauge, model.write(tmp_path))["verdict"] == "invalid"


def with_function(model):
    body = [node("Neg", ["a"], "b")]
    opsets = model.proto.opset_import
    model.proto.functions.append(helper.make_function("", "Relu", ["a"], ["b"], body, opsets))
    return model


CEIL = {"ceil_mode": 1, "kernel_shape": [1], "strides": [3]}
BEYOND_US = {
    "empty axis": model_of("ReduceMean", 13, [X[:0]], X[:1], axes=[0]),
    "nothing but padding": model_of("MaxPool", 22, [ROW], ROW, kernel_shape=[1], pads=[1, 0]),
    "empty result": model_of("MaxPool", 22, [ROW], ROW, kernel_shape=[4]),
    "size of 0": model_of("Resize", 19, [ROW], ROW, [None, f32(), i64(1, 1, 0)]),
    "alpha": model_of("LeakyRelu", 16, [X], X, alpha=np.inf),
    "keepdims": model_of("ReduceSum", 13, [X], X, keepdims=2),
    "training mode": model_of("Dropout", 6, [X], X),
    "redefines": with_function(model_of("Relu", 14, [X], X)),
    "last window": declaring(model_of("MaxPool", 12, [ROW], ROW, **CEIL), [1, 1, 2]),
}


@pytest.mark.parametrize("reason", BEYOND_US)
def test_a_valid_model_that_we_cannot_judge_is_unsupported(tgauge, tmp_path, reason):
    onnx.checker.check_model(BEYOND_US[reason].proto)
    line = check(tgauge, BEYOND_US[reason].write(tmp_path))
    assert line["verdict"] == "unsupported"
    assert reason in line["message"]


def test_a_compiler_is_not_blamed_for_a_model_ahead_of_its_opset(tgauge, tmp_path):
    pytest.importorskip("onnxruntime")
    whole = np.int32([1, -2])
    examples = [
        (model_of("Relu", 13, [whole], whole), "invalid"),
        (model_of("Mod", 13, [X, X + 9], X), "invalid"),
        (model_of("AveragePool", 11, [ROW], ROW, kernel_shape=[2], dilations=[2]), "invalid"),
        (model_of("LayerNormalization", 14, [X, X[0, 0]], X), "pass"),
    ]
    for i, (model, verdict) in enumerate(examples):
        model.proto.ir_version = 8
        line = check(tgauge, model.write(tmp_path / str(i)) / "model.onnx", target="onnxruntime")
        assert line["verdict"] == verdict
        assert ("needs a later opset" in line["message"]) == (verdict == "invalid")


def test_two_answers_for_one_output_are_refused(tgauge, tmp_path):
    args = model_of("Neg", 13, [X], -X).write_with_npz(tmp_path)
    np.savez(tmp_path / "outputs.npz", X, y=-X)
    assert "two tensors" in tgauge("check", *args, "--target", "recorded", status=2).stdout


# The op table against ONNX's schemas


def schemas_of(ops):
    everything = onnx.defs.get_all_schemas_with_history()
    return [schema for schema in everything if schema.domain == "" and schema.name in ops]


def test_each_op_that_changed_in_the_newest_opset_is_tested_above():
    """Before raising the newest opset, read what changed in these ops, and follow it."""
    folded = {"CastLike", "Constant", "ConstantOfShape", "Dropout", "Range", "Shape", "Size"}
    schemas = schemas_of({*listed("ops"), *folded})
    changed = {schema.name for schema in schemas if schema.since_version == NEWEST_OPSET}
    tested = {model.proto.graph.node[0].op_type for model in VALID.values()}
    # Those that ONNX's own tests run at this opset are in test_onnx_suite.py.
    with warnings.catch_warnings(action="ignore"):
        for test in load_model_tests(kind="node"):
            if test.model.opset_import[0].version == NEWEST_OPSET:
                tested.add(test.model.graph.node[0].op_type)
    assert changed and changed <= tested


def test_only_opsets_that_were_checked_are_read(tgauge, tmp_path):
    models = [model_of("Neg", NEWEST_OPSET + later, [X], -X) for later in (0, 1)]
    assert verdicts(tgauge, tmp_path, models) == ["pass", "unsupported"]


SHAPED_OPS = (
    "Gather|Scatter|Q|Deq|Cum|Tile|Slice|Reshape|Resize|Batch|Instance|.*Grid|Attention|Causal"
    "|CenterCrop|Compress|DFT|STFT|Deform|Dynamic|GRU|LSTM|RNN|Grouped|LpPool|MeanVar|.*Loss|OneHot"
    "|Pack|Roi|Rotary|TensorScatter"
)


def test_no_dtype_that_a_schema_allows_is_invalid(tgauge, tmp_path):
    """Covers every version of each op that needs only data operands and no attribute."""
    codes = {f"tensor({name.lower()})": code for name, code in TensorProto.DataType.items()}
    ours = {code for code in codes.values() if 1 <= code <= 13 and code != TensorProto.STRING}
    folders = []
    for schema in schemas_of(listed("ops")):
        operands = [each for each in schema.inputs if each.option.name != "Optional"]
        allowed = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
        kinds = sorted({each.type_str for each in operands})
        if any(each.required for each in schema.attributes.values()) or set(kinds) - set(allowed):
            continue
        if re.match(SHAPED_OPS, schema.name):
            continue  # Their operands need shapes of their own.
        shape = (1, 1, 1) if re.match("Conv|Global|LRN", schema.name) else (1, 1)
        choices = [{codes.get(t) for t in allowed[kind]} & {*ours, 16} for kind in kinds]
        for chosen in itertools.product(*choices):
            code_of = dict(zip(kinds, chosen, strict=True))
            dtypes = [helper.tensor_dtype_to_np_dtype(code_of[each.type_str]) for each in operands]
            arrays = [np.ones(shape, dtype) for dtype in dtypes]
            model = model_of(schema.name, schema.since_version, arrays, {"y": arrays[0]})
            model.proto.graph.output[0].ClearField("type")
            model.outputs = {}
            folders.append(model.write(tmp_path / f"{schema.name}-{schema.since_version}-{chosen}"))
    lines = tgauge("check", *folders, "--target", "loops", "--json").lines
    assert len(lines) == len(folders) > 1000
    fine = {"pass", "undecided", "unsupported"}
    assert [(line["case"], line["message"]) for line in lines if line["verdict"] not in fine] == []


# Where the specification is unclear

TAPS = f32(1, 10)[None, None]
VALID_POOL = {"auto_pad": "VALID", "ceil_mode": 1, "kernel_shape": [2], "strides": [2]}


def row(*values):
    return f32(*values)[None, None]


def resized(x, y, scale):
    return model_of("Resize", 19, [x], y, [None, f32(1, 1, scale)], mode="linear")


def transposed(opset, y, **attrs):
    return model_of("ConvTranspose", opset, [ROW], y, [TAPS], **attrs)


def byte_sum(*y):
    return model_of("Add", 14, [np.uint8([1, 255])] * 2, np.uint8(y))


UNCLEAR = {
    "integer-overflow": byte_sum(2, 255),
    "maxpool-nan": model_of("MaxPool", 22, [row(np.nan)], row(-3e38), kernel_shape=[1]),
    "extreme-nan": model_of("ReduceMin", 13, [row(1, np.nan, 4)], row(4)),
    "average-overhang": model_of(
        "AveragePool",
        22,
        [row(2, 4, 8)],
        row(3, 4),
        kernel_shape=[2],
        strides=[2],
        ceil_mode=1,
        count_include_pad=1,
    ),
    "resize-unchanged-length": resized(row(0, 1), row(0, 1), 1.25),
    "resize-fractional-length": resized(ROW, row(1, 1.625, 2.375, 3), 1.5),
    "resize-rounded-length": resized(row(*range(10)), row(0), 0.7),
    "range-length": range_of(0.1, 3, 0.1, f32(0)),
    "pool-valid-ceil": model_of("MaxPool", 22, [ROW], row(2, 3), **VALID_POOL),
    "pool-last-window": model_of("MaxPool", 12, [ROW], row(1, 0), **CEIL),
    "convtranspose-odd-pad": transposed(10, row(12, 23, 30), output_shape=[3]),
    "convtranspose-same-length": transposed(11, ROW, auto_pad="SAME_UPPER", strides=[3]),
    "squeeze-empty-axes": of_any_rank(model_of("Squeeze", 13, [ROW], ROW[0, 0], [i64()])),
    "roialign-max": model_of(
        "RoiAlign", 16, [ROW[None], f32(0, 0, 2, 1)[None], i64(0)], row(9)[None], mode="max"
    ),
    "roialign-no-samples": model_of(
        "RoiAlign", 16, [ROW[None], f32(0, 0, 0, 0)[None], i64(0)], row(1)[None]
    ),
    "einsum-broadcast": model_of("Einsum", 12, [f32(1, 2), f32(3)], f32(3, 0), equation="i,i->i"),
}
CLEAR = {
    "the wrong element doesn't overflow": byte_sum(3, 254),
    "a cast wraps": model_of("Cast", 13, [i64(256)], np.uint8([255]), to=TensorProto.UINT8),
    "the NaN is in another channel": model_of(
        "MaxPool",
        22,
        [f32(np.nan, 1)[None, :, None]],
        f32(np.nan, 2)[None, :, None],
        kernel_shape=[1],
    ),
    "a whole length": resized(row(0, 1), row(0, 0, 1, 1), 2),
    "a wrong length": resized(row(0, 1), row(0), 1.25),
    "an even pool": model_of("MaxPool", 22, [row(1, 2)], row(2, 2), **VALID_POOL),
    "opset 22 drops the window": model_of("MaxPool", 22, [ROW], row(1, 0), **CEIL),
    "opset 11 moved the pad": transposed(11, row(1, 12, 23), output_shape=[3]),
}


@pytest.mark.parametrize("point", UNCLEAR)
def test_a_mismatch_says_where_the_specification_is_unclear(tgauge, tmp_path, point):
    folder = UNCLEAR[point].write(tmp_path)
    line = check(tgauge, folder)
    assert line["verdict"] == "mismatch"
    [unclear] = line["unclear"]
    assert unclear["point"] == point
    assert unclear["note"] in tgauge("check", folder, "--target", "recorded", status=1).stdout
    assert f"| `{point}` |" in (ROOT / "docs" / "onnx.md").read_text()


@pytest.mark.parametrize("name", CLEAR)
def test_other_mismatches_do_not(tgauge, tmp_path, name):
    line = check(tgauge, CLEAR[name].write(tmp_path))
    assert line["verdict"] == "mismatch"
    assert "unclear" not in line


def test_a_reduced_finding_says_so_in_its_report(tgauge, tmp_path):
    pytest.importorskip("onnxruntime")
    model = transposed(10, ROW, output_shape=[3])
    model.proto.ir_version = 5
    folder, report = model.write(tmp_path / "in"), tmp_path / "report"
    flags = ["--target", "onnxruntime", "-o", tmp_path / "small.json", "--report", report]
    [line] = tgauge("reduce", folder, *flags, "--json").lines
    [unclear] = line["unclear"]
    assert any(unclear["note"] in page.read_text() for page in report.rglob("*.md"))


def test_a_disputed_node_has_the_meaning_of_its_own_text(tgauge, tmp_path):
    models = [
        transposed(10, row(1, 12, 23), output_shape=[3]),
        transposed(11, row(12, 23, 30), output_shape=[3]),
        model_of("MaxPool", 22, [ROW], row(2), **VALID_POOL),
        # Shape inference has given this one the other length.
        declaring(model_of("MaxPool", 22, [ROW], row(2, 3), **VALID_POOL), [1, 1, 2]),
    ]
    assert set(verdicts(tgauge, tmp_path, models)) == {"pass"}
    for i in range(len(models)):
        assert check(tgauge, tmp_path / str(i), target="cpu")["verdict"] == "pass"
        tgauge("export", tmp_path / str(i), "--format", "onnx", "-o", tmp_path / "out", status=0)
        assert check(tgauge, tmp_path / "out")["verdict"] == "pass"
