"""The libFuzzer entries and their driver, with the main that replays files."""

import shlex
import subprocess

import pytest
from program import PROGRAM, ROOT, read
from run_libfuzzer import ENTRIES, dictionary, replay_commands


def replay(name, *words):
    return subprocess.run(
        [PROGRAM.with_name(f"fuzz-{name}"), *words], capture_output=True, text=True
    )


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_is_clean_on_its_seeds_and_on_halves_of_them(name, tmp_path):
    ENTRIES[name].seed(tmp_path)
    seeds = sorted(tmp_path.iterdir())[:: 5 if name == "differential" else 1]
    halves = [seed.with_suffix(".half") for seed in seeds]
    for seed, half in zip(seeds, halves, strict=True):
        half.write_bytes(seed.read_bytes()[: seed.stat().st_size // 2])
    result = replay(name, *seeds, *halves)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(": clean") > len(seeds) > 50


def test_every_entry_has_a_row_in_the_driver():
    assert {path.stem for path in ROOT.glob("fuzz/guided/entries/*.cpp")} == set(ENTRIES)


@pytest.mark.parametrize(
    ("name", "word"), [("json", "base64"), ("onnx", "Upsample"), ("ptx", ".mbarrier")]
)
def test_a_dictionary_has_the_readers_words(name, word):
    assert f'"{word}"' in dictionary(ENTRIES[name]).splitlines()


def test_a_finding_replays_and_reduces(tgauge, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tgauge("gen", "--seed", 1, "--count", 100, "--contract", "cpu", "-o", "{}.choices", status=0)
    fault = "broadcast-advances"
    inputs = (tmp_path / f"{index}.choices" for index in range(100))
    artifact = next(
        path
        for path in inputs
        if "found: " in replay("differential", f"--fault={fault}", path).stderr
    )
    tgauge("check", artifact, "--target", "loops", status=0)
    tgauge("reduce", artifact, "--target", "loops", "--fault", fault, "-o", "small.json", status=0)

    _, check, reduce = map(shlex.split, replay_commands("differential", artifact, fault))
    tgauge(*check[2:], status=1)
    tgauge(*reduce[2:], status=0)
    # Names may differ: a case file has them from the start, and choices get them when written.
    reduced = [
        read(path)["nodes"] for path in (artifact.with_suffix(".reduced.json"), "small.json")
    ]
    first, second = ([(node["op"], node.get("attrs")) for node in nodes] for nodes in reduced)
    assert first == second


def test_gen_writes_the_same_case_as_choices(tgauge, tmp_path):
    flags = ("--seed", 3, "--index", 5, "--count", 2, "--gpu-steps", "--contract", "cuda")
    for extension in ("json", "choices"):
        tgauge("gen", *flags, "-o", "{}." + extension, status=0)
    tgauge("export", "6.choices", "--format", "json", "-o", "again.json", status=0)
    seeded, again = read(tmp_path / "6.json"), read(tmp_path / "again.json")
    del seeded["origin"]
    assert again == {**seeded, "metadata": {"target": "cuda-sim"}}


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (("--nodes", 3), "write a .json file"),
        (("--dtypes", "f32"), "write a .json file"),
        (("--contract", "onnxruntime"), "choose from cpu, portable, strict"),
        (("--count", 2), "cases/{}.json"),
    ],
)
def test_gen_refuses_what_choices_cannot_hold(tgauge, flags, remedy):
    assert remedy in tgauge("gen", "--seed", 1, *flags, "-o", "a.choices", status=2).stderr
