"""The builder's loop programs, against the same code run on numpy's arrays."""

import contextlib
import re
from types import SimpleNamespace

import numpy as np
import pytest
from building import evaluated, tg
from program import read

X = np.random.default_rng(0).integers(-40, 40, (4, 6)).astype("f4") / 8
K = np.array([2, 0, 3, 1], "i4")

EAGER = SimpleNamespace(
    range=lambda *bounds, limit=None, name=None: range(*bounds),
    local=lambda dtype, shape=(), name=None: np.zeros(shape, f"{dtype[0]}{int(dtype[1:]) // 8}"),
    let=lambda value, name=None: np.array(value),
)


def built(body):
    """A case in which `y` starts as a copy of X, and the body changes it."""
    case = tg.Case()
    with case.loops() as p:
        x, k = p.input(case.input("x", X)), p.input(case.input("k", K))
        y = p.output("f32", X.shape)
        y[...] = x
        body(p, x, k, y)
    case.output(y=y.result)
    return case


@pytest.fixture
def traced(tgauge, tmp_path):
    """The reference's `y`, once the built-in compiler has agreed with it."""

    def result_of(body):
        path = built(body).save(tmp_path / "case.json")
        tgauge("check", path, "--target", "loops", status=0)
        return evaluated(path)["y"]

    return result_of


