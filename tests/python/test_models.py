"""Models that are too deep for one enclosure, or have ops that we lack."""

import itertools
import re

import numpy as np
import onnx
import pytest
from adapters import FUSION, with_bugs
from onnx_models import parsed
from program import read

LAYERS = 12


@pytest.fixture
def deep(tmp_path):
    """Dense layers, whose enclosures are hopeless after three. The tenth has Exp into Neg."""
    random, body, weights = np.random.default_rng(0), "", {}
    for i in range(LAYERS):
        weights[f"w{i}"] = random.normal(0, 0.15, (64, 64)).astype("f4")
        body += f"m{i} = MatMul(x{i}, w{i}) t{i} = Tanh(m{i}) "
        body += f"e = Exp(t{i}) x{i + 1} = Neg(e) " if i == 9 else f"x{i + 1} = Neg(t{i}) "
    text = f"g (float[batch,64] x0) => (float[batch,64] x{LAYERS}) {{ {body} }}"
    return parsed(text, tmp_path / "deep.onnx", **weights), "--shape", "batch=4"


@pytest.fixture
def opaque(tmp_path):
    text = """g (float[3,4] x) => (float[3,2] y, int64[3,2] places) <int64[1] k = {2}> {
        square = ai.onnx.ml.Normalizer(x)
        e = Exp(square)
        n = Neg(e)
        best, places = TopK<sorted = 0>(n, k)
        y = Abs(best)
    }"""
    return parsed(text, tmp_path / "opaque.onnx")


def test_a_deep_model_passes_by_estimate_in_one_run_of_the_whole(tgauge, deep, adapter, tmp_path):
    log = "if node == nodes[0]: print(len(nodes), len(proto.graph.output), file=open('log', 'a'))"
    flags = ("--target", adapter(with_bugs(log)))
    [line] = tgauge("check", *deep, *flags, "--json", status=0).lines
    assert (line["evidence"], line["scope"], line["decided"]) == ("estimate", "whole", 1)
    assert line["excess"] < 1.5
    assert (tmp_path / "log").read_text() == f"{3 * LAYERS + 1} 1\n"
    text = tgauge("check", *deep, "--target", "cpu:O0", "--explain", "--jobs", 2, status=0).stdout
    assert all(word in text for word in ["by estimate", "spread", "sources", "rtol="])


def test_a_wrong_fusion_deep_inside_is_proved_and_reduced(tgauge, deep, adapter, tmp_path):
    target = ("--target", adapter(with_bugs(FUSION)), "--json")
    [line] = tgauge("check", *deep, *target, status=1).lines
    assert (line["verdict"], line["evidence"], line["scope"]) == ("mismatch", "proof", "part")
    assert (line["part"]["nodes"], line["onset"]) == (2, 'node 30 (Neg "x10")')
    assert line["excess"] > 1000
    [line] = tgauge("reduce", *deep, *target, "-o", "small.json", status=0).lines
    assert line["nodes_before"] == 3 * LAYERS + 1
    assert [node["out"] for node in read(tmp_path / "small.json")["nodes"]] == [["e"], ["x10"]]


@pytest.mark.parametrize("baseline", [(), ("--baseline", "onnxruntime")])
def test_a_failure_of_large_models_alone_is_proved_and_kept(tgauge, deep, adapter, baseline):
    bug = "if op == 'Exp' and len(nodes) > 20: node.op_type = 'Abs'"
    target = ("--target", adapter(with_bugs(bug)), *baseline, "--json")
    [line] = tgauge("reduce", *deep, *target, "-o", "small.json", status=0).lines
    assert (line["verdict"], line["nodes_after"]) == ("mismatch", 21)
    tgauge("check", "small.json", "--target", "onnxruntime", status=0)


def test_an_error_inside_a_long_sum_s_enclosure_is_proved_on_other_inputs(
    tgauge, adapter, tmp_path
):
    random = np.random.default_rng(0)
    weights = {f"w{i}": random.normal(0, 0.03, (1024, 1024)).astype("f4") for i in range(4)}
    body = " ".join(f"m{i} = MatMul(x{i}, w{i}) x{i + 1} = Tanh(m{i})" for i in range(4))
    text = f"g (float[4,1024] x0) => (float[4,1024] x4) {{ {body} }}"
    bug = """if node.output == ['m1']:
            [w] = [w for w in proto.graph.initializer if w.name == 'w1']
            w.raw_data = (onnx.numpy_helper.to_array(w) * np.float32(1.00005)).tobytes()"""
    flags = (parsed(text, tmp_path / "m.onnx", **weights), "--target", adapter(with_bugs(bug)))
    [line] = tgauge("check", *flags, "--json", status=1).lines
    assert (line["verdict"], line["onset"]) == ("mismatch", 'node 2 (MatMul "m1")')
    assert line["part"] == {"from": 2, "nodes": 1, "other_values": True}

    [line] = tgauge("check", *flags, "--memory", "270M", "--json", status=2).lines
    needed = line["message"].split("raise that to ")[1].split(",")[0]
    tgauge("check", flags[0], "--target", "onnxruntime", "--memory", needed, status=0)


def test_a_part_keeps_the_symbolic_dims_that_a_fault_needs(tgauge, deep, adapter, tmp_path):
    bug = "if op == 'Exp' and b'batch' in model: node.op_type = 'Abs'"
    target = ("--target", adapter(with_bugs(bug)))
    [line] = tgauge("check", *deep, *target, "--report", "out", "--json", status=1).lines
    assert (line["verdict"], line["part"]["nodes"]) == ("mismatch", 1)
    onnx.checker.check_model(tmp_path / "out/part/model.onnx", full_check=True)
    tgauge("check", "out/part", *target, status=1)
    tgauge("check", "out/part", "--target", "onnxruntime", status=0)
    tgauge("reduce", *deep, *target, "-o", "small.json", status=0)
    assert "[batch," in tgauge("show", "small.json", status=0).stdout


