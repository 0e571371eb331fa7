"""`tgauge.assert_legal`, and the plug-in that saves its failures."""

import ctypes
import os
import subprocess
import sys

import numpy as np
import onnx.parser
import pytest
from building import api, tg
from program import ROOT

torch = pytest.importorskip("torch")
F = torch.nn.functional
torch.manual_seed(0)
A, B = torch.randn(40, 64), torch.randn(64, 70)

PRODUCT = onnx.parser.parse_model(
    '<ir_version: 10, opset_import: ["": 21]> '
    "g (float[n,64] a, float[64,70] b) => (float[n,70] y) { y = MatMul(a, b) }"
)


def failure_of(*args, kind=AssertionError, **named):
    with pytest.raises(kind) as caught:
        api.assert_legal(*args, **named)
    return str(caught.value)


def in_tf32(x):
    return ((x.view(torch.int32) + 0x1000) & -0x2000).view(torch.float32)


def test_each_kind_of_program_tells_right_from_wrong(tmp_path):
    case = tg.Case()
    case.output(y=case.input("a", np.zeros((40, 64), "f4")) @ case.input("b", B.numpy()))
    onnx.save(PRODUCT, tmp_path / "m.onnx")
    (tmp_path / "m.py").write_text(
        "import torch\nget_inputs = list\n"
        "class Model(torch.nn.Module):\n    def forward(self, a, b): return a @ b\n"
    )
    files = [tmp_path / "m.onnx", tmp_path / "m.py", case.save(tmp_path / "c.json")]
    for program in (torch.matmul, PRODUCT, case, *files):
        api.assert_legal(A @ B, program, A, B)
        api.assert_legal([(A @ B).numpy()], program, A.numpy(), np.asfortranarray(B))
        assert "not legal" in failure_of(A @ B * 1.001, program, A, B)


def test_the_message_has_the_worst_element_and_the_region():
    y = A @ B
    y[:, 64:] += 0.01
    y[7, 66] = 500
    message = failure_of(y, torch.matmul, A, B)
    exact = (A.double() @ B.double())[7, 66].item()
    for words in ("240 of 2800", "actual[7, 66] is 500", f"{exact:.10f}"[:-2], "permitted  ["):
        assert words in message
    assert "all of actual[:, 64:]" in message
    y = A @ B
    y[1::4, [3, 9, 50]] = torch.nan
    assert "all of actual[1::4, [3, 9, 50]]; 30 of them are NaN" in failure_of(y, torch.mm, A, B)


@pytest.mark.parametrize(
    ("actual", "program", "contract", "wider"),
    [
        (in_tf32(A) @ in_tf32(B), lambda: A @ B, "portable", "tf32"),
        (A.bfloat16().float() @ B.bfloat16().float(), lambda: A @ B, None, "bf16-products"),
        (A.tanh() * (1 + 2**-12), A.tanh, None, "fast-math"),
        (A.tanh() * (1 + 2**-12), A.tanh, "cuda", "cuda+fast-math"),
        ((A.double() @ B.double()).float(), lambda: A @ B, "strict", "portable"),
    ],
)
def test_the_contract_that_it_names_permits_the_answer(actual, program, contract, wider):
    assert f'contract="{wider}"' in failure_of(actual, program, contract=contract)
    api.assert_legal(actual, program, contract=wider)
    assert "no named contract" in failure_of(actual * 1.5, program, contract=wider)


def test_a_large_wrong_product_is_confirmed_by_one_element():
    a = torch.randn(600, 600)
    y = (a @ a.T)[::2].clone()
    y[3, 5] += 1
    assert "1 of 180000" in failure_of(y, lambda: (a @ a.T)[::2])


def test_a_deep_module_is_judged_by_the_estimate_and_left_as_it_was():
    layers = [
        (torch.nn.Linear(64, 64), torch.nn.BatchNorm1d(64), torch.nn.ReLU()) for _ in range(6)
    ]
    model = torch.nn.Sequential(*sum(layers, ()))
    y, mean = model(A), model[1].running_mean.clone()
    api.assert_legal(y, model, A)
    assert torch.equal(mean, model[1].running_mean)
    assert "spread of legal answers" in failure_of(y * 1.001, model, A)


