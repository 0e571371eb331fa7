"""Scoring, resuming and publishing."""

import csv
import json
import shutil
import subprocess
import time

import pytest
from browser import CHROMIUM, chromium
from cases import FAULTY, case, node, tensor
from contests import DIVISION, EXAMPLE, KIT, NEGATION, SANDBOX, ZERO_MINUS, by_name, enter, points
from program import PROGRAM, ROOT, read

# The same bug as ZERO_MINUS shows, behind another node.
LONGER = ZERO_MINUS | {"nodes": [node("Abs", ["x"], "a"), node("Sub", ["zero", "a"], "y")]}
FLAKY = """
import itertools, time
runs = itertools.count()
def run(model, inputs):
    if next(runs) == 0:
        {failure}
    return [-x for x in inputs.values()]
"""


@pytest.fixture
def judge(tgauge, write):
    def scores(*flags, rules=None, out="out", status=1):
        write("rules.json", KIT | (rules or {}))
        words = ["judge", "entries", "--rules", "rules.json", "--out", out, "--json", *SANDBOX]
        return tgauge(*words, *flags, status=status).lines[-1]

    return scores


def test_causes_are_scored_once_and_can_be_regrouped(judge, write, tmp_path):
    shutil.copytree(EXAMPLE / "submissions/hasty", tmp_path / "entries/hasty")
    for name, subject in {"a/1": ZERO_MINUS, "a/2": LONGER, "b/1": LONGER, "b/2": DIVISION}.items():
        write(f"entries/{name}.json", subject)
    allowed = {"allowed": read(EXAMPLE / "rules.json")["allowed"]}
    assert points(judge(rules=allowed)) == {"a": 1, "b": 1, "hasty": 0}

    def by_cause(*groups):
        return judge(rules=allowed | {"scoring": {"by": "cause", "groups": groups}})

    scores = by_cause()
    assert points(scores) == {"b": 2, "a": 1, "hasty": 0}
    evidence = scores["authors"][0]["points"]
    assert [len(read(tmp_path / "out" / point["reduced"])["nodes"]) for point in evidence] == [1, 1]
    journal = (tmp_path / "out/journal.jsonl").read_text()
    assert (
        points(by_cause({"name": "one", "causes": [point["cause"] for point in evidence]}))["b"]
        == 1
    )
    assert points(by_cause({"name": "apart", "compiler": "hasty", "cases": ["a/2.json"]}))["a"] == 2
    assert (tmp_path / "out/journal.jsonl").read_text() == journal


@pytest.mark.parametrize(("copies", "a", "b"), [("count", 1, 1), ("share", 0.5, 1), ("void", 0, 1)])
def test_a_case_of_two_authors_is_worth_what_the_rules_say(judge, write, copies, a, b):
    for name, subject in {"a/1": ZERO_MINUS, "b/1": ZERO_MINUS, "b/2": LONGER}.items():
        write(f"entries/{name}.json", subject)
    assert points(judge(*FAULTY, rules={"scoring": {"copies": copies}})) == {"a": a, "b": b}


def test_many_cases_of_one_author_weigh_as_much_as_one(judge, write):
    write("entries/a/1.json", NEGATION)
    for size in range(1, 6):
        write(f"entries/b/{size}.json", ZERO_MINUS | {"inputs": [tensor("x", [1] * size)]})
    [compiler] = judge(*FAULTY)["compilers"]
    assert (compiler["correctness"], compiler["passed"], compiler["failed"], compiler["timed"]) == (
        0.5,
        1,
        5,
        1,
    )


@pytest.mark.parametrize(("flaky", "score"), [("count", 1), ("ignore", 0)])
def test_a_flaky_failure_is_marked(judge, write, adapter, tmp_path, flaky, score):
    write("entries/a/1.json", NEGATION)
    target = adapter(FLAKY.format(failure="return list(inputs.values())"))
    scores = judge("--target", target, rules={"scoring": {"flaky": flaky}}, status=score)
    assert (points(scores), scores["compilers"][0]["flaky"]) == ({"a": score}, 1)
    assert read(tmp_path / "out/leaderboard.json")["cases"][0]["flaky"] == [target]


