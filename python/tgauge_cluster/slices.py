"""What runs on a Dask worker: one shard, for a limited time."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from distributed import Event, get_worker

from .archive import pack, unpack

SECONDS_BETWEEN_LOOKS = 1
MOST_CHARACTERS_OF_ERRORS = 4000

# Has the kernel kill the program when the worker dies. A process of its own, since `preexec_fn`
# isn't safe among threads.
DIE_WITH_PARENT = """
import ctypes, os, signal, sys
PR_SET_PDEATHSIG = 1
ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
if os.getppid() == int(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
"""


@dataclass(frozen=True)
class Slice:
    program: str
    flags: list[str]
    seconds: float
    #: When the campaign's time is up, in seconds since 1970. A slice may have to wait its turn.
    deadline: float
    #: The shard's folder as its last slice left it, packed.
    folder: bytes | None
    #: The files that the flags name, packed.
    sent: bytes | None
    drivers_cwd: str
    #: The name of the event with which the driver ends all slices early.
    stop: str


class Outcome(TypedDict):
    """Plain data, so that it unpickles anywhere."""

    #: Negative for a signal.
    status: int
    summary: dict[str, Any] | None
    errors: str
    folder: bytes | None


def run_slice(work: Slice) -> Outcome | None:
    """Gives nothing if the campaign ended before the slice's turn came."""
    stop = Event(work.stop)
    seconds = min(work.seconds, work.deadline - time.time())
    if stop.is_set() or seconds <= 0:
        return None
    worker = get_worker()
    program = shutil.which(work.program) or shutil.which(Path(work.program).name)
    if program is None:
        errors = f"the worker {worker.address} has no {work.program}; install it there"
        return Outcome(status=2, summary=None, errors=errors, folder=None)

    # Dask clears away the local directory of a worker that was killed.
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as name:
        scratch = Path(name).resolve()
        folder = scratch / "shard"
        if work.folder is not None:
            unpack(work.folder, folder)
        command = [str(Path(program).absolute()), "fuzz", *work.flags, "--json", f"--out={folder}"]
        command.append(f"--time={math.ceil(1000 * seconds)}ms")
        status, output, errors = run_until(stop, command, working_folder(work, scratch), scratch)
        return Outcome(
            status=status,
            summary=json.loads(output.splitlines()[-1]) if status in (0, 1, 4) else None,
            errors=errors.replace(f"{folder}/", "")[-MOST_CHARACTERS_OF_ERRORS:].strip(),
            folder=pack(folder) if folder.is_dir() else None,
        )


def working_folder(work: Slice, scratch: Path) -> Path:
    if work.sent is not None:
        unpack(work.sent, scratch / "sent")
        return scratch / "sent"
    return Path(work.drivers_cwd) if os.access(work.drivers_cwd, os.X_OK) else scratch


def run_until(stop: Event, command: list[str], cwd: Path, scratch: Path) -> tuple[int, str, str]:
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", DIE_WITH_PARENT, str(os.getpid()), *command],
        cwd=cwd,
        env={**os.environ, "TMPDIR": str(scratch)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,  # A terminal's Ctrl-C is for the driver alone.
    ) as process:
        try:
            interrupted = False
            while True:
                try:
                    output, errors = process.communicate(timeout=SECONDS_BETWEEN_LOOKS)
                    return process.returncode, output, errors
                except subprocess.TimeoutExpired:
                    if not interrupted and (interrupted := stop.is_set()):
                        process.send_signal(signal.SIGINT)
        finally:
            process.kill()
