"""Ops that read or write the elements that indices pick. All go by positions in the flat tensor."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from tgauge_torch.graph import Number, Shape, Unsupported, Value, constant, positions_in, where
from tgauge_torch.meanings.elementwise import floor_quotient
from tgauge_torch.meanings.table import Call, Operand, as_dtype, meaning, promoted, with_dims

REDUCTIONS = {"sum": "add", "add": "add", "mean": "add", "prod": "mul", "multiply": "mul"}
REDUCTIONS |= {"amax": "max", "amin": "min"}


def stride_of(shape: Shape, axis: int) -> int:
    return math.prod(shape[axis % len(shape) + 1 :])


def from_start(index: Value, length: int) -> Value:
    index = index.cast(torch.int64)
    return where(index < 0, index + length, index)


def positions_along(x: Value, dim: int, index: Value) -> Value:
    """For `gather` and `scatter`, whose index has a place of its own in the other dims."""
    shape, index = x.shape or (1,), index.reshape(index.shape or [1])
    rest = np.zeros(index.shape, np.int64)
    for axis, places in enumerate(np.indices(index.shape, sparse=True)):
        rest += 0 if axis == dim % len(shape) else places * stride_of(shape, axis)
    return index.cast(torch.int64) * stride_of(shape, dim) + constant(rest, torch.int64)


def positions_of_slices(x: Value, dim: int, index: Value) -> Value:
    x = with_dims(x)
    places = constant(positions_in(x.shape), torch.int64)
    return places.gather(dim, from_start(index.flat(), x.shape[dim]))


def positions_by_indices(call: Call, x: Value, indices: Sequence[Value | None]) -> Value:
    """For `x[indices]`, by numpy's rules."""
    by_axis: dict[int, Value] = {}
    axis = 0
    for index in indices:
        if index is not None and index.dtype in (torch.bool, torch.uint8):
            for coordinates in np.nonzero(call.known(index)):
                by_axis[axis] = constant(coordinates, torch.int64)
                axis += 1
            continue
        if index is not None:
            by_axis[axis] = from_start(index, x.shape[axis])
        axis += 1
    offsets = sum(
        (index * stride_of(x.shape, axis) for axis, index in by_axis.items()),
        start=constant(0, torch.int64),
    )
    rest = np.zeros((), np.int64)
    for axis in sorted(set(range(x.rank)) - set(by_axis)):
        rest = rest[..., None] + np.arange(x.shape[axis]) * stride_of(x.shape, axis)
    # The indices' dims take the place of neighbouring axes, and else come first.
    place = min(by_axis) if max(by_axis) - min(by_axis) < len(by_axis) else 0
    rest = rest.reshape(*rest.shape[:place], *[1] * offsets.rank, *rest.shape[place:])
    after = rest.ndim - place - offsets.rank
    return offsets.reshape([*offsets.shape, *[1] * after]) + constant(rest, torch.int64)


def hits_in(x: Value, positions: Value) -> Value:
    zeros = constant(0, torch.int64).expand(x.shape)
    return zeros.scatter(positions, zeros.like(1), "add")


def identity_of(x: Value, reduction: str) -> Number:
    if reduction in ("add", "mul"):
        return int(reduction == "mul")
    least, most = -math.inf, math.inf
    if not x.is_float:
        least, most = torch.iinfo(x.dtype).min, torch.iinfo(x.dtype).max
    return least if reduction == "max" else most


def scattered(
    call: Call,
    x: Value,
    positions: Value,
    updates: Value,
    reduce: str | None = None,
    includes_self: bool = True,
) -> Value:
    updates = updates.cast(x.dtype)
    if reduce is None and updates.size == 1:
        # Repeated indices are harmless when all write the same.
        return where(hits_in(x, positions) > 0, updates.reshape([]), x)
    if reduce is None:
        return x.scatter(positions, updates)
    if x.dtype == torch.bool:
        counts = x.cast(torch.int64), positions, updates.cast(torch.int64)
        return scattered(call, *counts, reduce, includes_self) > 0
    reduction, hits = REDUCTIONS[reduce], hits_in(x, positions)
    start = x if includes_self else where(hits > 0, identity_of(x, reduction), x)
    result = start.scatter(positions, updates, reduction)
    if reduce == "mean":
        counts_of_terms = (hits + int(includes_self)).then("Max", 1).cast(x.dtype)
        return result / counts_of_terms if x.is_float else floor_quotient(result, counts_of_terms)

    def has_nan() -> Value:
        marks = start.is_nan().cast(torch.int64)
        return marks.scatter(positions, updates.is_nan(), "add") > 0

    return call.with_nan(result, has_nan) if reduction in ("max", "min") else result


@meaning("index", "_unsafe_index", counts=True)
def index(call: Call, x: Value, indices: Sequence[Value | None]) -> Value:
    return x.flat().gather(0, positions_by_indices(call, x, indices))


