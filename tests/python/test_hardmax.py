"""Hardmax against ONNX's own evaluator, with ties, NaN and the meaning that it had before."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from building import evaluated, tg
from cases import case, tensor
from cases import node as case_node
from onnx.reference import ReferenceEvaluator
from onnx_models import Model, f32, node

# Every axis has a line with a tie.
X = np.array([[[3, 3, 1], [0, 5, -np.inf]], [[3, 7, 1], [np.inf, 5, -np.inf]]])


def model_of(x, y, opset=13, **attrs):
    return Model([node("Hardmax", ["x"], "y", **attrs)], {"x": x}, {"y": y}, opset)


def by_onnx(x, **attrs):
    return ReferenceEvaluator(model_of(x, x, **attrs).proto).run(None, {"x": x})[0]


def verdicts(tgauge, paths, target):
    lines = tgauge("check", *paths, "--target", target, "--json").lines
    return [(line["verdict"], line["decided"]) for line in lines]


@pytest.mark.parametrize("target", ["recorded", "loops", "cpu", "cuda-sim"])
def test_it_means_what_onnx_says(tgauge, tmp_path, target):
    folders = [
        model_of(x, by_onnx(x, **attrs), **attrs).write(tmp_path / f"{x.dtype}{attrs}")
        for x in (X.astype(dtype) for dtype in (np.float16, ml_dtypes.bfloat16, "f4", "f8"))
        for attrs in ({}, {"axis": 0}, {"axis": 1}, {"axis": -2})
    ]
    assert verdicts(tgauge, folders, target) == [("pass", 1)] * len(folders)


def test_only_the_first_of_equal_maxima_is_one(tgauge, tmp_path):
    answers = [f32(0, 1, 0), f32(0, 0, 1), f32(0, 1, 1)]
    folders = [model_of(f32(1, 2, 2), y).write(tmp_path / str(y)) for y in answers]
    assert [v for v, _ in verdicts(tgauge, folders, "recorded")] == ["pass", "mismatch", "mismatch"]


def test_a_nan_leaves_only_its_own_line_undecided(tgauge, write):
    x = tensor("x", [1, "nan", 3, 6, 5, 4], shape=[2, 3])
    path = write("c.json", case([x], [case_node("Hardmax", ["x"], "y")]))
    [output] = tgauge("eval", path, "--json", status=0).lines
    ranges = [(element["lo"], element["hi"]) for element in output["elements"]]
    assert ranges == [(0, 1)] * 3 + [(1, 1), (0, 0), (0, 0)]


def test_on_an_axis_of_one_element_only_a_nan_may_lose(tgauge, write):
    x = tensor("x", ["nan", "-inf", 2], shape=[3, 1])
    path = write("c.json", case([x], [case_node("Hardmax", ["x"], "y")]))
    [output] = tgauge("eval", path, "--json", status=0).lines
    assert [(each["lo"], each["hi"]) for each in output["elements"]] == [(0, 1), (1, 1), (1, 1)]


def test_an_empty_axis_gives_an_empty_result(write):
    x = tensor("x", [], shape=[2, 0])
    path = write("c.json", case([x], [case_node("Hardmax", ["x"], "y")]))
    assert evaluated(path)["y"].shape == (2, 0)


@pytest.mark.parametrize("opset", [1, 11, 12])
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_before_opset_13_it_ran_over_all_the_later_axes(tgauge, tmp_path, opset, axis):
    x, attrs = X.astype("f4"), {} if axis is None else {"axis": axis}
    # The evaluator knows only today's meaning, so it is given the matrix that the old text names.
    rows = x.reshape(np.prod(x.shape[: attrs.get("axis", 1)], dtype=int), -1)
    folder = model_of(x, by_onnx(rows).reshape(x.shape), opset, **attrs).write(tmp_path)
    assert verdicts(tgauge, [folder], "recorded") == [("pass", 1)]


def test_an_old_opset_can_only_express_the_last_axis(tgauge, write, tmp_path):
    def old_case(**attrs):
        x = tensor("x", list(range(8)), shape=[2, 2, 2])
        return write("c.json", case([x], [case_node("Hardmax", ["x"], "y", **attrs)], opset=11))

    assert "needs opset 13" in tgauge("show", old_case(axis=1), status=2).stderr
    tgauge("export", old_case(), "--format", "onnx", "-o", "model", status=0)
    model = onnx.load(tmp_path / "model" / "model.onnx")
    assert model.opset_import[0].version == 11
    # The default was 1 then, so the axis must be spelt out.
    assert [attr.i for attr in model.graph.node[0].attribute] == [-1]


def test_its_gradient_is_zero_and_undecided_at_a_tie(tgauge, tmp_path):
    built = tg.Case()
    x = built.input("x", [1.0, 4, 4])
    y = built.op("Hardmax", x).typed("f32", [3])
    built.output(dx=built.gradient(y, built.input("seed", [1.0, 2, 3]), [x])[0])
    built.save(tmp_path / "c.json")
    assert evaluated(tmp_path / "c.json")["dx"][0] == 0
    [line] = tgauge("check", "c.json", "--target=cpu", "--min-decided=0", "--json", status=0).lines
    assert line["decided"] == pytest.approx(1 / 3, abs=0.01)
