"""The example contest, from its entries to what is published."""

import csv

import pytest
from browser import CHROMIUM, chromium
from contests import EXAMPLE, SANDBOX, by_name, needs_sandbox, points
from program import read, run

CONTEST = ("judge", EXAMPLE / "submissions", "--rules", EXAMPLE / "rules.json")
JUDGING = (*CONTEST, "--target", "loops", "--generate", 2, "--seed", 1, *SANDBOX)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.fixture(scope="module")
def lines(out):
    return run(*JUDGING, "--out", out, "--json", status=1).lines


@pytest.fixture(scope="module")
def cases(lines, out):
    return by_name(read(out / "leaderboard.json")["cases"], "case")


@pytest.mark.parametrize(
    ("author", "reason"),
    [
        ("divides-by-zero", "undefined on these inputs"),
        ("rounding-noise", "only 0 of its 1 output element decided"),
        ("wrong-claim", "expected outputs are wrong: y[1] is 2"),
        ("loose-contract", "its own contract is ignored"),
        ("huge-tensor", "use smaller dims"),
    ],
)
def test_a_case_that_proves_nothing_is_refused(lines, author, reason):
    line = by_name(lines[:-1], "author")[author]
    assert (line["admitted"], line["verdicts"]) == (False, {})
    assert reason in line["reason"]
    assert points(lines[-1])[author] == 0


def test_authors_get_the_same_answers_before_they_submit(lines):
    early = run(*CONTEST, "--admit-only", "--json", status=2).lines
    keys = ["author", "case", "admitted", "reason"]
    assert [[line[key] for key in keys] for line in early[:-1]] == [
        [line[key] for key in keys] for line in lines[:-1]
    ]
    own = run("judge", EXAMPLE / "submissions/careful", *CONTEST[2:], "--admit-only", status=0)
    assert "2 of 2 cases admitted" in own.stdout


@pytest.mark.parametrize(
    ("compiler", "verdict", "message"),
    [
        ("loops", "pass", ""),
        ("careful", "pass", ""),
        ("unfinished", "pass", ""),
        ("hasty", "mismatch", "[0] is -4"),
        ("never-ends", "timeout", "more than 1 s of CPU time"),
        ("hogs-memory", "crash", "more than 256 MiB of memory"),
        ("forks", "crash", "more than 16 processes"),
        ("floods", "crash", "printed more than 1 MiB"),
        ("spoils-inputs", "memory-error", "changed its input"),
        ("replays", "mismatch", "the contract permits only"),
    ],
)
def test_each_compiler_gets_its_verdict(cases, compiler, verdict, message):
    result = cases["careful/negative-division.json"]["results"][compiler]
    assert result["verdict"] == verdict
    assert message in result.get("message", "")
    assert result.get("inputs") == {"pass": None}.get(
        verdict, "fresh" if compiler == "replays" else "submitted"
    )
    assert ("run_seconds" in result) == (verdict == "pass")


@needs_sandbox
def test_a_compiler_does_not_even_see_its_own_authors_expected_outputs(cases):
    result = cases["snoops/square-root"]["results"]["snoops"]
    assert "no expected outputs in sight" in result["message"]


def test_copies_gain_nothing_and_are_marked(lines, cases):
    for name in ["copies/padded.json", "copies/renamed.json"]:
        assert cases[name]["same_as"] == "careful/negative-division.json"
    authors = by_name(lines[-1]["authors"], "author")
    broken = {
        author: [point["compiler"] for point in score["points"]]
        for author, score in authors.items()
    }
    assert broken["copies"] == broken["careful"]
    assert len(broken["copies"]) == len(set(broken["copies"])) == authors["copies"]["score"] == 8
    assert "unfinished" in broken["hasty"]
    assert "snoops" not in broken["snoops"]


def test_the_correct_compiler_wins_and_is_timed_in_two_steps(lines):
    compilers = by_name(lines[-1]["compilers"], "compiler")
    assert [name for name, score in compilers.items() if score["rank"] == 1] == ["careful"]
    for name in ["careful", "loops"]:
        assert compilers[name]["correctness"] == 1
        assert min(compilers[name]["compile_seconds"], compilers[name]["run_seconds"]) > 0
    assert compilers["unfinished"]["compile_seconds"] is None
    assert (compilers["forks"]["correctness"], compilers["forks"]["speed"]) == (0, None)


@needs_sandbox
def test_running_again_takes_every_result_from_the_journal(lines, out):
    journal = (out / "journal.jsonl").read_text()
    assert run(*JUDGING, "--out", out, "--jobs", 1, "--json", status=1).lines == lines
    assert (out / "journal.jsonl").read_text() == journal


def test_the_tables_agree_with_the_scores(lines, cases, out):
    def table(name):
        with (out / name).open(newline="") as file:
            return list(csv.DictReader(file))

    assert {row["author"]: float(row["score"]) for row in table("leaderboard.csv")} == points(
        lines[-1]
    )
    assert len(table("points.csv")) == sum(points(lines[-1]).values())
    assert all(
        read(out / row["evidence"])["contract"]["name"] == "portable@2"
        for row in table("points.csv")
    )
    assert [row["hasty"] for row in table("matrix.csv")] == [
        case["verdicts"].get("hasty", "") for case in cases.values()
    ]
    assert table("compilers.csv")[0]["compiler"] == "careful"


@pytest.mark.skipif(not CHROMIUM, reason="chromium isn't installed")
def test_the_page_shows_the_matrix_and_the_evidence(lines, cases, out, tmp_path):
    with chromium(tmp_path) as browser:
        browser.open(out / "leaderboard.html", width=400)
        admitted = [case for case in cases.values() if case["admitted"]]
        verdicts = [verdict for case in admitted for verdict in case["verdicts"].values()]
        assert browser.each(".matrix td", "[...e.classList].pop()") == verdicts
        assert len(browser.each(".points details")) == sum(points(lines[-1]).values())
        assert all(browser.each("a", "!!document.querySelector(e.hash)"))
        assert browser.evaluate("document.documentElement.scrollWidth") <= 400
