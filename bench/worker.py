"""Runs and times cases in a worker of the target `cpu`. docs/pipeline.md describes the frames.

`tgauge tune` times in the same way, but first waits for the reference, which is slow at such sizes.
"""

import os
import re
import select
import socket
from pathlib import Path
from typing import Self

import numpy as np
from host import WORKER_SOCKET, Frame, encode_frame, numpy_dtype, read_frame
from running import PROGRAM

FIELDS_PER_DECISION = 4
GUARD_KIB = 64
# In smaps: a mapping's permissions, its size, and how much of it is resident.
MAPPING = re.compile(r"^\w+-\w+ (\S+) .*?^Size: +(\d+).*?^Rss: +(\d+)", re.MULTILINE | re.DOTALL)


class Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            handed_over = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), WORKER_SOCKET)]
            self._pid = os.posix_spawn(
                PROGRAM, [str(PROGRAM), "worker"], os.environ, file_actions=handed_over
            )
            self._socket = ours.dup()
        self._replies = self._socket.makefile("rb")
        self._reply()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._replies.close()
        self._socket.close()
        os.waitpid(self._pid, 0)

    def outputs(self, case: str) -> list[np.ndarray]:
        self._send(b"code", b"", case.encode())
        return self._answer()

    def compile_for_timing(self, case: str) -> None:
        self._send(b"compile", b"timer", b"", case.encode())
        self._answer()

    def quickest_run(self, case: str) -> float:
        """Of those in 30 ms, and at least three, for the case that was compiled last."""
        self._send(b"again", b"timer", b"", case.encode())
        return float(self._answer()[0].min())

    def peak_bytes(self, case: str) -> int:
        """Of the storages, inputs included, while the case that was compiled last runs."""
        self._send(b"again", b"timer", b"", case.encode())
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
        while reply[0] == b"decision":
            del reply[:FIELDS_PER_DECISION]
        if reply[0] != b"ok":
            raise SystemExit(b": ".join(reply).decode())
        return [
            np.frombuffer(data, numpy_dtype(dtype.decode())).reshape(np.frombuffer(dims, "<i8"))
            for dtype, dims, data in zip(reply[1::3], reply[2::3], reply[3::3], strict=True)
        ]
