"""Ops that copy elements to other places. Most are numpy's own, on the elements' positions."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from tgauge_torch.graph import Number, Value, concat, constant, positions_in, where
from tgauge_torch.meanings.table import Call, as_dtype, meaning


def moved(x: Value, move: Callable[[np.ndarray], np.ndarray], fill: Number = 0) -> Value:
    """`move` rearranges the positions of the elements. A position of -1 gets the fill."""
    positions = move(positions_in(x.shape))
    flat = x.flat()
    if (positions < 0).any():
        flat = concat([flat, as_dtype(fill, x.dtype).reshape([1])], 0)
    return flat.gather(0, positions % max(flat.size, 1))


def embedded(x: Value, part: Value, view: Callable[[np.ndarray], np.ndarray]) -> Value:
    return x.scatter(constant(view(positions_in(x.shape)), torch.int64), part)


@meaning("cat")
def cat(call: Call, parts: Sequence[Value], dim: int = 0) -> Value:
    # An empty vector goes with any shape.
    return concat([x.cast(call.dtype) for x in parts if x.size > 0], dim)


@meaning("stack")
def stack(call: Call, parts: Sequence[Value], dim: int = 0) -> Value:
    shape = list(call.shape)
    shape[dim] = 1
    return cat(call, [x.reshape(shape) for x in parts], dim)


@meaning("flip")
def flip(call: Call, x: Value, dims: Sequence[int]) -> Value:
    for dim in dims if x.rank else ():
        x = x.gather(dim, np.arange(x.shape[dim])[::-1])
    return x


@meaning("roll")
def roll(call: Call, x: Value, shifts: Sequence[int], dims: Sequence[int] = ()) -> Value:
    return moved(x, lambda at: np.roll(at, shifts, dims or None))


@meaning("rot90")
def rot90(call: Call, x: Value, turns: int = 1, dims: Sequence[int] = (0, 1)) -> Value:
    return moved(x, lambda at: np.rot90(at, turns, (dims[0], dims[1])))


@meaning("repeat")
def repeat(call: Call, x: Value, repeats: Sequence[int]) -> Value:
    return moved(x, lambda at: np.tile(at, repeats))


@meaning("repeat_interleave", counts=True)
def repeat_interleave(call: Call, counts: Value, output_size: int | None = None) -> Value:
    return constant(np.repeat(np.arange(counts.size), call.known(counts).astype(int)), torch.int64)


def widths_of(x: Value, pads: Sequence[int]) -> list[tuple[int, int]]:
    """PyTorch lists the last dim first."""
    pairs = list(zip(pads[::2], pads[1::2], strict=True))
    return [(0, 0)] * (x.rank - len(pairs)) + pairs[::-1]


def padded(x: Value, pads: Sequence[int], source: Callable[[np.ndarray, int], np.ndarray]) -> Value:
    for axis, (before, after) in enumerate(widths_of(x, pads)):
        if before or after:
            length = x.shape[axis]
            x = x.gather(axis, source(np.arange(-before, length + after), length - 1))
    return x


@meaning("constant_pad_nd")
def constant_pad(call: Call, x: Value, pads: Sequence[int], fill: Number = 0) -> Value:
    if x.size == 0:
        return as_dtype(fill, x.dtype)
    is_inside = constant(True, torch.bool)
    for axis, (before, after) in enumerate(widths_of(x, pads)):
        places = np.arange(-before, x.shape[axis] + after)
        if before > 0 or after > 0:
            is_inside &= constant((places >= 0) & (places < x.shape[axis]), torch.bool).along(
                axis, x.rank
            )
    return where(is_inside, replication_pad(call, x, pads), as_dtype(fill, x.dtype))


@meaning("replication_pad1d", "replication_pad2d", "replication_pad3d")
def replication_pad(call: Call, x: Value, pads: Sequence[int]) -> Value:
    return padded(x, pads, lambda places, last: np.clip(places, 0, last))


@meaning("reflection_pad1d", "reflection_pad2d", "reflection_pad3d")
def reflection_pad(call: Call, x: Value, pads: Sequence[int]) -> Value:
    return padded(x, pads, lambda places, last: last - abs(last - abs(places)))


@meaning("tril")
def tril(call: Call, x: Value, diagonal: int = 0) -> Value:
    return where(constant(np.tri(x.shape[-2], x.shape[-1], diagonal, bool), torch.bool), x, 0)


@meaning("triu")
def triu(call: Call, x: Value, diagonal: int = 0) -> Value:
    return where(constant(np.tri(x.shape[-2], x.shape[-1], diagonal - 1, bool), torch.bool), 0, x)


@meaning("diag_embed")
def diag_embed(call: Call, x: Value, offset: int = 0, first: int = -2, second: int = -1) -> Value:
    return diagonal_scatter(call, x.like(0).expand(call.shape), x, offset, first, second)


@meaning("diagonal_copy")
def diagonal(call: Call, x: Value, offset: int = 0, first: int = 0, second: int = 1) -> Value:
    return moved(x, lambda at: at.diagonal(offset, first, second))


@meaning("diagonal_scatter")
def diagonal_scatter(
    call: Call, x: Value, part: Value, offset: int = 0, first: int = 0, second: int = 1
) -> Value:
    return embedded(x, part, lambda at: at.diagonal(offset, first, second))


@meaning("select_scatter")
def select_scatter(call: Call, x: Value, part: Value, dim: int, index: int) -> Value:
    return embedded(x, part, lambda at: at.take(index, dim))


@meaning("slice_scatter")
def slice_scatter(
    call: Call,
    x: Value,
    part: Value,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Value:
    return embedded(x, part, lambda at: at.take(np.arange(x.shape[dim])[start:end:step], dim))


@meaning("view_copy", "squeeze_copy", "unsqueeze_copy")
def reshaped_copy(call: Call, x: Value, *shape: int | Sequence[int]) -> Value:
    return x.reshape(call.shape)


def with_axes_swapped(call: Call, x: Value, split: Sequence[int], order: Sequence[int]) -> Value:
    """Splits all but the first dims in this way, and puts the parts in another order."""
    batch = x.size // max(int(np.prod(split)), 1)
    return x.reshape([batch, *split]).permute([0, *order]).reshape(call.shape)


@meaning("pixel_shuffle")
def pixel_shuffle(call: Call, x: Value, factor: int) -> Value:
    return with_axes_swapped(call, x, [factor, factor, *x.shape[-2:]], [3, 1, 4, 2])


@meaning("pixel_unshuffle")
def pixel_unshuffle(call: Call, x: Value, factor: int) -> Value:
    rows, columns = call.shape[-2:]
    return with_axes_swapped(call, x, [rows, factor, columns, factor], [2, 4, 1, 3])


@meaning("channel_shuffle")
def channel_shuffle(call: Call, x: Value, groups: int) -> Value:
    return x.gather(1, np.arange(x.shape[1]).reshape(groups, -1).T.reshape(-1))
