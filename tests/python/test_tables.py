"""Each table of rules for ops or for dtypes has every row, and agrees with the program's own."""

import ast
import re
import shutil

import numpy as np
import onnx
import pytest
from building import tg
from cases import case, node, tensor
from onnx_models import Model
from onnx_models import node as onnx_node
from program import ROOT, run
from tgauge_cases.dtype_table import NUMPY_NAMES, WIDE_NAMES, numpy_dtype

PEERS = ROOT / "python" / "adapters" / "peers"


@pytest.fixture(scope="module")
def ops():
    return {line["name"]: line for line in run("list", "ops", "--json", status=0).lines}


@pytest.fixture(scope="module")
def dtypes(ops):
    return ops["Cast"]["dtypes"]


def handled_ops(*files):
    """Reads the tables of handlers as text, since their libraries may not be installed."""
    return {
        key.value
        for file in files
        for statement in ast.parse((PEERS / file).read_text()).body
        if isinstance(statement, ast.AnnAssign)
        and ast.unparse(statement.annotation) == "dict[str, Handler]"
        for key in statement.value.keys
    }


@pytest.mark.parametrize("files", [["jax_ops.py"], ["torch_ops.py", "torch_windows.py"]])
def test_a_translator_has_a_row_for_each_primitive(ops, files):
    # The expansions of the quantised convolutions use WrappingConv.
    needed = {name for name, op in ops.items() if op["primitive"]} | {"WrappingConv", "Gradient"}
    handled, path = handled_ops(*files), f"python/adapters/peers/{files[0]}"
    assert not needed - handled, f"add a row for {sorted(needed - handled)} to {path}"
    assert handled <= {*ops, *needed}, f"{path} has a row for an op that doesn't exist"


def test_each_op_has_the_name_and_the_attributes_of_an_onnx_op(ops):
    for name, op in ops.items():
        assert onnx.defs.has(name), f"ONNX has no {name}; correct it in ir/ops/op_id.h"
        schema = onnx.defs.get_schema(name)
        # Shape-like operands are attributes here.
        known = {"found", *schema.attributes, *(operand.name for operand in schema.inputs)}
        assert set(op["attrs"]) <= known, f"export can't spell {name}; see ir/onnx/exporter/"


def test_python_has_the_programs_dtypes(tgauge, write, dtypes):
    assert set(NUMPY_NAMES) == set(dtypes), "update python/tgauge_cases/dtype_table.py"
    inputs = [tensor(name, [1], numpy_name) for name, numpy_name in NUMPY_NAMES.items()]
    path = write("c.json", case(inputs, [node("Identity", ["f32"], "y")]))
    shown = dict(re.findall(r"input (\w+): (\w+)\[", tgauge("show", path, status=0).stdout))
    assert shown == {name: name for name in dtypes}


def test_each_dtype_is_read_as_onnx_and_numpy_write_it(tgauge, tmp_path, dtypes):
    numbers = {name: [0, 1, 100] if name in WIDE_NAMES else [1, 1, 1] for name in dtypes}
    inputs = {name: np.array(numbers[name]).astype(numpy_dtype(name)) for name in dtypes}
    outputs = {f"{name}_copy": array for name, array in inputs.items()}
    model = Model(
        [onnx_node("Identity", [name], f"{name}_copy") for name in dtypes], inputs, outputs
    )
    path, _, arrays, *_ = model.write_with_npz(tmp_path)
    shown = tgauge("show", path, "--inputs", arrays, status=0).stdout
    for name in dtypes:
        values = "false, true, true" if name == "bool" else str(numbers[name])[1:-1]
        assert f"input {name}: {name}[3] = [{values}]" in shown, "see its row in ir/base/dtype.h"


@pytest.mark.parametrize(
    ("target", "place"),
    [
        ("loops", "backends/interpreter/scalar.cpp"),
        ("cpu", "backends/codegen/arithmetic.cpp"),
        pytest.param(
            "mlir",
            "targets/mlir/emit/",
            marks=pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="./dev peers mlir"),
        ),
    ],
)
def test_a_code_generator_computes_in_each_dtype(tgauge, tmp_path, target, place):
    dtypes = list(WIDE_NAMES)
    for name in dtypes:
        built = tg.Case()
        # Each float dtype rounds these in its own way.
        x = built.input("x", np.array([0, 1.0009, 7.3])).astype(name)
        y = ~x if name == "bool" else x * x
        built.output(y=y, wide=y.astype("f64"))
        built.save(tmp_path / f"{name}.json")
    paths = [f"{name}.json" for name in dtypes]
    lines = tgauge("check", *paths, "--target", target, "--json").lines
    verdicts = {name: line["verdict"] for name, line in zip(dtypes, lines, strict=True)}
    assert verdicts == dict.fromkeys(dtypes, "pass"), f"add the dtype to {place}"
