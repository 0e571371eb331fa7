"""The dtypes, and how Python's and numpy's numbers become values of them."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from tgauge._core import Tensor

from .dtype_table import NUMPY_NAMES, numpy_dtype
from .errors import BuildError, as_build_errors, require

Shape = tuple[int, ...]


def dtype_name(dtype: DTypeLike) -> str:
    # A string never goes to numpy, for which "i8" has eight bytes.
    given = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    for name, numpy_name in NUMPY_NAMES.items():
        if given in (name, numpy_name):
            return name
    raise BuildError(f"{given!r} is no dtype of a case; choose from {', '.join(NUMPY_NAMES)}")


def is_float(dtype: str) -> bool:
    return "f" in dtype


def is_integer(dtype: str) -> bool:
    return dtype[0] in "iu"


def as_shape(dims: int | Sequence[int]) -> Shape:
    shape = tuple(map(operator.index, dims if isinstance(dims, Sequence) else [dims]))
    require(min(shape, default=0) >= 0, f"the shape {list(shape)} has a negative dim")
    return shape


def as_tensor(values: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """Copies the values. Without a dtype, numpy's keep theirs, and Python's floats are f32."""
    given = np.array(values)
    is_numpy = isinstance(values, np.ndarray | np.generic)
    require(
        given.dtype.kind in "biuf"
        or given.dtype.name in NUMPY_NAMES.values()
        or all(isinstance(item, int) for item in given.flat),
        f"a tensor needs real numbers, and this {type(values).__name__} has something else",
    )
    if dtype is None:
        dtype = "f32" if given.dtype.kind == "f" and not is_numpy else given.dtype
    name = dtype_name(dtype)
    with as_build_errors():
        if given.dtype.name != NUMPY_NAMES[name]:
            if is_float(name):
                return Tensor.of_reals(name, given.shape, given.astype("f8").ravel())
            # numpy would take a list of large integers through floats.
            given = given if is_numpy else np.array(values, object)
            _require_values_of(name, given)
        return Tensor.of_bytes(
            name, given.shape, given.astype(numpy_dtype(name)).ravel().view("u1")
        )


def as_number(number: Any, dtype: str) -> bool | int | float:
    tensor = as_tensor(number, dtype)
    return tensor.real() if is_float(dtype) else bool(number) if dtype == "bool" else int(number)


def _require_values_of(dtype: str, given: np.ndarray) -> None:
    count = 2 if dtype == "bool" else 2 ** int(dtype[1:])
    least = -count // 2 if dtype.startswith("i") else 0
    for element in given.ravel().tolist():
        if not (least <= element < least + count and element == int(element)):
            raise BuildError(
                f"{element} is not a value of {dtype}; use another dtype, as with astype()"
            )
