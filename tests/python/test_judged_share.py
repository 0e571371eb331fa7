"""A pass speaks for the program's own outputs, and for nothing that was taken on trust."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from cases import CANCELLATION, answer, case, tensor
from onnx_models import parsed

# Only the second element is decided.
HALF = case([tensor("big", [2**30, 2]), tensor("one", [1])], CANCELLATION["nodes"])
ALL_NAN = "import numpy as np\ndef run(model, inputs): return [np.full(4, np.nan, 'f4')]\n"


@pytest.fixture
def logarithm(tmp_path):
    """It is NaN for all inputs below 100."""
    text = "g (float[4] x) => (float[4] y) <float c = {100}> { s = Sub(x, c) y = Log(s) }"
    return parsed(text, tmp_path / "log.onnx")


@pytest.mark.parametrize(("share", "verdict", "status"), [(0.5, "pass", 0), (0.6, "undecided", 4)])
def test_the_line_agrees_with_the_status(tgauge, write, tmp_path, share, verdict, status):
    path = write("cases/half.json", HALF | {"recorded": answer(0, 1)})
    flags = ("--target", "recorded", "--min-decided", share)
    [line] = tgauge("check", path, *flags, "--json", status=status).lines
    assert (line["verdict"], line["decided"]) == (verdict, 0.5)
    assert f": {verdict} on recorded" in tgauge("check", path, *flags, status=status).stdout
    tgauge("corpus", "run", "cases", *flags, "--junit", "r.xml", status=status)
    skipped = ET.parse(tmp_path / "r.xml").findall(".//testcase[@name='half.json']/skipped")
    assert bool(skipped) == (verdict != "pass")


def test_tune_does_not_call_a_case_that_it_refuses_a_pass(tgauge, write):
    flags = ("--target", "cpu:O0", "--min-decided", 0.6, "--json")
    [line] = tgauge("tune", write("half.json", HALF), *flags, status=4).lines
    assert line["verdict"] == "undecided"


@pytest.mark.parametrize("body", ["1 / 0", "return []"])
def test_a_baseline_that_gives_no_answer_is_no_pass(tgauge, write, adapter, body):
    baseline = adapter(f"def run(model, inputs): {body}\n")
    flags = ("--target", "loops", "--baseline", baseline, "--json")
    [line] = tgauge("check", write("half.json", HALF), *flags, status=4).lines
    assert line["verdict"] == "undecided"
    assert line["baseline_failure"]


@pytest.mark.parametrize("flags", ["--target python:adapter.py", "--target loops --stages"])
def test_nan_from_generated_inputs_decides_nothing(tgauge, adapter, logarithm, flags):
    adapter(ALL_NAN)
    [line] = tgauge("check", logarithm, *flags.split(), "--json", status=4).lines
    assert (line["verdict"], line["decided"]) == ("undecided", 0)
    assert "--inputs" in line["message"]


def test_a_maximum_that_may_drop_such_a_nan_decides_nothing(tgauge, adapter, tmp_path):
    text = (
        "g (float[4] x) => (float[4] y) <float c = {100}> { s = Sub(x, c) l = Log(s) y = Relu(l) }"
    )
    path = parsed(text, tmp_path / "relu.onnx")
    [line] = tgauge("check", path, "--target", adapter(ALL_NAN), "--json", status=4).lines
    assert (line["verdict"], line["decided"]) == ("undecided", 0)


def test_nan_from_the_users_inputs_is_judged(tgauge, adapter, logarithm, tmp_path):
    np.savez(tmp_path / "in.npz", x=np.zeros(4, "f4"))
    tgauge("check", logarithm, "--inputs", "in.npz", "--target", adapter(ALL_NAN), status=0)


def test_a_corpus_takes_no_generated_inputs_that_give_nan(tgauge, logarithm, tmp_path):
    assert "--inputs" in tgauge("corpus", "add", logarithm, "--dir", "kept", status=2).stderr
    assert not (tmp_path / "kept").exists()


@pytest.mark.parametrize(
    "graph",
    [
        "(float[4] y) { m = ai.onnx.ml.Normalizer(x) h = ai.onnx.ml.Binarizer(m) y = Relu(h) }",
        "(int64 y) { h = ai.onnx.ml.Binarizer(x) places = NonZero(h) y = Size(places) }",
        "(int64[1,n] y) { h = ai.onnx.ml.Binarizer(x) zero = Sub(h, h) y = NonZero(zero) }",
    ],
    ids=["values", "a shape", "no elements"],
)
def test_what_an_opaque_node_gave_decides_nothing(tgauge, tmp_path, graph):
    path = parsed(f"g (float[4] x) => {graph}", tmp_path / "m.onnx")
    [line] = tgauge("check", path, "--target", "onnxruntime", "--json", status=4).lines
    assert (line["verdict"], line["decided"]) == ("undecided", 0)


def test_outputs_beside_an_opaque_node_are_judged(tgauge, tmp_path):
    text = "g (float[4] x) => (float[4] y, float[4] z) { y = ai.onnx.ml.Binarizer(x) z = Neg(x) }"
    path = parsed(text, tmp_path / "m.onnx")
    check = ("check", path, "--target", "onnxruntime", "--json")
    [line] = tgauge(*check, "--min-decided", 0, status=0).lines
    assert (line["decided"], line["scope"]) == (0.5, "whole")


def test_a_large_output_does_not_speak_for_a_small_one(tgauge, tmp_path):
    text = """g (float[4] x, float[60] past) => (float[4] logits, float[64] present) {
        logits = ai.onnx.ml.Binarizer(x) present = Concat<axis = 0>(past, x) }"""
    path = parsed(text, tmp_path / "m.onnx")
    [line] = tgauge("check", path, "--target", "onnxruntime", "--json", status=4).lines
    assert line["verdict"] == "undecided"
    assert "only 0 of the 4 elements of logits" in line["message"]


def test_a_shape_from_a_node_that_an_attribute_makes_opaque_decides_nothing(tgauge, tmp_path):
    text = """g (float[1,1,4,4] x) => (int64[4] y) <int64[1] k = {2}> {
        best, places = TopK<sorted = 0>(x, k) y = Shape(best) }"""
    path = parsed(text, tmp_path / "m.onnx")
    [line] = tgauge("check", path, "--target", "onnxruntime", "--json", status=4).lines
    assert (line["verdict"], line["decided"]) == ("undecided", 0)


def test_a_comparison_with_such_a_nan_decides_nothing(tgauge, tmp_path):
    text = """g (float[4] x) => (bool[4] y) <float c = {100}> {
        s = Sub(x, c) l = Log(s) y = Greater(l, c) }"""
    path = parsed(text, tmp_path / "m.onnx")
    [line] = tgauge("check", path, "--target", "loops", "--json", status=4).lines
    assert (line["verdict"], line["decided"]) == ("undecided", 0)
    refusal = tgauge("export", path, "--format", "json", "-o", "c.json", status=2).stderr
    assert "--inputs" in refusal
