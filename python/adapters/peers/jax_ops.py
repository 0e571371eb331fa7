"""Each op in JAX, written as a user of JAX would write it."""

from collections.abc import Callable
from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from peers.program import Array, Handler, Node, on_floats, plain

LARGEST_UNROLLED_POWER = 8


def broadcasting(function: Callable[..., Array]) -> Handler:
    """lax broadcasts nothing but scalars."""
    return lambda node, *xs: reduce(function, [jnp.broadcast_to(x, node.shape) for x in xs])


def modulo(node: Node, x: Array, y: Array) -> Array:
    return broadcasting(lax.rem if node["fmod"] else jnp.remainder)(node, x, y)


def power(node: Node, x: Array, y: Array) -> Array:
    if not node.result.is_float:
        return jnp.power(x.astype(np.int64), y.astype(np.int64)).astype(x.dtype)
    if (exponent := node.operand(1).scalar) in range(LARGEST_UNROLLED_POWER + 1):
        return lax.integer_pow(x, int(exponent))
    common = x.dtype if x.dtype == y.dtype else np.float64
    return jnp.power(x.astype(common), y.astype(common)).astype(x.dtype)


def shift(node: Node, x: Array, y: Array) -> Array:
    return (jnp.left_shift if node["direction"] == "LEFT" else jnp.right_shift)(x, y)


def strided_slice(node: Node, x: Array) -> Array:
    if 0 in node.shape:
        return jnp.zeros(node.shape, x.dtype)
    lines = zip(node["starts"], node["steps"], node.shape, strict=True)
    ends = [sorted((start, start + step * (count - 1))) for start, step, count in lines]
    strides = [abs(step) for step in node["steps"]]
    x = lax.slice(x, [first for first, _ in ends], [last + 1 for _, last in ends], strides)
    backwards = [axis for axis, step in enumerate(node["steps"]) if step < 0]
    return lax.rev(x, backwards) if backwards else x


def pad(node: Node, x: Array, value: Array = None) -> Array:
    amounts = list(zip(node["before"], node["after"], strict=True))
    value = np.zeros((), x.dtype) if value is None else value.reshape(())
    if node["mode"] == "constant" or not amounts:
        return lax.pad(x, value, [(before, after, 0) for before, after in amounts])
    cropped = lax.pad(x, value, [(min(before, 0), min(after, 0), 0) for before, after in amounts])
    if 0 in node.shape:
        return jnp.zeros(node.shape, x.dtype)
    return jnp.pad(cropped, np.maximum(amounts, 0), node["mode"])


def gather_elements(node: Node, x: Array, indices: Array) -> Array:
    reached = [slice(None if axis == node["axis"] else dim) for axis, dim in enumerate(node.shape)]
    return jnp.take_along_axis(x[tuple(reached)], indices, node["axis"])


def scatter(node: Node, x: Array, places: list[Array], updates: Array) -> Array:
    method = {"none": "set", "mul": "multiply"}.get(node["reduction"], node["reduction"])
    return getattr(x.at[tuple(places)], method)(updates)


def scatter_elements(node: Node, x: Array, indices: Array, updates: Array) -> Array:
    places = list(jnp.indices(indices.shape, indices.dtype, sparse=True))
    places[node["axis"]] = indices
    return scatter(node, x, places, updates)


def reduction(function: Callable[..., Array]) -> Handler:
    return lambda node, x: function(x, tuple(node["axes"])).reshape(node.shape)


def extreme(node: Node, x: Array) -> Array:
    least, greatest = node.result.limits()
    function, start = (jnp.max, least) if node.op == "ReduceMax" else (jnp.min, greatest)
    start = np.array(start, x.dtype) if x.size == 0 else None
    return function(x, tuple(node["axes"]), initial=start).reshape(node.shape)


def position(node: Node, x: Array) -> Array:
    find, axis = lax.argmax if node.op == "ArgMax" else lax.argmin, node["axis"]
    if node["select_last_index"]:
        return (x.shape[axis] - 1 - find(lax.rev(x, [axis]), axis, np.int64)).reshape(node.shape)
    return find(x, axis, np.int64).reshape(node.shape)


def cumulative(node: Node, x: Array) -> Array:
    function, start = (lax.cumsum, 0) if node.op == "CumSum" else (lax.cumprod, 1)
    if node["exclusive"] and x.size:
        amounts = [(0, 0, 0)] * x.ndim
        amounts[node["axis"]] = (-1, 1, 0) if node["reverse"] else (1, -1, 0)
        x = lax.pad(x, np.array(start, x.dtype), amounts)
    return function(x, node["axis"], bool(node["reverse"]))


def with_bias(x: Array, bias: Array) -> Array:
    return x if bias is None else x + bias.reshape(-1, *[1] * (x.ndim - 2))


def conv(node: Node, x: Array, weights: Array, bias: Array = None) -> Array:
    sums = lax.conv_general_dilated(
        x,
        weights,
        node["strides"],
        list(zip(node["before"], node["after"], strict=True)),
        rhs_dilation=node["dilations"],
        feature_group_count=node["group"],
    )
    return with_bias(sums, bias)


