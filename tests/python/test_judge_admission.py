"""Which entries count."""

import itertools
import json
import os
import shutil

import pytest
from cases import FAILING, case, node, tensor
from contests import NEGATION, enter

ADMIT = ("judge", "entries", "--admit-only", "--json")


def chain(length, size=3):
    names = ["x", *(f"v{i}" for i in range(length - 1)), "y"]
    return case(
        [tensor("x", [1] * size)],
        [node("Neg", [a], b) for a, b in itertools.pairwise(names)],
    )


def reasons(tgauge, write, rules=None, status=2):
    write("rules.json", rules or {})
    lines = tgauge(*ADMIT, "--rules", "rules.json", status=status).lines[:-1]
    return {
        line["case"].removeprefix("entries/"): None if line["admitted"] else line["reason"]
        for line in lines
    }


SQUARE = {"name": "x", "dtype": "f32", "shape": [60, 60], "fill": 1}


@pytest.mark.parametrize(
    ("rules", "subject", "reason"),
    [
        ({"entries": {"nodes": 2}}, chain(3), "it has 3 nodes, and the rules allow 2"),
        ({"entries": {"inputs_and_outputs": 1}}, chain(1), "2 inputs and outputs"),
        ({"entries": {"elements": 19}}, chain(1, 10), "20 elements"),
        ({"entries": {"file_size": "1K"}}, chain(1, 1000), "the rules allow 1 KiB"),
        (
            {"entries": {"work": 100_000}},
            case([SQUARE], [node("MatMul", ["x", "x"], "y")]),
            "operations",
        ),
        ({"allowed": {"ops": ["Add"]}}, chain(1), "(Neg): the rules allow only Add"),
        ({"allowed": {"dtypes": ["i32"]}}, chain(1), "only the dtypes i32"),
        ({"allowed": {"max_rank": 0}}, chain(1), "ranks up to 0"),
        (
            {"entries": {"special_values": False}},
            case([tensor("x", [-1])], [node("Sqrt", ["x"], "y")]),
            "NaN",
        ),
    ],
)
def test_each_cap_refuses_what_the_defaults_admit(tgauge, write, rules, subject, reason):
    write("entries/a/case.json", subject)
    assert reasons(tgauge, write, status=0) == {"a/case.json": None}
    assert reason in reasons(tgauge, write, rules)["a/case.json"]


def test_what_would_trip_compilers_for_no_good_reason_is_refused(tgauge, write, tmp_path):
    write("entries/a/twice.json", NEGATION | {"outputs": ["y", "y"]})
    write("entries/a/empty.json", chain(1, 0))
    write("entries/a/pass.json", NEGATION | {"schedule": {"passes": ["rm -r"]}})
    (tmp_path / "entries/a/cut.json").write_text(json.dumps(NEGATION)[:-9])
    (tmp_path / "entries/a/junk.onnx").write_bytes(b"\xff" * 50)
    refused = reasons(tgauge, write)
    assert all(refused.values())
    assert len(refused) == 5
    assert "listed once" in refused["a/twice.json"]
    assert "no elements" in refused["a/empty.json"]
    assert "schedule.passes" in refused["a/pass.json"]


def test_our_own_cases_and_findings_are_admitted(tgauge, write):
    write("entries/a/unused.json", NEGATION | {"constants": [tensor("spare", [1])]})
    [finding] = tgauge(*FAILING, "--stop-on-finding", "--out", "entries/b", "--json").lines[-1][
        "findings"
    ]
    assert list(reasons(tgauge, write, status=0)) == [
        "a/unused.json",
        f"b/findings/{finding['id']}/case.json",
    ]


def test_an_authors_own_folder_is_not_taken_for_a_contest(tgauge, write):
    write("entries/one.json", NEGATION)
    write("entries/more/two.json", NEGATION)
    assert list(reasons(tgauge, write, status=0)) == ["more/two.json", "one.json"]
    contest = ("judge", "entries", "--target", "loops", "--out", "out")
    assert "outside all the authors' folders" in tgauge(*contest, status=2).stderr


def test_only_an_authors_first_cases_count(tgauge, write):
    for name in ["a/1", "a/2", "a/deeper/3", "b/1"]:
        write(f"entries/{name}.json", NEGATION)
    found = reasons(tgauge, write, {"entries": {"cases_per_author": 2}})
    assert [name for name, reason in found.items() if reason] == ["a/deeper/3.json"]


