"""`fuzz --feedback` and `--seeds`."""

import random
import shutil
import subprocess
import time

import pytest
from adapters import with_bugs
from cases import case, node, tensor
from program import PROGRAM, read

CAMPAIGN = ("fuzz", "--target", "loops", "--seed", 4, "--json")
FEEDBACK = (*CAMPAIGN, "--feedback")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.json")}


def test_feedback_makes_mutants_and_one_job_repeats_them(tgauge, tmp_path):
    tgauge(*CAMPAIGN, "--runs", 400, "--save-cases", "seeded", status=0)
    for name in ("first", "second"):
        tgauge(*FEEDBACK, "--runs", 400, "--save-cases", name, "--out", f"{name}-out", status=0)
    seeded, first = contents(tmp_path / "seeded"), contents(tmp_path / "first")
    assert first == contents(tmp_path / "second")
    assert 100 < sum(first[name] != seeded[name] for name in seeded) < 250


def test_the_folder_repeats_a_campaign_of_two_jobs_that_was_killed(tgauge, tmp_path):
    flags = (*FEEDBACK, "--jobs", 2, "--until", 1500, "--out", "out", "--save-cases", "killed")
    moments, kept = random.Random(1), {}
    for _ in range(4):
        with subprocess.Popen([PROGRAM, *map(str, flags)], cwd=tmp_path) as running:
            time.sleep(moments.uniform(0.2, 1))
            running.kill()
        assert kept.items() <= contents(tmp_path / "out/pool").items()
        kept = contents(tmp_path / "out/pool")
    assert tgauge(*flags, status=0).lines[-1]["total_cases"] == 1500

    shutil.copytree(tmp_path / "out/pool", tmp_path / "again/pool")
    tgauge(*FEEDBACK, "--until", 1500, "--out", "again", "--save-cases", "repeated", status=0)
    assert contents(tmp_path / "repeated") == contents(tmp_path / "killed")


def test_an_adapters_own_lines_and_features_keep_cases(tgauge, adapter, tmp_path):
    text = with_bugs("if op == 'Sin':\n            node.doc_string = 'rare'")
    text += "\ndef features(model): return ['has a Cos'] * (b'Cos' in model)\n"
    flags = ("--ops", "Sin,Cos,Add,Mul,Neg,Abs", "--dtypes", "f32", "--nodes", 1, "--runs", 200)
    tgauge("fuzz", "--target", adapter(text), "--feedback", "--seed", 1, *flags, "--out", "out")
    kept = [read(path) for path in sorted(tmp_path.glob("out/pool/*/*.json"))]
    ops = [one["nodes"][0]["op"] for one in kept]
    assert (ops.count("Sin"), ops.count("Cos")) == (4, 4)
    assert len(kept) <= 12


def test_an_error_in_features_is_not_the_compilers(tgauge, adapter):
    target = adapter(with_bugs("pass") + "\ndef features(model): return None\n")
    flags = ("--ops", "Neg", "--dtypes", "f32", "--runs", 5, "--json")
    summary = tgauge("fuzz", "--target", target, "--feedback", *flags, status=4).lines[-1]
    assert summary["findings"] == []


def test_a_campaign_without_a_folder_leaves_an_earlier_pool_alone(tgauge, tmp_path):
    for _ in range(2):
        tgauge(*FEEDBACK, "--runs", 20, status=0)
    assert len(list(tmp_path.glob("tgauge-out/*/pool"))) == 2


def test_seeds_reach_a_chain_that_the_generator_seldom_makes(tgauge, adapter, write):
    chain = ["Atan", "Softsign", "Erf", "Sinh"]
    nodes = [node(op, [f"v{i}"], f"v{i + 1}") for i, op in enumerate(chain)]
    write("models/mine.json", case([tensor("v0", [0.5, -1.25, 2])], nodes))
    bug = f"if [n.op_type for n in nodes][:4] == {chain}: nodes[3].op_type = 'Cosh'"
    ops = ",".join([*chain, "Add", "Mul", "Neg", "Abs", "Sin", "Cos"])
    flags = ("--target", adapter(with_bugs(bug)), "--ops", ops, "--dtypes", "f32", "--seed", 1)
    tgauge("fuzz", *flags, "--runs", 60, status=0)
    summary = tgauge("fuzz", *flags, "--runs", 60, "--seeds", "models", "--json", status=1).lines[
        -1
    ]
    assert [finding["nodes"] for finding in summary["findings"]] == [4]


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (("--seeds", "absent"), "there is no folder"),
        (("--seeds", "empty"), "has no graph"),
        (("--seeds", "broken"), "bad.json"),
        (("--feedback", "--grad"), "drop --grad"),
    ],
)
def test_feedback_refuses_what_it_cant_use(tgauge, tmp_path, flags, reason):
    for name in ("empty", "broken"):
        (tmp_path / name).mkdir()
    (tmp_path / "broken/bad.json").write_text("{")
    assert reason in tgauge(*CAMPAIGN, "--runs", 1, *flags, status=2).stderr


def test_a_slow_case_is_no_hang(tgauge, adapter):
    text = with_bugs("if op == 'Sin': __import__('time').sleep(8)")
    flags = ("--ops", "Sin", "--dtypes", "f32", "--nodes", 1, "--opset", 18, "--runs", 1, "--json")
    text += "\ndef probe(model): pass\n"
    summary = tgauge("fuzz", "--target", adapter(text), "--seed", 1, *flags, status=0).lines[-1]
    assert summary["verdicts"] == {"pass": 1}
