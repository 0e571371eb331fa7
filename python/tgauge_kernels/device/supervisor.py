"""Answers the requests of judge/kernels/solution.cpp, with the solution in a child process."""

import ctypes
import io
import json
import os
import signal
import socket
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from tgauge_messages import Fields, Frame, death, failure, read_frame
from tgauge_torch.graph import Tensor
from tgauge_torch.observing import bytes_of, tensor_fields, type_text

from tgauge_kernels.device.cheating import names_of, seeming_idleness, sure_idleness
from tgauge_kernels.device.hardware import Hardware
from tgauge_kernels.device.machine import Settings, Stop
from tgauge_kernels.device.memory import Buffer
from tgauge_kernels.device.server import Server
from tgauge_kernels.device.simulated import Simulated
from tgauge_kernels.device.source_lines import SOLUTION_FILE
from tgauge_kernels.trial import Trial
from tgauge_kernels.wire import Channel, Remote, decoded, mapped, parts

PR_SET_DUMPABLE = 4
MACHINES = {b"sim": Simulated, b"cuda": Hardware}
# The solution's process may end a trial with these. It gains nothing by them.
OWN_VERDICTS = ("compile-error", "crash", "invalid", "unsupported")
MOST_MESSAGE_LENGTH = 4000


def set_dumpable(is_dumpable: bool) -> None:
    """Other processes can't open the memory or the descriptors of one that isn't."""
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, is_dumpable, 0, 0, 0)


