"""CumProd against ONNX's own evaluator, and its gradient against sums worked out in numpy."""

import importlib.util
import itertools
import shutil

import ml_dtypes
import numpy as np
import pytest
from building import evaluated, tg
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_models import Model, node
from program import read

X = np.array([[[2, -1.5], [0.75, 3], [-2, 0]], [[1.25, 4], [0, -0.5], [3, 0.25]]])
VARIANTS = list(itertools.product([0, 1, -1], [0, 1], [0, 1]))


def installed(target, is_there):
    return pytest.param(target, marks=pytest.mark.skipif(not is_there, reason="./dev peers"))


XLA = installed("xla", importlib.util.find_spec("jax"))
TORCH = installed("inductor:eager", importlib.util.find_spec("torch"))
MLIR = installed("mlir", shutil.which("mlir-opt-22"))


def by_onnx(x, axis, exclusive, reverse):
    """A model of one node, with the evaluator's answer as its expected output."""
    nodes = [node("CumProd", ["x", "axis"], "y", exclusive=exclusive, reverse=reverse)]
    stored = [numpy_helper.from_array(np.array(axis, np.int32), "axis")]
    model = Model(nodes, {"x": x}, {"y": x}, 26, stored)
    model.outputs = {"y": ReferenceEvaluator(model.proto).run(None, {"x": x})[0]}
    return model


def verdicts(tgauge, paths, *flags):
    lines = tgauge("check", *paths, *flags, "--json").lines
    assert len(lines) == len(paths)
    return {(line["verdict"], line["decided"]) for line in lines}


@pytest.mark.parametrize("target", ["recorded", "loops", "cpu", "cuda-sim"])
def test_it_means_what_onnx_says(tgauge, tmp_path, target):
    arrays = [X.astype(dtype) for dtype in (np.float16, ml_dtypes.bfloat16, "f4", "f8")]
    arrays += [(4 * X).astype("i4"), abs(4 * X).astype("u8")]
    folders = [
        by_onnx(x, *variant).write(tmp_path / f"{x.dtype}{variant}")
        for x in arrays
        for variant in VARIANTS
    ]
    assert verdicts(tgauge, folders, "--target", target) == {("pass", 1)}


@pytest.mark.parametrize("target", [XLA, TORCH, MLIR])
def test_each_translation_means_the_same(tgauge, tmp_path, target):
    folders = [by_onnx(X.astype("f4"), *each).write(tmp_path / str(each)) for each in VARIANTS]
    assert verdicts(tgauge, folders, "--target", target) == {("pass", 1)}


def test_a_product_that_starts_from_zero_is_a_mismatch(tgauge, tmp_path):
    model = by_onnx(np.float32([2, 3, 4]), 0, 1, 0)
    model.outputs = {"y": np.float32([0, 2, 6])}
    assert verdicts(tgauge, [model.write(tmp_path)], "--target", "recorded") == {("mismatch", 1)}


def test_export_raises_the_opset_and_passes_the_axis_as_an_operand(tgauge, tmp_path):
    case = tg.Case()
    case.output(y=case.op("CumProd", case.input("x", [2.0, 3, 4]), axis=-1, reverse=1))
    case.save(tmp_path / "c.json")
    tgauge("export", "c.json", "--format", "onnx", "-o", "model", status=0)
    evaluator = ReferenceEvaluator(str(tmp_path / "model" / "model.onnx"))
    assert evaluator.opsets[""] == 26
    assert evaluator.run(None, {"x": np.float32([2, 3, 4])})[0].tolist() == [24, 12, 4]
    tgauge("export", "model", "--format", "json", "-o", "back.json", status=0)
    assert read(tmp_path / "back.json")["nodes"][0]["attrs"] == {"axis": -1, "reverse": 1}


def gradient_in_numpy(seed, *variant):
    """The result is linear in each factor, so two values of a factor give its slope exactly."""
    slopes = np.zeros_like(X)
    for index in np.ndindex(X.shape):
        for value, sign in (1, 1), (0, -1):
            x = X.copy()
            x[index] = value
            slopes[index] += sign * (by_onnx(x, *variant).outputs["y"] * seed).sum()
    return slopes


@pytest.mark.parametrize("target", ["loops", "cpu", XLA, TORCH])
def test_its_gradient(tgauge, tmp_path, target):
    seed, paths = np.arange(1.0, 13).reshape(X.shape), []
    for axis, exclusive, reverse in VARIANTS:
        case = tg.Case()
        x = case.input("x", X)
        y = case.op("CumProd", x, axis=axis, exclusive=exclusive, reverse=reverse)
        (dx,) = case.gradient(y.typed("f64", X.shape), case.input("seed", seed), [x])
        case.output(dx=dx)
        paths.append(tmp_path / f"{len(paths)}.json")
        case.save(paths[-1])
        expected = gradient_in_numpy(seed, axis, exclusive, reverse)
        assert evaluated(paths[-1])["dx"].tolist() == expected.tolist()
    assert {verdict for verdict, _ in verdicts(tgauge, paths, "--target", target)} == {"pass"}


@pytest.mark.parametrize("values", [[2, np.inf], [np.inf]])
def test_the_factor_that_an_exclusive_product_leaves_out_spoils_no_gradient(
    tgauge, tmp_path, values
):
    case = tg.Case()
    x = case.input("x", np.float32(values))
    y = case.op("CumProd", x, axis=0, exclusive=1).typed("f32", x.shape)
    case.output(dx=case.gradient(y, case.input("seed", np.ones(x.shape, "f4")), [x])[0])
    case.save(tmp_path / "c.json")
    assert verdicts(tgauge, [tmp_path / "c.json"], "--target", "cpu") == {("pass", 1)}
