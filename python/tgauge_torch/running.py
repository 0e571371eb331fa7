"""Running programs under a back end of torch.compile."""

import re
import shutil
import sys
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch._functorch.config
import torch._inductor.config
from peers.support import REFUSALS
from peers.torch_backends import backend_named, last_backend, only_passes
from peers.torch_graphs import CACHE

from tgauge_torch.graph import Tensor
from tgauge_torch.observing import ALIASING, TYPES, WRITES, Observer
from tgauge_torch.packing import run_packed
from tgauge_torch.program import BadProgram, Instance, Program
from tgauge_torch.reading import read
from tgauge_torch.script import Script

WARM_UP = Program("""import torch


class Model(torch.nn.Module):
    def forward(self, x, y, n):
        y[1:].add_(n)
        return (x @ y.clone()).softmax(0), y.exp().sum()


def get_inputs():
    return [torch.ones(2, 17, requires_grad=True), torch.ones(17), 2]


def get_more_inputs():
    return [[torch.ones(3, 18), torch.ones(18), 3]]
""")


@dataclass
class Failure:
    verdict: str
    message: str
    call: int
    aspect: str = ""


Answer = list[Tensor] | Failure


def device_of(target: str) -> str:
    return "cuda" if target.endswith(":cuda") else "cpu"


def wrong_fact(call: int, expected: dict[str, Any], facts: dict[str, Any]) -> Failure | None:
    for aspect, wanted in expected.items():
        found = facts[aspect]
        for name in wanted if aspect in (WRITES, ALIASING) else wanted | found:
            given, right = found.get(name, "missing"), wanted.get(name, "missing")
            # Elements that share memory may be given their own: nothing may write to them anyway.
            if given in (right, re.sub(", itself$", "", re.sub("^itself$", "nothing", right))):
                continue
            message = f"{name} is {given}, but should be {right}"
            if aspect == ALIASING:
                message = f"{name} shares memory with {given}, but should with {right}"
            return Failure("mismatch", message, call, "" if aspect == TYPES else aspect)
    return None


def failure_of(error: Exception, call: int) -> Failure:
    """Its first line has the innermost error, and none of PyTorch's advice."""
    is_from_compiler = isinstance(error, torch._dynamo.exc.TorchDynamoException)
    # In a pack, a kernel is only compiled when it is called.
    is_from_compiler |= type(error).__name__ == "CppCompileError"
    inner = getattr(error, "inner_exception", error)
    text = str(inner).partition("\nSet TORCH")[0].strip()
    if "C++ compile" in text and (complaint := re.search(r"\berror: (.*(\n .*)*)", text)):
        text = complaint[1]
    if "fake tensor call" in text and (cause := re.search(r": got (.*)", text)):
        text = f"tracing fails where eager doesn't: {cause[1]}\n{text}"
    message = f"{type(inner).__name__}: {text}"
    is_declined = isinstance(inner, torch._dynamo.exc.exceptions_allowed_to_be_fallback)
    if is_declined or re.search(REFUSALS, message.partition("\n")[0], re.IGNORECASE):
        return Failure("unsupported", message, call)
    return Failure("compile-error" if is_from_compiler else "crash", message, call)


def answer_of(
    observer: Observer, expected: dict[str, Any], backend: str, uses_caches: bool
) -> Answer:
    # Some bugs are in the caches of compiled graphs, so they stay on, but apart for each program.
    with (
        torch.compiler.config.patch(cache_key_tag=uuid.uuid4().hex),
        torch._inductor.config.patch(fx_graph_cache=uses_caches),
        torch._functorch.config.patch(enable_autograd_cache=uses_caches),
    ):
        return with_roomy_stack(partial(make_calls, observer, expected, backend))


def with_roomy_stack(work: Callable[[], Answer]) -> Answer:
    return work()


# CPython maps and unmaps a piece of its stack each time that a call crosses into it, which costs
# Dynamo a fifth of its time. A huge frame gets a piece twice its size, with room for later ones.
with_roomy_stack.__code__ = with_roomy_stack.__code__.replace(co_stacksize=1 << 17)


def clear_caches() -> None:
    for name in ("fxgraph", "aotautograd"):
        shutil.rmtree(CACHE / name, ignore_errors=True)


def make_calls(observer: Observer, expected: dict[str, Any], backend: str) -> Answer:
    model = observer.instance.model
    function = model if backend == "eager" else torch.compile(model, backend=backend_named(backend))
    tensors: dict[tuple[int, str], Tensor] = {}
    wanted = [(call, name) for call, name in expected["outputs"]]
    for call, facts in enumerate(expected["facts"]):
        try:
            seen = observer.observe(call, function)
        except Exception as error:
            return failure_of(error, call)
        if failure := wrong_fact(call, facts, seen.facts):
            return failure
        found = seen.results | seen.state | seen.gradients
        for name in (name for number, name in wanted if number == call):
            tensors[call, name] = found[name].detach().to("cpu", copy=True)
    return [tensors[key] for key in wanted]


def run(
    jobs: Sequence[tuple[Program, dict[str, Any]]],
    target: str,
    kept: Collection[str] | None,
    is_packed: bool,
) -> list[Answer]:
    """A job is a program, and what its reading expects."""
    backend = last_backend(target, kept)
    runs = []
    for program, expected in jobs:
        observer = Observer(Instance(program, device_of(target)))
        if observer.start_digest() != expected["start"]:
            raise BadProgram(
                "its weights or inputs differ from run to run; seed what draws them, "
                "and fill what torch.empty leaves"
            )
        uses_caches = len(expected["facts"]) > 1 or not is_packed
        runs.append(partial(answer_of, observer, expected, backend, uses_caches))
    graphs = compiled_graphs()
    with only_passes(kept):
        if is_packed and backend != "eager":
            return run_packed(runs)
        answers = [one() for one in runs]
    # In a program of ours, what Dynamo does without a graph is under test too.
    is_idle = backend != "eager" and compiled_graphs() == graphs
    if is_idle and all(program.path or not Script.of(program) for program, _ in jobs):
        idle = Failure("unsupported", "torch.compile captured no graph, so nothing was compiled", 0)
        return [x if isinstance(x, Failure) else idle for x in answers]
    return answers


def compiled_graphs() -> int:
    return int(torch._dynamo.utils.counters["stats"]["unique_graphs"])


def warm_up(target: str) -> None:
    """Pays once for what PyTorch does on first use, which takes far longer than a program."""
    if device_of(target) != "cpu":
        if not torch.cuda.is_available():
            sys.exit("PyTorch finds no GPU; --target inductor runs on the CPU")
        # cuDNN rounds f32 to TF32 by default, which no contract of ours permits.
        torch.backends.cudnn.allow_tf32 = False
    if target == "eager":
        return
    # A wrong guess only costs time. Running the back end itself here could leave state in it.
    text = Path(target).read_text(errors="replace") if target.endswith(".py") else target
    uses_inductor = "inductor" in text
    job = WARM_UP, read(WARM_UP, device_of(target)).expected()
    ladder = target if target.startswith("inductor") else "inductor"
    for backend in ["aot_eager_decomp_partition"] + ["inductor"] * uses_inductor:
        (answer,) = run([job], ladder, [backend], is_packed=True)
        if isinstance(answer, Failure):
            sys.exit(f"torch.compile doesn't work here: {answer.message}")
    if not compiled_graphs():
        sys.exit("torch.compile compiles nothing here; unset TORCH_COMPILE_DISABLE and its like")
    torch._dynamo.reset()