def operators_keep_their_grouping(p, x, k, y):
    for i in p.range(6):
        a, b, c = x[0, i], x[1, i], x[2, i] + 9
        y[0, i] = a - (b - c) - -a * (b + -2) / (c * 4)
        y[1, i] = -(a + b) + abs(-(0 - a)) ** 3 - 1e-3
        y[2, i] = ((a < b) ^ (b <= 1) | ~((a > 0) & (b != c)) & (a >= -1)).astype("float32")
        n = k[i % 4] - 2
        y[3, i] = ((n * 2 - 3) // 3 + n % -4 + -5 // (n + 3)).astype("float32")


def operators_broadcast_over_views(p, x, k, y):
    y[1:3] += x[0] * x[:2, 5, None]
    y[0, ::-2] -= x[-1, 1:4]
    y[3] *= (x[0] + x[1])[::-1]
    y.T[0] /= 4
    y[2, 4:2] = 99


def products_and_sums(p, x, k, y):
    y[:, :4] = x @ (x + 1).T
    y[:, 4] = x @ x[0]
    y[0] += x[:, 0] @ x
    y[1, 5] = x[1] @ x[2] + (x * x).sum()


def windows_slide(p, x, k, y):
    for i in p.range(1, 5):
        y[0, i] = x[1, i - 1 : i + 2].sum()
    for i in p.range(3):
        y[1, 2 * i : 2 * (i + 1)] = x[2, i : i + 4 : 2]
        y[2, k[i] : k[i] + 2] += 1


def bounds_depend_on_counters_and_data(p, x, k, y):
    for i in p.range(4):
        for j in p.range(5, i, -2):
            y[i, j] += y[i, j - 1]
        for j in p.range(k[i], k[i] * 2, limit=3):
            y[k[i], j] *= 2


def locals_start_afresh(p, x, k, y):
    for i in p.range(4):
        total, row = p.local("f32"), p.let(x[i])
        for j in p.range(6):
            total += row[j]
            row[j] = total
        y[i] = row


def every_update_writes_in_place(p, x, k, y):
    n, square = p.let(k[0] + 30), p.let(x[:2, :2])
    for i in p.range(3):
        n **= 2
        n %= 1000
        n //= 3
        square @= x[2:, :2]
        y[0, i] = n.astype("float32")
    y[1:3, :2] = square


def elements_swap(p, x, k, y):
    for i in p.range(3):
        y[0, i], y[0, 5 - i] = y[0, 5 - i], y[0, i]


def a_read_outlasts_a_write(p, x, k, y):
    element, row, doubled = y[0, 0], y[0], y[0] * 2
    y[0] = 7
    y[1], y[2], y[3] = element, row, doubled


def a_read_outlasts_a_later_write_in_a_loop(p, x, k, y):
    pivot, halved = y[0, 1], y[1, 1] / 2
    for j in p.range(6):
        y[:2, j] -= pivot + halved


def an_index_and_a_bound_outlast_a_write(p, x, k, y):
    places = p.let(k)
    row, repeats = y[places[0]], p.range(places[2], limit=3)
    places[:] = 0
    for _ in repeats:
        row += 1
    for j in repeats:
        row[j] *= 2


def a_value_outlasts_an_update_of_its_local(p, x, k, y):
    total = p.let(x[0, 0])
    before = total + 0
    total += 1
    y[0, 0], y[0, 1] = before, total


def views_overlap(p, x, k, y):
    y[0, 1:] = y[0, :-1]
    y[1] += y[1, ::-1]
    y[2] -= y[2, 0]
    y[:, :4] = y[:, :4].T


def a_long_expression_is_split(p, x, k, y):
    term = x[0] / 8
    for _ in range(40):
        term = (term + term) / 2 - 0.125
    y[0] = term


def names_are_words_of_the_language(p, x, k, y):
    for name in ["in", "limit", "nan", "f32", "exp", "select", "x", "i", "2 é", "twice", "twice"]:
        for i in p.range(2, name=name):
            for j in p.range(2, name=name):
                y[i, j] += p.let(x[j, i], name=name)


def a_function_recurses_over_the_rank(p, x, k, y):
    def add(a, b, out, counted):
        if a.ndim == 0:
            out[()] = a + b
        else:
            for i in counted(a.shape[0]):
                add(a[i], b[i], out[i, ...], counted)

    add(x, y, y, p.range)
    add(x[:2, :3], y[2:, :3], y[:2, 3:], range)


def empty_views_do_nothing(p, x, k, y):
    y[0, 2:2] += y[0, 1:1]
    y[:0] = p.let(y[4:] * 2)
    y[:, :0] = x[:, :4] @ y[:, :0]
    nothing = y[1, -9::-1] + p.local("f32", [0])
    y[1] = x[0, :0] @ x[:0] + 1
    y[2, 0] = nothing.sum()


def numpy_integers_are_integers(p, x, k, y):
    for i in p.range(np.int8(1), np.int64(4), np.uint8(2), limit=np.int32(2)):
        y[i] = x[np.int64(0)] ** np.int64(2)
        y[i, : np.int16(2)] **= np.uint8(3)


def large_factors_go_with_a_limit(p, x, k, y):
    for i in p.range(4):
        for j in p.range(100_000 * i, 100_000 * i + 2, limit=2):
            y[i, 0] += x[i, j - 100_000 * i]


@pytest.mark.parametrize(
    "body",
    [
        operators_keep_their_grouping,
        operators_broadcast_over_views,
        products_and_sums,
        windows_slide,
        bounds_depend_on_counters_and_data,
        locals_start_afresh,
        every_update_writes_in_place,
        elements_swap,
        a_read_outlasts_a_write,
        a_read_outlasts_a_later_write_in_a_loop,
        an_index_and_a_bound_outlast_a_write,
        a_value_outlasts_an_update_of_its_local,
        views_overlap,
        empty_views_do_nothing,
        numpy_integers_are_integers,
        large_factors_go_with_a_limit,
        a_long_expression_is_split,
        names_are_words_of_the_language,
        a_function_recurses_over_the_rank,
    ],
)
def test_traced_code_does_what_it_does_on_arrays(traced, body):
    expected = X.copy()
    body(EAGER, X, K, expected)
    assert (expected != X).any()
    np.testing.assert_allclose(traced(body), expected, rtol=1e-6, atol=1e-6)


def test_branches_and_functions(traced):
    def body(p, x, k, y):
        for i in p.range(4):
            for j in p.range(tg.maximum(i - 1, 0), tg.minimum(2 * i + 2, 6)):
                with p.if_(x[i, j] > 0):
                    y[i, j] = tg.log(x[i, j]) + tg.sigmoid(x[i, j])
                with p.else_():
                    with p.if_(j == i):
                        pass
                    with p.else_():
                        y[i, j] = tg.where(j < i, 1, 2.5) + tg.relu(tg.sin(x[i, j]))

    i, j = np.indices(X.shape)
    positive = np.log(abs(X) + (X == 0)) + 1 / (1 + np.exp(-X))
    other = np.where(j == i, X, np.where(j < i, 1, 2.5) + np.maximum(np.sin(X), 0))
    expected = np.where((j >= i - 1) & (j < 2 * i + 2), np.where(X > 0, positive, other), X)
    np.testing.assert_allclose(traced(body), expected, rtol=1e-6)


def test_an_element_that_is_written_through_is_a_place(traced):
    def body(p, x, k, y):
        first, second = y[0, 0], y[0, 1]
        for i in p.range(6):
            y[1, i] = first + second
            first += x[2, i]
            second[()] = second * 2

    running = X[0, 0] + np.append(0, X[2].cumsum())
    doubling = X[0, 1] * 2.0 ** np.arange(7)
    y = traced(body)
    np.testing.assert_array_equal(y[1], (running + doubling)[:6])
    np.testing.assert_array_equal(y[0, :2], [running[6], doubling[6]])


def test_only_what_is_overwritten_is_copied(tmp_path):
    def body(p, x, k, y):
        for i in p.range(1, 4, name="row"):
            y[i, k[i]] += y[i - 1, 0]
            y[i] = y[i] * x[0]

    [node] = read(built(body).save(tmp_path / "case.json"))["nodes"]
    assert node["attrs"]["program"][6:] == [
        "for row in range(1, 4):",
        "  y[row, i64(k[row])] += y[row - 1, 0]",
        "  for i_2 in range(6):",
        "    y[row, i_2] = y[row, i_2] * x[0, i_2]",
    ]


@pytest.mark.parametrize(
    ("dtype", "numbers"),
    [
        ("i64", [-(2**63), 2**63 - 1]),
        ("u64", [2**64 - 1]),
        ("f64", [0.1, 5e-324, -1.7976931348623157e308, np.inf, -np.inf, np.nan]),
        ("f32", [float(np.float32(0.1)), 2.0**-149, float(np.finfo("f4").max)]),
        ("f16", [65504, 2.0**-24]),
        ("bf16", [1 + 2**-7]),
        ("bool", [True, False]),
    ],
)
def test_numbers_in_a_program_are_exact(tmp_path, dtype, numbers):
    case = tg.Case()
    with case.loops() as p:
        p.input(case.input("unused", 0))
        y = p.output(dtype, len(numbers))
        for place, number in enumerate(numbers):
            y[place] = number
    case.output(y=y.result)
    got = evaluated(case.save(tmp_path / "case.json"))["y"]
    np.testing.assert_equal(got.tolist(), [type(got.item(0))(number) for number in numbers])


def test_programs_and_ops_feed_each_other(tmp_path):
    case = tg.Case()
    with case.loops() as p:
        rows = p.input(case.input("x", X) * 2)
        sums, count = p.output("f32", 4), p.output("i32")
        for i in p.range(4):
            sums[i] = rows[i].sum()
            count += 1
    with case.loops() as p:
        y = p.output("f32", 4)
        y[:] = p.input(-sums.result)[::-1] + p.input(count.result).astype("f32")
    case.output(y=y.result)
    got = evaluated(case.save(tmp_path / "case.json"))["y"]
    np.testing.assert_array_equal(got, 4 - 2 * X.sum(1)[::-1])


def breaks(p, x, k, y):
    for i in p.range(4):
        y[i] = 0
        break


def returns(p, x, k, y):
    for i in p.range(4):
        return x[i]


def breaks_out_of_a_kept_iterator(p, x, k, y):
    counters = iter(p.range(4))
    for _ in p.range(2):
        next(counters)


def zips(p, x, k, y):
    for i, j in zip(p.range(4), p.range(4), strict=True):
        y[i, j] = 0


def continues_in_a_branch(p, x, k, y):
    for i in p.range(4):
        with p.if_(k[i] == 0):
            continue
        y[i] = 0


def returns_in_a_branch(p, x, k, y):
    with p.if_(k[0] == 0):
        y[0] = 0
    with p.else_():
        return


def sums_into_a_variable(p, x, k, y):
    total = x[0, 0]
    for i in p.range(4):
        total = total + x[i, 0]
        y[i] = total


def counts_in_python(p, x, k, y):
    place = 0
    for i in p.range(4):
        y[i, place] = 0
        place += 2


def keeps_a_counter(p, x, k, y):
    for i in p.range(4):
        y[i] = 0
    y[i] = 1


def keeps_a_local(p, x, k, y):
    for _ in p.range(4):
        total = p.local("f32")
    total += 1


def keeps_a_value_from_a_branch(p, x, k, y):
    chosen = x[0, 0]
    with p.if_(k[0] == 0):
        chosen = x[1, 1]
    y[0] = chosen


def parts_else_from_if(p, x, k, y):
    with p.if_(k[0] == 0):
        y[0] = 0
    old = y[0, 0]
    with p.else_():
        y[1] = old


def bounds_a_loop_by_an_unbounded_counter(p, x, k, y):
    for i in p.range(k[0], limit=4):
        for j in p.range(i):
            y[i, j] = 0


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        (breaks, "left before its end"),
        (returns, "left before its end"),
        (breaks_out_of_a_kept_iterator, "left before its end"),
        (zips, "zip() on line"),
        (continues_in_a_branch, "`continue` on line"),
        (returns_in_a_branch, "`return` on line"),
        (sums_into_a_variable, "the Python variable `total`"),
        (counts_in_python, "the Python variable `place`"),
        (keeps_a_counter, "used after its end"),
        (keeps_a_local, "used after its end"),
        (keeps_a_value_from_a_branch, "used after its end"),
        (parts_else_from_if, "right after"),
        (bounds_a_loop_by_an_unbounded_counter, "needs limit="),
    ],
)
def test_a_trap_of_tracing_gets_its_remedy(body, remedy):
    with pytest.raises(tg.BuildError, match=re.escape(remedy)):
        built(body)


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        ("if x[0, 0] > 0: pass", "with p.if_()"),
        ("max(x[0, 0], 0)", "maximum()"),
        ("range(k[0])", "use p.range()"),
        ("float(x[0, 0])", "astype()"),
        ("list(p.range(k[0]))", "needs limit="),
        ("p.range(0, 4, k[0])", "a step must be"),
        ("p.if_(k[0])", "compare it with 0"),
        ("p.if_(k > 0)", "loop over them"),
        ("x[0] = 1", "x is an input"),
        ("(y + 1)[0] = 1", "p.let()"),
        ("y[0, 0] = k[0]", "f32 is needed here, not i32"),
        ("y[0] = x", "doesn't fit"),
        ("y[0, 6] = 1", "out of range"),
        ("y[x[0, 0]]", "can't be f32"),
        ("y[k[0] : k[1]]", "a fixed length"),
        ("y[k[0] :]", "a fixed length"),
        ("y[0] = np.ones(6)", "case.constant(array)"),
        ("x + outer", "p.input(value)"),
        ("outer + x", "p.input(value)"),
        ("x ** 0.5", "sqrt()"),
        ("x ** np.int64(0)", "a positive integer"),
        ("(k > 0) @ (k > 1)", "not bool; use astype()"),
        ("-k.astype('u8')", "0 - x to wrap"),
        ("p.output('f32', [2, 0])", "an empty output"),
        ("for _ in range(2000): y[0, 0] += 1", "2000 lines"),
        ("k & 1", "parentheses"),
        ("y.result", "after the `with` block"),
    ],
)
def test_a_mistake_in_a_program_gets_its_remedy(mistake, remedy):
    names = {"np": np, "outer": tg.Case().input("outer", X)}
    with pytest.raises(tg.BuildError, match=re.escape(remedy)):
        built(lambda p, x, k, y: exec(mistake, names | {"p": p, "x": x, "k": k, "y": y}))