class Supervisor:
    """Serves one solution."""

    def __init__(self, outside: socket.socket) -> None:
        set_dumpable(False)
        self.outside = outside
        self.child = 0
        self.key = ""
        self.inputs: list[Buffer] = []
        self.server: Server

    def reply_to(self, verb: bytes, fields: Fields) -> Frame:
        try:
            if not hasattr(self, "server"):
                self.set_up(fields)
            trial = Trial(**decoded(read_frame(io.BytesIO(fields[b"call"][0])) or []))
            return self.run(trial, Settings(**json.loads(fields[b"conditions"][0])))
        except (EOFError, ConnectionError):
            return death(self.end_child())
        except Stop as stop:
            self.end_child()
            marks = [b"last", b""] if stop.aspect == "last" else [b"aspect", stop.aspect.encode()]
            return failure(stop.verdict, stop.message[:MOST_MESSAGE_LENGTH]) + marks

    def set_up(self, fields: Fields) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="solution-"))
        for name, data in zip(fields[b"name"], fields[b"data"], strict=True):
            (self.folder / Path(os.fsdecode(name)).name).write_bytes(data)
        source = (self.folder / SOLUTION_FILE).read_text(errors="replace")
        machine = MACHINES[fields[b"device"][0]](os.fsdecode(fields[b"library"][0]))
        self.server = Server(machine, source)

    def start_child(self, architecture: int) -> None:
        ours, theirs = socket.socketpair()
        self.child = os.fork()
        if self.child == 0:
            try:
                os.setpgid(0, 0)
                os.close(self.outside.detach())
                ours.close()
                set_dumpable(True)
                from tgauge_kernels.solution.runner import serve

                serve(Channel(theirs), self.folder / SOLUTION_FILE, architecture)
            finally:
                os._exit(1)
        theirs.close()
        self.channel = Channel(ours)

    def end_child(self) -> int:
        if not self.child:
            return 0
        for target in (self.child, -self.child):
            with suppress(ProcessLookupError):
                os.kill(target, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])
        self.child, self.key, self.inputs = 0, "", []
        with suppress(Stop):
            for address in list(self.server.memory.buffers):
                self.server.memory.release(address)
        return status

    def ask(self, *request: Any) -> Any:
        """Serves the solution until it has an answer."""
        self.channel.send(*request)
        while True:
            try:
                verb, *fields = self.channel.receive()
                if verb == "stop" and fields[0] in OWN_VERDICTS:
                    raise Stop(fields[0], str(fields[1]))
                if verb == "done":
                    (answer,) = fields
                    return answer
                self.channel.send(self.server.verbs[verb](*fields))
            except (Stop, EOFError, ConnectionError):
                raise
            except Exception as error:
                raise Stop("unsupported", f"the device can't serve a request: {error!r}") from None

    def run(self, trial: Trial, settings: Settings) -> Frame:
        server = self.server
        if not self.child:
            self.start_child(settings.architecture)
        server.begin(settings, trial.is_blank)
        key = f"{trial.key} {settings.copies_weights}"
        if key != self.key:
            self.ask(
                "build",
                trial.entry,
                trial.init_arguments,
                trial.constants,
                trial.seed,
                trial.is_blank,
            )
            self.key, self.inputs = key, []
        choices = trial.is_training, settings.copies_weights, settings.configuration
        self.release(self.ask("prepare", trial.state, *choices))
        server.begin(settings, trial.is_blank)
        arguments = self.placed(trial)
        try:
            answer = self.ask("call", arguments)
        except Stop as stop:
            has_indices = any(
                x.is_meta and not x.is_floating_point() for x in parts(trial.arguments)
            )
            if has_indices and stop.verdict == "memory-error":
                raise Stop("unsupported", "its indices are all zeros without data") from None
            raise
        self.check_inputs(trial, arguments)
        try:
            returned, configurations = answer
            updated = [parts(arguments, Remote)[position] for position in trial.updated]
            return self.reply_with(returned, updated, int(configurations), trial)
        except (ArithmeticError, AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise Stop("crash", f"its result can't be read: {error}") from None

    def release(self, unused: Any) -> None:
        for address in set(parts(unused, int)) & self.server.memory.buffers.keys():
            if self.server.memory.buffers[address] not in self.inputs:
                self.server.memory.release(address)

    def placed(self, trial: Trial) -> Any:
        """The arguments on the device. They stay in place, so that a stored answer looks valid."""
        memory, tensors = self.server.memory, parts(trial.arguments)
        if [len(x.data) for x in self.inputs] != [x.untyped_storage().nbytes() for x in tensors]:
            self.inputs = [memory.allocate(x, f"input {i}") for i, x in enumerate(tensors)]
        for position, (buffer, tensor) in enumerate(zip(self.inputs, tensors, strict=True)):
            memory.fill(buffer, tensor)
            buffer.is_protected = position not in trial.writable
            memory.machine.protect(buffer.address, buffer.is_protected)
        for buffer in memory.buffers.values():
            buffer.is_from_kernel, buffer.known, buffer.stores = False, None, {}
        addresses = (buffer.address for buffer in self.inputs)
        return mapped(trial.arguments, torch.Tensor, lambda x: Remote.of(x, next(addresses)))

    def check_inputs(self, trial: Trial, arguments: Any) -> None:
        pairs = zip(parts(trial.arguments), parts(arguments, Remote), strict=True)
        for position, (given, remote) in enumerate(pairs):
            is_kept = position not in trial.writable and not given.is_meta
            if is_kept and bytes_of(self.server.memory.tensor(remote)) != bytes_of(given):
                raise Stop("memory-error", f"it changes input {position}")

    def reply_with(
        self, returned: Any, updated: list[Remote], configurations: int, trial: Trial
    ) -> Frame:
        memory, record = self.server.memory, self.server.record
        if reason := sure_idleness(record, trial.work):
            raise Stop("invalid", reason)
        if parts(returned):
            raise Stop("mismatch", "its result is on the CPU, and should be on the GPU")
        remotes = parts(returned, Remote)
        results = [(memory.tensor(x), memory.buffers[x.address]) for x in remotes]
        if (types := [type_text(x) for x, _ in results]) != trial.result_types:
            found, right = ", ".join(types) or "no tensor", ", ".join(trial.result_types)
            raise Stop("mismatch", f"its result is {found}, but should be {right}")
        remotes += updated
        results += [(memory.tensor(x), memory.buffers[x.address]) for x in updated]
        for tensor, _ in results:
            self.server.require_coverage(tensor, "its result")
        facts = {
            "configurations": configurations,
            "used_tensor_cores": any(x.used_tensor_cores for x in record.launches),
            "seconds": sum(x.seconds for x in record.launches),
            "pytorch_ops": names_of(record.pytorch_steps),
            "idleness": seeming_idleness(record, results),
        }
        reply = [b"ok", b"facts", json.dumps(facts).encode()]
        if trial.is_blank:
            return reply
        for remote, (_, buffer) in zip(remotes, results, strict=True):
            reply += [b"known", b"" if buffer.known is None else self.known(remote, buffer.known)]
        return reply + tensor_fields([x for x, _ in results])

    def known(self, remote: Remote, known_bytes: Tensor) -> bytes:
        """For each element, whether it is final. A write may leave some of its bytes alone."""
        size = remote.dtype.itemsize
        cells = known_bytes[: len(known_bytes) // size * size].reshape(-1, size).any(1)
        return bytes(bytes_of(cells.as_strided(remote.shape, remote.strides, remote.offset)))
