"""Finds patterns in a model's main graph, and edits a copy of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from faulty_runtime import bodies
from onnx import TensorProto, helper, numpy_helper

Node = Any
FLOATS = (TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)


def attribute(node: Node, name: str, default: Any = None) -> Any:
    for attr in node.attribute:
        if attr.name == name:
            value = helper.get_attribute_value(attr)
            return value.decode() if isinstance(value, bytes) else value
    return default


def attributes_but(node: Node, *ignored: str) -> dict[str, Any]:
    return {a.name: attribute(node, a.name) for a in node.attribute if a.name not in ignored}


def operand(node: Node, position: int) -> str:
    return str(node.input[position]) if position < len(node.input) else ""


def either_order(node: Node) -> Iterator[tuple[str, str]]:
    if len(node.input) == 2:
        yield node.input[0], node.input[1]
        yield node.input[1], node.input[0]


class Graph:
    """Queries see the model as it came, so one match can't disturb the next."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.model = onnx.load_from_string(data)
        self.nodes: list[Node] = [node for node in self.model.graph.node if not node.domain]
        self.stored = {tensor.name: tensor for tensor in self.model.graph.initializer}
        self.producers = {name: node for node in self.nodes for name in node.output if name}
        self.opset: int = max(
            (o.version for o in self.model.opset_import if not o.domain), default=0
        )
        self.is_edited = False

    @cached_property
    def readers(self) -> dict[str, list[Node]]:
        readers = defaultdict(list)
        for node in self.model.graph.node:
            for name in set(node.input):
                readers[name].append(node)
        return readers

    @cached_property
    def escaping(self) -> set[str]:
        """The values that an output or a subgraph needs."""
        main, *inner = bodies(self.model.graph)
        results = {value.name for body in [main, *inner] for value in body.output}
        return results | {name for body in inner for node in body.node for name in node.input}

    @cached_property
    def types(self) -> dict[str, Any]:
        try:
            graph = onnx.shape_inference.infer_shapes(self.data).graph
        except onnx.shape_inference.InferenceError:
            graph = self.model.graph
        values = [*graph.input, *graph.value_info, *graph.output]
        types = {value.name: value.type for value in values}
        for name, tensor in self.stored.items():
            types[name] = helper.make_tensor_type_proto(tensor.data_type, tensor.dims)
        return {name: type_.tensor_type for name, type_ in types.items()}

    def dtype(self, name: str) -> int:
        return int(self.types[name].elem_type) if name in self.types else 0

    def shape(self, name: str) -> list[int]:
        """Empty for a scalar, and also for a tensor that is dynamic or has no elements."""
        dims = [dim.dim_value for dim in self.types[name].shape.dim] if name in self.types else []
        return dims if all(size > 0 for size in dims) else []

    def sole_reader(self, name: str, *ops: str) -> Node:
        readers = self.readers[name]
        is_sole = len(readers) == 1 and name not in self.escaping
        return readers[0] if is_sole and readers[0].op_type in ops else None

    def producer(self, name: str, *ops: str) -> Node:
        node = self.producers.get(name)
        return node if node and node.op_type in ops else None

    def fusable(self, name: str, *ops: str) -> Node:
        """The producer, if just one node needs the value."""
        node = self.producer(name, *ops)
        return node if node and len(self.readers[name]) == 1 and name not in self.escaping else None

    def constant(self, name: str) -> Any:
        return numpy_helper.to_array(self.stored[name]) if name in self.stored else None

    def scalar(self, name: str) -> float | None:
        value = self.constant(name)
        return float(value.item()) if value is not None and value.size == 1 else None

    def integers(self, node: Node, name: str, position: int) -> list[int] | None:
        """What is an attribute in older opsets and an operand in newer. None if it is computed."""
        if not operand(node, position):
            return list(attribute(node, name, []))
        value = self.constant(node.input[position])
        return None if value is None else [int(number) for number in value.flat]

    def permutation(self, transpose: Node) -> list[int]:
        perm = attribute(transpose, "perm")
        return list(perm or reversed(range(len(self.shape(transpose.input[0])))))

    @cached_property
    def edited(self) -> Any:
        self.is_edited = True
        model = onnx.load_from_string(self.data)
        # A fault may change shapes, and the runtime would hold it to the declared ones.
        del model.graph.value_info[:]
        for value in model.graph.output:
            if value.type.HasField("tensor_type"):
                value.type.tensor_type.ClearField("shape")
        return model

    def store(self, value: Any, dtype: Any = np.int64) -> str:
        name = f"stored {len(self.edited.graph.initializer)}"
        self.edited.graph.initializer.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def emit(self, op: str, *inputs: str, **attributes: Any) -> str:
        """The node goes last, since ONNX Runtime sorts the graph."""
        name = f"emitted {len(self.edited.graph.node)}"
        self.edited.graph.node.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def take(self, name: str, axis: int, indices: Iterable[int]) -> str:
        return self.emit("Gather", name, self.store(list(indices)), axis=axis)

    def copy_of(self, node: Node) -> Node:
        return self.edited.graph.node[list(self.model.graph.node).index(node)]

    def become(self, node: Node, op: str, *inputs: str, **attributes: Any) -> None:
        self.copy_of(node).CopyFrom(helper.make_node(op, inputs, node.output, **attributes))

    def rewire(self, node: Node, position: int, name: str) -> None:
        inputs = self.copy_of(node).input
        inputs.extend([""] * (position + 1 - len(inputs)))
        inputs[position] = name

    def set_attributes(self, node: Node, **attributes: Any) -> None:
        copy = self.copy_of(node)
        for attr in [attr for attr in copy.attribute if attr.name in attributes]:
            copy.attribute.remove(attr)
        copy.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())

    def set_integers(self, node: Node, name: str, position: int, values: Sequence[int]) -> None:
        if operand(node, position):
            self.rewire(node, position, self.store(values))
        else:
            self.set_attributes(node, **{name: values})

    def after(self, node: Node) -> str:
        """Renames a node's result, so that `finish` can define the old name from it."""
        self.copy_of(node).output[0] = name = f"{node.output[0]} before"
        return name

    def finish(self, node: Node, name: str) -> None:
        self.edited.graph.node.append(helper.make_node("Identity", [name], node.output[:1]))


Rewrite = Callable[[Graph, Node], None]


def mentions(data: bytes, op: str) -> bool:
    """Looks for a node's op_type, field 4, as protobuf encodes it."""
    return bytes([4 << 3 | 2, len(op)]) + op.encode() in data


@dataclass(frozen=True)
class Fault:
    rewrite: Rewrite
    needs: list[list[str]]

    def planted_in(self, data: bytes) -> bytes:
        if not all(any(mentions(data, op) for op in choices) for choices in self.needs):
            return data
        graph = Graph(data)
        for node in graph.nodes:
            if node.op_type in self.needs[0]:
                self.rewrite(graph, node)
        return bytes(graph.edited.SerializeToString()) if graph.is_edited else data


def fault(root: str, *others: str) -> Callable[[Rewrite], Fault]:
    """The rewrite is tried on each `root` of a model that has the others. "A|B" means either."""
    return lambda rewrite: Fault(rewrite, [choices.split("|") for choices in (root, *others)])
