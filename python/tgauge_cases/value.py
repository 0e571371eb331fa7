"""A value of a case's graph, with numpy's operators and methods."""

import math
from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from .dtypes import Shape, as_data, as_shape, dtype_name, is_float, is_integer
from .errors import BuildError, require
from .graph import Graph, Node, Slot
from .indexing import broadcast, position_in, product_shape, subscripts
from .op_table import op_row
from .operators import Operand, elementwise_dtypes

Axes = int | Sequence[int] | None


def slot_of(graph: Graph, operand: Any, dtype: str | None = None) -> Slot:
    """Numbers and arrays become constants."""
    if isinstance(operand, Value):
        require(operand.graph is graph, "this value belongs to another case")
        return operand.slot
    require(
        not isinstance(operand, Operand),
        "a graph's value and a loop program's can't meet; read the first with p.input(value), "
        "or take an output's `.result` after the `with` block",
    )
    data = as_data(operand, dtype)
    slot = Slot(data.dtype, data.array.shape)
    graph.constants[slot] = data
    return slot


class Value(Operand):
    def __init__(self, graph: Graph, slot: Slot) -> None:
        self.graph = graph
        self.slot = slot

    def __repr__(self) -> str:
        return f"Value({self.slot.name!r}, {self.slot.dtype}, {self.slot.shape})"

    @property
    def dtype(self) -> str:
        return self.slot.dtype or self._lacks("dtype")

    @property
    def shape(self) -> Shape:
        return self._lacks("shape") if self.slot.shape is None else self.slot.shape

    @property
    def known_shape(self) -> Shape | None:
        return self.slot.shape

    def typed(self, dtype: DTypeLike, shape: Sequence[int]) -> Self:
        """States the type of a value that comes from `Case.op`."""
        stated = dtype_name(dtype), as_shape(shape)
        known = self.slot.dtype or stated[0], stated[1] if self.known_shape is None else self.shape
        require(stated == known, f"this value is {known[0]}{list(known[1])} already")
        self.slot.dtype, self.slot.shape = stated
        return self

    def named(self, name: str) -> Self:
        """The value under this name, which is a copy if it has another."""
        if self.slot.name == name:
            return self
        is_free = self.slot.name is None
        value = (
            self
            if is_free
            else self._node("Identity", [self.slot], self.slot.dtype, self.known_shape)
        )
        self.graph.give_name(value.slot, name)
        return value

    def derived(self, op: str, shape: Shape | None, /, *others: "Value", **attrs: Any) -> Self:
        """The result of an op whose first operand this is, and that keeps its dtype."""
        slots = [slot_of(self.graph, operand) for operand in (self, *others)]
        return self._node(op, slots, self.slot.dtype, shape, **attrs)

    def elementwise(self, op: str, *operands: Any) -> Self:
        dtypes, dtype = elementwise_dtypes(op, operands)
        slots = [slot_of(self.graph, *pair) for pair in zip(operands, dtypes, strict=True)]
        shapes = [slot.shape for slot in slots if slot.shape is not None]
        return self._node(
            op, slots, dtype, broadcast(*shapes) if len(shapes) == len(slots) else None
        )

    def astype(self, dtype: DTypeLike) -> Self:
        name = dtype_name(dtype)
        return self._node("Cast", [self.slot], name, self.known_shape, to=name)

    def __matmul__(self, other: Any) -> Self:
        return self._product(self, other)

    def __rmatmul__(self, other: Any) -> Self:
        return self._product(other, self)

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
        size, stated = math.prod(self.shape), math.prod(dim for dim in shape if dim != -1)
        if shape.count(-1) == 1 and stated > 0:
            shape[shape.index(-1)] = size // stated
        require(math.prod(as_shape(shape)) == size, f"{list(self.shape)} can't become {dims}")
        flags = {"allowzero": 1} if 0 in shape else {}
        return self.derived("Reshape", tuple(shape), shape=shape, **flags)

    def transpose(self, *axes: int | Sequence[int]) -> Self:
        order = self._axes(np.array(axes, int).ravel().tolist()) or list(range(self.ndim))[::-1]
        require(len(order) == self.ndim, f"transpose() needs all {self.ndim} axes, or none")
        return self.derived("Transpose", tuple(self.shape[axis] for axis in order), perm=order)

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

    def _lacks(self, what: str) -> NoReturn:
        raise BuildError(
            f"the {what} of a value that comes from op() isn't known; state it with "
            ".typed(dtype, shape)"
        )

    def _node(
        self, op: str, slots: list[Slot], dtype: str | None, shape: Shape | None, /, **attrs: Any
    ) -> Self:
        others = op_row(op).besides_floats
        if dtype and not is_float(dtype) and others is not None:
            taken = ", ".join(["floats", *others])
            require(dtype in others, f"{op} takes {taken}, not {dtype}; use astype()")
        result = Slot(dtype, shape)
        self.graph.nodes.append(Node(op, [*slots], [result], attrs))
        return type(self)(self.graph, result)

    def _axes(self, given: Sequence[int]) -> list[int]:
        axes = [position_in(self.ndim, axis, "axis") for axis in given]
        require(len(set(axes)) == len(axes), f"the axes {list(given)} name one twice")
        return axes

    def _product(self, *operands: Any) -> Self:
        dtype = elementwise_dtypes("MatMul", operands)[1]
        left, right = (slot_of(self.graph, operand, dtype) for operand in operands)
        if left.shape is None or right.shape is None:
            return self._node("MatMul", [left, right], dtype, None)
        return self._node("MatMul", [left, right], dtype, product_shape(left.shape, right.shape))

    def _reduced(self, op: str, axis: Axes, keepdims: bool) -> Self:
        if axis is None and not keepdims:
            self._require_terms(op, self.known_shape or ())
            return self.derived(op, (), keepdims=0)
        given = range(self.ndim) if axis is None else axis if isinstance(axis, Sequence) else [axis]
        axes = self._axes(given)
        if not axes:  # To the op, no axes would mean all.
            return self
        self._require_terms(op, [self.shape[place] for place in axes])
        kept = [
            (place, dim) for place, dim in enumerate(self.shape) if keepdims or place not in axes
        ]
        shape = tuple(1 if place in axes else dim for place, dim in kept)
        return self.derived(op, shape, axes=axes, keepdims=int(keepdims))

    @staticmethod
    def _require_terms(op: str, dims: Sequence[int]) -> None:
        require(op != "ReduceMean" or all(dims), "an empty axis has no mean; test its length first")

    def _sliced(self, ranges: list[range]) -> Self:
        cut = {axis: kept for axis, kept in enumerate(ranges) if kept != range(self.shape[axis])}
        if not cut:
            return self
        return self.derived(
            "Slice",
            tuple(map(len, ranges)),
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
        positions = Value(self.graph, slot_of(self.graph, indices))
        require(is_integer(positions.dtype), "indices must be integers; for a mask, use where()")
        if positions.dtype not in ("i32", "i64"):
            positions = positions.astype("i64")
        shape = source.shape[:axis] + positions.shape + source.shape[axis + 1 :]
        return source.derived("Gather", shape, positions, axis=axis)
