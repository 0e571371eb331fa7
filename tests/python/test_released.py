"""What the first release stored opens whole, and means what it meant. See tests/released/."""

import csv
import json
import lzma
import shutil

import pytest
from contests import by_name, needs_sandbox
from program import ROOT, read

RELEASED = ROOT / "tests/released"
CASES = ("recorded", "scheduled", "loops", "large", "named", "written-out")
HUNT = ("fuzz", "--target", "loops", "--profile", "profile.json", "--nodes", 4, "--out", "campaign")
MAXIMUM = ("--fault", "max-from-zero")
SUBTRACTION = ("--fault", "sub-from-zero", "--contract", "portable")
MAXIMUM_ID, SUBTRACTION_ID = "mismatch-reducemax-2622dec2", "mismatch-sub-6a4277cf"
FINDINGS = {MAXIMUM_ID: 32, SUBTRACTION_ID: 3}


@pytest.fixture(autouse=True)
def copy(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    packed = tmp_path / "cases/large.json.data.xz"
    packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def ranges_in(path):
    """The release's lines of `eval`. Which ranges count as decided is no part of a contract."""
    lines = lines_of(path)
    for element in (element for line in lines for element in line["elements"]):
        del element["decided"]
    return lines


def cut_to(old, new):
    """`new` without the keys that `old` lacks, since later versions may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def counts(summary):
    return {finding["id"]: finding["count"] for finding in summary["findings"]}


@pytest.mark.parametrize("name", CASES)
def test_a_case_has_the_same_values_and_ranges(tgauge, name):
    path = f"cases/{name}.json"
    contract = () if "contract" in read(RELEASED / path) else ("--contract", "portable@1")
    old = ranges_in(RELEASED / f"cases/{name}.eval.jsonl")
    assert cut_to(old, tgauge("eval", path, *contract, "--json", status=0).lines) == old


@pytest.mark.parametrize("name", ["recorded", "scheduled", "loops", "large", "written-out"])
def test_a_case_is_written_back_with_all_that_it_had(tgauge, tmp_path, name):
    tgauge("export", f"cases/{name}.json", "--format", "json", "-o", f"new/{name}.json", status=0)
    assert read(tmp_path / f"new/{name}.json") == read(RELEASED / f"cases/{name}.json")
    if name == "large":
        new, old = (tmp_path / folder / "large.json.data" for folder in ("new", "cases"))
        assert new.read_bytes() == old.read_bytes()


def test_recorded_outputs_and_schedules_still_apply(tgauge):
    def check(name, target):
        return tgauge("check", f"cases/{name}.json", "--target", target, "--json", status=0).lines[
            0
        ]

    recorded = check("recorded", "recorded")
    assert (recorded["verdict"], recorded["elements"], recorded["decided"]) == ("pass", 6, 1)
    assert [step["applied"] for step in check("scheduled", "cpu")["steps"]] == [True]
    assert check("loops", "loops")["elements"] == 4


@pytest.mark.parametrize("name", ["extending", "composite"])
def test_a_contract_permits_the_same_ranges(tgauge, name):
    old = ranges_in(RELEASED / f"contracts/{name}.eval.jsonl")
    words = ("eval", "cases/named.json", "--contract", f"contracts/{name}.json", "--json")
    assert cut_to(old, tgauge(*words, status=0).lines) == old


def test_a_launch_plan_has_the_same_form(tgauge, tmp_path):
    tgauge("export", "plan/case.json", "--format", "ptx", "-o", "new.ptx", status=0)
    old = read(RELEASED / "plan/kernels.ptx.json")
    assert cut_to(old, read(tmp_path / "new.ptx.json")) == old


def test_a_profile_sets_the_same_limits(tgauge, tmp_path):
    flags = ("--profile", "profile.json", "--seed", 1, "--count", 30, "-o", "new/{}.json")
    tgauge("gen", *flags, status=0)
    cases = [read(path) for path in tmp_path.glob("new/*.json")]
    nodes = [node for case in cases for node in case["nodes"]]
    inputs = [tensor for case in cases for tensor in case["inputs"]]
    assert {node["op"] for node in nodes} == {"Sub", "Neg", "Abs", "ReduceMax"}
    assert {node.get("attrs", {}).get("keepdims", 1) for node in nodes} == {1}
    assert {case["opset"] for case in cases} == {18}
    assert {tensor["dtype"] for tensor in inputs} == {"f32"}
    assert max(len(tensor["shape"]) for tensor in inputs) == 2


def test_a_campaign_merges_with_every_count_and_file(tgauge, tmp_path):
    shutil.move(tmp_path / "campaign", tmp_path / "old")
    old = lines_of(RELEASED / "campaign.summary.jsonl")
    assert (old[0]["cases"], counts(old[0])) == (200, FINDINGS)
    for _ in range(2):
        merged = tgauge("merge", "old", "--out", "campaign", "--json", status=0).lines
        assert cut_to(old, merged) == old
    for path in RELEASED.glob("campaign/findings/**/*.*"):
        merged = tmp_path / path.relative_to(RELEASED)
        if path.suffix == ".json":
            assert cut_to(read(path), read(merged)) == read(path)
        else:
            assert merged.read_bytes() == path.read_bytes()


def test_a_campaign_is_reported(tgauge, tmp_path):
    assert tgauge("report", "campaign", "--json", status=0).lines[0]["findings"] == 2
    page = (tmp_path / "campaign/report.html").read_text()
    for text in (*FINDINGS, "cpu@1", "portable@1", "max-from-zero", "sub-from-zero"):
        assert text in page


@pytest.mark.parametrize(
    ("fault", "verdicts"),
    [("max-from-zero", ["mismatch", "pass"]), ("sub-from-zero", ["pass", "mismatch"])],
)
def test_a_campaigns_findings_replay_under_their_own_contracts(tgauge, fault, verdicts):
    words = ("corpus", "run", "campaign", "--target", "loops", "--fault", fault, "--json")
    checks = [line for line in tgauge(*words, status=1).lines if line["type"] == "check"]
    assert [(line["case"], line["contract"], line["verdict"]) for line in checks] == [
        (f"campaign/findings/{name}/case.json", contract, verdict)
        for name, contract, verdict in zip(FINDINGS, ("cpu@1", "portable@1"), verdicts, strict=True)
    ]


@pytest.mark.parametrize(
    ("flags", "contract", "name"),
    [(MAXIMUM, "cpu@1", MAXIMUM_ID), (SUBTRACTION, "portable@1", SUBTRACTION_ID)],
)
def test_a_campaign_resumes_under_the_contract_that_it_began_with(tgauge, flags, contract, name):
    summary = tgauge(*HUNT, *flags, "--runs", 20, "--json", status=1).lines[-1]
    assert [summary[key] for key in ("seed", "first_index", "total_cases")] == [1, 100, 120]
    assert summary["contract"] == contract
    assert [finding["earlier"] for finding in summary["findings"]] == [True]
    assert counts(summary) == {name: FINDINGS[name] + summary["verdicts"].get("mismatch", 0)}
    whole = tgauge("merge", "campaign", "--out", "merged", "--json", status=0).lines[-1]
    assert (whole["cases"], len(whole["streams"])) == (220, 2)


def test_a_newer_contract_starts_a_stream_in_which_the_old_findings_stand(tgauge):
    flags = ("--fault", "sub-from-zero", "--contract", "portable@2", "--ops", "Neg")
    summary = tgauge(*HUNT, *flags, "--seed", 1, "--runs", 3, "--json", status=1).lines[-1]
    assert (summary["contract"], summary["first_index"]) == ("portable@2", 0)
    assert counts(summary) == {SUBTRACTION_ID: 3}


def test_a_campaigns_findings_are_known(tgauge):
    tonight = (*HUNT[:-2], *SUBTRACTION, "--seed", 1, "--runs", 150, "--known", "campaign")
    summary = tgauge(*tonight, "--json", status=0).lines[-1]
    assert [finding["known"] for finding in summary["findings"]] == [True]


@pytest.fixture
def judge(tgauge, tmp_path):
    def leaderboard(*flags):
        words = ("judge", "entries", "--rules", "rules.json", "--out", "results", *flags)
        target = ("--target", "loops", "--fault", "sub-from-zero")
        tgauge(*words, *target, cwd=tmp_path / "contest", status=1)
        return read(tmp_path / "contest/results/leaderboard.json")

    return leaderboard


@needs_sandbox
def test_a_contest_resumes_with_its_seed_its_contract_and_its_results(judge, tmp_path):
    old_folder, folder = RELEASED / "contest/results", tmp_path / "contest/results"
    old, new = read(old_folder / "leaderboard.json"), judge()
    assert (new["title"], new["seed"], new["contract"]) == ("First round", 5, "portable@1")
    assert (
        (folder / "journal.jsonl")
        .read_text()
        .startswith((old_folder / "journal.jsonl").read_text())
    )
    for table in ("leaderboard.csv", "matrix.csv"):
        assert (folder / table).read_text() == (old_folder / table).read_text()
    with (folder / "points.csv").open() as new_points, (old_folder / "points.csv").open() as points:
        assert list(csv.DictReader(new_points)) == list(csv.DictReader(points))
    for evidence in old_folder.glob("evidence/*"):
        assert (folder / "evidence" / evidence.name).read_bytes() == evidence.read_bytes()

    def results(board, compiler):
        return [case["results"].get(compiler) for case in board["cases"]]

    # The entry is unchanged, so even its times stand. The built-in compiler is another build.
    assert results(new, "copier") == results(old, "copier")
    assert results(new, "loops")[0]["run_seconds"] != results(old, "loops")[0]["run_seconds"]
    scores = by_name(new["compilers"], "compiler")
    assert [scores[name]["correctness"] for name in ("copier", "loops")] == [0.25, 0.25]
    assert judge() == new


@needs_sandbox
def test_a_contest_moves_to_a_newer_contract_only_by_name(judge):
    assert judge("--contract", "portable")["contract"] == "portable@1"
    assert judge("--contract", "portable@2")["contract"] == "portable@2"
    assert judge()["contract"] == "portable@2"
