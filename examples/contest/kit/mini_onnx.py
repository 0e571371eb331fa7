"""Just enough of ONNX's files for the example contest, with nothing but the standard library."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

FLOAT, INT32 = 1, 6
CODES = {FLOAT: "f", INT32: "i"}
VARINT, SIZED = 0, 2


class Tensor(NamedTuple):
    dtype: int
    shape: list[int]
    values: list[float]


class Node(NamedTuple):
    op: str
    operands: list[str]
    result: str
    perm: list[int]


class Graph(NamedTuple):
    inputs: list[str]
    constants: dict[str, Tensor]
    nodes: list[Node]
    outputs: list[str]


def read_varint(stream: Iterator[int]) -> int:
    value = 0
    for position, byte in enumerate(stream):
        value |= (byte & 0x7F) << (7 * position)
        if byte < 0x80:
            break
    return value


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


class Message:
    """A protobuf message. onnx.proto gives the numbers of its fields."""

    def __init__(self, data: bytes) -> None:
        self.numbers: dict[int, list[int]] = {}
        self.parts: dict[int, list[bytes]] = {}
        stream = iter(data)
        while key := read_varint(stream):
            field, value = key >> 3, read_varint(stream)
            if key & 7 == VARINT:
                self.numbers.setdefault(field, []).append(value)
            else:
                self.parts.setdefault(field, []).append(bytes(next(stream) for _ in range(value)))

    def messages(self, field: int) -> list["Message"]:
        return [Message(part) for part in self.parts.get(field, [])]

    def texts(self, field: int) -> list[str]:
        return [part.decode() for part in self.parts.get(field, [])]


def tensor_in(message: Message) -> Tensor:
    [dtype], [data] = message.numbers[2], message.parts.get(9, [b""])
    values = struct.unpack(f"<{len(data) // 4}{CODES[dtype]}", data)
    return Tensor(dtype, message.numbers.get(1, []), list(values))


def read_tensor(data: bytes) -> Tensor:
    return tensor_in(Message(data))


def tensor_bytes(tensor: Tensor) -> bytes:
    data = struct.pack(f"<{len(tensor.values)}{CODES[tensor.dtype]}", *tensor.values)
    numbers = [*((1, dim) for dim in tensor.shape), (2, tensor.dtype)]
    head = b"".join(varint(field << 3 | VARINT) + varint(value) for field, value in numbers)
    return head + varint(9 << 3 | SIZED) + varint(len(data)) + data


def read_graph(model: bytes) -> Graph:
    [graph] = Message(model).messages(7)
    nodes = []
    for node in graph.messages(1):
        perm = [axis for attribute in node.messages(5) for axis in attribute.numbers.get(8, [])]
        nodes.append(Node(node.texts(4)[0], node.texts(1), node.texts(2)[0], perm))
    return Graph(
        inputs=[value.texts(1)[0] for value in graph.messages(11)],
        constants={tensor.texts(8)[0]: tensor_in(tensor) for tensor in graph.messages(5)},
        nodes=nodes,
        outputs=[value.texts(1)[0] for value in graph.messages(12)],
    )
