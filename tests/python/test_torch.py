"""PyTorch programs: reading them, judging all of an answer, and findings."""

import importlib.metadata
import importlib.util
import subprocess
import sys
import textwrap

import pytest
from program import ROOT, read

HAS_TORCH = importlib.util.find_spec("torch") is not None
pytestmark = pytest.mark.skipif(not HAS_TORCH, reason="./dev peers inductor")

REPORTED = ROOT.parent / "shared/reported/torch"
IS_KNOWN_RELEASE = HAS_TORCH and importlib.metadata.version("torch").startswith("2.16.0")
GRADED = "torch.randn(3, requires_grad=True)"
FAULTY = f"torch:{ROOT / 'bench/faulty_backend.py'}"


def program(body, inputs="torch.randn(4, 6)", later=None, start="pass", parameters="x"):
    def block(text):
        return textwrap.indent(textwrap.dedent(text).strip(), " " * 8)

    text = "import torch\n\n\nclass Model(torch.nn.Module):\n"
    text += f"    def __init__(self):\n        super().__init__()\n{block(start)}\n\n"
    text += f"    def forward(self, {parameters}):\n{block(body)}\n\n\n"
    text += f"def get_inputs():\n    return [{inputs}]\n"
    return text + (f"\n\ndef get_more_inputs():\n    return {later}\n" if later else "")


@pytest.fixture
def check(tgauge, tmp_path):
    """Checks several programs in one worker, and gives the line of each."""

    def lines_of(programs, target="torch:eager", status=None):
        for name, text in programs.items():
            (tmp_path / f"{name}.py").write_bytes(
                text if isinstance(text, bytes) else text.encode()
            )
        files = [f"{name}.py" for name in programs]
        lines = tgauge("check", *files, "--target", target, "--json", status=status).lines
        return dict(zip(programs, lines, strict=True))

    return lines_of


def run_script(path):
    return subprocess.run([sys.executable, path], capture_output=True, text=True, cwd=path.parent)


def test_views_writes_and_state_are_followed(check):
    programs = {
        "views": program("y = x.t()[1::2, None].diagonal(0, 0, 2)\ny.mul_(3)\nreturn x[1:] + 1, y"),
        "windows": program("return x.unfold(1, 3, 2).sum(-1), x.as_strided((2, 2), (1, 1), 3) * 2"),
        "ignored_bias": program(
            "rows = torch.tensor([[1]] * 19 + [[torch.nan]])\n"
            "return torch.addmv(x, rows, torch.ones(1), beta=0).tanh()",
            "torch.randn(20, requires_grad=True)",
        ),
        "no_weights": program(
            "ones = torch.ones(1, 1, 2, 2)\n"
            "attend = torch.nn.functional.scaled_dot_product_attention\n"
            "return attend(ones * -torch.inf, ones, ones, is_causal=True)"
        ),
        "float8": program(
            "return (x * 300).to(torch.float8_e4m3fn), x.to(torch.float8_e5m2).half()"
        ),
        "whole_ends": program("return torch.linspace(100, 0.5, 8, dtype=torch.int8)"),
        "out": program("y = torch.empty(0)\ntorch.add(x, 1, out=y)\ny[0].zero_()\nreturn y"),
        "overlap": program(
            "x.add_(1)\nreturn x * y", "*torch.randn(9).unfold(0, 6, 3)", parameters="x, y"
        ),
        "buffer": program(
            "self.total += x.sum()\nself.last = x * 2\nreturn self.total * 2",
            later="[[torch.randn(3)], [torch.randn(2, 2).double()]]",
            start="self.register_buffer('total', torch.zeros(()))\nself.last = torch.zeros(1)",
        ),
        "stopped": program(
            "with torch.no_grad():\n    y = x * 3\nreturn x * y + x.detach().exp()",
            "torch.randn(5, requires_grad=True)",
        ),
        "nan_sum": program(
            "return x.scatter_add(0, torch.tensor([0]), torch.ones(1))",
            "torch.tensor([torch.nan, 1], requires_grad=True)",
        ),
        "widened_scan": program(
            "return torch.nn.functional.elu(torch.cumprod(x, 1, dtype=torch.float32))",
            "torch.tensor([[-0.293, -2.17, 0.57, -1.086]]).bfloat16().requires_grad_()",
        ),
        "on_data": program("return x[x > 0] * 2 if (x > 0).sum() > 2 else -x"),
        "nested": program("return {'a': [x + 1, None], 'n': x.shape[0]}"),
        "inference": program("with torch.inference_mode():\n    return (x @ x.T).softmax(0)"),
    }
    lines = check(programs, status=0)
    assert [name for name, line in lines.items() if line["decided"] < 0.95] == []
    assert lines["buffer"]["runs"] == 3


