"""The reference and the built-in compiler against the node tests that the onnx package makes."""

import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests
from program import listed

NEWEST_OPSET = 29
FOLDED_AT_IMPORT = {"CastLike", "Constant", "ConstantOfShape", "Dropout", "Range", "Shape", "Size"}
DTYPES = {
    TensorProto.DataType.Value(name)
    for name in ["BOOL", "FLOAT16", "BFLOAT16", "FLOAT", "DOUBLE"]
    + [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
}

# These tables map patterns of test names to verdicts. Every other test passes.
NOT_PASSING_ANYWHERE = {
    "batchnorm_.*_training_mode|training_dropout(_default)?(_mask)?": "unsupported",
    "maxpool_with_argmax_.*": "unsupported",
    "resize_.*(cubic|antialias|tf_crop_and_resize).*": "unsupported",
    "scatter(_elements|nd)_mean.*": "unsupported",
}
NOT_PASSING_AS_RECORDED = {
    # The stored outputs are typed to four decimals: 0.1511 for 0.15105555.
    "averagepool_2d_ceil_last_window_starts_on_pad": "mismatch",
}
# Where sums of halves may round at each step, or the exact result is 0, a contract may hold no
# element to 1%.
MAY_BE_UNDECIDED = (
    "(flex)?attention_.*(bf16|fp16|float16).*|.*_float16_large_(values|sum)"
    "|logsoftmax_single_class.*|mvn_zero_variance_.*|mod_mixed_sign_float16"
)


def matches(pattern, name):
    return re.fullmatch(f"test_({pattern})", name)


def at_our_opset(model):
    """Stamps a newer model with our newest opset. False if it needs what came later."""
    newer = [o for o in model.opset_import if o.domain == "" and o.version > NEWEST_OPSET]
    for opset in newer:
        opset.version = NEWEST_OPSET
    try:
        if newer:
            onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def within_reach(graph, ops):
    return all(node.op_type in ops for node in graph.node) and all(
        value.type.tensor_type.elem_type in DTYPES for value in [*graph.input, *graph.output]
    )


def write_folder(test, folder):
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(test.model.SerializeToString())
    for kind, values in zip(["input", "output"], test.data_sets[0], strict=True):
        for position, value in enumerate(values):
            if not isinstance(value, TensorProto):
                value = numpy_helper.from_array(np.asarray(value))
            (data / f"{kind}_{position}.pb").write_bytes(value.SerializeToString())
    return folder


@pytest.fixture(scope="module")
def node_tests(tmp_path_factory):
    """A folder for each test that has only our ops, dtypes and opsets."""
    with warnings.catch_warnings(action="ignore"):  # Some overflow on purpose.
        tests = load_model_tests(kind="node")
    ops, root = {*listed("ops"), *FOLDED_AT_IMPORT}, tmp_path_factory.mktemp("onnx")
    return [
        write_folder(test, root / test.name)
        for test in tests
        if within_reach(test.model.graph, ops) and at_our_opset(test.model)
    ]


@pytest.mark.parametrize("target", ["recorded", "cpu"])
def test_onnx_node_tests(tgauge, node_tests, target):
    table = NOT_PASSING_ANYWHERE | (NOT_PASSING_AS_RECORDED if target == "recorded" else {})

    def is_expected(name, verdict):
        listed_as = next((v for pattern, v in table.items() if matches(pattern, name)), "pass")
        return verdict == listed_as or (verdict == "undecided" and matches(MAY_BE_UNDECIDED, name))

    lines = tgauge("check", *node_tests, "--target", target, "--json").lines
    assert len(lines) == len(node_tests) > 1200
    assert [
        (name, line["verdict"], line["message"])
        for line in lines
        if not is_expected(name := Path(line["case"]).name, line["verdict"])
    ] == []