@pytest.mark.parametrize(
    ("bounds", "is_taken"),
    [
        ("65536 * i, 65536 * i + 2", True),
        ("65537 * i, 65537 * i + 2", False),
        ("i * 256 * 257, i * 256 * 257 + 2", False),
        ("i * 65536 + i", False),
        ("2**32 - 2, 2**32", True),
        ("2**32, 2**32 + 2", False),
        ("i + 2**32 + 1, i + 2**32 + 2", False),
        ("2**28 + 1", False),
        ("0, 4, 2**28 + 1", False),
        ("i * i", False),
        ("(i - i + 2) * i", True),
        ("e, e + 2", True),
        ("e", False),
        ("e, 4", True),
        ("4, e, -1", True),
        ("min(e, 3)", True),
        ("max(e, 3)", False),
        ("min(i, 2) * -3, max(-i, 1)", True),
    ],
)
def test_the_builder_takes_the_bounds_that_tgauge_does(tgauge, tmp_path, bounds, is_taken):
    def nest(inner):
        def body(p, x, k, y):
            for i in p.range(4, name="row"):
                for e in p.range(k[0], limit=4, name="e"):
                    names = {"i": i, "e": e, "min": tg.minimum, "max": tg.maximum}
                    for _ in p.range(*eval(f"[{inner}]", names), name="inner"):
                        y[0, 0] += 1

        return built(body)

    if is_taken:
        evaluated(nest(bounds).save(tmp_path / "case.json"))
        return
    with pytest.raises(tg.BuildError, match=r"needs limit=|at most 2\*\*"):
        nest(bounds)
    spelled = re.sub(r"2\*\*\d+( \+ 1)?", lambda power: str(eval(power[0])), bounds)
    text = nest("77").text().replace("range(77)", f"range({spelled.replace('i', 'row')})")
    (tmp_path / "case.json").write_text(text)
    assert re.search("how often|at most", tgauge("eval", tmp_path / "case.json", status=2).stderr)


