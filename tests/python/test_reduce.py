"""`reduce` and `export --anonymize`."""

import json
import signal
import subprocess
import sys
import time

import pytest
from adapters import FUSION, SUB_ADDS, with_bugs
from cases import BURIED_NEGATION, FAULTY, case, node, tensor
from program import PROGRAM, read


def chain(*ops, values=(0.5, -1.25, 2)):
    nodes = [node(op, [f"v{i}"], f"v{i + 1}") for i, op in enumerate(ops)]
    return case([tensor("v0", list(values))], nodes)


@pytest.fixture
def reduce(tgauge, write, tmp_path):
    def run(subject, *flags):
        path = write("failing.json", subject)
        [line] = tgauge("reduce", path, *flags, "-o", "small.json", "--json", status=0).lines
        return line | {"ops": [n["op"] for n in read(tmp_path / "small.json")["nodes"]]}

    return run


def test_a_clear_failure_stays_clear(reduce, adapter, tmp_path):
    # The runtime also squeezes all axes if it is given none, on which ONNX is unclear.
    target = adapter(with_bugs("if op == 'Squeeze': del node.input[1:]"))
    subject = case([tensor("x", [1, 2], shape=[1, 1, 2])], [node("Squeeze", ["x"], "y", axes=[0])])
    reduce(subject, "--target", target)
    assert read(tmp_path / "small.json")["nodes"][0]["attrs"]["axes"] != []


def test_reduce_shrinks_a_case_and_keeps_its_metadata(tgauge, write, tmp_path):
    path = write("c.json", BURIED_NEGATION | {"metadata": {"ticket": 7}})
    [line] = tgauge("reduce", path, *FAULTY, "-o", "small.json", "--json", status=0).lines
    assert (line["case"], line["nodes_before"], line["nodes_after"]) == ("small.json", 4, 1)
    small = read(tmp_path / "small.json")
    assert [node["op"] for node in small["nodes"]] == ["Sub"]
    assert [len(tensor["values"]) for tensor in small["inputs"]] == [1]
    assert small["metadata"] == {"ticket": 7}
    text = tgauge("reduce", path, *FAULTY, "-o", "again.json", status=0).stdout
    assert text.startswith(f"reduced 4 nodes to 1 in {line['checks']} checks\nagain.json: mismatch")


def test_reduce_never_changes_its_input(tgauge, write, tmp_path):
    path = write("finding/case.json", BURIED_NEGATION)
    before = path.read_bytes()
    (tmp_path / "link.json").symlink_to(path)
    tgauge("reduce", path, *FAULTY, "-o", "small.json", status=0)
    for source, output in [(path, path), (path, "link.json"), (path.parent, path)]:
        assert "itself" in tgauge("reduce", source, *FAULTY, "-o", output, status=2).stderr
    flags = ("-o", "small.json", "--report", path.parent)
    assert "itself" in tgauge("reduce", path, *FAULTY, *flags, status=2).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (FAULTY[:2], "doesn't fail"),
        ((*FAULTY, "--ops", "Sub"), "outside"),
        ((), "either --target or --test"),
        (("--test", "absent.sh"), "there is no program"),
        (("--test", "false"), "must exit with 0"),
    ],
)
def test_reduce_refuses_what_it_cant_shrink(tgauge, write, tmp_path, flags, reason):
    path = write("c.json", BURIED_NEGATION)
    assert reason in tgauge("reduce", path, *flags, "-o", "small.json", status=2).stderr
    assert not (tmp_path / "small.json").exists()


@pytest.mark.parametrize("jobs", [1, 3])
def test_checks_grow_far_slower_than_the_graph(reduce, adapter, jobs):
    long = chain(*["Abs", "Identity"] * 170, "Exp", "Neg", *["Identity"] * 60)
    result = reduce(long, "--target", adapter(with_bugs(FUSION)), "--jobs", jobs)
    assert result["ops"] == ["Exp", "Neg"]
    assert result["checks"] < 120