def test_a_nan_slope_counts_only_where_autograd_reaches_it(check):
    roots = "torch.tensor([-2.0, 4], requires_grad=True)"
    bodies = {
        "empty_result": "return (x[:1] ** 0.5).diff(), x * 2",
        "empty_view": "return x.sqrt()[2:], x * 2",
        "overwritten": "return (x**0.5).copy_(x * 2)",
        "zeroed": "return (x**0.5).zero_() + x",
        "unused": "(x**0.5).diff()\nreturn x * 2",
    }
    lines = check({name: program(body, roots) for name, body in bodies.items()}, status=0)
    assert [name for name, line in lines.items() if line["decided"] == 1] == ["unused"]


SPOILING = """
import torch

KEPT = torch.zeros(13, 3)

def backend(gm, example_inputs):
    def run(*args):
        x = next(arg for arg in args if type(arg) is torch.Tensor)
        first, *rest = gm(*args)
        way = x.shape[0] if x.dim() == 2 else 0
        if way == 2: first = first * 1.0001
        if way == 3: first = first.double()
        if way == 4: first = first.clone()
        if way == 5: x.add_(1)
        if way == 6: x.as_strided((1,), (1,), 0).add_(1)
        if way == 7: first = first.detach() + (x - x.detach()) * 2.001
        if way == 8: first = first.detach()
        if way == 9: raise RuntimeError("it broke")
        if way == 10: x.sub_(1)
        if way == 11: first = x.copy_(first).div_(2).mul_(2)
        if way == 12: first = first[:1].expand_as(first)
        if way == 13: first = torch.from_numpy(KEPT.copy_(first).numpy())
        if way == 14: first.register_hook(lambda gradient: (x.data.zero_(), gradient)[1])
        if way == 15:
            weight = next(arg for arg in args if isinstance(arg, torch.nn.Parameter))
            first = first + (weight - weight.detach()) * 0.01
        return (first, *rest)
    return run
"""


def test_each_part_of_an_answer_is_judged(check, tmp_path):
    (tmp_path / "spoiling.py").write_text(SPOILING)
    doubled = "return x * 2"
    wrong = {
        "value": (program(doubled, "torch.randn(2, 3)"), "result[0, 0] is"),
        "dtype": (program(doubled, "torch.randn(3, 3)"), "is f64[3, 3], but should be f32"),
        "view": (program("return x[1:]", "torch.randn(4, 3)"), "with nothing, but should with x"),
        "input": (program(doubled, "torch.randn(5, 3)"), "x is changed"),
        "stray": (program(doubled, "torch.randn(7, 3)[1:]"), "the memory around x is changed"),
        "gradient": (program(doubled, "torch.randn(7, 3, requires_grad=True)"), "x.grad[0, 0]"),
        "no_graph": (program(doubled, "torch.randn(8, 3, requires_grad=True)"), "requires_grad"),
        "error": (program(doubled, "torch.randn(9, 3)"), "it broke"),
        "lost_write": (program("x.add_(1)\nreturn x * 2", "torch.randn(10, 3)"), "x[0, 0] is"),
        "alias": (program(doubled, "torch.zeros(11, 3)"), "shares memory with x"),
        "repeats": (program(doubled, "torch.ones(12, 3)"), "shares memory with itself"),
        "later": (program(doubled, "torch.randn(3)", "[[torch.randn(2, 3)]]"), "call 1: result"),
        "reused": (program(doubled, "torch.randn(13, 3)", "[[torch.randn(13, 3)]]"), "of call 0"),
        "backward": (program(doubled, "torch.randn(14, 3, requires_grad=True)"), "x is changed"),
        "weight": (
            program(
                "return x * self.w",
                "torch.randn(15, 3, requires_grad=True)",
                start="self.w = torch.nn.Parameter(torch.randn(3))",
            ),
            "model.w.grad[0]",
        ),
        "nested": (program("return [[[[[[[[[[x * 2]]]]]]]]]]", "torch.randn(2, 3)"), "[0][0, 0]"),
        "private": (program("self._y = x * 2", "torch.randn(2, 3)"), "model._y[0, 0]"),
        "slots": (
            program("return Pair(x * 2)", "torch.randn(2, 3)")
            + "import dataclasses\n@dataclasses.dataclass(slots=True)\nclass Pair: y: object\n",
            "result.y[0, 0]",
        ),
        "recompiled": (
            program(
                "return x * len(text)",
                "torch.randn(3), ''",
                "[[torch.randn(3), 'a' * n] for n in range(9)] + [[torch.randn(2, 3), 'bb']]",
                parameters="x, text",
            ),
            "call 10: result",
        ),
    }
    programs = {name: text for name, (text, _) in wrong.items()}
    right = {
        "right": program(doubled, "torch.randn(3)"),
        "copied_windows": program("return (x * 2).unfold(0, 2, 1)", "torch.randn(4, 3)"),
    }
    lines = check(programs | right, "torch:spoiling.py", 1)
    assert [lines.pop(name)["verdict"] for name in right] == ["pass", "pass"]
    for name, line in lines.items():
        assert line["verdict"] == ("crash" if name == "error" else "mismatch"), name
        assert wrong[name][1] in line["message"]
        assert "blame" not in line
    assert lines["later"]["run"] == 1


