"""Runs and times cases in a worker of the target `cpu`. docs/pipeline.md describes the messages.

`tgauge tune` times in the same way, but first waits for the reference, which is slow at such sizes.
"""

import base64
import json
import os
import re
import select
import socket
from pathlib import Path
from typing import Any, Self

import numpy as np
from host import WORKER_SOCKET, encode_outputs
from running import PROGRAM
from tgauge_dtypes import numpy_dtype
from tgauge_messages import Frame, encode_frame, fields_of, read_frame, tensors_in

BUILTIN = PROGRAM.with_name("tgauge-builtin")
GUARD_KIB = 64
# In smaps: a mapping's permissions, its size, and how much of it is resident.
MAPPING = re.compile(r"^\w+-\w+ (\S+) .*?^Size: +(\d+).*?^Rss: +(\d+)", re.MULTILINE | re.DOTALL)


def array_of(entry: dict[str, Any]) -> np.ndarray:
    """A tensor of a case file that `tgauge_cases` wrote."""
    dtype, shape = numpy_dtype(entry["dtype"]), entry["shape"]
    if "base64" in entry:
        return np.frombuffer(base64.b64decode(entry["base64"]), dtype).reshape(shape)
    return np.resize(np.array(entry.get("values", entry.get("fill")), dtype), shape)


class Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            handed_over = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), WORKER_SOCKET)]
            self._pid = os.posix_spawn(
                BUILTIN, [str(BUILTIN), "cpu"], os.environ, file_actions=handed_over
            )
            self._socket = ours.dup()
        self._replies = self._socket.makefile("rb")
        self._inputs: Frame = []
        self._reply()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._replies.close()
        self._socket.close()
        os.waitpid(self._pid, 0)

    def outputs(self, case: str) -> list[np.ndarray]:
        self._send(b"run once", b"case", case.encode())
        return self._answer()

    def compile_for_timing(self, case: str) -> None:
        self._send(b"compile", b"case", case.encode())
        self._answer()
        self._inputs = encode_outputs([array_of(entry) for entry in json.loads(case)["inputs"]])[1:]

    def quickest_run(self) -> float:
        """Of those in 30 ms, and at least three, for the case that was compiled last."""
        self._send(b"time", *self._inputs)
        return float(self._answer()[0].min())

    def peak_bytes(self) -> int:
        """Of the storages, inputs included, while the case that was compiled last runs."""
        self._send(b"time", *self._inputs)
        peak = 0
        while not select.select([self._socket], [], [], 0.002)[0]:
            peak = max(peak, self._storage_bytes())
        self._answer()
        return peak

    def _storage_bytes(self) -> int:
        """What is resident between guard pages, so neither the compiler nor the request."""
        mappings = MAPPING.findall(Path(f"/proc/{self._pid}/smaps").read_text())
        is_guard = [access == "---p" and int(size) >= GUARD_KIB for access, size, _ in mappings]
        inner = zip(is_guard, mappings[1:], is_guard[2:], strict=False)
        return 1024 * sum(
            int(resident) for before, (*_, resident), after in inner if before and after
        )

    def _send(self, *request: bytes) -> None:
        self._socket.sendall(encode_frame(list(request)))

    def _reply(self) -> Frame:
        reply = read_frame(self._replies)
        if reply is None:
            raise SystemExit("the worker died")
        return reply

    def _answer(self) -> list[np.ndarray]:
        reply = self._reply()
        fields = fields_of(reply)
        if reply[0] != b"ok":
            raise SystemExit(b": ".join([reply[0], *fields[b"text"]]).decode())
        return tensors_in(fields)
