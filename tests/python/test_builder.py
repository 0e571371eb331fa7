"""The builder's graphs and files, against numpy."""

import base64
import contextlib
import copy
import math
import pickle
import re
import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from building import evaluated, tg
from program import ROOT, read

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(3, 4)).astype("f4")
CUBE = RANDOM.normal(size=(2, 4, 5)).astype("f4")
N = np.array([-7, -4, -1, 0, 3, 8], "i4")

NUMPY = SimpleNamespace(
    **{name: getattr(np, name) for name in ["sqrt", "exp", "log", "sin", "cos", "tanh", "floor"]},
    **{name: getattr(np, name) for name in ["minimum", "maximum", "where", "concatenate"]},
    atan=np.arctan,
    erf=np.vectorize(math.erf),
    relu=lambda x: np.maximum(x, 0),
    sigmoid=lambda x: 1 / (1 + np.exp(-x)),
    softmax=lambda x, axis: np.exp(x) / np.exp(x).sum(axis, keepdims=True),
    quotient=lambda a, b: np.trunc(a / b).astype(a.dtype),
)

# Each takes numpy or the builder, and X, CUBE and N.
EXPRESSIONS = [
    "(x + 1) * x[0] - 2 / x + (3 - x) / np.float32(4) + 0.5 * -x",
    "X * x + abs(x) ** 1.5 + 2**x + x // 0.25",
    "n // 3 + 100 * (n // -3) + n % 3 - n % -5 + 50 // (n - 1) + 50 % (n - 1)",
    "m.quotient(n, 3)",
    "(n & 6) + (n | 1) + (5 ^ n) + ~n",
    "(x < 0) & (x[0] >= x) | ~(x > 1) ^ (x <= -1)",
    "(n == 3) | (n != n[::-1])",
    "m.where(x > 0, x, 0) + m.where(x < 0, 1, 2.5) + m.minimum(x, 0.5) + m.maximum(0, x)",
    "m.sqrt(abs(x)) + m.exp(x) + m.log(x * x) + m.sin(x) * m.cos(x) + m.floor(x)",
    "m.atan(x) + m.tanh(x) * m.erf(x) + m.relu(x) - m.sigmoid(x) + m.softmax(x, 0)",
    "n.astype('float32') / 2",
    "x @ cube",
    "x[0] @ cube",
    "X @ x[1]",
    "x[0] @ x[1]",
    "cube[1]",
    "cube[-1, 1:3, ::2]",
    "cube[..., ::-1]",
    "cube[:, 3:0:-2, None, -2]",
    "cube[1, 2, 3]",
    "cube[:, 3:1]",
    "cube[:, -9::-1]",
    "cube[:, 1:99, -99:2]",
    "cube[:, [[3, 0], [-1, 1]], 1:]",
    "x[n % 3]",
    "cube.reshape(-1, 10).T",
    "cube[:0].reshape((5, 0))",
    "cube.transpose(-1, 0, 1)",
    "cube.sum()",
    "cube.sum((0, -1), keepdims=True) + cube.sum(())",
    "cube.mean(1) + cube.max(-2) * cube.min(keepdims=True)[0] - cube.prod(1)",
    "m.concatenate([x, x[:, :1], -x], -1)",
    "sum(x)",
]


@pytest.fixture
def case():
    return tg.Case()


@pytest.fixture
def results(case, tmp_path):
    def results_of(**outputs):
        case.output(**outputs)
        return evaluated(case.save(tmp_path / "case.json"))

    return results_of


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_an_expression_means_what_it_does_in_numpy(case, results, expression):
    arrays = {"x": X, "cube": CUBE, "n": N}
    values = {name: case.input(name, data) for name, data in arrays.items()}
    expected = eval(expression, {"np": np, "m": NUMPY, "X": X} | arrays)
    value = eval(expression, {"np": np, "m": tg, "X": X} | values)
    got = results(y=value)["y"]
    assert value.shape == got.shape == np.shape(expected)
    assert got.dtype.kind == expected.dtype.kind
    np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-5)


