"""The rank for speed, from times that the tests write into the journal."""

import json

import pytest
from cases import case, node, tensor
from contests import by_name, needs_sandbox

pytestmark = needs_sandbox

# The inputs are positive, so a copy is the right answer.
COPY = 'cp "$2/input_0.pb" "$3/output_0.pb"'
OPS = ("Abs", "Relu")


@pytest.fixture
def ranks(tgauge, write, tmp_path):
    """Takes each compiler's least, median and most seconds on each op, or None to refuse it."""

    def judge(**times):
        for op in OPS:
            write(f"entries/a/{op}.json", case([tensor("x", [1, 2, 3, 4])], [node(op, ["x"], "y")]))
        for name, runs in times.items():
            refused = [op for op, seconds in zip(OPS, runs, strict=True) if seconds is None]
            script = "".join(f'grep -q {op} "$1" && exit 77\n' for op in refused) + COPY
            write(f"entries/{name}/compiler.json", {"run": ["sh", "run.sh"]})
            (tmp_path / f"entries/{name}/run.sh").write_text(script)
        words = ("judge", "entries", "--out", "out", "--seed", 1, "--json")
        tgauge(*words)

        # Each measured time is unique, and so leads from the leaderboard to its line.
        board = json.loads((tmp_path / "out/leaderboard.json").read_text())
        wanted = {
            result["run_seconds"]: times[name][position]
            for position, entry in enumerate(board["cases"])
            for name, result in entry["results"].items()
            if "run_seconds" in result
        }
        journal = tmp_path / "out/journal.jsonl"
        lines = [json.loads(line) for line in journal.read_text().splitlines()]
        for timing in (line["timing"] for line in lines if "timing" in line):
            timing["least"], timing["run"], timing["most"] = wanted[timing["run"]]
        journal.write_text("".join(json.dumps(line) + "\n" for line in lines))
        scores = by_name(tgauge(*words).lines[-1]["compilers"], "compiler")
        return {name: score["speed_rank"] for name, score in scores.items()}

    return judge


def steady(seconds):
    return (seconds, seconds, seconds)


def test_refusing_a_case_is_worse_than_the_slowest_answer(ranks):
    assert ranks(
        even=[steady(0.2), steady(0.2)],
        uneven=[steady(10), steady(0.1)],
        refuser=[None, steady(0.1)],
    ) == {"even": 1, "uneven": 2, "refuser": 3}


def test_times_that_noise_cannot_separate_share_a_rank(ranks):
    assert ranks(
        first=[(0.9, 1, 1.2)] * 2,
        overlapping=[(1.1, 1.3, 1.4)] * 2,
        slow=[steady(2)] * 2,
        by_a_hair=[steady(2.04)] * 2,
    ) == {"first": 1, "overlapping": 1, "slow": 3, "by_a_hair": 3}


def test_one_very_slow_run_buys_no_tie(ranks):
    assert ranks(fast=[steady(1)] * 2, erratic=[(2, 2, 19)] * 2) == {"fast": 1, "erratic": 2}
