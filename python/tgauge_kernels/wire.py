"""PyTorch's values as JSON and bytes. Reading them runs no code, so a stranger may send them."""

import json
import socket
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Any

import torch
from tgauge_messages import Frame, encode_frame, read_frame
from tgauge_torch.graph import DType, Tensor
from tgauge_torch.observing import bytes_of
from tgauge_torch.storage import whole_storage

NAMED = (torch.dtype, torch.layout, torch.memory_format)


@dataclass
class Remote:
    """A tensor in the device's memory."""

    # Of its allocation.
    address: int
    nbytes: int
    dtype: DType
    shape: list[int]
    strides: list[int]
    offset: int

    @staticmethod
    def of(tensor: Tensor, address: int) -> "Remote":
        layout = list(tensor.shape), list(tensor.stride()), tensor.storage_offset()
        return Remote(address, tensor.untyped_storage().nbytes(), tensor.dtype, *layout)


def mapped(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """With each part of this kind changed."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, dict):
        return {key: mapped(x, kind, change) for key, x in value.items()}
    if isinstance(value, list | tuple):
        items = [mapped(x, kind, change) for x in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def parts(value: Any, kind: type = torch.Tensor) -> list[Any]:
    found: list[Any] = []
    mapped(value, kind, found.append)
    return found


def encoded(value: Any) -> Frame:
    blobs: list[bytes] = []

    def plain(x: Any) -> Any:
        if isinstance(x, bool | int | float | str | None):
            return x
        if isinstance(x, list):
            return [*map(plain, x)]
        kind, content = tagged(x)
        return {kind: plain(content)}

    def tagged(x: Any) -> tuple[str, Any]:
        if isinstance(x, tuple):
            return "tuple", [*x]
        if isinstance(x, dict):
            return "dict", [[key, item] for key, item in x.items()]
        if isinstance(x, bytes):
            blobs.append(x)
            return "bytes", len(blobs) - 1
        if isinstance(x, NAMED):
            return "named", str(x).removeprefix("torch.")
        if isinstance(x, torch.device):
            return "device", x.type
        if isinstance(x, Remote):
            return "remote", [*astuple(x)]
        if isinstance(x, torch.Tensor):
            whole = whole_storage(x, x.dtype)
            data = None if x.is_meta else bytes(bytes_of(whole))
            return "tensor", [x.dtype, len(whole), data, [*x.shape], x.stride(), x.storage_offset()]
        raise NotImplementedError(f"a {type(x).__name__} can't be passed to the device")

    return [json.dumps(plain(value)).encode(), *blobs]


def named(name: str) -> Any:
    value = getattr(torch, name)
    if not isinstance(value, NAMED):
        raise ValueError(f"torch.{name} is no dtype or layout")
    return value


def tensor_of(dtype: DType, length: int, data: bytes | None, *layout: Any) -> Tensor:
    whole = torch.empty(length, dtype=dtype, device="meta" if data is None else "cpu")
    if data:
        whole.copy_(torch.frombuffer(bytearray(data), dtype=dtype))
    return whole.as_strided(*layout)


def decoded(frame: Frame) -> Any:
    readers: dict[str, Callable[[Any], Any]] = {
        "tuple": tuple,
        "dict": dict,
        "bytes": frame[1:].__getitem__,
        "named": named,
        "device": torch.device,
        "remote": lambda fields: Remote(*fields),
        "tensor": lambda fields: tensor_of(*fields),
    }

    def untagged(tagged: dict[str, Any]) -> Any:
        ((kind, content),) = tagged.items()
        return readers[kind](content)

    return json.loads(frame[0], object_hook=untagged)


class Channel:
    """Between the device and the solution."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.incoming = connection, connection.makefile("rb")

    def send(self, *message: Any) -> None:
        self.connection.sendall(encode_frame(encoded([*message])))

    def receive(self) -> list[Any]:
        frame = read_frame(self.incoming)
        if frame is None:
            raise EOFError
        return list(decoded(frame))
