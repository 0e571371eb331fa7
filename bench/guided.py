"""Compares guided with seeded fuzzing: lines of lowering/ reached, and the time to each fault.

usage: guided.py [--seed=N] [--scale=X] [--fault=NAME] [--only=coverage|faults]

Both programs are built without sanitizers, from the same instrumented objects of lowering/. Time is
CPU time, that of workers included, so a busy machine changes little.
"""

import argparse
import json
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from running import PROGRAM

SEEDED = PROGRAM.parent / "measured-seeded/tgauge"
GUIDED = PROGRAM.with_name("measured-guided")
METHODS = ("seeded", "guided", "guided from seeds")
COVERAGE_SECONDS = 20
HUNT_SECONDS = 5
SEED_CASES = 300


@dataclass(frozen=True)
class Task:
    target: str
    contract: str
    fault: str = ""


@dataclass(frozen=True)
class Result:
    found: bool
    cpu_seconds: float
    cases: int


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in " ".join(lists).split())


def command_for(method: str, task: Task, seed: int, folder: Path) -> list[object]:
    if method == "seeded":
        return [
            *(SEEDED, "fuzz", "--target", task.target, "--contract", task.contract, "--seed", seed),
            *(["--fault", task.fault] if task.fault else []),
            *("--stop-on-finding", "--no-reduce", "--json", "--out", folder / "campaign"),
        ]
    corpus = folder / "corpus"
    corpus.mkdir()
    if method == "guided from seeds":
        steps = "--gpu-steps" if task.target == "cuda-sim" else "--steps"
        gen = ["gen", steps, "--contract", task.contract, f"--seed={seed}", f"--count={SEED_CASES}"]
        subprocess.check_output([PROGRAM, *gen, "-o", corpus / "{}.choices"])
    only = f"--fault={task.fault}" if task.fault else f"--contract={task.contract}"
    return [
        *(GUIDED, only, *([] if task.fault else [f"--target={task.target}"]), f"-seed={seed}"),
        *("-max_len=8192", "-len_control=0", "-entropic_scale_per_exec_time=1"),
        *("-print_final_stats=1", f"-artifact_prefix={folder}/", corpus),
    ]


def run(method: str, task: Task, seed: int, budget: float, folder: Path) -> Result:
    """Until a finding, or until the budget is spent. Leaves its line counts in `folder`."""
    command = [str(word) for word in command_for(method, task, seed, folder)]
    environment = {**os.environ, "LLVM_PROFILE_FILE": str(folder / "%p%c.profraw")}
    log, spent = folder / "log", 0.0
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        while not (ending := os.wait4(process.pid, os.WNOHANG))[0]:
            if spent < budget and (spent := cpu_seconds(process.pid)) >= budget:
                os.kill(process.pid, signal.SIGINT)
            time.sleep(0.02)
    process.returncode = os.waitstatus_to_exitcode(ending[1])
    spent = max(spent, ending[2].ru_utime + ending[2].ru_stime)
    text = log.read_text(errors="replace")
    counts = re.findall(r'(?:number_of_executed_units:|"cases":) *(\d+)', text)
    found = process.returncode == 1 if method == "seeded" else "\nfound: " in text
    if not counts or (spent < budget and not found):
        raise SystemExit(f"{' '.join(command)} ended with {process.returncode}:\n{text[-2000:]}")
    return Result(found and spent <= budget, spent, int(counts[-1]))


def covered_lines(folder: Path) -> dict[tuple[str, str], bool]:
    """Whether each line of lowering/ ran, by file and number, going by the counts in `folder`."""
    merged = folder / "counts"
    subprocess.check_call(["llvm-profdata-22", "merge", "-o", merged, *folder.rglob("*.profraw")])
    export = ["llvm-cov-22", "export", "--format=lcov", f"--instr-profile={merged}", str(GUIDED)]
    lines = {}
    for record in subprocess.check_output(export, text=True).split("SF:")[1:]:
        if file := re.match(r".*/lowering/(.*)", record):
            for number, count in re.findall(r"^DA:(\d+),(\d+)", record, re.MULTILINE):
                lines[file[1], number] = count != "0"
    return lines


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:<30}" + "".join(f"{cell:>20}" for cell in cells), flush=True)


def compare_coverage(seed: int, budget: float) -> None:
    tasks = [Task("loops", "cpu"), Task("cuda-sim", "cuda")]
    print(f"lines of lowering/ after {budget:g} CPU-seconds on each of loops and cuda-sim")
    reached, results = [], []
    for method in METHODS:
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in tasks]
            runs = [run(method, t, seed, budget, f) for t, f in zip(tasks, folders, strict=True)]
            if any(one.found for one in runs):
                raise SystemExit(f"{method} fuzzing found a real fault; rerun it with seed {seed}")
            results.append(runs)
            reached.append(covered_lines(Path(scratch)))

    print_row("", list(METHODS))
    for position, task in enumerate(tasks):
        print_row(f"inputs on {task.target}", [str(runs[position].cases) for runs in results])
    parts = sorted({file.split("/")[0] + "/" for file, _ in reached[0] if "/" in file})
    for part in [*parts, ""]:
        lines = [line for line in reached[0] if line[0].startswith(part)]
        shares = [statistics.mean(covered[line] for line in lines) for covered in reached]
        print_row(f"{part or 'all'} ({len(lines)} lines)", [f"{share:.1%}" for share in shares])
    beyond = [sum(ran[line] and not reached[0][line] for line in ran) for ran in reached]
    print_row("lines that seeded missed", [str(count) for count in beyond])


def compare_hunts(seed: int, budget: float, only: str | None) -> None:
    listing = subprocess.check_output([PROGRAM, "list", "faults", "--json"]).splitlines()
    rows = [row for row in map(json.loads, listing) if not row["flags"]]
    faults = [row for row in rows if only in (None, row["name"])]
    if not faults:
        raise SystemExit(f"unknown fault {only}; `tgauge list faults` names them")
    print(f"CPU-seconds to each planted fault (inputs), within {budget:g}")
    print_row("", list(METHODS))
    rows = []
    for fault in faults:
        row = []
        for method in METHODS:
            with tempfile.TemporaryDirectory() as scratch:
                task = Task(fault["target"], fault["contract"], fault["name"])
                row.append(run(method, task, seed, budget, Path(scratch)))
        cells = [f"{hunt.cpu_seconds:.2f} ({hunt.cases})" if hunt.found else "-" for hunt in row]
        print_row(fault["name"], cells)
        rows.append(row)
    columns = list(zip(*rows, strict=True))
    print_row(f"found, of {len(rows)}", [str(sum(h.found for h in hunts)) for hunts in columns])
    medians = [statistics.median(hunt.cpu_seconds for hunt in hunts) for hunts in columns]
    print_row("median", [f"{median:.2f}" if median < budget else "-" for median in medians])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--fault")
    parser.add_argument("--only", choices=["coverage", "faults"])
    flags = parser.parse_args()
    if flags.only != "faults" and not flags.fault:
        compare_coverage(flags.seed, COVERAGE_SECONDS * flags.scale)
    if flags.only != "coverage":
        compare_hunts(flags.seed, HUNT_SECONDS * flags.scale, flags.fault)


if __name__ == "__main__":
    main()
