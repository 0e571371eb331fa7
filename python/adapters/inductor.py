"""PyTorch's Inductor on the CPU. The option `eager` runs the same calls without it."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from peers.support import Inputs, Run, chosen, declining, importing, isolate

CACHE = isolate() / "inductor"
os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(CACHE)
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
os.environ["CUDA_VISIBLE_DEVICES"] = ""

with importing("inductor", "torch ml_dtypes"):
    import ml_dtypes
    import torch
    from peers.program import Handler, Node, read_program
    from peers.torch_ops import HANDLERS, gradient, torch_dtype

VERSION = torch.__version__
# The share of the forward pass's values that the partitioner may keep.
MEMORY_BUDGETS = {"all": 1.0, "selective": 0.5, "none": 0.0}

torch.set_num_threads(1)
torch.set_grad_enabled(False)

is_eager = False


def configure(options: str) -> None:
    global is_eager
    is_eager = chosen(options, ["eager"]) == "eager"


def to_tensor(array: np.ndarray) -> Any:
    dtype = torch_dtype(array.dtype)
    if dtype == torch.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(dtype)
    return torch.from_numpy(array)


def to_array(tensor: Any) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:
        return np.asarray(np.asarray(tensor.view(torch.int16)).view(ml_dtypes.bfloat16))
    return np.asarray(tensor)


def translated(
    model: bytes, handlers: Mapping[str, Handler] = HANDLERS
) -> tuple[Callable[..., list[Any]], list[Any]]:
    """The graph as a function, and arguments of the right types."""
    program = read_program(model)
    examples = [torch.zeros(x.shape, dtype=torch_dtype(x.dtype)) for x in program.inputs]
    return lambda *inputs: program.evaluate(inputs, handlers, to_tensor), examples


def on_arrays(function: Callable[..., list[Any]]) -> Run:
    def run(inputs: Inputs) -> list[np.ndarray]:
        with declining():
            return [to_array(y) for y in function(*map(to_tensor, inputs.values()))]

    return run


def probe(model: bytes) -> None:
    function, examples = translated(model)
    with declining():
        function(*examples)


def eager(model: bytes) -> Run:
    return on_arrays(translated(model)[0])


def compiled(function: Callable[..., list[Any]], examples: Sequence[Any]) -> Any:
    # Imported here, since they take seconds that eager mode can spare.
    from torch import _dynamo, _inductor
    from torch.fx.experimental.proxy_tensor import make_fx

    _dynamo.reset()
    graph = make_fx(function, tracing_mode="fake", _allow_non_fake_inputs=True)(*examples)
    return _inductor.compile(graph, list(examples), {"fx_graph_cache": False})


def compiled_gradient(node: Node, function: Callable[..., Any], seeds: Any, inputs: Any) -> Any:
    """As in training: the forward and the backward pass are partitioned, and compiled apart."""
    from torch._functorch import config

    with config.patch(activation_memory_budget=MEMORY_BUDGETS[node["store"]]):
        return gradient(node, lambda *xs: compiled(function, xs)(*xs), seeds, inputs)


def compile(model: bytes) -> Run:
    if is_eager:
        return eager(model)
    if any(node.op == "Gradient" for node in read_program(model).nodes):
        return on_arrays(translated(model, HANDLERS | {"Gradient": compiled_gradient})[0])
    with declining():
        return on_arrays(compiled(*translated(model)))
