"""A graph as targets/outside/translated.cpp sends it, and its evaluation with a table of ops."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from peers.dtype_table import numpy_dtype

# An array of the library that the graph is translated to.
Array = Any
# Takes a node and its operands, with None for an omitted one. A composite's handler may return
# NotImplemented, and the node is then spelled out, as it is if it has no handler.
Handler = Callable[..., Array]


@dataclass(frozen=True, eq=False)
class Value:
    dtype: np.dtype
    shape: tuple[int, ...]
    constant: np.ndarray | None

    @property
    def is_float(self) -> bool:
        return self.dtype.kind not in "biu"

    @property
    def scalar(self) -> Any:
        """A constant of rank 0 as a Python number, and None for any other value."""
        return None if self.constant is None or self.shape else self.constant.item()

    def limits(self) -> tuple[Any, Any]:
        """The least and the greatest value of the dtype."""
        if self.is_float:
            return -math.inf, math.inf
        if self.dtype.kind == "b":
            return False, True
        return np.iinfo(self.dtype).min, np.iinfo(self.dtype).max


@dataclass(frozen=True)
class Node:
    op: str
    operands: list[Value | None]
    results: list[Value]
    attrs: dict[str, Any]
    expansion: "Program | None"

    def __getitem__(self, attr: str) -> Any:
        return self.attrs[attr]

    def operand(self, position: int) -> Value:
        value = self.operands[position]
        assert value is not None
        return value

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.result.shape

    def spans(self) -> list[int]:
        """For each axis of a window, the distance from its first tap to just past its last."""
        taps = zip(self["kernel_shape"], self["dilations"], strict=True)
        return [(kernel - 1) * dilation + 1 for kernel, dilation in taps]

    def overhang(self) -> list[int]:
        """For each axis of a pool, how far its last window reaches past the input."""
        sizes = self.operand(0).shape[2:]
        axes = zip(
            self.shape[2:], self["strides"], self.spans(), self["before"], sizes, strict=True
        )
        return [
            max((count - 1) * stride + span - before - size, 0)
            for count, stride, span, before, size in axes
        ]


@dataclass(frozen=True)
class Program:
    inputs: list[Value]
    nodes: list[Node]
    outputs: list[Value]
    values: list[Value]

    def evaluate(
        self,
        inputs: Sequence[Array],
        handlers: Mapping[str, Handler],
        constant: Callable[[np.ndarray], Array],
    ) -> list[Array]:
        arrays = dict(zip(self.inputs, inputs, strict=True))
        arrays |= {v: constant(v.constant) for v in self.values if v.constant is not None}
        for node in self.nodes:
            operands = [None if value is None else arrays[value] for value in node.operands]
            if node.op == "Gradient":
                count = node["of"]
                function = self.differentiated(node, inputs, handlers, constant)
                seeds, by = operands[count : 2 * count], operands[2 * count :]
                gradients = handlers[node.op](node, function, seeds, by)
                arrays.update(zip(node.results, gradients, strict=True))
                continue
            handler = handlers.get(node.op) if len(node.results) == 1 else None
            results = [handler(node, *operands) if handler else NotImplemented]
            if results[0] is NotImplemented:
                if node.expansion is None:
                    raise NotImplementedError(f"{node.op} has no translation")
                given = [operand for operand in operands if operand is not None]
                results = node.expansion.evaluate(given, handlers, constant)
            arrays.update(zip(node.results, results, strict=True))
        return [arrays[value] for value in self.outputs]

    def differentiated(
        self,
        node: Node,
        inputs: Sequence[Array],
        handlers: Mapping[str, Handler],
        constant: Callable[[np.ndarray], Array],
    ) -> Callable[..., list[Array]]:
        """The values of a Gradient node, as a function of the inputs that it names."""
        operands = [node.operand(position) for position in range(len(node.operands))]
        values, by = operands[: node["of"]], operands[2 * node["of"] :]
        earlier = list(takewhile(lambda other: other is not node, self.nodes))
        forward = Program(self.inputs, earlier, values, self.values)

        def function(*varied: Array) -> list[Array]:
            given = dict(zip(self.inputs, inputs, strict=True)) | dict(zip(by, varied, strict=True))
            return forward.evaluate(list(given.values()), handlers, constant)

        return function


def read_program(model: bytes) -> Program:
    return _program(json.loads(model))


def _value(fields: dict[str, Any]) -> Value:
    dtype, shape = numpy_dtype(fields["dtype"]), tuple(fields["shape"])
    if "hex" not in fields:
        return Value(dtype, shape, None)
    return Value(
        dtype, shape, np.frombuffer(bytearray.fromhex(fields["hex"]), dtype).reshape(shape)
    )


def _program(graph: dict[str, Any]) -> Program:
    values = [_value(fields) for fields in graph["values"]]
    nodes = [
        Node(
            node["op"],
            [None if index is None else values[index] for index in node["in"]],
            [values[index] for index in node["out"]],
            node["attrs"],
            _program(node["expansion"]) if "expansion" in node else None,
        )
        for node in graph["nodes"]
    ]
    inputs, outputs = ([values[index] for index in graph[key]] for key in ("inputs", "outputs"))
    return Program(inputs, nodes, outputs, values)


def plain(function: Callable[..., Array]) -> Handler:
    """The handler for an op that is one call on its operands."""
    return lambda node, *operands: function(*operands)


def on_floats(handler: Handler) -> Handler:
    """Leaves a composite on integers to its expansion."""
    return lambda node, *xs: handler(node, *xs) if node.result.is_float else NotImplemented
