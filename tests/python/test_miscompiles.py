"""Programs that real compilers get wrong, with the right outputs. They lie outside the checkout."""

from pathlib import Path

import pytest
from program import ROOT

MISCOMPILES = ROOT.parent / "shared" / "miscompiles"
# Each hinges on a freedom that `portable` grants: a wider f16 sum, a one-pass variance, FMA.
UNDECIDED = {"ort_f16_add_cast_argmax", "ort_layernorm_cancellation", "xla_fma_cancel"}


@pytest.mark.skipif(not MISCOMPILES.exists(), reason="../shared/miscompiles is absent")
def test_the_right_answers_to_real_miscompiles_are_no_findings(tgauge):
    folders = [model.parent for model in MISCOMPILES.glob("*/model.onnx")]
    lines = tgauge("check", *folders, "--target", "recorded", "--json", status=4).lines
    assert len(lines) == len(folders) > len(UNDECIDED)
    rest = {Path(line["case"]).name: line["verdict"] for line in lines if line["verdict"] != "pass"}
    assert rest == dict.fromkeys(UNDECIDED, "undecided")
