"""Programs that are PyTorch modules or functions."""

import copy
import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "a program that is a function is run by PyTorch; `pip install torch`, or pass an ONNX model"
    ) from error

from tgauge_torch.flattening import flattened
from tgauge_torch.graph import Undefined, Unsupported, encoded_graph
from tgauge_torch.observing import parts_of, state_of, tensors_in
from tgauge_torch.program import BadProgram, Instance, Program
from tgauge_torch.recording import following
from tgauge_torch.tracing import Trace

from . import _core
from ._core import InputError, Undecided
from .pickling import pickled, search_path
from .tensors import Inputs, as_tensor, by_name

Function = Callable[..., Any]

PICKLED_PROGRAM = """\
import sys
from pathlib import Path

import torch

sys.path += {search_path!r}
PROGRAM, CALLS = torch.load(Path(__file__).with_suffix(".pickle"), weights_only=False)


class Function(torch.nn.Module):
    def forward(self, *args):
        return PROGRAM(*args)


def Model():
    return PROGRAM if isinstance(PROGRAM, torch.nn.Module) else Function()


def get_inputs():
    return CALLS[0]


def get_more_inputs():
    return CALLS[1:]
"""


def as_torch(given: Any) -> Any:
    if not isinstance(given, np.ndarray):
        return given
    if not hasattr(torch, given.dtype.name):
        raise InputError(f"PyTorch has no tensors of {given.dtype.name}")
    raw = given.astype(given.dtype.newbyteorder("="), order="C").view(f"i{given.itemsize}")
    return torch.from_numpy(raw).view(getattr(torch, given.dtype.name))


def arguments_for(function: Function, inputs: Inputs) -> list[Any]:
    if isinstance(inputs, Mapping):
        try:
            bound = inspect.signature(getattr(function, "forward", function)).bind(**inputs)
        except TypeError as error:
            raise InputError(f"the inputs don't fit the program: {error}") from None
        if bound.kwargs:
            raise InputError(f"pass every argument up to {next(iter(bound.kwargs))!r}, in order")
        inputs = bound.args
    return [as_torch(x) for x in by_name(inputs).values()]


def write_program(function: Function, calls: Sequence[Inputs], folder: Path) -> Path:
    """In the form that `tgauge check` takes."""
    arguments = [arguments_for(function, inputs) for inputs in calls]
    with pickled(function) as pickle_module:
        torch.save((function, arguments), folder / "model.pickle", pickle_module=pickle_module)
    (folder / "model.py").write_text(PICKLED_PROGRAM.format(search_path=search_path()), "utf-8")
    return folder / "model.py"


def first_call_of(path: Path) -> tuple[Function, list[Any]]:
    with in_our_terms(), torch.random.fork_rng(devices=[]):
        instance = Instance(Program.at(str(path.absolute())))
    return instance.model, instance.calls[0]


@contextmanager
def in_our_terms() -> Iterator[None]:
    try:
        yield
    except Unsupported as error:
        raise Undecided(str(error)) from None
    except Undefined as error:
        raise InputError(f"PyTorch leaves the program's result undefined: {error}") from None
    except BadProgram as error:
        raise InputError(str(error)) from None


def copied(function: Function, arguments: Sequence[Any]) -> tuple[Function, Sequence[Any]]:
    """With the same layouts and the same sharing, and without autograd's history."""
    tensors = tensors_in(arguments, "argument")
    if isinstance(owner := getattr(function, "__self__", function), torch.nn.Module):
        tensors |= state_of(owner)
    copies: dict[Any, Any] = {}
    for x in tensors.values():
        if not x.is_leaf:
            copies[id(x)] = copy.deepcopy(x.detach(), copies).requires_grad_()
    try:
        function, arguments = copy.deepcopy((function, arguments), copies)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"the program can't be copied: {error}; call it from a lambda") from None
    # PyTorch forbids writing to a leaf that requires a gradient, and these weren't leaves.
    inner = {id(copies[id(x)]) for x in tensors.values() if not x.is_leaf}
    return function, [x.clone() if id(x) in inner else x for x in arguments]


@contextmanager
def leaving_no_trace() -> Iterator[Trace]:
    """What a closure holds can't be copied, so the program's writes to that are undone."""
    trace = Trace()
    try:
        yield trace
    finally:
        trace.undo_writes()


def case_of(function: Function, arguments: Sequence[Any]) -> tuple[_core.Case, list[_core.Tensor]]:
    """The graph of what one call returns, and what eager PyTorch made of it."""
    with in_our_terms(), leaving_no_trace() as trace:
        function, arguments = copied(function, arguments)
        with following(trace):
            returned = function(*arguments)
        trace.raise_problems()
        results = tensors_in(returned, "actual")
        for name, part in parts_of(returned, "result"):
            if part is not None and not torch.is_tensor(part):
                raise Unsupported(f"{name} is a Python value; return only tensors")
        if not results:
            raise InputError("the program returns no tensor; return what is to be judged")
        outputs = [(name, trace.read(x).detached()) for name, x in results.items()]
        eager = [as_tensor(x, name) for name, x in results.items()]
    graph, tensors = encoded_graph(outputs, trace.assumed)
    return _core.read_trace(json.dumps(graph), [as_tensor(x, "a tensor") for x in tensors]), eager


def leaves_of(actual: Any, name: str = "actual") -> dict[str, Any]:
    """Under the names that `case_of` gives its outputs."""
    if isinstance(actual, Mapping | list | tuple):
        items = actual.items() if isinstance(actual, Mapping) else enumerate(actual)
        parts = [leaves_of(item, f"{name}[{key!r}]") for key, item in items if item is not None]
        return {key: leaf for part in parts for key, leaf in part.items()}
    return (not hasattr(actual, "shape") and tensors_in(actual, name)) or {name: actual}


def files_for(function: Function, arguments: Sequence[Any]) -> dict[str, bytes]:
    """The call as a program that needs nothing but PyTorch, if it can be written as one."""
    if any(map(torch.is_autocast_enabled, ("cpu", "cuda"))):
        return {}
    with suppress(Exception), leaving_no_trace() as trace:
        function, arguments = copied(function, arguments)

        def traced(*given: Any) -> Any:
            with following(trace):
                return function(*given)

        program = flattened(traced, arguments, is_exact=True).program()
        values = {"model.pt": program.values} if program.values else {}
        return {"model.py": program.source.encode()} | values
    return {}
