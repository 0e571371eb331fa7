"""Imports a solution, builds its model and calls it, as the supervisor asks."""

import builtins
import importlib.util
import os
import re
import sys
import traceback
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch

from tgauge_kernels.parameters import load_state, match_state
from tgauge_kernels.solution import extensions, torch_cuda
from tgauge_kernels.solution.link import Link
from tgauge_kernels.solution.tensors import RemoteTensors, remote_of
from tgauge_kernels.task.numbers import loaded_globals
from tgauge_kernels.toolchain import REMEDY
from tgauge_kernels.wire import Channel, Remote, mapped

# By the names of an exception's classes.
VERDICTS = {
    "ModuleNotFoundError": "unsupported",
    "OutOfResources": "unsupported",
    "SyntaxError": "compile-error",
    "CompilationError": "compile-error",
    "PTXASError": "compile-error",
    "CompileError": "compile-error",
}
# What fails only because there is no such GPU here.
OUR_LIMITS = r"NVIDIA driver|CUDA driver|CUDA error|libcuda|not supported in this architecture"
OUR_LIMITS += r"|can't be passed to the device|No CUDA GPUs"


def verdict_on(error: BaseException, file: Path) -> tuple[str, str]:
    frames = traceback.extract_tb(error.__traceback__)
    text = f"{type(error).__name__}: {error}".replace(f"{file.parent}/", "")
    if cause := error.__cause__:
        text += f"\n{type(cause).__name__}: {cause}"
    own = [x for x in frames if x.filename == str(file)]
    kinds = (VERDICTS[x.__name__] for x in type(error).__mro__ if x.__name__ in VERDICTS)
    verdict = next(kinds, "crash")
    is_ours = (
        isinstance(error, AttributeError | TypeError) and "tgauge_kernels" in frames[-1].filename
    )
    if is_ours or re.search(OUR_LIMITS, text):
        verdict = "unsupported"
    if getattr(error, "name", None) == "triton":
        text += f"; {REMEDY}"
    return verdict, text + "".join(f"\nat line {x.lineno}: {x.line}" for x in own[-1:])


class Runner:
    def __init__(self, link: Link, file: Path) -> None:
        self.link, self.file = link, file
        self.tensors = RemoteTensors(link)
        self.module: Any = None
        self.tuning: Any = None
        self.model: Any = None
        self.names: dict[str, str] | None = None
        self.inputs: dict[str, Any] = {}
        torch_cuda.install(link)
        extensions.install(link, self.tensors, file)

    def load(self) -> Any:
        uses_triton = b"triton" in self.file.read_bytes() and importlib.util.find_spec("triton")
        if uses_triton and not self.tuning:
            from tgauge_kernels.solution import triton_driver

            self.tuning = triton_driver.install(self.link)
        sys.path.insert(0, str(self.file.parent))
        sys.modules.pop(self.file.stem, None)
        return importlib.import_module(self.file.stem)

    def is_stale(self, constants: dict[str, Any]) -> bool:
        """Whether its import may have read a constant of the task that has changed since."""
        code = compile(self.file.read_bytes(), self.file, "exec", dont_inherit=True)
        borrowed = set(loaded_globals(code)) - vars(self.module).keys()
        return any(vars(builtins).get(x) != constants[x] for x in borrowed & constants.keys())

    def build(
        self,
        entry: str,
        init_arguments: list[Any],
        constants: dict[str, Any],
        seed: int,
        is_blank: bool,
    ) -> None:
        is_stale = self.module is None or self.is_stale(constants)
        # As built-in names, they yield to the solution's own globals.
        vars(builtins).update(constants)
        if is_stale:
            self.module = self.load()
        if not hasattr(self.module, entry):
            self.link.stop("invalid", f"it defines no {entry}, which this task calls")
        self.model, self.names, self.inputs = getattr(self.module, entry), None, {}
        if entry == "ModelNew":
            torch.manual_seed(seed)
            # Drawing large weights on the host would take long.
            try:
                with torch.device("cuda") if is_blank else nullcontext():
                    self.model = self.model(*init_arguments)
            except Exception as error:
                if is_blank:
                    self.link.stop("unsupported", f"it can't be built without data: {error}")
                raise

    def prepare(
        self, state: dict[str, Any], is_training: bool, copies_weights: bool, configuration: int
    ) -> list[int]:
        """Gives the addresses that are no longer used."""
        if isinstance(self.model, torch.nn.Module):
            if self.names is None:
                self.names = match_state(self.model, state, copies_weights)
            load_state(self.model, self.names, state)
            self.model.cuda()
            if not is_training:
                self.model.eval()
        if self.tuning:
            self.tuning.choose(configuration)
        return self.tensors.take_unused()

    def call(self, arguments: list[Any]) -> tuple[Any, int]:
        def same_as_before(remote: Remote) -> Any:
            known = self.inputs.get(repr(remote))
            if known is None or remote_of(known) != remote:
                known = self.inputs[repr(remote)] = self.tensors.tensor_of(remote)
            return known

        returned = self.model(*mapped(arguments, Remote, same_as_before))
        configurations = self.tuning.most_configurations if self.tuning else 1
        return mapped(returned, torch.Tensor, remote_of), configurations


def serve(channel: Channel, file: Path, architecture: int) -> None:
    os.environ |= {"CUDA_VISIBLE_DEVICES": "", "TRITON_CACHE_DIR": str(file.parent / "triton")}
    os.chdir(file.parent)
    link = Link(channel, architecture)
    runner = Runner(link, file)
    # Below autograd, an op arrives whole, before PyTorch picks a library for it by the GPU.
    with torch.no_grad(), torch._C._AutoDispatchBelowAutograd(), runner.tensors:
        while True:
            verb, *fields = channel.receive()
            try:
                channel.send("done", getattr(runner, verb)(*fields))
            except BaseException as error:
                link.stop(*verdict_on(error, file))