def test_blocks_nest_as_deep_as_tgauge_takes_them(traced):
    def nest(depth):
        def body(p, x, k, y):
            with contextlib.ExitStack() as blocks:
                for _ in range(depth):
                    blocks.enter_context(p.if_(k[0] > 0))
                y[0, 0] = 9

        return body

    assert traced(nest(32))[0, 0] == 9
    with pytest.raises(tg.BuildError, match="32 deep"):
        built(nest(33))


def test_an_empty_input_is_refused():
    case = tg.Case()
    with pytest.raises(tg.BuildError, match="an empty input"), case.loops() as p:
        p.input(case.input("x", X[:0]))


def test_a_view_is_of_no_use_after_its_program():
    case = tg.Case()
    with case.loops() as p:
        x, y = p.input(case.input("x", X)), p.output("f32", 6)
    with pytest.raises(tg.BuildError, match=re.escape("`.result`")):
        y[:] = x[0]
    with pytest.raises(tg.BuildError, match="another loop program"), case.loops() as other:
        other.output("f32", 6)[:] = y


def test_a_failure_that_is_caught_leaves_no_wrong_program():
    def body(p, x, k, y):
        with contextlib.suppress(ZeroDivisionError), p.if_(k[0] == 0):
            y[0] = 1 / 0
        y[1] = 0

    with pytest.raises(tg.BuildError, match="left before its end"):
        built(body)
