"""Of a private case, only what `export --anonymize` lists survives it."""

import json
import random
import re
import struct

import numpy as np
import onnx
import pytest
from adapters import SUB_ADDS, with_bugs
from cases import case, loops, node, step, tensor
from onnx import helper, numpy_helper
from program import read

PACKING = {"f32": "<f", "f64": "<d", "i32": "<i", "i64": "<q", "u32": "<I", "u64": "<Q"}


@pytest.fixture
def anonymize(tgauge, tmp_path):
    """Gives the public case, and the list of what was kept."""

    def export(path, *flags):
        words = "--anonymize", "--format=json", "-o", "public.json", "--json", *flags
        [line] = tgauge("export", path, *words, status=0).lines
        return read(tmp_path / "public.json"), line["kept"]

    return export


def leaves(subject):
    return subject["inputs"] + subject["constants"]


def assert_nothing_of(secrets, files):
    """Neither as bytes, nor in hexadecimal, as opaque nodes and scripts hold them."""
    assert files
    for path in files:
        content = path.read_bytes()
        for secret in secrets:
            assert secret not in content, (path, secret)
            assert secret.hex().encode() not in content, (path, secret)


def with_secrets(subject, draw):
    """Gives every name a prefix, and every wide value that it can low bits of its own."""
    indices = {n["in"][1] for n in subject["nodes"] if re.match("Gather|Scatter", n["op"])}
    for leaf in leaves(subject):
        if leaf["dtype"] in ("f32", "f64") and leaf["name"] not in indices and "values" in leaf:
            leaf["values"] = [
                value * draw.uniform(0.9, 1) if isinstance(value, int | float) else value
                for value in leaf["values"]
            ]
        leaf["name"] = f"secret_{leaf['name']}"
    for made in subject["nodes"]:
        made["name"] = "secret_node"
        for key in ("in", "out"):
            made[key] = [name and f"secret_{name}" for name in made[key]]
    subject["outputs"] = [f"secret_{name}" for name in subject["outputs"]]
    return subject | {"metadata": {"owner": "secret"}}


def telling_values(leaf):
    """Those with too many digits to be drawn by chance."""
    if leaf["dtype"] not in PACKING:
        return set()
    numbers = [value for value in leaf.get("values", []) if not isinstance(value, str)]
    if leaf["dtype"][0] == "f":
        numbers = [value for value in numbers if abs(value) > 1e-30]
    else:
        numbers = [value for value in numbers if abs(value) > 1 << 20]
    return {struct.pack(PACKING[leaf["dtype"]], value) for value in numbers}


@pytest.mark.parametrize("kind", [[], ["--loops"], ["--grad"], ["--mode=special"]])
def test_no_value_of_a_generated_case_survives_unlisted(tgauge, write, tmp_path, kind):
    cases = 40
    tgauge("gen", "--seed=7", f"--count={cases}", "--nodes=5", *kind, "-o", "{}.json", status=0)
    draw = random.Random(7)
    exported = compared = 0
    for index in range(cases):
        private = with_secrets(read(tmp_path / f"{index}.json"), draw)
        flags = "--anonymize", "--format=json", "-o", "public.json", "--json"
        result = tgauge("export", write("private.json", private), *flags)
        if result.returncode != 0:
            assert "keep the case defined" in result.stderr
            continue
        exported += 1
        public = read(tmp_path / "public.json")
        assert "secret" not in json.dumps(public)
        assert not {"origin", "metadata", "recorded"} & set(public)
        assert [n["op"] for n in public["nodes"]] == [n["op"] for n in private["nodes"]]
        listed = {kept["was"] for kept in result.lines[0]["kept"] if kept["rule"] != "not-finite"}
        for old, new in zip(leaves(private), leaves(public), strict=True):
            if old["name"] in listed or not (values := telling_values(old)):
                continue
            compared += 1
            # Among n values each, a few may meet by chance in the 2**23 of a binade.
            assert len(values & telling_values(new)) <= len(values) // 50, (index, old["name"])
    assert exported >= 0.9 * cases
    assert compared > cases


def test_single_numbers_are_redrawn_unless_they_are_common(anonymize, write):
    private = case(
        [tensor("id", [873120455], "i64"), tensor("x", [0.25])],
        [
            node("Add", ["id", "salt"], "a"),
            node("Mul", ["x", "learned"], "b"),
            node("Mul", ["b", "half"], "c"),
        ],
        constants=[
            tensor("salt", [912345678] * 2, "i64"),
            tensor("learned", [0.73125], shape=[]),
            tensor("half", [0.5]),
        ],
        recorded=[{"dtype": "f32", "shape": [1], "values": [0.0914062]}],
    )
    public, kept = anonymize(write("c.json", private | {"outputs": ["a", "c"], "recorded": None}))
    assert not re.search("873120455|912345678|0.73125", json.dumps(public))
    half = public["constants"][2]
    assert half["values"] == [0.5]
    assert kept == [{"name": half["name"], "was": "half", "rule": "common-number", "what": "0.5"}]
    assert "recorded" not in anonymize(write("c.json", private))[0]