def test_reports_draw_the_error_against_depth(tgauge, deep, adapter, tmp_path):
    def marks(page):
        return re.findall(r'<circle class="(\w+)"', (tmp_path / page).read_text())

    target = ("--target", adapter(with_bugs(FUSION)))
    tgauge("check", *deep, *target, "--report", "out", status=1)
    tgauge("reduce", *deep, *target, "-o", "small.json", "--report", "bug", status=0)
    for page in ["out/report.html", "bug/depth.html"]:
        assert [kind for kind, _ in itertools.groupby(marks(page))] == ["pass", "mismatch"]
    tgauge("check", *deep, "--target", "onnxruntime", "--report", "out", status=0)
    assert set(marks("out/report.html")) == {"pass"}
    assert not (tmp_path / "out/part.json").exists()
    (tmp_path / "out/report.html").write_text("mine")
    tgauge("check", *deep, "--target", "onnxruntime", "--report", "out", status=2)


def test_the_regions_around_ops_that_we_lack_are_searched(tgauge, opaque, adapter):
    [line] = tgauge("check", opaque, "--target", "onnxruntime", "--json", status=4).lines
    assert (line["verdict"], line["decided"], line["windows"]["covered"]) == ("undecided", 0, 3)
    assert line["skipped"] == ["node 0 (Normalizer)", "node 3 (TopK)"]
    flags = ("--target", adapter(with_bugs(FUSION)), "-o", "small.json", "--json")
    assert tgauge("reduce", opaque, *flags, status=0).lines[0]["nodes_after"] == 2


def test_a_crash_in_an_op_that_we_lack_is_reduced_to_it(tgauge, opaque, adapter, tmp_path):
    bug = "if op == 'TopK' and proto.graph.output[0].HasField('type'): os.abort()"
    target = ("--target", adapter(with_bugs(bug)))
    tgauge("reduce", opaque, *target, "-o", "small.json", status=0)
    [only] = read(tmp_path / "small.json")["nodes"]
    assert (only["op"], only["attrs"]["op"]) == ("Opaque", "TopK")
    tgauge("check", "small.json", *target, status=1)
    tgauge("export", "small.json", "--format", "onnx", "-o", "test", status=0)
    onnx.checker.check_model(tmp_path / "test/model.onnx", full_check=True)
    assert "TopK" in tgauge("check", "small.json", "--target", "cpu", status=4).stdout


def test_a_crash_before_an_op_that_we_lack_is_reduced_too(tgauge, opaque, adapter):
    flags = ("--target", adapter(with_bugs("if op == 'Exp': 1 / 0")), "-o", "small.json", "--json")
    [line] = tgauge("reduce", opaque, *flags, status=0).lines
    assert (line["verdict"], line["nodes_after"]) == ("crash", 1)


def test_the_shape_that_an_op_that_we_lack_gives_may_vary(tgauge, tmp_path):
    text = """g (float[500] x, int32[3] p, int32[3] q) => (int64[1,n] y, int32[3] ratio) {
        noise = ai.onnx.ml.Normalizer(x)
        below = Less(x, noise)
        y = NonZero(below)
        ratio = Div(p, q)
    }"""
    tgauge("check", parsed(text, tmp_path / "m.onnx"), "--target", "onnxruntime", status=4)


def test_a_failure_of_the_original_bytes_alone_is_reduced_too(tgauge, deep, adapter, tmp_path):
    target = ("--target", adapter(with_bugs("if b'batch' in model: 1 / 0")))
    tgauge("reduce", *deep, *target, "-o", "small.json", status=0)
    assert len(read(tmp_path / "small.json")["nodes"]) == 1
    tgauge("check", "small.json", *target, status=1)


@pytest.mark.parametrize(
    "words",
    [
        "export bug/onnx/model.onnx --anonymize --format onnx -o bug/onnx",
        "export bug/onnx/model.onnx --format json -o bug/onnx/model.onnx",
        "reduce bug/onnx/model.onnx --target loops -o small.json --report bug",
    ],
)
def test_a_model_is_never_overwritten(tgauge, tmp_path, words):
    (tmp_path / "bug/onnx").mkdir(parents=True)
    path = parsed("g (float[2] x) => (float[2] y) { y = Neg(x) }", tmp_path / "bug/onnx/model.onnx")
    before = path.read_bytes()
    assert "would overwrite" in tgauge(*words.split(), status=2).stderr
    assert path.read_bytes() == before


def test_an_attribute_that_we_lack_makes_a_node_opaque_too(tgauge, tmp_path):
    text = """g (float[4] x) => (float[2] y) <int64[1] k = {2}> {
        best, places = TopK<sorted = 0>(x, k)
        y = Relu(best)
    }"""
    path = parsed(text, tmp_path / "unsorted.onnx")
    [line] = tgauge("check", path, "--target", "onnxruntime", "--json", status=4).lines
    assert line["skipped"] == ["node 0 (TopK)"]


def test_without_a_compiler_to_observe_such_an_op_is_unsupported(tgauge, opaque):
    [line] = tgauge("check", opaque, "--target", "cpu", "--json", status=4).lines
    assert line["verdict"] == "unsupported"
    assert "Normalizer" in line["message"]
