"""Generated cases against the JSON Schema, ONNX's checker and ONNX's own evaluator.

For a longer run, raise TGAUGE_TEST_CASES and TGAUGE_TEST_CASES_PER_OP.
"""

import os
import zlib
from dataclasses import dataclass

import jsonschema
import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from program import ROOT, listed, read, run

CASES = int(os.environ.get("TGAUGE_TEST_CASES", "100"))
CASES_PER_OP = int(os.environ.get("TGAUGE_TEST_CASES_PER_OP", "8"))
OPS = listed("ops")


def generate(folder, count, *flags):
    # An ONNX model holds no contract, and is judged under `portable`.
    campaign = ("fuzz", "--target", "loops", "--contract", "portable", "--min-decided", 0)
    run(*campaign, "--runs", count, "--save-cases", folder, *flags, cwd=folder, status=0)
    paths = sorted(folder.glob("*.json"))
    assert len(paths) == count
    return paths


def export(path):
    folder = path.with_suffix("")
    run("export", path, "--format", "onnx", "-o", folder, status=0)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    return folder


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("generated"), CASES, "--seed", 1)


def test_generated_cases_follow_the_schema(generated):
    schema = jsonschema.Draft202012Validator(read(ROOT / "docs" / "case.schema.json"))
    for path in generated:
        assert [error.message for error in schema.iter_errors(read(path))] == [], path


def test_export_then_import_keeps_the_reference_results(generated):
    def results(path):
        return run("eval", path, "--precision", 64, "--json", status=0).lines

    assert [path for path in generated if results(path) != results(export(path))] == []


def test_a_campaign_uses_every_op_and_dtype(tgauge):
    campaign = ("fuzz", "--target", "loops", "--seed", 1, "--runs", max(CASES, 2000))
    [summary] = tgauge(*campaign, "--json", status=0).lines
    assert set(summary["ops"]) == set(OPS)
    assert len(summary["dtypes"]) == 13


@dataclass
class OneNode:
    opset: int
    attrs: dict
    operands: list  # Their entries in the case file, or None where omitted.

    @classmethod
    def of(cls, case):
        [node] = case["nodes"]
        tensors = {t["name"]: t for t in case.get("inputs", []) + case.get("constants", [])}
        return cls(case["opset"], node.get("attrs", {}), [tensors.get(name) for name in node["in"]])

    @property
    def dtype(self):
        return self.operands[0]["dtype"]

    @property
    def rank(self):
        return len(self.shape(0))

    @property
    def auto_pad(self):
        return self.attrs.get("auto_pad", "NOTSET")

    @property
    def dense(self):
        return {1, *self.attrs.get("strides", []), *self.attrs.get("dilations", [])} == {1}

    def shape(self, operand):
        """None for an omitted operand."""
        given = operand < len(self.operands) and self.operands[operand]
        return given["shape"] if given else None


