"""The GPU targets from outside: the simulator, the assembler and a stand-in for the driver."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from cases import case, node, step, tensor
from program import PROGRAM, ROOT, read

TOOLKITS = [Path("/usr/local/cuda"), ROOT / ".venv" / "cuda"]
PTXAS = next((path for kit in TOOLKITS if (path := kit / "bin" / "ptxas").exists()), None)
CASES = int(os.environ.get("TGAUGE_TEST_CASES", 30))

MATRIX = tensor("x", list(range(48)), shape=[6, 8])
BIASED = case([MATRIX], [node("Add", ["x", "c"], "y")], constants=[tensor("c", list(range(8)))])
TILED = BIASED | {"schedule": {"steps": [step("tma", "y", "i0", value="x")]}}


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setenv("TGAUGE_CUDA_DRIVER", str(PROGRAM.parent / "libstand_in_driver.so"))
    return monkeypatch


def reasons(tgauge, path, *flags):
    [line] = tgauge("check", path, *flags, "--json", status=0).lines
    return [made["reason"] for made in line["steps"]]


@pytest.mark.parametrize("target", ["cuda-sim", "cuda-sim:sm_80,seed=5", "cuda"])
def test_a_campaign_ends_clean(tgauge, stand_in, target):
    [summary] = tgauge(
        "fuzz", "--target", target, "--seed=1", "--runs=100", "--json", status=0
    ).lines
    assert summary["verdicts"]["pass"] > 95
    assert summary["parts"]["gpu: uses shared memory"]["applied"] > 0


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_the_assembler_takes_the_kernels(tgauge, tmp_path, architecture):
    target = f"--target=cuda-sim:{architecture}"
    tgauge("fuzz", target, "--seed=1", "--runs", CASES, "--save-cases=all", status=0)
    paths = sorted((tmp_path / "all").glob("*.json"))
    assert len(paths) == CASES
    for path in paths:
        tgauge("export", path, "--format=ptx", "--arch", architecture, "-o", "k.ptx", status=0)
        command = [PTXAS, "-arch", architecture, "-o", "k.cubin", "k.ptx"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, f"{path.name}: {result.stderr}"


def test_export_writes_the_kernels_and_their_plan(tgauge, write, tmp_path):
    tgauge("export", write("c.json", TILED), "--format", "ptx", "-o", "k.ptx", status=0)
    plan = read(tmp_path / "k.ptx.json")
    names = {buffer["id"]: buffer["name"] for buffer in plan["buffers"]}
    *uploads, launch, download = plan["commands"]
    assert {names[upload["buffer"]] for upload in uploads} == {"x", "c"}
    assert f".entry {launch['kernel']}(" in (tmp_path / "k.ptx").read_text()
    assert [names[buffer] for buffer in launch["buffers"]] == ["c", "y"]
    [tile] = launch["maps"]
    assert (names[tile["buffer"]], tile["dims"], tile["strides"]) == ("x", [8, 6], [32])
    assert (launch["after"], download["after"], download["shape"]) == ([1], [2], [6, 8])


def test_a_tile_falls_back_to_plain_loads_and_says_why(tgauge, write):
    assert reasons(tgauge, write("c.json", TILED), "--target=cuda-sim") == [""]
    assert "needs sm_90" in reasons(tgauge, "c.json", "--target=cuda-sim:sm_80")[0]
    assert reasons(tgauge, "c.json", "--target=cpu") == ["it is for a GPU"]
    ragged = case([tensor("x", list(range(42)), shape=[6, 7])], [node("Neg", ["x"], "y")])
    write("c.json", ragged | {"schedule": TILED["schedule"]})
    assert "multiple of 16 bytes, not 28" in reasons(tgauge, "c.json", "--target=cuda-sim")[0]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (step("blocks", "y", "r0"), "holds more than the next loop"),
        (step("threads", "y", sizes=[48]), "whole warps"),
        (step("threads", "y", sizes=[2048]), "at most 1024"),
        (step("shuffle", "y", "r0"), "threads would race"),
        (step("atomic", "y", "r0"), "no update that may come in any order"),
        (step("mma", "y"), "products of halves"),
        (step("tma", "y", "i0", value="x", sizes=[9]), "at most 8 stages"),
        (step("tma", "y", "i0", value="x", sizes=[1, 48]), "widest swizzle"),
        (step("stream", "y", sizes=[5]), "streams 1 to 4"),
        (step("vectorise", "y", "i0"), "for the CPU"),
    ],
    ids=str,
)
def test_an_illegal_step_is_refused(tgauge, write, bad, words):
    total = case([MATRIX], [node("ReduceSum", ["x"], "y", axes=[1])], schedule={"steps": [bad]})
    assert (
        words
        in reasons(tgauge, write("c.json", total), "--target=cuda-sim", "--contract=strict")[0]
    )


@pytest.mark.parametrize(("op", "verdict"), [("Concat", "pass"), ("Max", "unsupported")])
def test_no_kernel_has_too_many_parameters(tgauge, write, op, verdict):
    inputs = [tensor(f"x{i}", [i]) for i in range(600)]
    attrs = {"axis": 0} if op == "Concat" else {}
    path = write("c.json", case(inputs, [node(op, [x["name"] for x in inputs], "y", **attrs)]))
    assert tgauge("check", path, "--target=cuda-sim", "--json").lines[0]["verdict"] == verdict
    assert "_param_512" not in tgauge("show", path, "--stage=ptx").stdout


def test_a_tight_contract_gets_wider_functions_or_none(tgauge, write):
    def exponential(dtype):
        return write("c.json", case([tensor("x", [0.3, 7], dtype)], [node("Exp", ["x"], "y")]))

    flags = ("--target=cuda-sim", "--contract=strict", "--json")
    tgauge("check", exponential("f32"), *flags, status=0)
    assert "exp(f64(" in tgauge("show", "c.json", "--stage=gpu", "--contract=strict").stdout
    [line] = tgauge("check", exponential("f64"), *flags).lines
    assert line["verdict"] == "unsupported"


def test_the_assembler_may_not_fuse_what_the_contract_keeps_apart(tgauge, write):
    nodes = [node("Mul", ["x", "x"], "p"), node("Add", ["p", "x"], "y")]
    path = write("c.json", case([MATRIX], nodes, schedule={"steps": [step("inline", "p")]}))
    ptx = tgauge("show", path, "--stage=ptx", "--contract=strict", status=0).stdout
    assert set(re.findall(r"\b(?:add|mul|fma)\S*f32", ptx)) == {"mul.rn.f32", "add.rn.f32"}


def test_the_simulator_names_the_kernel_the_thread_and_the_line(tgauge, write):
    faulty = ("--target=cuda-sim", "--fault=missing-tail-guard", "--json")
    [line] = tgauge("check", write("c.json", BIASED), *faulty, status=1).lines
    assert line["verdict"] == "memory-error"
    assert "kernel0" in line["message"]
    assert "thread" in line["message"]
    ptx = tgauge("show", "c.json", "--stage=ptx", "--fault=missing-tail-guard").stdout.splitlines()
    assert "ld.global" in ptx[int(re.search(r"line (\d+)", line["message"])[1]) - 1]


@pytest.mark.parametrize("missing", ["driver", "device"])
def test_without_a_gpu_cuda_points_to_the_simulator(tgauge, write, stand_in, missing):
    if missing == "driver":
        stand_in.setenv("TGAUGE_CUDA_DRIVER", "./absent.so")
    stand_in.setenv("STAND_IN_ARCHITECTURE", "0")
    for command in [("check", write("c.json", BIASED)), ("fuzz", "--runs=1")]:
        error = tgauge(*command, "--target=cuda", status=2).stderr
        assert "there is no GPU" in error
        assert "--target cuda-sim" in error


def test_cuda_compiles_for_the_gpu_that_it_finds(tgauge, write, stand_in):
    assert reasons(tgauge, write("c.json", TILED), "--target=cuda") == [""]
    stand_in.setenv("STAND_IN_ARCHITECTURE", "86")
    assert "needs sm_90" in reasons(tgauge, "c.json", "--target=cuda")[0]
    assert "sm_86" in tgauge("check", "c.json", "--target=cuda:sm_90", status=2).stderr


def test_cuda_recovers_from_a_sticky_error(tgauge, write, stand_in):
    paths = write("bad.json", BIASED), write("good.json", case([MATRIX], [node("Neg", ["x"], "y")]))
    lines = tgauge("check", *paths, "--target=cuda", "--fault=dropped-capture", "--json").lines
    assert [line["verdict"] for line in lines] == ["memory-error", "pass"]
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in lines[0]["message"]


@pytest.mark.parametrize(
    "call",
    [
        "cuModuleLoadDataEx",
        "cuModuleGetFunction",
        "cuMemAlloc_v2",
        "cuMemsetD8_v2",
        "cuTensorMapEncodeTiled",
        "cuStreamCreate",
        "cuMemcpyHtoDAsync_v2",
        "cuEventCreate",
        "cuEventRecord",
        "cuStreamWaitEvent",
        "cuLaunchKernel",
        "cuMemcpyDtoHAsync_v2",
        "cuCtxSynchronize",
    ],
)
def test_every_call_to_the_driver_is_checked(tgauge, write, stand_in, call):
    stand_in.setenv("STAND_IN_FAIL", call)
    [line] = tgauge("check", write("c.json", TILED), "--target=cuda", "--json").lines
    assert line["verdict"] != "pass"
    assert "CUDA_ERROR" in line["message"]


def test_missing_libdevice_says_how_to_get_it(tgauge, write, monkeypatch, tmp_path):
    monkeypatch.setenv("TGAUGE_CUDA", str(tmp_path))
    error = tgauge("check", write("c.json", BIASED), "--target=cuda-sim", status=2).stderr
    assert "CUDA Toolkit" in error


@pytest.mark.parametrize(
    "target", ["cuda-sim:sm_75", "cuda-sim:seed=x", "cuda:seed=1", "cuda-sim:"]
)
def test_an_unknown_option_is_refused(tgauge, write, target):
    assert (
        "tgauge: " in tgauge("check", write("c.json", BIASED), "--target", target, status=2).stderr
    )
