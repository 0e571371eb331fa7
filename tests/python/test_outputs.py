"""No command replaces a file that it didn't write, and a failed write leaves nothing behind."""

import json
import os
import resource
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from adapters import with_bugs
from building import tg
from cases import BURIED_NEGATION, FAULTY, NEGATION, ZERO, case, node, tensor
from program import PROGRAM, ROOT, read

REDUCE = f"reduce c.json {' '.join(FAULTY)}"
WRONG_EVERYWHERE = "[y + y.dtype.type(1) for y in session.run(None, inputs)]"
# Each command, with the files that it writes.
COMMANDS = {
    "gen --seed 1 -o out.json": ["out.json"],
    "gen --seed 1 -o out.choices": ["out.choices"],
    "gen --seed 1 --count 3 -o {}.json": ["2.json"],
    "export c.json --format json -o out.json": ["out.json"],
    "export c.json --format json --anonymize -o out.json": ["out.json"],
    "export c.json --format onnx -o out": ["out/model.onnx", "out/test_data_set_0/input_0.pb"],
    "export c.json --format mlir -o out.mlir": ["out.mlir"],
    "export c.json --format llvm -o out.ll": ["out.ll"],
    "export c.json --format ptx -o out.ptx": ["out.ptx", "out.ptx.json"],
    "tune c.json --target cpu --time 100ms -o out.json": ["out.json", "out.json.wrong.json"],
    f"{REDUCE} -o out.json --report bug": [
        "out.json",
        *(f"bug/{name}" for name in ["case.json", "original.json", "finding.json", "report.md"]),
        *(f"bug/{name}" for name in ["repro.sh", "onnx/model.onnx"]),
    ],
    "corpus run cases --target loops --junit out.xml": ["out.xml"],
    "judge entries --target loops --no-sandbox --out out": [
        f"out/{name}"
        for name in ["journal.jsonl", "leaderboard.json", "leaderboard.html", "matrix.csv"]
    ],
}
# What a user might keep under such a name.
USERS_FILES = {
    ".json": json.dumps(NEGATION, indent=2),
    ".html": '<!DOCTYPE html>\n<html lang="en">\n<title>Mine</title>',
    ".xml": '<?xml version="1.0"?>\n<testsuites><testsuite name="pytest"/></testsuites>',
    ".md": "# Notes\n",
    ".sh": "#!/bin/sh\n",
}


@pytest.fixture(autouse=True)
def inputs(write):
    write("c.json", BURIED_NEGATION)
    write("cases/c.json", NEGATION)
    write("entries/ada/c.json", NEGATION)


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if "cache" not in path.relative_to(folder).parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("command", "name"), [(command, name) for command in COMMANDS for name in COMMANDS[command]]
)
def test_a_users_file_stops_the_command_before_it_writes(tgauge, tmp_path, command, name):
    put(tmp_path / name, USERS_FILES.get((tmp_path / name).suffix, "mine"))
    before = snapshot(tmp_path)
    complaint = tgauge(*command.split(), status=2).stderr
    assert name in complaint
    assert "choose another path" in complaint
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_replaces_its_own_output(tgauge, write, command):
    tgauge(*command.split(), status=0)
    write("c.json", NEGATION)
    tgauge(*command.replace("--seed 1", "--seed 2").split(), status=0)


def test_what_the_first_release_wrote_is_replaced_too(tgauge, tmp_path):
    old = shutil.copytree(ROOT / "tests/released", tmp_path / "old")
    finding = old / "campaign/findings/mismatch-sub-6a4277cf"
    tgauge(*REDUCE.split(), "-o", old / "cases/loops.json", status=0)
    tgauge("export", "c.json", "--format=ptx", "-o", old / "plan/kernels.ptx", status=0)
    tgauge("report", finding, "-o", old / "contest/results/leaderboard.html", status=0)


@pytest.mark.parametrize("name", ["report.md", "repro.sh"])
def test_a_first_release_report_may_have_been_edited(tgauge, tmp_path, name):
    released = ROOT / "tests/released/campaign/findings/mismatch-sub-6a4277cf"
    bug = shutil.copytree(released, tmp_path / "bug", ignore=shutil.ignore_patterns("onnx", "rep*"))
    edited = (released / name).read_text().replace("loops", "my-loops")
    put(bug / name, edited)
    command = *REDUCE.split(), "-o", "small.json", "--report=bug"
    assert name in tgauge(*command, status=2).stderr
    assert (bug / name).read_text() == edited
    (bug / name).unlink()
    tgauge(*command, status=0)