def test_any_op_can_be_added_by_its_name(case, results):
    x = case.input("x", X)
    padded = case.op("Pad", x, 7, pads=np.array([0, 1, 0, 0]))
    left, right = case.op_results("Split", 2, x, axis=1)
    got = results(
        clipped=case.op("Clip", x, None, 0.5) * 2,
        column=padded[:, 0].typed("f32", [3]),
        halves=left - right,
        best=case.op("ArgMax", x, axis=1, keepdims=0) + 1,
        whole=case.op("Cast", x * 10, to=np.int8),
        row=case.op("Gather", x, 1),
    )
    np.testing.assert_array_equal(got["clipped"], np.minimum(X, 0.5) * 2)
    np.testing.assert_array_equal(got["column"], [7, 7, 7])
    np.testing.assert_allclose(got["halves"], X[:, :2] - X[:, 2:], rtol=1e-6)
    np.testing.assert_array_equal(got["best"], X.argmax(1) + 1)
    np.testing.assert_array_equal(got["whole"], (X * 10).astype("i1"), strict=True)
    np.testing.assert_array_equal(got["row"], X[1])


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_case_goes_its_own_way(case, tmp_path, copied):
    x = case.input("x", X) * 2
    other, same = copied((case, x))
    case.output(y=x + 1)
    other.output(y=same - 1)
    np.testing.assert_allclose(evaluated(other.save(tmp_path / "c.json"))["y"], X * 2 - 1, 1e-6)


def test_names_never_clash(case, results):
    x = case.input("v0", [1.0, 2.0])
    y = (x + 1) * case.input("c0", 3.0)
    got = results(same=x, y=y, again=y, v1=case.constant([4, 5]))
    assert {name: list(values) for name, values in got.items()} == {
        "same": [1, 2],
        "y": [6, 9],
        "again": [6, 9],
        "v1": [4, 5],
    }


@pytest.mark.parametrize("size", [900, 3000], ids=["listed", "encoded"])
@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8", "i1", "i8", "u8", "?"])
def test_values_reach_a_compiler_bit_for_bit(tgauge, adapter, case, tmp_path, dtype, size):
    bits = np.frombuffer(np.random.default_rng(1).bytes(8 * size), dtype)[:size]
    data = {"any": bits.view("u1") > 127 if dtype == "?" else bits}
    if bits.dtype.kind == "f":
        special = np.array([-0.0, np.nan, np.inf, -np.inf, np.finfo(dtype).max], dtype)
        data |= {"plain": np.append(bits[~np.isnan(bits)], special), "minus_nan": -special}
        data["filled"] = np.full(size, -0.0, dtype)
    case.output(**{f"{name}_out": case.input(name, array) for name, array in data.items()})
    target = adapter(
        "import numpy\n"
        "def run(model, inputs):\n"
        f"    numpy.savez({str(tmp_path / 'seen.npz')!r}, **inputs)\n"
        "    return list(inputs.values())\n"
    )
    tgauge("check", case.save(tmp_path / "case.json"), "--target", target, status=0)
    seen = np.load(tmp_path / "seen.npz")
    for name, array in data.items():
        assert seen[name].tobytes() == array.astype(array.dtype.name).tobytes(), name


def test_python_numbers_are_converted_exactly(case, results):
    reals = [1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-40, 2**-133, 2**-135]
    got = results(
        large=case.input("a", [2**64 - 1, 2**53 + 1, 1], "u64"),
        small=case.input("b", [-128, 127], "i8"),
        halves=case.input("c", reals, "bf16"),
    )
    assert got["large"].tolist() == [2**64 - 1, 2**53 + 1, 1]
    assert got["small"].dtype == np.int8
    assert got["halves"].tolist() == [1, 1 + 2**-6, 1 + 2**-7, 2**-133, 0]


def test_an_array_of_bf16_keeps_its_bits(case, tmp_path):
    bits = np.arange(2**16, dtype="<u2")
    case.output(y=case.input("x", bits.view(pytest.importorskip("ml_dtypes").bfloat16)))
    [tensor] = read(case.save(tmp_path / "case.json"))["inputs"]
    assert (tensor["dtype"], base64.b64decode(tensor["base64"])) == ("bf16", bits.tobytes())


def test_data_is_copied_and_large_data_goes_beside_the_case(case, results, tmp_path):
    data = np.arange(700_000)
    a, b, c = (case.input(name, data + shift) for shift, name in enumerate("abc"))
    d = case.input("d", data)
    data[:] = 0
    assert results(y=a[-1] + b[-1] * c[-1] - d[-1])["y"] == 700_000 * 700_001
    assert (tmp_path / "case.json.data").stat().st_size == 3 * data.nbytes


def test_the_schedule_and_the_contract_are_stored(tgauge, tmp_path):
    case = tg.Case(contract="cpu", opt_level=1)
    x = case.input("x", CUBE[0])
    grown = tg.exp(x)
    y = grown.sum(0)
    case.step("inline", grown)
    case.step("reorder", y, "r0", "i0")
    case.step("vectorise", y, "i0", sizes=[4], masked=True)
    case.step("promote", "y", "r0", value=x)
    case.output(y=y)
    path = case.save(tmp_path / "case.json")
    program = tgauge("show", path, "--stage", "promoted", status=0).stdout
    assert "refused" not in program
    assert all(part in program for part in ["4 lanes, masked", "+= exp(x.local"])
    assert (read(path)["contract"]["name"], read(path)["schedule"]["opt_level"]) == ("cpu@2", 1)


