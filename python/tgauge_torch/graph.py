"""Formulas in the ops of Tensorgauge's graphs, and their encoding for targets/torch/reading.cpp."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

Shape = tuple[int, ...]
Number = bool | int | float
# As PyTorch is optional, its types are unknown to the type checker.
Tensor = Any
DType = Any

EIGHT_BIT_FLOATS = {
    getattr(torch, f"float8_{kind}"): f"f8{kind}"
    for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")
}
DTYPE_NAMES = {
    torch.bool: "bool",
    torch.uint8: "u8",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
} | EIGHT_BIT_FLOATS
HALVES = (torch.float16, torch.bfloat16)


class Unsupported(Exception):
    """The program may be fine, but we can't tell what it means."""


class Undefined(Exception):
    """PyTorch doesn't say what the program means."""


def saturates(dtype: DType) -> bool:
    """Releases of PyTorch differ in what a cast makes of a value that is too large."""
    return bool(torch.tensor(1e9, dtype=torch.float32).to(dtype).float().isfinite())


def dtype_name(dtype: DType) -> str:
    if dtype not in DTYPE_NAMES:
        raise Unsupported(f"tensors of {dtype} are not supported")
    return DTYPE_NAMES[dtype]


@dataclass(eq=False)
class Step:
    """A node, or an input or a constant with its `data`."""

    op: str = ""
    operands: Sequence[Value | None] = ()
    attrs: dict[str, Any] = field(default_factory=dict)
    names: Sequence[str] = ("",)
    data: Tensor | None = None
    is_input: bool = False
    serial: int = field(default_factory=itertools.count().__next__)