def test_a_mismatch_doesnt_become_a_crash(reduce, adapter):
    crash = "if len(nodes) == 1: os.abort()"
    result = reduce(BURIED_NEGATION, "--target", adapter(with_bugs(SUB_ADDS, crash)))
    assert (result["verdict"], len(result["ops"])) == ("mismatch", 2)


def test_an_assertion_doesnt_become_another(reduce, program):
    script = '#!/bin/sh\ngrep -q Sub "$1" && echo "error: in Sub" || echo "error: alone"\nexit 1\n'
    assert reduce(BURIED_NEGATION, "--target", program(script))["ops"] == ["Sub"]


def test_a_composite_is_expanded_down_to_the_wrong_primitive(reduce):
    subject = case([tensor("x", [-300, -200, -250])], [node("Softmax", ["x"], "y")])
    result = reduce(subject, "--target", "loops", "--fault", "max-from-zero")
    assert (result["ops"], result["blame"]) == (["ReduceMax"], "loops")


@pytest.mark.parametrize("target", ["loops", "cpu"])
def test_blame_names_the_stage_and_the_rule(reduce, target):
    result = reduce(BURIED_NEGATION, "--target", target, *FAULTY[2:])
    assert (result["blame"], result["flaky"]) == ("simplified: 0 - x = x", False)


def test_an_adapters_own_parts_are_blamed_and_the_blame_is_kept(reduce, adapter):
    # Without its Abs, the case would fail in another part.
    text = """
import numpy as np
def parts(): return ["fold", "fuse", "tile"]
def compile_only(model, kept):
    wrong = ("fuse" if b"Abs" in model else "tile") in kept and b"Exp" in model
    sign = -1 if b"Neg" in model else 1
    def run(inputs):
        (x,) = inputs.values()
        x = np.abs(x) if b"Abs" in model else x
        return [sign * (np.exp(x) if b"Exp" in model else x) + wrong]
    return run
def compile(model): return compile_only(model, parts())
"""
    result = reduce(chain("Abs", "Exp", "Neg"), "--target", adapter(text))
    assert (result["ops"], result["blame"]) == (["Abs", "Exp"], "fuse")


def test_a_flaky_failure_is_retried_and_marked(reduce, adapter):
    text = "random = __import__('random').Random(3)\n"
    text += with_bugs("if op == 'Sub' and random.random() < 0.5: node.op_type = 'Add'")
    result = reduce(BURIED_NEGATION, "--target", adapter(text.replace("os, random", "os")))
    assert (result["ops"], result["flaky"]) == (["Sub"], True)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_script_gets_an_onnx_test_with_the_case(reduce, program, jobs):
    script = '#!/bin/sh\ntest -f "$1/test_data_set_0/output_0.pb" && grep -q Sub "$1/model.onnx"'
    program(script + ' && grep -q ReduceSum "$1/case.json"\n', "test.sh")
    result = reduce(BURIED_NEGATION, "--test", "test.sh", "--jobs", jobs)
    assert result["ops"] == ["Sub", "ReduceSum"]


def test_every_candidate_is_well_defined(reduce, program, tmp_path):
    check = f'"{PROGRAM}" eval "$1/case.json" >/dev/null || touch undefined'
    program(f'#!/bin/sh\n{check}\ngrep -q Div "$1/case.json"\n', "test.sh")
    inputs = [tensor("a", [7, 9], "i32"), tensor("b", [-2, -5], "i32")]
    nodes = [node("Abs", ["b"], "c"), node("Div", ["a", "c"], "y")]
    assert reduce(case(inputs, nodes), "--test", "test.sh")["ops"] == ["Div"]
    assert not (tmp_path / "undefined").exists()


