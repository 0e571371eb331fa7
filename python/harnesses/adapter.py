"""Calls an adapter file."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def through(path: str) -> Callable[[bytes], Any]:
    sys.path.append(str(Path(path).parent))
    adapter = runpy.run_path(path)
    return adapter.get("compile") or (lambda model: lambda inputs: adapter["run"](model, inputs))
