"""Runs the nightly job of docs/ci.md, as it is printed there."""

import os
import re
import subprocess

import pytest
from program import PROGRAM, ROOT


@pytest.fixture
def night(tmp_path):
    [script] = re.findall(r"```sh\n(#!/bin/sh\n.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)
    (tmp_path / "nightly.sh").write_text(script)
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}

    def run(flags, status):
        command = ["sh", "nightly.sh", "--runs=150", "--dtypes=f32", *flags.split()]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    return run


def test_the_job_fails_only_on_a_new_finding(night, tmp_path):
    def known():
        return {path.name for path in tmp_path.glob("known/findings/*")}

    subtraction = "--target=loops --fault=sub-from-zero --ops=Sub"
    night("--target=loops --ops=Sub --seed=1", status=0)
    night(f"{subtraction} --seed=1", status=1)
    [first] = known()
    assert "Known finding" in night(f"{subtraction} --seed=2", status=0)
    assert known() == {first}

    night("--target=loops --fault=max-from-zero --ops=ReduceMax --seed=1", status=1)
    assert known() > {first}
    assert all(name in (tmp_path / "report.html").read_text() for name in known())
    assert not list(tmp_path.glob("night.*"))


def test_a_broken_job_is_not_green(night):
    night("--target=absent", status=2)
