"""Matrix products, convolutions and attention."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from tgauge_torch.graph import Number, Undefined, Unsupported, Value, constant, where
from tgauge_torch.meanings.normalising import softmax_or_zeros
from tgauge_torch.meanings.table import Call, each_axis, meaning, promoted


@meaning("mm", "bmm", "mv", "dot", "vdot", "_int_mm")
def product(call: Call, a: Value, b: Value) -> Value:
    a, b = (x if x.is_float else x.widened() for x in (a, b))
    left = a if a.rank > 1 else a.reshape([1, a.size])
    return left.matmul(b if b.rank > 1 else b.reshape([b.size, 1])).reshape(call.shape)


def added_to(x: Value, term: Value, beta: Number, alpha: Number) -> Value:
    """With a `beta` of 0, even a NaN in `x` doesn't count."""
    if not term.is_float:
        if beta % 1 or alpha % 1:
            raise Undefined("the factors of a product of integers must be whole numbers")
        beta, alpha = int(beta), int(alpha)
    scaled = term * alpha
    # A library skips the product too if its factor is 0.
    if alpha == 0:
        scaled = scaled.between(scaled, scaled.like(0))
    if beta != 0:
        return x.cast(term.dtype) * beta + scaled
    if not x.varies:
        return scaled
    # Its gradient may be 0, or the result's times 0, which keeps a NaN.
    either = x.like(0).between(x.like(0), x.like(1)) > 0.5
    return scaled + where(either, where(x.is_nan() | x.is_inf(), 0, x) * 0, 0).cast(term.dtype)


@meaning("addmm", "baddbmm", "addmv")
def add_product(
    call: Call, x: Value, a: Value, b: Value, beta: Number = 1, alpha: Number = 1
) -> Value:
    return added_to(x, product(call, a, b), beta, alpha)


@meaning("addbmm")
def add_products(
    call: Call, x: Value, a: Value, b: Value, beta: Number = 1, alpha: Number = 1
) -> Value:
    depth = b.shape[0] * b.shape[1]
    left, right = a.move_axis(0, 1).reshape([a.shape[1], depth]), b.reshape([depth, b.shape[2]])
    return add_product(call, x, left, right, beta, alpha)


@meaning("addr")
def add_outer_product(
    call: Call, x: Value, a: Value, b: Value, beta: Number = 1, alpha: Number = 1
) -> Value:
    x, a, b = promoted(x, a, b)
    return added_to(x, a.along(0, 2) * b, beta, alpha)


@meaning("convolution", "_convolution")
def convolution(
    call: Call,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    is_transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    *choices_of_kernel: bool,
) -> Value:
    dims = x.rank - 2
    attrs: dict[str, Any] = {
        "strides": each_axis(stride, dims),
        "pads": each_axis(padding, dims) * 2,
        "dilations": each_axis(dilation, dims),
        "group": groups,
    }
    if is_transposed:
        attrs["output_padding"] = each_axis(output_padding, dims)
    op = "ConvTranspose" if is_transposed else "Conv"
    if not x.is_float:
        x, weight, bias = (
            x.cast(torch.float64),
            weight.cast(torch.float64),
            bias and bias.cast(torch.float64),
        )
    return x.then(op, weight, bias, gives=call.shape, **attrs)


@meaning("_scaled_dot_product_flash_attention_for_cpu")
def attention(
    call: Call,
    query: Value,
    key: Value,
    value: Value,
    dropout: float = 0,
    is_causal: bool = False,
    attn_mask: Value | None = None,
    scale: float | None = None,
) -> Value:
    if dropout:
        raise Unsupported("dropout inside attention is not supported")
    heads = np.arange(query.shape[-3]) // (query.shape[-3] // key.shape[-3])
    if key.shape[-3] != len(heads):
        key, value = key.gather(-3, heads), value.gather(-3, heads)
    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    logits = query.matmul(key.move_axis(-1, -2)) * factor
    if is_causal:
        is_seen = np.tri(logits.shape[-2], logits.shape[-1], 0, bool)
        logits = where(constant(is_seen, torch.bool), logits, -math.inf)
    if attn_mask is not None:
        logits += attn_mask.cast(logits.dtype)
    if call.results[0].eq(0).all(-1).any():
        return softmax_or_zeros(logits, -1).matmul(value)
    return logits.then("Softmax", axis=-1).matmul(value)


@meaning("_scaled_dot_product_flash_attention")
def flash_attention(
    call: Call,
    query: Value,
    key: Value,
    value: Value,
    dropout: float = 0,
    is_causal: bool = False,
    returns_mask: bool = False,
    scale: float | None = None,
) -> Value:
    return attention(call, query, key, value, dropout, is_causal, None, scale)


@meaning("_scaled_dot_product_efficient_attention", "_scaled_dot_product_cudnn_attention")
def attention_with_bias(
    call: Call,
    query: Value,
    key: Value,
    value: Value,
    bias: Value | None,
    keeps_sums: bool,
    dropout: float = 0,
    is_causal: bool = False,
    returns_mask: bool = False,
    scale: float | None = None,
) -> Value:
    return attention(call, query, key, value, dropout, is_causal, bias, scale)
