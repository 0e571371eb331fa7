"""Our own model of PyTorch's memory: what storages hold, and reads and writes through views."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch

from tgauge_torch.graph import (
    DType,
    Shape,
    Tensor,
    Undefined,
    Unsupported,
    Value,
    concat,
    constant,
    dtype_name,
    leaf,
)


class View(NamedTuple):
    """Where a tensor lies in its storage, in elements."""

    offset: int
    shape: Shape
    strides: Shape

    @classmethod
    def of(cls, tensor: Tensor) -> View:
        shape = tuple(tensor.shape)
        strides = (0 if n == 1 else s for n, s in zip(shape, tensor.stride(), strict=True))
        return cls(tensor.storage_offset(), shape, tuple(strides))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def outermost_first(self) -> list[int]:
        return sorted(range(len(self.shape)), key=lambda axis: -self.strides[axis])

    def fills(self, cells: int) -> bool:
        """Whether it has each of so many cells exactly once."""
        step = 1
        for axis in reversed(self.outermost_first()):
            if self.shape[axis] != 1 and self.strides[axis] != step:
                return False
            step *= self.shape[axis]
        return self.offset == 0 and step == cells

    def cells(self) -> np.ndarray:
        cells = np.array(self.offset)
        for length, stride in zip(self.shape, self.strides, strict=True):
            cells = cells[..., None] + np.arange(length) * stride
        return cells


def addresses(tensor: Tensor) -> np.ndarray:
    """An array at the tensor's addresses, for numpy's test of overlap. Nothing may read it."""

    class Memory:
        __array_interface__ = {  # noqa: RUF012
            "version": 3,
            "data": (tensor.data_ptr() or 1, True),
            "typestr": f"|V{tensor.element_size()}",
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * tensor.element_size() for stride in tensor.stride()),
        }

    return np.asarray(Memory())


def storage_key(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def share_memory(one: Tensor, other: Tensor) -> bool:
    if not one.numel() or not other.numel():
        return False
    return bool(np.shares_memory(addresses(one), addresses(other)))


def overlaps_itself(tensor: Tensor) -> bool:
    view, reach = View.of(tensor), 0
    for axis in reversed(view.outermost_first()) if view.size else ():
        if view.shape[axis] > 1 and view.strides[axis] <= reach:
            return view.strides[axis] == 0 or len(np.unique(view.cells())) < view.size
        reach += (view.shape[axis] - 1) * view.strides[axis]
    return False


def whole_storage(tensor: Tensor, dtype: DType) -> Tensor:
    return torch.empty(0, dtype=dtype, device=tensor.device).set_(tensor.untyped_storage())


def sliced(flat: Value, view: View) -> Value | None:
    """The view as slices and transposes, which need no table of indices. Not every view is one."""
    moving = [axis for axis in view.outermost_first() if view.strides[axis] > 0]
    value, offset = flat, view.offset
    for depth, axis in enumerate(moving):
        length, stride = view.shape[axis], view.strides[axis]
        start = min(offset, value.shape[-1] - length * stride)
        inner = sum((view.shape[i] - 1) * view.strides[i] for i in moving[depth + 1 :])
        if start < 0 or offset - start + inner >= stride:
            return None
        rows = value.slice(-1, start, start + length * stride)
        value, offset = rows.reshape([*value.shape[:-1], length, stride]), offset - start
    value = value.slice(-1, offset, offset + 1).reshape(value.shape[:-1])
    value = value.permute([moving.index(axis) for axis in sorted(moving)])
    kept = [length if axis in moving else 1 for axis, length in enumerate(view.shape)]
    return value.reshape(kept).expand(view.shape)


class Storage:
    """What one storage holds at this point of the program."""

    def __init__(self, tensor: Tensor, is_new: bool) -> None:
        # While we hold it, no other storage can get its key.
        self.kept = tensor.untyped_storage()
        self.dtype = tensor.dtype
        self.writes = 0
        self.is_target = False
        self.known: dict[View, Value] = {}
        size = self.kept.nbytes() // tensor.element_size()
        self.unwritten: np.ndarray | None = np.broadcast_to(True, size) if is_new else None
        self.flat = constant(0, self.dtype).expand([size])
        self.start: tuple[View, Value] | None = None
        if not is_new:
            held = tensor if View.of(tensor).fills(size) else whole_storage(tensor, self.dtype)
            self.start = View.of(held), leaf(held)
            self.write(held, self.start[1])

    def restore(self) -> None:
        if self.start and self.is_target:
            view, value = self.start
            place = torch.empty(0, dtype=self.dtype, device=self.kept.device)
            place.set_(self.kept, view.offset, view.shape, view.strides).copy_(value.step.data)

    def read(self, tensor: Tensor) -> Value:
        view = View.of(tensor)
        if view.size == 0:
            return constant(0, tensor.dtype).expand(view.shape)
        self.follow_resize()
        if view not in self.known:
            if self.unwritten is not None and self.unwritten[view.cells()].any():
                raise Undefined("it reads memory that nothing has written, as from torch.empty")
            self.known[view] = sliced(self.flat, view) or self.flat.gather(0, view.cells())
        return self.reinterpreted(self.known[view], tensor.dtype)

    def write(self, tensor: Tensor, value: Value) -> None:
        view = View.of(tensor)
        if view.size == 0:
            return
        self.follow_resize()
        value = self.reinterpreted(value.cast(tensor.dtype), self.dtype).expand(view.shape)
        self.writes += 1
        self.known = {view: value}
        if view.fills(self.flat.size):
            self.flat, self.unwritten = value.permute(view.outermost_first()).flat(), None
            return
        cells = view.cells()
        self.flat = self.flat.scatter(constant(cells, torch.int64), value)
        if self.unwritten is not None:
            self.unwritten = self.unwritten.copy()
            self.unwritten[cells] = False

    def forget_gradients(self) -> None:
        if self.flat.varies:
            self.flat, self.known = self.flat.detached(), {}

    def follow_resize(self) -> None:
        """`resize_` and `out=` make a storage grow."""
        added = self.kept.nbytes() // self.dtype.itemsize - self.flat.size
        if added > 0:
            before = np.zeros(self.flat.size, bool) if self.unwritten is None else self.unwritten
            self.unwritten = np.concatenate([before, np.ones(added, bool)])
            self.flat = concat([self.flat, self.flat.like(0).expand([added])], 0)

    @staticmethod
    def reinterpreted(value: Value, dtype: DType) -> Value:
        if dtype == value.dtype:
            return value
        if (value.dtype, dtype) == (torch.bool, torch.uint8):
            return value.cast(dtype)
        if dtype.itemsize != value.dtype.itemsize or torch.bool in (dtype, value.dtype):
            raise Unsupported(f"a view of {value.dtype} as {dtype} is not supported")
        return value.detached().then("BitCast", dtype=dtype, to=dtype_name(dtype))
