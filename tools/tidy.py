"""Runs clang-tidy on every file of a build, except those that have passed just as they are."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import ROOT, all_includes

TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensorgauge" / "tidy"


def stamp_of(source: Path, command: str, version: str) -> Path:
    digest = hashlib.sha256((version + command.replace(str(ROOT), "")).encode())
    for path in [ROOT / ".clang-tidy", source, *sorted(all_includes(source))]:
        digest.update(path.read_bytes())
    return PASSED / digest.hexdigest()


def passes(source: Path, stamp: Path, build: Path) -> bool:
    result = subprocess.run([TIDY, "-p", build, "--quiet", source], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(build: Path) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY, "--version"], text=True)
    stamps = {
        Path(entry["file"]): stamp_of(Path(entry["file"]), entry["command"], version)
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    changed = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: {len(changed)} of {len(stamps)} files to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: passes(source, stamps[source], build), changed))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
