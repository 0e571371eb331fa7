"""Runs the program under test, and measures it."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROGRAM = Path(os.environ.get("TGAUGE", Path(__file__).parents[1] / "build" / "tgauge"))


@dataclass(frozen=True)
class Run:
    last_line: dict[str, Any]
    seconds: float
    # These two count the workers as well.
    cpu_seconds: float
    peak_gib: float


def resident_bytes(pid: int) -> int:
    """Of a process and its descendants."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    children = map(int, " ".join(lists).split())
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, children))


def tgauge(*words: object, log: Path) -> Run:
    start, peak = time.monotonic(), 0
    with log.open("w") as output:
        process = subprocess.Popen([PROGRAM, *map(str, words), "--json"], stdout=output)
        while not (ending := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.1)
    process.returncode = os.waitstatus_to_exitcode(ending[1])
    if process.returncode not in (0, 1, 4):
        raise SystemExit(f"tgauge {words[0]} ended with {process.returncode}")
    return Run(
        json.loads(log.read_text().splitlines()[-1]),
        time.monotonic() - start,
        ending[2].ru_utime + ending[2].ru_stime,
        max(peak, ending[2].ru_maxrss * 1024) / 2**30,
    )
