"""The reference and the built-in compiler against the node tests that the onnx package makes."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests

# These tables map patterns of test names to verdicts. Every other test passes.
NOT_PASSING_ANYWHERE = {
    # Sequences and optional values as the graph's inputs and outputs.
    "identity_(sequence|opt)|if_(seq|opt)|loop1[36]_seq(_none)?|sequence_(insert|map)_.*"
    "|split_to_sequence_.*|optional_.*(optional|sequence|tensor_input).*": "unsupported",
    # Strings, images, and other domains.
    ".*string.*|strnormalizer_.*|regex_.*|tfidfvectorizer_.*|image_decoder_.*": "unsupported",
    "ai_onnx_ml_.*|adagrad.*|adam.*|(nesterov_)?momentum.*": "unsupported",
    "flexattention(?!.*expanded).*": "unsupported",
    "dequantizepacked_.*|scan_sum|scatter(_elements|nd)_mean_integer": "unsupported",
    "training_dropout(_default)?(_mask)?": "unsupported",
}
NOT_PASSING_AS_RECORDED = {
    # The stored outputs are typed to a few decimals: 0.1511 for 0.15105555.
    "averagepool_2d_ceil_last_window_starts_on_pad|roialign_aligned_.*|gridsample": "mismatch",
    # They are those of the op in f32, an ulp from what its function computes in f64.
    "(mish|softplus|selu.*)_expanded_ver29": "mismatch",
    "bernoulli.*": "undecided",
}
# Where sums of halves may round at each step, or the exact result is 0, a contract may hold no
# element to 1%. One test puts an overlap right on its threshold.
MAY_BE_UNDECIDED = (
    "(flex)?attention_.*(bf16|fp16|float16).*|.*_float16_large_(values|sum)|sce_small_loss_.*"
    "|(logsoftmax|sce)_single_class.*|mvn_zero_variance.*|mod_mixed_sign_float16"
    "|dynamicquantizelinear_zero_input|nonmaxsuppression_iou_threshold_boundary"
)
NOT_BUILT_IN = "(?i:.*(float[48]|e[2458]m[0-3]|int[24]|bitcast).*)"


def matches(pattern, name):
    return re.fullmatch(f"test_({pattern})", name)


def write_folder(test, folder):
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(test.model.SerializeToString())
    for kind, values in zip(["input", "output"], test.data_sets[0], strict=True):
        for position, value in enumerate(values):
            if value is None or isinstance(value, list):
                continue  # Its declared type is refused before any data is read.
            if not isinstance(value, TensorProto):
                value = numpy_helper.from_array(np.asarray(value))
            (data / f"{kind}_{position}.pb").write_bytes(value.SerializeToString())
    return folder


@pytest.fixture(scope="module")
def node_tests(tmp_path_factory):
    with warnings.catch_warnings(action="ignore"):  # Some overflow on purpose.
        tests = load_model_tests(kind="node")
    root = tmp_path_factory.mktemp("onnx")
    return [write_folder(test, root / test.name) for test in tests]


@pytest.mark.parametrize("target", ["recorded", "cpu"])
def test_onnx_node_tests(tgauge, node_tests, target):
    table = NOT_PASSING_ANYWHERE | (NOT_PASSING_AS_RECORDED if target == "recorded" else {})

    def is_expected(name, verdict):
        listed_as = next((v for pattern, v in table.items() if matches(pattern, name)), "pass")
        if target == "cpu" and verdict == "unsupported" and matches(NOT_BUILT_IN, name):
            return True
        is_open = verdict == "undecided" and matches(MAY_BE_UNDECIDED, name)
        return verdict in (listed_as, "pass") or is_open

    lines = tgauge("check", *node_tests, "--target", target, "--json").lines
    assert len(lines) == len(node_tests) > 2000
    passed = sum(line["verdict"] == "pass" for line in lines)
    assert passed > (0.9 if target == "recorded" else 0.8) * len(lines)
    assert [
        (name, line["verdict"], line["message"])
        for line in lines
        if not is_expected(name := Path(line["case"]).name, line["verdict"])
    ] == []
