"""The reference's values against mpmath and fractions, which share nothing with it."""

import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from cases import case, node, tensor
from mpmath import mpf

mpmath.mp.prec = 300


def f32(value):
    return float(np.float32(value))


@pytest.fixture
def evaluate(tgauge, write):
    def elements(op, operands, contract="portable", **attrs):
        subject = case(operands, [node(op, [x["name"] for x in operands], "y", **attrs)])
        flags = ("--precision", 200, "--contract", contract, "--json")
        [output] = tgauge("eval", write("case.json", subject), *flags, status=0).lines
        return output["elements"]

    return elements


def check(elements, truths, width=1e-4):
    """Each exact value is the true one to 50 digits, and its enclosure is narrow around it."""
    for element, truth in zip(elements, truths, strict=True):
        assert abs(mpf(element["exact"]) - truth) <= 1e-50 * abs(truth)
        assert element["lo"] <= f32(truth) <= element["hi"]
        assert element["hi"] - element["lo"] <= width * abs(truth)


def gelu(x):
    # ONNX's constants are doubles at best.
    return x / 2 * (1 + mpmath.erf(x / mpf(2**0.5)))


ANY = [-2.5, -0.3, 0.01, 0.7, 3.0]
POSITIVE = [1e-20, 0.3, 1.5, 1e20]
WITHIN_ONE = [-0.9, -0.1, 0.5]
FUNCTIONS = {
    "Sqrt": (mpmath.sqrt, POSITIVE),
    "Log": (mpmath.log, POSITIVE),
    "Reciprocal": (lambda x: 1 / x, ANY),
    "Exp": (mpmath.exp, [*ANY, -80, 80]),
    "Sin": (mpmath.sin, [*ANY, 1e22]),
    "Cos": (mpmath.cos, [*ANY, 1e22]),
    "Tan": (mpmath.tan, ANY),
    "Atan": (mpmath.atan, ANY),
    "Asin": (mpmath.asin, WITHIN_ONE),
    "Acos": (mpmath.acos, WITHIN_ONE),
    "Tanh": (mpmath.tanh, ANY),
    "Erf": (mpmath.erf, ANY),
    "Sigmoid": (lambda x: 1 / (1 + mpmath.exp(-x)), ANY),
    "Softplus": (lambda x: mpmath.log1p(mpmath.exp(x)), ANY),
    "Elu": (lambda x: x if x > 0 else mpmath.expm1(x), ANY),
    "Gelu": (gelu, [-1.5, *ANY[1:]]),  # Further left, 1 + erf cancels.
}


@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions(evaluate, op):
    function, values = FUNCTIONS[op]
    values = [f32(value) for value in values]
    check(evaluate(op, [tensor("x", values)], "xla"), [function(mpf(value)) for value in values])


def test_powers(evaluate):
    bases, exponents = [1.5, -3, 0.125, 10], [2.25, 3, -0.75, -7]
    elements = evaluate("Pow", [tensor("x", bases), tensor("e", exponents)])
    check(elements, [mpf(x) ** e for x, e in zip(bases, exponents, strict=True)])


ROW = [mpf(f32(value)) for value in (0.3, -1.7, 2.9, 4.1)]
TOTAL = sum(mpmath.exp(x) for x in ROW)
MEAN = sum(ROW) / 4
DEVIATION = mpmath.sqrt(sum((x - MEAN) ** 2 for x in ROW) / 4 + f32(1e-5))
ROOT_MEAN_SQUARE = mpmath.sqrt(sum(x**2 for x in ROW) / 4 + f32(1e-5))
OVER_A_ROW = {
    "Softmax": [mpmath.exp(x) / TOTAL for x in ROW],
    "LogSoftmax": [x - mpmath.log(TOTAL) for x in ROW],
    "ReduceLogSumExp": [mpmath.log(TOTAL)],
    "ReduceL2": [mpmath.norm(ROW)],
    "ReduceMean": [MEAN],
    "ReduceProd": [mpmath.fprod(ROW)],
    "LayerNormalization": [3 * (x - MEAN) / DEVIATION for x in ROW],
    "RMSNormalization": [3 * x / ROOT_MEAN_SQUARE for x in ROW],
}


@pytest.mark.parametrize("op", OVER_A_ROW)
def test_reductions_and_normalisations(evaluate, op):
    scale = [tensor("scale", [3] * 4)] if op.endswith("Normalization") else []
    check(evaluate(op, [tensor("x", [float(x) for x in ROW]), *scale]), OVER_A_ROW[op])


def test_lrn_puts_the_longer_half_of_an_even_window_after_the_channel(evaluate):
    x = tensor("x", [float(x) for x in ROW], shape=[1, 4, 1])
    elements = evaluate("LRN", [x], size=2, alpha=0.5, beta=0.75, bias=2.0)
    sums = [sum(x**2 for x in ROW[c : c + 2]) for c in range(4)]
    check(elements, [x / (2 + s / 4) ** 0.75 for x, s in zip(ROW, sums, strict=True)])


def draw(seed, count, dtype):
    generator = random.Random(seed)
    return np.array([generator.uniform(-4, 4) for _ in range(count)], dtype)


DTYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


@pytest.mark.parametrize("dtype", DTYPES)
def test_strict_arithmetic_is_the_processors(evaluate, dtype):
    a, b = draw(1, 50, DTYPES[dtype]), draw(2, 50, DTYPES[dtype])
    operands = [tensor("a", a.tolist(), dtype), tensor("b", b.tolist(), dtype)]
    results = {"Add": a + b, "Sub": a - b, "Mul": a * b, "Div": a / b, "Mod": np.fmod(a, b)}
    for op, result in results.items():
        elements = evaluate(op, operands, "strict", **({"fmod": 1} if op == "Mod" else {}))
        assert [(e["lo"], e["hi"]) for e in elements] == [(y, y) for y in result.tolist()], op


def test_a_dot_has_the_textbook_bound(evaluate):
    count = 64
    a, b = draw(3, count, np.float32).tolist(), draw(4, count, np.float32).tolist()
    [element] = evaluate("MatMul", [tensor("a", a), tensor("b", b)])
    terms = [Fraction(x) * Fraction(y) for x, y in zip(a, b, strict=True)]
    bound = ((1 + Fraction(1, 2**24)) ** count - 1) * sum(map(abs, terms))
    assert abs(Fraction(element["exact"]) - sum(terms)) < 1e-50
    # The ends are the last f32 values within the bound.
    assert 0.99 * bound < Fraction(element["hi"]) - sum(terms) < 1.0001 * bound
    assert 0.99 * bound < sum(terms) - Fraction(element["lo"]) < 1.0001 * bound
