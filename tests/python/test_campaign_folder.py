"""A campaign's folder loses nothing, whatever happens to the campaign."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from cases import FAILING, FAULTY
from program import PROGRAM, read

KILLS = int(os.environ.get("TGAUGE_TEST_KILLS", "6"))
# Wrong or dead for each of several ops, so that findings keep coming.
MANY_BUGS = """
import os, onnx
from onnx.reference import ReferenceEvaluator

MAY_FORK = True

def run(model, inputs):
    model = onnx.load_from_string(model)
    ops = {node.op_type for node in model.graph.node}
    if "Floor" in ops:
        os.abort()
    for node in model.graph.node:
        node.op_type = {"Sin": "Cos", "Abs": "Neg", "Ceil": "Abs", "Max": "Min", "Sub": "Add"}.get(
            node.op_type, node.op_type
        )
    return ReferenceEvaluator(model).run(None, inputs)
"""
BUGGY_OPS = ("--ops", "Sin,Abs,Ceil,Floor,Max,Sub,Add,Mul,Neg,Transpose", "--dtypes", "f32")


def start(*words, cwd, **options):
    command = [PROGRAM, *map(str, words), "--json"]
    return subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True, **options)


def processes_in(folder):
    """Workers inherit their working folder, and nothing else runs in this one."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "cwd").readlink() == folder:
                found.append(entry.name)
        except OSError:
            continue
    return found


def wait_for_no_processes(folder):
    deadline = time.monotonic() + 10
    while processes_in(folder) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert processes_in(folder) == []


def assert_whole(folder):
    for home in folder.glob("findings/*"):
        names = {path.name for path in home.iterdir()}
        assert names - {"repro.py", "repro.sh"} == {
            "case.json",
            "original.json",
            "finding.json",
            "report.md",
            "onnx",
        }
        assert read(home / "finding.json")["nodes"] == len(read(home / "case.json")["nodes"])


def totals(tgauge, *folders, out="merged"):
    return tgauge("merge", *folders, "--out", out, "--json", status=0).lines[-1]


def counts(summary):
    return {finding["id"]: finding["count"] for finding in summary["findings"]}


