"""Runs clang-tidy on the files of a build, except those that have passed just as they are.

usage: tidy.py BUILD [PATH...]

Most of a file's time goes on the headers that it shares with its neighbours, so files with the
same flags are joined and checked as one. Only a batch that fails is checked file by file.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from includes import ROOT, all_includes

TIDY = "clang-tidy-22"
CONFIG = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensorgauge" / "tidy"
MOST_FILES_A_BATCH = 16

# A macro directive between two files keeps readability-duplicate-include to each of them.
SEAM = "\n#undef TGAUGE_NEXT_FILE\n"
# Formatted code starts a declaration of namespace scope in the first column.
DECLARED_NAME = re.compile(
    r"^(?:(?:struct|class|enum class|using) (\w+)|(?!namespace|template)\w[^(={\n]* (\w+) ?[(={])",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    names: frozenset[str]
    stamp: Path


def declared_names(text: str) -> frozenset[str]:
    return frozenset(of_type or other for of_type, other in DECLARED_NAME.findall(text))


def read_source(entry: dict[str, str], version: str) -> Source:
    path = Path(entry["file"])
    words = shlex.split(entry["command"])
    flags = tuple(words[1 : words.index("-o")])
    digest = hashlib.sha256((version + " ".join(flags).replace(str(ROOT), "")).encode())
    for part in [CONFIG, path, *sorted(all_includes(path))]:
        digest.update(part.read_bytes())
    return Source(path, flags, declared_names(path.read_text()), PASSED / digest.hexdigest())


def batches_of(sources: list[Source]) -> list[list[Source]]:
    """Files that declare the same name would not compile together."""
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            if len(batch) < MOST_FILES_A_BATCH and all(
                other.flags == source.flags and not other.names & source.names for other in batch
            ):
                batch.append(source)
                break
        else:
            batches.append([source])
    return batches


def complaints_about(path: Path, flags: tuple[str, ...]) -> str:
    command = [TIDY, "--quiet", f"--config-file={CONFIG}", str(path), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return result.stdout or result.stderr or f"{path}: {TIDY} ended with {result.returncode}"


def passes(batch: list[Source]) -> bool:
    if len(batch) == 1:
        complaints = complaints_about(batch[0].path, batch[0].flags)
        print(complaints, end="", flush=True)
    else:
        # Joined, not included: several checks look only at the main file.
        with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
            joined.write(SEAM.join(source.path.read_text() for source in batch))
            joined.flush()
            complaints = complaints_about(Path(joined.name), batch[0].flags)
    if not complaints:
        for source in batch:
            source.stamp.touch()
    return not complaints


def main(build: Path, chosen: list[Path]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY, "--version"], text=True)
    sources = [
        read_source(entry, version)
        for entry in json.loads((build / "compile_commands.json").read_text())
        if not chosen or any(Path(entry["file"]).is_relative_to(path) for path in chosen)
    ]
    changed = [source for source in sources if not source.stamp.exists()]
    print(f"clang-tidy: {len(changed)} of {len(sources)} files to check", flush=True)
    batches = sorted(batches_of(changed), key=len, reverse=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = [b for b, ok in zip(batches, pool.map(passes, batches), strict=True) if not ok]
        list(pool.map(passes, [[source] for batch in failed if len(batch) > 1 for source in batch]))
    return 0 if all(source.stamp.exists() for source in changed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(path).resolve() for path in sys.argv[2:]]))
