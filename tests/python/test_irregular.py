"""The workloads of examples/irregular, and their cases in the regression corpus."""

import importlib

import numpy as np
import pytest
from building import evaluated
from program import ROOT

# isort: split
import graph_attention
import mesh_convolution
import soft_rasteriser
import window_attention
import write_cases
from workload import seed

CORPUS = ROOT / "corpus" / "regressions"
LARGER = [
    mesh_convolution.workload(rows=3, columns=4, channels=5, filters=2),
    window_attention.workload(heads=1, tokens=12, width=5, reach=3),
    soft_rasteriser.workload(squares=2, size=5, blur=0.1),
    graph_attention.workload(vertices=9, most_edges=6, width=3),
]


def test_the_stored_cases_are_what_the_examples_write(tmp_path):
    write_cases.main(tmp_path)
    written = {path.name: path.read_text() for path in tmp_path.glob("*.json")}
    assert len(written) == 4
    remedy = "run: PYTHONPATH=python python examples/irregular/write_cases.py corpus/regressions"
    assert written == {name: (CORPUS / name).read_text() for name in written}, remedy


@pytest.mark.parametrize("store", ["selective", "all", "none"])
@pytest.mark.parametrize("workload", write_cases.SMALL, ids=lambda workload: workload.name)
def test_every_element_is_decided_and_right(tgauge, tmp_path, workload, store):
    path = workload.case(store).save(tmp_path / "case.json")
    [line] = tgauge("check", path, "--target", "cpu", "--json", status=0).lines
    assert (line["verdict"], line["decided"]) == ("pass", 1)


@pytest.mark.parametrize("workload", write_cases.SMALL + LARGER, ids=lambda workload: workload.name)
def test_values_and_gradients_are_pytorchs(tmp_path, workload):
    torch = pytest.importorskip("torch")
    eager = importlib.import_module("in_pytorch").Eager(workload, torch.float64)
    ours = evaluated(workload.case("selective").save(tmp_path / "case.json"))
    theirs = eager.forward_and_backward(seed(ours["y"].shape))
    for (name, got), expected in zip(ours.items(), theirs, strict=True):
        assert got.any(), name
        # Only the programs' numbers, such as 0.2, are rounded to f32.
        np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-6, err_msg=name)


def test_each_face_of_the_torus_is_a_neighbour_of_its_three_neighbours():
    neighbours = mesh_convolution.torus(3, 4)
    pairs = {(face, other) for face, ring in enumerate(neighbours) for other in ring}
    assert len(pairs) == 3 * 24
    assert pairs == {(other, face) for face, other in pairs}
