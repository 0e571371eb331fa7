"""The activations of torch.nn.functional."""

from tgauge_torch.graph import Number, Value, where
from tgauge_torch.meanings.elementwise import clamp
from tgauge_torch.meanings.table import Call, meaning


def softened(x: Value) -> Value:
    return x.then("Exp").then("Log1p")


def hard_gate(call: Call, x: Value) -> Value:
    return clamp(call, x + 3, 0, 6) / 6


@meaning("relu")
def relu(call: Call, x: Value) -> Value:
    return clamp(call, x, 0)


@meaning("hardtanh")
def hardtanh(call: Call, x: Value, least: Number = -1, most: Number = 1) -> Value:
    bounds = (least, most) if x.is_float else (int(least), int(most))
    return clamp(call, x, *bounds)


@meaning("leaky_relu", "_prelu_kernel")
def leaky_relu(call: Call, x: Value, slope: Value | Number = 0.01) -> Value:
    return where(x > 0, x, x * slope)


@meaning("elu")
def elu(call: Call, x: Value, alpha: Number = 1, scale: Number = 1, inner: Number = 1) -> Value:
    return where(x > 0, x * scale, ((x * inner).then("Exp") - 1) * (alpha * scale))


@meaning("celu")
def celu(call: Call, x: Value, alpha: Number = 1) -> Value:
    return elu(call, x, alpha, 1, 1 / alpha)


@meaning("gelu")
def gelu(call: Call, x: Value, approximate: str = "none") -> Value:
    return x.then("Gelu", approximate=approximate)


@meaning("silu")
def silu(call: Call, x: Value) -> Value:
    return x * x.then("Sigmoid")


@meaning("mish")
def mish(call: Call, x: Value) -> Value:
    return x * softened(x).then("Tanh")


@meaning("softplus")
def softplus(call: Call, x: Value, beta: Number = 1, threshold: Number = 20) -> Value:
    return where(x * beta > threshold, x, softened(x * beta) / beta)


@meaning("log_sigmoid_forward")
def log_sigmoid(call: Call, x: Value) -> Value:
    return x.then("Min", 0) - softened(-abs(x))


@meaning("hardsigmoid")
def hardsigmoid(call: Call, x: Value) -> Value:
    return hard_gate(call, x)


@meaning("hardswish")
def hardswish(call: Call, x: Value) -> Value:
    return x * hard_gate(call, x)


@meaning("hardshrink")
def hardshrink(call: Call, x: Value, width: Number = 0.5) -> Value:
    return where(abs(x) <= width, 0, x)


@meaning("softshrink")
def softshrink(call: Call, x: Value, width: Number = 0.5) -> Value:
    return where(abs(x) <= width, 0, where(x > 0, x - width, x + width))


@meaning("threshold")
def threshold(call: Call, x: Value, limit: Number, fill: Number) -> Value:
    return where(x <= limit, fill, x)


@meaning("glu")
def glu(call: Call, x: Value, dim: int = -1) -> Value:
    half = x.shape[dim] // 2
    return x.slice(dim, 0, half) * x.slice(dim, half, 2 * half).then("Sigmoid")
