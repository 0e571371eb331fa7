import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TGAUGE", ROOT / "build" / "tgauge")).resolve()
# AddressSanitizer reserves terabytes of address space, so it can't start under a cap.
SANITIZED = "asan" in PROGRAM.parent.name


@pytest.fixture
def tgauge(tmp_path):
    """Runs the program in a scratch folder. With --json, `.lines` holds its parsed output."""

    def run(*args, memory_cap=None):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (memory_cap, memory_cap))

        result = subprocess.run(
            [PROGRAM, *map(str, args)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=1200,
            preexec_fn=cap if memory_cap and not SANITIZED else None,
        )
        if "--json" in args:
            result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    run.program = PROGRAM
    return run
