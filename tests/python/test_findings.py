"""How a campaign groups, files and mutes what it finds, and what it learns of a target."""

import subprocess
import sys

import pytest
from adapters import SIN_IS_COS, SUB_ADDS, with_bugs
from program import read

CAMPAIGN = ("fuzz", "--seed", 1, "--ops", "Sub,Sin,Abs,Neg", "--dtypes", "f32", "--json")


@pytest.fixture
def fuzz(tgauge, adapter):
    def run(bugs, *flags, status=1):
        target = adapter(with_bugs(*bugs))
        return tgauge(*CAMPAIGN, "--runs", 80, "--target", target, *flags, status=status).lines[-1]

    return run


def test_two_bugs_make_two_findings_that_count_every_failure(fuzz, tmp_path):
    summary = fuzz([SUB_ADDS, SIN_IS_COS], "--out", "out")
    findings = summary["findings"]
    assert sorted(x["cause"] for x in findings) == ["mismatch in Sin", "mismatch in Sub"]
    assert sum(finding["count"] for finding in findings) == summary["verdicts"]["mismatch"] > 30
    for finding in findings:
        home = (tmp_path / finding["case"]).parent
        assert read(home / "finding.json")["count"] == finding["count"]
        assert {path.name for path in home.iterdir()} == {
            *["case.json", "original.json", "finding.json", "onnx", "report.md", "repro.py"]
        }
        assert subprocess.run([sys.executable, home / "repro.py"]).returncode == 1
    assert not (tmp_path / "out/unreduced").exists()


def test_known_findings_are_matched_by_cause_and_fixed_ones_are_named(fuzz, tmp_path):
    [old] = fuzz([SUB_ADDS], "--out", "old")["findings"]
    (tmp_path / "old/findings" / old["id"]).rename(tmp_path / "old/renamed")

    again = fuzz([SUB_ADDS], "--known", "old", "--nodes", 3, status=0)
    assert ([finding["known"] for finding in again["findings"]], again["fixed"]) == ([True], [])
    both = fuzz([SUB_ADDS, SIN_IS_COS], "--known", "old")
    known = {finding["cause"]: finding["known"] for finding in both["findings"]}
    assert known == {"mismatch in Sin": False, "mismatch in Sub": True}
    fixed = fuzz([], "--known", "old", status=0)["fixed"]
    assert fixed == [{"id": old["id"], "case": "old/renamed/case.json"}]


def test_a_crash_that_follows_from_a_wrong_shape_counts_towards_that(tgauge, adapter):
    text = with_bugs("if op == 'Abs': node.op_type = 'ReduceSum'")
    flags = ("--ops", "Abs,Concat,MatMul", "--runs", 60, "--target", adapter(text))
    summary = tgauge("fuzz", "--seed", 1, "--dtypes", "f32", *flags, "--json", status=1).lines[-1]
    assert summary["verdicts"]["crash"] > 0
    assert {finding["nodes"] for finding in summary["findings"]} == {1}


def test_a_crash_beside_an_unrelated_mismatch_is_a_finding_of_its_own(fuzz):
    findings = fuzz([SIN_IS_COS, "if (after, op) == ('Sub', 'Sin'): 1 / 0"])["findings"]
    assert [finding["verdict"] for finding in findings] == ["mismatch", "crash"]


def test_a_known_bug_doesnt_mute_a_wider_one(tgauge, fuzz, adapter):
    narrow = adapter(with_bugs(SUB_ADDS.replace(":", " and 'int32' in str(inputs):")))
    flags = ("--ops", "Sub", "--dtypes", "i32", "--runs", 5, "--seed", 1, "--out", "old")
    tgauge("fuzz", "--target", narrow, *flags, status=1)
    fuzz([SUB_ADDS], "--known", "old", status=1)


def test_known_causes_are_muted_without_reduction_too(fuzz):
    fuzz([SUB_ADDS], "--out", "old")
    fuzz([SUB_ADDS], "--known", "old", "--no-reduce", status=0)


def lacking(*ops, version):
    refusal = f"if op in {ops}: raise NotImplementedError(op)"
    return f"VERSION = '{version}'\n" + with_bugs(refusal)


def test_the_generator_stays_inside_what_a_target_supports(tgauge, adapter):
    def campaign(text):
        return tgauge(*CAMPAIGN, "--runs", 40, "--target", adapter(text), status=4).lines[-1]

    first = campaign(lacking("Sin", version=1))
    assert (first["lacking"], first["lost"]) == (["Sin"], [])
    assert "unsupported" not in first["verdicts"]
    assert set(first["ops"]) == {"Sub", "Abs", "Neg"}
    second = campaign(lacking("Sin", "Neg", version=2))
    assert [entry.split()[0] for entry in second["lost"]] == ["Neg"]


def test_a_profile_of_quantised_ops_alone_works(tgauge):
    ops = "QuantizeLinear,DequantizeLinear,QLinearMatMul,QLinearConv,MatMulInteger,ConvInteger"
    flags = ("--ops", ops, "--seed", 1, "--runs", 200, "--no-reduce", "--json")
    summary = tgauge("fuzz", "--target", "onnxruntime", *flags).lines[-1]
    assert set(summary["ops"]) == set(ops.split(","))
    assert summary["verdicts"]["pass"] > 100
    assert summary["verdicts"].get("unsupported", 0) < 60
