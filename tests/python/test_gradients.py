"""Gradients, as a user meets them."""

import importlib.util

import pytest
from cases import case, loops, node, step, tensor
from program import read

X = tensor("x", [1, 2, 3, 4, 5, 6], shape=[2, 3])
BIAS = tensor("b", [0.5, 1, 2])
SCALED = case([X, BIAS], [node("Mul", ["x", "b"], "y")])
LAYER = case(
    [X, BIAS],
    [node("Mul", ["x", "b"], "m"), node("Sin", ["m"], "s"), node("Softmax", ["s"], "y")],
)
POLICIES = ["all", "selective", "none"]


def peer(name, module):
    lacks = not importlib.util.find_spec(module)
    return pytest.param(name, marks=pytest.mark.skipif(lacks, reason=f"./dev peers {name}"))


def differentiated(forward, seed, by, **attrs):
    gradient = {"op": "Gradient", "in": ["y", "seed", *by], "out": ["d" + x for x in by]}
    return case([*forward["inputs"], seed], [*forward["nodes"], gradient | {"attrs": attrs}])


# y is x0 * x1 * x2, by way of a local that is overwritten twice.
PRODUCT = case(
    [tensor("x", [2, 3, 5])],
    [
        loops(
            ["x"],
            "in x: f32[3]",
            "out y: f32",
            "var p: f32",
            "p = 1",
            "for i in range(3):",
            "  p *= x[i]",
            "y = p",
        )
    ],
)
ONE = tensor("seed", [1], shape=[])


@pytest.mark.parametrize(("values", "status"), [([15, 10, 6], 0), ([15, 10, 6.001], 1)])
def test_the_reference_knows_a_gradient(tgauge, write, values, status):
    recorded = [{"dtype": "f32", "shape": [3], "values": values}]
    path = write("c.json", differentiated(PRODUCT, ONE, ["x"]) | {"recorded": recorded})
    tgauge("check", path, "--target", "recorded", status=status)


@pytest.mark.parametrize("store", POLICIES)
@pytest.mark.parametrize("target", ["loops", "cpu", "cuda-sim"])
def test_an_overwritten_value_reaches_the_backward_pass(tgauge, write, target, store):
    path = write("c.json", differentiated(PRODUCT, ONE, ["x"], store=store))
    assert tgauge("check", path, "--target", target, "--json", status=0).lines[0]["decided"] == 1


@pytest.mark.parametrize(
    ("store", "products", "exponentials"), [("all", 1, 1), ("selective", 2, 1), ("none", 2, 2)]
)
def test_the_policy_decides_what_is_computed_again(tgauge, write, store, products, exponentials):
    nodes = [
        node("Mul", ["x", "x"], "m"),
        node("Sin", ["m"], "s"),
        node("Exp", ["s"], "e"),
        node("Neg", ["e"], "y"),
    ]
    subject = differentiated(case([tensor("x", [1], shape=[])], nodes), ONE, ["x"], store=store)
    path = write("c.json", subject | {"outputs": ["y", "dx"]})
    text = tgauge("show", path, "--stage", "gradients", status=0).stdout
    assert (text.count("Mul(x, x)"), text.count("Exp(")) == (products, exponentials)


def test_a_step_can_name_a_gradient(tgauge, write):
    schedule = {"steps": [step("unroll", "dx", "i")]}
    path = write("c.json", differentiated(PRODUCT, ONE, ["x"]) | {"schedule": schedule})
    assert tgauge("check", path, "--target", "cpu", "--json").lines[0]["steps"][0]["applied"]


def test_the_flag_adds_gradients_to_check_and_reduce(tgauge, write, tmp_path):
    path = write("c.json", LAYER)
    faulty = "--target", "loops", "--fault", "unsummed-broadcast"
    tgauge("check", path, *faulty, status=0)
    assert "--grad" in tgauge("check", path, *faulty, "--grad", status=1).stdout
    tgauge("reduce", path, *faulty, "--grad", "-o", "small.json", "--report", "bug", status=0)
    assert len(read(tmp_path / "small.json")["nodes"]) == 2
    tgauge("check", "bug", *faulty, status=1)


@pytest.mark.parametrize(
    ("operands", "words"),
    [
        (["y", "x"], "it takes at least 3 operands"),
        (["y", "b", "x"], "but its seed is f32[3]"),
        (["y", "x", "y"], "must be different inputs of the graph"),
    ],
)
def test_a_bad_node_is_named(tgauge, write, operands, words):
    path = write("c.json", case([X, BIAS], [*SCALED["nodes"], node("Gradient", operands, "d")]))
    assert words in tgauge("eval", path, status=2).stderr


def test_what_has_no_gradient_is_refused(tgauge, write):
    path = write("c.json", case([tensor("x", [1], "i32")], [node("Neg", ["x"], "y")]))
    assert "drop --grad" in tgauge("check", path, "--target", "loops", "--grad", status=2).stderr
    flags = "fuzz", "--target", "loops", "--grad", "--runs", 1
    assert "only floats" in tgauge(*flags, "--dtypes", "i32", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "runs"),
    [(["loops"], 1000), (["loops", "--loops"], 500), (["cpu", "--loops"], 60), (["cuda-sim"], 60)],
)
def test_a_campaign_is_clean(tgauge, flags, runs):
    options = "--target", *flags, "--grad", "--seed", 7, "--runs", runs, "--json"
    assert tgauge("fuzz", *options, status=0).lines[-1]["verdicts"]["pass"] >= 0.98 * runs


@pytest.mark.parametrize("target", [peer("xla", "jax"), peer("inductor", "torch")])
def test_a_peers_backward_pass_is_judged(tgauge, write, target):
    seed = tensor("seed", [1, -2, 3, 0.5, 1, -1], shape=[2, 3])
    paths = [write(f"{p}.json", differentiated(LAYER, seed, ["x", "b"], store=p)) for p in POLICIES]
    lines = tgauge("check", *paths, "--target", target, "--json", status=0).lines
    assert [(line["verdict"], line["decided"]) for line in lines] == [("pass", 1)] * 3
