"""The cluster driver, on clusters that are bound to 127.0.0.1."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import distributed
import psutil
import pytest
from program import PROGRAM, ROOT

DRIVER = PROGRAM.parent / "tgauge-cluster"

# Runs the script that follows it, and ends it before a socket reaches beyond this machine.
ONLY_LOOPBACK = """
import os, runpy, sys
def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        if arguments[1][0] != "127.0.0.1":
            print("refused:", event, arguments[1], file=sys.stderr, flush=True)
            os._exit(99)
sys.addaudithook(watch)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def guarded(script):
    return [sys.executable, "-c", ONLY_LOOPBACK, script]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture
def start(tmp_path):
    """Starts a process in the scratch folder, which ends with the test at the latest."""
    started = []

    def start_process(*words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(list(map(str, words)), cwd=tmp_path, **pipes, **options))
        return started[-1]

    yield start_process
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def drive(start):
    def start_driver(flags):
        words = [*guarded(DRIVER), "--out=merged", "--json", *flags.split()]
        return start(*words, start_new_session=True)

    return start_driver


def finish(driver, status):
    """The lines of its output, and its errors."""
    output, errors = driver.communicate(timeout=300)
    assert driver.returncode == status, errors
    return [json.loads(line) for line in output.splitlines()], errors


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name[0] != "."}


def test_four_shards_with_a_worker_killed_cover_the_cases_of_one_run(
    tgauge, start, drive, tmp_path
):
    flags = "--target loops --seed 5 --runs 400"
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, **local) as cluster:
        # These can't import the driver's package, just as those of a real cluster can't.
        command = [*guarded(f"{sys.prefix}/bin/dask"), "worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command += ["--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}/dask"]
        victim, _survivor = start(*command), start(*command)
        cluster.wait_for_workers(2, timeout=120)
        driver = drive(
            f"{flags} --shards 4 --slice 300ms --scheduler {cluster.scheduler_address} "
            "--save-cases sharded"
        )
        wait_for(lambda: list(tmp_path.glob("merged/shards/*/*.zip")))
        # `tgauge`, and its own worker.
        orphans = wait_for(lambda: len(found := descendants(victim)) == 2 and found)
        orphans[0].suspend()  # So that it can't just run out its slice.
        victim.kill()
        wait_for(lambda: all(map(is_gone, orphans)))
        (merged,), _ = finish(driver, 0)

    whole = tgauge("fuzz", *flags.split(), "--save-cases", "whole", "--json", status=0).lines[-1]
    assert merged["cases"] == 400
    assert (merged["verdicts"], merged["ops"]) == (whole["verdicts"], whole["ops"])
    assert contents(tmp_path / "sharded") == contents(tmp_path / "whole")


def test_ctrl_c_keeps_the_work_and_the_next_run_resumes(drive, tmp_path):
    driver = drive("--target loops --shards 2 --workers 2 --slice 1h --save-cases cases")
    wait_for(lambda: len(list(tmp_path.glob("cases/*.json"))) > 20)
    assert "another driver" in finish(drive("--target loops"), 2)[1]
    os.killpg(driver.pid, signal.SIGINT)
    (first,), _ = finish(driver, 0)
    assert first["cases"] == len(contents(tmp_path / "cases"))

    runs = max(stream["next_index"] for stream in first["streams"]) + 21
    (second,), _ = finish(drive(f"--target loops --runs {runs}"), 0)
    assert (second["seed"], second["cases"]) == (first["seed"], runs)
    assert "in 2 shards" in finish(drive("--target loops --shards 3"), 2)[1]


def test_a_finding_comes_back_and_stops_every_shard(tgauge, drive):
    target = "--target loops --fault sub-from-zero"
    lines, _ = finish(drive(f"{target} --seed 1 --shards 2 --workers 2 --stop-on-finding"), 1)
    assert [line["type"] for line in (lines[0], lines[-1])] == ["finding", "summary"]
    tgauge("check", lines[0]["case"], *target.split(), status=1)


def test_a_deleted_finding_stays_deleted_until_it_is_found_anew(drive, tmp_path):
    flags = "--target loops --fault sub-from-zero --ops Sub,Neg --seed 1 --shards 2 --workers 2"
    lines, _ = finish(drive(f"{flags} --runs 200"), 1)
    findings = tmp_path / "merged/findings"
    home = findings / lines[-1]["findings"][0]["id"]
    home.rename(findings / "renamed")
    assert finish(drive(f"{flags} --runs 200"), 1)[0][-1]["findings"] != []

    shutil.rmtree(findings)
    (summary,), _ = finish(drive(f"{flags} --runs 200"), 0)
    assert (summary["cases"], summary["findings"]) == (200, [])
    assert not home.exists()

    finish(drive(f"{flags} --runs 400"), 1)
    assert home.exists()


def test_a_sent_program_runs_in_a_scratch_folder_until_the_time_is_up(drive, program, tmp_path):
    target = program(f"#!/bin/sh\npwd >'{tmp_path}/where'\nexit 77\n", "tools/compiler")
    flags = f"--target {target} --send tools --ops Neg --shards 1 --time 2s"
    (summary,), errors = finish(drive(flags), 4)
    assert summary["verdicts"]["unsupported"] == summary["cases"] > 0
    assert "inconclusive" in errors
    assert (tmp_path / "where").read_text().endswith("/sent\n")


def test_earlier_passes_do_not_hide_a_compiler_that_has_died(tgauge, drive, program, tmp_path):
    negate = "from starter import main; main()"
    kit = ROOT / "examples/contest/kit"
    target = program(
        f"#!/bin/sh\n[ -e '{tmp_path}/dead' ] && exit 1\n"
        f"PYTHONPATH='{kit}' exec {sys.executable} -B -c '{negate}' \"$@\"\n"
    )
    flags = f"--target {target} --ops Neg --dtypes f32 --opset 18 --nodes 1 --seed 1"
    (tmp_path / "dead").touch()
    tgauge("fuzz", *flags.split(), "--runs", 3, "--out", "known", status=1)
    (tmp_path / "dead").unlink()
    for _ in range(2):  # The second has nothing left to do.
        finish(drive(f"{flags} --shards 1 --runs 6"), 0)
    (tmp_path / "dead").touch()
    (summary,), errors = finish(drive(f"{flags} --runs 8 --known known"), 4)
    assert summary["inconclusive"] == ["no case passed, of 2 that ran"]
    assert "inconclusive: no case passed" in errors


def test_a_dead_baseline_makes_the_cluster_inconclusive(drive, program):
    baseline = program("#!/bin/sh\nexit 1\n")
    flags = f"--target loops --baseline {baseline} --contract portable --seed 1 --runs 60"
    _, errors = finish(drive(f"{flags} --shards 2 --workers 1"), 4)
    assert "the baseline answered 0 of" in errors


def test_a_shard_that_is_always_lost_ends_the_campaign(drive, program, tmp_path):
    program(f"#!/bin/sh\necho >>'{tmp_path}/tries'\nkill -KILL $$\n", "doomed")
    _, errors = finish(drive("--target loops --shards 1 --retries 2 --tgauge ./doomed"), 3)
    assert "killed by signal 9" in errors
    assert (tmp_path / "tries").read_text().count("\n") == 3


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--target lops", "unknown target"),
        ("--target loops --shard 0/2", "--shard: the driver sets this"),
        ("--target loops --send ../elsewhere", "--send"),
        ("--target loops --send . --save-cases=cases", "thrown away"),
    ],
)
def test_bad_flags_are_named(drive, flags, complaint):
    assert complaint in finish(drive(flags), 2)[1]
