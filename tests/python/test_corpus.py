"""`corpus run` in CI, and `corpus minimise`."""

import xml.etree.ElementTree as ET

import pytest
from cases import BURIED_NEGATION, DIVISION_BY_ZERO, FAULTY, NEGATION, case, node, step, tensor
from program import read

EXPECTED = "kept/expected-failures.json"
FAULT = {"target": "loops", "fault": "sub-from-zero"}


def chain(*ops, dtype="f32", **keys):
    nodes = [node(op, [f"v{i}"], f"v{i + 1}") for i, op in enumerate(ops)]
    return case([tensor("v0", [1, 2], dtype)], nodes, **keys)


def expecting(*entries):
    return {"format": 1, "failures": list(entries)}


def entry(name, verdict="mismatch", **keys):
    return {"case": name, **FAULT, "verdict": verdict, **keys}


def results(path):
    """Each test's result element by its name, after checking the suite's counts against them."""
    [suite] = ET.parse(path).getroot()
    tests = {test.get("name"): next(iter(test), None) for test in suite.iter("testcase")}
    assert int(suite.get("tests")) == len(tests)
    for count, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]:
        assert int(suite.get(count)) == len(list(suite.iter(tag)))
    return tests


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_each_standing_is_reported(tgauge, write, tmp_path):
    for name in ["new", "known", "changed", "elsewhere"]:
        write(f"kept/{name}.json", NEGATION)
    for name in ["good", "sub/fixed", "flaky"]:
        write(f"kept/{name}.json", chain("Abs"))
    write("kept/undefined.json", DIVISION_BY_ZERO)
    write(
        EXPECTED,
        expecting(
            entry("known.json", reason="bug 12"),
            entry("changed.json", "crash"),
            entry("sub/fixed.json"),
            entry("flaky.json", flaky=True),
            {"case": "elsewhere.json", "target": "cpu", "verdict": "mismatch"},
        ),
    )
    lines = tgauge("corpus", "run", "kept", *FAULTY, "--junit=r.xml", "--json", status=1).lines
    tests = results(tmp_path / "r.xml")
    tags = {name: None if result is None else result.tag for name, result in tests.items()}
    assert {line["case"][5:]: (line["standing"], tags[line["case"][5:]]) for line in lines} == {
        "good.json": ("pass", None),
        "flaky.json": ("pass", None),
        "known.json": ("expected-failure", "skipped"),
        "new.json": ("new-failure", "failure"),
        "elsewhere.json": ("new-failure", "failure"),
        "changed.json": ("changed-verdict", "failure"),
        "sub/fixed.json": ("unexpected-pass", "failure"),
        "undefined.json": ("invalid", "error"),
    }
    assert "bug 12" in tests["known.json"].get("message")
    assert "tgauge check kept/new.json --target loops" in tests["new.json"].text
    text = tgauge("corpus", "run", "kept", *FAULTY, status=1).stdout
    assert "changed verdict: mismatch, in place of crash" in text
    assert "unexpected pass, in place of mismatch" in text


@pytest.mark.parametrize(
    ("subject", "verdict", "status"),
    [(NEGATION, "mismatch", 0), (NEGATION, "crash", 1), (chain("Abs"), "mismatch", 1)],
)
def test_only_a_surprise_fails_a_run(tgauge, write, subject, verdict, status):
    write("kept/c.json", subject)
    write("kept/mine.json", expecting(entry("c.json", verdict)))
    tgauge("corpus", "run", "kept", *FAULTY, "--expected", "kept/mine.json", status=status)


def test_an_update_changes_only_what_this_run_saw(tgauge, write, tmp_path):
    for name, subject in [("new", NEGATION), ("changed", NEGATION), ("fixed", chain("Abs"))]:
        write(f"kept/{name}.json", subject)
    other = {"case": "fixed.json", "target": "tvm", "verdict": "crash"}
    old = [entry("changed.json", "crash", reason="old"), entry("fixed.json"), entry("gone.json")]
    write(EXPECTED, expecting(*old, other))
    run = ("corpus", "run", "kept", *FAULTY)
    assert "gone.json" in tgauge(*run, status=2).stderr
    tgauge(*run, "--update-expected", "--reason", "new", status=0)
    assert read(tmp_path / EXPECTED) == expecting(
        entry("changed.json", reason="old"), other, entry("new.json", reason="new")
    )
    tgauge(*run, status=0)


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        ({"failures": []}, '"format": 1'),
        ({"format": 2, "failures": []}, "format"),
        (expecting(entry("c.json", "pass")), "failures[0].verdict"),
        (expecting(entry("c.json", "wrong")), "failures[0].verdict"),
        (expecting(entry("c.json", reasn="")), '"reason"'),
        (expecting(entry("c.json"), entry("./c.json", "crash")), "failures[1]"),
    ],
)
def test_a_bad_list_is_refused_and_left_alone(tgauge, write, document, complaint):
    write("kept/c.json", NEGATION)
    path = write(EXPECTED, document)
    stderr = tgauge("corpus", "run", "kept", *FAULTY, "--update-expected", status=2).stderr
    assert EXPECTED in stderr
    assert complaint in stderr
    assert read(path) == document


