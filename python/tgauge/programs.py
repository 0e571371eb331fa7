"""The kinds of program that the functions take."""

import sys
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from . import _core
from ._core import InputError
from .tensors import Inputs, by_name, in_order


class Model(Protocol):
    """An `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...


class Built(Protocol):
    """A `tgauge_cases.Case`."""

    def finished(self) -> _core.Case: ...


Program = str | PathLike[str] | bytes | Model | Built | Callable[..., Any]


def model_bytes(program: Any) -> bytes | None:
    if "onnx" in sys.modules and isinstance(program, sys.modules["onnx"].ModelProto):
        return bytes(program.SerializeToString())
    return program if isinstance(program, bytes) else None


def built_case(program: Any) -> _core.Case | None:
    builder = sys.modules.get("tgauge_cases")
    return program.finished() if builder and isinstance(program, builder.Case) else None


def with_inputs(case: _core.Case, inputs: Inputs | None) -> _core.Case:
    if inputs is None or not by_name(inputs):
        return case
    return _core.with_inputs(case, in_order(inputs, _core.input_names(case), "input"))


def file_of(path: str | PathLike[str]) -> Path:
    """The program's own file, for a folder that holds one."""
    files = [Path(path, name) for name in ("model.onnx", "case.json", "model.py")]
    return next(filter(Path.exists, files), Path(path))


def unknown_kind(program: object) -> InputError:
    return InputError(
        "a program is a path, an onnx.ModelProto, a tgauge_cases.Case, or a PyTorch module or "
        f"function, not a {type(program).__name__}"
    )
