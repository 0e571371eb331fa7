"""Usage, and the commands that run no target: list, gen, eval, show and export."""

import re

import mpmath
import onnx
import pytest
from cases import CANCELLATION, DIVISION_BY_ZERO, FAULTY, NEGATION, case, node, tensor
from onnx import numpy_helper
from program import ROOT, read

COMMANDS = [
    "judge",
    "merge",
    "bisect",
    "report",
    "corpus minimise",
    "fuzz",
    "check",
    "reduce",
    "gen",
    "eval",
    "show",
    "export",
    "list",
]
COMMANDS += ["corpus add", "corpus run"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_that_uses_its_flags(tgauge, command):
    assert f"\n  {command.split()[0]} " in tgauge("--help", status=0).stdout
    options, example = tgauge(*command.split(), "--help", status=0).stdout.split("Example:")
    assert f"Usage: tgauge {command} " in options
    assert example.strip().startswith(f"tgauge {command} ")
    assert all(flag in options for flag in ["--json", *re.findall(r" (--?[a-z-]+)", example)])


def test_the_version_is_the_one_that_cases_record(tgauge, tmp_path):
    tgauge("gen", "--seed", 1, "-o", "c.json", status=0)
    version = read(tmp_path / "c.json")["origin"]["version"]
    assert tgauge("--version", status=0).stdout == f"tgauge {version}\n"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("fuz", "fuz"),
        ("fuzz", "--target"),
        ("fuzz --target gpu", "gpu"),
        ("fuzz --target recorded", "recorded"),
        ("fuzz --target loops --rnus 1", "--rnus"),
        ("fuzz --target loops --runs -1", "--runs"),
        ("fuzz --target loops --time soon", "soon"),
        ("fuzz --target loops --fault typo", "typo"),
        ("fuzz --target loops --shard 0/2", "--seed"),
        ("fuzz --target loops --seed 1 --shard 2/2", "--shard"),
        ("fuzz --target loops --known absent", "absent"),
        ("fuzz --target loops --out c.json", "--out"),
        ("check c.json --target loops --contract lax", "lax"),
        ("check c.json --target loops --memory lots", "lots"),
        ("check c.json --target loops --min-decided 2", "--min-decided"),
        ("check c.json --target recorded --fault sub-from-zero", "fault"),
        ("gen --seed 1 --json", "-o"),
        ("gen --seed 1 --ops Ad", '"Add"'),
        ("gen --seed 1 --dtypes f8", "f8"),
        ("gen --seed 1 --mode odd", "ordinary"),
        ("eval absent.json", "absent.json"),
        ("eval c.json --precision 1", "--precision"),
        ("show c.json --stage late", "llvm-opt"),
        ("export c.json --format pdf -o out", "onnx"),
        ("export c.json --format llvm -o c.json", "itself"),
        ("corpus run absent", "absent"),
        ("list things", "targets"),
    ],
)
def test_bad_usage_is_named(tgauge, write, words, named):
    write("c.json", NEGATION)
    result = tgauge(*words.split(), status=2)
    assert named in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("kind", "some"),
    [
        ("targets", {"loops", "cpu", "cpu:O3", "recorded"}),
        ("ops", {"Add", "QLinearConv"}),
        ("faults", {"sub-from-zero"}),
        ("contracts", {"strict", "portable"}),
    ],
)
def test_list_gives_the_same_names_as_text_and_as_json(tgauge, kind, some):
    names = [line["name"] for line in tgauge("list", kind, "--json", status=0).lines]
    assert [row.split()[0] for row in tgauge("list", kind, status=0).stdout.splitlines()] == names
    assert some < set(names)


def test_the_operator_page_is_current(tgauge):
    page = tgauge("list", "ops", "--markdown", status=0).stdout
    remedy = "run: tgauge list ops --markdown > docs/operators.md"
    assert (ROOT / "docs" / "operators.md").read_text() == page, remedy


def test_gen_depends_on_the_seed_and_the_index(tgauge, tmp_path):
    [line] = tgauge("gen", "--seed", 7, "--nodes", 5, "-o", "a.json", "--json", status=0).lines
    assert (line["case"], line["nodes"]) == ("a.json", 5)
    assert tgauge("gen", "--seed", 7, "--nodes", 5).stdout == (tmp_path / "a.json").read_text()
    for other in (["--seed", 8], ["--seed", 7, "--index", 1]):
        assert "wrote 5 nodes to b.json" in tgauge("gen", *other, "--nodes", 5, "-ob.json").stdout
        assert read(tmp_path / "b.json")["nodes"] != read(tmp_path / "a.json")["nodes"]


