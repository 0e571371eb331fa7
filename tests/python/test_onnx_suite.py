"""The reference and the built-in compiler against answers that other people worked out."""

import tarfile
from pathlib import Path

import pytest
from program import ROOT

SHARED = ROOT.parent / "shared"

NOT_PASSING_AS_RECORDED = {
    # The stored outputs are typed to four decimals: 0.1511 for 0.15105555.
    "test_averagepool_2d_ceil_last_window_starts_on_pad": "mismatch",
    # It spaces the corners by the fractional length 4 * 0.6, so the last isn't aligned with one.
    "test_resize_downsample_scales_linear_align_corners": "mismatch",
    # With sums in f16, in any order, no element of MatMul, Softmax, MatMul is held to 1%.
    "test_attention_4d_fp16_expanded": "undecided",
    "test_flexattention_fp16_expanded_ver26": "undecided",
}
# Each hinges on a freedom that `portable` grants: a wider f16 sum, a one-pass variance, FMA.
UNDECIDED_MISCOMPILES = {"ort_f16_add_cast_argmax", "ort_layernorm_cancellation", "xla_fma_cancel"}


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


def not_passing(lines):
    return {Path(line["case"]).name: line["verdict"] for line in lines if line["verdict"] != "pass"}


@pytest.fixture(scope="module")
def node_tests(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    with tarfile.open(shared("onnx-tests.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return sorted(model.parent for model in folder.glob("onnx-node-tests/*/model.onnx"))


@pytest.mark.parametrize(
    ("target", "expected"), [("recorded", NOT_PASSING_AS_RECORDED), ("cpu:O0", {}), ("cpu", {})]
)
def test_onnx_node_tests(tgauge, node_tests, target, expected):
    result = tgauge("check", *node_tests, "--target", target, "--json")
    assert len(result.lines) == 811
    assert not_passing(result.lines) == expected
    assert result.returncode == (1 if expected else 0)


def test_the_right_answers_to_real_miscompiles_are_no_findings(tgauge):
    folders = [model.parent for model in shared("miscompiles").glob("*/model.onnx")]
    result = tgauge("check", *folders, "--target", "recorded", "--json", status=0)
    assert len(result.lines) == len(folders) > len(UNDECIDED_MISCOMPILES)
    assert not_passing(result.lines) == dict.fromkeys(UNDECIDED_MISCOMPILES, "undecided")