def test_a_timeout_that_does_not_come_again_is_no_point(judge, write, adapter):
    write("entries/a/1.json", NEGATION)
    once = (
        "if not __import__('os').path.exists('slept'): open('slept', 'w').close(); time.sleep(30)"
    )
    scores = judge("--target", adapter(FLAKY.format(failure=once)), "--timeout", "2s", status=0)
    assert (points(scores), scores["compilers"][0]["flaky"]) == ({"a": 0}, 1)


def test_an_answer_that_is_cached_by_the_model_fails(judge, write, adapter):
    write("entries/a/1.json", NEGATION)
    target = adapter(
        "def compile(model):\n"
        "    seen = {}\n"
        "    return lambda inputs: seen.setdefault(0, [-x for x in inputs.values()])"
    )
    [point] = judge("--target", target)["authors"][0]["points"]
    assert (point["verdict"], point["inputs"], point["flaky"]) == ("mismatch", "fresh", False)


def test_a_case_with_one_answer_is_checked_but_not_timed(judge, write):
    write("entries/a/1.json", case([tensor("x", [1, 2], "i32")], [node("Sub", ["x", "x"], "y")]))
    write("entries/a/2.json", case([], [node("Neg", ["c"], "y")], constants=[tensor("c", [1])]))
    [compiler] = judge("--target", "loops", status=0)["compilers"]
    assert (compiler["passed"], compiler["timed"]) == (2, 0)


def test_the_slower_compiler_has_the_lower_speed_and_compiling_is_apart(judge, write, tmp_path):
    write("entries/a/1.json", NEGATION)
    enter(tmp_path, "slow-compile", compile="sleep 1; true")
    enter(tmp_path, "slow-run", "time.sleep(1); main()")
    compilers = by_name(judge(rules={"fresh_inputs": 2}, status=0)["compilers"], "compiler")
    assert compilers["slow-compile"]["compile_seconds"] >= 1
    assert compilers["slow-run"]["run_seconds"] >= 1
    assert compilers["slow-compile"]["rank"] == compilers["slow-run"]["rank"] == 1
    assert compilers["slow-compile"]["speed"] == 1 > compilers["slow-run"]["speed"]


def test_a_schedule_survives_the_change_of_names(judge, tgauge, write, tmp_path):
    subject = read(ROOT / "tests/faults/dropped-tile-tail.json")
    write("entries/a/1.json", subject)
    target = ("--target", "loops", "--fault", "dropped-tile-tail")
    [point] = judge(*target)["authors"][0]["points"]
    tgauge("check", tmp_path / "out" / point["evidence"], *target, status=1)
    judge(*target, rules={"entries": {"schedules": False}}, status=0)


