import json
import sys
from functools import partial

import pytest

pytest.register_assert_rewrite("program")

from program import run  # noqa: E402


def pytest_addoption(parser):
    parser.addoption(
        "--all-peers", action="store_true", help="fail a test that lacks its outside compiler"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--all-peers"):
        reason = str(report.longrepr)
        if "./dev peers" in reason or "could not import" in reason:
            report.outcome, report.longrepr = "failed", reason
    return report


@pytest.fixture
def tgauge(tmp_path):
    """Runs the program in a scratch folder."""
    return partial(run, cwd=tmp_path)


@pytest.fixture
def write(tmp_path):
    """Writes a JSON file in the scratch folder, and gives its path."""

    def write_json(name, document):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))
        return path

    return write_json


@pytest.fixture(autouse=True)
def this_interpreter(monkeypatch, tmp_path):
    monkeypatch.setenv("TGAUGE_PYTHON", sys.executable)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def adapter(tmp_path):
    def make(text):
        (tmp_path / "adapter.py").write_text(text)
        return "python:adapter.py"

    return make


@pytest.fixture
def program(tmp_path):
    def make(text, name="compiler"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return f"exec:{name}"

    return make
