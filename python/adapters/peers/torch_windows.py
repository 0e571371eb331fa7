"""Padding, convolutions and pools in PyTorch, whose own calls take only some of ONNX's forms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from peers.program import Array, Handler, Node

MOST_SPATIAL_AXES = 3


def spatial(pattern: str, x: Array) -> Any:
    """The function for the rank of `x`, such as conv2d."""
    if x.ndim - 2 > MOST_SPATIAL_AXES:
        raise NotImplementedError("PyTorch has no window of more than three axes")
    return getattr(functional, pattern.format(x.ndim - 2))


def padded(x: Array, before: Sequence[int], after: Sequence[int], **how: Any) -> Array:
    """Pads the last axes, or crops them by a negative amount."""
    amounts = [
        amount for pair in reversed(list(zip(before, after, strict=True))) for amount in pair
    ]
    return functional.pad(x, amounts, **how) if any(amounts) else x


def pad_repeating(x: Array, before: list[int], after: list[int], mode: str) -> Array:
    widest = np.maximum(before, after)
    is_short = all(widest[2:] < x.shape[2:]) and not any(widest[:2])
    if 0 < x.ndim - 2 <= MOST_SPATIAL_AXES and is_short and x.is_floating_point():
        own_name = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}[mode]
        return padded(x, before[2:], after[2:], mode=own_name)
    for axis in np.flatnonzero(widest).tolist():
        sources = np.pad(np.arange(x.shape[axis]), (before[axis], after[axis]), mode)  # type: ignore[call-overload]
        x = x.index_select(axis, torch.from_numpy(sources))
    return x


def pad(node: Node, x: Array, value: Array = None) -> Array:
    before, after = node["before"], node["after"]
    if 0 in node.shape:
        return x.new_zeros(node.shape)
    if node["mode"] != "constant":
        x = padded(x, [min(n, 0) for n in before], [min(n, 0) for n in after])
        return pad_repeating(
            x, [max(n, 0) for n in before], [max(n, 0) for n in after], node["mode"]
        )
    fill = 0 if value is None else node.operand(1).scalar
    # The call takes its value as a double.
    if fill is not None and float(fill) == fill:
        return padded(x, before, after, value=fill)
    inside = padded(torch.ones_like(x, dtype=torch.bool), before, after)
    return torch.where(inside, padded(x, before, after), value.reshape(()))


def conv(node: Node, x: Array, weights: Array, bias: Array = None) -> Array:
    padding = node["before"]
    if padding != node["after"]:
        x, padding = padded(x, padding, node["after"]), 0
    function = spatial("conv{}d", x)
    return function(x, weights, bias, node["strides"], padding, node["dilations"], node["group"])


def with_bias(x: Array, bias: Array) -> Array:
    return x if bias is None else x + bias.reshape(-1, *[1] * (x.ndim - 2))


def integer_conv(node: Node, x: Array, weights: Array, bias: Array = None) -> Array:
    """The operands are differences of bytes, so f64 holds each sum exactly."""
    return with_bias(conv(node, x.double(), weights.double()).round().long().int(), bias)


def conv_transpose(node: Node, x: Array, weights: Array, bias: Array = None) -> Array:
    function = spatial("conv_transpose{}d", x)
    strides, before = np.array(node["strides"]), np.array(node["before"])
    uncropped = (np.array(x.shape[2:]) - 1) * strides + node.spans()
    after = uncropped - before - node.shape[2:]
    extra = before - after
    rest = {"stride": node["strides"], "groups": node["group"], "dilation": node["dilations"]}
    if all(extra >= 0) and all(extra < strides):
        return function(
            x, weights, bias, padding=node["before"], output_padding=extra.tolist(), **rest
        )
    # Extended first, since a crop may be longer than what the call gives.
    whole = padded(function(x, weights, **rest), [0] * len(after), np.maximum(-after, 0).tolist())
    return with_bias(padded(whole, (-before).tolist(), np.minimum(-after, 0).tolist()), bias)


def pads_itself(node: Node) -> bool:
    """Whether a pool's pads and its rounding mode are among those that PyTorch takes."""
    is_short = all(2 * np.array(node["before"]) <= node["kernel_shape"])
    is_explicit = node["auto_pad"] == "NOTSET" or not node["ceil_mode"]
    return is_short and is_explicit and node["before"] == node["after"]


def max_pool(node: Node, x: Array) -> Array:
    function = spatial("max_pool{}d", x)
    window = node["kernel_shape"], node["strides"]
    if pads_itself(node):
        return function(x, *window, node["before"], node["dilations"], bool(node["ceil_mode"]))
    x = padded(x, node["before"], node.overhang(), value=node.result.limits()[0])
    return function(x, *window, 0, node["dilations"])


def average_pool(node: Node, x: Array) -> Array:
    fits = all(np.array(x.shape[2:]) >= node["kernel_shape"])
    if not pads_itself(node) or max(node["dilations"]) > 1 or not fits or x.ndim > 4:
        return NotImplemented
    flags = bool(node["ceil_mode"]), bool(node["count_include_pad"])
    return spatial("avg_pool{}d", x)(
        x, node["kernel_shape"], node["strides"], node["before"], *flags
    )


WINDOWS: dict[str, Handler] = {
    "Pad": pad,
    "Conv": conv,
    "WrappingConv": integer_conv,
    "ConvTranspose": conv_transpose,
    "MaxPool": max_pool,
    "AveragePool": average_pool,
}
