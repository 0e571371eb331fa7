"""Pools, unfolding and resampling. Each lists, axis by axis, which elements a result is made of."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from tgauge_torch.graph import HALVES, Number, Unsupported, Value, concat, constant, where
from tgauge_torch.meanings.reducing import place_of_extreme
from tgauge_torch.meanings.table import Call, each_axis, meaning

Sizes = Sequence[int]
# A row for each result, of positions on one axis. Some may lie outside it.
Taps = np.ndarray


def sliding(counts: Sizes, kernel: Sizes, stride: Sizes, pads: Sizes, gaps: Sizes) -> list[Taps]:
    numbers = (each_axis(x, len(counts)) for x in (kernel, stride or kernel, pads, gaps))
    return [
        np.arange(count)[:, None] * step - pad + np.arange(size) * gap
        for count, size, step, pad, gap in zip(counts, *numbers, strict=True)
    ]


def adaptive(x: Value, counts: Sizes) -> list[Taps]:
    axes = []
    for count, length in zip(counts, x.shape[-len(counts) :], strict=True):
        starts = np.arange(count) * length // count
        ends = -(-np.arange(1, count + 1) * length // count)
        taps = starts[:, None] + np.arange((ends - starts).max())
        axes.append(np.where(taps < ends[:, None], taps, -1))
    return axes


def window_table(lengths: Sizes, axes: Sequence[Taps]) -> np.ndarray:
    """A row for each result, of positions in one flat image. Those outside it are -1."""
    table = np.zeros((1, 1), np.int64)
    for length, taps in zip(lengths, axes, strict=True):
        outer, inner = table[:, None, :, None], taps[None, :, None, :]
        joined = np.where((outer < 0) | (inner < 0) | (inner >= length), -1, outer * length + inner)
        table = joined.reshape(len(table) * len(taps), -1)
    return table


def unfolded(x: Value, dims: int, table: np.ndarray, fill: Number) -> Value:
    """The elements of each window, as [images, windows, taps]."""
    images = x.reshape([math.prod(x.shape[:-dims]), math.prod(x.shape[-dims:])])
    if (table < 0).any():
        images = concat([images, images.like(fill).expand([images.shape[0], 1])], 1)
    return images.gather(1, table % images.shape[1])


def largest_in(call: Call, x: Value, axes: Sequence[Taps]) -> list[Value]:
    table = window_table(x.shape[-len(axes) :], axes)
    if (table < 0).all(1).any():
        raise Unsupported("PyTorch doesn't say what a window of nothing but padding gives")
    # The padding goes last, so that it wins no tie.
    table = np.take_along_axis(table, np.argsort(table < 0, axis=1, kind="stable"), 1)
    x = x if x.is_float else x.widened()
    lowest = (torch.finfo if x.is_float else torch.iinfo)(x.dtype).min
    fill = -math.inf if call.results[0].isneginf().any() else lowest
    windows = unfolded(x, len(axes), table, fill)
    values = call.with_nan(windows.reduce("ReduceMax", [2]), lambda: windows.is_nan().any([2]))
    tap = place_of_extreme(call, "ArgMax", windows, 2).reshape(windows.shape[:2])
    rows = constant(np.arange(len(table)) * table.shape[1], torch.int64)
    places = constant(table.reshape(-1), torch.int64).gather(0, tap + rows)
    # Kernels differ in which of several NaNs they point at.
    places = where(windows.is_nan().any([2]).reshape(tap.shape), places.unspecified(), places)
    return [values.reshape(call.shape), places.reshape(call.shape)]


def mean_in(call: Call, x: Value, axes: Sequence[Taps], counts: Sequence[np.ndarray]) -> Value:
    """Divides by each axis's counts in turn, as some kernels do."""
    if not x.is_float:
        raise Unsupported("an average of integers is not supported")
    windows = unfolded(x, len(axes), window_table(x.shape[-len(axes) :], axes), 0)
    result = windows.reduce("ReduceSum", [2]).reshape(call.shape)
    for axis, count in enumerate(counts, x.rank - len(axes)):
        result /= constant(count, x.dtype).along(axis, x.rank)
    return result


def max_pool(
    dims: int,
    call: Call,
    x: Value,
    kernel: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    dilation: Sizes = (1,),
    ceil_mode: bool = False,
) -> list[Value]:
    return largest_in(call, x, sliding(call.shape[-dims:], kernel, stride, padding, dilation))


