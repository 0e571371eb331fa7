"""Seeds and runs one libFuzzer entry, and says how to replay what it finds.

usage: run_libfuzzer.py NAME [--out=DIR] [FLAG...] [FILE...]
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TGAUGE = Path(os.environ.get("TGAUGE", ROOT / "build" / "tgauge"))
FLAGS = (
    "-max_len=8192",
    "-len_control=0",
    "-timeout=60",
    "-entropic_scale_per_exec_time=1",
    "-print_final_stats=1",
)
WORD_IN_QUOTES = re.compile(r'"([\w.:%@+-]{2,40})"')


def tgauge(*words: object, check: bool = True) -> None:
    subprocess.run([TGAUGE, *map(str, words)], stdout=subprocess.DEVNULL, check=check)


def seed_differential(folder: Path) -> None:
    for seed, (steps, contract, count) in enumerate([
        ("--steps", "cpu", 300),
        ("--steps", "portable", 100),
        ("--steps", "strict", 50),
        ("--gpu-steps", "cuda", 150),
    ]):  # fmt: skip
        place = folder / f"{seed}-{{}}.choices"
        tgauge("gen", steps, "--contract", contract, "--seed", seed, "--count", count, "-o", place)


def small_cases(folder: Path, steps: str, count: int) -> list[Path]:
    """Generated ones, and the project's own, which have the rarer schedules."""
    tgauge("gen", steps, "--seed", 1, "--nodes", 2, "--count", count, "-o", folder / "{}.json")
    tgauge("gen", "--seed", 2, "--nodes", 1, "--contract", "cuda", "-o", folder / "contract.json")
    for own in [*ROOT.glob("tests/faults/*.json"), *ROOT.glob("corpus/regressions/*.json")]:
        (folder / own.name).write_bytes(own.read_bytes())
    for case in folder.iterdir():
        if case.stat().st_size > 4096:
            case.unlink()
    return sorted(folder.iterdir())


def add_dynamic_models(folder: Path) -> None:
    tgauge("gen", "--dynamic", "--seed", 3, "--nodes", 2, "--count", 100, "-o", folder / "d{}.json")


def seed_json(folder: Path) -> None:
    add_dynamic_models(folder)
    for seed, flags in enumerate([["--loops"], ["--loops", "--grad"]]):
        place = folder / f"loops-{seed}-{{}}.json"
        tgauge("gen", *flags, "--steps", "--seed", seed, "--nodes", 1, "--count", 40, "-o", place)
    small_cases(folder, "--steps", 300)


def seed_onnx(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        add_dynamic_models(Path(scratch))
        for case in small_cases(Path(scratch), "--steps", 200):
            if re.search('"op": "(Loops|Gradient)"', case.read_text()):
                continue
            exported = case.with_suffix("")
            tgauge("export", case, "--format", "onnx", "-o", exported)
            (folder / f"{case.stem}.onnx").write_bytes((exported / "model.onnx").read_bytes())


def seed_ptx(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for case in small_cases(Path(scratch), "--gpu-steps", 60):
            tgauge("export", case, "--format", "ptx", "-o", case.with_suffix(".ptx"))
        for module in [*Path(scratch).glob("*.ptx"), *ROOT.glob("fuzz/guided/seeds/*.ptx")]:
            (folder / module.name).write_bytes(module.read_bytes())


@dataclass(frozen=True)
class Entry:
    extension: str
    seed: Callable[[Path], None]
    # The folders whose string literals are the words of its input.
    vocabulary: tuple[str, ...] = ()


ENTRIES = {
    "differential": Entry(".choices", seed_differential),
    "json": Entry(".json", seed_json, ("ir/base", "ir/case", "ir/json", "ir/ops", "ir/routine")),
    "onnx": Entry(".onnx", seed_onnx, ("ir/onnx", "ir/ops")),
    "ptx": Entry(".ptx", seed_ptx, ("simulator",)),
}


def dictionary(entry: Entry) -> str:
    sources = [path for folder in entry.vocabulary for path in (ROOT / folder).rglob("*.cpp")]
    words = {word for path in sources for word in WORD_IN_QUOTES.findall(path.read_text())}
    if entry.extension == ".ptx":
        words |= {f".{word}" for word in words if word[0].isalnum()}
    words |= {str(edge) for bits in (16, 31, 32, 63) for edge in (2**bits - 1, -(2**bits))}
    return "".join(f'"{word}"\n' for word in sorted(words))


def shown(*words: object) -> str:
    return shlex.join(os.path.relpath(w) if isinstance(w, Path) else str(w) for w in words)


def replay_commands(name: str, artifact: Path, fault: str) -> list[str]:
    """Writes a case file beside choices, which only this version reads the same way."""
    dev = os.path.join(os.path.relpath(ROOT), "dev")  # noqa: PTH118 (it must keep a leading dot)
    planted = [f"--fault={fault}"] if fault else []
    commands = [shown(dev, "fuzz", name, *planted, artifact)]
    if name != "differential":
        return commands
    case = artifact.with_suffix(".json")
    tgauge("export", artifact, "--format", "json", "-o", case, check=False)
    if not case.exists():  # The generator itself has failed.
        return commands
    target = json.loads(case.read_text())["metadata"]["target"]
    if fault:
        listing = subprocess.check_output([TGAUGE, "list", "faults", "--json"]).splitlines()
        target = next(row["target"] for row in map(json.loads, listing) if row["name"] == fault)
    on_target = [case, "--target", target, *planted]
    return [
        *commands,
        shown(dev, "run", "check", *on_target),
        shown(dev, "run", "reduce", *on_target, "-o", artifact.with_suffix(".reduced.json")),
    ]


def value_of(flag: str, words: list[str]) -> str:
    values = [word.removeprefix(flag) for word in words if word.startswith(flag)]
    return values[-1] if values else ""


def main(name: str, words: list[str]) -> int:
    entry = ENTRIES[name]
    known = (
        "--out=",
        *(["--target=", "--contract=", "--fault="] if name == "differential" else []),
    )
    for word in words:
        if word.startswith("--") and not word.startswith(known):
            print(f"{name} takes {', '.join(known)} and libFuzzer's flags, but not {word}",
                  file=sys.stderr)  # fmt: skip
            return 2
    out = Path(value_of("--out=", words) or ROOT / "tgauge-out" / "guided") / name
    corpus, found = out / "corpus", out / "found"
    for folder in (corpus, found):
        folder.mkdir(parents=True, exist_ok=True)
    command: list[str | Path] = [ROOT / "build-fuzz" / f"fuzz-{name}", *FLAGS]
    command.append(f"-artifact_prefix={found}/")

    with tempfile.TemporaryDirectory() as scratch:
        if not any(Path(word).is_file() for word in words):
            seeds, words_file = Path(scratch, "seeds"), Path(scratch, "words")
            seeds.mkdir()
            entry.seed(seeds)
            command += [corpus, seeds]
            if entry.vocabulary:
                words_file.write_text(dictionary(entry))
                command.append(f"-dict={words_file}")
        # libFuzzer answers Ctrl-C itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        environment = {"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, "TMPDIR": scratch}
        status = subprocess.run([*command, *words], env=environment).returncode

    for saved in sorted(path for path in found.iterdir() if not path.suffix):
        artifact = saved.replace(saved.with_suffix(entry.extension))
        commands = replay_commands(name, artifact, value_of("--fault=", words))
        print(f"\nsaved {shown(artifact)}; to replay it:", *commands, sep="\n  ")
    interrupted, bad_usage = 72, 2
    return 0 if status in (0, interrupted) else bad_usage if status == bad_usage else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