def test_an_interruption_keeps_the_best_case(write, program, tmp_path):
    program("#!/bin/sh\necho >>calls\nsleep 0.2\n", "test.sh")
    path = write("c.json", chain(*["Abs"] * 4000))
    command = [PROGRAM, "reduce", path, "--test", "test.sh", "-o", "small.json", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as running:
        calls = tmp_path / "calls"
        while running.poll() is None and (not calls.exists() or len(calls.read_text()) < 3):
            time.sleep(0.01)
        running.send_signal(signal.SIGINT)
        line = json.loads(running.stdout.read())
    assert running.returncode == 0
    assert 1 < len(read(tmp_path / "small.json")["nodes"]) == line["nodes_after"] < 4000


def test_a_difference_from_the_baseline_that_rounding_explains_is_not_reduced(tgauge, write):
    # ONNX Runtime keeps the sum in f32, where it isn't yet 1024.
    inputs = [tensor("a", [1023.5], "f16"), tensor("b", [0.375], "f16")]
    nodes = [node("Add", ["a", "b"], "sum"), node("Sub", ["sum", "a"], "y")]
    flags = ("--target", "onnxruntime", "--baseline", "loops", "-o", "small.json")
    result = tgauge("reduce", write("c.json", case(inputs, nodes)), *flags, status=2)
    assert "nothing to reduce" in result.stderr


def test_the_report_and_the_reproducer_keep_names_as_text(tgauge, write, adapter, tmp_path):
    name = "x\n```\n# heading\"'''\\ $(touch owned) \U0001f600"
    subject = case([tensor(name, [1, 2]), tensor("b", [3, 4])], [node("Sub", [name, "b"], "<b>")])
    flags = ("--target", adapter(with_bugs(SUB_ADDS)), "-o", "small.json", "--report", "bug")
    tgauge("reduce", write("c.json", subject), *flags, status=0)
    report = (tmp_path / "bug/report.md").read_text()
    outside_blocks = [line for line in report.splitlines() if line.startswith("#")]
    assert outside_blocks[0] == "# Wrong result in Sub"
    assert "# heading" not in outside_blocks
    assert "````text" in report

    def reproduce():
        return subprocess.run([sys.executable, "bug/repro.py"], cwd=tmp_path, capture_output=True)

    assert reproduce().stderr.startswith(b"FAIL: output 0")
    adapter(with_bugs())
    assert reproduce().stdout == b"PASS\n"


SECRET = case(
    [tensor("secret_input", [0.123, 0.456])],
    [node("Sub", ["secret_input", "secret_weights"], "secret_output") | {"name": "secret_node"}],
    constants=[tensor("secret_weights", [0.789, 0.654])],
    metadata={"owner": "secret"},
)


def test_anonymize_replaces_names_and_weights(tgauge, write, adapter, tmp_path):
    target = ("--target", adapter(with_bugs(SUB_ADDS)))
    flags = ("--anonymize", "--format", "json", "-o", "public.json")
    tgauge("export", write("c.json", SECRET), *flags, *target, status=0)
    text = (tmp_path / "public.json").read_text()
    assert not any(word in text for word in ["secret", "0.123,", "0.789,"])
    tgauge("check", "public.json", *target, status=1)


def test_anonymize_writes_nothing_if_the_failure_is_lost(tgauge, write, adapter, tmp_path):
    target = adapter(with_bugs("if node.name == 'secret_node': node.op_type = 'Add'"))
    flags = ("--anonymize", "--format", "onnx", "-o", "public", "--target", target)
    assert "doesn't survive" in tgauge("export", write("c.json", SECRET), *flags, status=2).stderr
    assert not (tmp_path / "public").exists()


def test_a_candidate_that_hangs_is_not_waited_for(tgauge, write, tmp_path):
    (tmp_path / "adapter.py").write_text(
        "import os, pathlib, time\n"
        "def run(model, inputs):\n"
        "    if b'Sub' in model: os.abort()\n"
        "    if not os.path.exists('hung'):\n"
        "        pathlib.Path('hung').touch(); time.sleep(50); pathlib.Path('woke').touch()\n"
        "    raise NotImplementedError\n"
    )
    flags = "--target", "python:adapter.py", "-o", "small.json", "--json"
    [line] = tgauge("reduce", write("c.json", BURIED_NEGATION), *flags, status=0).lines
    assert line["nodes_after"] == 1
    assert (tmp_path / "hung").exists()
    assert not (tmp_path / "woke").exists()
