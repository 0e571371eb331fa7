"""Every run, file and flag that a user gives is used, or refused."""

import numpy as np
import onnx
import pytest
from cases import FAULTY, NEGATION, answer
from onnx_models import Model, f32, node, parsed
from program import read

# Generated inputs stay below 6, and so don't show this.
RELU6 = "import numpy as np\ndef run(model, inputs): return [np.clip(inputs['x'], 0, 6)]\n"
RELU = "g (float[n] x) => (float[n] y) { y = Relu(x) }"


def write_runs(folder, inputs_by_set):
    for number, x in inputs_by_set.items():
        Model([node("Relu", ["x"], "y")], {"x": x}, {"y": np.maximum(x, 0)}).write(folder, number)
    return folder


@pytest.fixture
def folder(tmp_path):
    """Its last data set, in the order of their numbers, shows RELU6."""
    return write_runs(tmp_path / "test", {0: f32(1, -2), 2: f32(3, -4), 10: f32(7, -1)})


def test_every_data_set_is_a_run(tgauge, folder, adapter):
    [line] = tgauge("check", folder, "--target", "recorded", "--json", status=0).lines
    assert (line["runs"], line["elements"], "run" in line) == (3, 6, False)
    check = ("check", folder, "--target", adapter(RELU6))
    [line] = tgauge(*check, "--json", status=1).lines
    assert (line["verdict"], line["run"]) == ("mismatch", 2)
    assert "in run 2" in tgauge(*check).stdout
    tgauge(*check, "--run", 1, status=0)
    assert "3 runs" in tgauge(*check, "--run", 3, status=2).stdout


def test_one_run_that_is_not_judged_is_no_pass(tgauge, folder, adapter):
    text = RELU6.replace(
        ": return", ":\n if inputs['x'][0] > 2: raise NotImplementedError\n return"
    )
    [line] = tgauge("check", folder, "--target", adapter(text), "--json", status=4).lines
    assert (line["verdict"], line["run"]) == ("unsupported", 1)


def test_each_inputs_flag_is_a_run_with_its_own_sizes(tgauge, adapter, tmp_path):
    model = parsed(RELU, tmp_path / "m.onnx")
    np.savez(tmp_path / "a,b.npz", x=f32(1))
    np.savez(tmp_path / "c.npz", x=f32(1, 2, 9))
    inputs = ("--inputs", "a,b.npz", "--inputs", "c.npz")
    [line] = tgauge("check", *inputs, model, "--target", adapter(RELU6), "--json", status=1).lines
    assert (line["run"], line["wrong"]["index"]) == (1, [2])
    np.savez(tmp_path / "one.npz", y=f32(1))
    np.savez(tmp_path / "wrong.npz", y=f32(1, 2, 6))
    check = ("check", model, *inputs, "--target", "recorded", "--outputs", "one.npz")
    assert "once for each run" in tgauge(*check, status=2).stdout
    assert tgauge(*check, "--outputs", "wrong.npz", "--json", status=1).lines[0]["run"] == 1


def test_reduce_finds_the_run_that_fails(tgauge, folder, adapter, program, tmp_path):
    tgauge("reduce", folder, "--target", adapter(RELU6), "-o", "small.json", status=0)
    tgauge("check", "small.json", "--target", adapter(RELU6), status=1)
    program('#!/bin/sh\ngrep -q "\\[7" "$1/case.json"\n', "seven")
    tgauge("reduce", folder, "--test", "./seven", "-o", "seven.json", status=0)
    assert read(tmp_path / "seven.json")["inputs"][0]["values"][0] == 7


def test_eval_and_corpus_add_take_every_run(tgauge, folder):
    lines = tgauge("eval", folder, "--json", status=0).lines
    assert [(line["run"], line["elements"][0]["lo"]) for line in lines] == [(0, 1), (1, 3), (2, 7)]
    lines = tgauge("corpus", "add", folder, "--json", status=0).lines
    assert len({line["case"] for line in lines}) == 3


@pytest.mark.parametrize("words", ["show", "export --format json -o c.json", "tune --target cpu"])
def test_a_command_for_one_run_asks_which(tgauge, folder, words):
    assert "--run N" in tgauge(*words.split(), folder, status=2).stderr


@pytest.mark.parametrize("name", ["model.onnx", "relu-v1.onnx"])
def test_a_model_runs_on_the_data_beside_it(tgauge, folder, adapter, name):
    path = (folder / "model.onnx").rename(folder / name)
    tgauge("check", path, "--target", adapter(RELU6), status=1)


