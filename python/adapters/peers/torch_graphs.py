"""A graph as PyTorch calls, under a back end of torch.compile. `eager` is none at all."""

import os
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from peers.support import Inputs, Run, declining, importing, isolate, with_control

CACHE = isolate() / "inductor"
os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(CACHE)
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
# Symbolic sizes overflow the default of 1,000 entries within one program.
os.environ["SYMPY_CACHE_SIZE"] = "100000"

with importing("inductor", "torch ml_dtypes"):
    import ml_dtypes
    import torch

    from peers.program import Node, Value, read_program
    from peers.torch_backends import backend_named, last_backend, only_passes
    from peers.torch_ops import HANDLERS, gradient, torch_dtype

VERSION = torch.__version__
# The share of the forward pass's values that the partitioner may keep.
MEMORY_BUDGETS = {"all": 1.0, "selective": 0.5, "none": 0.0}

torch.set_num_threads(1)

target = "inductor"


def configure(options: str) -> None:
    global target
    target = options
    if target != "inductor:cuda":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        backend_named(target)


def to_tensor(array: np.ndarray) -> Any:
    dtype = torch_dtype(array.dtype)
    if dtype == torch.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(dtype)
    return torch.from_numpy(array)


def to_array(tensor: Any) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:
        return np.asarray(np.asarray(tensor.view(torch.int16)).view(ml_dtypes.bfloat16))
    return np.asarray(tensor)


def translated(model: bytes) -> tuple[Callable[..., list[Any]], list[Any]]:
    """The graph as a function, and arguments of the right types."""
    if target == "inductor:cuda":
        raise NotImplementedError("a GPU takes only programs, which `export --format torch` makes")
    program = read_program(model)
    examples = [torch.zeros(x.shape, dtype=torch_dtype(x.dtype)) for x in program.inputs]
    return lambda *inputs: program.evaluate(inputs, HANDLERS, to_tensor), examples


def on_arrays(function: Callable[..., list[Any]], kept: Collection[str] | None = None) -> Run:
    def run(inputs: Inputs) -> list[np.ndarray]:
        with declining(), torch.no_grad(), only_passes(kept):
            return [to_array(y) for y in function(*map(to_tensor, inputs.values()))]

    return run


def probe(model: bytes) -> None:
    function, examples = translated(model)
    with declining():
        function(*examples)


def eager(model: bytes) -> Run:
    return on_arrays(translated(model)[0])


def compiled(function: Callable[..., list[Any]], examples: Sequence[Any], backend: str) -> Any:
    # Imported here, since they take seconds that eager mode can spare.
    from torch import _dynamo, _inductor
    from torch.fx.experimental.proxy_tensor import make_fx

    _dynamo.reset()
    graph = make_fx(function, tracing_mode="fake", _allow_non_fake_inputs=True)(*examples)
    if backend != "inductor":
        return torch.compile(graph, backend=backend_named(backend))
    return _inductor.compile(graph, list(examples), {"fx_graph_cache": False})


def trained(model: bytes, kept: Collection[str] | None) -> Run:
    """As in training: the forward and the backward pass are partitioned, and compiled apart."""
    from torch._functorch import config

    program = read_program(model)
    forward_results: dict[Value, Any] = {}

    def compiled_gradient(node: Node, function: Callable[..., Any], seeds: Any, inputs: Any) -> Any:
        def forward(*xs: Any) -> Any:
            ys = compiled(function, xs, last_backend(target, kept))(*xs)
            forward_results.update((node.operand(i), y.detach()) for i, y in enumerate(ys))
            return ys

        with config.patch(activation_memory_budget=MEMORY_BUDGETS[node["store"]]):
            return gradient(node, forward, seeds, inputs)

    def step(*inputs: Any) -> list[Any]:
        ys = program.evaluate(inputs, HANDLERS | {"Gradient": compiled_gradient}, to_tensor)
        return [forward_results.get(value, y) for value, y in zip(program.outputs, ys, strict=True)]

    return on_arrays(step, kept)


def compile_only(model: bytes, kept: Collection[str] | None) -> Run:
    backend = last_backend(target, kept)

    def optimised() -> Run:
        if any(node.op == "Gradient" for node in read_program(model).nodes):
            return trained(model, kept)
        with declining(), torch.no_grad(), only_passes(kept):
            return on_arrays(compiled(*translated(model), backend))

    return eager(model) if backend == "eager" else with_control(optimised, lambda: eager(model))


def compile(model: bytes) -> Run:
    return compile_only(model, None)
