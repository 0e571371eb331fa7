"""Python's operators, which mean the same on a graph's values and in a loop program."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from .dtypes import Shape, as_tensor, is_float, is_integer
from .errors import BuildError, require

Number = bool | int | float | np.generic

COMPARISONS = {"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"}
LOGIC = {"And", "Or", "Xor", "Not"}
FLOAT_FUNCTIONS = {"Sqrt", "Exp", "Log", "Sin", "Cos", "Atan", "Tanh", "Erf", "Floor", "Sigmoid"}


class Operand(ABC):
    """A tensor whose elements are known only when the case runs."""

    # So that `array * operand` comes here, and isn't mapped over the array.
    __array_ufunc__: ClassVar[None] = None

    @property
    @abstractmethod
    def dtype(self) -> str: ...

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @abstractmethod
    def astype(self, dtype: DTypeLike) -> Self: ...

    @abstractmethod
    def __getitem__(self, key: Any) -> Self: ...

    @abstractmethod
    def elementwise(self, op: str, *operands: Any) -> Self:
        """Applies the op of that name in `self`'s graph or program."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        require(self.ndim > 0, "a tensor of rank 0 has no length; test its ndim first")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise BuildError(
            "a traced value is neither true nor false while the case is built; use `with p.if_()` "
            "or where() for `if`, & | ~ for `and` `or` `not`, and maximum() or minimum() for "
            "max() or min()"
        )

    def __index__(self) -> NoReturn:
        raise BuildError(
            "a traced value is no Python number; use p.range() for range(), astype() for int() or "
            "float(), this package's functions for math's, and a tensor for a list"
        )

    def __add__(self, other: Any) -> Self:
        return self.elementwise("Add", self, other)

    def __radd__(self, other: Any) -> Self:
        return self.elementwise("Add", other, self)

    def __sub__(self, other: Any) -> Self:
        return self.elementwise("Sub", self, other)

    def __rsub__(self, other: Any) -> Self:
        return self.elementwise("Sub", other, self)

    def __mul__(self, other: Any) -> Self:
        return self.elementwise("Mul", self, other)

    def __rmul__(self, other: Any) -> Self:
        return self.elementwise("Mul", other, self)

    def __truediv__(self, other: Any) -> Self:
        return self._divide(self, other)

    def __rtruediv__(self, other: Any) -> Self:
        return self._divide(other, self)

    def __floordiv__(self, other: Any) -> Self:
        return self._floor_divide(self, other)

    def __rfloordiv__(self, other: Any) -> Self:
        return self._floor_divide(other, self)

    def __mod__(self, other: Any) -> Self:
        return self.elementwise("Mod", self, other)

    def __rmod__(self, other: Any) -> Self:
        return self.elementwise("Mod", other, self)

    def __pow__(self, other: Any) -> Self:
        return self.elementwise("Pow", self, other)

    def __rpow__(self, other: Any) -> Self:
        return self.elementwise("Pow", other, self)

    def __neg__(self) -> Self:
        return self.elementwise("Neg", self)

    def __abs__(self) -> Self:
        return self.elementwise("Abs", self)

    def __lt__(self, other: Any) -> Self:
        return self.elementwise("Less", self, other)

    def __le__(self, other: Any) -> Self:
        return self.elementwise("LessOrEqual", self, other)

    def __gt__(self, other: Any) -> Self:
        return self.elementwise("Greater", self, other)

    def __ge__(self, other: Any) -> Self:
        return self.elementwise("GreaterOrEqual", self, other)

    def __eq__(self, other: Any) -> Self:  # type: ignore[override]
        return self.elementwise("Equal", self, other)

    def __ne__(self, other: Any) -> Self:  # type: ignore[override]
        return ~self.elementwise("Equal", self, other)

    def __and__(self, other: Any) -> Self:
        return self._logic("And", self, other)

    def __or__(self, other: Any) -> Self:
        return self._logic("Or", self, other)

    def __xor__(self, other: Any) -> Self:
        return self._logic("Xor", self, other)

    def __invert__(self) -> Self:
        return self._logic("Not", self)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def _logic(self, op: str, *operands: Any) -> Self:
        return self.elementwise(f"Bitwise{op}" if is_integer(self.dtype) else op, *operands)

    def _divide(self, left: Any, right: Any) -> Self:
        require_real_division(self.dtype)
        return self.elementwise("Div", left, right)

    def _floor_divide(self, left: Any, right: Any) -> Self:
        truncated = self.elementwise("Div", left, right)
        if is_float(self.dtype):
            return self.elementwise("Floor", truncated)
        # The two differ where the division is inexact and its result negative.
        is_exact = self.elementwise("Equal", self.elementwise("Mod", left, right), 0)
        is_above: Self = ~is_exact & ((left < 0) ^ (right < 0))
        return truncated - is_above.astype(self.dtype)


def require_real_division(dtype: str) -> None:
    require(
        is_float(dtype),
        f"`/` needs floats, not {dtype}; use astype(), `//` to floor or quotient() to truncate",
    )


def elementwise_dtypes(op: str, operands: Sequence[Any]) -> tuple[list[str], str]:
    """Those of the operands, numbers included, and that of the result."""
    values = operands[1:] if op == "Where" else operands
    found = sorted({value.dtype for value in values if isinstance(value, Operand)})
    require(len(found) < 2, f"{op} needs one dtype, not {' and '.join(found)}; use astype()")
    dtype = found[0] if found else max((as_tensor(value).dtype for value in values), key=is_float)
    if op == "Where":
        if isinstance(operands[0], Operand):
            require(operands[0].dtype == "bool", "a condition must be a bool; compare it with 0")
        return ["bool", dtype, dtype], dtype
    if op in LOGIC:
        require(dtype == "bool", f"& | ^ ~ can't take {dtype}; put comparisons in parentheses")
    elif op in FLOAT_FUNCTIONS:
        require(is_float(dtype), f"{op} needs floats, not {dtype}; use astype()")
    elif op == "Mod":
        require(is_integer(dtype), f"`%` needs integers, not {dtype}; use a - b * (a // b)")
    elif op == "Neg" and dtype.startswith("u"):
        raise BuildError(f"`-` needs a signed dtype, not {dtype}; use astype(), or 0 - x to wrap")
    elif op != "Equal":
        require(dtype != "bool", f"{op} needs numbers, not bool; use astype()")
    return [dtype] * len(operands), "bool" if op in COMPARISONS else dtype