@dataclass(eq=False)
class Value:
    step: Step
    shape: Shape
    dtype: DType
    # Whether a gradient flows from it back to an input.
    varies: bool = False
    position: int = 0

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return bool(self.dtype.is_floating_point)

    def then(
        self,
        op: str,
        *others: Value | Number | None,
        gives: Sequence[int] | None = None,
        dtype: DType | None = None,
        **attrs: Any,
    ) -> Value:
        """The result has the shape `gives`, or else the operands' shapes broadcast."""
        operands = [self, *(None if x is None else self.like(x) for x in others)]
        given = [x for x in operands if x is not None]
        shape = np.broadcast_shapes(*(x.shape for x in given)) if gives is None else gives
        dtype = dtype or self.dtype
        varies = dtype.is_floating_point and op != "Detach" and any(x.varies for x in given)
        return Value(Step(op, operands, attrs), tuple(shape), dtype, varies)

    def like(self, other: Value | Number) -> Value:
        """Gives a number this value's dtype."""
        return other if isinstance(other, Value) else constant(other, self.dtype)

    def cast(self, dtype: DType) -> Value:
        if dtype == self.dtype:
            return self
        # PyTorch makes a narrower float only of an f32.
        source = self.cast(torch.float32) if dtype in (*HALVES, *EIGHT_BIT_FLOATS) else self
        attrs: dict[str, Any] = (
            {"saturate": int(saturates(dtype))} if dtype in EIGHT_BIT_FLOATS else {}
        )
        return source.then("Cast", dtype=dtype, to=dtype_name(dtype), **attrs)

    def widened(self) -> Value:
        """In the dtype that kernels compute in."""
        if self.is_float:
            return self.cast(torch.float32) if self.dtype in HALVES else self
        return self.cast(torch.int64)

    def detached(self) -> Value:
        return self.then("Detach") if self.varies else self

    def with_slope(self, x: Value, slope: Value) -> Value:
        """For an op of `x` whose backward pass is less accurate than the formula's derivative."""
        if not x.varies:
            return self
        operands = [self.detached(), x, slope.detached().expand(x.shape)]
        return Value(Step("Detach", operands), self.shape, self.dtype, varies=True)

    def reshape(self, shape: Sequence[int]) -> Value:
        source = self.step.operands[0] if self.step.op == "Reshape" else self
        assert source is not None
        if tuple(shape) == source.shape:
            return source
        return source.then("Reshape", gives=shape, shape=list(shape), allowzero=1)

    def flat(self) -> Value:
        return self.reshape([self.size])

    def permute(self, order: Sequence[int]) -> Value:
        shape = [self.shape[axis] for axis in order]
        long_axes = [axis for axis in order if self.shape[axis] != 1]
        if long_axes == sorted(long_axes):
            return self.reshape(shape)
        return self.then("Transpose", gives=shape, perm=list(order))

    def move_axis(self, source: int, target: int) -> Value:
        order = list(range(self.rank))
        order.insert(target % self.rank, order.pop(source))
        return self.permute(order)

    def expand(self, shape: Sequence[int]) -> Value:
        if tuple(shape) == self.shape:
            return self
        return self.then("Expand", gives=shape, shape=list(shape))

    def along(self, axis: int, rank: int) -> Value:
        """Shapes a vector to broadcast along one axis."""
        return self.reshape([self.size if i == axis % rank else 1 for i in range(rank)])

    def slice(self, axis: int, start: int, end: int) -> Value:
        if (start, end) == (0, self.shape[axis]):
            return self
        shape = list(self.shape)
        shape[axis] = end - start
        return self.then("Slice", gives=shape, starts=[start], ends=[end], axes=[axis])

    def gather(self, axis: int, indices: Value | np.ndarray) -> Value:
        chosen = indices if isinstance(indices, Value) else constant(indices, torch.int64)
        axis %= self.rank
        shape = (*self.shape[:axis], *chosen.shape, *self.shape[axis + 1 :])
        if 0 in shape:
            return self.like(0).expand(shape)
        return self.then("Gather", chosen, gives=shape, axis=axis)

    def scatter(self, positions: Value, updates: Value, reduction: str = "none") -> Value:
        """Positions count through all the elements."""
        if positions.size == 0:
            return self
        updates = updates.cast(self.dtype).expand(positions.shape).flat()
        changed = self.flat().then(
            "ScatterElements", positions.flat(), updates, gives=[self.size], reduction=reduction
        )
        return changed.reshape(self.shape)

    def reduce(self, op: str, axes: Iterable[int]) -> Value:
        """Keeps the axes, with a length of 1."""
        chosen = sorted({axis % self.rank for axis in axes}) if self.rank else []
        shape = [1 if axis in chosen else length for axis, length in enumerate(self.shape)]
        return self.then(op, gives=shape, axes=chosen) if chosen else self

    def any(self, axes: Iterable[int]) -> Value:
        return self.cast(torch.bool).cast(torch.int64).reduce("ReduceSum", axes) > 0

    def matmul(self, other: Value) -> Value:
        batch = np.broadcast_shapes(self.shape[:-2], other.shape[:-2])
        return self.then("MatMul", other, gives=(*batch, self.shape[-2], other.shape[-1]))

    def equals(self, other: Value | Number) -> Value:
        return self.then("Equal", other, dtype=torch.bool)

    def is_nan(self) -> Value:
        if not self.is_float:
            return constant(False, torch.bool).expand(self.shape)
        return self.detached().then("IsNaN", dtype=torch.bool)

    def is_inf(self) -> Value:
        if not self.is_float:
            return constant(False, torch.bool).expand(self.shape)
        return self.detached().then("IsInf", dtype=torch.bool)

    def unspecified(self) -> Value:
        """Any value is legal in place of this one."""
        return self.then("Unspecified", of="Algorithm")

    def between(self, one: Value, other: Value) -> Value:
        """This value is legal, and so is any up to the other two."""
        bounds = one.detached().expand(self.shape), other.detached().expand(self.shape)
        return self.then("Unspecified", *bounds, of="Algorithm")

    def __neg__(self) -> Value:
        return self.then("Neg") if self.is_float else 0 - self

    def __abs__(self) -> Value:
        return self.then("Abs")

    def __add__(self, other: Value | Number) -> Value:
        return self.then("Add", other)

    def __sub__(self, other: Value | Number) -> Value:
        return self.then("Sub", other)

    def __rsub__(self, other: Number) -> Value:
        return self.like(other) - self

    def __mul__(self, other: Value | Number) -> Value:
        is_one = not isinstance(other, Value) and other == 1
        return self if is_one else self.then("Mul", other)

    def __truediv__(self, other: Value | Number) -> Value:
        is_one = not isinstance(other, Value) and other == 1
        return self if is_one else self.then("Div", other)

    def __rtruediv__(self, other: Number) -> Value:
        return self.like(other) / self

    def __lt__(self, other: Value | Number) -> Value:
        return self.then("Less", other, dtype=torch.bool)

    def __le__(self, other: Value | Number) -> Value:
        return self.then("LessOrEqual", other, dtype=torch.bool)

    def __gt__(self, other: Value | Number) -> Value:
        return self.like(other) < self

    def __ge__(self, other: Value | Number) -> Value:
        return self.like(other) <= self

    def __and__(self, other: Value) -> Value:
        return self.then("And" if self.dtype == torch.bool else "BitwiseAnd", other)

    def __or__(self, other: Value) -> Value:
        return self.then("Or" if self.dtype == torch.bool else "BitwiseOr", other)

    def __xor__(self, other: Value) -> Value:
        return self.then("Xor" if self.dtype == torch.bool else "BitwiseXor", other)

    def __invert__(self) -> Value:
        return self.then("Not" if self.dtype == torch.bool else "BitwiseNot")