# Where onnx.reference 1.24 crashes or departs from the specification, and how.
EVALUATOR_BUGS = {
    "ConvInteger": {
        "assumes 2-d for a zero point a channel": lambda n: n.rank != 4 and n.shape(3),
    },
    "ConvTranspose": {
        "gives every group the first one's bias": lambda n: (
            n.attrs.get("group", 1) > 1 and n.shape(2)
        ),
        "splits the weights by output channels": lambda n: (
            (group := n.attrs.get("group", 1)) > 1 and n.shape(1)[0] != n.shape(1)[1] * group
        ),
    },
    "DeformConv": {"divides by zero on an axis of 1": lambda n: 1 in n.shape(0)[2:]},
    "DequantizeLinear": {"has nothing before opset 19": lambda n: n.opset < 19},
    "Erf": {"computes in f32": lambda n: n.dtype == "f64"},
    "Gelu": {
        "computes Erf in f32": lambda n: n.dtype == "f64" and n.attrs.get("approximate") != "tanh",
    },
    "Gemm": {"scales integers in f64": lambda n: n.dtype in ("i64", "u64")},
    "LRN": {
        "divides alpha by size in f32": lambda n: (
            n.dtype == "f64" and n.attrs["size"].bit_count() > 1
        ),
    },
    "LpNormalization": {
        "rounds an exact quotient, as it first scales by the largest element": lambda n: all(
            float(4 * x).is_integer() for x in n.operands[0].get("values", [0.1])
        ),
    },
    "LpPool": {"multiplies a mean by the window's size": lambda n: n.attrs.get("p") == 1},
    "MaxPool": {
        "rounds SAME_LOWER's size down and pads the wrong end": lambda n: (
            not n.dense and n.auto_pad == "SAME_LOWER"
        ),
        "assumes 2-d for padding at stride 1": lambda n: (
            n.dense and n.rank != 4 and n.auto_pad.startswith("SAME")
        ),
        "misreads pads at stride 1": lambda n: n.dense and any(n.attrs.get("pads", [])),
        "pads integers with NaN at stride 1": lambda n: (
            n.dense and n.dtype in ("i8", "u8") and n.auto_pad.startswith("SAME")
        ),
    },
    "QLinearConv": {
        "assumes 2-d for a scale a channel": lambda n: n.rank != 4 and np.prod(n.shape(4)) > 1,
    },
    "ReduceSumSquare": {"widens the result to 64 bits": lambda n: n.dtype in ("i32", "u32")},
}


def record_evaluators_answer(folder):
    model, data = onnx.load(folder / "model.onnx"), folder / "test_data_set_0"
    inputs = {
        value.name: numpy_helper.to_array(onnx.load_tensor(data / f"input_{i}.pb"))
        for i, value in enumerate(model.graph.input)
    }
    with np.errstate(all="ignore"):
        outputs = ReferenceEvaluator(model).run(None, inputs)
    for i, (_, output) in enumerate(zip(model.graph.output, outputs, strict=True)):
        onnx.save_tensor(numpy_helper.from_array(np.asarray(output)), data / f"output_{i}.pb")
    return folder


# The evaluator ignores their clip, their activations and their sequences' lengths.
RECURRENT = ["RNN", "GRU", "LSTM"]


@pytest.mark.parametrize("op", RECURRENT)
def test_a_recurrent_op_agrees_with_onnxruntime(tgauge, op):
    flags = ("--ops", op, "--nodes", 1, "--dtypes", "f32", "--mode", "ordinary", "--runs", 40)
    campaign = tgauge("fuzz", "--target", "onnxruntime", "--seed", 1, *flags, "--json", status=0)
    assert campaign.lines[-1]["verdicts"]["pass"] >= 30


@pytest.mark.parametrize("op", [op for op in OPS if op not in RECURRENT])
def test_each_op_agrees_with_onnx_reference(tgauge, tmp_path, op):
    def comparable(path):
        node = OneNode.of(read(path))
        return not any(applies(node) for applies in EVALUATOR_BUGS.get(op, {}).values())

    # A seed for each op varies the shapes more, and spare cases replace those that are excluded.
    flags = ("--seed", zlib.crc32(op.encode()), "--ops", op, "--nodes", 1, "--mode", "ordinary")
    paths = generate(tmp_path, CASES_PER_OP * (4 if op in EVALUATOR_BUGS else 1), *flags)
    paths = list(filter(comparable, paths))[:CASES_PER_OP]
    # The evaluator loops in Python, and would take minutes for a large convolution.
    paths = [path for path in paths if op != "DeformConv" or path.stat().st_size < 20_000]
    folders = [record_evaluators_answer(export(path)) for path in paths]
    lines = tgauge("check", *folders, "--target", "recorded", "--json").lines
    assert [line for line in lines if line["verdict"] not in ("pass", "undecided")] == []
    compared = sum(line["verdict"] == "pass" and line["elements"] > 0 for line in lines)
    assert compared >= 0.6 * CASES_PER_OP