def test_the_program_changes_nothing_of_the_callers():
    x = A.clone()
    api.assert_legal(A[1:].T + 1, lambda t: t.add_(1), x[1:].T)
    api.assert_legal(A + 1, lambda: x.add_(1))
    assert "erfinv" in failure_of(A, lambda: x.erfinv_(), kind=api.Undecided)
    assert torch.equal(x, A)
    square = A[:, :40].clone()
    assert "not legal" in failure_of(square, lambda t: t.t_(), square)
    weight = A.clone().requires_grad_()
    hidden = weight * 1
    api.assert_legal(A.relu(), torch.nn.ReLU(inplace=True), hidden)
    hidden.sum().backward()
    assert weight.grad.eq(1).all()


def test_a_write_that_the_trace_misses_gives_no_verdict():
    def with_extension(x):
        copy = torch.zeros_like(x)
        ctypes.memmove(copy.data_ptr(), x.data_ptr(), x.nbytes)
        return copy

    for actual in (torch.zeros_like(A), A):
        assert "extension" in failure_of(actual, with_extension, A, kind=api.Undecided)


def test_halves_are_judged_at_the_sizes_of_a_unit_test():
    x = A[:4, :16].bfloat16()
    api.assert_legal(x.softmax(-1), torch.softmax, x, -1)
    api.assert_legal(x.mean(-1), torch.mean, x, -1)
    assert "not legal" in failure_of(x.softmax(-1) * 1.3, torch.softmax, x, -1)


def test_a_pass_that_leaves_much_open_warns():
    with pytest.warns(UserWarning, match="only 50%"):
        api.assert_legal(torch.cat([A, A]), lambda x: torch.cat([x, F.dropout(x)]), A)


def test_results_are_matched_by_key_and_by_type():
    def both(x):
        return {"up": x + 1, "down": x - 1}

    api.assert_legal({"down": A - 1, "up": A + 1}, both, A)
    assert "actual['up']" in failure_of({"down": A + 1, "up": A - 1}, both, A)
    assert "should be f32[40,64]" in failure_of((A + 1).double(), lambda x: x + 1, A)
    assert "should have" in failure_of((None, A), lambda x: (x, None), A)
    assert "not legal" in failure_of({1: A, 0: -A}, lambda x: {0: x, 1: -x}, A)
    assert "has 1 output" in failure_of(A + 1, both, A)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2])
def test_narrow_tensors(dtype):
    narrow = (A * 200).to(dtype)
    api.assert_legal(narrow, lambda x: (x * 200).to(dtype), A)
    api.assert_legal(narrow.float() * 2, lambda x: x.float() * 2, narrow)
    assert "not legal" in failure_of((A * 270).to(dtype), lambda x: (x * 200).to(dtype), A)


def test_sums_in_halves_must_be_declared():
    x = torch.rand(500, 40).half()
    total = torch.zeros(500).half()
    for column in x.T:
        total += column
    api.assert_legal(x.sum(1), torch.sum, x, 1)
    assert "unless the kernel sums" in failure_of(total, torch.sum, x, 1, kind=api.Undecided)
    undeclared = failure_of(total, torch.sum, x, 1, contract="fast-math", kind=api.Undecided)
    assert 'contract="portable+fast-math" if it does' in undeclared
    api.assert_legal(total, torch.sum, x, 1, contract="portable")
    assert "not legal" in failure_of(total, torch.sum, x, 1, contract="f32-sums")


@pytest.mark.parametrize(
    ("program", "words"),
    [
        (torch.lgamma, "aten.lgamma"),
        (F.dropout, "too wide"),
        (lambda x: (x, x.sum().item()), "Python value"),
        (lambda x: torch.from_numpy(np.abs(x.numpy())), "other libraries"),
    ],
)
def test_what_cannot_be_judged_never_passes(program, words):
    assert words in failure_of(program(A), program, A, kind=api.Undecided)


