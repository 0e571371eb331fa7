"""A campaign that couldn't have found a bug doesn't exit with 0."""

import pytest

DEAD = "def run(model, inputs):\n    raise OSError('no libcompiler.so')\n"
EVALUATOR = """
import onnx
from onnx.reference import ReferenceEvaluator

def run(model, inputs):
    model = onnx.load_from_string(model)
    if any(node.op_type in LACKED for node in model.graph.node):
        raise NotImplementedError("no kernel")
    if any(node.op_type in FATAL for node in model.graph.node):
        raise OSError("no libcompiler.so")
    return ReferenceEvaluator(model).run(None, inputs)
"""
SMALL = ("--dtypes", "f32", "--mode", "exact", "--nodes", 1, "--json")


def evaluator(lacked=(), fatal=(), version=None):
    declared = f"VERSION = {version!r}\n" if version else ""
    return f"{declared}LACKED, FATAL = {lacked!r}, {fatal!r}\n{EVALUATOR}"


@pytest.fixture
def fuzz(tgauge, adapter):
    def summary(text, *flags, status, ops="Abs,Neg,Relu,Floor"):
        words = ("fuzz", "--target", adapter(text), "--ops", ops, *SMALL, "--seed", 1)
        result = tgauge(*words, *(flags or ("--runs", 30)), status=status)
        doubts = result.lines[-1]["inconclusive"]
        assert bool(doubts) == (status == 4)
        assert all(f"inconclusive: {doubt}" in result.stderr for doubt in doubts)
        return result.lines[-1]

    return summary


def test_a_known_crash_does_not_hide_a_dead_compiler(fuzz):
    fuzz(DEAD, "--runs", 30, "--out", "known", status=1)
    summary = fuzz(DEAD, "--runs", 30, "--known", "known", "--min-decided", 0, status=4)
    assert summary["inconclusive"] == ["no case passed, of 30 that ran"]


def test_known_crashes_are_not_judged_work(fuzz):
    mostly_dead = evaluator(fatal=("Abs", "Neg", "Relu"))
    fuzz(mostly_dead, "--runs", 40, "--out", "known", status=1)
    summary = fuzz(mostly_dead, "--runs", 40, "--known", "known", status=4)
    assert summary["targets"][0]["compared"] == summary["verdicts"]["pass"] / 40
    fuzz(mostly_dead, "--runs", 40, "--known", "known", "--min-decided", 0.05, status=0)


def test_a_dead_baseline_shows_in_the_campaign_its_merge_and_its_report(tgauge, adapter, tmp_path):
    campaign = ("fuzz", "--target", "loops", "--seed", 1, "--runs", 60, "--contract", "portable")
    result = tgauge(*campaign, "--baseline", adapter(DEAD), "--out", "out", status=4)
    assert result.stdout.startswith("inconclusive")
    assert "the baseline answered 0 of" in result.stderr
    assert "no libcompiler.so" in result.stderr
    [merged] = tgauge("merge", "out", "--out", "merged", "--json", status=0).lines
    assert merged["inconclusive"][0] in result.stderr
    tgauge("report", "merged", status=0)
    page = (tmp_path / "merged/report.html").read_text()
    assert "Inconclusive campaign" in page
    assert "No failure found" not in page

    [summary] = tgauge(*campaign, "--baseline", "loops", "--json", status=0).lines
    baseline = summary["targets"][0]["baseline"]
    assert baseline["answered"] == baseline["asked"] > 0


@pytest.mark.parametrize("versions", [("1", "2", "3"), (None, None, None)])
def test_a_named_op_that_is_lost_stays_lost(fuzz, versions):
    fuzz(evaluator(version=versions[0]), status=0)
    for version in versions[1:]:
        summary = fuzz(evaluator(lacked=("Neg",), version=version), status=4)
        assert (summary["gone"], summary["lost"]) == (["Neg"], ["Neg on f32"])
    fuzz(evaluator(lacked=("Neg",), version=versions[2]), ops="Abs,Relu,Floor", status=0)


def test_most_named_ops_are_missed_without_a_history(fuzz):
    summary = fuzz(evaluator(lacked=("Abs", "Neg", "Relu")), status=4)
    assert (sorted(summary["gone"]), summary["lost"]) == (["Abs", "Neg", "Relu"], [])


def test_a_named_op_must_run_on_some_target(fuzz, tmp_path):
    assert fuzz(evaluator(lacked=("Neg",)), status=4)["gone"] == ["Neg"]
    for lacked, status in [("Abs", 0), ("Neg", 4)]:
        (tmp_path / "other.py").write_text(evaluator(lacked=(lacked,)))
        fuzz(evaluator(lacked=("Neg",)), "--target=python:other.py", "--runs", 30, status=status)


@pytest.mark.parametrize("version", [None, "1"])
def test_earlier_cases_dont_speak_for_a_changed_compiler(fuzz, version):
    finished = ("--until", 5, "--out", "out")
    fuzz(evaluator(version=version), *finished, status=0)
    fuzz(evaluator(fatal=("Abs", "Neg"), version=version), *finished, status=4)


def test_an_adapter_of_the_same_name_elsewhere_has_its_own_history(fuzz, tgauge, tmp_path):
    fuzz(evaluator(), status=0)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/adapter.py").write_text(evaluator(lacked=("Neg",)))
    words = ("fuzz", "--target", "python:adapter.py", "--ops", "Abs,Neg", "--runs", 5, *SMALL)
    assert tgauge(*words, cwd=tmp_path / "other", status=4).lines[-1]["lost"] == []


def test_earlier_cases_speak_only_for_their_version_and_for_a_finished_campaign(fuzz):
    finished = ("--until", 5, "--out", "out")
    fuzz(evaluator(version="1"), *finished, status=0)
    assert fuzz(evaluator(version="1"), *finished, status=0)["cases"] == 0
    no_time = fuzz(evaluator(version="1"), "--time", "1ms", "--out", "out", status=4)
    newer = fuzz(evaluator(version="2"), *finished, status=4)
    assert no_time["inconclusive"] == newer["inconclusive"][:1] == ["no case ran"]
    assert "may have changed" in newer["inconclusive"][1]


def test_a_pass_under_a_looser_contract_fixes_no_known_finding(tgauge):
    target = ("--target", "loops", "--fault", "reassociate-under-strict", "--seed", 1)
    hunt = ("--contract", "strict", "--runs", 3000, "--stop-on-finding", "--out", "known")
    tgauge("fuzz", *target, *hunt, status=1)
    later = ("--contract", "portable", "--ops", "Neg", "--runs", 3, "--known", "known", "--json")
    assert tgauge("fuzz", *target, *later, status=0).lines[-1]["fixed"] == []


@pytest.mark.parametrize(
    ("flags", "complaint", "remedy"),
    [
        ("--ops Add,Sin --dtypes i32", "Sin takes none", "--exclude-ops Sin"),
        ("--ops Add,Gelu --opset 13", "Gelu takes none", "--exclude-ops Gelu"),
        ("--fault parallel-scatter", "it needs --loops", "--loops"),
    ],
)
def test_what_no_case_could_test_is_refused(tgauge, flags, complaint, remedy):
    campaign = ("fuzz", "--target", "loops", "--seed", 1, "--runs", 1, *flags.split())
    assert complaint in tgauge(*campaign, status=2).stderr
    tgauge(*campaign, *remedy.split(), status=0)
