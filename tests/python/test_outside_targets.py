"""`python:`, `exec:` and `onnxruntime`, with real adapters and programs that misbehave."""

import sys
import time
from pathlib import Path

import numpy as np
import onnx_models
import pytest
from cases import case, node, tensor
from program import SANITIZED

NEG = case([tensor("x", [1, -2, 3])], [node("Neg", ["x"], "y")])
# The compilers below misbehave on the first of these, and are right on the second.
BAD = case([tensor("x", [7, 1, 2])], [node("Neg", ["x"], "y")])
ADAPTER = """
import os, signal, sys, time
import numpy as np

def run(model, inputs):
    (x,) = inputs.values()
    if x.size and x.flat[0] == 7:
        {fault}
    return [-x]
"""
# Negates the one f32 input by flipping sign bits, which spares each case the import of onnx.
PROGRAM = """#!{python} -IS
import os, signal, subprocess, sys, time
model, inputs, outputs = sys.argv[1:]
given = open(inputs + "/input_0.pb", "rb").read()
head, data = given[:-12], given[-12:]
answer = head + bytes(byte ^ 0x80 * (i % 4 == 3) for i, byte in enumerate(data))

def write(content=answer, name="output_0.pb"):
    open(os.path.join(outputs, name), "wb").write(content)

write()
if data.startswith(b"\\0\\0\\xe0\\x40"):
    {fault}
"""
FLOOD = "[print('noise' * 99, file=s) for s in [sys.stdout, sys.stderr] * 9999]"
SEGFAULT = "os.kill(os.getpid(), signal.SIGSEGV)"


@pytest.fixture
def check(tgauge, write):
    def lines(target, *cases, flags=()):
        paths = [write(f"{i}.json", document) for i, document in enumerate(cases)]
        return tgauge("check", *paths, "--target", target, "--json", *flags).lines

    return lines


def faulty_program(fault):
    return PROGRAM.format(python=sys.executable, fault=fault)


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        (FLOOD, "pass", ""),
        ("inputs['x'] = x.astype('f8')", "pass", ""),
        ("return [x]", "mismatch", "y[0] is 7"),
        ("return [-x[:2]]", "mismatch", "is f32[2], but should be f32[3]"),
        ("return [-x.astype('f8')]", "mismatch", "is f64[3], but should be f32[3]"),
        ("return [-x.astype('c8')]", "mismatch", "complex64"),
        ("return [-x, -x]", "mismatch", "has 2 outputs"),
        ("return []", "mismatch", "has 0 outputs"),
        ("return None", "crash", "not a list"),
        ("x *= -1; return [x]", "memory-error", "changed its input 'x'"),
        ("raise NotImplementedError('no Neg')", "unsupported", "no Neg"),
        ("raise ValueError('oops')", "crash", "ValueError: oops"),
        ("print('last words', flush=True); os._exit(5)", "crash", "last words"),
        (SEGFAULT, "crash", "SIGSEGV"),
    ],
)
def test_an_adapter_gets_its_verdict_and_the_next_case_runs(adapter, check, fault, verdict, words):
    first, second = check(adapter(ADAPTER.format(fault=fault)), BAD, NEG)
    assert (first["verdict"], second["verdict"]) == (verdict, "pass")
    assert words in first["message"]


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        (FLOOD, "pass", ""),
        ("write(b'', 'notes.txt')", "pass", ""),
        ("write(given)", "mismatch", "y[0] is 7"),
        # Field 1 of a TensorProto is a dim, and field 2 the dtype.
        ("write(b'\\x08\\x01' + answer)", "mismatch", "is f32[1,3], but should be f32[3]"),
        ("write(answer + b'\\x10\\x06')", "mismatch", "is i32[3], but should be f32[3]"),
        ("write(answer + b'\\x10\\x08')", "mismatch", "output_0.pb has a wrong type"),
        ("write(name='output_2.pb')", "mismatch", "wrote output_2.pb, but the graph has 1 output"),
        ("os.remove(outputs + '/output_0.pb')", "mismatch", "wrote no output_0.pb"),
        ("write(answer[:-1])", "crash", "output_0.pb is malformed"),
        ("p = outputs + '/output_0.pb'; os.remove(p); os.mkfifo(p)", "crash", "is malformed"),
        ("write(answer, inputs + '/input_0.pb')", "memory-error", "changed its input input_0.pb"),
        ("print('no Neg'); sys.exit(77)", "unsupported", "no Neg"),
        ("print('reading\\nbad', model); sys.exit(78)", "compile-error", "bad model.onnx\n"),
        (FLOOD + "; sys.exit(1)", "crash", "exited with status 1; it last printed:\n"),
        (SEGFAULT, "crash", "SIGSEGV"),
    ],
)
def test_a_program_gets_its_verdict_and_the_next_case_runs(program, check, fault, verdict, words):
    first, second = check(program(faulty_program(fault)), BAD, NEG)
    assert (first["verdict"], second["verdict"]) == (verdict, "pass")
    assert words in first["message"]
    assert len(first["message"]) < 3000