def test_bad_input_is_no_verdict():
    for arguments, words in [
        ((A, PRODUCT, A), '"b" has no value'),
        ((A, "absent.onnx", A), "absent.onnx"),
        ((A.to_sparse(), torch.neg, A), "no dense array"),
        ((A, lambda x: None, A), "returns no tensor"),
    ]:
        assert words in failure_of(*arguments, kind=api.InputError)
    assert '"tf32"?' in failure_of(A, torch.neg, A, contract="tf23", kind=api.InputError)


def test_a_library_that_flushes_subnormals_changes_no_verdict():
    tiny = np.full(4, 1e-40, "f4")
    case = tg.Case()
    case.output(y=case.input("x", tiny) * 2)
    doubled = tiny * 2
    torch.set_flush_denormal(True)
    try:
        api.assert_legal(doubled, case, contract="strict")
        assert "not legal" in failure_of(np.zeros(4, "f4"), case, contract="strict")
    finally:
        torch.set_flush_denormal(False)


def run_pytest(folder, *words):
    command = [sys.executable, "-m", "pytest", "-p", "tgauge.pytest_plugin", "-rA", *words]
    variables = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def test_the_plugin_saves_what_replays_and_reduces(tgauge, tmp_path, adapter):
    onnx.save(PRODUCT, tmp_path / "m.onnx")
    (tmp_path / "test_kernel.py").write_text(
        "import pytest, tgauge, torch\n"
        "@pytest.mark.parametrize('program', ['m.onnx', torch.mm], ids=['model', '../function'])\n"
        "def test_it(program):\n"
        "    a, b = torch.randn(5, 64), torch.randn(64, 70)\n"
        "    tgauge.assert_legal(a @ b + 1, program, a, b)\n"
    )
    output = run_pytest(tmp_path).stdout
    assert "2 failed" in output
    function, model = sorted(tmp_path.glob("tgauge-out/failures/*"))
    target = adapter(
        "from onnx.reference import ReferenceEvaluator\n"
        "def run(model, inputs): return [ReferenceEvaluator(model).run(None, inputs)[0] + 1]"
    )
    for folder in (function, model):
        assert f"tgauge check {folder.relative_to(tmp_path)}/case.json" in output
        assert "mismatch" in tgauge("check", folder, "--target", "recorded", status=1).stdout
        tgauge("reduce", folder, "--target", target, "-o", "small.json", status=0)
    tgauge("check", function / "model.py", "--target", "torch:eager", status=0)


def test_the_plugin_runs_a_corpus(write, tmp_path, adapter):
    (tmp_path / "cases").mkdir()
    for op in ("Abs", "Neg", "Exp", "Sin"):
        case = tg.Case()
        case.output(y=case.op(op, case.input("x", [-1.0, 2.0])))
        case.save(tmp_path / "cases" / f"{op}.json")
    target = adapter(
        "def run(model, inputs):\n"
        "    if b'Sin' in model: raise NotImplementedError\n"
        "    return [abs(inputs['x'])]\n"
    )
    known = {"case": "Neg.json", "target": target, "verdict": "mismatch"}
    write("cases/expected-failures.json", {"format": 1, "failures": [known]})
    flags = "--tgauge-corpus=cases", f"--tgauge-target={target}"
    output = run_pytest(tmp_path, *flags).stdout
    assert "1 failed, 2 passed, 1 skipped, 1 xfailed" in output
    assert "new-failure, mismatch: y[0] is 1" in output
    assert "1 passed, 4 deselected" in run_pytest(tmp_path, *flags, "-k", "Abs").stdout
    adapter("def run(model, inputs): raise NotImplementedError")
    (tmp_path / "cases/expected-failures.json").unlink()
    assert "1 failed, 4 skipped" in run_pytest(tmp_path, *flags).stdout
