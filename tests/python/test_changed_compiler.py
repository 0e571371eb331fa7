"""Nothing that was stored about a compiler outlives a change to it."""

import json

import pytest
from contests import KIT, NEGATION, enter

# The adapter and the wrapper stay the same. Only the module `compiler` changes.
ADAPTER = "from compiler import run\n"
LAZY_ADAPTER = """
VERSION = "1.0.dev"

def run(model, inputs):
    return __import__("compiler").run(model, inputs)
"""
ADAPTERS = [ADAPTER, ADAPTER + "VERSION = '1.0.dev'\n", LAZY_ADAPTER]
COMPILER = """
import numpy as np

def run(model, inputs):
    open("runs", "a").write(".")
    [x] = inputs.values()
    if x.dtype.name not in SIGNS:
        raise NotImplementedError(x.dtype.name)
    return [np.asarray(x if SIGNS[x.dtype.name] == "+" else -x)]
"""


@pytest.fixture
def install(tmp_path):
    def write_compiler(**signs):
        (tmp_path / "compiler.py").write_text(f"SIGNS = {signs!r}\n{COMPILER}")

    return write_compiler


@pytest.fixture
def runs(tmp_path):
    """How often the compiler has been called."""
    return lambda: len((tmp_path / "runs").read_text())


def fuzz_words(target):
    limits = ("--ops", "Neg", "--dtypes", "f32,f16", "--nodes", 1, "--mode", "exact")
    return ("fuzz", "--target", target, *limits, "--runs", 12, "--seed", 1, "--no-reduce")


@pytest.mark.parametrize("text", ADAPTERS)
def test_a_dtype_that_an_adapters_compiler_gains_is_tested(tgauge, adapter, install, text):
    campaign = fuzz_words(adapter(text))
    install(float32="-")
    tgauge(*campaign, status=0)
    install(float32="-", float16="+")
    tgauge(*campaign, status=1)


@pytest.mark.parametrize("text", ADAPTERS[1:])
def test_an_unchanged_compiler_with_a_version_is_probed_once(tgauge, adapter, install, runs, text):
    campaign = fuzz_words(adapter(text))
    install(float32="-")
    tgauge(*campaign, status=0)
    first = runs()
    tgauge(*campaign, status=0)
    assert runs() - first == 12 < first


def test_a_wrapper_is_probed_again_unless_its_version_is_given(tgauge, program, runs, monkeypatch):
    campaign = fuzz_words(program("#!/bin/sh\nprintf . >>runs\nexit 77\n"))

    def calls():
        before = runs()
        tgauge(*campaign, status=4)
        return runs() - before

    tgauge(*campaign, status=4)
    with_probes = runs()
    assert calls() == with_probes
    monkeypatch.setenv("TGAUGE_EXEC_VERSION", "1")
    assert calls() == with_probes > calls()
    monkeypatch.setenv("TGAUGE_EXEC_VERSION", "2")
    assert calls() == with_probes


@pytest.fixture
def judge(tgauge, write):
    write("entries/a/1.json", NEGATION)
    write("rules.json", KIT)
    words = ("judge", "entries", "--rules", "rules.json", "--out", "out", "--jobs", 1)
    return lambda *flags, status: tgauge(*words, *flags, status=status)


@pytest.mark.parametrize("text", ADAPTERS)
def test_the_judge_runs_a_changed_compiler_again(judge, adapter, install, text):
    target = ("--target", adapter(text))
    for signs, status in [({"float32": "-"}, 0), ({"float32": "+", "bool": "+"}, 1)] * 2:
        install(**signs)
        judge(*target, status=status)


def test_a_compiler_that_died_while_it_loaded_is_run_again(judge, adapter, install, tmp_path):
    target = ("--target", adapter(LAZY_ADAPTER))
    (tmp_path / "compiler.py").write_text("import os\nos._exit(3)\n")
    judge(*target, status=1)
    install(float32="-")
    judge(*target, status=0)


def test_the_judge_runs_the_compiler_behind_a_wrapper_again(judge, program):
    target = ("--target", program('#!/bin/sh\nexec ./inner "$@"\n', "wrapper"))
    for status, verdict in [(77, "unsupported"), (78, "compile-error")]:
        program(f"#!/bin/sh\nexit {status}\n", "inner")
        assert f"{verdict} on exec:wrapper" in judge(*target, status=1).stdout


def test_the_journal_holds_until_the_machines_software_changes(
    judge, adapter, install, runs, tmp_path
):
    target = ("--target", adapter(ADAPTER + "VERSION = '1'\n"))
    install(float32="-")
    judge(*target, status=0)
    once = runs()
    judge(*target, status=0)
    assert runs() == once

    journal = tmp_path / "out/journal.jsonl"
    header, *results = journal.read_text().splitlines(keepends=True)
    journal.write_text(
        json.dumps(json.loads(header) | {"system": "older"}) + "\n" + "".join(results)
    )
    for _ in range(2):
        judge(*target, status=0)
        assert runs() == 2 * once


def test_an_entry_outside_the_sandbox_is_run_again(judge, tmp_path):
    outside = tmp_path / "outside.py"
    enter(tmp_path, "b", f"exec(open({str(outside)!r}).read())")
    for source, status in [("main()", 0), ("sys.exit(77)", 1)]:
        outside.write_text(source)
        judge("--no-sandbox", status=status)
