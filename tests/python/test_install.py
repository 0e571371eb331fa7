"""What `cmake --install` and CPack give, used from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from program import PROGRAM, ROOT, SANITIZED

BUILD = PROGRAM.parent
pytestmark = pytest.mark.skipif(SANITIZED, reason="only a release build is installed")


def call(*words, cwd=None, status=0, env=None):
    result = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == status, result.stdout[-2000:] + result.stderr[-2000:]
    return result


def last_line(result):
    return json.loads(result.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved once it is installed, so that nothing can rely on where it was."""
    folder = tmp_path_factory.mktemp("install")
    assert call("cmake", "--install", BUILD, "--prefix", folder / "first").stderr == ""
    return (folder / "first").rename(folder / "the prefix")


@pytest.fixture(scope="module")
def toygauge(prefix, tmp_path_factory):
    """The installed example, built by the system's g++ against the installed package."""
    project = tmp_path_factory.mktemp("example") / "toy"
    shutil.copytree(prefix / "share/doc/tensorgauge/examples/own_target", project)
    # A compiler's own headers may well have the names of ours.
    (project / "ir/graph").mkdir(parents=True)
    (project / "ir/graph/graph.h").write_text("#error this is the compiler's own header\n")
    call(
        *["cmake", "-G", "Ninja", "-S", project, "-B", project / "build"],
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_CXX_COMPILER=g++",
        f"-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror -I{project}",
    )
    call("cmake", "--build", project / "build", "--parallel", 1)
    return project / "build/toygauge"


@pytest.fixture
def difference(write):
    tensor = {"dtype": "f32", "shape": [2]}
    inputs = [{"name": "a", "values": [1, 2], **tensor}, {"name": "b", "values": [4, 8], **tensor}]
    nodes = [{"op": "Sub", "in": ["a", "b"], "out": ["y"]}]
    return write("sub.json", {"format": 1, "inputs": inputs, "nodes": nodes, "outputs": ["y"]})


def test_no_installed_file_names_the_checkout(prefix):
    files = [path for path in prefix.rglob("*") if path.is_file()]
    assert prefix / "bin/tgauge" in files
    assert [path for path in files if bytes(ROOT) + b"/" in path.read_bytes()] == []


def test_only_a_program_in_the_build_folder_uses_the_checkouts_python(prefix, difference, adapter):
    target = adapter("import sys\ndef run(model, inputs): raise NotImplementedError(sys.prefix)\n")
    stand_in = difference.parent / "python3"
    stand_in.write_text("#!/bin/sh\necho the python3 on the path\nexit 1\n")
    stand_in.chmod(0o755)
    where = {"cwd": difference.parent, "env": {"PATH": str(difference.parent)}}
    words = ["check", difference, "--target", target]
    assert str(ROOT / ".venv") in call(PROGRAM, *words, status=4, **where).stdout
    assert "python3 on the path" in call(prefix / "bin/tgauge", *words, status=2, **where).stderr


def test_the_installed_program_runs_a_python_target(prefix, difference, adapter):
    target = adapter("def run(model, inputs): return [inputs['a'] - inputs['b']]\n")
    words = ["check", difference, "--target", target, "--json"]
    result = call(prefix / "bin/tgauge", *words, cwd=difference.parent)
    assert last_line(result)["verdict"] == "pass"


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
def test_the_debian_package_finds_a_planted_fault(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("tensorgauge_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends").stdout.split(", ")
    names = {entry.split()[0] for entry in depends}
    assert {"libllvm22", "libmpfr6", "libonnx1"} <= names
    assert not any(name.endswith("-dev") for name in names)

    call("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert b"/usr/lib/llvm-22/lib\0" not in (usr / "bin/tgauge").read_bytes()  # That is in a -dev.
    assert (usr / "share/bash-completion/completions/tgauge").is_file()
    assert (usr / "share/zsh/vendor-completions/_tgauge").is_file()
    assert (usr / "share/fish/vendor_completions.d/tgauge.fish").is_file()
    flags = "--target cpu --fault sub-from-zero --seed 1 --time 60s --stop-on-finding --json"
    env = {"PATH": os.defpath}
    result = call(usr / "bin/tgauge", "fuzz", *flags.split(), cwd=tmp_path, env=env, status=1)
    assert last_line(result)["findings"][0]["verdict"] == "mismatch"


def test_a_linked_target_is_fuzzed_within_what_it_supports(toygauge, tmp_path):
    flags = "--target toy --ops Add,Sub,Neg,Exp --seed 1 --runs 100 --json"
    summary = last_line(call(toygauge, "fuzz", *flags.split(), cwd=tmp_path, status=4))
    assert summary["lacking"] == summary["gone"] == ["Exp"]
    assert summary["verdicts"]["pass"] > 20


def test_a_linked_targets_miscompile_is_reduced_and_blamed(toygauge, tmp_path):
    flags = "--target toy:miscompile --ops Add,Sub --seed 1 --runs 200 --stop-on-finding --json"
    summary = last_line(call(toygauge, "fuzz", *flags.split(), cwd=tmp_path, status=1))
    finding = summary["findings"][0]
    assert (finding["verdict"], finding["nodes"]) == ("mismatch", 1)
    assert "sort-operands" in json.dumps(finding)
    call(toygauge, "check", finding["case"], "--target", "toy:miscompile", cwd=tmp_path, status=1)
    call(toygauge, "check", finding["case"], "--target", "cpu", cwd=tmp_path)


@pytest.mark.parametrize(("bug", "verdict"), [("crash", "crash"), ("hang", "timeout")])
def test_a_linked_targets_death_is_a_verdict(toygauge, difference, bug, verdict):
    words = ["check", difference, difference, f"--target=toy:{bug}", "--timeout=300ms", "--json"]
    lines = map(json.loads, call(toygauge, *words, status=1).stdout.splitlines())
    assert [line["verdict"] for line in lines if line["type"] == "check"] == [verdict, verdict]


def test_a_linked_target_is_listed_and_may_refuse_its_argument(toygauge, difference):
    assert call(toygauge, "list", "targets").stdout.startswith("toy ")
    refusal = call(toygauge, "check", difference, "--target", "toy:typo", status=2).stderr
    assert "toy:typo" in refusal
    assert "add :miscompile" in refusal


def test_the_installed_cluster_driver_runs_a_linked_target(prefix, toygauge, tmp_path):
    flags = "--target toy --ops Neg --dtypes f32 --seed 1 --runs 20 --shards 2 --out merged --json"
    driver = [sys.executable, prefix / "bin/tgauge-cluster", "--tgauge", toygauge]
    assert last_line(call(*driver, *flags.split(), cwd=tmp_path))["cases"] == 20
