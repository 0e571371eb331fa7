"""Import of ONNX models as exporters write them, judged against answers from numpy."""

import time
import zipfile

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_models import Model, declared, f32, i64, node

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4) / 4 - 2
IMAGE = np.arange(8, dtype=np.float32).reshape(1, 1, 2, 4)
CHANNELS = f32(1, 2, 3)
COLUMN = CHANNELS[:, None]


def softmax_of_rows(rows):
    powers = np.exp(rows.astype(np.float64))
    return (powers / powers.sum(axis=1, keepdims=True)).astype(np.float32)


def single(op, opset, operands, expected, **attrs):
    """A model of one node. Its operands are inputs, and None is an omitted one."""
    names = ["" if value is None else f"in{i}" for i, value in enumerate(operands)]
    inputs = {name: value for name, value in zip(names, operands, strict=True) if name}
    return Model([node(op, names, "y", **attrs)], inputs, {"y": expected}, opset=opset)


OLD_AND_IDLE_FORMS = {
    "broadcast axis": single("Add", 6, [X, CHANNELS], X + COLUMN, broadcast=1, axis=1),
    "broadcast suffix": single("Mul", 1, [X, X[0]], X * X[0], broadcast=1, consumed_inputs=[0]),
    "softmax over rows": single(
        "Softmax", 11, [X], softmax_of_rows(X.reshape(2, 12)).reshape(X.shape)
    ),
    "clip attributes": single("Clip", 6, [X], np.minimum(X, 1), max=1.0),
    "clip without min": single("Clip", 13, [X, None, np.float32(1)], np.minimum(X, 1)),
    "pad attributes": single("Pad", 2, [CHANNELS], f32(7, 1, 2, 3), pads=[1, 0], value=7.0),
    "paddings": single("Pad", 1, [CHANNELS], f32(1, 2, 3, 0), paddings=[0, 1]),
    "pad axes": single(
        "Pad", 18, [COLUMN, i64(0, 1), None, i64(1)], np.pad(COLUMN, [(0, 0), (0, 1)])
    ),
    "slice attributes": single("Slice", 9, [X], X[:, 1:], starts=[1], ends=[9], axes=[1]),
    "slice steps": single("Slice", 13, [X, i64(-1), i64(-9), None, i64(-1)], X[::-1]),
    "reshape attribute": single("Reshape", 1, [X], X.reshape(2, 12), shape=[0, -1]),
    "squeeze attribute": single("Squeeze", 11, [IMAGE], IMAGE[0], axes=[0]),
    "concat default axis": single("Concat", 1, [X, X], np.concatenate([X, X], axis=1)),
    "cast to a name": single("Cast", 1, [X], X.astype(np.float64), to="DOUBLE"),
    "cast modes": single("Cast", 24, [X], X.astype(np.float16), to=10, saturate=0, round_mode="up"),
    "tile one axis": single("Tile", 1, [X, np.int64(2), np.int64(1)], np.tile(X, (1, 2, 1))),
    "gemm broadcast": single("Gemm", 6, [X[0].T, X[0], f32(1)], X[0].T @ X[0] + 1, broadcast=1),
    "slope per channel": single("PRelu", 6, [X, CHANNELS], np.where(X < 0, X * COLUMN, X)),
    "selu constants": single("Selu", 1, [f32(1)], f32(1.0507)),
    "batch norm switches": single(
        "BatchNormalization",
        6,
        [X, CHANNELS, CHANNELS, f32(0, 0, 0), f32(1, 1, 1)],
        X * COLUMN + COLUMN,
        epsilon=0.0,
        is_test=1,
        spatial=1,
    ),
    "scale per group": single(
        "GroupNormalization",
        18,
        [f32(0, 2, 5, 1).reshape(1, 4, 1), f32(2, 3), f32(0, 1)],
        f32(-2, 2, 4, -2).reshape(1, 4, 1),
        num_groups=2,
        epsilon=0.0,
    ),
    "scatter": single("Scatter", 9, [CHANNELS, i64(1), f32(9)], f32(1, 9, 3)),
    "upsample 1": single(
        "Upsample", 1, [IMAGE], IMAGE.repeat(2, 3), height_scale=1.0, width_scale=2.0
    ),
    "upsample 7": single("Upsample", 7, [f32(0, 2)], f32(0, 1, 2, 2), scales=[2.0], mode="linear"),
    "upsample 9": single("Upsample", 9, [IMAGE, f32(1, 1, 3, 1)], IMAGE.repeat(3, 2)),
    "resize 10": single("Resize", 10, [IMAGE, f32(1, 1, 2, 0.6)], IMAGE.repeat(2, 2)[..., ::2]),
    "resize with empty operands": single(
        "Resize",
        11,
        [IMAGE, f32(), f32(), i64(1, 1, 4, 4)],
        IMAGE.repeat(2, 2),
        cubic_coeff_a=-0.5,
        exclude_outside=0,
        extrapolation_value=1.0,
    ),
    "unset output dtype": single(
        "QuantizeLinear", 21, [CHANNELS, np.float32(0.5)], np.uint8([2, 4, 6]), output_dtype=0
    ),
    "automatic transposed pads": single(
        "ConvTranspose",
        13,
        [f32(1, 2)[None, None], f32(3)[None, None]],
        f32(3, 0, 6, 0)[None, None],
        strides=[2],
        auto_pad="SAME_UPPER",
    ),
    "even split": Model(
        [node("Split", ["x"], "a", "b", axis=-1)], {"x": X}, {"a": X[..., :2], "b": X[..., 2:]}
    ),
    "omitted output": Model(
        [node("LayerNormalization", ["x", "scale"], "y", "", "inverse", epsilon=0.0)],
        {"x": f32(1, 5), "scale": f32(1, 1)},
        {"y": f32(-1, 1), "inverse": f32(0.5)},
        opset=17,
    ),
}