@pytest.mark.parametrize("bits", [128, 512])
def test_eval_is_as_precise_as_asked(tgauge, write, bits):
    path = write("c.json", case([tensor("x", [1])], [node("Exp", ["x"], "y")]))
    [line] = tgauge("eval", path, "--precision", bits, "--json", status=0).lines
    [element] = line["elements"]
    with mpmath.workprec(2 * bits):
        assert abs(mpmath.mpf(element["exact"]) - mpmath.e) < mpmath.ldexp(1, 12 - bits)
        assert element["lo"] < mpmath.e < element["hi"] < element["lo"] + 1e-5


def test_eval_shows_what_each_contract_permits(tgauge, write):
    path = write("c.json", CANCELLATION)
    assert "exact 1  permitted 0\n" in tgauge("eval", path, "--contract", "strict", status=0).stdout
    assert "under portable@2, 0 of 1 decided" in tgauge("eval", path, status=0).stdout
    assert "zero" in tgauge("eval", write("c.json", DIVISION_BY_ZERO), status=2).stderr


def test_eval_abridges_large_outputs(tgauge, write):
    path = write("c.json", case([tensor("x", list(range(40)))], [node("Neg", ["x"], "y")]))
    assert "8 more" in tgauge("eval", path, status=0).stdout
    assert "[39]  exact -39" in tgauge("eval", path, "--all", status=0).stdout


@pytest.mark.parametrize(
    ("stage", "part"),
    [
        ("graph", "= Relu(x)"),
        ("quantised", "= Relu(x)"),
        ("primitives", "= Max("),
        ("simplified", "= Max("),
        ("loops", "for "),
        ("bufferised", "for "),
        ("llvm", "define "),
        ("llvm-opt", "define "),
    ],
)
def test_show_prints_each_stage(tgauge, write, stage, part):
    path = write("c.json", case([tensor("x", [-1, 2])], [node("Relu", ["x"], "y")]))
    text = tgauge("show", path, "--stage", stage, status=0).stdout
    assert part in text
    assert tgauge("show", path, "--stage", stage, "--json", status=0).lines[0]["text"] == text


def test_show_reveals_a_planted_fault(tgauge, write):
    show = ("show", write("c.json", NEGATION), "--stage", "simplified")
    assert "Neg(" in tgauge(*show, status=0).stdout
    assert "Neg(" not in tgauge(*show, "--fault", "sub-from-zero", status=0).stdout


def test_export_writes_each_format(tgauge, write, tmp_path):
    path = write("c.json", NEGATION | {"metadata": {"ticket": 7}})
    for form in ("json", "onnx"):
        assert tgauge("export", path, "--format", form, "-o", form).stdout == f"wrote {form}\n"
    [line] = tgauge("export", path, "--format", "llvm", "-o", "llvm", "--json", status=0).lines
    assert "fneg" in (tmp_path / line["path"]).read_text()
    assert read(tmp_path / "json")["metadata"] == {"ticket": 7}
    expected = onnx.load_tensor(tmp_path / "onnx" / "test_data_set_0" / "output_0.pb")
    assert numpy_helper.to_array(expected).tolist() == [0, -1.5, 2]


@pytest.mark.parametrize(
    "words",
    [
        ("show",),
        ("show", "--stage", "loops"),
        ("show", "--stage", "llvm"),
        ("eval",),
        ("check", *FAULTY),
        ("reduce", *FAULTY, "-o", "small\x1b[2J.json"),
        ("corpus", "add", "--name", "filed\x1b[2J"),
    ],
    ids=lambda words: words[0],
)
def test_control_characters_in_names_stay_text(tgauge, write, words):
    x, y = "x\x1b[2J\r\x9b", "y\x07\nforged"
    contract = {"name": "mine\x1b[2J\nforged", "extends": "strict"}
    document = NEGATION | case([tensor(x, [1])], [node("Sub", ["zero", x], y)], contract=contract)
    result = tgauge(*words, write("c\x1b[2J.json", document))
    assert result.returncode == (1 if words[0] == "check" else 0)
    assert result.stdout
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|\nforged", result.stdout + result.stderr)
