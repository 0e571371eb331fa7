"""The wheel in dist/, in a fresh environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
(WHEEL,) = ROOT.glob("dist/*.whl")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    packages = [f"{WHEEL}[onnxruntime,cuda,cluster]", "pytest"]
    subprocess.run([folder / "env/bin/pip", "install", "--quiet", *packages], check=True)
    shutil.copytree(ROOT / "examples", folder / "examples")

    def run_there(program, *words, status=0):
        command = [folder / "env/bin" / program, *map(str, words)]
        variables = {"PATH": os.defpath, "HOME": str(folder)}
        result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    return run_there


def summary(output):
    return json.loads(output.splitlines()[-1])


def test_it_is_portable_and_has_a_notice_for_each_library():
    assert WHEEL.name.endswith("-cp311-abi3-manylinux_2_28_x86_64.whl")
    names = zipfile.ZipFile(WHEEL).namelist()
    notices = " ".join(x for x in names if "licenses/third-party/" in x).lower()
    packages = {"bz2": "bzip2", "crypto": "openssl", "sqlite3": "sqlite"}
    libraries = [Path(x).name[3:].split("-")[0].lower() for x in names if ".libs/lib" in x]
    assert "mpfr" in libraries
    assert [x for x in [*libraries, "llvm", "nanobind"] if packages.get(x, x) not in notices] == []


@pytest.mark.parametrize("target", ["cpu", "cuda-sim"])
def test_the_built_in_compiler_runs(run, target):
    output = run("tgauge", "fuzz", "--target", target, "--seed=1", "--runs=100", "--json")
    assert summary(output)["verdicts"]["pass"] > 80


def test_it_finds_the_environments_compiler_without_activation(run):
    flags = "--target=onnxruntime", "--seed=1", "--runs=20", "--ops=Add,Mul", "--dtypes=f32"
    assert summary(run("tgauge", "fuzz", *flags, "--json"))["verdicts"]["pass"] == 20
    assert (
        summary(run("tgauge-cluster", *flags, "--shards=2", "--out=out", "--json"))["cases"] == 20
    )


def test_python_and_the_plugin(run, tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import numpy as np, tgauge, tgauge_cases as tg\n"
        "x, case = np.arange(6, dtype='f4'), tg.Case()\n"
        "case.output(y=tg.exp(case.input('x', x)))\n"
        "def test_right():\n"
        "    tgauge.assert_legal(np.exp(x), case)\n"
        "    assert tgauge.check(case, 'onnxruntime').verdict == 'pass'\n"
        "def test_wrong(): tgauge.assert_legal(np.exp(x) * np.float32(1.0001), case)\n"
    )
    output = run("pytest", tmp_path, status=1)
    assert "1 failed, 1 passed" in output
    assert "saved by tgauge" in output


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_the_judge(run):
    flags = "--rules=examples/contest/rules.json", "--target=cpu", "--seed=1", "--out=results"
    assert "6 of 11 cases admitted" in run(
        "tgauge", "judge", "examples/contest/submissions", *flags, status=1
    )