@meaning("index_put", "_index_put_impl", "_unsafe_index_put")
def index_put(
    call: Call,
    x: Value,
    indices: Sequence[Value | None],
    updates: Value,
    accumulates: bool = False,
    unsafe: bool = False,
) -> Value:
    positions = positions_by_indices(call, x, indices)
    updates = updates.reshape(updates.shape[max(updates.rank - positions.rank, 0) :])
    return scattered(call, x, positions, updates, "add" if accumulates else None)


@meaning("index_select")
def index_select(call: Call, x: Value, dim: int, index: Value) -> Value:
    return with_dims(x).gather(dim, index.flat()).reshape(call.shape)


@meaning("embedding")
def embedding(
    call: Call,
    table: Value,
    index: Value,
    padding_index: int = -1,
    scales_gradient: bool = False,
    is_sparse: bool = False,
) -> Value:
    rows = table.gather(0, index)
    if table.varies and (scales_gradient or is_sparse):
        raise Unsupported("scale_grad_by_freq and sparse gradients are not supported")
    if not table.varies or padding_index < 0:
        return rows
    return where(index.equals(padding_index).reshape([*index.shape, 1]), rows.detached(), rows)


@meaning("gather")
def gather(call: Call, x: Value, dim: int, index: Value, sparse_grad: bool = False) -> Value:
    return x.flat().gather(0, positions_along(x, dim, index)).reshape(call.shape)


@meaning("take")
def take(call: Call, x: Value, index: Value) -> Value:
    return x.flat().gather(0, index)


@meaning("put")
def put(call: Call, x: Value, index: Value, updates: Value, accumulates: bool = False) -> Value:
    positions = from_start(index.flat(), x.size)
    return scattered(call, x, positions, updates.flat(), "add" if accumulates else None)


@meaning("scatter", "scatter_reduce")
def scatter(
    call: Call,
    x: Value,
    dim: int,
    index: Value,
    source: Operand,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if index.size == 0:
        return x
    updates = as_dtype(source, x.dtype)
    for axis, length in enumerate(index.shape or (1,) if updates.rank else ()):
        updates = updates.slice(axis, 0, length)
    return scattered(call, x, positions_along(x, dim, index), updates, reduce, include_self)


@meaning("scatter_add")
def scatter_add(call: Call, x: Value, dim: int, index: Value, source: Value) -> Value:
    return scatter(call, x, dim, index, source, "add")


@meaning("index_copy", "index_fill", "index_reduce")
def index_copy(
    call: Call,
    x: Value,
    dim: int,
    index: Value,
    source: Operand,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    positions = positions_of_slices(x, dim, index)
    return scattered(call, x, positions, as_dtype(source, x.dtype), reduce, include_self)


@meaning("index_add")
def index_add(
    call: Call, x: Value, dim: int, index: Value, source: Value, alpha: Number = 1
) -> Value:
    return index_copy(call, x, dim, index, promoted(source)[0] * alpha, "add")


@meaning("masked_select", counts=True)
def masked_select(call: Call, x: Value, mask: Value) -> Value:
    shape = np.broadcast_shapes(x.shape, mask.shape)
    chosen = np.flatnonzero(np.broadcast_to(call.known(mask), shape))
    return x.expand(shape).flat().gather(0, chosen)


@meaning("masked_scatter")
def masked_scatter(call: Call, x: Value, mask: Value, source: Value) -> Value:
    chosen = np.flatnonzero(np.broadcast_to(call.known(mask), call.shape))
    updates = source.flat().slice(0, 0, len(chosen))
    return x.expand(call.shape).scatter(constant(chosen, torch.int64), updates)


@meaning("nonzero", counts=True)
def nonzero(call: Call, x: Value) -> Value:
    return constant(np.argwhere(call.known(x)), torch.int64)


@meaning("bucketize")
def bucketize(
    call: Call, x: Operand, edges: Value, out_int32: bool = False, right: bool = False
) -> Value:
    """Unsorted edges are undefined, so this needs no search."""
    ordered = call.known(edges)
    if not (ordered[..., 1:] >= ordered[..., :-1]).all():
        raise Unsupported("PyTorch doesn't say what unsorted boundaries give")
    points, edges = promoted(x if not isinstance(x, Value) else with_dims(x), edges)
    points = points.reshape([*points.shape, 1])
    if edges.rank > 1:
        edges = edges.reshape([*edges.shape[:-1], 1, edges.shape[-1]])
    is_passed = ~(points < edges) if right else ~(points <= edges)
    return is_passed.cast(torch.int64).reduce("ReduceSum", [-1]).reshape(call.shape)


@meaning("searchsorted")
def searchsorted(
    call: Call,
    edges: Value,
    x: Operand,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
) -> Value:
    return bucketize(call, x, edges, right=right or side == "right")
