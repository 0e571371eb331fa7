"""Writes Tensorgauge cases from Python. docs/builder.md is the manual."""

from .case import Case, Store
from .errors import BuildError
from .functions import (
    atan,
    concatenate,
    cos,
    erf,
    exp,
    floor,
    log,
    maximum,
    minimum,
    quotient,
    relu,
    sigmoid,
    sin,
    softmax,
    sqrt,
    tanh,
    where,
)
from .loops.arrays import Array, View
from .loops.program import Program
from .value import Value

__all__ = [
    "Array",
    "BuildError",
    "Case",
    "Program",
    "Store",
    "Value",
    "View",
    "atan",
    "concatenate",
    "cos",
    "erf",
    "exp",
    "floor",
    "log",
    "maximum",
    "minimum",
    "quotient",
    "relu",
    "sigmoid",
    "sin",
    "softmax",
    "sqrt",
    "tanh",
    "where",
]
