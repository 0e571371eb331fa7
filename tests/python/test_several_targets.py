"""One campaign against several targets."""

from cases import FAULTY
from program import read

EVALUATOR = """
import onnx
from onnx.reference import ReferenceEvaluator

def run(model, inputs):
    model = onnx.load_from_string(model)
    for node in model.graph.node:
        if node.op_type == LACKED:
            raise NotImplementedError(LACKED)
        node.op_type = "Neg" if node.op_type == BROKEN else node.op_type
    return ReferenceEvaluator(model).run(None, inputs)
"""


def evaluator(folder, name, lacked="", broken=""):
    (folder / name).write_text(f"LACKED, BROKEN = {lacked!r}, {broken!r}\n{EVALUATOR}")
    return ("--target", f"python:{name}")


def test_targets_with_one_contract_share_the_reference(tgauge, tmp_path):
    campaign = ("fuzz", "--seed", 1, "--runs", 12, "--ops", "Abs,Add", "--dtypes", "f32", "--json")
    builtin = ("--target", "loops", "--target", "cpu:O0")
    [summary] = tgauge(*campaign, *builtin, status=0).lines
    assert summary["cases"] == summary["reference_runs"] == 12
    assert [target["cases"] for target in summary["targets"]] == [12, 12]
    assert sum(summary["verdicts"].values()) == 24

    [summary] = tgauge(*campaign, *builtin, *evaluator(tmp_path, "a.py"), status=0).lines
    assert len({target["contract"] for target in summary["targets"]}) == 2
    assert summary["reference_runs"] == 24


def test_an_op_that_one_target_lacks_is_still_tested_on_the_other(tgauge, tmp_path):
    targets = (
        *evaluator(tmp_path, "a.py", lacked="Abs"),
        *evaluator(tmp_path, "b.py", broken="Abs"),
    )
    limits = ("--ops", "Abs,Add,Neg", "--dtypes", "f32", "--nodes", 4)
    summary = tgauge(
        "fuzz", *targets, *limits, "--seed", 1, "--runs", 100, "--json", status=1
    ).lines[-1]
    lacking, _ = summary["targets"]
    assert 0 < lacking["verdicts"]["unsupported"] < 25
    assert {finding["target"] for finding in summary["findings"]} == {"python:b.py"}


def test_each_target_has_its_own_findings_whatever_the_order(tgauge, tmp_path):
    campaign = (
        "fuzz",
        "--fault",
        FAULTY[-1],
        "--ops",
        "Sub,Neg",
        "--seed",
        1,
        "--runs",
        40,
        "--out",
        "out",
        "--json",
    )
    summary = tgauge(*campaign, "--target", "loops", "--target", "cpu:O0", status=1).lines[-1]
    assert {finding["target"] for finding in summary["findings"]} == {"loops", "cpu:O0"}
    for finding in summary["findings"]:
        assert read(tmp_path / finding["case"])["origin"]["target"] == finding["target"]
    resumed = tgauge(*campaign, "--target", "cpu:O0", "--target", "loops", status=1).lines[-1]
    assert resumed["first_index"] == 40


def test_a_target_given_twice_is_refused(tgauge):
    assert "twice" in tgauge("fuzz", "--target", "cpu", "--target", "cpu", status=2).stderr
