"""The device's allocations, as tensors for PyTorch's ops."""

from dataclasses import dataclass, field

import torch
from tgauge_torch.graph import Tensor
from tgauge_torch.observing import type_text
from tgauge_torch.storage import whole_storage

from tgauge_kernels.device.machine import Machine, Stop
from tgauge_kernels.wire import Remote


@dataclass(eq=False)
class Buffer:
    address: int
    # Its bytes. A blank buffer has a meta tensor.
    data: Tensor
    is_protected: bool = False
    # What it holds follows from something that a kernel wrote.
    is_from_kernel: bool = False
    # After a launch that ran only some blocks: which bytes are final.
    known: Tensor | None = None
    # How many bytes each launch has written, or would have with all its blocks. One that is
    # repeated, as an autotuner does, counts once.
    stores: dict[str, int] = field(default_factory=dict)

    @property
    def reach(self) -> int:
        """0 is unknown."""
        return sum(self.stores.values())

    def forget(self) -> None:
        self.known = torch.zeros((), dtype=torch.bool).expand(len(self.data))


class Memory:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.buffers: dict[int, Buffer] = {}
        self.by_storage: dict[int, Buffer] = {}

    def allocate(self, like: Tensor, name: str = "") -> Buffer:
        """With room for the tensor's storage, and nothing written."""
        nbytes = like.untyped_storage().nbytes()
        address, data = self.machine.allocate(
            nbytes, name or f"a tensor {type_text(like)}", like.is_meta
        )
        buffer = Buffer(
            address, torch.empty(nbytes, dtype=torch.uint8, device="meta") if like.is_meta else data
        )
        self.buffers[address] = self.by_storage[buffer.data.untyped_storage()._cdata] = buffer
        return buffer

    def fill(self, buffer: Buffer, source: Tensor) -> None:
        if not source.is_meta:
            buffer.data.copy_(whole_storage(source, torch.uint8))
        self.machine.note_written(buffer.address)

    def release(self, address: int) -> None:
        buffer = self.buffers.pop(address)
        del self.by_storage[buffer.data.untyped_storage()._cdata]
        self.machine.release(address)

    def tensor(self, remote: Remote) -> Tensor:
        if remote.address not in self.buffers:
            raise Stop("unsupported", "it makes a tensor of memory that PyTorch didn't allocate")
        data = self.buffers[remote.address].data
        usable = len(data) - len(data) % remote.dtype.itemsize
        return (
            data[:usable].view(remote.dtype).as_strided(remote.shape, remote.strides, remote.offset)
        )

    def buffer_of(self, tensor: Tensor) -> Buffer | None:
        return self.by_storage.get(tensor.untyped_storage()._cdata)

    def pointed_to(self, arguments: list[bytes]) -> list[Buffer]:
        """Those with an address among a kernel's arguments, also inside a struct."""
        words = {x for data in arguments for x in memoryview(data[: len(data) & -8]).cast("Q")}
        return [
            buffer
            for address, buffer in self.buffers.items()
            if any(0 <= word - address <= len(buffer.data) for word in words)
        ]
