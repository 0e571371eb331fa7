import json
from functools import partial

import pytest

pytest.register_assert_rewrite("program")

import program  # noqa: E402


@pytest.fixture
def tgauge(tmp_path):
    """Runs the program in a scratch folder."""
    return partial(program.run, cwd=tmp_path)


@pytest.fixture
def write(tmp_path):
    """Writes a JSON file in the scratch folder, and gives its path."""

    def write_json(name, document):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))
        return path

    return write_json
