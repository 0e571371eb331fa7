"""Softmax, and the normalisations by mean and variance."""

import math
from collections.abc import Sequence

import torch

from tgauge_torch.graph import HALVES, Value, where
from tgauge_torch.meanings.reducing import as_rows, moments
from tgauge_torch.meanings.table import Call, meaning, with_dims


@meaning("_softmax")
def softmax(call: Call, x: Value, dim: int, half_to_float: bool = False) -> Value:
    return with_dims(x.cast(call.dtype)).then("Softmax", axis=dim).reshape(x.shape)


@meaning("_log_softmax")
def log_softmax(call: Call, x: Value, dim: int, half_to_float: bool = False) -> Value:
    return with_dims(x.cast(call.dtype)).then("LogSoftmax", axis=dim).reshape(x.shape)


def softmax_or_zeros(x: Value, dim: int) -> Value:
    """A row that is wholly masked gets no weight at all."""
    is_masked = ~(~x.detached().equals(-math.inf)).any([dim])
    return where(is_masked, 0, where(is_masked, 0, x).then("Softmax", axis=dim))


@meaning("_safe_softmax")
def safe_softmax(call: Call, x: Value, dim: int, dtype: object = None) -> Value:
    if call.results[0].sum(dim).ne(0).all():
        return softmax(call, x, dim)
    return softmax_or_zeros(with_dims(x.cast(call.dtype)), dim).reshape(x.shape)


def standardised(rows: Value, epsilon: float) -> list[Value]:
    """The rows with mean 0 and variance 1, each one's mean and scale, and its biased variance."""
    wide = rows.widened()
    mean, variance = moments(wide)
    statistics = [mean, 1 / (variance + epsilon).then("Sqrt")]
    if rows.varies and rows.dtype in HALVES:
        # The backward pass gets these as halves.
        statistics = [x.cast(rows.dtype).widened() for x in statistics]
    return [(wide - statistics[0]) * statistics[1], *statistics, variance]


def affine(x: Value, weight: Value | None, bias: Value | None, by_channel: bool = False) -> Value:
    def shaped(parameter: Value) -> Value:
        return (parameter.along(1, x.rank) if by_channel else parameter).cast(x.dtype)

    scaled = x if weight is None else x * shaped(weight)
    return scaled if bias is None else scaled + shaped(bias)


def with_statistics(call: Call, result: Value, statistics: Sequence[Value]) -> list[Value]:
    pairs = zip(statistics, call.results[1:], strict=False)
    return [result, *(x.reshape(like.shape) for x, like in pairs if like.numel())]


@meaning("native_layer_norm")
def layer_norm(
    call: Call, x: Value, shape: Sequence[int], weight: Value | None, bias: Value | None, eps: float
) -> list[Value]:
    rows, *statistics = standardised(as_rows(x, range(x.rank - len(shape), x.rank)), eps)
    return with_statistics(call, affine(rows.reshape(x.shape), weight, bias), statistics[:2])


@meaning("_fused_rms_norm")
def rms_norm(
    call: Call, x: Value, shape: Sequence[int], weight: Value | None, eps: float | None
) -> Value:
    wide = x.widened()
    squares = (wide * wide).reduce("ReduceSum", range(-len(shape), 0)) / math.prod(shape)
    floor = torch.finfo(wide.dtype).eps if eps is None else eps
    return affine((wide / (squares + floor).then("Sqrt")).cast(x.dtype), weight, None)


@meaning("native_group_norm")
def group_norm(
    call: Call,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    batch: int,
    channels: int,
    places: int,
    groups: int,
    eps: float,
) -> list[Value]:
    rows, *statistics = standardised(x.reshape([batch * groups, channels // groups * places]), eps)
    return with_statistics(call, affine(rows.reshape(x.shape), weight, bias, True), statistics[:2])


@meaning("native_batch_norm", "_native_batch_norm_legit", "cudnn_batch_norm")
def batch_norm(
    call: Call,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value | None,
    running_variance: Value | None,
    is_training: bool,
    momentum: float,
    eps: float,
) -> list[Value]:
    def normalised(mean: Value, scale: Value) -> Value:
        # Unlike the other normalisations, it may do this part in halves.
        mean, scale = (y.flat().cast(x.dtype).along(1, x.rank) for y in (mean, scale))
        return affine((x - mean) * scale, weight, bias, True)

    if not is_training:
        assert running_mean is not None and running_variance is not None
        deviation = (running_variance.detached() + eps).then("Sqrt")
        return [normalised(running_mean.detached(), 1 / deviation)]

    rows = as_rows(x, [0, *range(2, x.rank)])
    _, mean, scale, variance = standardised(rows, eps)
    count = rows.shape[1]
    unbiased = variance * count / variance.like(count - 1)
    for running, now in ((running_mean, mean), (running_variance, unbiased)):
        if running is not None:
            new = now.flat().cast(running.dtype)
            call.update(running, running * (1 - momentum) + new * momentum)
    return with_statistics(call, normalised(mean, scale), [mean, scale])


@meaning("_native_batch_norm_legit_no_training")
def frozen_batch_norm(
    call: Call,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value,
    variance: Value,
    momentum: float,
    eps: float,
) -> list[Value]:
    return batch_norm(call, x, weight, bias, mean, variance, False, momentum, eps)
