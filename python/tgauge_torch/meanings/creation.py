"""Ops that make a tensor of nothing but numbers, copy one, or draw one at random."""

from typing import Any

import numpy as np
import torch

from tgauge_torch.graph import Number, Value, constant
from tgauge_torch.meanings.table import Call, Operand, as_dtype, check_fits, meaning


@meaning("clone", "_to_copy", "lift_fresh_copy", "alias_copy", "detach_copy")
def clone(call: Call, x: Value) -> Value:
    return x


@meaning("copy", "fill", "full_like", "full", ignores_first=True)
def fill(call: Call, _: None, source: Operand, non_blocking: bool = False) -> Value:
    return as_dtype(source, call.dtype)


@meaning("new_full", ignores_first=True)
def new_full(call: Call, _: None, size: Any, source: Number) -> Value:
    return as_dtype(source, call.dtype)


@meaning("scalar_tensor")
def scalar_tensor(call: Call, number: Number) -> Value:
    return as_dtype(number, call.dtype)


@meaning("zero", "zeros", "zeros_like", "new_zeros", "_efficientzerotensor", ignores_first=True)
def zeros(call: Call, *size: Any) -> Value:
    return constant(0, call.dtype)


@meaning("ones", "ones_like", "new_ones", ignores_first=True)
def ones(call: Call, *size: Any) -> Value:
    return constant(1, call.dtype)


@meaning("eye")
def eye(call: Call, *size: int) -> Value:
    return constant(np.eye(*call.shape, dtype=np.int64), call.dtype)


@meaning("arange")
def arange(call: Call, start: Number, end: Number | None = None, step: Number = 1) -> Value:
    first = 0 if end is None else start
    counts = constant(np.arange(call.shape[0]), torch.int64)
    if not call.dtype.is_floating_point:
        for number in (first, first + step * (call.shape[0] - 1)):
            check_fits(number, call.dtype)
        return counts * int(step) + int(first)
    return counts.cast(call.dtype) * step + first


@meaning("linspace")
def linspace(call: Call, start: Operand, end: Operand, steps: int) -> Value:
    dtype = call.dtype if call.dtype.is_floating_point else torch.float32
    first, last = as_dtype(start, dtype), as_dtype(end, dtype)
    result = evenly_spaced(first, last, steps)
    if call.dtype.is_floating_point:
        return result
    # The manual's formula keeps the fractions of the ends, and the kernels drop them on purpose.
    first, last = (x.cast(torch.int64).cast(dtype) for x in (first, last))
    return result.between(result, evenly_spaced(first, last, steps))


def evenly_spaced(first: Value, last: Value, steps: int) -> Value:
    counts, step = constant(np.arange(steps), first.dtype), (last - first) / max(steps - 1, 1)
    result = first + counts * step
    # Kernels count from whichever end is nearer.
    return result.between(result, last - (steps - 1 - counts) * step) if steps > 1 else result


@meaning(
    *("rand", "randn", "randint", "randperm", "rand_like", "randn_like", "randint_like"),
    *("bernoulli", "uniform", "normal", "exponential", "random", "multinomial"),
    ignores_first=True,
)
def draw(call: Call, *arguments: Any, **named: Any) -> Value:
    """A compiler has its own random numbers, so what depends on them is undecided."""
    return constant(0, call.dtype).expand(call.shape).unspecified()


@meaning("native_dropout")
def dropout(call: Call, x: Value, chance: float, is_training: bool | None) -> list[Value]:
    if is_training is False or chance == 0:
        return [x, constant(True, torch.bool)]
    is_kept = constant(True, torch.bool).expand(x.shape).unspecified()
    return [x * draw(call), is_kept]
