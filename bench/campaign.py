"""Cases a CPU-second on each installed target, where the time goes, and what a second job gains.

usage: campaign.py FOLDER [TARGET...]

It needs two idle cores.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from running import PROGRAM, Run, tgauge

BUILT_IN = ["loops", "cpu", "cuda-sim", "cuda"]
OUTSIDE = ["onnxruntime", "openvino", "tvm", "iree", "xla", "inductor", "mlir"]
PHASES = ["generating", "targets", "comparing", "reducing"]
# With one job and with two. The built-in `cpu` finds nothing, and ONNX Runtime a lot.
SCALED = {"cpu": 2000, "onnxruntime": 16_000}


def campaign(folder: Path, target: str, *flags: object) -> Run:
    shutil.rmtree(folder / "out", ignore_errors=True)
    words = ["fuzz", "--target", target, "--seed", 1, "--nodes", 10, "--out", folder / "out"]
    return tgauge(*words, *flags, log=folder / "log.jsonl")


def is_installed(folder: Path, target: str) -> bool:
    """It also learns what the target supports, so that the timed campaigns needn't."""
    # A campaign of many cases learns everything, and this shard has just one of them.
    words = ["fuzz", "--target", target, "--runs=1000000", "--shard=0/1000000", "--seed=1"]
    return subprocess.run([str(PROGRAM), *words], cwd=folder, capture_output=True).returncode != 2


def print_throughput(target: str, run: Run) -> None:
    summary = run.last_line
    time = summary["time"]
    # One job keeps one core busy, so a phase has the same share of CPU time as of all time.
    cpu_per_second = run.cpu_seconds / summary["seconds"]
    working = sum(time[phase] for phase in PHASES)
    checking = summary["cases"] / (
        cpu_per_second * (summary["seconds"] - time["reducing"] - time["starting"])
    )
    in_all = summary["cases"] / run.cpu_seconds
    shares = "".join(f"{time[phase] / working:>12.0%}" for phase in PHASES)
    print(f"{target:<13}{checking:>10.1f}{in_all:>8.1f}{shares}  {summary['version']}", flush=True)


def main(folder_name: str, *chosen: str) -> None:
    folder = Path(folder_name).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    targets = [target for target in chosen or BUILT_IN + OUTSIDE if is_installed(folder, target)]

    print("ten-node cases a CPU-second: checking alone, and with starting and reducing")
    print(
        f"{'target':<13}{'checking':>10}{'in all':>8}" + "".join(f"{phase:>12}" for phase in PHASES)
    )
    single = {}
    for target in targets:
        length = ("--runs", SCALED[target]) if target in SCALED else ("--time", "20s")
        single[target] = campaign(folder, target, *length)
        print_throughput(target, single[target])
    for target in filter(SCALED.__contains__, targets):
        double = campaign(folder, target, "--runs", SCALED[target], "--jobs", 2)
        print(
            f"{target}: 2 jobs are {single[target].seconds / double.seconds:.2f} times as fast as 1"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