def test_an_adapter_that_hangs_times_out(adapter, check):
    target = adapter(ADAPTER.format(fault="time.sleep(600)"))
    lines = check(target, BAD, NEG, flags=["--timeout", "1s"])
    assert [line["verdict"] for line in lines] == ["timeout", "pass"]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(("end", "verdict"), [("yes", "timeout"), ("exit 77", "unsupported")])
def test_a_program_leaves_no_child_behind(program, check, tmp_path, end, verdict):
    target = program(f"#!/bin/sh\nsleep 600 &\necho $! >child\n{end}\n")
    assert check(target, NEG, flags=["--timeout", "1s"])[0]["verdict"] == verdict
    child, deadline = int((tmp_path / "child").read_text()), time.monotonic() + 30
    while is_running(child):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer builds set no memory limit")
def test_the_memory_limit_holds_for_a_program(program, check):
    (line,) = check(program(faulty_program("bytearray(1 << 30)")), BAD, flags=["--memory", "256M"])
    assert line["verdict"] == "crash"
    assert "MemoryError" in line["message"]


def test_a_program_sees_the_model_and_the_inputs_in_order_and_nothing_else(
    program, check, tmp_path
):
    target = program('#!/bin/sh\ncp -r "$(dirname "$1")" seen\nexit 77\n')
    inputs = [tensor("b", [1]), tensor("a", [2])]
    recorded = [{"dtype": "f32", "shape": [1], "values": [1]}]
    check(target, case(inputs, [node("Sub", ["a", "b"], "y")], recorded=recorded))
    seen = tmp_path / "seen"
    files = sorted(str(path.relative_to(seen)) for path in seen.rglob("*") if path.is_file())
    assert files == ["inputs/input_0.pb", "inputs/input_1.pb", "model.onnx"]
    assert (seen / "inputs/input_0.pb").read_bytes().endswith(np.float32(1).tobytes())


@pytest.mark.parametrize("command", ["check neg.json", "fuzz --runs 3"])
@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("exec:absent", "there is no program"),
        ("exec:neg.json", "chmod +x neg.json"),
        ("exec:compiler", "check its #! line"),
        ("python:absent.py", "there is no adapter file"),
        ("python:adapter.py", "No module named 'absent_compiler'"),
        ("onnxruntime:fastest", "unknown level"),
    ],
)
def test_a_target_that_cannot_start_exits_2(
    tgauge, write, program, adapter, command, target, words
):
    write("neg.json", NEG)
    program("#!/absent/interpreter\n")
    adapter("import absent_compiler\n")
    result = tgauge(*command.split(), "--target", target, status=2)
    assert words in result.stdout + result.stderr


