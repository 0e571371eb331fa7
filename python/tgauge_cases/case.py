"""A case under construction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .case_file import TensorWriter, case_text
from .dtypes import as_data, dtype_name, is_float
from .errors import require
from .graph import Graph, Node, Slot
from .loops.program import Program
from .op_table import op_row, result_dtype
from .saving import save_case
from .value import Value, slot_of

Store = Literal["selective", "all", "none"]


class Case:
    def __init__(self, *, contract: str | None = None, opt_level: int | None = None) -> None:
        self.contract = contract
        self.opt_level = opt_level
        self._graph = Graph()
        self._outputs: list[Slot] = []
        self._steps: list[dict[str, Any]] = []

    def input(self, name: str, values: ArrayLike, dtype: DTypeLike | None = None) -> Value:
        """A tensor that a compiler sees only at run time."""
        data = as_data(values, dtype)
        value = Value(self._graph, Slot(data.dtype, data.array.shape)).named(name)
        self._graph.inputs[value.slot] = data
        return value

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Value:
        """A tensor that a compiler may fold."""
        name = None if dtype is None else dtype_name(dtype)
        return Value(self._graph, slot_of(self._graph, values, name))

    def op(self, op: str, /, *operands: Value | ArrayLike | None, **attrs: Any) -> Value:
        """Any op of `tgauge list ops`. `None` is an omitted operand."""
        return self.op_results(op, 1, *operands, **attrs)[0]

    def op_results(
        self, op: str, count: int, /, *operands: Value | ArrayLike | None, **attrs: Any
    ) -> list[Value]:
        """The same, for an op with `count` results."""
        data = operands[1:] if op == "Where" else operands
        met = next((value.slot.dtype for value in data if isinstance(value, Value)), None)
        slots = [
            None
            if operand is None
            else slot_of(self._graph, operand, met if _adapts(op, operand) else None)
            for operand in operands
        ]
        first = slots[0].dtype if slots and slots[0] else None
        dtypes = [result_dtype(op, first)] + [first if op == "Split" else None] * (count - 1)
        attrs = {
            key: dtype_name(attr) if isinstance(attr, np.dtype | type) else attr
            for key, attr in attrs.items()
        }
        return self._add(Node(op, slots, [Slot(dtype, None) for dtype in dtypes], attrs))

    @contextmanager
    def loops(self) -> Iterator[Program]:
        """Traces the `with` block into a `Loops` node."""
        program = Program(self._graph)
        yield program
        self._add(program.finish())

    def gradient(
        self,
        of: Value | Sequence[Value],
        seeds: Value | Sequence[Value],
        inputs: Sequence[Value],
        *,
        store: Store = "selective",
    ) -> list[Value]:
        """The gradient of the sum of value times seed, for each of the inputs."""
        values, weights, wanted = (
            [slot_of(self._graph, value) for value in ([some] if isinstance(some, Value) else some)]
            for some in (of, seeds, inputs)
        )
        require(
            all(node.op != "Gradient" for node in self._graph.nodes),
            "a case has at most one gradient; pass all values and inputs in one call",
        )
        require(values and len(values) == len(weights), "each value needs one seed")
        for value, seed in zip(values, weights, strict=True):
            require(
                value.shape is None or (value.dtype, value.shape) == (seed.dtype, seed.shape),
                f"a seed must have its value's type, which is {value.dtype}{value.shape}",
            )
        require(
            wanted
            and all(slot in self._graph.inputs and is_float(slot.dtype or "") for slot in wanted),
            "a gradient is taken for floats that come from case.input()",
        )
        attrs: dict[str, Any] = {"of": len(values)} if len(values) > 1 else {}
        attrs |= {} if store == "selective" else {"store": store}
        results = [Slot(slot.dtype, slot.shape) for slot in wanted]
        return self._add(Node("Gradient", [*values, *weights, *wanted], results, attrs))

    def output(self, **values: Value) -> None:
        """Has the values checked, under these names."""
        for name, value in values.items():
            slot = Value(self._graph, slot_of(self._graph, value)).named(name).slot
            require(slot not in self._outputs, f"{name!r} is an output already")
            self._outputs.append(slot)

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
            key: slot_of(self._graph, item) if isinstance(item, Value) else item
            for key, item in (keys | {"value": value}).items()
        }
        self._steps.append({key: item for key, item in given.items() if item})

    def text(self) -> str:
        """The case file, with all of its data inside."""
        return self._text(TensorWriter())

    def save(self, path: str | PathLike[str]) -> Path:
        """Data past the first 8 MiB goes beside the file, into PATH.data if that is free."""
        file = Path(path)
        save_case(file, self._text)
        return file

    def _add(self, node: Node) -> list[Value]:
        self._graph.nodes.append(node)
        return [Value(self._graph, slot) for slot in node.results]

    def _text(self, tensors: TensorWriter) -> str:
        require(self._outputs, "the case has no output; name one with case.output(y=value)")
        graph, names = self._graph, self._graph.names()
        steps = [
            {key: names[item] if isinstance(item, Slot) else item for key, item in step.items()}
            for step in self._steps
        ]
        document = {
            "format": 1,
            "inputs": [tensors.entry(names[slot], data) for slot, data in graph.inputs.items()],
            "constants": [
                tensors.entry(names[slot], data) for slot, data in graph.constants.items()
            ]
            or None,
            "nodes": [_node_entry(node, names) for node in graph.nodes],
            "outputs": [names[slot] for slot in self._outputs],
            "contract": self.contract,
            "schedule": _given({"steps": steps or None, "opt_level": self.opt_level}) or None,
        }
        return case_text(_given(document))


def _adapts(op: str, operand: object) -> bool:
    """Whether it is a Python number that takes the dtype of the op's data."""
    return type(operand) in (int, float) and not op_row(op).mixes_dtypes


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in keys.items() if item is not None}


def _node_entry(node: Node, names: dict[Slot, str]) -> dict[str, Any]:
    operands = [names[slot] if slot else "" for slot in node.operands]
    results = [names[slot] for slot in node.results]
    return _given({"op": node.op, "in": operands, "out": results, "attrs": node.attrs or None})