@pytest.mark.parametrize("name", ["input_0.pb", "output_5.pb", "copied", "model.onnx"])
def test_an_export_keeps_what_was_put_in_its_test_folder(tgauge, tmp_path, name):
    export = "export", "c.json", "--format=onnx", "-o", "out"
    tgauge(*export, status=0)
    data = tmp_path / "out/test_data_set_0"
    if name == "copied":
        shutil.copy(data / "output_0.pb", data / "output_1.pb")
    elif name == "model.onnx":
        model = onnx.load(tmp_path / "out" / name)
        model.graph.name = "mine"
        onnx.save(model, tmp_path / "out" / name)
    else:
        values = onnx.load_tensor(data / "input_0.pb")
        values.raw_data = bytes([1]) * len(values.raw_data)
        onnx.save_tensor(values, data / name)
    before = snapshot(tmp_path)
    tgauge(*export, status=2)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["bug/case.json", "bug/original.json", "link.json"])
def test_only_a_finding_replaces_a_findings_case(tgauge, tmp_path, name):
    tgauge(*REDUCE.split(), "-o", "small.json", "--report=bug", status=0)
    (tmp_path / "link.json").symlink_to("bug/case.json")
    before = snapshot(tmp_path)
    assert "a finding needs" in tgauge("gen", "--seed=1", "-o", name, status=2).stderr
    tgauge(*REDUCE.split(), "-o", name, status=2)
    with pytest.raises(tg.BuildError, match="a finding needs"):
        small_case().save(tmp_path / name)
    assert snapshot(tmp_path) == before


def test_a_case_with_a_comment_is_the_users(tgauge, tmp_path):
    path = tmp_path / "out.json"
    tgauge("gen", "--seed=1", "-o", path, status=0)
    put(path, path.read_text() + "// Fails on Tuesdays.\n")
    tgauge("gen", "--seed=2", "-o", path, status=2)
    with pytest.raises(tg.BuildError, match="would overwrite"):
        small_case().save(path)


def test_only_recorded_choices_are_replaced(tgauge, tmp_path):
    for flags in [("--seed=1", "--steps"), ("--seed=2", "--gpu-steps"), ("--seed=3",)] * 2:
        tgauge("gen", *flags, "--count=20", "-o", "{}.choices", status=0)
    path = tmp_path / "0.choices"
    for foreign in [np.arange(1, 40).tobytes(), b"\0\0", path.read_bytes() + b"mine"]:
        path.write_bytes(foreign)
        tgauge("gen", "--seed=1", "-o", path, status=2)
        assert path.read_bytes() == foreign


def test_a_page_replaces_no_other_page(tgauge, tmp_path):
    tgauge(*REDUCE.split(), "-o", "small.json", "--report", "bug", status=0)
    page = put(tmp_path / "index.html", USERS_FILES[".html"])
    tgauge("report", "bug", "-o", page, status=2)
    assert page.read_text() == USERS_FILES[".html"]


def test_saved_cases_replace_no_users_case(tgauge, write):
    path = write("saved/000000.json", NEGATION)
    tgauge("fuzz", "--target=loops", "--seed=1", "--runs=1", "--save-cases=saved", status=2)
    assert read(path) == NEGATION


def test_a_case_can_be_rewritten_in_place(tgauge, tmp_path):
    tgauge("export", "c.json", "--format=json", "-o", "c.json", status=0)
    assert (tmp_path / "c.json").read_text().count("\n") > 5
    tgauge("export", "c.json", "--format=json", "--anonymize", "-o", "c.json", status=2)
    tgauge(*REDUCE.split(), "-o", "c.json", status=2)


@pytest.mark.parametrize("name", ["bug", "bug/original.json", "bug/finding.json", "bug/report.md"])
def test_two_outputs_of_one_command_dont_collide(tgauge, tmp_path, name):
    assert "too" in tgauge(*REDUCE.split(), "-o", name, "--report=bug", status=2).stderr
    assert not (tmp_path / "bug").exists()


def test_a_report_keeps_what_was_added_or_edited(tgauge, tmp_path):
    command = *REDUCE.split(), "-o", "bug/case.json", "--report", "bug"
    tgauge(*command, status=0)
    added = [put(tmp_path / "bug" / name) for name in ["repro.py", "onnx/model.opt.onnx"]]
    tgauge(*command, status=0)
    assert [path.read_text() for path in added] == ["mine", "mine"]
    assert os.access(tmp_path / "bug/repro.sh", os.X_OK)

    report = tmp_path / "bug/report.md"
    put(report, report.read_text() + "Filed upstream.\n")
    assert "report.md" in tgauge(*command, status=2).stderr
    assert "upstream" in report.read_text()


def test_a_model_stays_while_a_later_data_set_needs_it(tgauge, tmp_path):
    export = "--format=onnx", "-o", "out"
    tgauge("export", "c.json", *export, status=0)
    shutil.copytree(tmp_path / "out/test_data_set_0", tmp_path / "out/test_data_set_1")
    tgauge("export", "c.json", *export, status=0)
    assert "test_data_set_1" in tgauge("export", "cases/c.json", *export, status=2).stderr


def large_case(first):
    large = tg.Case()
    large.output(y=-large.input("x", np.arange(first, first + 2_200_000, dtype="f4")))
    return large


def small_case():
    small = tg.Case()
    small.output(y=-small.input("x", [1.0]))
    return small