@pytest.mark.parametrize("store", ["selective", "all", "none"])
def test_the_gradient_of_several_values(case, results, tmp_path, store):
    x, w = case.input("x", X), case.input("w", CUBE[0])
    seeds = [case.input("dp", np.ones((3, 5), "f4")), case.constant(X)]
    dx, dw = case.gradient([x @ w, tg.sin(x)], seeds, [x, w], store=store)
    got = results(dx=dx, dw=dw)
    np.testing.assert_allclose(got["dx"], CUBE[0].sum(1) + np.cos(X) * X, atol=1e-5)
    np.testing.assert_allclose(got["dw"], X.T @ np.ones((3, 5)), atol=1e-5)
    assert read(tmp_path / "case.json")["nodes"][-1]["attrs"].get("store", "selective") == store


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        ("x + n[0]", "use astype()"),
        ("n * 0.5", "0.5 is not a value of i32"),
        ("n / 2", "`//` to floor"),
        ("-n.astype('u32')", "0 - x to wrap"),
        ("(n > 0) @ (n > 1)", "not bool; use astype()"),
        ("x[:0].mean()", "no mean"),
        ("x[:0].mean(0)", "no mean"),
        ("x % 2", "needs integers"),
        ("tg.exp(n)", "needs floats"),
        ("tg.exp(1.0)", "use math or numpy"),
        ("tg.where(x, 1, 0)", "compare it with 0"),
        ("x + x.T", "don't broadcast"),
        ("x @ x", "inner dims of [3, 4] and [3, 4] differ"),
        ("x[3]", "out of range"),
        ("x[0, 0, 0]", "too many indices"),
        ("x[x > 0]", "for a mask, use where()"),
        ("x[n, n]", "index twice"),
        ("x[0] = 1", "never change"),
        ("x.reshape(5, -1)", "don't fill the shape [5, -1]"),
        ("x.sum((0, -2))", "name one twice"),
        ("tg.concatenate([x, x.T])", "may differ only on axis 0"),
        ("0 < x < 1", "neither true nor false"),
        ("case.op('Conv', x)", "Conv: "),
        ("case.op('Rleu', x)", "Relu"),
        ("x.typed('f32', [4, 3])", "is f32[3, 4] already"),
        ("case.input('x', 1)", "two values are named 'x'"),
        ("case.input('y', [300], 'u8')", "300 is not a value of u8"),
        ("case.input('y', [1e6], 'f16')", "write inf"),
        ("case.input('y', [1j])", "real numbers"),
        ("case.input('y', [1], 'f4')", "choose from"),
        ("x + tg.Case().input('x', 1.0)", "another case"),
        ("case.text()", "case.output(y=value)"),
        ("case.gradient(x, x[0], [x])", "give both one type"),
        ("case.gradient(x, x, [x + 1])", "inputs of the graph"),
        ("case.gradient(x, x, [x]), case.gradient(x, x, [x])", "at most one Gradient"),
    ],
)
def test_a_mistake_gets_its_remedy(case, mistake, remedy):
    with pytest.raises(tg.BuildError, match=re.escape(remedy)):
        exec(mistake, {"tg": tg, "case": case, "x": case.input("x", X), "n": case.input("n", N)})


@pytest.mark.parametrize("dtype", ["bool", "i8", "i16", "i32", "u8", "u16", "u32", "u64", "bf16"])
def test_tgauge_takes_each_operator_that_the_builder_does(case, results, dtype):
    names, outputs = {"tg": tg, "x": case.input("x", [1, 1], dtype)}, {}
    reductions = [f"x.{name}()" for name in ["sum", "prod", "mean", "max", "min"]]
    for expression in ["-x", "x @ x", "x**x", "x // x", "tg.relu(x)", "tg.softmax(x)", *reductions]:
        with contextlib.suppress(tg.BuildError):
            outputs[f"y{len(outputs)}"] = eval(expression, names)
    assert results(**outputs)


def test_the_manuals_examples_run(tgauge, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "builder.md").read_text()
    script = tmp_path / "examples.py"
    script.write_text("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))
    expected = {"graph": [14.5, 0], "rows": [1, 12**0.5], "add": range(0, 48, 2)}
    assert {path.stem for path in tmp_path.glob("*.json")} == set(expected)
    for name, y in expected.items():
        np.testing.assert_allclose(evaluated(f"{name}.json")["y"].ravel(), y)
        tgauge("check", f"{name}.json", "--target", "cpu", status=0)
