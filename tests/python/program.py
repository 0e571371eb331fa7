"""Runs the program under test, which is $TGAUGE or the checkout's build."""

import json
import os
import resource
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TGAUGE", ROOT / "build" / "tgauge")).resolve()
# AddressSanitizer reserves terabytes of address space, so it can't start under a cap.
SANITIZED = "asan" in PROGRAM.parent.name


def run(*args, cwd=None, status=None, memory_cap=None):
    """Asserts the exit `status`, if one is given. With --json, `.lines` holds the parsed output."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory_cap, memory_cap))

    result = subprocess.run(
        [PROGRAM, *map(str, args)],
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=1200,
        preexec_fn=cap if memory_cap and not SANITIZED else None,
    )
    assert status in (None, result.returncode), result.stdout[-2000:] + result.stderr[-2000:]
    if "--json" in args:
        result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        assert all(line["type"] and line["schema"] == 1 for line in result.lines)
    return result


def listed(kind):
    return [line["name"] for line in run("list", kind, "--json", status=0).lines]


def read(path):
    return json.loads(Path(path).read_text())
