"""`tune`. Only what holds on any machine is asserted; speeds are the benchmark's."""

import pytest
from cases import CANCELLATION, case, node, tensor
from program import read


def matrix(name, rows, columns):
    return tensor(name, [(i * 7) % 5 - 2 for i in range(rows * columns)], shape=[rows, columns])


PRODUCT = case([matrix("a", 70, 96), matrix("b", 96, 131)], [node("MatMul", ["a", "b"], "y")])
TUNE = ("tune", "c.json", "--target", "cpu", "--time", "1s")


def test_tune_saves_a_legal_schedule_and_accounts_for_it(tgauge, write, tmp_path):
    before = write("c.json", PRODUCT | {"schedule": {"passes": ["cse"]}}).read_bytes()
    [line] = tgauge(*TUNE, "-o", "tuned.json", "--json", status=0).lines
    assert (tmp_path / "c.json").read_bytes() == before
    assert read(tmp_path / "tuned.json")["schedule"]["passes"] == ["cse"]
    assert line["wrong_candidates"] == 0 < line["candidates"]

    [checked] = tgauge("check", "tuned.json", "--target", "cpu", "--json", status=0).lines
    assert sorted(made["step"] for made in checked["steps"]) == sorted(line["steps"])
    assert all(made["applied"] for made in checked["steps"])
    assert "parallel" not in " ".join(line["steps"])

    saved = line["unscheduled_seconds"] - line["tuned_seconds"]
    assert line["payback_runs"] == pytest.approx(line["tuning_seconds"] / saved, abs=1)
    tuned_on = ["f32[70,96]", "f32[96,131]"]
    assert [other["inputs"] != tuned_on for other in line["other_shapes"]] == [True, True]


def test_a_wrong_candidate_is_reported_and_never_wins(tgauge, write):
    write("c.json", PRODUCT)
    faulty = ("--fault", "dropped-tile-tail")
    tuned, wrong = tgauge(*TUNE, *faulty, "-o", "tuned.json", "--json", status=1).lines
    assert tuned["wrong_candidates"] > 0
    tgauge("check", wrong["case"], "--target", "cpu", *faulty, status=1)
    tgauge("check", "tuned.json", "--target", "cpu", *faulty, status=0)


def test_a_case_that_cant_be_judged_is_not_tuned(tgauge, write, tmp_path):
    write("c.json", CANCELLATION | {"contract": "portable"})
    assert "--min-decided" in tgauge(*TUNE, "-o", "tuned.json", status=4).stderr
    assert not (tmp_path / "tuned.json").exists()


def test_only_the_builtin_compiler_is_tuned(tgauge, write):
    write("c.json", PRODUCT)
    assert "--target cpu" in tgauge("tune", "c.json", "--target", "loops", status=2).stderr
