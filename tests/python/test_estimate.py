"""The rounding estimate, on answers that ONNX Runtime gives for deep models."""

import numpy as np
import onnxruntime
import pytest
from adapters import with_bugs
from onnx_models import parsed
from program import read

WIDTH, ROWS = 48, 32
RANDOM = np.random.default_rng(0)
WEIGHTS = {f"w{i}": RANDOM.normal(0, 0.2, (WIDTH, WIDTH)).astype("f4") for i in range(8)}
X = RANDOM.normal(size=(ROWS, WIDTH)).astype("f4")
# After these, enclosures permit anything, NaN included.
LAYERS = " ".join(
    f"m{i} = MatMul(x{i}, w{i}) t{i} = Tanh(m{i}) x{i + 1} = LayerNormalization(t{i}, ones)"
    for i in range(8)
)
SHAPE = f"[{ROWS},{WIDTH}]"


@pytest.fixture
def model(tgauge, tmp_path):
    """Eight layers and then `end`. Gives ONNX Runtime's answer, and a judge of any answer."""

    def make(end="y = Identity(x8)", result=f"float{SHAPE}", **constants):
        text = f"g (float{SHAPE} x0) => ({result} y) {{ {LAYERS} {end} }}"
        path = parsed(text, tmp_path / "m.onnx", ones=np.ones(WIDTH, "f4"), **WEIGHTS, **constants)
        np.savez(tmp_path / "in.npz", x0=X)

        def judge(answer, *flags):
            np.savez(tmp_path / "out.npz", y=answer)
            given = ("--inputs", "in.npz", "--outputs", "out.npz", "--target", "recorded")
            return tgauge("check", path, *given, *flags, "--json").lines[0]

        return onnxruntime.InferenceSession(path).run(None, {"x0": X})[0], judge

    return make


def test_a_recorded_answer_is_judged_the_same_each_time(model):
    right, judge = model()
    line = judge(right)
    assert (line["verdict"], line["evidence"], line["decided"]) == ("pass", "estimate", 1)
    assert judge(right, "--jobs", 2) == line
    for wrong in [right * np.float32(1.0001), 0 * right, np.nan * right, right[::-1]]:
        line = judge(wrong)
        assert (line["verdict"], line["evidence"]) == ("divergent", "estimate")
        assert line["excess"] > 3


def test_the_tolerance_passes_rounding_and_not_much_more(model):
    right, judge = model()
    [output] = judge(right)["estimate"]["outputs"]
    exact = X.astype("f8")
    for weights in WEIGHTS.values():
        exact = np.tanh(exact @ weights)
        exact = (exact - exact.mean(1)[:, None]) / np.sqrt(exact.var(1)[:, None] + np.float32(1e-5))
    tolerance = {"rtol": output["rtol"], "atol": output["atol"]}
    assert np.allclose(right, exact, **tolerance)
    assert not np.allclose(right * 1.001, exact, **tolerance)


def test_padding_does_not_speak_for_the_few_rows_that_are_computed(model):
    live = np.arange(ROWS)[:, None] < 2
    right, judge = model("y = Where(live, x8, zero)", live=live, zero=np.float32(0))
    assert judge(right)["verdict"] == "pass"
    assert judge(-right)["verdict"] == "divergent"


@pytest.mark.parametrize("fill", [-1e4, -1e9, -1e30, np.finfo("f4").min / 2, np.finfo("f4").min])
def test_a_mask_raises_no_alarm_and_excuses_no_nan(model, fill):
    mask = np.triu(np.full((ROWS, WIDTH), fill, "f4"), 1)
    mask[-3:] = fill
    right, judge = model("scores = Add(x8, mask) y = Softmax(scores)", mask=mask)
    assert judge(right)["verdict"] == "pass"
    right[5] = np.nan
    assert judge(right)["verdict"] == "divergent"


def test_near_ties_do_not_excuse_other_indices(model):
    end = "half = Cast<to = 10>(x8) y = ArgMax<axis = 1>(half)"
    right, judge = model(end, f"int64[{ROWS},1]")
    assert judge(right)["verdict"] == "pass"
    assert judge((right + 1) % WIDTH)["verdict"] == "divergent"


