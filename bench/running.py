"""Runs the program under test, and measures it."""

import contextlib
import ctypes
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROGRAM = Path(os.environ.get("TGAUGE", Path(__file__).parents[1] / "build" / "tgauge"))


PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Run:
    last_line: dict[str, Any]
    seconds: float
    # These count the workers as well.
    cpu_seconds: float
    peak_gib: float
    # Seconds since the start, and resident bytes then.
    memory: list[tuple[float, int]]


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
    # A worker's own children outlive it by a moment, and their time must come to us too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    start, cpu_seconds, peak, memory = time.monotonic(), 0.0, 0, []
    with log.open("w") as output:
        process = subprocess.Popen([PROGRAM, *map(str, words), "--json"], stdout=output)
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, status, usage = os.wait4(-1, os.WNOHANG)
            if pid == 0:
                memory.append((time.monotonic() - start, resident_bytes(process.pid)))
                time.sleep(0.1)
                continue
            cpu_seconds += usage.ru_utime + usage.ru_stime
            peak = max(peak, usage.ru_maxrss * 1024)
            if pid == process.pid:
                process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1, 4):
        raise SystemExit(f"tgauge {words[0]} ended with {process.returncode}")
    peak = max([peak, *(size for _, size in memory)])
    last_line = json.loads(log.read_text().splitlines()[-1])
    return Run(last_line, time.monotonic() - start, cpu_seconds, peak / 2**30, memory)
