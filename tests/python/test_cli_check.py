"""`check` and `corpus`: verdicts, exit statuses, reports and contracts."""

import os
import pty
import re
import subprocess

import pytest
from cases import (
    CANCELLATION,
    DIVISION_BY_ZERO,
    FAULTY,
    NEGATION,
    answer,
    case,
    node,
    tensor,
)
from program import PROGRAM, ROOT

BY_VERDICT = {
    "pass": NEGATION | {"recorded": answer(0, -1.5, 2)},
    "mismatch": NEGATION | {"recorded": answer(0, -1.5, 2.5)},
    "undecided": CANCELLATION | {"recorded": answer(0)},
    "invalid": NEGATION | {"outputs": ["absent"]},
}


@pytest.mark.parametrize(
    ("verdicts", "flags", "status"),
    [
        ("pass", "", 0),
        ("invalid mismatch pass", "", 1),
        ("invalid pass", "", 2),
        ("undecided", "", 4),
        ("undecided", "--min-decided 0", 0),
        ("undecided pass", "", 4),
        ("undecided pass", "--min-decided 0", 0),
    ],
)
def test_the_exit_status_follows_the_verdicts(tgauge, write, verdicts, flags, status):
    verdicts = verdicts.split()
    names = [write(f"{verdict}.json", BY_VERDICT[verdict]).name for verdict in verdicts]
    check = ("check", *names, "--target", "recorded", *flags.split())
    lines = tgauge(*check, "--json", status=status).lines
    text = tgauge(*check, status=status).stdout
    for line, name, verdict in zip(lines, names, verdicts, strict=True):
        assert (line["case"], line["target"], line["verdict"]) == (name, "recorded", verdict)
        assert bool(line["message"]) == (verdict != "pass")
        assert f"{name}: {verdict} on recorded" in text


def test_a_mismatch_report_shows_the_graph_and_the_first_wrong_element(tgauge, write):
    write("c.json", NEGATION)
    rows = [" ".join(row.split()) for row in tgauge("check", "c.json", *FAULTY).stdout.splitlines()]
    assert {
        "c.json: mismatch on loops under cpu@2",
        "input x: f32[3] = [0, 1.5, -2]",
        "y: f32[3] = Sub(zero, x)",
        "element y[1] (2 of 3 wrong)",
        "target 1.5",
        "exact -1.5",
        "permitted -1.5",
    } <= set(rows)
    wrong = tgauge("check", "c.json", *FAULTY, "--json", status=1).lines[0]["wrong"]
    assert (wrong["index"], wrong["actual"], wrong["exact"]) == ([1], "1.5", "-1.5")


@pytest.mark.parametrize("name", ["c.json", """it's a "b" $c/d e.json""", "-c.json", "tab\t.json"])
def test_the_replay_command_replays(tgauge, write, tmp_path, name):
    write(name, NEGATION)
    contract = write("my contract.json", {"name": "mine", "extends": "strict"})
    report = tgauge("check", *FAULTY, "--contract", contract, "--", name, status=1).stdout
    command = re.search(r"^  replay +(.*)", report, re.M)[1]
    shell = ["bash", "-c", f'tgauge() {{ "$0" "$@"; }}; {command}', PROGRAM]
    replayed = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True)
    assert replayed.returncode == 1, replayed.stderr
    assert replayed.stdout.removeprefix("./") == report


@pytest.mark.parametrize(
    "undefined",
    [
        DIVISION_BY_ZERO,
        case([tensor("x", [1e10])], [node("Cast", ["x"], "y", to="i32")]),
        case([tensor("x", [1, 2]), tensor("i", [2], "i64")], [node("Gather", ["x", "i"], "y")]),
    ],
    ids=lambda document: document["nodes"][0]["op"],
)
def test_an_undefined_case_is_invalid(tgauge, write, undefined):
    [line] = tgauge("check", write("c.json", undefined), "--target=cpu", "--json", status=2).lines
    assert line["verdict"] == "invalid"
    assert undefined["nodes"][0]["op"] in line["message"]


@pytest.mark.parametrize(
    ("in_case", "flags", "used"),
    [
        (None, "--target loops", "cpu@2"),
        (None, "--target recorded", "portable@2"),
        ("strict", "--target recorded", "strict@2"),
        ("strict", "--target recorded --contract xla", "xla@2"),
    ],
)
def test_the_flags_contract_wins_then_the_cases_then_the_targets(
    tgauge, write, in_case, flags, used
):
    path = write("c.json", BY_VERDICT["pass"] | {"contract": in_case})
    assert tgauge("check", path, *flags.split(), "--json", status=0).lines[0]["contract"] == used


