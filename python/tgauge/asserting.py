"""`assert_legal`, which takes the place of a comparison within a tolerance."""

import os
import tempfile
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from . import _core
from ._core import InputError, Undecided
from .programs import Program, built_case, file_of, model_bytes, unknown_kind, with_inputs
from .tensors import Array, Inputs, are_near, as_tensor, by_name, in_order

ILLEGAL = ("mismatch", "divergent")
ANY_EAGER = "portable+tf32+fast-math"
WELL_JUDGED = 0.75


class IllegalResult(AssertionError):
    """`assert_legal` raises this. It holds the case, so that the failure can be kept."""

    def __init__(
        self, message: str, case: _core.Case | None = None, files: dict[str, bytes] | None = None
    ) -> None:
        super().__init__(message)
        self._case, self._files = case, files or {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args

    def save(self, folder: str | PathLike[str]) -> Path:
        """Writes `case.json` into a new folder, and `model.py` too for a PyTorch program."""
        if self._case is None:
            raise InputError("the case stayed in the process that raised this; save it there")
        home = Path(folder)
        home.mkdir(parents=True)
        self._case.save(home / "case.json")
        for name, content in self._files.items():
            (home / name).write_bytes(content)
        return home


IllegalResult.__module__ = "tgauge"


@dataclass
class Question:
    case: _core.Case
    answer: list[_core.Tensor]
    # For a PyTorch program.
    eager_answer: list[_core.Tensor] | None = None
    other_files: Callable[[], dict[str, bytes]] = dict


def about_function(actual: Any, function: Callable[..., Any], inputs: Inputs) -> Question:
    from . import torch_programs

    leaves = {key: as_tensor(x, key) for key, x in torch_programs.leaves_of(actual).items()}
    arguments = torch_programs.arguments_for(function, inputs)
    case, eager = torch_programs.case_of(function, arguments)
    names = _core.output_names(case)
    is_flat = isinstance(actual, list | tuple) and all(hasattr(x, "shape") for x in actual)
    if set(leaves) == set(names):
        answer = [leaves[name] for name in names]
    elif is_flat or list(leaves) == ["actual"]:
        answer = list(leaves.values())
    else:
        raise IllegalResult(f"the result has {list(leaves)}, but should have {names}")
    return Question(case, answer, eager, partial(torch_programs.files_for, function, arguments))


def about_graph(actual: Any, case: _core.Case) -> Question:
    results = actual if isinstance(actual, Mapping | list | tuple) else [actual]
    return Question(case, in_order(results, _core.output_names(case), "output"))


def read_model(file: Path, inputs: Inputs) -> _core.Case:
    named = [(name, as_tensor(x, f"the input {name!r}")) for name, x in by_name(inputs).items()]
    data_set = file.with_name("test_data_set_0")
    has_own_data = not inputs and file.name == "model.onnx" and data_set.is_dir()
    return _core.read_model(file, named, data_set if has_own_data else "")


def question_about(actual: Any, program: Program, given: tuple[Any, ...]) -> Question:
    if callable(program):
        return about_function(actual, program, given)
    inputs: Inputs = given[0] if len(given) == 1 and isinstance(given[0], Mapping) else given
    if case := built_case(program):
        return about_graph(actual, with_inputs(case, inputs))
    if (model := model_bytes(program)) is not None:
        with tempfile.TemporaryDirectory(prefix="tgauge-") as folder:
            Path(folder, "model.onnx").write_bytes(model)
            return about_graph(actual, read_model(Path(folder, "model.onnx"), inputs))
    if not isinstance(program, str | PathLike):
        raise unknown_kind(program)
    file = file_of(program)
    if file.suffix.lower() in (".py", ".pt2"):
        from .torch_programs import first_call_of

        function, arguments = first_call_of(file)
        return about_function(actual, function, inputs or arguments)
    if file.suffix.lower() == ".json":
        return about_graph(actual, with_inputs(_core.read_case(file), inputs))
    return about_graph(actual, read_model(file, inputs))


def require_faithful_trace(with_eager_answer: _core.Case, min_decided: float, jobs: int) -> None:
    """An extension or a thread may write to a tensor without the trace's seeing it."""
    if _core.judge(with_eager_answer, ANY_EAGER, min_decided, jobs)[0] in ILLEGAL:
        raise Undecided(
            "the program's own result in eager PyTorch doesn't fit its ops. If it calls an "
            "extension, write that part with PyTorch's ops; else eager has a bug"
        )


def assert_legal(
    actual: Array,
    program: Program,
    *inputs: Any,
    contract: str | PathLike[str] | None = None,
    min_decided: float = 0.5,
    jobs: int | None = None,
) -> None:
    """Returns if `actual` is a legal result of `program(*inputs)`.

    `actual` is an array, a tensor, or a sequence or a dict of them. `contract` is a name or a file,
    and by default a case's own or "portable". `jobs` threads do the work, by default one a core.

    Raises `AssertionError` for an illegal result, and `Undecided` if less than the share
    `min_decided` of any output could be judged. Bad input raises `InputError`, a `ValueError`.
    """
    __tracebackhide__ = True
    if not 0 <= min_decided <= 1:
        raise InputError(f"min_decided is a share from 0 to 1, not {min_decided}")
    question = question_about(actual, program, inputs)
    name = None if contract is None else os.fspath(contract)
    jobs = jobs or len(os.sched_getaffinity(0))
    case = _core.with_answer(question.case, question.answer, name)
    verdict, text, decided = _core.judge(case, name, min_decided, jobs)
    if verdict in ("undecided", "unsupported"):
        raise Undecided(text.replace("--min-decided", "min_decided"))
    if verdict == "invalid":
        raise InputError(f"the program has no defined result on these inputs: {text}")
    eager = question.eager_answer
    if eager and (verdict in ILLEGAL or not are_near(question.answer, eager)):
        require_faithful_trace(_core.with_answer(case, eager, ANY_EAGER), min_decided, jobs)
    if verdict in ILLEGAL:
        raise IllegalResult(text, case, question.other_files())
    if decided < WELL_JUDGED:
        warnings.warn(f"only {decided:.0%} of the result could be judged", stacklevel=2)
