"""How soon a default campaign finds each planted fault: hunts.py KIND FOLDER [FAULT...].

`KINDS` has the file of each kind's faults. The compilers under them have bugs of their own,
so a finding only counts if it is gone once the fault is off.
"""

import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from running import PROGRAM

KINDS = {
    "dynamic": ("python", "faulty_runtime"),
    "torch": ("torch", "faulty_backend"),
    "held-out": ("torch", "faulty_backend_held_out"),
    "rare": ("python", "rare.adapter"),
}


def is_due_to_fault(case: str, target: str) -> bool:
    command = [str(PROGRAM), "check", case, "--target", target, "--json"]
    checked = subprocess.run(command, capture_output=True)
    return json.loads(checked.stdout)["verdict"] in ("pass", "undecided")


def hunt(fault: str, target: str, folder: Path) -> str:
    shutil.rmtree(folder, ignore_errors=True)
    start = time.monotonic()
    with subprocess.Popen(
        [
            PROGRAM,
            "fuzz",
            "--target",
            target,
            "--seed",
            "1",
            "--time",
            "60s",
            "--out",
            folder,
            "--json",
        ],
        env=os.environ | {"TGAUGE_FAULT": fault},
        stdout=subprocess.PIPE,
    ) as campaign:
        for line in map(json.loads, campaign.stdout or []):
            seconds = time.monotonic() - start
            if "nodes" in line and "case" in line and is_due_to_fault(line["case"], target):
                campaign.send_signal(signal.SIGINT)
                campaign.communicate()
                return f"{seconds:3.0f} s, reduced to {line['nodes']} nodes"
    return "not found"


def main(kind: str, folder: str, *faults: str) -> None:
    prefix, name = KINDS[kind]
    module = importlib.import_module(name)
    for fault in faults or module.FAULTS:
        found = hunt(fault, f"{prefix}:{module.__file__}", Path(folder) / fault)
        print(f"{fault:<36}{found}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
