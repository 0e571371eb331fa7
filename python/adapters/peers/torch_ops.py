"""Each op in PyTorch, written as a user of PyTorch would write it."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn import functional

from peers.program import Array, Handler, Node, Value, on_floats, plain
from peers.torch_windows import WINDOWS

# For each vector that a Reshape made: the tensor that it flattened.
FLATTENED: WeakKeyDictionary[Value, Array] = WeakKeyDictionary()


def torch_dtype(dtype: np.dtype) -> Any:
    if dtype.kind == "u" and dtype.itemsize > 1:
        raise NotImplementedError(f"PyTorch has hardly any op on {dtype.name}")
    return getattr(torch, dtype.name)


def with_scalar(function: Callable[..., Array]) -> Handler:
    """Passes a scalar constant as a Python number, for which Inductor has rewrites of its own."""

    def handler(node: Node, x: Array, y: Array) -> Array:
        scalar = node.operand(1).scalar
        return function(x, y if scalar is None else scalar)

    return handler


def chained(function: Callable[..., Array]) -> Handler:
    return lambda node, *xs: reduce(function, xs)


def divide(x: Array, y: Array) -> Array:
    return torch.div(x, y, rounding_mode=None if x.is_floating_point() else "trunc")


def modulo(node: Node, x: Array, y: Array) -> Array:
    return torch.fmod(x, y) if node["fmod"] else torch.remainder(x, y)


def power(node: Node, x: Array, y: Array) -> Array:
    if x.dtype == y.dtype:
        return with_scalar(torch.pow)(node, x, y)
    common = torch.float64 if x.is_floating_point() else torch.int64
    return torch.pow(x.to(common), y.to(common)).to(x.dtype)


def shift(node: Node, x: Array, y: Array) -> Array:
    return x << y if node["direction"] == "LEFT" else x >> y


def reshape(node: Node, x: Array) -> Array:
    if len(node.shape) == 1:
        FLATTENED[node.result] = x
    return x.reshape(node.shape)


def strided_slice(node: Node, x: Array) -> Array:
    for axis, (start, step) in enumerate(zip(node["starts"], node["steps"], strict=True)):
        if step < 0:
            x, start, step = x.flip(axis), x.shape[axis] - 1 - start, -step
        x = x[(slice(None),) * axis + (slice(start, start + step * node.shape[axis], step),)]
    return x


def from_front(node: Node, x: Array, indices: Array) -> Array:
    return torch.where(indices < 0, indices + x.shape[node["axis"]], indices).long()


def gather(node: Node, x: Array, indices: Array) -> Array:
    return x[(slice(None),) * node["axis"] + (indices.reshape(-1),)].reshape(node.shape)


def scatter_elements(node: Node, x: Array, indices: Array, updates: Array) -> Array:
    arguments = node["axis"], from_front(node, x, indices), updates
    if node["reduction"] == "none":
        return x.scatter(*arguments)
    own_name = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}[node["reduction"]]
    return x.scatter_reduce(*arguments, own_name)


def reduction(function: Callable[..., Array]) -> Handler:
    """To PyTorch, no axes means all of them."""
    return lambda node, x: function(x, node["axes"], bool(node["keepdims"])) if node["axes"] else x


def total(x: Array, axes: list[int], keep: bool) -> Array:
    return x.sum(axes, keep, dtype=x.dtype)


def product(x: Array, axes: list[int], keep: bool) -> Array:
    return reduce(lambda part, axis: part.prod(axis, keep, dtype=x.dtype), reversed(axes), x)


def extreme(node: Node, x: Array) -> Array:
    least, greatest = node.result.limits()
    function, start = (torch.amax, least) if node.op == "ReduceMax" else (torch.amin, greatest)
    return reduction(function)(node, x) if x.numel() else x.new_full(node.shape, start)


def position(node: Node, x: Array) -> Array:
    find, axis = torch.argmax if node.op == "ArgMax" else torch.argmin, node["axis"]
    if node["select_last_index"]:
        return x.shape[axis] - 1 - find(x.flip(axis), axis, bool(node["keepdims"]))
    # ONNX needs a Reshape to say what a call without an axis does.
    if (whole := FLATTENED.get(node.operand(0))) is not None:
        return find(whole).reshape(node.shape)
    return find(x, axis, bool(node["keepdims"]))


def cumulative(node: Node, x: Array) -> Array:
    function, start = (torch.cumsum, 0) if node.op == "CumSum" else (torch.cumprod, 1)
    axis = node["axis"]
    x = x.flip(axis) if node["reverse"] else x
    if node["exclusive"] and x.numel():
        x = functional.pad(x, [0, 0] * (x.ndim - 1 - axis) + [1, -1], value=start)
    totals = function(x, axis, dtype=x.dtype)
    return totals.flip(axis) if node["reverse"] else totals


def gemm(node: Node, a: Array, b: Array, bias: Array = None) -> Array:
    if bias is None or a.ndim != 2:
        return NotImplemented
    a, b = a.T if node["transA"] else a, b.T if node["transB"] else b
    return torch.addmm(bias, a, b, alpha=node["alpha"], beta=node["beta"])


def triangle(node: Node, x: Array) -> Array:
    diagonal = max(-x.shape[-2], min(node["k"], x.shape[-1]))
    return x.triu(diagonal) if node["upper"] else x.tril(diagonal)


def clip(node: Node, x: Array, *bounds: Array) -> Array:
    numbers = [value.scalar for value in node.operands[1:] if value is not None]
    return x.clamp(*numbers) if len(numbers) == 2 and None not in numbers else NotImplemented


def has_own_statistics(node: Node) -> bool:
    """Whether the node keeps its mean and variance in the dtype that PyTorch does."""
    own = "f64" if node.result.dtype == np.float64 else "f32"
    return node["stash_type"] == own and 0 not in node.shape


def layer_norm(node: Node, x: Array, *parameters: Array) -> Array:
    shape = x.shape[node["axis"] :]
    if not has_own_statistics(node) or any(p is not None and p.shape != shape for p in parameters):
        return NotImplemented
    if parameters[0].dtype != x.dtype:
        return NotImplemented
    function = functional.rms_norm if node.op == "RMSNormalization" else functional.layer_norm
    return function(x, shape, *parameters, eps=node["epsilon"])


def batch_norm(node: Node, x: Array, scale: Array, bias: Array, *statistics: Array) -> Array:
    if any(operand.dtype != x.dtype for operand in (scale, *statistics)) or node["epsilon"] <= 0:
        return NotImplemented
    if x.ndim == 1 or any(statistic.requires_grad for statistic in statistics):
        return NotImplemented
    return functional.batch_norm(x, *statistics, scale, bias, eps=node["epsilon"])


def instance_norm(node: Node, x: Array, scale: Array, bias: Array) -> Array:
    if math.prod(x.shape[2:]) < 2 or not x.numel():
        return NotImplemented
    return functional.instance_norm(x, weight=scale, bias=bias, eps=node["epsilon"])


def group_norm(node: Node, x: Array, scale: Array, bias: Array) -> Array:
    if not has_own_statistics(node) or x.numel() < 2 * node["num_groups"]:
        return NotImplemented
    return functional.group_norm(x, node["num_groups"], scale, bias, node["epsilon"])


def gradient(node: Node, function: Callable[..., Array], seeds: Array, inputs: Array) -> Array:
    leaves = [x.detach().requires_grad_() for x in inputs]
    with torch.enable_grad():
        pairs = zip(function(*leaves), seeds, strict=True)
    varying = [(y, seed) for y, seed in pairs if y.requires_grad]
    if not varying:
        return [torch.zeros_like(x) for x in inputs]
    values, seeds = zip(*varying, strict=True)
    return [g.detach() for g in torch.autograd.grad(values, leaves, seeds, materialize_grads=True)]


HANDLERS: dict[str, Handler] = {
    "Gradient": gradient,
    "Add": with_scalar(torch.add),
    "Sub": with_scalar(torch.sub),
    "Mul": with_scalar(torch.mul),
    "Div": with_scalar(divide),
    "Mod": modulo,
    "Pow": power,
    "Min": chained(torch.minimum),
    "Max": chained(torch.maximum),
    "Abs": plain(torch.abs),
    "Neg": plain(torch.neg),
    "Floor": plain(torch.floor),
    "Ceil": plain(torch.ceil),
    "Round": plain(torch.round),
    "Sqrt": plain(torch.sqrt),
    "Reciprocal": plain(torch.reciprocal),
    "Exp": plain(torch.exp),
    "Log": plain(torch.log),
    "Sin": plain(torch.sin),
    "Cos": plain(torch.cos),
    "Tan": plain(torch.tan),
    "Atan": plain(torch.atan),
    "Asin": plain(torch.asin),
    "Acos": plain(torch.acos),
    "Tanh": plain(torch.tanh),
    "Sigmoid": plain(torch.sigmoid),
    "Erf": plain(torch.erf),
    "Equal": with_scalar(torch.eq),
    "Less": with_scalar(torch.lt),
    "LessOrEqual": with_scalar(torch.le),
    "Greater": with_scalar(torch.gt),
    "GreaterOrEqual": with_scalar(torch.ge),
    "IsNaN": plain(torch.isnan),
    "And": plain(torch.logical_and),
    "Or": plain(torch.logical_or),
    "Xor": plain(torch.logical_xor),
    "Not": plain(torch.logical_not),
    "BitwiseAnd": plain(torch.bitwise_and),
    "BitwiseOr": plain(torch.bitwise_or),
    "BitwiseXor": plain(torch.bitwise_xor),
    "BitwiseNot": plain(torch.bitwise_not),
    "BitShift": shift,
    "Where": plain(torch.where),
    "Cast": lambda node, x: x.to(torch_dtype(node.result.dtype)),
    "Reshape": reshape,
    "Transpose": lambda node, x: x.permute(node["perm"]),
    "Expand": lambda node, x: x.expand(node.shape),
    "Slice": strided_slice,
    "Concat": lambda node, *xs: torch.cat(xs, node["axis"]),
    "Tile": lambda node, x: x.repeat(node["repeats"]),
    "Trilu": triangle,
    "Gather": gather,
    "GatherElements": lambda node, x, indices: x.gather(node["axis"], from_front(node, x, indices)),
    "ScatterElements": scatter_elements,
    "ReduceSum": reduction(total),
    "ReduceProd": reduction(product),
    "ReduceMax": extreme,
    "ReduceMin": extreme,
    "ReduceMean": on_floats(reduction(torch.mean)),
    "ReduceLogSumExp": reduction(torch.logsumexp),
    "ArgMax": position,
    "ArgMin": position,
    "CumSum": cumulative,
    "CumProd": cumulative,
    "MatMul": plain(torch.matmul),
    "Gemm": on_floats(gemm),
    "Relu": plain(torch.relu),
    "LeakyRelu": lambda node, x: functional.leaky_relu(x, node["alpha"]),
    "Clip": clip,
    "Elu": lambda node, x: functional.elu(x, node["alpha"]),
    "Gelu": lambda node, x: functional.gelu(x, approximate=node["approximate"]),
    "Softplus": lambda node, x: functional.softplus(x, threshold=40),  # Exact in f64 from there.
    "Softmax": lambda node, x: torch.softmax(x, node["axis"]),
    "LogSoftmax": lambda node, x: torch.log_softmax(x, node["axis"]),
    "LayerNormalization": layer_norm,
    "RMSNormalization": layer_norm,
    "BatchNormalization": batch_norm,
    "InstanceNormalization": instance_norm,
    "GroupNormalization": group_norm,
}
HANDLERS.update(WINDOWS)