FOLDS = {
    "float": single("Constant", 13, [], np.float32(1.5), value_float=1.5),
    "floats": single("Constant", 13, [], CHANNELS, value_floats=[1.0, 2.0, 3.0]),
    "int": single("Constant", 13, [], np.int64(2**62 + 1), value_int=2**62 + 1),
    "ints": single("Constant", 13, [], i64(1, -2), value_ints=[1, -2]),
    "tensor": single("Constant", 9, [], X, value=numpy_helper.from_array(X)),
    "of shape": single("ConstantOfShape", 9, [i64(2, 1)], np.zeros((2, 1), np.float32)),
    "shape": single("Shape", 15, [X], i64(3, 4), start=-2, end=9),
    "size": single("Size", 13, [X], np.int64(24)),
    "range": single("Range", 11, [np.int64(10), np.int64(3), np.int64(-3)], i64(10, 7, 4)),
    "empty range": single("Range", 11, [np.int64(1), np.int64(0), np.int64(2)], i64()),
    "cast like": single("CastLike", 15, [CHANNELS, i64(0)], i64(1, 2, 3)),
    "dropout": Model(
        [node("Dropout", ["x", "", "training"], "y", "mask")],
        {"x": X, "training": np.bool_(False)},
        {"y": X, "mask": np.ones(X.shape, bool)},
    ),
}


def verdict_of(tgauge, *args, memory_cap=None):
    result = tgauge("check", *args, "--target", "recorded", "--json", memory_cap=memory_cap)
    [line] = result.lines
    return line["verdict"], line["message"]


def assert_passes(tgauge, *args):
    verdict, message = verdict_of(tgauge, *args)
    assert verdict == "pass", message


def assert_invalid(tgauge, complaint, *args):
    start = time.monotonic()
    result = tgauge("check", *args, "--target", "recorded", "--json", memory_cap=1 << 30)
    assert time.monotonic() - start < 5  # A second, with room for a busy machine.
    assert result.returncode == 2, result.stderr
    assert result.lines[0]["verdict"] == "invalid"
    assert complaint in result.lines[0]["message"]


def exported(tgauge, source, folder):
    result = tgauge("export", source, "--format", "onnx", "-o", folder)
    assert result.returncode == 0, result.stderr
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    return onnx.load(folder / "model.onnx")


def negation(x=X):
    return Model([node("Neg", ["x"], "y")], {"x": x}, {"y": -x})