def test_kills_lose_no_finding_and_count_no_case_twice(tgauge, adapter, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    target = ("--target", adapter(MANY_BUGS))
    campaign = ("fuzz", *target, *BUGGY_OPS, "--nodes", 3, "--seed", 1, "--jobs", 2, "--out", "out")
    moments, announced = random.Random(1), {}
    for kill in range(KILLS):
        with start(*campaign, cwd=tmp_path, stderr=subprocess.DEVNULL) as running:
            # Some die while they start, and the others some time after a finding.
            lines = [running.stdout.readline()] if kill % 3 else []
            time.sleep(moments.uniform(0, 3))
            running.kill()
            announced |= {line["id"]: line for line in map(json.loads, [*lines, *running.stdout])}
        assert running.returncode == -9
        wait_for_no_processes(tmp_path)
        assert_whole(tmp_path / "out")

    summary = tgauge(*campaign, "--runs", 10, "--json", status=1).lines[-1]
    assert announced
    assert list(tmp_path.glob("scratch/*/*")) == []
    assert set(announced) <= set(counts(summary))
    for finding in announced.values():
        [replayed] = tgauge("check", finding["case"], *target, "--json", status=1).lines
        assert replayed["verdict"] == finding["verdict"]
    whole = totals(tgauge, "out")
    failures = whole["cases"] - whole["verdicts"]["pass"] - whole["verdicts"].get("undecided", 0)
    assert sum(counts(whole).values()) >= failures
    with closing(sqlite3.connect(tmp_path / "out" / "campaign.db")) as database:
        [(next_index, unfinished)] = database.execute("SELECT next_index, unfinished FROM streams")
        [(sighted,)] = database.execute("SELECT sum(count) FROM sightings")
    assert whole["cases"] == int(next_index) - len(json.loads(unfinished))
    assert sighted == failures


def test_a_second_campaign_is_kept_out_while_readers_are_not(tgauge, tmp_path):
    with start(*FAILING, "--out", "out", cwd=tmp_path) as running:
        try:
            first = json.loads(running.stdout.readline())
            for words in [(*FAILING, "--runs", 1), ("merge", "out")]:
                assert "another campaign" in tgauge(*words, "--out", "out", status=2).stderr
            assert first["id"] in counts(totals(tgauge, "out"))
        finally:
            running.kill()


def test_two_campaigns_without_a_folder_get_one_each(tgauge, tmp_path):
    with start(*FAILING, cwd=tmp_path) as running:
        try:
            first = json.loads(running.stdout.readline())
            second = tgauge(*FAILING, "--stop-on-finding", "--json", status=1).lines[0]
        finally:
            running.kill()
    assert first["case"].startswith("tgauge-out/seed-1/")
    assert second["case"].startswith("tgauge-out/seed-1-2/")


def test_a_write_that_fails_announces_nothing_and_is_made_up_for(tgauge, tmp_path):
    tgauge(*FAILING, "--until", 1, "--out", "out", status=0)

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    flags = ("--until", 80, "--out", "out")
    with start(*FAILING, *flags, cwd=tmp_path, preexec_fn=cap, stderr=subprocess.PIPE) as running:
        printed, complaint = running.communicate()
    assert (running.returncode, printed) == (2, "")
    assert "make room" in complaint
    tgauge(*FAILING, *flags, status=1)
    whole = tgauge(*FAILING, "--runs", 80, "--json", status=1).lines[-1]
    assert counts(totals(tgauge, "out")) == counts(whole)


def can_mount():
    command = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt"]
    return shutil.which("unshare") and subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.skipif(not can_mount(), reason="it needs a private mount")
@pytest.mark.parametrize("kib", [24, 64, 84, 120, 160])
def test_a_full_disk_leaves_only_whole_findings(tgauge, tmp_path, kib):
    campaign = (*FAILING, "--no-reduce", "--until", 200)
    (tmp_path / "small").mkdir()
    script = f'mount -t tmpfs -o size={kib}k none small; "$@"; echo $? >status; cp -r small/out .'
    words = [PROGRAM, *map(str, campaign), "--out", "small/out", "--json"]
    result = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *words],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (tmp_path / "status").read_text() == "2\n"
    assert "make room" in result.stderr
    assert_whole(tmp_path / "out")
    announced = {json.loads(line)["id"] for line in result.stdout.splitlines()}
    assert announced == {home.name for home in tmp_path.glob("out/findings/*")}

    resumed = tgauge(*campaign, "--out", "out", "--json", status=1).lines[-1]
    whole = tgauge(*campaign, "--json", status=1).lines[-1]
    assert resumed["total_cases"] == 200
    assert sum(counts(resumed).values()) == sum(counts(whole).values())


def test_a_resumed_campaign_says_which_findings_stand(tgauge, adapter):
    campaign = (
        "fuzz",
        "--ops",
        "Sin",
        "--dtypes",
        "f32",
        "--mode",
        "ordinary",
        "--nodes",
        1,
        "--seed",
        1,
        "--out",
        "out",
    )
    target = ("--target", adapter(MANY_BUGS), "--until", 5, "--json")
    [first] = tgauge(*campaign, *target, status=1).lines[-1]["findings"]
    [again] = tgauge(*campaign, *target, status=1).lines
    assert (again["cases"], again["total_cases"]) == (0, 5)
    assert again["findings"] == [first | {"earlier": True}]
    assert "no case ran" in tgauge(*campaign, *target, "--known", "out", status=4).stderr

    adapter(MANY_BUGS.replace('"Cos"', '"Sin"'))
    [mended] = tgauge(*campaign, *target[:2], "--runs", 1, "--json", status=0).lines
    assert mended["findings"] == []
    assert [fixed["id"] for fixed in mended["fixed"]] == [first["id"]]


def test_a_folder_holds_a_bounded_number_of_findings(tgauge, tmp_path):
    campaign = (*FAILING, "--no-reduce", "--max-findings", 2, "--out", "out")
    assert "raise --max-findings" in tgauge(*campaign, status=1).stdout
    assert len(list(tmp_path.glob("out/findings/*"))) == 2
    assert tgauge(*campaign, "--json", status=1).lines[-1]["cases"] == 0


