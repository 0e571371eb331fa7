"""Loop programs, as a user meets them."""

import json
import re
import shutil

import jsonschema
import pytest
from cases import case, loops, step, tensor
from program import ROOT, read

X = tensor("x", [1, 2, 3, 4, 5, 6], shape=[2, 3])
HEADING = ["in x: f32[2, 3]", "out y: f32[2, 3]"]
SCAN = case(
    [X],
    [
        loops(
            ["x"],
            *HEADING,
            "for i in range(2):  # Each row on its own.",
            "  var so_far: f32",
            "  for j in range(3):",
            "    so_far += x[i, j]",
            "    y[i, j] = so_far",
        )
    ],
)
TARGETS = ["loops", "cpu:O0", "cpu:O2", "cuda-sim"]
MLIR = pytest.param(
    "mlir", marks=pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="./dev peers mlir")
)


def test_the_manuals_case_is_valid_and_gives_what_it_says(tgauge, write):
    text = re.search(r"```json\n(.*?)```", (ROOT / "docs/loops.md").read_text(), re.S)[1]
    jsonschema.validate(json.loads(text), read(ROOT / "docs/case.schema.json"))
    answer = [{"dtype": "f32", "shape": [2], "values": [0, 6**0.5]}]
    path = write("c.json", json.loads(text) | {"recorded": answer})
    tgauge("check", path, "--target", "recorded", "--contract", "strict", status=0)


@pytest.mark.parametrize("target", [*TARGETS, MLIR])
def test_a_scan_passes(tgauge, write, target):
    [line] = tgauge("check", write("c.json", SCAN), "--target", target, "--json", status=0).lines
    assert (line["verdict"], line["decided"]) == ("pass", 1)


def test_a_program_keeps_its_comments_and_is_shown_as_code(tgauge, write, tmp_path):
    path = write("c.json", SCAN)
    tgauge("export", path, "--format", "json", "-o", "again.json", status=0)
    assert read(tmp_path / "again.json")["nodes"] == SCAN["nodes"]
    assert "\n      so_far += x[i, j]\n" in tgauge("show", path, status=0).stdout


def test_a_local_blocks_no_step_but_a_true_dependence_does(tgauge, write):
    steps = [step("parallel", "y", "i"), step("vectorise", "y", "j")]
    path = write("c.json", SCAN | {"schedule": {"steps": steps}})
    [line] = tgauge("check", path, "--target", "cpu", "--json", status=0).lines
    assert [made["applied"] for made in line["steps"]] == [True, False]
    assert "so_far" in line["steps"][1]["reason"]
    assert "local y.so_far: f32[1]" in tgauge("show", path, "--stage", "promoted").stdout


def test_a_split_never_takes_the_name_of_another_counter(tgauge, write):
    nest = "for i in range(2):", " for ii in range(3):", "  y[i, ii] = x[i, ii]"
    steps = [step("split", "y", "i", sizes=[2])]
    path = write("c.json", case([X], [loops(["x"], *HEADING, *nest)], schedule={"steps": steps}))
    assert "a loop io or ii already" in tgauge("check", path, "--target", "cpu", status=0).stdout


def test_mlir_gets_affine_loops_where_they_are_affine(tgauge, write, tmp_path):
    nest = "for i in range(2):", " for j in range(i64(x[i, 0]) - 1) limit 3:", "  y[i, j] = 1"
    path = write("c.json", case([X], [loops(["x"], *HEADING, *nest)]))
    tgauge("export", path, "--format", "mlir", "-o", "c.mlir", status=0)
    text = (tmp_path / "c.mlir").read_text()
    assert re.search(r"affine\.for.*affine\.load.*scf\.for.*memref\.store", text, re.S)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([*HEADING, "y[0, 0] = x[0, 0] +"], "nodes[0] (Loops): its program: line 3: expected"),
        (["in x: f32[6]", "out y: f32"], "operand 0 is f32[2,3], but the program declares x as"),
        ([*HEADING, "y[0, 3] = 1"], 'in "y[0, 3] = 1", an index is 3, outside 0 to 2'),
        (
            [*HEADING, *(f"{' ' * n}for i{n} in range(100000):" for n in range(3)), "   pass"],
            "operations, above the limit",
        ),
    ],
)
def test_a_bad_program_is_invalid(tgauge, write, lines, words):
    path = write("c.json", case([X], [loops(["x"], *lines)]))
    assert words in tgauge("check", path, "--target", "loops", status=2).stderr


def test_what_needs_onnx_says_so(tgauge, write, tmp_path):
    path = write("c.json", SCAN)
    assert "Loops" in tgauge("export", path, "--format", "onnx", "-o", "test", status=2).stderr
    (tmp_path / "adapter.py").write_text("def run(model, inputs): return []")
    adapter = "--target", "python:adapter.py"
    assert tgauge("check", path, *adapter, "--json").lines[0]["verdict"] == "unsupported"
    assert "drop --loops" in tgauge("fuzz", *adapter, "--loops", "--runs", 1, status=2).stderr


def test_anonymising_drops_names_and_comments(tgauge, write, tmp_path):
    tgauge("export", write("c.json", SCAN), "--anonymize", "--format", "json", "-o", "a.json")
    assert not re.search("so_far|Each row", (tmp_path / "a.json").read_text())


@pytest.mark.parametrize(("target", "runs"), [("loops", 1500), ("cpu", 150), ("cuda-sim", 150)])
def test_a_campaign_is_clean(tgauge, target, runs):
    flags = "--target", target, "--loops", "--seed", 7, "--runs", runs, "--json"
    assert tgauge("fuzz", *flags, status=0).lines[-1]["verdicts"]["pass"] >= 0.99 * runs


def test_each_generated_case_has_a_program_within_the_limits(tgauge, tmp_path):
    limits = "--ops", "Add,Mul", "--dtypes", "f64"
    tgauge("gen", "--seed", 1, "--count", 30, "--loops", *limits, "-o", "{}.json", status=0)
    for index in range(30):
        nodes = read(tmp_path / f"{index}.json")["nodes"]
        lines = [line for n in nodes if n["op"] == "Loops" for line in n["attrs"]["program"]]
        assert lines
        assert not re.search(r"\b(f32|f16|bf16|exp|sin|sqrt|tanh)\b", "\n".join(lines))


@pytest.mark.parametrize(
    "fault",
    ["interchange-against-dependence", "fuse-across-backward-dependence", "parallel-scatter"],
)
def test_a_fault_is_found_and_shrunk_to_a_few_lines(tgauge, tmp_path, fault):
    flags = "--target", "loops", "--fault", fault, "--loops", "--seed", 1, "--runs", 5000
    summary = tgauge("fuzz", *flags, "--stop-on-finding", "--json", status=1).lines[-1]
    found = read(tmp_path / summary["findings"][0]["case"])
    assert len(found["nodes"]) <= 2
    assert sum(len(n.get("attrs", {}).get("program", [])) for n in found["nodes"]) <= 10
