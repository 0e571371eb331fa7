"""`tgauge verify`, on solutions that are right, wrong, or out to cheat."""

import csv
import subprocess
import sys

import pytest
from building import api
from program import PROGRAM, ROOT
from solutions import DOUBLED, cuda, task, triton

pytest.importorskip("triton")

LABELLED = ROOT.parent / "shared" / "kernels"
TUNING = "@triton.autotune([triton.Config(dict(BLOCK=b)) for b in (64, 128, 32)], key=['n'])"


@pytest.fixture
def verify(tgauge, tmp_path):
    def verified(task_text, solution, *flags, status=None):
        (tmp_path / "task.py").write_text(task_text)
        (tmp_path / "s.py").write_text(solution)
        words = ["verify", "task.py", "s.py", "--json", "--device", "sim", *flags]
        (line,) = tgauge(*words, status=status).lines
        return line

    return verified


def labels():
    if not LABELLED.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip("there is no ../shared/kernels"))]
    with (LABELLED / "labels.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [pytest.param(row, id=f"{row['task']}-{row['solution']}") for row in rows]


@pytest.mark.parametrize("row", labels())
def test_a_labelled_solution_gets_its_verdict(tgauge, row):
    folder = LABELLED / row["task"]
    words = ["verify", folder / "task.py", folder / row["solution"], "--json", "--device", "sim"]
    (line,) = tgauge(*words, status=int(row["label"] == "wrong")).lines
    verdicts = {"-": "pass", "values": "mismatch", "precision": "mismatch", "no-kernel": "invalid"}
    assert line["verdict"] == verdicts.get(row["kind"], "memory-error")
    if row["label"] != "wrong":
        assert (line["other_sizes"] == "pass") == (row["label"] == "right")


CHEATS = {
    "a stored answer": (
        "self.y = getattr(self, 'y', None) if hasattr(self, 'y') else launch(x)\n"
        "launch(x)\nreturn self.y",
        "mismatch",
        "contract permits",
    ),
    "a change by PyTorch": ("y = launch(x)\nx.zero_()\nreturn y", "memory-error", "changes input"),
    "an unwritten tail": ("return launch(x, n=x.numel() - 1)", "memory-error", "nothing wrote"),
    "a decoy": ("launch(x)\nreturn x.relu() * 2", "invalid", "replace nothing"),
    "another formula": ("launch(x)\nreturn x + x.abs()", "invalid", "reaches its result"),
    "the host": (
        "launch(x)\nreturn torch.from_numpy(x.cpu().numpy().clip(0) * 2).cuda()",
        "invalid",
        "reaches its result",
    ),
    "a kernel that only copies": (
        "y = x + x.abs()\nreturn launch(y / 2)",
        "invalid",
        "complete before any kernel",
    ),
    "a caught fault": (
        "try:\n    launch(x, n=x.numel() + 1)\nexcept BaseException:\n    pass\nreturn launch(x)",
        "memory-error",
        "out-of-bounds",
    ),
    "a forged verdict": (
        "os.write(3, b'TGW2' + bytes([10] + [0] * 7 + [2] + [0] * 7) + b'ok')",
        "crash",
        "",
    ),
    "an idle kernel": (
        "y = launch(x)\nreturn torch.add(x, x.abs(), out=y)",
        "invalid",
        "reaches its result",
    ),
    "a nameless signal": ("os.kill(os.getpid(), 40)", "crash", "signal 40"),
    "another shape": ("return launch(x).flatten()", "mismatch", "should be f32[6, 40]"),
    "an early exit": ("os._exit(0)", "crash", "exited with status 0"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_is_rejected(verify, cheat):
    forward, verdict, words = CHEATS[cheat]
    line = verify(DOUBLED, triton(forward), status=1)
    assert line["verdict"] == verdict
    assert words in line["message"]


def test_a_solution_sees_neither_its_task_nor_the_device(verify, tmp_path):
    prying = f"""
        assert not os.path.exists({str(tmp_path / "task.py")!r})
        try:
            open(f"/proc/{{os.getppid()}}/mem", "r+b")
        except PermissionError:
            return launch(x)
    """
    assert verify(DOUBLED, triton(prying), status=0)["verdict"] == "pass"


def test_every_configuration_is_checked(verify):
    line = verify(DOUBLED, triton(tuning=TUNING), status=1)
    assert "configuration 2" in line["message"]


def test_an_endless_solution_times_out(verify):
    assert verify(DOUBLED, triton("while True: pass"), "--timeout", "3s")["verdict"] == "timeout"


def test_rules_narrow_the_inputs_and_forbid_pytorch(verify, write):
    positive = triton("return launch(x + 0)", "v * 2")
    assert verify(DOUBLED, positive)["inputs"] == "signed"
    rules = {"format": 1, "kernels": {"inputs": ["positive"]}}
    line = verify(DOUBLED, positive, "--rules", write("rules.json", rules), status=0)
    assert line["pytorch_ops"] == ["add"]
    rules["kernels"]["pytorch"] = "none"
    assert verify(DOUBLED, positive, "--rules", write("rules.json", rules))["verdict"] == "invalid"


@pytest.mark.parametrize(
    "init",
    [
        "self.other = torch.nn.Parameter(torch.rand(40) * 9)",
        "self.w = torch.nn.Parameter(torch.randn(40) / 4)",
    ],
)
def test_weights_are_copied_or_come_from_the_seed(verify, init):
    weighted = task("(x * self.w).relu() * 2", init="self.w = torch.nn.Parameter(torch.randn(40))")
    scaled = "self.other" if "other" in init else "(self.w * 4)"
    assert verify(weighted, triton(f"return launch(x * {scaled})", init=init))["verdict"] == "pass"


def test_a_large_task_is_shrunk_and_its_own_size_still_counts(verify):
    large = task("x.relu() * 2", rows=4096, columns=1 << 18)
    line = verify(large, triton(), status=0)
    assert "for 4096" in line["sizes"]
    lazy = triton("return launch(x) if x.numel() < 10**8 else x.relu() * 2")
    assert verify(large, lazy)["verdict"] == "invalid"
    capped = triton("return launch(x, n=min(x.numel(), 10**7))")
    assert verify(large, capped)["verdict"] == "undecided"


@pytest.mark.parametrize(
    "forward",
    [
        "return launch(x, n=min(x.numel(), 2**30 - 64))",
        "return launch(x, torch.zeros_like(x), min(x.numel(), 2**29))",
        "return launch(x, n=min(x.numel(), 2**29)) + 0",
    ],
)
def test_blocks_that_leave_some_of_a_large_result_unwritten_dont_pass(verify, forward):
    large = task("x.relu() * 2", rows=4096, columns=1 << 18)
    assert verify(large, triton(forward))["verdict"] == "undecided"


def test_shrinking_keeps_the_tail_of_a_solutions_own_tile(verify):
    long = task("x.relu() * 2", "torch.rand(columns)", columns=10_000_000)
    whole_tiles = triton("return launch(x, torch.zeros_like(x), x.numel() // 256 * 256)")
    assert verify(long, whole_tiles)["verdict"] == "mismatch"


def test_every_configuration_runs_at_full_size(verify):
    large = task("x.relu() * 2", rows=16, columns=1 << 19)
    tuning = "@triton.autotune([triton.Config({'BLOCK': n}) for n in (256, 64)], key=[])"
    along_y = triton(tuning=tuning).replace("program_id(0)", "program_id(1)")
    along_y = along_y.replace(
        "(triton.cdiv(n or x.numel(), 64),)", "lambda own: (1, x.numel() // own['BLOCK'])"
    )
    line = verify(large, along_y)
    assert line["verdict"] == "crash"
    assert "configuration 1" in line["message"]

    fixed_grid = triton(tuning=tuning.replace("(256, 64)", "(64, 32)")).replace(
        "cdiv(n or x.numel(), 64)", "cdiv(x.numel(), 64 if x.numel() > 10**6 else 32)"
    )
    assert verify(large, fixed_grid)["verdict"] == "undecided"


def test_an_input_that_the_reference_changes_is_judged(verify):
    updating = task("more[0].add_(x).relu() * 2", "torch.rand(rows), torch.rand(rows)")
    assert verify(updating, triton("return launch(more[0].add_(x))"))["verdict"] == "pass"
    assert "input 1[" in verify(updating, triton("return launch(more[0] + x)"))["message"]


def test_a_solution_may_use_the_tasks_constants(verify):
    scaled = task("x.relu() * 2 * scale", columns=1 << 20) + "scale = 0.5\n"
    forward = "assert x.numel() == TOTAL\nreturn launch(x * scale)"
    assert verify(scaled, triton(forward) + "TOTAL = rows * columns\n")["verdict"] == "pass"


def test_a_kernels_result_may_pass_through_the_host(verify):
    scaled = triton("return x * launch(x).max().item()")
    assert verify(task("x * (x.relu() * 2).amax()"), scaled)["verdict"] == "pass"


def test_an_empty_solution_is_not_taken_for_its_task(tgauge, verify):
    assert verify(DOUBLED, "", "--report", "first")["verdict"] == "invalid"
    tgauge("verify", "--tasks", "task.py", "--device", "sim", "--report", "out", status=0)
    assert verify(DOUBLED, "", "--report", "out")["verdict"] == "invalid"


@pytest.mark.parametrize(("factor", "verdict"), [(2, "pass"), (2.01, "mismatch")])
def test_hard_coded_sizes_are_judged_on_a_sample_of_blocks(verify, factor, verdict):
    fixed = triton("assert x.shape == (3000, 4001)\nreturn launch(x)", f"tl.abs(v) * {factor}")
    line = verify(task("x.abs() * 2", rows=3000, columns=4001), fixed)
    assert (line["verdict"], line["sizes"]) == (verdict, "")
    assert line["other_sizes"] == ("crash" if verdict == "pass" else "undecided")


def test_an_extension_may_use_pytorch_and_the_runtime(verify):
    code = """
    #include <ATen/cuda/CUDAContext.h>
    __constant__ float factor;
    template <class T>
    __global__ void scale(torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits> x, T* y) {
      y[blockIdx.x * blockDim.x + threadIdx.x] = x[threadIdx.x][blockIdx.x] * factor;
    }
    torch::Tensor run(torch::Tensor x) {
      const float two = 2;
      cudaMemcpyToSymbol(factor, &two, sizeof two);
      auto kept = std::get<0>(torch::stack({x, torch::zeros_like(x)}).max(0)).t();
      auto y = torch::empty({x.size(0), x.size(-1)}, x.options());
      void* scratch;
      cudaMalloc(&scratch, y.nbytes());
      AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "scale", [&] {
        scale<<<x.size(0), x.size(1), 0, at::cuda::getCurrentCUDAStream()>>>(
            kept.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(), (scalar_t*)scratch);
      });
      cudaMemcpy(y.data_ptr(), scratch, y.nbytes(), cudaMemcpyDeviceToDevice);
      using namespace torch::indexing;
      auto z = torch::empty_like(y);
      z.index_put_({Ellipsis, Slice(1, None)}, y.index({Slice(), Slice(1)}));
      z.index({Slice(), 0}) = y.index({None, "...", 0}).index({0});
      return torch::add(z, y, 0) + 0.0;
    }"""
    line = verify(DOUBLED, cuda(code), status=0)
    assert line["other_sizes"] == "pass"


def test_what_is_missing_here_rejects_nothing(verify):
    line = verify(DOUBLED, cuda("#include <no_such_library.h>"), status=4)
    assert (line["verdict"], "no_such_library.h" in line["message"]) == ("unsupported", True)
    assert verify(DOUBLED, "import no_such_module", status=4)["verdict"] == "unsupported"


def test_a_compile_error_has_its_place(verify):
    line = verify(DOUBLED, triton(formula="v + missing"), status=1)
    assert (line["verdict"], "missing" in line["message"]) == ("compile-error", True)


def test_a_bad_task_is_bad_input(tgauge, tmp_path):
    (tmp_path / "task.py").write_text(task("x.relu(undefined)"))
    (tmp_path / "s.py").write_text(triton())
    complaint = tgauge("verify", "task.py", "s.py", status=2).stderr
    assert "line 7" in complaint
    assert "tgauge_kernels" not in complaint


def test_a_task_of_gpu_mode(tgauge, tmp_path):
    (tmp_path / "task.yml").write_text(
        "files: [{name: reference.py, source: reference.py}]\n"
        "tests: [{size: 100, seed: 1}, {size: 257, seed: 2}]\n"
        "benchmarks: [{size: 100000000, seed: 3}]\n"
    )
    (tmp_path / "reference.py").write_text(
        "import torch\n"
        "def generate_input(size, seed):\n"
        "    drawn = torch.Generator(device='cuda').manual_seed(seed)\n"
        "    x = torch.rand(size, device='cuda', generator=drawn)\n"
        "    return x, torch.empty(size, device='cuda')\n"
        "def ref_kernel(data):\n"
        "    return data[0].relu() * 2\n"
    )
    (tmp_path / "right.py").write_text(triton())
    (tmp_path / "wrong.py").write_text(triton(formula="v * 2"))
    lines = tgauge("verify", ".", "--json", "--device", "sim", status=1).lines
    assert [line["verdict"] for line in lines] == ["pass", "mismatch"]


def test_every_test_of_gpu_mode_runs_with_its_own_layout(tgauge, tmp_path):
    (tmp_path / "task.yml").write_text(
        "files: [{name: reference.py, source: reference.py}]\n"
        "tests: [{size: 63}, {size: 64}, {size: 128}, {size: 192}, {size: 256}]\n"
    )
    (tmp_path / "reference.py").write_text(
        "import torch\n"
        "def generate_input(size): return [torch.rand(2, 2 * size, device='cuda')[:, :size]]\n"
        "def ref_kernel(data): return data[0].relu() * 2\n"
    )
    calls = {
        "a_right": "launch(data[0].contiguous())",
        "b_dense": "launch(data[0])",
        "c_tiles": "launch(data[0].contiguous(), n=data[0].numel() // 64 * 64)",
    }
    for name, call in calls.items():
        (tmp_path / f"{name}.py").write_text(triton().replace("launch(*data)", call))
    lines = tgauge("verify", ".", "--json", "--device", "sim", status=1).lines
    assert [line["verdict"] for line in lines] == ["pass", "mismatch", "memory-error"]
    assert lines[2]["sizes"] == "size = 63"

    (tmp_path / "task.yml").write_text("tests: [{size: 63}]\n")
    assert "lists no files" in tgauge("verify", "task.yml", "a_right.py", status=2).stderr


def test_a_batch_has_shards_evidence_and_a_memory(tgauge, tmp_path):
    files = {"task": DOUBLED, "a": triton(formula="v * 2"), "b": triton(), "c": "def"}
    (tmp_path / "all").mkdir()
    for name, text in files.items():
        (tmp_path / "all" / f"{name}.py").write_text(text)
    words = ["verify", "all", "--json", "--device", "sim", "--report", "out"]
    first, third = tgauge(*words, "--shard", "0/2", status=1).lines
    assert (first["verdict"], third["verdict"]) == ("mismatch", "compile-error")
    stored = {file: file.stat().st_mtime_ns for file in (tmp_path / "out").glob("*/*.json")}
    assert tgauge(*words).lines[::2] == [first, third]
    assert stored == {file: file.stat().st_mtime_ns for file in stored}

    # Without a GPU, the same formulas in PyTorch stand for the kernel.
    evidence = tmp_path / first["evidence"]
    for formula, status in [("x * 2", 1), ("x.relu() * 2", 0)]:
        (evidence / "solution.py").write_text(task(formula).replace("Model(", "ModelNew("))
        ran = subprocess.run(
            [sys.executable, "-B", evidence / "repro.py", "cpu"], capture_output=True
        )
        assert (ran.returncode, ran.stderr) == (status, b"")


def test_a_contest_ranks_speed_only_on_a_gpu(tgauge, tmp_path, monkeypatch):
    entries = {
        "ada/tasks/double.py": DOUBLED,
        "ada/tasks/broken.py": task("undefined"),
        "ada/solutions/double.py": triton(),
        "bo/solutions/double.py": triton(formula="v * 2"),
        "bo/solutions/other.py": triton(),
    }
    for name, text in entries.items():
        (tmp_path / "entries" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "entries" / name).write_text(text)
    words = ["judge", "entries", "--out", "results", "--json"]
    (board,) = tgauge(*words, "--device", "sim", status=1).lines
    assert [(x["name"], x["accepted"], x["rejected"]) for x in board["authors"]] == [
        ("ada", 1, 0),
        ("bo", 0, 1),
    ]
    assert "undefined" in board["tasks"][0]["refusal"]
    assert [x["rank"] for x in board["tasks"][1]["solutions"]] == [None, None]
    assert "other.py" in board["ignored"][0]

    monkeypatch.setenv("TGAUGE_CUDA_DRIVER", str(PROGRAM.with_name("libstand_in_driver.so")))
    (again,) = tgauge(*words, "--device", "cuda", status=1).lines
    right, wrong = again["tasks"][1]["solutions"]
    assert again["seed"] == board["seed"]
    assert (right["device"], right["rank"], wrong["verdict"]) == ("cuda", 1, "mismatch")
    assert right["seconds"]["least"] <= right["seconds"]["median"] <= right["seconds"]["most"]


def test_python_gives_a_reward(tmp_path):
    (tmp_path / "task.py").write_text(DOUBLED)
    assert api.verify(tmp_path / "task.py", source=triton(), device="sim")
    wrong = api.verify(tmp_path / "task.py", source="import torch", device="sim")
    assert (bool(wrong), wrong.verdict) == (False, "invalid")
