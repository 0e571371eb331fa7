"""What Python code holds inside a loop program: computed arrays, and views of its tensors."""

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from ..dtypes import Shape, as_number, dtype_name, is_integer
from ..errors import BuildError, require
from ..indexing import broadcast, position_in, product_shape, subscripts
from ..operators import Number, Operand, elementwise_dtypes, require_real_division
from .affine import advanced, distance
from .syntax import Call, Indices, Literal, Load, Read, Scalar, Tensor, Write, count_parts, loads_in
from .trace import Trace

# A larger expression is stored: each use writes it out in full, and lines have limits.
MOST_PARTS = 24

Locate = Callable[[Indices], Indices]


class Array(Operand):
    """Computed where it is used, from what the tensors held when it was made."""

    def __init__(
        self,
        trace: Trace,
        dtype: str,
        shape: Shape,
        element: Callable[[Indices], Scalar],
    ) -> None:
        self._trace = trace
        self._block = trace.block
        self._dtype = dtype
        self._shape = shape
        self._element = element

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.dtype}, {self.shape})"

    @property
    def dtype(self) -> str:
        return self._dtype

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def is_in_scope(self) -> bool:
        return self._block.is_open

    def elementwise(self, op: str, *operands: Any) -> "Array":
        require(
            not op.startswith("Bitwise"),
            "in loops, & | ^ ~ need bools; put comparisons in parentheses",
        )
        dtypes, dtype = elementwise_dtypes(op, operands)
        if op == "Pow":
            return self._power(*operands)
        if op == "Relu":
            return self.elementwise("Max", self, 0)
        if op == "Sigmoid":
            return 1 / (1 + self.elementwise("Exp", -self))
        arrays = [traced(self._trace, *pair) for pair in zip(operands, dtypes, strict=True)]
        if op == "Where" and not any(isinstance(operand, Array) for operand in operands[1:]):
            arrays[1] = self._call(dtype, dtype, arrays[1])  # Two numbers have no dtype to meet.
        return self._call(op, dtype, *arrays)

    def astype(self, dtype: DTypeLike) -> "Array":
        name = dtype_name(dtype)
        return self.now() if name == self.dtype else self._call(name, name, self.now())

    def __getitem__(self, key: Any) -> "Array":
        return self._rearranged(*_window(self._trace, self.shape, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        raise BuildError("a computed value can't be written; store it first, with p.let()")

    @property
    def T(self) -> "Array":
        return self._rearranged(self.shape[::-1], lambda indices: indices[::-1])

    def sum(self) -> "Array":
        """Of all elements."""
        require(self.dtype != "bool", "sum() needs numbers, not bool; use astype()")
        terms, total = self.now(), self._trace.declare(self.dtype, (), "sum")
        with self._trace.each_element(self.shape) as indices:
            self._trace.add(Write(total, (), "+=", terms._element(indices)))
        return View(self._trace, total).now()

    def __matmul__(self, other: "Array") -> "Array":
        left, right = self.now(), traced(self._trace, other, self.dtype)
        require(self.dtype != "bool", "`@` needs numbers, not bool; use astype()")
        require(max(left.ndim, right.ndim) <= 2, "in loops, @ takes vectors and matrices")
        total = self._trace.declare(self.dtype, product_shape(left.shape, right.shape), "product")
        # The columns are innermost, where they are contiguous.
        with self._trace.each_element(left.shape + right.shape[1:]) as indices:
            depth = left.ndim - 1
            term = Call(
                "Mul", (left._element(indices[: depth + 1]), right._element(indices[depth:]))
            )
            self._trace.add(Write(total, indices[:depth] + indices[depth + 1 :], "+=", term))
        return View(self._trace, total).now()

    def now(self) -> "Array":
        """Its present value, which later writes don't change."""
        self._require_scope()
        return self

    def _require_scope(self) -> None:
        require(
            self._trace.block and self.is_in_scope,
            "a counter, local or value from inside a traced loop or branch is used after its end; "
            "declare a tensor with p.local() before it, and write to that with `t[()] = ` or `+=`",
        )

    def _rearranged(self, shape: Shape, locate: Locate) -> "Array":
        element = self.now()._element
        return Array(self._trace, self.dtype, shape, lambda at: element(locate(at)))

    def _broadcast_element(self, indices: Indices) -> Scalar:
        own = zip(indices[len(indices) - self.ndim :], self.shape, strict=True)
        return self._element(tuple(Literal(0) if dim == 1 else index for index, dim in own))

    def _call(self, op: str, dtype: str, *operands: "Array") -> "Array":
        def element(indices: Indices) -> Scalar:
            return Call(op, tuple(operand._broadcast_element(indices) for operand in operands))

        shape = broadcast(*(operand.shape for operand in operands))
        result = Array(self._trace, dtype, shape, element)
        parts = count_parts(element((Literal(0),) * len(shape)))
        return result if parts <= MOST_PARTS else stored(self._trace, result).now()

    def _power(self, base: Any, exponent: Any) -> "Array":
        require(
            isinstance(exponent, int | np.integer) and exponent >= 1,
            "in loops, an exponent is a positive integer of Python or numpy; use sqrt(), or "
            "exp(b * log(a))",
        )
        return math.prod([base] * (int(exponent) - 1), start=self.now())


class View(Array):
    """Part of a tensor, which can be written as well."""

    def __init__(
        self, trace: Trace, tensor: Tensor, shape: Shape | None = None, locate: Locate = tuple
    ) -> None:
        super().__init__(trace, tensor.dtype, tensor.shape if shape is None else shape, _unread)
        self._tensor = tensor
        self._locate = locate
        self._indexed: Read | None = None
        self._subscript: tuple[object, ...] = ()
        self._is_updated = False

    def now(self) -> Array:
        self._require_scope()
        read = self._trace.read(self._tensor, self.shape, self._locate, self._indexed)
        return Array(
            self._trace, self.dtype, self.shape, lambda at: Load(read, at, read.locate(at))
        )

    def __getitem__(self, key: Any) -> "View":
        view = self._rearranged(*_window(self._trace, self.shape, key))
        view._subscript = (self, *_key_parts(key))
        return view

    def __setitem__(self, key: Any, value: Any) -> None:
        # Python ends `x[i] += e` by assigning the updated view to itself.
        if isinstance(value, View) and value._is_updated:
            subscript = (self, *_key_parts(key))
            if list(map(id, subscript)) == list(map(id, value._subscript)):
                return
        self[key]._write("=", value)

    @property
    def T(self) -> "View":
        return self._rearranged(self.shape[::-1], lambda indices: indices[::-1])

    def __iadd__(self, other: Any) -> Self:
        return self._write("+=", other)

    def __isub__(self, other: Any) -> Self:
        return self._write("-=", other)

    def __imul__(self, other: Any) -> Self:
        return self._write("*=", other)

    def __itruediv__(self, other: Any) -> Self:
        require_real_division(self.dtype)
        return self._write("/=", other)

    def __ifloordiv__(self, other: Any) -> Self:
        return self._write("=", self // other)

    def __imod__(self, other: Any) -> Self:
        return self._write("=", self % other)

    def __ipow__(self, other: Any) -> Self:
        return self._write("=", self**other)

    def __imatmul__(self, other: Array) -> Self:
        return self._write("=", self @ other)

    def __iand__(self, other: Any) -> Self:
        return self._write("=", self & other)

    def __ior__(self, other: Any) -> Self:
        return self._write("=", self | other)

    def __ixor__(self, other: Any) -> Self:
        return self._write("=", self ^ other)

    def _rearranged(self, shape: Shape, locate: Locate) -> "View":
        self._require_scope()
        view = View(self._trace, self._tensor, shape, lambda at: self._locate(locate(at)))
        if not shape:
            view._indexed = self._indexed or self._trace.mark(Read(self._tensor, (), view._locate))
        return view

    def _write(self, symbol: str, value: Any) -> Self:
        self._require_scope()
        tensor = self._tensor
        require(tensor.role != "in", f"{tensor.name} is an input; to change a copy, use p.let()")
        require(
            symbol == "=" or self.dtype != "bool",
            f"`{symbol}` needs numbers; for bools, use |= or &=",
        )
        source = traced(self._trace, value, self.dtype)
        require(
            broadcast(self.shape, source.shape) == self.shape,
            f"a value of shape {list(source.shape)} doesn't fit in a view of {list(self.shape)}",
        )
        if 0 in self.shape:
            return self
        with self._trace.each_element(self.shape) as counters:
            indices, scalar = self._locate(counters), source._broadcast_element(counters)
            own = tuple(
                load.read
                for load in loads_in(scalar, *indices)
                if counters and load.read.tensor is tensor and load.in_tensor != indices
            )
            self._trace.add(Write(tensor, indices, symbol, scalar, self._indexed, own))
        self._is_updated = True
        return self


def traced(trace: Trace, operand: Any, dtype: str) -> Array:
    """The present value of an array or a number, which must fit the dtype."""
    if isinstance(operand, Number):
        literal = Literal(as_number(operand, dtype), dtype)
        return Array(trace, dtype, (), lambda _: literal)
    require(
        isinstance(operand, Array),
        f"a loop program can't use a {type(operand).__name__}; read a graph's value with "
        "p.input(value), and an array with p.input(case.constant(array))",
    )
    array: Array = operand
    require(
        array._trace is trace,
        "this value belongs to another loop program; pass it on as p.input(output.result)",
    )
    require(array.dtype == dtype, f"{dtype} is needed here, not {array.dtype}; use astype()")
    return array.now()


def scalar_of(trace: Trace, operand: Any, dtype: str) -> Scalar:
    array = traced(trace, operand, dtype)
    require(array.ndim == 0, f"one element is needed here, not {list(array.shape)}; loop over them")
    return array._element(())


def index_of(trace: Trace, operand: Any) -> Scalar:
    """An index or a bound."""
    if isinstance(operand, Array):
        require(
            is_integer(operand.dtype), f"an index or a bound can't be {operand.dtype}; use astype()"
        )
        operand = operand.astype("i64")
    return scalar_of(trace, operand, "i64")


def stored(trace: Trace, array: Array, name: str | None = None) -> View:
    value = traced(trace, array, array.dtype)
    return View(trace, trace.declare(array.dtype, array.shape, name))._write("=", value)


def _unread(_: Indices) -> NoReturn:
    raise AssertionError("a view's elements come from now()")


def _key_parts(key: Any) -> list[object]:
    if isinstance(key, slice):
        return [slice, key.start, key.stop, key.step]
    return (
        [part for entry in key for part in _key_parts(entry)] if isinstance(key, tuple) else [key]
    )


def _window(trace: Trace, shape: Shape, key: Any) -> tuple[Shape, Locate]:
    """The shape that a subscript leaves, and where its elements lie."""
    dims = iter(shape)
    lengths: list[int] = []
    starts: list[Scalar] = []
    strides: dict[int, tuple[int, int]] = {}
    for entry in subscripts(key, len(shape)):
        if entry is None:
            lengths.append(1)
        elif isinstance(entry, slice):
            start, step, length = _slice(trace, next(dims), entry)
            strides[len(starts)] = len(lengths), step
            starts.append(start)
            lengths.append(length)
        elif isinstance(entry, int | np.integer):
            starts.append(Literal(position_in(next(dims), entry)))
        else:
            next(dims)
            starts.append(index_of(trace, entry))

    def locate(indices: Indices) -> Indices:
        located = starts.copy()
        for axis, (own_axis, step) in strides.items():
            located[axis] = advanced(starts[axis], indices[own_axis], step)
        return tuple(located)

    return tuple(lengths), locate


def _slice(trace: Trace, dim: int, entry: slice) -> tuple[Scalar, int, int]:
    """Its start, step and length."""
    if not isinstance(entry.start, Operand) and not isinstance(entry.stop, Operand):
        kept = range(dim)[entry]
        return Literal(kept.start), kept.step, len(kept)
    span = None
    if entry.start is not None and entry.stop is not None:
        start = index_of(trace, entry.start)
        span = distance(start, index_of(trace, entry.stop))
    if span is None:
        raise BuildError(
            "a slice needs a fixed length, as in x[i : i + 3]; or else loop with p.range()"
        )
    step = 1 if entry.step is None else operator.index(entry.step)
    return start, step, len(range(0, span, step))
