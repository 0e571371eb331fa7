"""The text of a program's input tensors: their sizes, values and layouts."""

import math
import random
from collections.abc import Callable, Sequence

import torch

from tgauge_torch.graph import DType, Shape
from tgauge_torch.script import dtype_argument

FLOATS = {torch.float32: 66, torch.float64: 10, torch.float16: 12, torch.bfloat16: 12}
INTEGERS = {torch.int64: 36, torch.int32: 26, torch.int16: 8, torch.int8: 15, torch.uint8: 15}
# Around the lengths of vectors, since a kernel's tail has code of its own.
LENGTHS = {
    1: 9,
    2: 12,
    3: 14,
    4: 12,
    5: 9,
    6: 6,
    7: 5,
    8: 8,
    9: 3,
    16: 5,
    17: 5,
    24: 2,
    33: 4,
    70: 2,
}
SPECIALS = ["nan", "inf", "-inf", "0.0", "-0.0", "1e-40", "3e38", "-3e38"]


def draw_shape(choose: random.Random, rank: int) -> Shape:
    most = choose.choices([120, 700, 9000], [55, 41, 4])[0]
    shape = choose.choices(list(LENGTHS), list(LENGTHS.values()), k=rank)
    while math.prod(shape) > most:
        shape[shape.index(max(shape))] //= 2
    if rank and most == 9000:
        shape[choose.randrange(rank)] *= max(most // math.prod(shape) - choose.randrange(3), 1)
    if rank and choose.random() < 0.15:
        shape = [min(shape[0], int(most ** (1 / rank)))] * rank
    if rank and choose.random() < 0.015:
        shape[choose.randrange(rank)] = 0
    return tuple(shape)


def float_values(choose: random.Random, style: str) -> str:
    """With {shape} and {dtype} left open."""
    if style == "positive":
        return "(torch.rand({shape}{dtype}) + 0.5)"
    if style == "unit":
        return "torch.rand({shape}{dtype})"
    if style == "exact":
        return f"(torch.randint(-6, 7, {{shape}}{{as_float}}) / {choose.choice([1, 2, 2, 4])})"
    if style == "special":
        table = ", ".join([*choose.sample(SPECIALS, 2), "1.5", "-2.0", "0.25", "3.0"])
        return f"torch.tensor([{table}]{{dtype}})[torch.randint(6, {{shape}})]"
    if style == "wide":
        change = choose.choice(["* 30", "* 30", "* 1e-4", "* 1e4", "* 1e10", "+ 100"])
        return f"(torch.randn({{shape}}{{dtype}}) {change})"
    return "torch.randn({shape}{dtype})"


def values_text(seed: float, shape: Shape, dtype: DType, style: str | range) -> str:
    """One seed gives one kind of values, whatever the shape."""
    choose = random.Random(seed)
    if dtype == torch.bool:
        return f"(torch.rand({shape}) < 0.5)"
    if dtype.is_floating_point and isinstance(style, str):
        usual = dtype_argument(dtype, torch.float32)
        return float_values(choose, style).format(
            shape=shape, dtype=usual, as_float=f", dtype={dtype}"
        )
    if isinstance(style, str):
        limits = torch.iinfo(dtype)
        most = (
            min(limits.max, choose.choice([2**15, 2**26, 2**40, 2**62]))
            if style in ("wide", "special")
            else 7
        )
        style = range(1 if style == "positive" else max(limits.min, -most), most)
    return (
        f"torch.randint({style.start}, {style.stop}, {shape}{dtype_argument(dtype, torch.int64)})"
    )


def with_layout(
    choose: random.Random, shape: Shape, values: Callable[[Shape], str], may_repeat: bool
) -> str:
    """Any layout but the contiguous one."""
    rank, axis = len(shape), choose.randrange(len(shape) or 1)
    kind = choose.choice(["permuted", "permuted", "offset", "stepped", "expanded", "channels"])
    if rank == 0:
        return f"{values((3,))}[1]"
    if kind == "channels" and rank == 4:
        return f"{values(shape)}.contiguous(memory_format=torch.channels_last)"
    if kind in ("permuted", "channels") and rank > 1:
        order = choose.sample(range(rank), rank)
        stored = tuple(shape[order.index(i)] for i in range(rank))
        return f"{values(stored)}.permute{tuple(order)}"
    if kind == "expanded" and may_repeat:
        return f"{values(resized(shape, axis, 1))}.expand({shape})"
    step, start = (2, choose.randrange(2)) if kind == "stepped" else (1, choose.randint(1, 3))
    index = ":, " * axis + f"{start}:" + f":{step}" * (step > 1)
    return f"{values(resized(shape, axis, shape[axis] * step + start))}[{index}]"


def resized(shape: Sequence[int], axis: int, length: int) -> Shape:
    changed = list(shape)
    changed[axis] = length
    return tuple(changed)