def average_pool(
    dims: int,
    call: Call,
    x: Value,
    kernel: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    ceil_mode: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> Value:
    axes = sliding(call.shape[-dims:], kernel, stride, padding, [1])
    # What `ceil_mode` puts past the padding never counts.
    margins = each_axis(padding if counts_padding else [0], dims)
    counts = [
        ((taps >= -margin) & (taps < length + margin)).sum(1)
        for taps, length, margin in zip(axes, x.shape[-dims:], margins, strict=True)
    ]
    return mean_in(call, x, axes, [np.array([divisor])] if divisor else counts)


def adaptive_max_pool(call: Call, x: Value, counts: Sizes) -> list[Value]:
    return largest_in(call, x, adaptive(x, counts))


def adaptive_average_pool(call: Call, x: Value, counts: Sizes) -> Value:
    axes = adaptive(x, counts)
    return mean_in(call, x, axes, [(taps >= 0).sum(1) for taps in axes])


for rank in (2, 3):
    meaning(f"max_pool{rank}d_with_indices")(partial(max_pool, rank))
    meaning(f"avg_pool{rank}d")(partial(average_pool, rank))
    meaning(f"adaptive_max_pool{rank}d")(adaptive_max_pool)
    meaning(f"_adaptive_avg_pool{rank}d")(adaptive_average_pool)


def patch_table(image: Sizes, kernel: Sizes, gaps: Sizes, pads: Sizes, stride: Sizes) -> np.ndarray:
    numbers = zip(image, *(each_axis(x, 2) for x in (kernel, gaps, pads, stride)), strict=True)
    counts = [
        (n + 2 * pad - gap * (size - 1) - 1) // step + 1 for n, size, gap, pad, step in numbers
    ]
    return window_table(image, sliding(counts, kernel, stride, pads, gaps)).T


@meaning("im2col")
def unfold(call: Call, x: Value, *window: Sizes) -> Value:
    return unfolded(x, 2, patch_table(x.shape[-2:], *window), 0).reshape(call.shape)


@meaning("col2im")
def fold(call: Call, x: Value, image: Sizes, *window: Sizes) -> Value:
    table, size = patch_table(image, *window), math.prod(image)
    images = x.size // table.size
    # Each image has one more cell, which takes what falls outside it.
    positions = np.arange(images)[:, None, None] * (size + 1) + table % (size + 1)
    x = x if x.is_float else x.widened()
    sums = x.like(0).expand([images, size + 1])
    sums = sums.scatter(constant(positions, torch.int64), x.reshape(positions.shape), "add")
    return sums.slice(1, 0, size).reshape(call.shape)


def steps_of(x: Value, counts: Sizes, scales: Sequence[float | None]) -> list[tuple[int, float]]:
    """For each resampled axis, how far apart the results lie in the input."""
    steps = []
    given = [*scales, *[None] * (len(counts) - len(scales))]
    for axis, (count, scale) in enumerate(zip(counts, given, strict=True), 2):
        if count == x.shape[axis] and scale not in (None, 1):
            raise Unsupported("PyTorch's kernels differ on a scale that leaves the size as it is")
        steps.append((axis, 1 / scale if scale else x.shape[axis] / count))
    return steps


def nearest(shift: float, call: Call, x: Value, counts: Sizes, *scales: float | None) -> Value:
    for axis, step in steps_of(x, counts, scales):
        places = (np.arange(call.shape[axis]) + shift) * step
        # Kernels compute a place in f32, which may tip one that is whole.
        doubt = 0 if float(np.float32(step)) == step else places * 2.0**-22
        chosen, lowest, highest = (
            constant(
                np.clip(np.floor(places + error), 0, x.shape[axis] - 1).astype(int), torch.int64
            )
            for error in (0, -doubt, doubt)
        )
        x = x.gather(axis, chosen.between(lowest, highest))
    return x


def hat(distance: np.ndarray) -> np.ndarray:
    return np.where(distance < 1, 1 - distance, 0.0)


def cubic(d: np.ndarray) -> np.ndarray:
    near, far = (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4)
    return np.where(d <= 1, near, np.where(d < 2, far, 0))


def filtered(
    weight_at: Callable[[np.ndarray], np.ndarray],
    call: Call,
    x: Value,
    counts: Sizes,
    aligns_corners: bool,
    *scales: float | None,
) -> Value:
    if not x.is_float or not call.results[0].isfinite().all():
        raise Unsupported("interpolating integers, NaN or infinities is not supported")
    reach = 2 if weight_at is hat else 3
    for axis, step in steps_of(x, counts, scales):
        count, length = call.shape[axis], x.shape[axis]
        places = (np.arange(count) + 0.5) * step - 0.5
        if aligns_corners:
            places = np.arange(count) * (length - 1) / max(count - 1, 1)
        # One more tap on each side, which a rounded place may reach.
        taps = np.floor(places)[:, None].astype(int) + np.arange(1 - reach, reach + 1)
        weights = weight_at(abs(taps - places[:, None]))
        # A place is off by a few roundings of f32, and a cubic weight's terms are large.
        slack = 4 * length * 2.0**-23 + torch.finfo(x.dtype).eps * (1 if weight_at is hat else 16)
        shape = [*weights.shape, *[1] * (x.rank - axis - 1)]
        exact, least, most = (
            constant((weights + error).reshape(shape), x.dtype) for error in (0, -slack, slack)
        )
        terms = x.gather(axis, np.clip(taps, 0, length - 1)) * exact.between(least, most)
        x = terms.reduce("ReduceSum", [axis + 1]).reshape(np.delete(terms.shape, axis + 1).tolist())
    return x


for rank, linear in ((1, "linear"), (2, "bilinear"), (3, "trilinear")):
    meaning(f"upsample_nearest{rank}d")(partial(nearest, 0))
    meaning(f"_upsample_nearest_exact{rank}d")(partial(nearest, 0.5))
    meaning(f"upsample_{linear}{rank}d")(partial(filtered, hat))
meaning("upsample_bicubic2d")(partial(filtered, cubic))


@meaning("grid_sampler_2d", "grid_sampler_3d")
def grid_sample(call: Call, x: Value, grid: Value, mode: int, padding: int, aligns: bool) -> Value:
    # For halves, kernels compute the coordinates in halves too.
    if mode != 0 or x.dtype in HALVES or not call.results[0].isfinite().all():
        raise Unsupported("only bilinear sampling of finite f32 or f64 is supported")
    edges = ("zeros", "border", "reflection")[padding]
    return x.then(
        "GridSample", grid, gives=call.shape, padding_mode=edges, align_corners=int(aligns)
    )
