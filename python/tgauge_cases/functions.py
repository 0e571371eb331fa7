"""Functions of a graph's values, and of a loop program's where the types allow it."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from .errors import BuildError, require
from .operators import Number, Operand
from .value import Value

T = TypeVar("T", bound=Operand)
Plain = Number | np.ndarray


def _apply(op: str, *operands: T | Plain) -> T:
    for operand in operands:
        if isinstance(operand, Operand):
            return operand.elementwise(op, *operands)
    raise BuildError(f"{op} needs a traced operand; for plain numbers, use math or numpy")


def sqrt(x: T) -> T:
    return _apply("Sqrt", x)


def exp(x: T) -> T:
    return _apply("Exp", x)


def log(x: T) -> T:
    return _apply("Log", x)


def sin(x: T) -> T:
    return _apply("Sin", x)


def cos(x: T) -> T:
    return _apply("Cos", x)


def atan(x: T) -> T:
    return _apply("Atan", x)


def tanh(x: T) -> T:
    return _apply("Tanh", x)


def erf(x: T) -> T:
    return _apply("Erf", x)


def floor(x: T) -> T:
    return _apply("Floor", x)


def sigmoid(x: T) -> T:
    return _apply("Sigmoid", x)


def relu(x: T) -> T:
    return _apply("Relu", x)


def minimum(a: T | Plain, b: T | Plain) -> T:
    return _apply("Min", a, b)


def maximum(a: T | Plain, b: T | Plain) -> T:
    return _apply("Max", a, b)


def quotient(a: T | Plain, b: T | Plain) -> T:
    """Divides as C does, so integers are truncated."""
    return _apply("Div", a, b)


def where(condition: T, a: T | Plain, b: T | Plain) -> T:
    """Both `a` and `b` are evaluated."""
    return _apply("Where", condition, a, b)


def softmax(x: Value, axis: int = -1) -> Value:
    require(isinstance(x, Value), "softmax() is for a graph's values; in loops, spell it out")
    return x.then("Softmax", axis=axis)


def concatenate(values: Sequence[Value], axis: int = 0) -> Value:
    require(
        values and all(isinstance(value, Value) for value in values),
        "concatenate() is for one or more of a graph's values; in loops, assign to slices",
    )
    return values[0].then("Concat", *values[1:], axis=axis)