def test_so_does_a_copy_of_it(tgauge, folder, adapter):
    copy = folder / "optimised.onnx"
    copy.write_bytes((folder / "model.onnx").read_bytes())
    tgauge("check", copy, "--target", adapter(RELU6), status=1)


def test_another_model_in_the_folder_does_not(tgauge, folder):
    path = parsed("g (int32[5] k) => (int32[5] y) { y = Neg(k) }", folder / "other.onnx")
    assert "generated inputs" in tgauge("check", path, "--target", "loops", status=0).stderr


@pytest.mark.parametrize("name", ["input0.pb", "input_0.npy"])
def test_a_misnamed_tensor_is_not_replaced_by_generated_values(tgauge, folder, name):
    (folder / "test_data_set_2/input_0.pb").rename(folder / "test_data_set_2" / name)
    assert name in tgauge("check", folder, "--target", "loops", status=2).stdout


def test_two_tensors_for_one_input_are_refused(tgauge, tmp_path):
    np.savez(tmp_path / "in.npz", f32(9), x=f32(1))
    check = ("check", parsed(RELU, tmp_path / "m.onnx"), "--inputs", "in.npz", "--target=loops")
    assert "two tensors" in tgauge(*check, status=2).stdout


def test_a_corpus_runs_what_a_user_put_beside_a_finding(tgauge, write):
    tgauge("reduce", write("c.json", NEGATION), *FAULTY, "-o", "s.json", "--report=bug", status=0)
    write("bug/mine.json", NEGATION)
    lines = tgauge("corpus", "run", "bug", "--target=loops", "--json", status=0).lines
    assert [line["case"] for line in lines] == ["bug/case.json", "bug/mine.json"]


def test_a_corpus_runs_models_and_follows_links(tgauge, folder, adapter, tmp_path):
    parsed(RELU.replace("[n]", "[2]"), tmp_path / "cases/deep/relu.onnx")
    (tmp_path / "cases/linked").symlink_to(folder)
    (tmp_path / "cases/deep/loop").symlink_to(tmp_path / "cases")
    lines = tgauge("corpus", "run", "cases", "--target", adapter(RELU6), "--json", status=1).lines
    verdicts = {line["case"]: line["verdict"] for line in lines}
    assert verdicts == {"cases/deep/relu.onnx": "pass", "cases/linked": "mismatch"}
    tgauge("corpus", "minimise", "cases", "--out", "fewer", status=0)
    assert len(tgauge("corpus", "run", "fewer", "--target=loops", "--json", status=0).lines) == 2


@pytest.mark.parametrize(("last", "status"), [(2, 0), (3, 1)])
def test_outputs_go_with_a_case_file(tgauge, write, tmp_path, last, status):
    np.savez(tmp_path / "out.npz", y=f32(0, -1.5, last))
    path = write("c.json", NEGATION | {"recorded": answer(9, 9, 9)})
    tgauge("check", path, "--target", "recorded", "--outputs", "out.npz", status=status)


@pytest.mark.parametrize(
    "words",
    [
        "check --target loops",
        "reduce --target loops -o small.json",
        "eval",
        "show",
        "tune --target cpu",
        "export --format onnx -o test",
    ],
)
def test_outputs_that_would_be_ignored_are_refused(tgauge, write, tmp_path, words):
    np.savez(tmp_path / "out.npz", y=f32(0, -1.5, 2))
    result = tgauge(*words.split(), write("c.json", NEGATION), "--outputs", "out.npz", status=2)
    assert "would ignore --outputs" in result.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--shape n=1 --shape n=2", "two sizes"),
        ("--stages --baseline cpu", "would ignore"),
        ("--fault missing-barrier", "use --target cuda-sim"),
        ("--fault gather-as-contiguous", "use --target cpu:O0"),
    ],
)
def test_other_flags_that_would_be_ignored_are_refused(tgauge, tmp_path, flags, words):
    path = parsed(RELU, tmp_path / "m.onnx")
    assert words in tgauge("check", path, "--target", "loops", *flags.split(), status=2).stderr


def test_export_refuses_a_fault_that_it_would_not_plant(tgauge, write):
    export = ("export", write("c.json", NEGATION), "--format", "llvm", "-o", "c.ll")
    assert "nothing is run" in tgauge(*export, "--fault", "sub-from-zero", status=2).stderr


def test_a_model_is_known_by_its_content(tgauge, tmp_path):
    model = onnx.load(parsed(RELU.replace("[n]", "[2]"), tmp_path / "m.pb"))
    tgauge("check", "m.pb", "--target", "loops", status=0)
    (tmp_path / "m.onnxtxt").write_text(onnx.printer.to_text(model))
    assert "ONNX model in binary" in tgauge("check", "m.onnxtxt", "--target=loops", status=2).stdout
