"""A case under construction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from tgauge import _core

from .dtypes import as_tensor, dtype_name
from .errors import BuildError, as_build_errors, require
from .graph import Graph, as_json
from .loops.program import Program
from .value import Value, source_of, value_of

Store = Literal["selective", "all", "none"]


class Case:
    def __init__(self, *, contract: str | None = None, opt_level: int | None = None) -> None:
        self.contract = contract
        self.opt_level = opt_level
        self._graph = Graph()
        self._outputs: list[int] = []
        self._steps: list[dict[str, Any]] = []

    def input(self, name: str, values: ArrayLike, dtype: DTypeLike | None = None) -> Value:
        """A tensor that a compiler sees only at run time."""
        return Value(self._graph, self._graph.input(as_tensor(values, dtype))).named(name)

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Value:
        """A tensor that a compiler may fold."""
        return value_of(self._graph, values, dtype)

    def op(self, op: str, /, *operands: Value | ArrayLike | None, **attrs: Any) -> Value:
        """Any op of `tgauge list ops`. `None` is an omitted operand."""
        return self.op_results(op, 1, *operands, **attrs)[0]

    def op_results(
        self, op: str, count: int, /, *operands: Value | ArrayLike | None, **attrs: Any
    ) -> list[Value]:
        """The same, for an op with `count` results."""
        attrs = {
            key: dtype_name(attr) if isinstance(attr, np.dtype | type) else attr
            for key, attr in attrs.items()
        }

        def added(dtype_of_numbers: str | None) -> list[Value]:
            sources = [
                source_of(self._graph, x, dtype_of_numbers if type(x) in (int, float) else None)
                if x is not None
                else None
                for x in operands
            ]
            return [Value(self._graph, x) for x in self._graph.add(op, sources, count, **attrs)]

        # A Python number takes the dtype of the op's data, unless it is an index or a scale.
        data = operands[1:] if op == "Where" else operands
        try:
            return added(next((x.dtype for x in data if isinstance(x, Value)), None))
        except BuildError as refusal:
            try:
                return added(None)
            except BuildError:
                raise refusal from None

    @contextmanager
    def loops(self) -> Iterator[Program]:
        """Traces the `with` block into a `Loops` node."""
        program = Program(self._graph)
        yield program
        program.finish()

    def gradient(
        self,
        of: Value | Sequence[Value],
        seeds: Value | Sequence[Value],
        inputs: Sequence[Value],
        *,
        store: Store = "selective",
    ) -> list[Value]:
        """The gradient of the sum of value times seed, for each of the inputs."""
        values, weights = ([x] if isinstance(x, Value) else x for x in (of, seeds))
        require(values and len(values) == len(weights), "each value needs one seed")
        attrs: dict[str, Any] = {"of": len(values)} if len(values) > 1 else {}
        attrs |= {} if store == "selective" else {"store": store}
        return self.op_results("Gradient", len(inputs), *values, *weights, *inputs, **attrs)

    def output(self, **values: Value) -> None:
        """Has the values checked, under these names."""
        for name, value in values.items():
            number = value_of(self._graph, value).named(name).number
            require(number not in self._outputs, f"{name!r} is an output already")
            self._outputs.append(number)

    def step(
        self,
        step: str,
        at: Value | str,
        *loops: str,
        sizes: Sequence[int] = (),
        masked: bool = False,
        value: Value | str | None = None,
    ) -> None:
        """Adds a step to the schedule."""
        keys = {"step": step, "at": at, "loops": loops, "sizes": list(sizes), "masked": masked}
        given = {
            key: value_of(self._graph, item) if isinstance(item, Value) else item
            for key, item in (keys | {"value": value}).items()
            if isinstance(item, Value) or item
        }
        self._steps.append(given)

    def text(self) -> str:
        """The case file, with all of its data inside."""
        return self.finished().text()

    def save(self, path: str | PathLike[str]) -> Path:
        """Data past the first 8 MiB goes beside the file, into PATH.data if that is free."""
        with as_build_errors():
            self.finished().save(path)
        return Path(path)

    def finished(self) -> _core.Case:
        """The case so far, as the functions of `tgauge` take it."""
        require(self._outputs, "the case has no output; name one with case.output(y=value)")
        names = self._graph.builder.names()
        steps = [
            {key: names[x.number] if isinstance(x, Value) else x for key, x in step.items()}
            for step in self._steps
        ]
        schedule = as_json({"steps": steps, "opt_level": self.opt_level})
        with as_build_errors():
            return self._graph.builder.case(self._outputs, schedule, self.contract)
