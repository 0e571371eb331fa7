"""Running the program `tgauge`, which keeps compilers and their crashes out of this process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Generator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from ._core import InputError

PROGRAM = Path(__file__).parent / "bin" / "tgauge"
CLEAN, FINDING, BAD_INPUT, INCONCLUSIVE = 0, 1, 2, 4
SECONDS_TO_SAVE = 5

Word = str | float | PathLike[str]
Flag = Word | Sequence[Word] | None


def environment() -> dict[str, str]:
    """The program takes its compilers from this interpreter, unless the user names others."""
    defaults = {"TGAUGE_PYTHON": sys.executable}
    toolkit = PROGRAM.parents[2] / "nvidia" / "cu13"
    if (toolkit / "nvvm").is_dir() and not os.environ.get("CUDA_HOME"):
        defaults["TGAUGE_CUDA"] = str(toolkit)
    return os.environ | {name: os.environ.get(name) or path for name, path in defaults.items()}


def words_for(flags: Mapping[str, Flag]) -> list[str]:
    words = []
    for key, given in flags.items():
        flag = "--" + key.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                words.append(flag)
            elif isinstance(value, PathLike):
                words.append(f"{flag}={os.fspath(value)}")
            elif value is not None and value is not False:
                is_seconds = key in ("time", "timeout") and not isinstance(value, str)
                words.append(f"{flag}={value}{'s' * is_seconds}")
    return words


def lines_of(
    command: str, flags: Mapping[str, Flag], *paths: Path
) -> Generator[dict[str, Any], None, str]:
    """Yields what a command prints with --json, and returns its last words if it is inconclusive.

    The command is interrupted if the caller is.
    """
    words = [str(PROGRAM), *command.split(), "--json", *words_for(flags)]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as complaints,
        subprocess.Popen(
            [*words, *["--"] * bool(paths), *map(str, paths)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
            env=environment(),
        ) as process,
    ):
        try:
            yield from map(json.loads, process.stdout or [])
            status = process.wait()
        except BaseException:
            process.send_signal(signal.SIGINT)
            try:
                process.communicate(timeout=SECONDS_TO_SAVE)
            except subprocess.TimeoutExpired:
                process.kill()
            raise
        complaints.seek(0)
        text = ("\n" + complaints.read()).split("\ntgauge: ", 1)[-1].strip()
    if status in (CLEAN, FINDING, INCONCLUSIVE):
        return text if status == INCONCLUSIVE else ""
    if status == BAD_INPUT:
        raise InputError(text)
    raise RuntimeError(f"tgauge {command} ended with the status {status}: {text}")
