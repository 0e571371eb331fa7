"""Handing a function to a worker process, where a crash or a hang is a verdict."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import PicklingError
from typing import Any

from ._core import InputError

ADAPTER = """\
import pickle
import sys

sys.path += {search_path!r}
{name} = pickle.loads({pickle!r})
"""


def search_path() -> list[str]:
    """A function of a module that can be imported is pickled by its name."""
    return [str(Path(entry).absolute()) for entry in sys.path]


@contextmanager
def pickled(function: object) -> Iterator[Any]:
    import cloudpickle

    try:
        yield cloudpickle
    except (PicklingError, TypeError, AttributeError) as error:
        raise InputError(
            f"{function!r} can't be sent to a worker process: {error}. Make such objects inside "
            "the function, or put it in a file"
        ) from None


def target_for(function: Callable[..., Any]) -> str:
    """Writes the function as a file. Findings name that file, so it is kept."""
    import inspect

    required = [
        parameter.name
        for parameter in inspect.signature(function).parameters.values()
        if parameter.default is parameter.empty and parameter.kind <= parameter.VAR_POSITIONAL
    ]
    is_backend = required[1:] == ["example_inputs"]
    name = "backend" if is_backend else "compile" if len(required) == 1 else "run"
    with pickled(function) as cloudpickle:
        pickle = cloudpickle.dumps(function)
    text = ADAPTER.format(search_path=search_path(), name=name, pickle=pickle).encode()

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "tensorgauge" / "functions"
    folder.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"\W", "", getattr(function, "__name__", "function"))
    file = folder / f"{stem}_{hashlib.sha256(text).hexdigest()[:12]}.py"
    # Another process may be reading it.
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as spare:
        spare.write(text)
    Path(spare.name).replace(file)
    return f"{'torch' if is_backend else 'python'}:{file}"