def test_a_run_without_compiled_code_is_no_pass(check, tmp_path):
    (tmp_path / "declining.py").write_text(
        "import torch\n"
        "def backend(gm, example_inputs):\n"
        "    if example_inputs[0].dim() == 1:\n"
        "        return 1 + gm\n"
        "    raise torch._subclasses.fake_tensor.DataDependentOutputException(None)\n"
    )
    programs = {
        "declined": program("return x * 2"),
        "skipped": program("return torch.compiler.disable(lambda: x * 2)()"),
        "broken": program("return x * 2", "torch.randn(3)"),
    }
    lines = check(programs, "torch:declining.py")
    assert [x["verdict"] for x in lines.values()] == ["unsupported", "unsupported", "compile-error"]


def test_a_failure_in_eager_too_accuses_no_compiler(check):
    # The hook isn't part of what the program computes, so eager's gradient is wrong by our reading.
    hooked = program("return x * 2", "hooked()") + textwrap.dedent("""
        def hooked():
            x = torch.randn(3, requires_grad=True)
            x.register_hook(lambda gradient: gradient + 1)
            return x
    """)
    line = check({"hooked": hooked}, "torch:aot_eager", 1)["hooked"]
    assert (line["verdict"], line["blame"]) == ("mismatch", "eager")


def test_what_cannot_be_judged_is_named_and_never_passes(check):
    own_backward = """
        class Double(torch.autograd.Function):
            forward = staticmethod(lambda context, x: x * 2)
            backward = staticmethod(lambda context, gradient: gradient)
        return Double.apply(x)
    """
    expected = {
        "ops": (program("return torch.lgamma(x), torch.digamma(x)"), "unsupported", "aten.digamma"),
        "caught": (
            program("try:\n    x = torch.lgamma(x)\nexcept Exception:\n    pass\nreturn x + 1"),
            "unsupported",
            "aten.lgamma",
        ),
        "numpy": (program("return torch.tensor(x.numpy() * 2)"), "unsupported", "numpy"),
        "complex": (program("return x.to(torch.complex64).abs()"), "unsupported", "complex64"),
        "backward": (
            program(own_backward, "torch.randn(3, requires_grad=True)"),
            "unsupported",
            "of your own",
        ),
        "hook": (
            program("y = x * 2\ny.register_hook(torch.neg)\nreturn y", GRADED),
            "unsupported",
            "of your own",
        ),
        "linked": (
            program("return x * y", f"x := {GRADED}, x * 3", parameters="x, y"),
            "unsupported",
            "detach it",
        ),
        "wrapped": (
            program(
                "return x * y", "x := torch.ones(3), torch.from_numpy(x.numpy())", parameters="x, y"
            ),
            "unsupported",
            "storages that overlap",
        ),
        "past": (program("return x[::2].as_strided((2,), (1,))", GRADED), "unsupported", "past"),
        "statistics": (
            program(
                "one = torch.ones(1).expand(6)\n"
                "return torch.nn.functional.batch_norm(x, one * 0, one, training=True)"
            ),
            "invalid",
            "share memory",
        ),
        "lazy": (
            program("return self.f(x)", start="self.f = torch.nn.LazyLinear(2)"),
            "unsupported",
            "is lazy",
        ),
        "kept": (
            program(
                "self.h = (x * self.h).sin()\nreturn self.h", GRADED, f"[[{GRADED}]]", "self.h = 1"
            ),
            "unsupported",
            "detach model.h",
        ),
        "wraps": (
            program("return torch.arange(3, -9, -3, dtype=torch.uint8)"),
            "unsupported",
            "-6",
        ),
        "fraction": (
            program("return torch.addmm(x, x, x, alpha=0.5)", "torch.ones(1, 1).long()"),
            "invalid",
            "whole numbers",
        ),
        "random": (program("return torch.nn.functional.dropout(x)"), "undecided", ""),
        "overlap": (program("x[1:].addmm_(x[:3, :4], x)\nreturn x"), "invalid", "overlaps"),
        "expanded": (program("x[0].expand(2, 6)[1].add_(1)\nreturn x"), "invalid", "share memory"),
        "unwritten": (program("return torch.empty(6) + x"), "invalid", "nothing has written"),
        "nothing": (program("return 3"), "invalid", "nothing to judge"),
        "unseeded": (
            program("return x + 1", "torch.tensor([__import__('os').getpid()])"),
            "invalid",
            "differ from run to run",
        ),
    }
    lines = check({name: text for name, (text, _, _) in expected.items()})
    for name, (_, verdict, words) in expected.items():
        assert (name, lines[name]["verdict"]) == (name, verdict)
        assert words in lines[name]["message"]
    assert "aten.lgamma" in lines["ops"]["message"]