def test_a_reference_that_takes_too_long_is_stopped(tgauge, write):
    large = SQUARE | {"shape": [900, 900]}
    write("entries/a/1.json", case([large], [node("MatMul", ["x", "x"], "y")]))
    write("entries/a/2.json", NEGATION)
    rules = {"entries": {"work": 10**10, "elements": 10**7}, "reference": {"cpu_time": "300ms"}}
    found = reasons(tgauge, write, rules)
    assert "more than 0.3 s of CPU time" in found["a/1.json"]
    assert found["a/2.json"] is None


def test_links_that_leave_the_authors_folder_are_refused(tgauge, write, tmp_path):
    entries = tmp_path / "entries"
    theirs = write("entries/a/case.json", NEGATION)
    tgauge("export", theirs, "--format", "onnx", "-o", "entries/a/test", status=0)
    tgauge("export", theirs, "--format", "onnx", "-o", "entries/b/test", status=0)
    (entries / "b/test/test_data_set_0/input_0.pb").unlink()
    (entries / "b/test/test_data_set_0/input_0.pb").symlink_to(
        entries / "a/test/test_data_set_0/input_0.pb"
    )
    (entries / "a/inside.json").symlink_to("case.json")
    (entries / "b/case.json").symlink_to("../a/case.json")
    (entries / "b/folder").symlink_to("../a")
    (entries / "b/nowhere.json").symlink_to("gone.json")
    os.mkfifo(entries / "b/pipe.json")
    (entries / "c").symlink_to("a")

    found = reasons(tgauge, write)
    assert [name for name, reason in found.items() if not reason] == [
        "a/case.json",
        "a/inside.json",
        "a/test",
    ]
    for name in ["b/case.json", "b/folder", "b/test", "b/nowhere.json"]:
        assert "a link that leaves" in found[name]
    assert "neither a file" in found["b/pipe.json"]
    assert "is a link" in found["c"]


def test_no_data_set_of_a_model_is_dropped(tgauge, write, tmp_path):
    tgauge("export", write("case.json", NEGATION), "--format", "onnx", "-o", "test", status=0)
    several, later, renamed = (tmp_path / "entries/a" / name for name in ("1", "2", "3"))
    for folder in (several, later, renamed):
        shutil.copytree(tmp_path / "test", folder)
    shutil.copytree(several / "test_data_set_0", several / "test_data_set_1")
    (later / "test_data_set_0").rename(later / "test_data_set_1")
    for spoilt in (several / "test_data_set_1", later / "test_data_set_1"):
        shutil.copy(spoilt / "input_0.pb", spoilt / "output_0.pb")
    (renamed / "model.onnx").rename(renamed / "net.onnx")

    found = reasons(tgauge, write)
    assert found.pop("a/1/test_data_set_0") is None
    assert "name that model.onnx" in found.pop("a/3/net.onnx")
    assert list(found) == ["a/1/test_data_set_1", "a/2"]
    assert all("expected outputs are wrong" in reason for reason in found.values())


def test_a_cases_folder_keeps_a_compilers_own_json_apart(tgauge, write, tmp_path):
    enter(tmp_path, "a")
    write("entries/a/package.json", {})
    write("entries/a/cases/one.json", NEGATION)
    assert reasons(tgauge, write, status=0) == {"a/cases/one.json": None}


def test_a_compiler_that_cannot_be_entered_gets_its_reason(tgauge, write, tmp_path):
    write("entries/a/compiler.json", {"rnu": ["./a"]})
    (enter(tmp_path, "b") / "library.py").symlink_to("../a/compiler.json")
    (enter(tmp_path, "c") / "weights").write_bytes(bytes(5000))
    write("rules.json", {"entries": {"compiler_size": "4K"}})
    line = tgauge(*ADMIT, "--rules", "rules.json", status=2).lines[-1]
    a, b, c = (compiler["problem"] for compiler in line["compilers"])
    assert "compiler.json" in a and "run" in a
    assert "a link that leaves" in b
    assert "the rules allow 4 KiB" in c


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ({"format": 2}, "upgrade"),
        ({"runs": {"memroy": "1G"}}, "memory"),
        ({"runs": {"time": 5}}, "runs.time: write it with a unit"),
        ({"scoring": {"by": "luck"}}, "choose from compiler, cause"),
        ({"scoring": {"groups": [{"name": "x"}]}}, '"by": "cause"'),
        ({"sandbox": {"mounts": ["gone"]}}, "sandbox.mounts[0]"),
    ],
)
def test_bad_rules_are_named(tgauge, write, rules, complaint):
    write("entries/a/case.json", NEGATION)
    write("rules.json", rules)
    assert complaint in tgauge(*ADMIT, "--rules", "rules.json", status=2).stderr