@pytest.mark.parametrize("name", OLD_AND_IDLE_FORMS | FOLDS)
def test_a_form_is_read_with_its_meaning_and_exported_legally(tgauge, tmp_path, name):
    folder = (OLD_AND_IDLE_FORMS | FOLDS)[name].write(tmp_path / "in")
    assert_passes(tgauge, folder)
    exported(tgauge, folder, tmp_path / "out")
    assert_passes(tgauge, tmp_path / "out")


@pytest.mark.parametrize(
    "dtype",
    [bool, "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", ml_dtypes.bfloat16, "f4", "f8"],
)
def test_typed_data_and_npz_arrays_of_every_dtype(tgauge, tmp_path, dtype):
    values = np.array([0, 1, -100]).astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    model = Model(
        [node("Concat", ["x", "c"], "y", axis=0)],
        {"x": values},
        {"y": np.concatenate([values, values])},
        initializers=[helper.make_tensor("c", code, [3], values.tolist())],
    )
    assert_passes(tgauge, model.write(tmp_path))
    assert_passes(tgauge, *model.write_with_npz(tmp_path))


@pytest.mark.parametrize(
    "save",
    [
        lambda path: np.savez(path, X),
        lambda path: np.savez_compressed(path, x=X),
        lambda path: np.savez(path, x=np.asfortranarray(X)),
        lambda path: np.savez(path, x=X.astype(">f4")),
    ],
    ids=["by position", "deflated", "fortran order", "big-endian"],
)
def test_npz_layouts(tgauge, tmp_path, save):
    args = negation().write_with_npz(tmp_path)
    save(tmp_path / "inputs.npz")
    assert_passes(tgauge, *args)


