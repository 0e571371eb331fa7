"""Symbolic dims, several runs, control flow, computed shapes, random ops and narrow dtypes."""

import subprocess
import sys

import cases
import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_models import Model, f32, node, parsed
from program import ROOT, read

FAULTY = f"python:{ROOT / 'bench' / 'faulty_runtime.py'}"
LOOP = """
g (float[N] x, int64 trips) => (float[N] y) {
    start = Relu(x)
    sum = Loop(trips, , start) <body = b (int64 i, bool go, float[N] s) => (bool on, float[N] t) {
        on = Identity(go)
        t = Add(s, x)
    }>
    y = Tanh(sum)
}"""
BRANCH = """
g (float[3] x) => (float[3] y) {
    total = ReduceSum<keepdims = 0>(x)
    zero = Constant<value = float {0}>()
    positive = Greater(total, zero)
    y = If(positive) <then_branch = t () => (float[3] a) { a = Abs(x) },
                      else_branch = e () => (float[3] b) { b = Neg(x) }>
}"""


@pytest.fixture
def arrays(tmp_path):
    def save(name, **values):
        np.savez(tmp_path / f"{name}.npz", **values)
        return f"{name}.npz"

    return save


def recorded(tgauge, arrays, model, inputs, outputs):
    flags = ["--inputs", arrays("in", **inputs), "--outputs", arrays("out", **outputs)]
    return tgauge("check", model, *flags, "--target", "recorded", "--json").lines[-1]


def test_a_model_is_compiled_once_and_run_at_guessed_sizes(tgauge, tmp_path):
    parsed("g (float[B, N] x) => (float[B, N] y) { y = Neg(x) }", tmp_path / "m.onnx")
    (tmp_path / "logging_adapter.py").write_text(
        "def compile(model):\n"
        "    print('compile', file=open('log', 'a'))\n"
        "    return lambda i: print(i['x'].shape, file=open('log', 'a')) or [-i['x']]\n"
    )
    line = tgauge("check", "m.onnx", "--target", "python:logging_adapter.py", "--json").lines[-1]
    assert (line["verdict"], line["runs"]) == ("pass", 3)
    assert (tmp_path / "log").read_text().split("\n") == [
        "compile",
        "(2, 9)",
        "(1, 1)",
        "(3, 3)",
        "",
    ]


def test_guessed_sizes_make_one_dim_the_sum_of_two_others(tgauge, tmp_path):
    text = """g (float[1, past] a, float[1, new] b, float[1, all] mask) => (float[1, all] y) {
        both = Concat<axis = 1>(a, b)
        y = Mul(both, mask)
    }"""
    tgauge("check", parsed(text, tmp_path / "m.onnx"), "--target", "onnxruntime", status=0)


@pytest.mark.parametrize("trips", [0, 3])
def test_a_loop_is_judged_for_the_trips_that_it_takes(tgauge, tmp_path, arrays, trips):
    model, x = parsed(LOOP, tmp_path / "m.onnx"), f32(-0.5, 0.25)
    inputs = {"x": x, "trips": np.array(trips)}
    for taken, verdict in [(trips, "pass"), (trips + 1, "mismatch")]:
        y = np.tanh(np.maximum(x, 0) + np.float32(taken) * x)
        assert recorded(tgauge, arrays, model, inputs, {"y": y})["verdict"] == verdict


def test_a_loop_that_does_not_end_meets_the_limit(tgauge, tmp_path, arrays):
    inputs = arrays("in", x=f32(1), trips=np.array(2**62))
    model = parsed(LOOP, tmp_path / "m.onnx")
    result = tgauge("check", model, "--inputs", inputs, "--target", "loops", status=2)
    assert "limit of 10000 trips" in result.stdout


def test_only_an_unsure_condition_permits_both_branches(tgauge, tmp_path, arrays):
    model = parsed(BRANCH, tmp_path / "m.onnx")

    def is_permitted(x, y):
        return recorded(tgauge, arrays, model, {"x": x}, {"y": y})["verdict"] != "mismatch"

    sure, unsure = f32(3, -1, 2), f32(1, 1e-9, -1)
    assert [is_permitted(sure, y) for y in (abs(sure), -sure)] == [True, False]
    assert [is_permitted(unsure, y) for y in (abs(unsure), -unsure, 2 * unsure)] == [
        True,
        True,
        False,
    ]


def test_a_wrong_length_is_a_mismatch_unless_rounding_decides_it(tgauge, tmp_path, arrays):
    text = """g (float[2, 3] x) => (int64[1, ?] y) {
        axes = Constant<value = int64[1] {1}>()
        sums = ReduceSum<keepdims = 0>(x, axes)
        y = NonZero(sums)
    }"""
    model, answer = parsed(text, tmp_path / "m.onnx"), {"y": np.array([[0]])}
    verdicts = [
        recorded(tgauge, arrays, model, {"x": np.stack([f32(1, 2, 3), row])}, answer)["verdict"]
        for row in (f32(1, 0, -1), f32(1, 1, -1), f32(1, 1e-9, -1))
    ]
    assert verdicts == ["pass", "mismatch", "undecided"]


