"""A correct and slow interpreter for the contest's ops, for entrants to start from."""

import itertools
import math
import operator
import struct
import sys
from collections.abc import Callable
from pathlib import Path

from mini_onnx import INT32, Graph, Node, Tensor, read_graph, read_tensor, tensor_bytes

Evaluator = Callable[[Node, list[Tensor]], Tensor]

FUNCTIONS: dict[str, Callable[..., float]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.truediv,
    "Neg": operator.neg,
    "Abs": abs,
    "Sqrt": math.sqrt,
}


def stored_as(dtype: int, value: float) -> float:
    """Integers are truncated and wrap, and floats are rounded."""
    if dtype == INT32:
        return (int(value) + 2**31) % 2**32 - 2**31
    return float(struct.unpack("f", struct.pack("f", value))[0])


def element(tensor: Tensor, index: tuple[int, ...]) -> float:
    """An index that is too long or too large is broadcast."""
    position = 0
    for dim, coordinate in zip(tensor.shape, index[len(index) - len(tensor.shape) :], strict=True):
        position = position * dim + (coordinate if dim > 1 else 0)
    return tensor.values[position]


def tabulate(dtype: int, shape: list[int], value_at: Callable[[tuple[int, ...]], float]) -> Tensor:
    indices = itertools.product(*map(range, shape))
    return Tensor(dtype, shape, [stored_as(dtype, value_at(index)) for index in indices])


def transpose(x: Tensor, perm: list[int]) -> Tensor:
    perm = perm or list(reversed(range(len(x.shape))))
    inverse = [perm.index(axis) for axis in range(len(perm))]
    shape = [x.shape[axis] for axis in perm]
    return tabulate(x.dtype, shape, lambda index: element(x, tuple(index[i] for i in inverse)))


def elementwise(function: Callable[..., float], operands: list[Tensor]) -> Tensor:
    columns = itertools.zip_longest(*(reversed(x.shape) for x in operands), fillvalue=1)
    shape = [max(dims) if min(dims) else 0 for dims in columns][::-1]
    return tabulate(
        operands[0].dtype, shape, lambda index: function(*(element(x, index) for x in operands))
    )


def evaluate(node: Node, operands: list[Tensor]) -> Tensor:
    if node.op == "Transpose":
        return transpose(operands[0], node.perm)
    return elementwise(FUNCTIONS[node.op], operands)


def run(graph: Graph, inputs: str, outputs: str, evaluator: Evaluator = evaluate) -> None:
    values = dict(graph.constants)
    for position, name in enumerate(graph.inputs):
        values[name] = read_tensor(Path(inputs, f"input_{position}.pb").read_bytes())
    for node in graph.nodes:
        values[node.result] = evaluator(node, [values[name] for name in node.operands])
    for position, name in enumerate(graph.outputs):
        Path(outputs, f"output_{position}.pb").write_bytes(tensor_bytes(values[name]))


def main(evaluator: Evaluator = evaluate) -> None:
    model, inputs, outputs = sys.argv[1:]
    run(read_graph(Path(model).read_bytes()), inputs, outputs, evaluator)


if __name__ == "__main__":
    main()
