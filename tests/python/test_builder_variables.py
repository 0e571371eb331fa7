"""Python variables in traced loops: those that carry a value are refused, and no others."""

import runpy
import textwrap

import numpy as np
import pytest
from building import evaluated, tg
from test_builder_loops import EAGER, K, X, built

PRELUDE = """
def body(p, x, k, y):
    prev, count, no, yes = x[0] * 0, 0, False, True
"""


def loop(*lines, before="", head="i in p.range(4)"):
    return "\n".join([before, f"for {head}:", *(f"    {line}" for line in lines)])


def carrying(*lines, **parts):
    return loop(*lines, "prev = x[i] * 1", **parts)


ROWS = "def rows():\n    for i in p.range(4):\n        yield i"

CARRIED = {
    "generator": carrying("y[i] = sum(prev * w for w in (1, 2))"),
    "dict": carrying("y[i] = {w: prev for w in (1, 2)}[1]"),
    "first_iterable": carrying("y[i] = [prev for prev in [prev]][0]"),
    "lambda": carrying("y[i] = (lambda: prev)()"),
    "default": carrying("def f(prev=prev): return prev", "y[i] = f()"),
    "inner_function": carrying("def f(): return prev", "y[i] = f()"),
    "outer_function": carrying("y[i] = f()", before="def f(): return prev"),
    "outer_lambda": carrying("y[i] = f()", before="f = lambda: prev"),
    "nonlocal": loop("f()", "y[i] = count", before="def f():\n    nonlocal count\n    count += 1"),
    "if": carrying("if no: prev = x[0]", "y[i] = prev"),
    "else": carrying("if yes: pass", "else: prev = x[0]", "y[i] = prev"),
    "for": carrying("for prev in []: pass", "y[i] = prev"),
    "while": carrying("while no: prev = x[0]", "y[i] = prev"),
    "except": carrying("try: pass", "except KeyError: prev = x[0]", "y[i] = prev"),
    "match": carrying("match count:", "    case 1: prev = x[0]", "y[i] = prev"),
    "and": carrying("no and (prev := x[0])", "y[i] = prev"),
    "annotation": carrying("prev: object", "y[i] = prev"),
    "next_round": loop("for j in range(2):", "    if j: prev = x[i] * 1", "    y[i] += prev"),
    "swap": loop("y[i] = prev", "prev, other = other, prev", before="other = x[1]"),
    "array": loop("y[i] = steps[0]", "steps += 1", before="steps = np.zeros(1)"),
    "through_a_generator": carrying("y[i] = prev", before=ROWS, head="i in rows()"),
    "through_an_expression": carrying("y[i] = prev", head="i in (3 - j for j in p.range(4))"),
}

COUNTED = {
    "enumerate": loop("y[i] = x[n]", head="n, i in enumerate(p.range(4))"),
    "zip": loop("y[i] = n", head="i, n in zip(p.range(4), [5, 6, 7, 8])"),
    "kept": loop("y[i] = x[n]", before="pairs = enumerate(p.range(4))", head="n, i in pairs"),
    "mapped": loop("y[i] = x[n]", head="n, i in map(tuple, enumerate(p.range(4)))"),
    "generator": loop("y[i] = x[n]", before=ROWS, head="n, i in enumerate(rows())"),
    "islice": loop("y[i] = 1", head="i in itertools.islice(p.range(4), 2)"),
}

CORRECT = {
    "own_variable": carrying("y[i] = sum(prev for prev in (1, 2))"),
    "own_parameter": carrying("y[i] = (lambda prev: prev + 1)(x[i])"),
    "late_call": loop("f = lambda: prev", "prev = x[i] * 2", "y[i] = f()"),
    "recursion": loop(
        "prev = x[i]", "y[i] = f(2)", before="def f(n): return f(n - 1) * 2 if n else prev"
    ),
    "both_arms": carrying("if no: prev = x[0]", "else: prev = x[1]", "y[i] = prev"),
    "one_condition": loop("if yes: prev = x[i] * 2", "if yes: y[i] = prev"),
    "never_assigned": loop("y[i] = count", "if no: count += 1"),
    "first_round": 2
    * loop("for j in range(3):", "    t = t + x[i] if j else x[i] * 1", "y[i] += t"),
    "enumerate_inside": loop("for n, w in enumerate([3, 4]): y[i, n] = w"),
    "enumerate_outside": loop("for i in p.range(4): y[i, n] = w", head="n, w in enumerate([3, 4])"),
    "zip_in_a_bound": loop("y[i] = 1", head="i in p.range(len(list(zip('ab', 'cd'))))"),
    "mapped": loop("y[i] = 1", head="i in map(lambda j: j + 1, p.range(2))"),
    "generator": loop("y[i] = x[i] * 2", before=ROWS, head="i in rows()"),
    "loops_between_yields": loop(
        "count += n + 1",
        "y[0] += count",
        before="def stages():\n    for i in p.range(4): y[i] *= 2\n    yield",
        head="n, _ in enumerate(stages())",
    ),
}


@pytest.fixture
def body_of(tmp_path):
    """From a file, as the checks need the source."""

    def load(code):
        path = tmp_path / "body.py"
        path.write_text("import itertools, numpy as np" + PRELUDE + textwrap.indent(code, "    "))
        return runpy.run_path(str(path))["body"]

    return load


@pytest.mark.parametrize("name", CARRIED)
def test_a_carried_variable_is_refused(body_of, name):
    with pytest.raises(tg.BuildError, match=r"the Python variable .* p\.local\(\)"):
        built(body_of(CARRIED[name]))


@pytest.mark.parametrize("name", COUNTED)
def test_an_iterator_that_counts_is_refused(body_of, name):
    with pytest.raises(tg.BuildError, match=r"loop over p\.range\(\) alone"):
        built(body_of(COUNTED[name]))


@pytest.mark.parametrize("name", CORRECT)
def test_a_variable_that_carries_nothing_is_let_be(body_of, tmp_path, name):
    body, expected = body_of(CORRECT[name]), X.copy()
    body(EAGER, X, K, expected)
    np.testing.assert_allclose(evaluated(built(body).save(tmp_path / "case.json"))["y"], expected)