def test_a_campaign_goes_on_past_a_worker_that_dies(tgauge, adapter):
    text = "import os\ndef run(model, inputs): os._exit(1)\n"
    text += "def probe(model): pass\n"
    fuzz = ("fuzz", "--ops", "Neg", "--dtypes", "f32", "--runs", 4, "--seed", 1, "--no-reduce")
    summary = tgauge(*fuzz, "--target", adapter(text), "--json", status=1).lines[-1]
    assert (summary["cases"], summary["verdicts"]["crash"]) == (4, 4)


def test_a_campaign_goes_on_past_a_program_that_dies(tgauge, program):
    fuzz = ("fuzz", "--ops", "Neg", "--dtypes", "f32", "--runs", 4, "--seed", 1, "--no-reduce")
    target = program("#!/bin/sh\nkill -SEGV $$\n")
    summary = tgauge(*fuzz, "--target", target, "--json", status=1).lines[-1]
    assert (summary["cases"], summary["verdicts"]["crash"]) == (4, 4)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("return lambda inputs: [-inputs['x']]", "pass"),
        ("raise ValueError", "compile-error"),
        ("raise NotImplementedError", "unsupported"),
        ("return lambda inputs: 1 / 0", "crash"),
    ],
)
def test_compile_separates_compile_errors_from_crashes(adapter, check, body, verdict):
    assert check(adapter(f"def compile(model): {body}\n"), NEG)[0]["verdict"] == verdict


def test_bf16_arrays_use_ml_dtypes(adapter, check):
    text = "def run(model, inputs):\n assert inputs['x'].dtype.name == 'bfloat16'\n"
    target = adapter(text + " return [-inputs['x']]\n")
    subject = case([tensor("x", [1.5, -3e38], "bf16")], [node("Neg", ["x"], "y")])
    assert check(target, subject)[0]["verdict"] == "pass"


@pytest.mark.parametrize("kind", ["python", "exec"])
def test_an_onnx_case_arrives_as_its_original_bytes(tgauge, adapter, program, tmp_path, kind):
    x = onnx_models.f32(1, 2)
    model = onnx_models.Model([onnx_models.node("Neg", ["x"], "y")], {"x": x}, {"y": -x})
    model.proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    model.proto.doc_string = "kept"
    targets = {
        "python": adapter("def run(model, inputs): open('seen', 'wb').write(model)\n"),
        "exec": program('#!/bin/sh\ncp "$1" seen\n'),
    }
    tgauge("check", model.write(tmp_path / "test"), "--target", targets[kind])
    assert (tmp_path / "seen").read_bytes() == model.proto.SerializeToString()


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [(["TGAUGE_PYTHON", "VIRTUAL_ENV"], "named"), (["VIRTUAL_ENV"], "active")],
)
def test_the_interpreter_is_the_named_one_else_the_active_one(
    adapter, program, check, monkeypatch, tmp_path, variables, chosen
):
    for name in ["named", "active"]:
        program(f'#!/bin/sh\nWHO={name} exec "{sys.executable}" "$@"\n', f"{name}/bin/python")
    values = {"TGAUGE_PYTHON": tmp_path / "named/bin/python", "VIRTUAL_ENV": tmp_path / "active"}
    monkeypatch.delenv("TGAUGE_PYTHON")
    for variable in variables:
        monkeypatch.setenv(variable, str(values[variable]))
    text = "import os\ndef run(model, inputs): raise NotImplementedError(os.environ['WHO'])\n"
    assert check(adapter(text), NEG)[0]["message"] == chosen


@pytest.mark.parametrize("level", ["", ":none", ":basic", ":extended", ":all"])
def test_onnxruntime_passes_a_right_case_at_each_level(check, level):
    subject = case(
        [tensor("x", [1, 2, 3, 4, 5, 6], shape=[2, 3]), tensor("w", [0.1, -0.2, 0.3])],
        [node("MatMul", ["x", "w"], "dot"), node("Softmax", ["dot"], "y")],
    )
    (line,) = check("onnxruntime" + level, subject)
    assert (line["verdict"], line["decided"]) == ("pass", 1)