def test_a_later_format_is_refused_and_left_alone(tgauge, tmp_path):
    tgauge(*FAILING, "--runs", 1, "--out", "out")
    with closing(sqlite3.connect(tmp_path / "out" / "campaign.db")) as database:
        database.execute("PRAGMA user_version = 99")
    before = (tmp_path / "out" / "campaign.db").read_bytes()
    for words in [(*FAILING, "--runs", 1, "--out", "out"), ("merge", "out", "--out", "new")]:
        assert "newer Tensorgauge" in tgauge(*words, status=2).stderr
    assert (tmp_path / "out" / "campaign.db").read_bytes() == before
    assert not (tmp_path / "new").exists()


def test_merged_shards_equal_one_campaign_however_often_they_are_merged(tgauge, tmp_path):
    whole = tgauge(*FAILING, "--runs", 150, "--json", status=1).lines[-1]
    shards = [f"shard-{index}" for index in range(3)]
    for runs in (50, 100):
        for index, shard in enumerate(shards):
            tgauge(*FAILING, "--runs", runs, "--shard", f"{index}/3", "--out", shard)
        merged = totals(tgauge, *shards)
    assert totals(tgauge, *reversed(shards), "merged") == merged
    for key in ("cases", "verdicts", "ops", "dtypes", "elements"):
        assert merged[key] == whole[key]
    assert sorted(counts(merged).values()) == sorted(counts(whole).values())
    assert_whole(tmp_path / "merged")
    for finding in merged["findings"]:
        tgauge("check", finding["case"], *FAULTY, status=1)
    resumed = tgauge(*FAILING, "--runs", 3, "--shard", "2/3", "--out", "merged", "--json").lines[-1]
    assert (resumed["first_index"], resumed["total_cases"]) == (150, 51)


def test_merge_refuses_what_is_no_campaign(tgauge, tmp_path):
    tgauge(*FAILING, "--runs", 40, "--out", "all/one", status=1)
    (tmp_path / "empty").mkdir()
    for source, complaint in [("gone", "no folder"), ("empty", "no campaign"), ("all", "all/one")]:
        assert complaint in tgauge("merge", "all/one", source, "--out", "out", status=2).stderr
    record = next(tmp_path.glob("all/one/findings/*/finding.json"))
    record.write_text(json.dumps(read(record) | {"id": "../../away"}))
    assert "small letters" in tgauge("merge", "all/one", "--out", "out", status=2).stderr
    assert not (tmp_path / "out").exists()


ONE_SINE = ("--ops", "Sin", "--dtypes", "f32", "--mode", "ordinary", "--nodes", 1)
# The bug is mended for the smallest tensors only.
HALF_MENDED = MANY_BUGS.replace(
    "    for node in model.graph.node:",
    "    for node in model.graph.node if max(x.size for x in inputs.values()) > 3 else []:",
)


def test_a_case_that_passes_by_now_gives_way_in_a_merge(tgauge, adapter):
    campaign = ("fuzz", "--target", adapter(MANY_BUGS), *ONE_SINE, "--runs", 4)
    tgauge(*campaign, "--seed", 1, "--out", "known", status=1)
    adapter(HALF_MENDED)
    tgauge(*campaign, "--seed", 2, "--known", "known", "--out", "tonight", status=1)
    [finding] = totals(tgauge, "tonight", out="known")["findings"]
    tgauge("check", finding["case"], *campaign[1:3], status=1)
    known = tgauge(*campaign, "--seed", 3, "--known", "known", "--json").lines[-1]["findings"]
    assert [finding["known"] for finding in known] == [True]