def test_junit_is_well_formed_whatever_a_compiler_prints(tgauge, write, program, tmp_path):
    noise = r"]]></failure><x a=\047&\033[2J\001\377\300\200\355\240\200\357\277\276 é \342\202"
    target = program(f"#!/bin/sh\nprintf '{noise}' >&2\nexit 1\n", name='c<&">')
    write('kept/<a b="&">.json', NEGATION)
    tgauge("corpus", "run", "kept", "--target", target, "--junit", "r.xml", status=1)
    failure = results(tmp_path / "r.xml")['<a b="&">.json']
    assert r"]]></failure><x a='&\x1b[2J\x01\xff\xc0\x80\xed\xa0\x80\ufffe é" in failure.text


def test_junit_never_shows_a_broken_run_as_green(tgauge, write, program, tmp_path):
    write("kept/c.json", NEGATION)
    run = ("corpus", "run", "kept", "--junit", "r.xml", "--target")
    for target, status in [("absent", 2), (program("#!/bin/sh\nexit 77\n"), 4)]:
        tgauge(*run, "loops", status=0)
        tgauge(*run, target, status=status)
        assert results(tmp_path / "r.xml")["corpus run"].tag == "error"


def test_junit_overwrites_no_case(tgauge, write):
    path = write("kept/c.json", NEGATION)
    assert "--junit" in tgauge("corpus", "run", "kept", "--junit", path, status=2).stderr
    assert read(path) == NEGATION


def test_a_campaigns_working_files_are_no_cases(tgauge, write):
    for name in ["c.json", ".staging/x/case.json", "unreduced/1-2.json", "campaign.db"]:
        write(f"kept/{name}", NEGATION)
    [line] = tgauge("corpus", "run", "kept", "--target=loops", "--json", status=0).lines
    assert line["case"] == "kept/c.json"


def test_minimising_keeps_each_feature_and_every_other_file(tgauge, write, tmp_path):
    schedule = {"steps": [step("unroll", "v1", "i0")]}
    softmax = case([tensor("x", [1, 2], shape=[1, 2])], [node("Softmax", ["x"], "y", axis=0)])
    needed = {
        "pair.json": chain("Abs", "Neg"),
        "sub/other-pair.json": chain("Neg", "Abs"),
        "dtype.json": chain("Abs", dtype="f16"),
        "attribute.json": softmax,
        "step.json": chain("Abs", schedule=schedule),
        "contract.json": chain("Abs", contract="strict"),
        "listed.json": chain("Abs"),
        "findings/x/case.json": chain("Abs"),
        "unreadable.json": {"format": 1},
    }
    needless = {
        "abs.json": chain("Abs"),
        "same-pair.json": chain("Abs", "Neg"),
        "a-plain-softmax.json": softmax | {"nodes": [node("Softmax", ["x"], "y")]},
    }
    others = {"notes.txt": "", "findings/x/finding.json": {}, "abs.json.data": ""}
    for name, document in (needed | needless | others).items():
        write(f"kept/{name}", document)
    write(EXPECTED, expecting(entry("listed.json")))
    before = files(tmp_path / "kept")

    [line] = tgauge("corpus", "minimise", "kept/", "--out", "fewer/", "--json", status=0).lines
    assert line["smallest"]
    assert line["dropped"] == sorted(f"kept/{name}" for name in needless)
    assert files(tmp_path / "kept") == before
    gone = {*needless, "abs.json.data"}
    assert files(tmp_path / "fewer") == {k: v for k, v in before.items() if k not in gone}


def test_minimising_on_a_target_keeps_each_distinct_failure(tgauge, write, tmp_path):
    write("kept/a-passes.json", NEGATION | {"constants": [tensor("zero", [1], shape=[])]})
    write("kept/buried.json", BURIED_NEGATION)
    write("kept/plain.json", NEGATION)
    write("kept/same.json", NEGATION)
    tgauge("corpus", "minimize", "kept", "--out", "unrun", status=0)
    assert set(files(tmp_path / "unrun")) == {"buried.json"}
    tgauge("corpus", "minimise", "kept", *FAULTY, "--out", "run", status=0)
    assert set(files(tmp_path / "run")) == {"a-passes.json", "buried.json", "plain.json"}


@pytest.mark.parametrize("out", ["kept", "kept/fewer", ".", "taken", "taken/file", "link/fewer"])
def test_minimising_writes_only_a_new_folder(tgauge, write, tmp_path, out):
    write("kept/c.json", NEGATION)
    write("taken/file", "")
    (tmp_path / "link").symlink_to("kept")
    before = files(tmp_path)
    assert "--out" in tgauge("corpus", "minimise", "kept", "--out", out, status=2).stderr
    assert files(tmp_path) == before
