"""A merge loses no finding, no count and no file."""

import json
import shutil

import pytest
from cases import BURIED_NEGATION, FAILING, FAULTY, NEGATION
from program import ROOT, read


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def reduce(tgauge, write, tmp_path):
    def to_finding(subject, folder):
        flags = *FAULTY, "-o", "small.json", "--report", folder
        tgauge("reduce", write("c.json", subject), *flags, status=0)
        return tmp_path / folder

    return to_finding


@pytest.fixture
def merge(tgauge):
    def counts(*sources, out="known"):
        summary = tgauge("merge", *sources, "--out", out, "--json", status=0).lines[-1]
        return [finding["count"] for finding in summary["findings"]]

    return counts


@pytest.fixture
def night(tgauge):
    """A campaign's folder, and how many of its cases failed."""
    summary = tgauge(*FAILING, "--runs=150", "--out=night", "--json", status=1).lines[-1]
    count = sum(finding["count"] for finding in summary["findings"])
    assert count > 1
    return count


def test_findings_without_a_database_add_up_once(reduce, merge, tmp_path):
    reduce(NEGATION, "a")
    reduce(BURIED_NEGATION, "b")
    assert merge("a") == [1]
    assert merge("b") == [2]
    assert merge("a", "b", "known") == [2]
    assert merge("known", "a", out="again") == [2]


def test_a_campaigns_counts_add_to_them(reduce, merge, night, tmp_path):
    reduce(NEGATION, "a")
    assert merge("a") == [1]
    assert sum(merge("night")) == night + 1
    assert sum(merge("night", "a", "night/findings")) == night + 1
    (tmp_path / "known/campaign.db").unlink()
    assert sum(merge("known", "night", out="again")) == night + 1


def test_a_count_without_sources_is_kept(merge, night, reduce, tmp_path):
    """As the first release wrote them."""
    for path in [reduce(NEGATION, "a") / "finding.json", *tmp_path.glob("night/**/finding.json")]:
        record = {key: item for key, item in read(path).items() if key not in ("counts", "files")}
        path.write_text(json.dumps(record | ({"count": 7} if path.parent.name == "a" else {})))
    for _ in range(2):
        assert sum(merge("night", "a")) == night + 7


def test_a_shorter_run_of_the_stream_lowers_no_count(tgauge, merge, night, tmp_path):
    shutil.copytree(tmp_path / "night/findings", tmp_path / "plain")

    def shorter(out):
        summary = tgauge(*FAILING, "--until=75", "--out", out, "--json", status=1).lines[-1]
        return sum(finding["count"] for finding in summary["findings"])

    assert shorter("short") < night
    assert sum(merge("plain", "short")) == sum(merge("short", "plain", out="other")) == night
    (tmp_path / "night/campaign.db").unlink()
    assert shorter("night") == night


def test_a_copy_of_the_first_releases_findings_adds_nothing(merge, tmp_path):
    shutil.copytree(ROOT / "tests/released/campaign", tmp_path / "old")
    shutil.copytree(tmp_path / "old/findings", tmp_path / "plain")
    assert merge("old", "plain") == [32, 3]
    for source in ["plain", "old", "plain"]:
        assert merge(source, out="one-by-one") == [32, 3]


def test_a_copy_without_sources_is_of_the_stream_that_has_its_case(tgauge, merge, night, tmp_path):
    shutil.copytree(tmp_path / "night/findings", tmp_path / "plain")
    tgauge(*FAILING, "--until=75", "--out=short", status=1)
    for path in [*tmp_path.glob("plain/*/finding.json"), *tmp_path.glob("short/**/finding.json")]:
        record = {key: item for key, item in read(path).items() if key != "counts"}
        path.write_text(json.dumps(record))
    assert sum(merge("plain", "short")) == night
    assert sum(merge("night")) == night


