"""A loop program under construction."""

import operator
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from numpy.typing import DTypeLike

from ..dtypes import as_shape, dtype_name
from ..errors import BuildError, require
from ..graph import Graph
from ..value import Value, value_of
from . import limits
from .arrays import Array, View, index_of, scalar_of, stored
from .bounds import bound_loop
from .copies import copy_stale_reads
from .source_checks import refuse_jumps, refusing_carried_variables
from .syntax import Block, Branch, Loop, Tensor
from .text import block_lines, declaration
from .trace import Trace


class Output(View):
    value: Value | None = None

    @property
    def result(self) -> Value:
        """The graph's value for this tensor, once the program has ended."""
        if self.value is None:
            raise BuildError("an output has a result only after the `with` block")
        return self.value


@dataclass(frozen=True, eq=False)
class Range:
    trace: Trace
    start: Array | int
    stop: Array | int
    step: int
    limit: int | None
    name: str | None

    def __iter__(self) -> Iterator[Array]:
        start, stop = index_of(self.trace, self.start), index_of(self.trace, self.stop)
        counter = self.trace.counter(self.name)
        loop = Loop(counter, start, stop, self.step, self.limit)
        bound_loop(loop)
        with self.trace.looping(loop), refusing_carried_variables(sys._getframe(1)):
            yield Array(self.trace, "i64", (), lambda _: counter)


class Program:
    """`Case.loops` makes one. A name is changed where the loop language wouldn't take it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._trace = Trace()
        self._inputs: dict[int, Tensor] = {}
        self._outputs: dict[Tensor, Output] = {}

    def input(self, value: Value) -> View:
        """A value of the graph, to be read."""
        require(
            isinstance(value, Value), "p.input() takes a value of the graph, as from case.input()"
        )
        number = value_of(self._graph, value).number
        require(0 not in value.shape, "a loop program can't have an empty input; leave it out")
        if number not in self._inputs:
            name = self._trace.names.for_tensor(self._graph.names.get(number))
            self._inputs[number] = Tensor("in", name, value.dtype, value.shape)
        return View(self._trace, self._inputs[number])

    def output(
        self, dtype: DTypeLike, shape: int | Sequence[int] = (), *, name: str = "y"
    ) -> Output:
        """A result of the program, which starts as zeros."""
        tensor = Tensor(
            "out", self._trace.names.for_tensor(name), dtype_name(dtype), as_shape(shape)
        )
        require(0 not in tensor.shape, "a loop program can't have an empty output; leave it out")
        self._outputs[tensor] = Output(self._trace, tensor)
        return self._outputs[tensor]

    def local(
        self, dtype: DTypeLike, shape: int | Sequence[int] = (), *, name: str | None = None
    ) -> View:
        """A tensor for the rest of the loop or branch, which is zeros each time it gets here."""
        return View(self._trace, self._trace.declare(dtype_name(dtype), as_shape(shape), name))

    def let(self, value: Array, *, name: str | None = None) -> View:
        """A local tensor that starts as `value`, which is thus computed once."""
        require(
            isinstance(value, Array), "p.let() takes a traced value; for a number, use p.local()"
        )
        return stored(self._trace, value, name)

    def range(
        self,
        first: Array | int,
        stop: Array | int | None = None,
        step: int = 1,
        /,
        *,
        limit: int | None = None,
        name: str | None = None,
    ) -> Range:
        """As Python's, but the body of the `for` is traced once. `name` is the counter's."""
        require(
            not isinstance(step, Array) and step != 0,
            "a step must be a Python integer other than 0",
        )
        most = None if limit is None else operator.index(limit)
        require(most is None or most >= 0, "a limit can't be negative")
        start, end = (0, first) if stop is None else (first, stop)
        start, end = (bound.now() if isinstance(bound, Array) else bound for bound in (start, end))
        return Range(self._trace, start, end, operator.index(step), most, name)

    def if_(self, condition: Array | bool) -> AbstractContextManager[None]:
        refuse_jumps(sys._getframe(1))
        require(
            not isinstance(condition, Array) or condition.dtype == "bool",
            "a condition must be a bool; compare it with 0",
        )
        branch = Branch(scalar_of(self._trace, condition, "bool"))
        self._trace.add(branch)
        return self._trace.inside(branch.then)

    def else_(self) -> AbstractContextManager[None]:
        refuse_jumps(sys._getframe(1))
        match self._trace.block.statements:
            case [*_, Branch(otherwise=None) as branch]:
                branch.otherwise = Block()
                return self._trace.inside(branch.otherwise)
        raise BuildError("`with p.else_()` must come right after the block of a `with p.if_()`")

    def finish(self) -> None:
        """`Case.loops` calls this at the end of its block."""
        top = self._trace.top
        self._trace.close(top)
        require(self._inputs, "a loop program needs an input; read one with p.input(value)")
        require(self._outputs, "a loop program needs an output; declare one with p.output()")
        copy_stale_reads(top, self._trace.names)
        tensors = [*self._inputs.values(), *self._outputs]
        lines = [*map(declaration, tensors), *block_lines(top)]
        require(
            len(lines) <= limits.LINES,
            f"a loop program may have {limits.LINES} lines, not {len(lines)}; use p.range() for "
            "range(), which unrolls, or split the program",
        )
        results = self._graph.add("Loops", [*self._inputs], len(self._outputs), program=lines)
        for output, number in zip(self._outputs.values(), results, strict=True):
            output.value = Value(self._graph, number)