def test_a_function_gets_its_attributes_from_each_call_or_its_defaults(tgauge, tmp_path, arrays):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18, "own": 1]>
        g (float[1] x) => (float[1] y) {
            a = own.leak<slope = 0.5>(x)
            y = own.leak(a)
        }
        <domain: "own", opset_import: ["": 18]>
        leak <slope: float = 3.0> (v) => (w) { w = LeakyRelu<alpha: float = @slope>(v) }""")
    onnx.save(model, tmp_path / "m.onnx")
    for y, verdict in [(-3, "pass"), (-0.5, "mismatch")]:
        line = recorded(tgauge, arrays, "m.onnx", {"x": f32(-2)}, {"y": f32(y)})
        assert line["verdict"] == verdict


def test_a_compiler_gets_fixed_draws_and_a_recorded_answer_stays_open(tgauge, tmp_path, arrays):
    text = """g (float[N] x) => (float[N] y) {
        noise = RandomNormalLike(x)
        y = Add(x, noise)
    }"""
    model = parsed(text, tmp_path / "m.onnx")
    tgauge("check", model, "--target", "onnxruntime", status=0)
    assert recorded(tgauge, arrays, model, {"x": f32(1)}, {"y": f32(7)})["verdict"] == "undecided"


def test_reduction_keeps_the_runs_and_dims_that_the_failure_needs(
    tgauge, tmp_path, arrays, monkeypatch
):
    monkeypatch.setenv("TGAUGE_FAULT", "size-of-one-assumed")
    model = parsed(LOOP, tmp_path / "m.onnx")
    flags = []
    for length in (1, 1, 6):
        flags += [
            "--inputs",
            arrays(f"n{length}", x=np.arange(length, dtype="f"), trips=np.array(2)),
        ]
    line = tgauge("check", model, *flags, "--target", FAULTY, "--json", status=1).lines[-1]
    assert line["run"] == 2

    tgauge("reduce", model, *flags, "--target", FAULTY, "-o", "s.json", "--report", "r", status=0)
    small = read(tmp_path / "s.json")
    assert (small["format"], len(small["earlier_runs"]), len(small["nodes"])) == (2, 1, 1)
    assert small["inputs"][0]["shape"] == [2]
    assert "[N]" in tgauge("show", "s.json", status=0).stdout
    for fault, status in [("size-of-one-assumed", 1), ("", 0)]:
        monkeypatch.setenv("TGAUGE_FAULT", fault)
        for case in ("s.json", "r/onnx"):
            tgauge("check", case, "--target", FAULTY, status=status)
        assert subprocess.run([sys.executable, tmp_path / "r/repro.py"]).returncode == status


def test_reduction_keeps_a_loop_only_while_the_failure_needs_it(
    tgauge, tmp_path, arrays, monkeypatch
):
    monkeypatch.setenv("TGAUGE_FAULT", "loop-runs-once")
    inputs = arrays("in", x=f32(0.5, 0.25, 0.75), trips=np.array(0))
    model = parsed(LOOP, tmp_path / "m.onnx")
    tgauge("reduce", model, "--inputs", inputs, "--target", FAULTY, "-o", "s.json", status=0)
    shown = tgauge("show", "s.json", status=0).stdout
    assert "Loop(" in shown and "Tanh" not in shown and "Relu" not in shown


def test_a_corpus_keeps_the_runs_before_a_failure(tgauge, tmp_path, arrays, monkeypatch):
    monkeypatch.setenv("TGAUGE_FAULT", "answers-kept-by-shape")
    model = parsed("g (float[N] x) => (float[N] y) { y = Neg(x) }", tmp_path / "m.onnx")
    runs = ["--inputs", arrays("a", x=f32(1, 2)), "--inputs", arrays("b", x=f32(3, 4))]
    tgauge("corpus", "add", model, *runs, "--dir", "kept", status=0)
    tgauge("corpus", "run", "kept", "--target", FAULTY, status=1)
    tgauge("corpus", "run", "kept", "--target", "onnxruntime", status=0)


COLLECTING = """g (float[N] x, int64 trips) => (float[N] state, float[T,N] all) {
    state, all = Loop<body = b (int64 i, bool go, float[N] s) => (bool on, float[N] t, float[N] u) {
        on = Identity(go) t = Neg(s) u = Abs(s) }>(trips, , x) }"""


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ("[inputs['x'], np.zeros((0, 2), 'f')]", "undecided"),
        ("[inputs['x'] + 1, np.zeros((0, 2), 'f')]", "mismatch"),
        ("os.abort()", "crash"),
    ],
)
def test_what_is_left_open_excuses_nothing_else(tgauge, tmp_path, arrays, adapter, result, verdict):
    target = adapter(f"import os, numpy as np\ndef run(model, inputs): return {result}")
    flags = ("--inputs", arrays("in", x=f32(1, 2), trips=np.array(0)), "--target", target, "--json")
    [line] = tgauge("check", parsed(COLLECTING, tmp_path / "m.onnx"), *flags).lines
    assert line["verdict"] == verdict


def test_a_recorded_random_answer_is_not_stored(tgauge, tmp_path, arrays):
    model = parsed(
        "g (float[2] x) => (float[2] y) { y = RandomUniformLike(x) }", tmp_path / "m.onnx"
    )
    data = ("--inputs", arrays("in", x=f32(1, 2)), "--outputs", arrays("out", y=f32(0.5, 0.25)))
    assert "random op" in tgauge("corpus", "add", model, *data, "--dir", "kept", status=2).stderr


def test_a_mask_of_one_column_is_broadcast_before_opset_24(tgauge, tmp_path):
    keys = np.zeros((1, 1, 2, 1), "f")
    inputs = {"q": keys[:, :, :1], "k": keys, "v": f32(1, 3).reshape(keys.shape), "m": f32(0)[None]}
    for opset, y in [(23, 2), (24, 1)]:
        outputs = {"y": f32(y).reshape(1, 1, 1, 1)}
        model = Model([node("Attention", list(inputs), "y")], inputs, outputs, opset)
        tgauge("check", model.write(tmp_path / str(opset)), "--target", "recorded", status=0)


@pytest.mark.parametrize(
    "body",
    [
        "y = Gather<axis = 1>(x, n)",
        "t = Transpose(x) y = ReverseSequence<batch_axis = 0, time_axis = 1>(t, n)",
    ],
)
def test_an_empty_result_does_not_excuse_an_index(tgauge, tmp_path, body):
    model = parsed(
        "g (float[0,1] x) => (float[?,?] y) <int64[1] n = {1}> {" + body + "}", tmp_path / "m.onnx"
    )
    assert "undefined" in tgauge("check", model, "--target", "loops", status=2).stdout


def test_a_sample_outside_the_image_is_zero_beside_an_infinity(tgauge, tmp_path):
    inputs = {"x": f32(-np.inf, 0).reshape(1, 1, 1, 2), "grid": f32(-2, 0).reshape(1, 1, 1, 2)}
    model = Model(
        [node("GridSample", list(inputs), "y")], inputs, {"y": np.zeros([1] * 4, "f")}, 20
    )
    tgauge("check", model.write(tmp_path), "--target", "recorded", status=0)


def test_a_finding_in_a_fused_op_can_be_read_again(tgauge, write, adapter):
    gelu = cases.node("com.microsoft.Gelu", ["x"], "y")
    path = write("c.json", cases.case([cases.tensor("x", [1])], [gelu]))
    target = adapter(
        "def run(model, inputs):\n if b'Gelu' in model: 1 / 0\n return [*inputs.values()]"
    )
    tgauge("reduce", path, "--target", target, "-o", "s.json", "--report", "found/r", status=0)
    tgauge("fuzz", "--target", "loops", "--runs", 1, "--known", "found", status=0)


def test_an_ort_file_is_refused_by_name(tgauge, tmp_path):
    (tmp_path / "m.ort").write_bytes(b"\x14\0\0\0ORTM")
    assert "it was made from" in tgauge("check", "m.ort", "--target", "loops", status=2).stderr


def test_generated_models_are_valid_onnx(tgauge, tmp_path):
    tgauge(
        "gen",
        "--dynamic",
        "--seed",
        1,
        "--nodes",
        2,
        "--count",
        60,
        "-o",
        "cases/{}.json",
        status=0,
    )
    paths = [path for path in sorted(tmp_path.glob("cases/*.json")) if read(path)["format"] == 2]
    ops = set()
    for path in paths:
        folder = tmp_path / path.stem
        tgauge("export", path, "--format", "onnx", "-o", folder, status=0)
        model = onnx.load(folder / "model.onnx")
        onnx.checker.check_model(model)
        ops |= {each.op_type for each in model.graph.node}
        assert tgauge("check", folder, "--target", "recorded").returncode in (0, 4)
    assert ops >= {"If", "Loop", "Scan", "Shape"}


@pytest.mark.parametrize("name", ["e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz"])
def test_every_half_is_cast_to_a_float8_as_onnx_does_it(tgauge, tmp_path, name):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    y = np.zeros(x.shape, getattr(ml_dtypes, f"float8_{name}"))
    code = numpy_helper.from_array(y).data_type
    for saturate in (0, 1):
        model = Model(
            [node("Cast", ["x"], "y", to=code, saturate=saturate)], {"x": x}, {"y": y}, 24
        )
        with np.errstate(all="ignore"):
            (model.outputs["y"],) = ReferenceEvaluator(model.proto).run(None, {"x": x})
        folder = model.write(tmp_path / str(saturate))
        tgauge("check", folder, "--target", "recorded", status=0)
        model.outputs["y"].view(np.uint8)[15_000] += 1
        tgauge("check", model.write(folder), "--target", "recorded", status=1)