@pytest.mark.parametrize("order", [("large", "small"), ("small", "large")])
@pytest.mark.parametrize(
    "name", ["case.json", "onnx/test_data_set_0/input_1.pb", "onnx/test_data_set_1/input_0.pb"]
)
def test_a_changed_case_or_test_is_kept_whole(reduce, merge, tmp_path, order, name):
    small = reduce(BURIED_NEGATION, "small")
    large = shutil.copytree(small, tmp_path / "large")
    (large / "finding.json").write_text(
        json.dumps(read(large / "finding.json") | {"partial": True})
    )
    (large / name).parent.mkdir(exist_ok=True)
    with (large / name).open("a") as file:
        file.write("// mine\n")
    for source in order * 2:
        merge(source)

    [kept] = tmp_path.glob("known/findings/*/kept-*")
    group = [large / name] if name == "case.json" else list(large.glob("onnx/**/*.*"))
    assert files_in(kept) == {path.relative_to(large): path.read_bytes() for path in group}
    assert files_in(kept.parent / "onnx") == files_in(small / "onnx")
    assert (kept.parent / "case.json").read_text() == (small / "case.json").read_text()


def test_the_findings_already_in_the_folder_still_count(tgauge, reduce, merge, night):
    mine = reduce(NEGATION, "known/my-bug")
    before = {path: path.read_bytes() for path in mine.glob("*.*")}
    tgauge("fuzz", "--target=loops", "--runs=1", "--seed=1", "--out=quiet", status=0)
    assert merge("quiet") == [1]
    assert sum(merge("night")) == night + 1
    assert sum(merge("known", "known/my-bug")) == night + 1
    assert before == {path: path.read_bytes() for path in mine.glob("*.*")}


def test_a_smaller_case_replaces_only_the_findings_own_files(reduce, merge, tmp_path):
    small = reduce(BURIED_NEGATION, "small")
    large = shutil.copytree(small, tmp_path / "large")
    shutil.copy(large / "original.json", large / "case.json")
    merge("large")
    [home] = (tmp_path / "known/findings").iterdir()
    added = ["notes.txt", "repro.py", "repro.cpp", "case.json.data", "onnx/model.opt.onnx"]
    for name in [*added, "report.md"]:
        (home / name).write_text("mine")
    (small / "notes.txt").write_text("theirs")

    merge("small")
    assert read(home / "case.json") == read(small / "case.json")
    assert {(home / name).read_text() for name in [*added, "report.2.md"]} == {"mine"}
    assert (home / "notes.2.txt").read_text() == "theirs"
    assert (home / "report.md").read_text() == (small / "report.md").read_text()
    assert sorted(path.name for path in home.rglob("*.2.*")) == ["notes.2.txt", "report.2.md"]


def test_the_notes_of_a_finding_that_doesnt_stand_come_along(reduce, merge, tmp_path):
    for name in "abc":
        (reduce(NEGATION, name) / "notes.txt").write_text(name)
    for _ in range(2):
        merge("a", "b", "c")
    [home] = (tmp_path / "known/findings").iterdir()
    assert sorted(path.read_text() for path in home.glob("notes*")) == ["a", "b", "c"]


def test_a_linked_finding_is_copied(reduce, merge, tmp_path):
    record = reduce(NEGATION, "elsewhere") / "finding.json"
    before = record.read_bytes()
    (tmp_path / "picked").mkdir()
    (tmp_path / "picked/bug").symlink_to("../elsewhere")
    assert merge("picked") == [1]
    assert record.read_bytes() == before
    shutil.rmtree(tmp_path / "elsewhere")
    assert merge("known", out="again") == [1]


def test_a_findings_folder_and_a_campaigns_dont_mix(tgauge, reduce, merge):
    reduce(NEGATION, "a")
    reduce(NEGATION, "b")
    merge("a")
    assert "one finding's folder" in tgauge("merge", "a", "--out=b", status=2).stderr
    assert "outside it" in tgauge("merge", "a", "--out=a/inner", status=2).stderr
    flags = *FAULTY, "-o", "small.json", "--report=known"
    assert "campaign's folder" in tgauge("reduce", "c.json", *flags, status=2).stderr