def test_an_error_in_the_file_gets_its_own_traceback(check):
    expected = {
        "raises": (program("return x @ x"), 'raises.py", line 10, in forward'),
        "syntax": ("def get_inputs(:\n", "SyntaxError"),
        "no_model": ("import torch\n", "defines no Model"),
        "exits": ("raise SystemExit(0)\n", "SystemExit"),
        "dies": ("import os\nos.abort()\n", "SIGABRT"),
        "bare": (program("return x").replace("[torch.randn(4, 6)]", "torch.ones(2)"), "a list"),
        "endless": (program("return x", later="iter(lambda: [torch.ones(1)], 0)"), "1000 calls"),
        "utf16": (program("return x").encode("utf-16"), "encoding"),
    }
    lines = check({name: text for name, (text, _) in expected.items()}, status=2)
    for name, (_, words) in expected.items():
        assert lines[name]["verdict"] == "invalid"
        assert words in lines[name]["message"], name
        assert "tgauge_torch" not in lines[name]["message"]


def test_a_file_is_read_as_python_reads_it(check, tmp_path):
    (tmp_path / "helper.py").write_text("def twice(x):\n    return x * 2\n")
    text = program("return x + len('é')")
    files = {
        "marked": text.encode("utf-8-sig").replace(b"\n", b"\r\n"),
        "latin": ("# coding: latin-1\n" + text).encode("latin-1"),
        "imports": "from helper import twice\n" + program("return twice(x)"),
    }
    assert {line["verdict"] for line in check(files, "torch:aot_eager").values()} == {"pass"}


def test_an_exported_program_is_read(tgauge, tmp_path):
    script = tmp_path / "export.py"
    script.write_text(
        "import torch\n"
        "layers = torch.nn.Linear(6, 4), torch.nn.BatchNorm1d(4), torch.nn.GELU()\n"
        "model = torch.nn.Sequential(*layers).eval()\n"
        "exported = torch.export.export(model, (torch.randn(3, 6),))\n"
        "torch.export.save(exported, 'model.pt2')\n"
    )
    assert run_script(script).returncode == 0
    tgauge("check", "model.pt2", "--target", "torch:aot_eager", status=0)


def test_a_stored_program_is_shown_without_being_run(tgauge, write, tmp_path):
    lines = ["open('ran', 'w')", *program("return x + 1").splitlines()]
    case = write("case.json", {"format": 2, "torch": lines})
    assert "open('ran', 'w')" in tgauge("show", case, status=0).stdout
    (line,) = tgauge("check", case, "--target", "loops", "--json", status=4).lines
    assert "choose inductor" in line["message"]
    assert not (tmp_path / "ran").exists()
    tgauge("check", case, "--target", "torch:eager", status=0)
    assert (tmp_path / "ran").exists()


def test_a_graph_is_exported_as_a_program(tgauge, tmp_path):
    tgauge(
        "gen",
        "--seed",
        3,
        "--ops",
        "Conv,Relu,Add,Softmax",
        "--dtypes",
        "f32",
        "-o",
        "case.json",
        status=0,
    )
    for _ in range(2):
        tgauge("export", "case.json", "--format", "torch", "-o", "model.py", status=0)
    tgauge("check", "model.py", "case.json", "--target", "torch:aot_eager", status=0)
    (tmp_path / "model.py").write_text("# mine now\n")
    tgauge("export", "case.json", "--format", "torch", "-o", "model.py", status=2)