def test_a_users_contract_changes_the_verdict(tgauge, write):
    path = write("c.json", CANCELLATION | {"recorded": answer(1), "contract": "strict"})
    check = ("check", path, "--target", "recorded", "--min-decided", 0)
    tgauge(*check, status=1)
    wide = write("w.json", {"name": "wide", "extends": "strict", "terms": {"excess-precision": {}}})
    assert "under wide" in tgauge(*check, "--contract", wide, status=0).stdout
    typo = write("t.json", {"terms": {"exces-precision": {}}})
    assert '"excess-precision"' in tgauge(*check, "--contract", typo, status=2).stderr


@pytest.mark.parametrize(("contract", "status"), [("strict", 1), ("cpu", 0), ("portable", 0)])
def test_a_convolution_may_start_its_sum_from_the_bias(tgauge, write, contract, status):
    # (2**-23 + 2**-30 + 1) - 1 is 2**-23 in f32.
    x, w = tensor("x", [1, -1], shape=[1, 1, 2]), tensor("w", [1, 1], shape=[1, 1, 2])
    recorded = [{"dtype": "f32", "shape": [1, 1, 1], "values": [2**-23]}]
    inputs = [x, w, tensor("b", [2**-23 + 2**-30])]
    path = write("c.json", case(inputs, [node("Conv", ["x", "w", "b"], "y")], recorded=recorded))
    flags = ("--target=recorded", "--contract", contract, "--min-decided=0")
    tgauge("check", path, *flags, status=status)


@pytest.mark.parametrize(("recorded", "terms"), [(0, []), (1, ["excess-precision"])])
def test_explain_names_the_terms_that_an_answer_needs(tgauge, write, recorded, terms):
    path = write("c.json", CANCELLATION | {"recorded": answer(recorded)})
    check = ("check", path, "--target", "recorded", "--explain")
    assert tgauge(*check, "--json").lines[0]["terms"] == terms
    assert re.search(f"needs +{terms[0] if terms else 'no term'}", tgauge(*check).stdout)


@pytest.mark.parametrize("recorded", [0, 1])
def test_answers_that_differ_by_rounding_do_not_diverge(tgauge, write, recorded):
    path = write("c.json", CANCELLATION | {"recorded": answer(recorded)})
    result = tgauge(
        "check", path, "--target", "recorded", "--baseline", "loops", "--json", status=4
    )
    assert result.lines[0]["verdict"] == "undecided"
    assert result.lines[0]["excess"] < 1.5


@pytest.mark.parametrize(
    ("terminal", "variables", "coloured"),
    [(True, {}, True), (True, {"NO_COLOR": "1"}, False), (False, {}, False)],
)
def test_colour_is_for_terminals(write, terminal, variables, coloured):
    ours, theirs = pty.openpty() if terminal else os.pipe()
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    command = [PROGRAM, "check", write("c.json", NEGATION), "--target", "loops"]
    subprocess.run(command, stdout=theirs, env=environment | {"TERM": "xterm"} | variables)
    os.close(theirs)
    text = os.read(ours, 4096)
    os.close(ours)
    assert b"pass" in text
    assert (b"\x1b" in text) == coloured


def test_a_corpus_files_a_case_once_and_replays_it(tgauge, write, tmp_path):
    path = write("c.json", NEGATION)
    [line] = tgauge("corpus", "add", path, "--json", status=0).lines
    assert line["added"]
    assert "already there" in tgauge("corpus", "add", path, status=0).stdout
    assert list((tmp_path / "corpus" / "regressions").iterdir()) == [tmp_path / line["case"]]
    assert f"{line['case']}: pass on cpu" in tgauge("corpus", "run", status=0).stdout
    [replayed] = tgauge("corpus", "run", *FAULTY, "--json", status=1).lines
    assert replayed["verdict"] == "mismatch"


def test_a_corpus_refuses_a_taken_name_and_an_undefined_case(tgauge, write, tmp_path):
    add = ("corpus", "add", "--dir", "kept")
    tgauge(*add, write("c.json", NEGATION), "--name", "first", status=0)
    assert "--name" in tgauge(*add, write("c.json", CANCELLATION), "--name=first", status=2).stderr
    tgauge(*add, write("c.json", DIVISION_BY_ZERO), status=2)
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["first.json"]


@pytest.mark.parametrize(
    "target", ["loops", "cpu:O0", "cpu:O1", "cpu:O2", "cpu:O3", "cuda-sim", "cuda-sim:sm_80"]
)
def test_the_regression_cases_pass(tgauge, target):
    corpus = ROOT / "corpus" / "regressions"
    lines = tgauge("corpus", "run", corpus, "--target", target, "--json", status=0).lines
    verdicts = {line["case"]: line["verdict"] for line in lines}
    # Its branch hinges on a rounding on purpose. The bug that it guards against is a stray access.
    undecided = {str(corpus / "backward-pass-takes-the-same-branch.json"): "undecided"}
    assert verdicts == {str(path): "pass" for path in corpus.rglob("*.json")} | undecided
