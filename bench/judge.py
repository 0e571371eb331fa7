"""What judging costs: many cases on built-in targets, and many entered compilers on many cases.

usage: judge.py FOLDER [SCALE]
"""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

from running import PROGRAM, Run, tgauge

CASES_PER_AUTHOR = 50
TARGETS = ["loops", "cpu", "cuda-sim"]
# It is right on the cases below, and so cheap that the judge's own cost is what shows.
COPIER = {"run": ["/bin/sh", "-c", 'exec cp "$2/input_0.pb" "$3/output_0.pb"', "sh"]}


def judge(folder: Path, *flags: object) -> Run:
    shutil.rmtree(folder / "out", ignore_errors=True)
    words = ["judge", folder / "entries", "--out", folder / "out", "--seed", 1, "--jobs", 2]
    return tgauge(*words, *flags, log=folder / "log.jsonl")


def case_path(folder: Path, index: int) -> Path:
    path = folder / "entries" / f"author-{index // CASES_PER_AUTHOR}" / f"{index}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def many_cases(folder: Path, count: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for index in range(count):
        words = ["gen", "--seed", index, "--nodes", 3, "-o", case_path(folder, index)]
        subprocess.run([str(PROGRAM), *map(str, words)], check=True, capture_output=True)
    run = judge(folder, "--target", *TARGETS)
    admitted = sum(author["admitted"] for author in run.last_line["authors"])
    print(f"{count} three-node cases, {admitted} admitted, on {', '.join(TARGETS)}:", end=" ")
    print(f"{run.seconds:.0f} s, {run.cpu_seconds:.0f} CPU-seconds", flush=True)


def many_compilers(folder: Path, compilers: int, cases: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    numbers = random.Random(1)
    for index in range(cases):
        values = [numbers.randrange(-99, 99) for _ in range(16)]
        subject = {
            "inputs": [{"name": "x", "dtype": "i32", "shape": [16], "values": values}],
            "nodes": [
                {"op": "Neg", "in": ["x"], "out": ["a"]},
                {"op": "Neg", "in": ["a"], "out": ["y"]},
            ],
            "outputs": ["y"],
        }
        case_path(folder, index).write_text(json.dumps({"format": 1} | subject))
    for index in range(compilers):
        home = folder / "entries" / f"compiler-{index}"
        home.mkdir()
        (home / "compiler.json").write_text(json.dumps(COPIER))
    run = judge(folder)
    passed = sum(compiler["passed"] for compiler in run.last_line["compilers"])
    print(f"{compilers} compilers on {cases} cases, {passed} passes: {run.seconds:.0f} s,", end=" ")
    print(
        f"{1000 * run.cpu_seconds / (compilers * cases):.1f} CPU-ms a pair, {run.peak_gib:.2f} GiB",
        flush=True,
    )


def main(folder: str, scale: str = "1") -> None:
    def scaled(count: int) -> int:
        return max(round(count * float(scale)), 1)

    many_cases(Path(folder), scaled(1000))
    for compilers, cases in [(20, 50), (80, 50), (80, 200)]:
        many_compilers(Path(folder), compilers, scaled(cases))


if __name__ == "__main__":
    main(*sys.argv[1:])
