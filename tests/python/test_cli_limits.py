"""Generation and reduction stay within the limits that the user gives."""

import re

import onnx
import pytest
from program import listed, read


@pytest.fixture
def generated(tgauge, tmp_path):
    """The cases of a short campaign with these flags."""

    def campaign(*flags, runs=30):
        loops = ("--target", "loops", "--seed", 1, "--runs", runs)
        tgauge("fuzz", *loops, "--save-cases", "all", *flags, status=0)
        paths = sorted((tmp_path / "all").glob("*.json"))
        assert len(paths) == runs
        return paths

    return campaign


def entries(paths, *keys):
    return [entry for path in paths for key in keys for entry in read(path).get(key, [])]


def ops_in(paths):
    return {node["op"] for node in entries(paths, "nodes")}


@pytest.fixture
def types_in(tgauge):
    """The dtype and rank of every value, as `show` prints them."""

    def types(paths):
        text = "".join(tgauge("show", path, status=0).stdout for path in paths)
        found = re.findall(r": (\w+)\[([\d,]*)\] =", text)
        return {(dtype, len(re.findall(r"\d+", dims))) for dtype, dims in found}

    return types


@pytest.mark.parametrize("op", listed("ops"))
def test_each_op_can_be_fuzzed_alone(generated, op):
    assert ops_in(generated("--ops", op, "--nodes", 3, runs=5)) == {op}


def test_ops_and_excluded_ops(generated):
    assert ops_in(generated("--ops", "add,Conv,Relu", "--exclude-ops", "Relu")) == {"Add", "Conv"}
    common = {"Add", "Mul", "Cast", "Reshape", "Transpose"}
    assert common < ops_in(generated())
    assert not common & ops_in(generated("--exclude-ops", ",".join(common)))


def test_dtypes_spare_only_auxiliary_operands(generated, types_in):
    dtypes = {dtype for dtype, _ in types_in(generated("--dtypes", "f16,i16"))}
    assert dtypes - {"bool", "i32", "i64"} == {"f16", "i16"}
    paths = generated("--dtypes", "f16,u8", "--ops", "Add,Cast,Concat")
    assert {dtype for dtype, _ in types_in(paths)} == {"f16", "u8"}


@pytest.mark.parametrize("rank", [0, 2])
def test_max_rank(generated, types_in, rank):
    assert max(found for _, found in types_in(generated("--max-rank", rank))) == rank


@pytest.mark.parametrize("opset", [7, 11, 13, 21])
def test_opset(tgauge, generated, tmp_path, opset):
    for path in generated("--opset", opset, runs=15):
        tgauge("export", path, "--format", "onnx", "-o", "out", status=0)
        model = onnx.load(tmp_path / "out" / "model.onnx")
        assert model.opset_import[0].version <= opset
        onnx.checker.check_model(model, full_check=True)


@pytest.mark.parametrize("count", [1, 40])
def test_nodes(generated, count):
    assert {len(read(path)["nodes"]) for path in generated("--nodes", count, runs=10)} == {count}


@pytest.mark.parametrize(
    ("mode", "special", "rounded"),
    [("exact", False, False), ("ordinary", False, True), ("special", True, True)],
)
def test_mode(generated, mode, special, rounded):
    paths = generated("--mode", mode, "--dtypes", "f64", "--ops", "Max,Neg")
    values = [value for tensor in entries(paths, "inputs") for value in tensor.get("values", [])]
    assert any(value in ("nan", "inf", "-inf") for value in values) == special
    assert any(value * 1024 % 1 for value in values if not isinstance(value, str)) == rounded


def test_a_profile_limits_attributes_in_generation_and_in_reduction(tgauge, write, tmp_path):
    attrs = {"MaxPool": {"kernel_shape": [2, 3], "strides": [2]}}
    profile = {"format": 1, "ops": ["MaxPool", "Neg"], "dtypes": ["f16"], "attrs": attrs}
    faulty = ("--target", "loops", "--fault", "max-from-zero", "--seed", 1, "--runs", 20)
    tgauge("fuzz", *faulty, "--profile", write("p.json", profile), "--save-cases", "all", status=1)
    reduced = list(tmp_path.glob("tgauge-out/*/findings/*/case.json"))
    for paths in (reduced, list(tmp_path.glob("all/*.json"))):
        assert {"MaxPool"} <= ops_in(paths) <= {"MaxPool", "Neg"}
        assert {tensor["dtype"] for tensor in entries(paths, "inputs", "constants")} == {"f16"}
        for pool in (node["attrs"] for node in entries(paths, "nodes") if node["op"] == "MaxPool"):
            assert set(pool["kernel_shape"]) <= {2, 3}
            assert set(pool.get("strides", [1])) == {2}


def test_a_profile_limits_a_kernel_that_only_the_weights_give(generated, write):
    profile = {"format": 1, "ops": ["Conv"], "attrs": {"Conv": {"kernel_shape": [3]}}}
    paths = generated("--profile", write("p.json", profile), "--nodes", 1)
    assert any("kernel_shape" not in node.get("attrs", {}) for node in entries(paths, "nodes"))
    for path in paths:
        shapes = {t["name"]: t["shape"] for t in entries([path], "inputs", "constants")}
        assert set(shapes[read(path)["nodes"][0]["in"][1]][2:]) == {3}


@pytest.mark.parametrize(
    "limits",
    [
        "--ops Exp --dtypes i32",
        "--ops Add --exclude-ops Add",
        "--ops Conv --max-rank 2",
        "--ops Gelu --opset 13",
        "--dtypes bf16 --opset 11",
    ],
)
@pytest.mark.parametrize("command", ["gen", "fuzz --target loops --runs 1"])
def test_impossible_limits_are_refused(tgauge, command, limits):
    result = tgauge(*command.split(), "--seed", 1, *limits.split(), status=2)
    assert re.search("none of the allowed ops|no legal node fits", result.stderr)
