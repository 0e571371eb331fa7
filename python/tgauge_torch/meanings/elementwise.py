"""Arithmetic, comparisons, bits and the functions of one or two numbers."""

import math
import operator
from collections.abc import Callable

import torch

from tgauge_torch.graph import Number, Value, where
from tgauge_torch.meanings.table import Call, Operand, as_dtype, common_dtype, meaning, promoted


def elementwise(formulas: dict[str, Callable[..., Value]], **promotion: bool) -> None:
    """For ops whose arguments are all operands."""
    for name, formula in formulas.items():

        @meaning(*name.split())
        def apply(call: Call, *operands: Operand, of: Callable[..., Value] = formula) -> Value:
            result = of(*promoted(*operands, **promotion))
            return result.cast(torch.bool) if are_booleans(*operands) and not promotion else result


def are_booleans(*operands: Operand) -> bool:
    return bool(common_dtype(operands) == torch.bool)


def primitive(op: str) -> Callable[..., Value]:
    return lambda x, *others: x.then(op, *others)


def rounding(formula: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda x: formula(x) if x.is_float else x


def truncated(x: Value) -> Value:
    return where(x < 0, x.then("Ceil"), x.then("Floor"))


def sign(x: Value) -> Value:
    return (x > 0).cast(x.dtype) - (x < 0).cast(x.dtype)


def unless(is_open: Value, x: Value) -> Value:
    return where(is_open, x.detached().unspecified(), x)


def floor_quotient(a: Value, b: Value) -> Value:
    if not a.is_float:
        rest = a.then("Mod", b, fmod=1)
        return a / b - (~rest.equals(0) & ((rest < 0) ^ (b < 0))).cast(a.dtype)
    # Eager divides what the remainder leaves, and compilers round the quotient down.
    a, b = a.detached(), b.detached()
    plain = (a / b).then("Floor")
    careful = ((a - a.then("Mod", b, fmod=0)) / b).then("Round")
    return unless(a.is_inf() | b.is_inf(), where(b.equals(0), plain, plain.between(plain, careful)))


def remainder(a: Value, b: Value) -> Value:
    exact = a.then("Mod", b, fmod=0)
    if not a.is_float:
        return exact
    # Eager is exact. PyTorch's manual also defines it by a formula whose product rounds, and
    # which means the same as long as the dtype can hold the quotient.
    quotient = floor_quotient(a, b)
    is_same = (abs(quotient) < 2 / torch.finfo(a.dtype).eps) & ~b.is_inf()
    return where(is_same, exact.between(exact, a - quotient * b), exact)


def arc_tangent(y: Value, x: Value) -> Value:
    half_turn = where(y < 0, y.like(-math.pi), y.like(math.pi))
    angle = (y / x).then("Atan")
    angle = where(x.equals(0), half_turn * 0.5 + y * 0, where(x < 0, angle + half_turn, angle))
    # There it hinges on the sign of a zero.
    return unless((y.equals(0) & (x <= 0)) | y.is_inf(), angle)


def log_add_exp(a: Value, b: Value) -> Value:
    larger = a.then("Max", b)
    total = larger + (-abs(a - b)).then("Exp").then("Log1p")
    return where(a.is_inf() & a.detached().equals(b.detached()), a, total)


def entropy_term(x: Value, y: Value) -> Value:
    return where(x.equals(0) & ~y.is_nan(), 0, x * y.then("Log"))


FUNCTIONS = "Sqrt Exp Log Log1p Erf Sigmoid Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh"

elementwise({name.lower(): primitive(name) for name in FUNCTIONS.split()}, to_float=True)
elementwise(
    {
        "expm1": lambda x: x.then("Expm1").with_slope(x, x.then("Expm1") + 1),
        "asinh": lambda x: x.then("Asinh").with_slope(x, 1 / (x * x + 1).then("Sqrt")),
        "acosh": lambda x: x.then("Acosh").with_slope(x, 1 / (x * x - 1).then("Sqrt")),
        "atanh": lambda x: x.then("Atanh").with_slope(x, 1 / (1 - x * x)),
        "reciprocal": lambda x: 1 / x,
        "rsqrt": lambda x: 1 / x.then("Sqrt"),
        "exp2": lambda x: (x * math.log(2)).then("Exp"),
        "log2": lambda x: x.then("Log") / math.log(2),
        "log10": lambda x: x.then("Log") / math.log(10),
        "erfc": lambda x: 1 - x.then("Erf"),
        "deg2rad": lambda x: x * (math.pi / 180),
        "rad2deg": lambda x: x * (180 / math.pi),
        "sinc": lambda x: where(x.equals(0), 1, (x * math.pi).then("Sin") / (x * math.pi)),
        "atan2": arc_tangent,
        "hypot": lambda a, b: unless(a.is_nan() | b.is_nan(), (a * a + b * b).then("Sqrt")),
        "logaddexp": log_add_exp,
        "xlogy": entropy_term,
        "copysign": lambda a, b: where(
            b.equals(0) | b.is_nan(), abs(a).between(-abs(a), abs(a)), abs(a) * sign(b)
        ),
    },
    to_float=True,
)
elementwise(
    {
        "neg": operator.neg,
        "abs": abs,
        "sign sgn": sign,
        "floor": rounding(primitive("Floor")),
        "ceil": rounding(primitive("Ceil")),
        "trunc": rounding(truncated),
        "frac": lambda x: x - truncated(x),
        "floor_divide": floor_quotient,
        "remainder": remainder,
        "fmod": lambda a, b: a.then("Mod", b, fmod=1),
        "fmax": lambda a, b: where(a.is_nan(), b, where(b.is_nan(), a, a.then("Max", b))),
        "fmin": lambda a, b: where(a.is_nan(), b, where(b.is_nan(), a, a.then("Min", b))),
        "heaviside": lambda x, at_zero: where(x.equals(0), at_zero, (x > 0).cast(x.dtype)),
        "eq": Value.equals,
        "ne": lambda a, b: ~a.equals(b),
        "lt": operator.lt,
        "le": operator.le,
        "gt": operator.gt,
        "ge": operator.ge,
        "isnan": Value.is_nan,
        "isinf": Value.is_inf,
        "isposinf": lambda x: x.is_inf() & (x > 0),
        "isneginf": lambda x: x.is_inf() & (x < 0),
        "bitwise_and __and__": operator.and_,
        "bitwise_or __or__": operator.or_,
        "bitwise_xor __xor__": operator.xor,
        "bitwise_left_shift __lshift__": lambda a, b: a.then("BitShift", b, direction="LEFT"),
        "bitwise_right_shift __rshift__": lambda a, b: a.then("BitShift", b, direction="RIGHT"),
    }
)

for logic, combine in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():

    @meaning(f"logical_{logic}")
    def logical(call: Call, a: Value, b: Value, of: Callable[..., Value] = combine) -> Value:
        return of(a.cast(torch.bool), b.cast(torch.bool))


@meaning("logical_not")
def logical_not(call: Call, x: Value) -> Value:
    return ~x.cast(torch.bool)


@meaning("bitwise_not")
def bitwise_not(call: Call, x: Value) -> Value:
    return ~x


@meaning("add")
def add(call: Call, a: Operand, b: Operand, alpha: Number = 1) -> Value:
    x, y = promoted(a, b, wraps=True)
    return (x + y * alpha).cast(common_dtype([a, b]))


@meaning("sub")
def subtract(call: Call, a: Operand, b: Operand, alpha: Number = 1) -> Value:
    x, y = promoted(a, b, wraps=True)
    return x - y * alpha


@meaning("rsub")
def subtract_from(call: Call, a: Operand, b: Operand, alpha: Number = 1) -> Value:
    return subtract(call, b, a, alpha)


@meaning("mul")
def multiply(call: Call, a: Operand, b: Operand) -> Value:
    x, y = promoted(a, b, wraps=True)
    return x * y


@meaning("div")
def divide(call: Call, a: Operand, b: Operand, rounding_mode: str | None = None) -> Value:
    x, y = promoted(a, b, to_float=rounding_mode is None)
    if rounding_mode == "floor":
        return floor_quotient(x, y)
    return truncated((x / y).detached()) if rounding_mode and x.is_float else x / y


@meaning("pow")
def power(call: Call, base: Operand, exponent: Operand) -> Value:
    x, y = promoted(base, exponent)
    if not x.is_float and isinstance(exponent, int) and 0 <= exponent <= 8:
        return math.prod([x] * exponent, start=x.like(1))
    if not x.is_float:
        return x.widened().then("Pow", y.widened()).cast(x.dtype)
    result = x.then("Pow", y)
    if not isinstance(exponent, Value) and abs(exponent) == 0.5:
        return unless(x.is_inf(), result)  # C's pow and sqrt differ there.
    if not isinstance(exponent, Value) and abs(exponent) in range(1, 33):
        # A small whole power may be multiplied out, of the base or of its reciprocal.
        factors = [x if exponent > 0 else 1 / x] * int(abs(exponent))
        return result.between(result, math.prod(factors[1:], start=factors[0]))
    return result


@meaning("round")
def round_(call: Call, x: Value, decimals: int = 0) -> Value:
    if not x.is_float:
        return x
    scale = 10.0 ** abs(decimals)
    return (x * scale).then("Round") / scale if decimals >= 0 else (x / scale).then("Round") * scale


@meaning("logit")
def logit(call: Call, x: Value, eps: float | None = None) -> Value:
    (x,) = promoted(x, to_float=True)
    if eps is not None and eps >= 0:
        x = where(x < eps, eps, where(x > 1 - eps, 1 - eps, x))
    return (x / (1 - x)).then("Log")


@meaning("clamp")
def clamp(call: Call, x: Value, least: Operand | None = None, most: Operand | None = None) -> Value:
    given = [(op, bound) for op, bound in (("Max", least), ("Min", most)) if bound is not None]
    operands = promoted(x, *(bound for _, bound in given))
    result = operands[0]
    for (op, _), bound in zip(given, operands[1:], strict=True):
        result = result.then(op, bound)
    return call.with_nan(result, lambda: any_nan(operands))


def any_nan(operands: list[Value]) -> Value:
    return operands[0].is_nan() | any_nan(operands[1:]) if operands[1:] else operands[0].is_nan()


@meaning("maximum", "clamp_min")
def maximum(call: Call, a: Value, b: Operand) -> Value:
    return clamp(call, a, least=b)


@meaning("minimum", "clamp_max")
def minimum(call: Call, a: Value, b: Operand) -> Value:
    return clamp(call, a, most=b)


@meaning("where")
def select(call: Call, condition: Value, yes: Operand, no: Operand) -> Value:
    a, b = promoted(yes, no)
    return where(condition.cast(torch.bool), a, b)


@meaning("masked_fill")
def masked_fill(call: Call, x: Value, mask: Value, fill: Operand) -> Value:
    return where(mask, as_dtype(fill, x.dtype), x)


@meaning("lerp")
def interpolate(call: Call, start: Value, end: Value, weight: Operand) -> Value:
    a, b, w = promoted(start, end, weight)
    # Kernels go from whichever end is nearer.
    result = a + w * (b - a)
    return result.between(result, b - (b - a) * (1 - w))


@meaning("addcmul")
def add_product(call: Call, x: Value, a: Value, b: Value, value: Number = 1) -> Value:
    x, a, b = promoted(x, a, b)
    return x + a * value * b


@meaning("addcdiv")
def add_quotient(call: Call, x: Value, a: Value, b: Value, value: Number = 1) -> Value:
    x, a, b = promoted(x, a, b, to_float=True)
    return x + a * value / b


@meaning("nan_to_num")
def nan_to_num(
    call: Call,
    x: Value,
    nan: float | None = None,
    above: float | None = None,
    below: float | None = None,
) -> Value:
    if not x.is_float:
        return x
    largest = torch.finfo(x.dtype).max
    ends = [
        x.like(largest if above is None else above),
        x.like(-largest if below is None else below),
    ]
    return where(x.is_nan(), nan or 0, where(x.is_inf(), where(x.detached() > 0, *ends), x))


@meaning("_local_scalar_dense")
def item(call: Call, x: Value) -> list[Value]:
    call.known(x)
    return []


@meaning("equal", "allclose")
def compare_whole(call: Call, a: Value, b: Value, *tolerances: Number) -> list[Value]:
    call.known(a)
    call.known(b)
    return []
