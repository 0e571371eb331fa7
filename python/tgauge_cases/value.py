"""A value of a case's graph, with numpy's operators and methods."""

from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike
from tgauge._core import Tensor

from .dtypes import Shape, as_shape, as_tensor, dtype_name, is_integer
from .errors import BuildError, require
from .graph import Graph
from .indexing import position_in, subscripts
from .operators import Operand, elementwise_dtypes

Axes = int | Sequence[int] | None


def source_of(graph: Graph, operand: Any, dtype: DTypeLike | None = None) -> int | Tensor:
    if isinstance(operand, Value):
        require(operand.graph is graph, "this value belongs to another case")
        return operand.number
    require(
        not isinstance(operand, Operand),
        "a graph's value and a loop program's can't meet; read the first with p.input(value), "
        "or take an output's `.result` after the `with` block",
    )
    return as_tensor(operand, dtype)


def value_of(graph: Graph, operand: Any, dtype: DTypeLike | None = None) -> "Value":
    """Numbers and arrays become constants."""
    source = source_of(graph, operand, dtype)
    return Value(graph, source if isinstance(source, int) else graph.constant(source))


class Value(Operand):
    def __init__(self, graph: Graph, number: int) -> None:
        self.graph = graph
        self.number = number
        self._dtype, self._shape = graph.builder.type(number)

    def __repr__(self) -> str:
        return f"Value({self.graph.names.get(self.number)!r}, {self.dtype}, {self.shape})"

    @property
    def dtype(self) -> str:
        return self._dtype

    @property
    def shape(self) -> Shape:
        return tuple(self._shape)

    def typed(self, dtype: DTypeLike, shape: Sequence[int]) -> Self:
        """Asserts the value's type."""
        require(
            (dtype_name(dtype), as_shape(shape)) == (self.dtype, self.shape),
            f"this value is {self.dtype}{self._shape} already",
        )
        return self

    def named(self, name: str) -> Self:
        """The value under this name, which is a copy if it has another."""
        own = self.graph.names.get(self.number)
        if own == name:
            return self
        value = self if own is None else self.then("Identity")
        self.graph.give_name(value.number, name)
        return value

    def then(self, op: str, /, *others: "Value", **attrs: Any) -> Self:
        """The result of an op whose first operand this is."""
        sources = [source_of(self.graph, operand) for operand in (self, *others)]
        return type(self)(self.graph, *self.graph.add(op, sources, **attrs))

    def elementwise(self, op: str, *operands: Any) -> Self:
        dtypes, _ = elementwise_dtypes(op, operands)
        sources = [source_of(self.graph, *pair) for pair in zip(operands, dtypes, strict=True)]
        return type(self)(self.graph, *self.graph.add(op, sources))

    def astype(self, dtype: DTypeLike) -> Self:
        return self.then("Cast", to=dtype_name(dtype))

    def __matmul__(self, other: Any) -> Self:
        return self.elementwise("MatMul", self, other)

    def __rmatmul__(self, other: Any) -> Self:
        return self.elementwise("MatMul", other, self)

    def __getitem__(self, key: Any) -> Self:
        entries = subscripts(key, self.ndim)
        lists = [entry for entry in entries if isinstance(entry, Operand | np.ndarray | list)]
        if lists:
            return self._gathered(entries, lists[0])
        dims, shape, ranges = iter(self.shape), [], []
        for entry in entries:
            if entry is None:
                shape.append(1)
            elif isinstance(entry, slice):
                ranges.append(range(next(dims))[entry] or range(0))
                shape.append(len(ranges[-1]))
            else:
                position = position_in(next(dims), entry)
                ranges.append(range(position, position + 1))
        sliced = self._sliced(ranges)
        return sliced if sliced.shape == tuple(shape) else sliced.reshape(shape)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise BuildError("a graph's values never change; use where(), or write in `case.loops()`")

    def reshape(self, *dims: int | Sequence[int]) -> Self:
        shape: list[int] = np.array(dims, int).ravel().tolist()
        return self.then("Reshape", shape=shape, **({"allowzero": 1} if 0 in shape else {}))

    def transpose(self, *axes: int | Sequence[int]) -> Self:
        order = self._axes(np.array(axes, int).ravel().tolist()) or list(range(self.ndim))[::-1]
        return self.then("Transpose", perm=order)

    @property
    def T(self) -> Self:
        return self.transpose()

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return self._reduced("ReduceSum", axis, keepdims)

    def prod(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return self._reduced("ReduceProd", axis, keepdims)

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return self._reduced("ReduceMean", axis, keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return self._reduced("ReduceMax", axis, keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Self:
        return self._reduced("ReduceMin", axis, keepdims)

    def _axes(self, given: Sequence[int]) -> list[int]:
        axes = [position_in(self.ndim, axis, "axis") for axis in given]
        require(len(set(axes)) == len(axes), f"the axes {list(given)} name one twice")
        return axes

    def _reduced(self, op: str, axis: Axes, keepdims: bool) -> Self:
        given = range(self.ndim) if axis is None else axis if isinstance(axis, Sequence) else [axis]
        axes = self._axes(given)
        if not axes:  # To the op, no axes would mean all.
            return self
        has_terms = all(self.shape[place] for place in axes)
        require(op != "ReduceMean" or has_terms, "an empty axis has no mean; test its length first")
        return self.then(op, axes=axes, keepdims=int(keepdims))

    def _sliced(self, ranges: list[range]) -> Self:
        cut = {axis: kept for axis, kept in enumerate(ranges) if kept != range(self.shape[axis])}
        if not cut:
            return self
        return self.then(
            "Slice",
            starts=[kept.start for kept in cut.values()],
            # An end of -1 would count from the back.
            ends=[
                kept.stop if kept.stop >= 0 else -self.shape[axis] - 1 for axis, kept in cut.items()
            ],
            axes=list(cut),
            steps=[kept.step for kept in cut.values()],
        )

    def _gathered(self, entries: list[Any], indices: Any) -> Self:
        require(
            sum(not isinstance(entry, slice) for entry in entries) == 1,
            'a tensor of indices goes only with slices; index twice, or use op("GatherND")',
        )
        axis = [entry is indices for entry in entries].index(True)
        source = self[(*entries[:axis], slice(None), *entries[axis + 1 :])]
        positions = value_of(self.graph, indices)
        require(is_integer(positions.dtype), "indices must be integers; for a mask, use where()")
        if positions.dtype not in ("i32", "i64"):
            positions = positions.astype("i64")
        return source.then("Gather", positions, axis=axis)
