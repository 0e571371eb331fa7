"""Starting a compiler, and telling its refusals from its failures."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

Inputs = dict[str, np.ndarray]
Run = Callable[[Inputs], list[np.ndarray]]

# The words in which compilers decline a program.
REFUSALS = (
    r"not (yet |currently )?(supported|implemented)|unsupported|unimplemented|only supports?"
    r"|(does not|doesn't|do not|don't) (yet )?support|supports? only|supported only"
    r"|only .{1,60} (is|are) supported"
)


def isolate() -> Path:
    """Keeps the compiler to one thread, and its files to a folder that goes with the target.

    Libraries read these settings once, so this comes before their import.
    """
    scratch = Path(os.environ.get("TGAUGE_SCRATCH") or tempfile.mkdtemp())
    scratch.mkdir(exist_ok=True)
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["XDG_CACHE_HOME"] = str(scratch)
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    return scratch


@contextmanager
def importing(peer: str, packages: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        sys.exit(f"{error}; run `./dev peers {peer}` or `pip install {packages}`")


def chosen(option: str, known: Collection[str]) -> str:
    if option not in known:
        sys.exit(f"unknown option {option!r}; choose from {', '.join(known)}")
    return option


@contextmanager
def declining(*more_refusals: str) -> Iterator[None]:
    """Makes NotImplementedError of an error that is a refusal. Any other is a finding."""
    try:
        yield
    except Exception as error:
        if re.search("|".join([REFUSALS, *more_refusals]), str(error), re.IGNORECASE):
            raise NotImplementedError(str(error)) from None
        raise