def save_header_alone(path, shape):
    with zipfile.ZipFile(path, "w") as archive, archive.open("x.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)


@pytest.mark.parametrize(
    ("save", "complaint"),
    [
        (lambda path: np.savez(path, x=np.array([{}])), "pickled"),
        (lambda path: np.savez(path, xx=X), 'did you mean "x"'),
        (lambda path: np.savez(path, X, X), "has 1 input"),
        (lambda path: np.savez(path, x=X.astype(np.float64)), "f64"),
        (lambda path: np.savez(path, x=X[0]), "[3, 4]"),
        (lambda path: save_header_alone(path, (2**20, 2**20)), "limit"),
        (lambda path: save_header_alone(path, (2**28,)), "truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "truncated"),
    ],
)
def test_a_bad_npz_file_is_explained(tgauge, tmp_path, save, complaint):
    args = negation().write_with_npz(tmp_path)
    save(tmp_path / "inputs.npz")
    result = tgauge("check", *args, "--target", "recorded", memory_cap=1 << 30)
    assert result.returncode == 2
    assert complaint in result.stdout + result.stderr


def test_an_initializer_listed_as_an_input_is_a_default(tgauge, tmp_path):
    stored = [numpy_helper.from_array(f32(10), "w")]
    nodes = [node("Add", ["w", "x"], "y")]
    model = Model(nodes, {"x": X}, {"y": X + 10}, initializers=stored)
    model.proto.graph.input.insert(0, declared("w", f32(0)))
    assert_passes(tgauge, model.write(tmp_path / "default"))
    overridden = Model(nodes, {"x": X, "w": f32(1)}, {"y": X + 1}, initializers=stored)
    assert_passes(tgauge, *overridden.write_with_npz(tmp_path))


def test_names_survive_and_nodes_are_sorted(tgauge, tmp_path):
    x, middle, y = "in/put:0", 'ünï "quoted"\n', "../out"
    nodes = [node("Relu", [middle], y, name="/second"), node("Neg", [x], middle, name="/first")]
    folder = Model(nodes, {x: X}, {y: np.maximum(-X, 0)}).write(tmp_path / "in")
    assert_passes(tgauge, folder)
    assert list(exported(tgauge, folder, tmp_path / "out").graph.node) == nodes[::-1]


def test_shape_arithmetic_is_folded_in_linear_time(tgauge, tmp_path):
    layers = 3000
    nodes = [node("Shape", ["x0"], "s0")]
    for i in range(layers):
        nodes.append(node("Gather", [f"s{i}", "rotation"], f"s{i + 1}"))
        nodes.append(node("Reshape", [f"x{i}", f"s{i + 1}"], f"x{i + 1}"))
    stored = [numpy_helper.from_array(i64(1, 2, 0), "rotation")]
    folder = Model(nodes, {"x0": X}, {f"x{layers}": X}, initializers=stored).write(tmp_path / "in")
    start = time.monotonic()
    model = exported(tgauge, folder, tmp_path / "out")
    assert time.monotonic() - start < 10
    assert [each.op_type for each in model.graph.node] == ["Reshape"] * layers


def test_shape_arithmetic_rounds_as_a_runtime_does(tgauge, tmp_path):
    # The product is just under 7, and rounds to it in f32.
    nodes = [
        node("Mul", ["length", "share"], "product"),
        node("Cast", ["product"], "shape", to=TensorProto.INT64),
        node("ConstantOfShape", ["shape"], "y"),
    ]
    model = Model(nodes, {"length": f32(10), "share": f32(0.7)}, {"y": np.zeros(7, np.float32)})
    assert_passes(tgauge, model.write(tmp_path))


def test_a_shape_operand_is_frozen_and_needs_values(tgauge, tmp_path):
    folder = single("Reshape", 13, [X, i64(4, 6)], X.reshape(4, 6)).write(tmp_path / "in")
    assert [each.name for each in exported(tgauge, folder, tmp_path / "out").graph.input] == ["in0"]
    assert_invalid(tgauge, "--inputs", (folder / "model.onnx").rename(tmp_path / "alone.onnx"))


def test_symbolic_dims_are_bound_by_values_or_by_the_flag(tgauge, tmp_path):
    model = Model([node("Add", ["a", "b"], "y")], {"a": X, "b": X}, {"y": X + X})
    for value in [*model.proto.graph.input, *model.proto.graph.output]:
        value.type.tensor_type.shape.dim[0].dim_param = "batch"
    folder = model.write(tmp_path / "test")
    assert_passes(tgauge, folder)

    path = tmp_path / "alone.onnx"
    path.write_bytes((folder / "model.onnx").read_bytes())
    for flag in ["batch=5", "b=5x3x4"]:
        assert "y: f32[5,3,4]" in tgauge("show", path, "--shape", flag).stdout
    assert tgauge("check", path, "--target", "loops", "--json", status=0).lines[0]["runs"] == 3
    assert_invalid(tgauge, 'did you mean "batch"', path, "--shape", "bach=5")
    assert_invalid(tgauge, "[batch, 3, 4]", path, "--shape", "a=5x3x9")
    assert_invalid(tgauge, '"batch" is 2 here', folder, "--shape", "batch=5")


def with_external_weights(location):
    weights = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=X.shape)
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=str(location))
    weights.external_data.add(key="offset", value="4")
    return Model([node("Add", ["x", "w"], "y")], {"x": X}, {"y": X + X}, initializers=[weights])


def test_external_data_is_read_only_from_the_models_folder(tgauge, tmp_path):
    folder = with_external_weights("weights").write(tmp_path / "model")
    for place in [folder, tmp_path]:
        (place / "weights").write_bytes(b"skip" + X.tobytes())
    assert_passes(tgauge, folder)

    (folder / "link").symlink_to(tmp_path / "weights")
    for location in ["../weights", tmp_path / "weights", "link"]:
        assert_invalid(tgauge, "outside the folder", with_external_weights(location).write(folder))


def changed(model, change):
    change(model.proto.graph)
    return model


def of_nodes(*nodes, **constants):
    stored = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    return Model(nodes, {"x": X}, {"y": X}, initializers=stored)


SEQUENCE = helper.make_tensor_sequence_value_info("s", TensorProto.FLOAT, None)
LACKED = {
    "StringConcat": single("StringConcat", 20, [X, X], X),
    "com.microsoft": single("BiasSoftmax", 20, [X, X], X, domain="com.microsoft"),
    "complex64": single("Identity", 13, [X.astype(np.complex64)], X),
    "novelty": single("Relu", 13, [X], X, novelty=1),
    "value_string": single("Constant", 13, [], X, value_string="text"),
    "spatial": single("BatchNormalization", 7, [X] + [X[0]] * 4, X, spatial=0),
    "training mode": single("Dropout", 13, [X, np.float32(0.5), np.bool_(True)], X),
    "opset 30": single("Relu", 30, [X], X),
    "unsorted": of_nodes(node("TopK", ["x", "k"], "y", "where", sorted=0), k=np.array([4])),
    "sequence": changed(negation(), lambda graph: graph.input.append(SEQUENCE)),
    "sparse": changed(negation(), lambda graph: graph.sparse_initializer.add()),
}


