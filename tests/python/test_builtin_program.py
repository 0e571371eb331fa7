"""The built-in compiler is a program of its own."""

import shutil
import subprocess
import time

import psutil
import pytest
from program import PROGRAM, ROOT

BUILTIN = PROGRAM.with_name("tgauge-builtin")
CASE = ROOT / "tests/faults/sub-from-zero.json"


@pytest.fixture
def alone(tmp_path):
    """A copy of `tgauge` with nothing beside it."""
    return shutil.copy(PROGRAM, tmp_path)


def test_only_the_builtin_program_loads_llvm_and_isl():
    for library in ["libLLVM", "libisl"]:
        assert library in subprocess.check_output(["ldd", BUILTIN], text=True)
        assert library not in subprocess.check_output(["ldd", PROGRAM], text=True)


def test_without_it_only_what_needs_it_is_refused(alone):
    def run(*words):
        return subprocess.run([alone, *words], env={}, capture_output=True, text=True)

    assert run("show", CASE).returncode == 0
    assert run("eval", CASE).returncode == 0
    for words in [("check", CASE, "--target=cpu"), ("show", CASE, "--stage=loops")]:
        refused = run(*words)
        assert refused.returncode == 2
        assert "tgauge-builtin" in refused.stderr


def test_a_campaign_keeps_the_build_that_it_started_with(alone, tmp_path):
    copy = tmp_path / BUILTIN.name
    shutil.copy(BUILTIN, copy)
    words = ["fuzz", "--target=loops", "--seed=1", "--time=10m", "--save-cases=cases"]
    with subprocess.Popen([alone, *words], cwd=tmp_path, stdout=subprocess.DEVNULL) as campaign:

        def await_cases(count):
            while campaign.poll() is None and len(list(tmp_path.glob("cases/*"))) < count:
                time.sleep(0.01)

        await_cases(1)
        copy.unlink()
        [worker] = psutil.Process(campaign.pid).children()
        worker.kill()
        await_cases(len(list(tmp_path.glob("cases/*"))) + 20)
        is_running = campaign.poll() is None
        campaign.terminate()
    assert is_running