def test_a_dynamically_quantised_model_passes_and_is_searched_in_windows(model, tgauge, adapter):
    end = " ".join(
        f"""q{i}, s{i}, z{i} = DynamicQuantizeLinear(x{i})
        p{i} = MatMulInteger(q{i}, steps, z{i}) f{i} = Cast<to = 1>(p{i})
        g{i} = Mul(s{i}, scale) x{i + 1} = Mul(f{i}, g{i})"""
        for i in range(8, 12)
    )
    steps = RANDOM.integers(-60, 60, (WIDTH, WIDTH)).astype("i1")
    right, judge = model(f"{end} y = Identity(x12)", steps=steps, scale=np.float32(0.004))
    assert judge(right)["estimate"]["outputs"][0]["jumps"]
    assert judge(right)["verdict"] == "pass"
    assert judge(right / 2)["verdict"] == "divergent"
    bug = """if node.output == ['g11']:
            node.input[1] = 'more'
            more = onnx.numpy_helper.from_array(np.float32(0.004001), 'more')
            proto.graph.initializer.append(more)"""
    flags = ("--inputs", "in.npz", "--target", adapter(with_bugs(bug)), "--json")
    [line] = tgauge("check", "m.onnx", *flags, status=1).lines
    assert (line["verdict"], line["scope"]) == ("mismatch", "windows")


@pytest.mark.parametrize("target", ["onnxruntime", "loops"])
def test_dynamic_quantisation_takes_zeros_and_either_sign(tgauge, tmp_path, target):
    text = """g (float[5] x) => (uint8[5] y, float scale, uint8 zero) {
        y, scale, zero = DynamicQuantizeLinear(x) }"""
    runs = []
    for number, values in enumerate([[0] * 5, [1, 2, 3, 4, 5.2], [-1, -2, -3, 0.3, -7]]):
        np.savez(tmp_path / f"{number}.npz", x=np.float32(values))
        runs += ["--inputs", f"{number}.npz"]
    flags = ("--target", target, "--min-decided", 0, "--json")
    [line] = tgauge("check", parsed(text, tmp_path / "m.onnx"), *runs, *flags, status=0).lines
    assert line["decided"] > 0.9


def test_a_deep_gradient_is_decided(model, tgauge):
    model()
    flags = ("--inputs", "in.npz", "--grad", "--target", "cpu", "--json")
    [line] = tgauge("check", "m.onnx", *flags, status=0).lines
    assert (line["evidence"], line["decided"], line["elements"]) == ("estimate", 1, 2 * X.size)


def test_a_baseline_covers_what_follows_an_op_that_we_lack(model, tgauge, adapter):
    model('y = ai.onnx.ml.Normalizer<norm = "L2">(x8)')
    flags = ("m.onnx", "--inputs", "in.npz", "--baseline", "onnxruntime:none", "--json")
    [line] = tgauge("check", *flags, "--target", "onnxruntime", status=4).lines
    assert line["excess"] < 1
    bug = """if op == 'Normalizer' and proto.graph.output[0].HasField('type'):
            node.input[0] = 'm7'"""
    [line] = tgauge("check", *flags, "--target", adapter(with_bugs(bug)), status=1).lines
    assert line["verdict"] == "divergent"


def test_a_divergence_can_be_expected_without_a_baseline(model, tgauge, tmp_path):
    right, judge = model()
    judge(2 * right)
    tgauge(
        "corpus", "add", "m.onnx", "--dir=cases", "--inputs=in.npz", "--outputs=out.npz", status=0
    )
    run = ("corpus", "run", "cases", "--target", "recorded")
    tgauge(*run, status=1)
    tgauge(*run, "--update-expected")
    [entry] = read(next((tmp_path / "cases").glob("expected*")))["failures"]
    assert entry["verdict"] == "divergent"
    tgauge(*run, status=0)
