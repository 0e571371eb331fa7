"""What the tests of the judge share."""

import json
import shutil
import subprocess

import pytest
from cases import case, node, tensor
from program import ROOT

EXAMPLE = ROOT / "examples" / "contest"
KIT = {"sandbox": {"kit": str(EXAMPLE / "kit")}}
NEGATION = case([tensor("x", [1, -2, 3])], [node("Neg", ["x"], "y")])
ZERO_MINUS = json.loads((EXAMPLE / "submissions/careful/zero-minus.json").read_text())
DIVISION = json.loads((EXAMPLE / "submissions/careful/negative-division.json").read_text())


def can_confine():
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return shutil.which("bwrap") and subprocess.run(trial, capture_output=True).returncode == 0


CAN_CONFINE = can_confine()
needs_sandbox = pytest.mark.skipif(not CAN_CONFINE, reason="bubblewrap doesn't work here")
# These tests' compilers are harmless, so most run wherever the tests do.
SANDBOX = () if CAN_CONFINE else ("--no-sandbox",)


def enter(folder, author, source="main()", **commands):
    """A compiler that runs `source`, with the starter kit at hand."""
    home = folder / "entries" / author
    home.mkdir(parents=True, exist_ok=True)
    (home / "main.py").write_text(f"import os, sys, time\nfrom starter import *\n{source}")
    manifest = {"run": "PYTHONPATH=$TGAUGE_KIT python3 -B main.py"} | commands
    (home / "compiler.json").write_text(json.dumps(manifest))
    return home


def by_name(entries, key):
    return {entry[key]: entry for entry in entries}


def points(scores):
    return {author["author"]: author["score"] for author in scores["authors"]}
