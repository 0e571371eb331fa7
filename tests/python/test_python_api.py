"""`import tgauge`: check, reduce and fuzz."""

import os
import signal
import subprocess
import sys
import threading
import time

import ml_dtypes
import numpy as np
import onnx.parser
import pytest
from building import api, tg
from program import ROOT

LOCK = threading.Lock()
X = np.array([[1, -2, 3], [0.5, 4, -6]], "f4")


def model_of(body, inputs="float[n,3] x", outputs="float[n,3] y"):
    header = '<ir_version: 10, opset_import: ["": 21]>'
    return onnx.parser.parse_model(f"{header} g ({inputs}) => ({outputs}) {{ {body} }}")


def evaluator(fault=""):
    """A compiler as a closure, which gets the op `fault` wrong."""

    def run(model, inputs):
        import onnx.reference

        parsed = onnx.load_from_string(model)
        for node in parsed.graph.node:
            node.op_type = "Identity" if node.op_type == fault else node.op_type
        return onnx.reference.ReferenceEvaluator(parsed).run(None, inputs)

    return run


@pytest.fixture(autouse=True)
def in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def python(code):
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_importing_it_loads_no_large_library():
    code = "import sys, tgauge; print({'numpy', 'torch', 'onnx'} & set(sys.modules))"
    assert python(code).communicate()[0] == "set()\n"


def test_each_kind_of_program_and_of_inputs_is_checked(tmp_path):
    model = model_of("y = Relu(x)")
    onnx.save(model, "-relu.onnx")
    case = tg.Case()
    case.output(y=tg.relu(case.input("x", abs(X))))
    for program in (model, "-relu.onnx", case, case.save(tmp_path / "case.json")):
        right = api.check(program, "cpu", inputs={"x": X})
        assert (right.verdict, right.decided, right.wrong) == ("pass", 1, None)
        wrong = api.check(program, evaluator("Relu"), inputs=[X])
        assert right and not wrong
        assert (wrong.verdict, wrong.wrong["index"]) == ("mismatch", [0, 1])
    later = api.check(model, evaluator("Relu"), inputs=[abs(X)], more_inputs=[[X[:1]]])
    assert (later.verdict, later.run, later.runs) == ("mismatch", 1, 2)


@pytest.mark.parametrize(
    ("dtype", "name"), [(ml_dtypes.bfloat16, "bfloat16"), (ml_dtypes.float8_e4m3fn, "float8e4m3fn")]
)
def test_narrow_arrays_keep_their_values(dtype, name):
    model = model_of("y = Cast<to=1>(file)", f"{name}[2,3] file")
    inputs = {"file": X.T.astype(dtype).T}
    assert api.check(model, "recorded", inputs=inputs, outputs=[X]).verdict == "pass"
    assert api.check(model, "recorded", inputs=inputs, outputs=[-X]).verdict == "mismatch"


def test_a_function_that_dies_is_a_verdict():
    result = api.check(model_of("y = Relu(x)"), lambda model, **_: os.abort(), inputs=[X])
    assert (result.verdict, "SIGABRT" in result.message) == ("crash", True)


def test_a_reduced_case_is_a_program(tmp_path):
    model = model_of("a = Tanh(x)  b = Abs(a)  y = Exp(b)")
    small = api.reduce(model, evaluator("Abs"), inputs={"x": X}, report="bug")
    assert (small.verdict, small.nodes_before, small.nodes_after) == ("mismatch", 3, 1)
    assert api.check(small, evaluator("Abs")).verdict == "mismatch"
    assert api.check(small, evaluator()).verdict == "pass"
    assert subprocess.run([sys.executable, "bug/repro.py"], capture_output=True).returncode == 1


def test_a_campaign_gives_its_findings():
    campaign = api.fuzz("cpu", seed=1, time=60, fault="sub-from-zero", stop_on_finding=True)
    assert campaign.findings[0].verdict == "mismatch"
    assert api.check(campaign.findings[0], "cpu").verdict == "pass"
    clean = api.fuzz(evaluator(), seed=1, runs=20, ops=["Abs", "Neg"], dtypes=["f32"], plain=True)
    assert (clean.cases, clean.findings, clean.inconclusive) == (20, [], [])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: api.check("absent.onnx", "cpu"), "absent.onnx"),
        (lambda: api.check(model_of("y = Relu(x)"), "cpuu"), '"cpu"'),
        (lambda: api.check(model_of("y = Relu(x)"), "cpu", inputs={"z": X}), '"z"'),
        (lambda: api.check(model_of("y = Relu(x)"), "cpu", inputs=X), "a dict or a list"),
        (lambda: api.check(model_of("y = Relu(x)"), "cpu", inputs=[[object()]]), "real numbers"),
        (lambda: api.check(3, "cpu"), "not a int"),
        (lambda: api.reduce(model_of("y = Relu(x)"), "cpu"), "nothing to reduce"),
        (lambda: api.check(model_of("y = Relu(x)"), "cpu", sede=1), "--sede"),
        (lambda: api.fuzz(lambda model, lock=LOCK: 0), "worker"),
    ],
)
def test_bad_input_raises_and_leaves_nothing(call, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        call()
    assert not list(tmp_path.glob("tgauge-out/*"))


@pytest.mark.parametrize(
    "work",
    [
        "tgauge.fuzz('loops', out='campaign')",
        "tgauge.assert_legal(x, case, contract='strict')",
    ],
)
def test_ctrl_c_ends_the_work(work):
    process = python(
        "import numpy, signal, tgauge, tgauge_cases\n"
        # A shell's background jobs start with the signal ignored.
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "x, case = numpy.random.rand(1500, 1500).astype('f4'), tgauge_cases.Case()\n"
        "case.output(y=case.input('a', x) @ case.input('b', x))\n"
        f"print(flush=True)\n{work}"
    )
    process.stdout.readline()
    time.sleep(1.5)
    process.send_signal(signal.SIGINT)
    try:
        assert "KeyboardInterrupt" in process.communicate(timeout=20)[0]
    finally:
        process.kill()
