"""Which faults of the built-in compiler a campaign on `cpu` finds, with and without feedback.

usage: feedback.py FOLDER [SECONDS [SEEDS]]
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from running import PROGRAM


def seconds_to_find(fault: dict[str, str], folder: Path, *flags: str) -> float | None:
    shutil.rmtree(folder, ignore_errors=True)
    words = ["fuzz", "--target=cpu", f"--fault={fault['name']}", f"--contract={fault['contract']}"]
    words += ["--stop-on-finding", "--no-reduce", "--json", f"--out={folder}", *flags]
    output = subprocess.run([PROGRAM, *words], capture_output=True).stdout
    summary = json.loads(output.splitlines()[-1])
    return float(summary["seconds"]) if summary["findings"] else None


def main(folder: str, seconds: str = "40", seeds: str = "2") -> None:
    listing = subprocess.check_output([PROGRAM, "list", "faults", "--json"]).splitlines()
    # Feedback is about the graph's rewrites. The other faults need steps, and show at once.
    faults = [
        row
        for row in map(json.loads, listing)
        if row["stage"] in ("simplified", "quantised") and not row["flags"]
    ]
    found = {"seeds alone": 0, "feedback": 0}
    for fault in faults:
        cells = []
        for method, flags in zip(found, ([], ["--feedback"]), strict=True):
            for seed in range(1, int(seeds) + 1):
                limits = (f"--seed={seed}", f"--time={seconds}s")
                taken = seconds_to_find(fault, Path(folder), *limits, *flags)
                found[method] += taken is not None
                cells.append("-" if taken is None else f"{taken:.1f}")
        print(f"{fault['name']:<30}" + "".join(f"{cell:>7}" for cell in cells), flush=True)
    for method, count in found.items():
        print(f"{method}: {count} of {len(faults) * int(seeds)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
