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
    r"not (yet |currently )?(supported|implemented)|unsupported(?! operand)|unimplemented"
    r"|only supports?|(does not|doesn't|do not|don't) (yet )?support|supports? only|supported only"
    r"|only .{1,60} supported"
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


class OptimiserError(RuntimeError):
    """The compiler refused a program only once its own optimisers had changed it."""

    def __init__(self, refusal: NotImplementedError, is_compile_error: bool) -> None:
        super().__init__(f"it runs unoptimised, but not optimised: {refusal}")
        # For the host, since telling a refusal from this takes a run.
        self.is_compile_error = is_compile_error


def with_control(optimised: Callable[[], Run], plain: Callable[[], Run]) -> Run:
    """Compiles with `optimised`. Its refusal is a failure if `plain` compiles and runs."""

    def control(refusal: NotImplementedError, is_compile_error: bool) -> Run:
        try:
            run_plain = plain()
        except Exception:
            raise refusal from None

        def fail(inputs: Inputs) -> list[np.ndarray]:
            try:
                run_plain(inputs)
            except Exception:
                raise refusal from None
            raise OptimiserError(refusal, is_compile_error)

        return fail

    try:
        run_optimised = optimised()
    except NotImplementedError as refusal:
        return control(refusal, is_compile_error=True)

    def run(inputs: Inputs) -> list[np.ndarray]:
        try:
            return run_optimised(inputs)
        except NotImplementedError as refusal:
            return control(refusal, is_compile_error=False)(inputs)

    return run
