"""Schedule steps, stages and planted faults, as a user meets them."""

import json
import re

import pytest
from cases import DIVISION_BY_ZERO, case, node, step, tensor
from program import ROOT, read, run

FAULTS = run("list", "faults", "--json", status=0).lines
MATRIX = tensor("x", list(range(15)), shape=[3, 5])


def scheduled(*steps, op="Neg", **attrs):
    return case([MATRIX], [node(op, ["x"], "y", **attrs)], schedule={"steps": list(steps)})


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault["name"])
def test_a_fault_shows_on_its_case_and_is_blamed_on_its_stage(tgauge, fault):
    path = ROOT / "tests" / "faults" / f"{fault['name']}.json"
    target = ("--target", fault["target"], "--contract", fault["contract"])
    faulty = (*target, "--fault", fault["name"], "--json")
    [sound] = tgauge("check", path, *target, "--stages", "--json", status=0).lines
    assert {stage["verdict"] for stage in sound["stages"]} == {"pass"}
    [wrong] = tgauge("check", path, *faulty, "--stages", status=1).lines
    assert wrong["wrong_stage"] == fault["stage"]
    [reduced] = tgauge("reduce", path, *faulty, "-o", "small.json", status=0).lines
    assert reduced["blame"].partition(":")[0] == fault["stage"]


def test_check_says_what_became_of_each_step(tgauge, write):
    steps = step("split", "y", "i0", sizes=[2]), step("parallel", "y", "r0"), step("inline", "z")
    path = write("c.json", scheduled(*steps, op="ReduceSum", axes=[1]))
    [line] = tgauge("check", path, "--target", "cpu", "--json", status=0).lines
    reasons = {made["step"]: made["reason"] for made in line["steps"]}
    assert reasons.pop("split y i0 by 2") == ""
    assert reasons.pop("inline z").startswith("there is no such value")
    assert re.match(r"threads would race between the \w+ of y\[", reasons.pop("parallel y r0"))
    assert not reasons
    assert "threads would race" in tgauge("check", path, "--target", "cpu", status=0).stdout


@pytest.mark.parametrize(("contract", "applied"), [("strict", False), ("cpu", True)])
def test_the_contract_decides_whether_a_sum_becomes_a_vector(tgauge, write, contract, applied):
    path = write("c.json", scheduled(step("vectorise", "y", "r0"), op="ReduceSum", axes=[1]))
    check = ("check", path, "--target", "cpu", "--contract", contract, "--json")
    assert tgauge(*check, status=0).lines[0]["steps"][0]["applied"] == applied


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (step("vectorize", "y", "i0"), 'did you mean "vectorise"'),
        (step("tile", "y", "i0", sizes=[2, 2]), 'tile needs 2 in "loops", not 1'),
        (step("split", "y", "i0", sizes=[0]), '"sizes" must be from 1'),
        (step("unroll", "y", "i0", masked=True), "no tail to mask"),
        (step("promote", "y", "i0"), 'needs a "value"'),
    ],
)
def test_a_malformed_step_is_named(tgauge, write, bad, words):
    error = tgauge("show", write("c.json", scheduled(step("inline", "y"), bad)), status=2).stderr
    assert "schedule.steps[1]" in error
    assert words in error


def test_the_unrolled_copies_of_a_loop_share_its_local_buffer(tgauge, write):
    image = {"name": "x", "dtype": "f32", "shape": [1, 1, 256, 256], "fill": 1}
    filters = {"name": "w", "dtype": "f32", "shape": [128, 1, 1, 1], "fill": 2}
    steps = [
        step("split", "y", "i1", sizes=[2]),
        step("unroll", "y", "i1o"),
        step("promote", "y", "i1i", value="x"),
    ]
    conv = node("Conv", ["x", "w"], "y", strides=[255, 255])
    path = write("c.json", case([image, filters], [conv], schedule={"steps": steps}))
    [line] = tgauge("check", path, "--target", "cpu:O0", "--json", status=0).lines
    assert all(made["applied"] for made in line["steps"])


def test_a_schedule_cant_make_any_amount_of_code(tgauge, write):
    nodes = [node("Sin", [f"v{i}"], f"v{i + 1}") for i in range(40)]
    steps = [step("inline", f"v{i}") for i in range(1, 40)] + [step("unroll", "v40", "i0")]
    subject = case([tensor("v0", list(range(64)))], nodes, schedule={"steps": steps})
    text = tgauge("show", write("c.json", subject), "--stage", "scheduled", status=0).stdout
    assert "refused unroll v40 i0: the kernel's code would have more than" in text


def test_a_users_name_wins_over_a_part_of_a_composite(tgauge, write):
    nodes = [node("Softmax", ["x"], "y"), node("Neg", ["y"], "y.2")]
    path = write("c.json", case([MATRIX], nodes))
    assert "y.2: f32[3,5] = Neg(y)" in tgauge("show", path, "--stage=primitives", status=0).stdout


def test_undefined_constants_are_bad_input_to_show(tgauge, write):
    subject = case([], DIVISION_BY_ZERO["nodes"], constants=DIVISION_BY_ZERO["inputs"])
    shown = tgauge("show", write("c.json", subject), "--stage", "simplified", status=2)
    assert "divided by zero" in shown.stderr


def test_stages_needs_a_builtin_target(tgauge, write):
    check = ("check", write("c.json", scheduled()), "--stages", "--target", "recorded")
    assert "built-in" in tgauge(*check, status=2).stderr


def test_gen_adds_the_steps_of_the_campaign(tgauge, tmp_path):
    tgauge("fuzz", "--target=loops", "--seed=3", "--runs=8", "--save-cases=all", status=0)
    saved = [read(path) for path in (tmp_path / "all").iterdir()]
    assert any("steps" in one.get("schedule", {}) for one in saved)
    for one in saved:
        gen = ("gen", "--seed=3", "--index", one["origin"]["index"], "--contract=cpu", "--steps")
        made = json.loads(tgauge(*gen, status=0).stdout)
        assert (made["nodes"], made.get("schedule")) == (one["nodes"], one.get("schedule"))


def test_anonymising_keeps_the_steps_and_none_of_their_names(tgauge, write, tmp_path):
    steps = [step("split", "secret.0", "i0", sizes=[2]), step("inline", "secret and absent")]
    subject = case([MATRIX], [node("Softmax", ["x"], "secret")], schedule={"steps": steps})
    faulty = ("--target", "loops", "--fault", "dropped-tile-tail")
    export = ("export", write("c.json", subject), "--anonymize", "--format=json", "-o", "out.json")
    tgauge(*export, *faulty, status=0)
    assert "secret" not in (tmp_path / "out.json").read_text()
    tgauge("check", "out.json", *faulty, status=1)


def test_the_manuals_example_gives_the_loops_that_it_shows(tgauge, tmp_path):
    page = (ROOT / "docs" / "schedules.md").read_text()
    subject, loops = re.findall(r"```(?:json|text)\n(.*?)```", page, re.S)[:2]
    (tmp_path / "c.json").write_text(subject)
    assert tgauge("show", "c.json", "--stage", "vectorised", status=0).stdout == loops