def test_an_input_stays_only_if_the_failure_needs_it(anonymize, write, adapter):
    path = write("c.json", case([tensor("x", [0, 0])], [node("Neg", ["x"], "y")]))
    assert anonymize(path)[1] == []
    target = adapter(
        with_bugs("if not any(x.any() for x in inputs.values()): node.op_type = 'Exp'")
    )
    assert [kept["was"] for kept in anonymize(path, "--target", target)[1]] == ["x"]


def test_indices_that_are_inputs_are_drawn_in_bounds(anonymize, write):
    rows = list(range(199, 99, -1))
    private = case(
        [tensor("x", [1.5] * 200), tensor("rows", rows, "i64"), tensor("new", [2.5] * 100)],
        [node("ScatterElements", ["x", "rows", "new"], "y")],
    )
    public, kept = anonymize(write("c.json", private))
    drawn = public["inputs"][1]["values"]
    assert (kept, len(set(drawn))) == ([], 100)
    assert drawn != rows


def test_a_loop_program_keeps_only_its_positions(anonymize, write):
    program = loops(
        ["x", "ids", "rows"],
        "in secret_x: f32[5]",
        "in ids: i64[5]",
        "in rows: i64[2]",
        "out y: f32[5]",
        "for secret_i in range(rows[0], rows[1]) limit 5:  # secret",
        "  var secret_sum: f32",
        "  secret_sum = secret_x[secret_i] * 0.731257",
        "  if secret_i + 1 < 5 and ids[secret_i] != 873120455:",
        "    y[secret_i + 1] = secret_sum * 2",
    )
    steps = [step("split", "y", "secret_i", sizes=[2]), step("unroll", "y", "secret_ii")]
    steps += [step("inline", "y.secret"), step("unroll", "y", "secret_other")]
    private = case(
        [tensor("x", [1.5] * 5), tensor("ids", [912345678] * 5, "i64")],
        [program],
        constants=[tensor("rows", [1, 4], "i64")],
        schedule={"steps": steps},
    )
    public, kept = anonymize(write("c.json", private))
    assert not re.search("secret|0.731257|873120455|912345678", json.dumps(public))
    assert [made["loops"] for made in public["schedule"]["steps"]] == [["loop0"], ["loop0i"]]
    assert [(entry["was"], entry["rule"], entry["what"]) for entry in kept[:3]] == [
        ("rows", "loop-positions", "2 values"),
        ("y", "common-number", "2"),
        ("y", "loop-positions", "0, 1, 5"),
    ]


@pytest.mark.parametrize("seed", range(2))
def test_nothing_of_a_model_reaches_its_report(tgauge, anonymize, adapter, tmp_path, seed):
    draw = np.random.default_rng(seed)
    first, second, table, x = draw.normal(size=(4, 4, 4)).astype("f")
    slope = np.float32(draw.uniform(1, 2))
    nodes = [
        helper.make_node("Einsum", ["secret_a", "secret_x"], ["secret_e"], equation="ij,jk->ik"),
        helper.make_node("Einsum", ["secret_e", "secret_b"], ["secret_f"], equation="ij,jk->ik"),
        helper.make_node(
            "Scaler", ["secret_f"], ["secret_s"], domain="ai.onnx.ml", scale=[slope], offset=[slope]
        ),
        helper.make_node("TopK", ["secret_s", "secret_k"], ["secret_top", "secret_i"], sorted=0),
        helper.make_node("Sub", ["secret_top", "secret_c"], ["secret_y"], "secret", "secret"),
    ]
    nodes[0].attribute[0].doc_string = "secret"
    weights = {
        "secret_a": first,
        "secret_b": second,
        "secret_c": table[:, :3],
        "secret_k": np.array([3]),
    }
    graph = helper.make_graph(
        nodes,
        "secret",
        [helper.make_tensor_value_info("secret_x", 1, ["secret_dim", 4])],
        [helper.make_tensor_value_info("secret_y", 1, [4, 3])],
        [numpy_helper.from_array(weight, name) for name, weight in weights.items()],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8, producer_name="secret")
    helper.set_model_props(model, {"secret": "secret"})
    onnx.save(model, tmp_path / "private.onnx")
    np.savez(tmp_path / "x.npz", secret_x=x)

    target = "--target", adapter(with_bugs(SUB_ADDS))
    _, kept = anonymize("private.onnx", "--inputs=x.npz", *target)
    assert {(entry["was"], entry["rule"]) for entry in kept} == {
        ("secret_k", "sizes"),
        ("secret_top", "setting"),
        ("secret_s", "foreign-op"),
    }
    # The opaque nodes' results are those of the new values, so a right compiler agrees with them.
    [line] = tgauge("check", "public.json", "--target=onnxruntime", "--json").lines
    assert line["verdict"] in ("pass", "undecided")

    tgauge("export", "public.json", "--format=onnx", "-o", "shared/test", status=0)
    tgauge("reduce", "public.json", *target, "-o", "shared/s.json", "--report=shared/bug", status=0)
    values = [*np.concatenate([first, second, table, x, first @ x], axis=None), slope]
    secrets = [b"secret", *(value.tobytes() for value in values)]
    secrets += [str(value).encode() for value in values if len(str(value)) > 8]
    files = [path for path in (tmp_path / "shared").rglob("*") if path.is_file()]
    assert_nothing_of(secrets, [tmp_path / "public.json", *files])
