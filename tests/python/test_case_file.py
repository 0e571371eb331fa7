"""What the reader takes as a case file, with which the JSON Schema must agree."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = jsonschema.Draft202012Validator(json.loads((DOCS / "case.schema.json").read_text()))
EXAMPLE = json.loads(
    re.findall(r"```json\n(.*?)```", (DOCS / "case-format.md").read_text(), re.S)[0]
)


def with_input(**elements):
    return {"inputs": [{"name": "x", "dtype": "f32", "shape": [1, 2], **elements}]}


def with_step(**step):
    return {"schedule": {"steps": [step]}}


LEGAL = [
    {},
    with_input(values=[["nan", "-inf"]]),
    with_input(fill=-0.0),
    with_input(base64="AACAPwAAgD8="),
    {"contract": "portable", "opset": 13, "schedule": {"opt_level": 2}, "metadata": [None]},
    {"schedule": {"passes": ["cse"]}},
    with_step(step="tile", at="d", loops=["i0", "i1"], sizes=[2, 4], masked=True),
    with_step(step="promote", at="no such value", loops=["i0"], value="d"),
    {"contract": {"extends": "strict", "terms": {"reduced-multiply": {"format": "bf16"}}}},
    {"origin": {"seed": 2**64 - 1}, "recorded": [{"dtype": "f32", "shape": [2], "fill": 0}]},
]
ILLEGAL = [
    with_input(),
    with_input(values=[1, 2], fill=0),
    with_input(values=["one", 2]),
    {"format": 3},
    {"outputs": []},
    {"opset": 30},
    {"shedule": {}},
    with_step(step="tyle", at="d"),
    with_step(step="inline"),
    with_step(step="split", at="d", loop="i0", sizes=[2]),
    with_step(step="split", at="d", loops=["i0"], sizes=[2**40]),
    with_step(step="reorder", at="d", loops=["i0", "i0"]),
    {"nodes": [{"op": "Neg", "in": ["x"], "out": ["y"], "atrs": {}}]},
    {"contract": {"terms": {"identities": {"all": True}}}},
]


@pytest.mark.parametrize("change", LEGAL + ILLEGAL, ids=json.dumps)
def test_the_schema_takes_what_the_reader_takes(tgauge, tmp_path, change):
    case, rewritten = tmp_path / "case.json", tmp_path / "rewritten.json"
    case.write_text(json.dumps(EXAMPLE | change))
    result = tgauge("export", case, "--format", "json", "-o", rewritten)
    assert SCHEMA.is_valid(EXAMPLE | change) == (change in LEGAL)
    assert result.returncode == (0 if change in LEGAL else 2), result.stderr
    if change in LEGAL:
        SCHEMA.validate(json.loads(rewritten.read_text()))


@pytest.mark.parametrize(("copies", "op"), [(3, "Sum"), (2, "MatMul")])
def test_an_oversized_case_is_refused_before_its_tensors_are_filled(tgauge, tmp_path, copies, op):
    names = [f"x{i}" for i in range(copies)]
    inputs = [{"name": name, "dtype": "f64", "shape": [16384, 16384], "fill": 1} for name in names]
    case = tmp_path / "case.json"
    nodes = [{"op": op, "in": names, "out": ["y"]}]
    case.write_text(json.dumps(EXAMPLE | {"inputs": inputs, "nodes": nodes}))
    result = tgauge("show", case, memory_cap=1 << 30)
    assert result.returncode == 2
    assert "limit" in result.stdout + result.stderr


@pytest.mark.parametrize("entry", ["0", "{}"])
def test_a_flood_of_entries_is_refused_in_little_memory(tgauge, tmp_path, entry):
    case = tmp_path / "case.json"
    case.write_text('{"metadata": [' + f"{entry}," * 20_000_000 + "0]}")
    result = tgauge("show", case, memory_cap=1 << 30)
    assert result.returncode == 2
    assert "limit" in result.stdout + result.stderr


@pytest.mark.parametrize("value", ["nan", "inf", "-inf"])
def test_a_bare_nan_or_infinity_gets_its_spelling(tgauge, write, value):
    case = write("case.json", EXAMPLE | with_input(values=[1, float(value)]))
    assert f'"{value}"' in tgauge("show", case, status=2).stderr