def conv_transpose(node: Node, x: Array, weights: Array, bias: Array = None) -> Array:
    groups, kernel = node["group"], weights.shape[2:]
    grouped = weights.reshape(groups, x.shape[1] // groups, *weights.shape[1:]).swapaxes(1, 2)
    weights = grouped.reshape(node.shape[1], x.shape[1] // groups, *kernel)
    axes = zip(
        node.spans(), node["before"], node["strides"], x.shape[2:], node.shape[2:], strict=True
    )
    sums = lax.conv_general_dilated(
        x,
        lax.rev(weights, range(2, weights.ndim)),
        [1] * len(kernel),
        [
            (span - 1 - before, count + before - (size - 1) * stride - 1)
            for span, before, stride, size, count in axes
        ],
        lhs_dilation=node["strides"],
        rhs_dilation=node["dilations"],
        feature_group_count=groups,
    )
    return with_bias(sums, bias)


def pooled(node: Node, x: Array, start: Array, combine: Callable[..., Array]) -> Array:
    return lax.reduce_window(
        x,
        np.array(start, x.dtype),
        combine,
        (1, 1, *node["kernel_shape"]),
        (1, 1, *node["strides"]),
        [(0, 0), (0, 0), *zip(node["before"], node.overhang(), strict=True)],
        window_dilation=(1, 1, *node["dilations"]),
    )


def average_pool(node: Node, x: Array) -> Array:
    if not node["count_include_pad"]:
        return pooled(node, x, 0, lax.add) / pooled(node, jnp.ones_like(x), 0, lax.add)
    if np.any(np.greater(node.overhang(), node["after"])):
        return NotImplemented
    return pooled(node, x, 0, lax.add) / int(np.prod(node["kernel_shape"]))


def clip(node: Node, x: Array, least: Array = None, most: Array = None) -> Array:
    if least is None or most is None:
        return NotImplemented
    return lax.clamp(least.reshape(()), x, most.reshape(()))


def gradient(node: Node, function: Callable[..., Array], seeds: Array, inputs: Array) -> Array:
    if node["store"] != "all":
        policy = jax.checkpoint_policies.dots_saveable if node["store"] == "selective" else None
        function = jax.checkpoint(function, policy=policy)
    return jax.vjp(function, *inputs)[1](seeds)


HANDLERS: dict[str, Handler] = {
    "Gradient": gradient,
    "Add": broadcasting(lax.add),
    "Sub": broadcasting(lax.sub),
    "Mul": broadcasting(lax.mul),
    "Div": broadcasting(lax.div),
    "Mod": modulo,
    "Pow": power,
    "Min": broadcasting(lax.min),
    "Max": broadcasting(lax.max),
    "Abs": plain(jnp.abs),
    "Neg": plain(lax.neg),
    "Sign": plain(lax.sign),
    "Floor": plain(lax.floor),
    "Ceil": plain(lax.ceil),
    "Round": plain(jnp.rint),
    "Sqrt": plain(lax.sqrt),
    "Exp": plain(lax.exp),
    "Log": plain(lax.log),
    "Sin": plain(lax.sin),
    "Cos": plain(lax.cos),
    "Tan": plain(lax.tan),
    "Atan": plain(lax.atan),
    "Asin": plain(lax.asin),
    "Acos": plain(lax.acos),
    "Tanh": plain(lax.tanh),
    "Sigmoid": plain(lax.logistic),
    "Erf": plain(lax.erf),
    "Equal": broadcasting(lax.eq),
    "Less": broadcasting(lax.lt),
    "LessOrEqual": broadcasting(lax.le),
    "Greater": broadcasting(lax.gt),
    "GreaterOrEqual": broadcasting(lax.ge),
    "IsNaN": plain(jnp.isnan),
    "And": broadcasting(lax.bitwise_and),
    "Or": broadcasting(lax.bitwise_or),
    "Xor": broadcasting(lax.bitwise_xor),
    "Not": plain(lax.bitwise_not),
    "BitwiseAnd": broadcasting(lax.bitwise_and),
    "BitwiseOr": broadcasting(lax.bitwise_or),
    "BitwiseXor": broadcasting(lax.bitwise_xor),
    "BitwiseNot": plain(lax.bitwise_not),
    "BitShift": shift,
    "Where": plain(jnp.where),
    "Cast": lambda node, x: lax.convert_element_type(x, node.result.dtype),
    "Reshape": lambda node, x: lax.reshape(x, node.shape),
    "Transpose": lambda node, x: lax.transpose(x, node["perm"]),
    "Expand": lambda node, x: jnp.broadcast_to(x, node.shape),
    "Slice": strided_slice,
    "Concat": lambda node, *xs: lax.concatenate(xs, node["axis"]),
    "Pad": pad,
    "Gather": lambda node, x, indices: jnp.take(x, indices, node["axis"]),
    "GatherElements": gather_elements,
    "ScatterElements": scatter_elements,
    "ScatterND": lambda node, x, indices, new: scatter(node, x, jnp.unstack(indices, axis=-1), new),
    "ReduceSum": reduction(lambda x, axes: jnp.sum(x, axes, promote_integers=False)),
    "ReduceProd": reduction(lambda x, axes: jnp.prod(x, axes, promote_integers=False)),
    "ReduceMax": extreme,
    "ReduceMin": extreme,
    "ReduceMean": on_floats(reduction(jnp.mean)),
    "ArgMax": position,
    "ArgMin": position,
    "CumSum": cumulative,
    "CumProd": cumulative,
    "MatMul": plain(jnp.matmul),
    "Conv": conv,
    "WrappingConv": conv,
    "ConvTranspose": conv_transpose,
    "MaxPool": lambda node, x: pooled(node, x, node.result.limits()[0], lax.max),
    "AveragePool": average_pool,
    "Relu": plain(jax.nn.relu),
    "Clip": clip,
    "Elu": lambda node, x: jax.nn.elu(x, node["alpha"]),
    "Gelu": lambda node, x: jax.nn.gelu(x, approximate=node["approximate"] == "tanh"),
    "Softplus": plain(jax.nn.softplus),
    "Softmax": lambda node, x: jax.nn.softmax(x, node["axis"]),
    "LogSoftmax": lambda node, x: jax.nn.log_softmax(x, node["axis"]),
}
