"""Shell completion: what the program offers, and what a real shell makes of it."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from program import PROGRAM, ROOT, listed, run

SCRIPTS = ROOT / "cli/completion"


def offered(*words):
    lines = run("__complete", *words, status=0).stdout.splitlines()
    return [line.split("\t")[0] for line in lines[1:]]


def test_every_command_and_flag_of_the_help_is_offered():
    commands = run("--help").stdout.split("Subcommands:")[1].split("\n\n")[0]
    assert offered("") == re.findall(r"^  (\w+)", commands, re.MULTILINE)
    for command in offered(""):
        flags = re.findall(r"^  (-\S+)", run(command, "--help").stdout, re.MULTILINE)
        assert set(",".join(flags).split(",")) <= set(offered(command, "-"))


@pytest.mark.parametrize(
    ("flag", "kind"), [("--fault", "faults"), ("--ops", "ops"), ("--contract", "contracts")]
)
def test_names_are_those_that_list_gives(flag, kind):
    assert offered("fuzz", flag, "") == list(dict.fromkeys(listed(kind)))


def test_fixed_choices_are_those_that_the_commands_name():
    refusal = run("export", "case.json", "--format", "?", "-o", "out", status=2).stderr
    assert refusal.strip().endswith(", ".join(offered("export", "--format", "")))
    assert run("list", "?", status=2).stderr.strip().endswith(", ".join(offered("list", "")))


def test_odd_lines_offer_nothing():
    assert offered("fuzz", "--seed", "") == offered("fuzz", "--no-such=") == []
    assert offered("fuzz", "--json=") == offered("no-such", "$(x)") == []


# What is typed before the Tab key, and the last word that the program then gets.
KEYSTROKES = {
    "fuz": "fuzz",
    "corpus ru": "run",
    "fuzz --stop-on": "--stop-on-finding",
    "fuzz --json --target onnxr": "onnxruntime",
    "fuzz --target cpu:O3": "cpu:O3",
    "fuzz --fault=sub-fr": "--fault=sub-from-zero",
    "fuzz --ops Add,Transp": "Add,Transpose",
    "fuzz --target python:my_a": "python:my_adapter.py",
    "fuzz --out my_": "my_folder",
    "check first.json two": "two words.json",
}

SET_UP = {
    "bash": (["--norc", "-i"], f"source '{SCRIPTS}/tgauge.bash'"),
    "zsh": (["-f", "-i"], "fpath=(functions $fpath); autoload compinit; compinit -u -D"),
    "fish": (["--no-config", "-i"], f"source '{SCRIPTS}/tgauge.fish'"),
}


@pytest.mark.parametrize("shell", SET_UP)
def test_the_tab_key(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    for name in ["my_folder", "functions", "bin"]:
        (tmp_path / name).mkdir()
    for name in ["my_adapter.py", "two words.json"]:
        (tmp_path / name).touch()
    shutil.copy(SCRIPTS / "tgauge.zsh", tmp_path / "functions/_tgauge")
    recorder = tmp_path / "bin/tgauge"
    recorder.write_text(
        '#!/bin/sh\n[ "$1" = __complete ] && exec "$REAL" "$@"\n'
        'for last; do :; done; echo "${last%/}" >>typed\n'
    )
    recorder.chmod(0o755)

    flags, set_up = SET_UP[shell]
    path = f"{tmp_path}/bin:{os.environ['PATH']}"
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [shell, *flags],
        cwd=tmp_path,
        env={"PATH": path, "HOME": str(tmp_path), "TERM": "xterm", "REAL": str(PROGRAM)},
        preexec_fn=lambda: os.login_tty(terminal),
    ) as process:
        os.close(terminal)
        lines = [set_up, *(f"tgauge {keys}\t" for keys in KEYSTROKES), "exit"]
        os.write(keyboard, "".join(line + "\n" for line in lines).encode())
        subprocess.run(["cat"], stdin=keyboard, capture_output=True, timeout=60)
        process.kill()
    os.close(keyboard)
    assert (tmp_path / "typed").read_text().splitlines() == list(KEYSTROKES.values())
