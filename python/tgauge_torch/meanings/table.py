"""The table of meanings, and what its formulas share: their call, and type promotion."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import torch

from tgauge_torch.graph import DType, Number, Shape, Tensor, Unsupported, Value, constant, where

Operand = Value | Number
Formula = TypeVar("Formula", bound=Callable[..., Any])


@dataclass
class Call:
    """A formula gets this, and then the op's arguments with values in place of tensors."""

    # Eager's, for their shapes and dtypes.
    results: list[Tensor]
    # Gives the elements of an operand on which a shape depends.
    known: Callable[[Value], np.ndarray]
    # Writes to an operand that isn't a result, such as a running mean.
    update: Callable[[Value, Value], None]

    @property
    def shape(self) -> Shape:
        return tuple(self.results[0].shape)

    @property
    def dtype(self) -> DType:
        return self.results[0].dtype

    def with_nan(self, result: Value, is_nan: Callable[[], Value]) -> Value:
        """Our maximum may drop a NaN, and PyTorch's may not. Saying so takes more nodes, so only a
        call that meets a NaN gets them."""
        if not result.is_float or not self.results[0].isnan().any():
            return result
        return where(is_nan(), math.nan, result)


@dataclass
class Meaning:
    formula: Callable[..., Value | Iterable[Value]]
    # The first argument only gives a shape or a place, and the formula gets None for it.
    ignores_first: bool = False
    # Its shape depends on elements, so even an empty result has something to tell.
    counts: bool = False


# By the op's name, without its overload or the underscore of its form that works in place.
MEANINGS: dict[str, Meaning] = {}


def meaning(*names: str, **traits: bool) -> Callable[[Formula], Formula]:
    def register(formula: Formula) -> Formula:
        for name in names:
            MEANINGS[name] = Meaning(formula, **traits)
        return formula

    return register


def kind_of(dtype: DType) -> int:
    return 2 if dtype.is_floating_point else int(dtype != torch.bool)


def common_dtype(operands: Sequence[Operand]) -> DType:
    """Tensors with dims count most, then those without, then numbers. One that counts less only
    matters if it is of a higher kind."""
    of_numbers = {bool: torch.bool, int: torch.int64, float: torch.get_default_dtype()}
    groups = [
        [x.dtype for x in operands if isinstance(x, Value) and x.rank > 0],
        [x.dtype for x in operands if isinstance(x, Value) and x.rank == 0],
        [of_numbers[type(x)] for x in operands if not isinstance(x, Value)],
    ]
    return max((reduce(torch.promote_types, group) for group in groups if group), key=kind_of)


def as_dtype(operand: Operand, dtype: DType) -> Value:
    if isinstance(operand, Value):
        return operand.cast(dtype)
    return constant(bool(operand) if dtype == torch.bool else operand, dtype)


def check_fits(number: Number, dtype: DType) -> None:
    if not torch.iinfo(dtype).min <= number <= torch.iinfo(dtype).max:
        raise Unsupported(f"PyTorch doesn't say what {number} means in {dtype}")


def promoted(*operands: Operand, to_float: bool = False, wraps: bool = False) -> list[Value]:
    """In the dtype that the op computes in. Booleans count as integers there."""
    dtype = common_dtype(operands)
    if to_float and not dtype.is_floating_point:
        dtype = torch.get_default_dtype()
    for x in operands if kind_of(dtype) == 1 and not wraps else ():
        if not isinstance(x, Value):
            check_fits(x, dtype)
    values = [as_dtype(x, dtype) for x in operands]
    return [x.cast(torch.int32) for x in values] if dtype == torch.bool else values


def axes_of(x: Value, dim: int | Sequence[int] | None) -> list[int]:
    """No dims means all."""
    listed = [dim] if isinstance(dim, int) else dim or range(x.rank)
    return [axis % x.rank for axis in listed] if x.rank else []


def with_dims(x: Value) -> Value:
    """Ops along a dim take a scalar as a vector."""
    return x.reshape(x.shape or [1])


def each_axis(numbers: int | Sequence[int], count: int) -> list[int]:
    listed = [numbers] if isinstance(numbers, int) else list(numbers)
    return listed * count if len(listed) == 1 else listed
