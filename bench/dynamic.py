"""How soon a default campaign finds each fault of faulty_runtime.py: dynamic.py FOLDER [FAULT...].

ONNX Runtime has bugs of its own, so a finding only counts if it is gone once the fault is off.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import faulty_runtime
from running import PROGRAM

TARGET = ("--target", f"python:{faulty_runtime.__file__}")


def is_due_to_fault(case: str) -> bool:
    checked = subprocess.run([PROGRAM, "check", case, *TARGET, "--json"], capture_output=True)
    return json.loads(checked.stdout)["verdict"] in ("pass", "undecided")


def hunt(fault: str, folder: Path) -> str:
    shutil.rmtree(folder, ignore_errors=True)
    start = time.monotonic()
    with subprocess.Popen(
        [PROGRAM, "fuzz", *TARGET, "--seed", "1", "--time", "60s", "--out", folder, "--json"],
        env=os.environ | {"TGAUGE_FAULT": fault},
        stdout=subprocess.PIPE,
    ) as campaign:
        for line in map(json.loads, campaign.stdout or []):
            if "nodes" in line and "case" in line and is_due_to_fault(line["case"]):
                seconds = time.monotonic() - start
                campaign.send_signal(signal.SIGINT)
                campaign.communicate()
                return f"{seconds:3.0f} s, reduced to {line['nodes']} nodes"
    return "not found"


def main(folder: str, *faults: str) -> None:
    for fault in faults or faulty_runtime.FAULTS:
        print(f"{fault:<34}{hunt(fault, Path(folder) / fault)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