def test_an_interrupted_contest_resumes_to_the_same_scores(judge, write, tmp_path):
    write("entries/a/1.json", ZERO_MINUS)
    flags = (*FAULTY, "--generate", "60", "--jobs", "2")
    rules = {"allowed": {"ops": ["Sub", "Neg", "Abs"]}}
    write("rules.json", KIT | rules)
    command = [
        PROGRAM,
        "judge",
        "entries",
        "--rules",
        "rules.json",
        "--out",
        "out",
        "--json",
        *flags,
        *SANDBOX,
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.kill()
    journal = tmp_path / "out/journal.jsonl"
    first, *earlier, _ = journal.read_text().split("\n")
    with journal.open("a") as file:
        file.write('{"key": "cut sh')

    def correctness(out, *seed):
        judge(*flags, *seed, rules=rules, out=out)
        board = read(tmp_path / out / "leaderboard.json")
        return board["compilers"][0]["correctness"], [case["verdicts"] for case in board["cases"]]

    assert correctness("out") == correctness("whole", "--seed", json.loads(first)["seed"])
    assert earlier and journal.read_text().splitlines()[1 : 1 + len(earlier)] == earlier


def test_a_run_that_an_interruption_ends_is_no_failure(judge, write, tmp_path):
    write("entries/a/1.json", NEGATION)
    write("rules.json", KIT)
    enter(tmp_path, "b", "time.sleep(1); main()")
    words = ["judge", "entries", "--rules", "rules.json", "--out", "out", *SANDBOX]
    with subprocess.Popen([PROGRAM, *words], cwd=tmp_path, stderr=subprocess.PIPE) as running:
        running.stderr.readline()
        time.sleep(0.5)
        running.terminate()
        running.communicate()
    assert running.returncode == 4
    assert not (tmp_path / "out/leaderboard.html").exists()
    assert points(judge(status=0)) == {"a": 0}


def test_answering_only_some_cases_gets_no_rank_for_speed(judge, write, tmp_path):
    for name, subject in {"a/1": NEGATION, "a/2": ZERO_MINUS, "a/3": LONGER}.items():
        write(f"entries/{name}.json", subject)
    enter(tmp_path, "picky", "sys.exit(77) if b'Sub' in open(sys.argv[1], 'rb').read() else main()")
    enter(tmp_path, "unbuilt", build="false")
    compilers = by_name(judge()["compilers"], "compiler")
    assert [compilers["picky"][key] for key in ("rank", "timed", "speed_rank")] == [1, 1, None]
    assert compilers["unbuilt"]["rank"] is None


def test_a_compiler_that_was_not_judged_makes_the_contest_inconclusive(judge, write, tmp_path):
    write("entries/a/1.json", NEGATION)
    enter(tmp_path, "unbuilt", build="false")
    compilers = by_name(judge("--target", "loops", status=4)["compilers"], "compiler")
    assert [compilers[name]["passed"] for name in ("loops", "unbuilt")] == [1, 0]


def test_failing_ones_own_case_costs_no_score_but_is_a_failure(judge, write, tmp_path):
    write("entries/a/1.json", NEGATION)
    write("entries/b/1.json", ZERO_MINUS)
    enter(tmp_path, "b", "sys.exit(77) if b'Sub' in open(sys.argv[1], 'rb').read() else main()")
    assert judge(status=1)["compilers"][0]["correctness"] == 1


def test_names_stay_text(judge, write, tmp_path):
    names = ["=1+1", '<img src=x onerror="alert(1)">', 'a,"b"\n@c', "loops", "\x1b[31m"]
    for name in names:
        write(f"entries/{name}/1.json", ZERO_MINUS)
    for name in names[:2] + names[3:4]:
        enter(tmp_path, name, "sys.exit('</pre><script>alert(1)</script>')")
    scores = judge(*FAULTY)
    assert set(points(scores)) == set(names)
    assert {"loops", "loops/compiler"} < set(by_name(scores["compilers"], "compiler"))
    for path in tmp_path.glob("out/*.csv"):
        with path.open(newline="") as file:
            rows = list(csv.reader(file))
        assert len({len(row) for row in rows}) == 1
        cells = {cell for row in rows for cell in row}
        assert "'=1+1" in cells
        assert not any(
            cell.startswith(("=", "+", "-", "@")) or not cell.isprintable() for cell in cells
        )
    if CHROMIUM:
        with chromium(tmp_path / "profile") as browser:
            browser.open(tmp_path / "out/leaderboard.html")
            assert browser.each("img, script") == []
            assert names[1] in browser.each("td")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--target", "loops"], "--out"),
        (["--out", "out"], "no compiler"),
        (["--target", "loops", "--out", "entries/results"], "among the submissions"),
        (["--target", "cpuu", "--out", "out"], "unknown target"),
        (["--fault", "sub-from-zero", "--out", "out"], "add one"),
    ],
)
def test_bad_usage_is_explained(tgauge, write, flags, complaint):
    write("entries/a/1.json", NEGATION)
    assert complaint in tgauge("judge", "entries", *flags, status=2).stderr