@pytest.fixture(params=["tgauge", "python"])
def save(request, tgauge, tmp_path):
    def by_export(subject, name):
        put(tmp_path / "source/c.json", subject.text())
        tgauge("export", "source/c.json", "--format=json", "-o", name, status=0)

    def by_builder(subject, name):
        subject.save(tmp_path / name)

    return by_export if request.param == "tgauge" else by_builder


def test_a_data_file_goes_only_with_the_last_case_that_names_it(save, tmp_path):
    def data_files():
        return {path.name: path.read_bytes()[:4] for path in tmp_path.glob("*.data")}

    zero, one = np.float32(0).tobytes(), np.float32(1).tobytes()
    save(large_case(1), "big.json")
    save(large_case(0), "big.json")
    assert data_files() == {"big.json.data": zero}

    shutil.copy(tmp_path / "big.json", tmp_path / "big.bak")
    save(large_case(1), "big.json")
    assert data_files() == {"big.json.data": zero, "big.json.2.data": one}
    assert read(tmp_path / "big.json")["inputs"][0]["file"] == "big.json.2.data"
    save(small_case(), "big.json")
    assert data_files() == {"big.json.data": zero}


def test_linked_data_is_not_written_through(save, tmp_path):
    for folder in "pq":
        (tmp_path / folder).mkdir()
    save(large_case(0), "p/big.json")
    shutil.copy(tmp_path / "p/big.json", tmp_path / "q")
    (tmp_path / "q/big.json.data").symlink_to("../p/big.json.data")
    before = snapshot(tmp_path / "p")
    save(large_case(1), "q/big.json")
    assert snapshot(tmp_path / "p") == before
    assert (tmp_path / "q/big.json.data").is_symlink()
    assert read(tmp_path / "q/big.json")["inputs"][0]["file"] == "big.json.2.data"


def test_the_builder_replaces_no_users_file(tmp_path):
    with pytest.raises(tg.BuildError, match="would overwrite"):
        small_case().save(tmp_path / "c.json")
    assert read(tmp_path / "c.json") == BURIED_NEGATION


@pytest.mark.parametrize("is_fresh", [True, False])
@pytest.mark.parametrize(
    "command",
    ["export c.json --format onnx -o deep/out", f"{REDUCE} -o /dev/null --report deep/out"],
)
def test_a_full_disk_leaves_things_as_they_were(tgauge, write, tmp_path, command, is_fresh):
    if not is_fresh:
        tgauge(*command.split(), status=0)
    values = [0, *range(1, 30_000)]
    write("c.json", case([tensor("w", values)], [node("Sub", ["zero", "w"], "y")], constants=ZERO))
    before = snapshot(tmp_path)
    result = subprocess.run(
        [PROGRAM, *command.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (result.returncode, "make room" in result.stderr) == (2, True), result.stderr
    assert snapshot(tmp_path) == before


def test_links_streams_and_permissions_are_respected(tgauge, tmp_path):
    real = put(tmp_path / "real.json", "")
    real.chmod(0o600)
    (tmp_path / "link.json").symlink_to("real.json")
    tgauge("gen", "--seed=1", "-o", "link.json", status=0)
    assert (tmp_path / "link.json").is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    piped = tgauge("gen", "--seed=1", "-o", "/dev/stdout", status=0).stdout
    assert piped.startswith(real.read_text())


@pytest.mark.parametrize("flag", ["--fault=sub-from-zero", "--baseline=loops", "--timeout=1s"])
def test_export_ignores_no_flag(tgauge, flag):
    result = tgauge("export", "c.json", "--format=llvm", "-o", "out.ll", flag, status=2)
    assert flag.partition("=")[0] in result.stderr


def test_reduction_needs_no_identity_outside_the_ops(tgauge, write, program, tmp_path):
    program("#!/bin/sh\n", "always")
    write("c.json", case([tensor("x", [1, 2])], [node("Softmax", ["x"], "y")]))
    for limit in ["--ops=Softmax", "--exclude-ops=Identity"]:
        tgauge("reduce", "c.json", "--test=./always", limit, "-o", "small.json", status=0)
        tgauge("export", "small.json", "--format=onnx", "-o", "out", status=0)
        ops = [made.op_type for made in onnx.load(tmp_path / "out/model.onnx").graph.node]
        assert len(ops) == 1
        assert ops == ["Softmax"] if limit.startswith("--ops") else ops != ["Identity"]


def test_a_campaigns_findings_stay_inside_the_ops(tgauge, adapter, tmp_path):
    target = adapter(with_bugs().replace("session.run(None, inputs)", WRONG_EVERYWHERE))
    flags = "--ops=Softmax", "--dtypes=f32", "--seed=1", "--runs=3", "--out=out"
    tgauge("fuzz", "--target", target, *flags, status=1)
    models = [onnx.load(path) for path in tmp_path.glob("out/findings/*/onnx/model.onnx")]
    assert {made.op_type for model in models for made in model.graph.node} == {"Softmax"}