@pytest.mark.parametrize("name", LACKED)
def test_what_we_lack_is_named(tgauge, tmp_path, name):
    verdict, message = verdict_of(tgauge, LACKED[name].write(tmp_path))
    assert verdict == "unsupported"
    assert name in message


def with_initializer(**fields):
    return changed(negation(), lambda graph: graph.initializer.add(name="w", data_type=1, **fields))


MALFORMED = {
    "cycle": of_nodes(node("Add", ["x", "z"], "y"), node("Neg", ["y"], "z")),
    'nothing defines "z"': of_nodes(node("Add", ["x", "z"], "y")),
    "defined twice": of_nodes(node("Neg", ["x"], "y"), node("Abs", ["x"], "y")),
    'node 0 (Add "sum"): operand 1 is i64': of_nodes(
        node("Add", ["x", "c"], "y", name="sum"), c=i64(1)
    ),
    "Cast it to i64": of_nodes(node("Reshape", ["x", "c"], "y"), c=f32(24)),
    "not an attribute": of_nodes(node("ReduceSum", ["x"], "y", axes=[0])),
    "whole number": of_nodes(node("Softmax", ["x"], "y", axis="last")),
    "declared as f32": of_nodes(node("IsNaN", ["x"], "y")),
    "declared with the shape": of_nodes(node("Transpose", ["x"], "y")),
    "delta can't be 0": of_nodes(node("Range", ["c", "c", "c"], "y"), c=np.int64(0)),
    'it needs "shape"': of_nodes(
        node("Div", ["c", "c"], "shape"), node("Reshape", ["x", "shape"], "y"), c=i64(0)
    ),
    "takes 8 bytes": with_initializer(dims=[2], raw_data=b"123"),
    "needs 268435456 values": with_initializer(dims=[2**28], float_data=[1]),
    "negative dim": with_initializer(dims=[-1]),
    "elements a tensor": of_nodes(node("ConstantOfShape", ["c"], "y"), c=i64(2**40, 2**40)),
    "shorter range": of_nodes(
        node("Range", ["a", "b", "a"], "y"), a=np.int64(1), b=np.int64(2**62)
    ),
    "4294967296 bytes": of_nodes(
        *[node("ConstantOfShape", ["c"], y) for y in "abdey"], c=i64(2**28)
    ),
    "shape arithmetic": of_nodes(
        node("Expand", ["c", "c"], "wide"),
        node("ReduceMax", ["wide"], "shape"),
        node("Reshape", ["x", "shape"], "y"),
        c=i64(2**28),
    ),
}


@pytest.mark.parametrize("complaint", MALFORMED)
def test_a_malformed_model_is_refused_quickly_in_little_memory(tgauge, tmp_path, complaint):
    assert_invalid(tgauge, complaint, MALFORMED[complaint].write(tmp_path))


def graph_of_empty_nodes(count):
    """Each node takes two bytes here, and far more once parsed."""
    graph_tag, empty_node = b"\x3a", b"\x0a\x00"
    with_length = TensorProto(raw_data=empty_node * count).SerializeToString()[1:]
    return graph_tag + with_length


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda good: good[: len(good) // 2], "truncated"),
        (lambda good: b"", "no graph"),
        (lambda good: b"<html>Not Found</html>", "not an ONNX"),
        (lambda good: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda good: good + graph_of_empty_nodes(300_000), "limit of 200000"),
        (lambda good: good + graph_of_empty_nodes(10_000_000), "limit of 2000000"),
    ],
)
def test_a_damaged_file_is_refused_quickly_in_little_memory(tgauge, tmp_path, damage, complaint):
    path = tmp_path / "model.onnx"
    path.write_bytes(damage(negation().proto.SerializeToString()))
    assert_invalid(tgauge, complaint, path)