def leaf(data: Tensor, is_input: bool = True) -> Value:
    """Holds a copy of what the tensor has now."""
    dtype_name(data.dtype)
    copy = data.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
    return Value(Step(data=copy, is_input=is_input), tuple(data.shape), data.dtype)


def constant(numbers: Number | np.ndarray, dtype: DType) -> Value:
    """Floats that the dtype can't hold are cast in the graph, since a kernel may keep them wide."""
    exact = torch.from_numpy(np.array(numbers, np.float64 if dtype.is_floating_point else None))
    rounded = exact.to(dtype)
    if torch.equal(rounded.to(exact.dtype).nan_to_num(), exact.nan_to_num()):
        return leaf(rounded, is_input=False)
    return leaf(exact, is_input=False).cast(dtype)


def where(condition: Value, yes: Value | Number, no: Value | Number) -> Value:
    typed = yes if isinstance(yes, Value) else no
    assert isinstance(typed, Value)
    return condition.then("Where", typed.like(yes), typed.like(no), dtype=typed.dtype)


def concat(parts: Sequence[Value], axis: int) -> Value:
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    return parts[0].then("Concat", *parts[1:], gives=shape, axis=axis)


def positions_in(shape: Sequence[int]) -> np.ndarray:
    return np.arange(math.prod(shape)).reshape(shape)


def encoded(roots: Sequence[Value]) -> tuple[list[dict[str, Any]], list[Tensor], list[int]]:
    """The steps that the roots need, the tensors among those, and the roots' numbers."""
    needed: set[Step] = set()
    waiting = [value.step for value in roots]
    while waiting:
        step = waiting.pop()
        if step not in needed:
            needed.add(step)
            waiting += [x.step for x in step.operands if x is not None]

    steps: list[dict[str, Any]] = []
    tensors = []
    firsts: dict[Step, int] = {}
    count = 0
    for step in sorted(needed, key=lambda step: step.serial):
        firsts[step] = count
        count += len(step.names)
        if step.data is not None:
            steps.append({"is_input": step.is_input})
            tensors.append(step.data)
            continue
        operands = [None if x is None else firsts[x.step] + x.position for x in step.operands]
        steps.append({"op": step.op, "in": operands, "attrs": step.attrs, "out": step.names})
    return steps, tensors, [firsts[value.step] + value.position for value in roots]


def encoded_graph(
    outputs: Sequence[tuple[str, Value]], assumed: Sequence[Value]
) -> tuple[dict[str, Any], list[Tensor]]:
    named = [Value(Step("Identity", [x], names=[name]), x.shape, x.dtype) for name, x in outputs]
    steps, tensors, roots = encoded([*named, *assumed])
    return {"steps": steps, "outputs": roots[: len(named)], "assumed": roots[len(named) :]}, tensors
