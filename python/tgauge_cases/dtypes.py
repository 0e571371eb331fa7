"""The dtypes, and how Python's and numpy's numbers become values of them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .dtype_table import WIDE_NAMES
from .errors import BuildError, require

Shape = tuple[int, ...]


def dtype_name(dtype: DTypeLike) -> str:
    # A string never goes to numpy, for which "i8" has eight bytes.
    given = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    for name, numpy_name in WIDE_NAMES.items():
        if given in (name, numpy_name):
            return name
    raise BuildError(f"{given!r} is no dtype of a case; choose from {', '.join(WIDE_NAMES)}")


def is_float(dtype: str) -> bool:
    return "f" in dtype


def is_integer(dtype: str) -> bool:
    return dtype[0] in "iu"


def as_shape(dims: int | Sequence[int]) -> Shape:
    shape = tuple(map(operator.index, dims if isinstance(dims, Sequence) else [dims]))
    require(min(shape, default=0) >= 0, f"the shape {list(shape)} has a negative dim")
    return shape


@dataclass(frozen=True, eq=False)
class Data:
    """A tensor's elements. numpy has no bf16, so those are held as f32."""

    dtype: str
    array: np.ndarray

    def bytes(self) -> bytes:
        array = self.array.view("u4") >> 16 if self.dtype == "bf16" else self.array
        return array.astype(
            "<u2" if self.dtype == "bf16" else array.dtype.newbyteorder("<")
        ).tobytes()


def as_data(values: ArrayLike, dtype: DTypeLike | None = None) -> Data:
    """Copies the values. Without a dtype, numpy's keep theirs, and Python's floats are f32."""
    given = np.array(values)
    is_numpy = isinstance(values, np.ndarray | np.generic)
    require(
        given.dtype.kind in "biuf"
        or given.dtype.name == "bfloat16"
        or all(isinstance(item, int) for item in given.flat),
        f"a tensor needs real numbers, and this {type(values).__name__} has something else",
    )
    if dtype is None:
        dtype = "f32" if given.dtype.kind == "f" and not is_numpy else given.dtype
    name = dtype_name(dtype)
    if given.dtype.name == "bfloat16":
        given = np.array(given.view("u2").astype("u4") << 16).view("f4")
        if name == "bf16":
            return Data(name, given)
    if is_float(name):
        return Data(name, _rounded(given, name))
    # numpy would take a list of large integers through floats.
    return Data(name, _unchanged(given if is_numpy else np.array(values, object), name))


def as_number(number: Any, dtype: str) -> bool | int | float:
    value: bool | int | float = as_data(number, dtype).array.item()
    return value


def shortest_decimals(data: Data) -> list[float]:
    """Floats that print with few digits, and that a reader of doubles rounds back to the data."""
    elements = data.array.ravel()
    short = np.array([float(str(element)) for element in elements])
    return list(np.where(short.astype(elements.dtype) == elements, short, elements).tolist())


def _rounded(given: np.ndarray, dtype: str) -> np.ndarray:
    if given.dtype.name == WIDE_NAMES[dtype]:
        return given.astype(given.dtype.name)
    reals = given.astype("f8")
    with np.errstate(over="ignore", invalid="ignore"):
        if dtype == "bf16":
            spacing = np.ldexp(1.0, np.maximum(np.frexp(reals)[1] - 8, -133))
            rounded = np.array(np.rint(reals / spacing) * spacing).astype("f4")
        else:
            rounded = reals.astype(WIDE_NAMES[dtype])
    lost = reals[np.isinf(rounded) & np.isfinite(reals)]
    if lost.size:
        raise BuildError(f"{lost[0]} is past the range of {dtype}; write inf if that is meant")
    return rounded


def _unchanged(given: np.ndarray, dtype: str) -> np.ndarray:
    if given.dtype.name != WIDE_NAMES[dtype]:
        limits = None if dtype == "bool" else np.iinfo(WIDE_NAMES[dtype])
        least, most = (limits.min, limits.max) if limits else (0, 1)
        for element in given.ravel().tolist():
            if not (least <= element <= most and element == int(element)):
                raise BuildError(
                    f"{element} is not a value of {dtype}; use another dtype, as with astype()"
                )
    return given.astype(WIDE_NAMES[dtype])
