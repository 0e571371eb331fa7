"""Which of the project's own files a C++ file includes."""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@cache
def direct_includes(path: Path) -> tuple[str, ...]:
    """The names in `#include "..."`, which are relative to the repository's root."""
    return tuple(re.findall(r'^\s*#\s*include\s+"([^"]+)"', path.read_text(), flags=re.MULTILINE))


def all_includes(path: Path) -> set[Path]:
    found: set[Path] = set()
    waiting = [path]
    while waiting:
        headers = {ROOT / name for name in direct_includes(waiting.pop())}
        new = {header for header in headers - found if header.exists()}
        found |= new
        waiting += new
    return found