def test_generated_programs_pass_eagerly(tgauge, tmp_path):
    flags = ("--seed", 1, "--runs", 300, "--save-cases", "all", "--json")
    summary = tgauge("fuzz", "--target", "torch:eager", "--out", "out", *flags).lines[-1]
    # PyTorch's median reads past the end of an expanded tensor.
    assert all("median" in x.name for x in tmp_path.glob("out/findings/*"))
    assert summary["verdicts"]["pass"] >= 298
    assert summary["decided"] > 0.9
    tgauge("gen", "--torch", "--seed", 1, "--index", 77, "-o", "again.json", status=0)
    assert read(tmp_path / "again.json")["torch"] == read(tmp_path / "all/000077.json")["torch"]


def test_a_campaign_finds_reduces_and_blames(tgauge, tmp_path, monkeypatch):
    monkeypatch.setenv("TGAUGE_FAULT", "offset-lost")
    campaign = ("fuzz", "--target", FAULTY, "--seed", 1, "--out", "out", "--json")
    finding = tgauge(*campaign, "--runs", 40, "--stop-on-finding", status=1).lines[0]
    assert (finding["blame"], finding["nodes"]) == ("faulty_backend.py", 1)
    script = (tmp_path / finding["case"]).with_name("repro.py")
    assert len(script.read_text().splitlines()) < 30
    assert "AssertionError" in run_script(script).stderr
    tgauge("check", finding["case"], "--target", FAULTY, status=1)
    tgauge("report", "out", status=None)
    assert "def forward" in next((tmp_path / "out").glob("*.html")).read_text()

    monkeypatch.delenv("TGAUGE_FAULT")
    assert run_script(script).returncode == 0
    assert [x["id"] for x in tgauge(*campaign, "--runs", 1).lines[-1]["fixed"]] == [finding["id"]]


def test_a_deep_module_is_cut_down_to_a_proof(tgauge, tmp_path, monkeypatch):
    monkeypatch.setenv("TGAUGE_FAULT", "correction-ignored")
    start = "self.layers = torch.nn.ModuleList(torch.nn.Linear(48, 48) for _ in range(8))"
    body = """
        for number, layer in enumerate(self.layers):
            x = layer(x).tanh() + x
            if number == 3:
                x = x / x.std(-1, correction=0, keepdim=True)
        return x
    """
    (tmp_path / "deep.py").write_text(program(body, "torch.randn(4, 48)", start=start))
    (line,) = tgauge(
        "reduce", "deep.py", "--target", FAULTY, "-o", "small.json", "--json", status=0
    ).lines
    assert (line["verdict"], line["evidence"], line["nodes_after"]) == ("mismatch", "proof", 1)
    assert read(tmp_path / "small.json")["ops"] == ["std"]


@pytest.mark.skipif(not REPORTED.exists(), reason="../shared is absent")
def test_reported_bugs_are_findings_on_inductor(tgauge):
    folders = sorted(REPORTED.iterdir())
    tgauge("check", *folders, "--target", "torch:eager", status=0)
    lines = tgauge("check", *folders, "--target", "inductor", "--json").lines
    for line in lines:
        assert line["verdict"] in (("mismatch",) if IS_KNOWN_RELEASE else ("mismatch", "pass"))
        assert "blame" not in line


@pytest.mark.skipif(not IS_KNOWN_RELEASE, reason="another release may have fixed the bug")
def test_blame_names_an_option_of_inductor(tgauge, tmp_path):
    (tmp_path / "ones.py").write_text(program("return x * torch.ones_like(x)", "torch.ones(1)"))
    line = tgauge("reduce", "ones.py", "--target", "inductor", "-o", "small.json", "--json").lines[
        -1
    ]
    assert line["blame"] == "inductor: joint_graph_constant_folding"


def test_packed_kernels_give_inductors_own_answers(tgauge):
    flags = ("--seed", 1, "--runs", 16, "--no-reduce", "--json")
    summary = tgauge("fuzz", "--target", "inductor", *flags).lines[-1]
    assert summary["verdicts"]["pass"] >= 14
    # A pack's failure would be run again alone, which counts as reducing.
    assert summary["findings"] or summary["time"]["reducing"] < 0.1


def test_meanings_agree_with_eager_on_pytorchs_own_samples(tmp_path):
    script = ROOT / "bench/aten.py"
    report = subprocess.run(
        [sys.executable, script, tmp_path / "aten", "1", "float32"], capture_output=True, text=True
    ).stdout.splitlines()
    assert [line for line in report if ".py: " in line] == []
    assert int(report[-1].split()[0]) > 220