def test_an_announced_case_fails_though_an_earlier_run_left_a_smaller_one(tgauge, adapter):
    campaign = ("fuzz", "--target", adapter(MANY_BUGS), *ONE_SINE, "--seed", 1, "--json")
    tgauge(*campaign, "--runs", 6, status=1)
    adapter(HALF_MENDED)
    finding = tgauge(*campaign, "--runs", 3, status=1).lines[0]
    tgauge("check", finding["case"], *campaign[1:3], status=1)
    assert totals(tgauge, "tgauge-out/seed-1")["cases"] == 6


def test_each_version_of_a_target_is_counted_apart(tgauge, adapter):
    campaign = ("fuzz", "--target", "python:adapter.py", *ONE_SINE, "--seed", 1, "--out", "out")
    adapter(MANY_BUGS + "VERSION = '1'")
    tgauge(*campaign, "--runs", 2, status=1)
    adapter(MANY_BUGS.replace('"Cos"', '"Sin"') + "VERSION = '2'")
    tgauge(*campaign, "--runs", 3, status=0)
    whole = totals(tgauge, "out")
    assert whole["cases"] == 5
    assert [(one["version"], one["verdicts"]) for one in whole["targets"]] == [
        ("1", {"mismatch": 2}),
        ("2", {"pass": 3}),
    ]
    assert [finding["fixed"] for finding in whole["findings"]] == [True]


def test_runs_count_from_where_the_other_jobs_had_got_to(tgauge, tmp_path):
    campaign = ("fuzz", "--target", "loops", "--seed", 1, "--out", "out", "--json")
    tgauge(*campaign, "--runs", 30, status=0)
    with closing(sqlite3.connect(tmp_path / "out" / "campaign.db")) as database, database:
        database.execute("UPDATE streams SET unfinished = '[2]'")
    [summary] = tgauge(*campaign, "--runs", 5, "--save-cases", "all", status=0).lines
    assert summary["first_index"] == 2
    assert sorted(int(path.stem) for path in tmp_path.glob("all/*")) == [2, 30, 31, 32, 33]


def stalling(bugs, above=5):
    """While there is a file "slow", it is slow `above` so many nodes, and makes a file "busy"."""
    return bugs.replace(
        "    ops = ",
        f"    if len(model.graph.node) > {above} and os.path.exists('slow'):\n"
        "        open('busy', 'w').close()\n"
        "        __import__('time').sleep(0.5)\n"
        "    ops = ",
    )


def signal_when(condition, running, pids):
    while not condition():
        assert running.poll() is None
        time.sleep(0.01)
    for pid in pids():
        os.kill(int(pid), signal.SIGTERM)
    return json.loads(running.stdout.readlines()[-1])


def test_a_signal_to_all_processes_is_no_crash(adapter, tmp_path):
    (tmp_path / "slow").touch()
    campaign = ("fuzz", "--target", adapter(stalling(MANY_BUGS)), "--ops", "Neg", "--nodes", 8)
    with start(*campaign, "--dtypes", "f32", cwd=tmp_path) as running:
        summary = signal_when(
            (tmp_path / "busy").exists,
            running,
            lambda: sorted(processes_in(tmp_path), key=int, reverse=True),
        )
    assert summary["findings"] == []


def test_a_reduction_that_was_cut_short_is_no_news_and_is_finished_later(tgauge, adapter, tmp_path):
    slow = adapter(stalling(MANY_BUGS, above=0))
    target = ("--target", slow, "--dtypes", "f32", "--mode", "ordinary")
    campaign = ("fuzz", *target, "--ops", "Sin,Add,Neg", "--nodes", 30, "--seed", 1, "--until", 1)
    tgauge(*campaign, "--out", "known", status=1)
    (tmp_path / "slow").touch()
    with start(*campaign, "--known", "known", "--out", "out", cwd=tmp_path) as running:
        summary = signal_when(
            lambda: list(tmp_path.glob("out/unreduced/*")), running, lambda: [running.pid]
        )
    [partial] = summary["findings"]
    assert (partial["partial"], partial["known"], running.returncode) == (True, True, 4)

    (tmp_path / "slow").unlink()
    [finished] = tgauge(*campaign, "--out", "out", "--json", status=1).lines[-1]["findings"]
    assert (finished["id"], finished["partial"], finished["nodes"]) == (partial["id"], False, 1)
