"""A stamp that changes when a compiler's code is rebuilt, which its version often doesn't."""

import fcntl
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

# Tensorgauge's own scripts, and the scratch folder with the code that a compiler generates.
UNPACKED = (str(Path(__file__).parent), str(Path(__file__).parent.resolve()))
# Read before an adapter can change the environment or the working directory.
CACHE = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
LISTS = Path(CACHE, "tensorgauge/loaded").absolute()


def loaded_files() -> set[str]:
    # Not getattr, which would make a lazy module load.
    modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    paths = {str(vars(module).get("__file__")) for module in modules}
    for mapping in Path("/proc/self/maps").read_text(errors="surrogateescape").splitlines():
        _, permissions, *_, path = mapping.split(maxsplit=5)
        if "x" in permissions:
            paths.add(path)
    return paths


def states_of(paths: Iterable[str]) -> str:
    """A line for each of the files that is there."""
    lines = []
    for path in sorted(paths):
        if path.startswith("/") and not path.startswith(UNPACKED):
            with suppress(OSError):
                status = Path(path).stat()
                lines.append(json.dumps([path, status.st_size, status.st_mtime_ns]) + "\n")
    return "".join(lines)


def is_unchanged(state: str) -> bool:
    try:
        return states_of([json.loads(state)[0]]) == state
    except ValueError:
        return False


class Stamp:
    """Covers the code that is loaded now, and what earlier workers went on to load.

    They list the latter in the user's cache folder, under a random first line that is part of the
    stamp. The list starts anew, and so the stamp changes, once one of its files has changed.
    """

    def __init__(self, adapter: ModuleType, options: str) -> None:
        self.seen = loaded_files()
        self.modules = len(sys.modules)
        self.requests = 0
        search_path = [folder for folder in sys.path if not folder.startswith(UNPACKED)]
        # tgauge goes by the adapter's text, so writing that anew changes nothing.
        states = states_of(self.seen - {str(adapter.__file__)})
        start = hashlib.sha256(ascii((options, search_path, states)).encode())
        self.list = LISTS / start.hexdigest()[:32]
        self.text = start.hexdigest() + self.first_line()
        sys.meta_path.insert(0, self)

    def first_line(self) -> str:
        fresh = os.urandom(16).hex() + "\n"
        with suppress(OSError):
            self.list.parent.mkdir(parents=True, exist_ok=True)
            with self.list.open("a+", errors="replace") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.seek(0)
                first, states = file.readline(), set(file)
                if first and all(map(is_unchanged, states)):
                    self.seen |= {json.loads(state)[0] for state in states}
                    return first
                file.truncate(0)
                file.write(fresh)
        return fresh

    def note(self, paths: set[str]) -> None:
        states = states_of(paths - self.seen)
        self.seen |= paths
        if not states:
            return
        try:
            with os.fdopen(os.open(self.list, os.O_WRONLY | os.O_APPEND), "a") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.write(states)
        except OSError:
            with suppress(OSError):
                self.list.unlink()  # A list that lacks a file must vouch for nothing.

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Python calls this before each import, so a module that kills the worker is noted too."""
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            self.note({spec.origin})

    def after_request(self) -> None:
        """A search is slow, so without a new module it is made ever more rarely."""
        self.requests += 1
        if len(sys.modules) != self.modules or self.requests.bit_count() == 1:
            self.modules = len(sys.modules)
            self.note(loaded_files())
