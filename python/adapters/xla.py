"""XLA on the CPU, through JAX. The option `eager` compiles each JAX primitive on its own."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from peers.support import Inputs, Run, chosen, declining, importing, isolate, with_control

isolate()
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["NPROC"] = "1"  # The size of XLA's thread pools.

with importing("xla", "jax"):
    import jax
    import jaxlib
    from peers.jax_ops import HANDLERS
    from peers.program import read_program

VERSION = jaxlib.__version__

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_enable_compilation_cache", False)
jax.config.update("jax_traceback_filtering", "off")

is_eager = False


def configure(options: str) -> None:
    global is_eager
    is_eager = chosen(options, ["eager"]) == "eager"


def translated(model: bytes) -> tuple[Callable[..., list[Any]], list[Any]]:
    """The graph as a function, and the types of its arguments."""
    program = read_program(model)
    types = [jax.ShapeDtypeStruct(value.shape, value.dtype) for value in program.inputs]
    return lambda *inputs: program.evaluate(inputs, HANDLERS, jax.numpy.asarray), types


def on_arrays(function: Callable[..., list[Any]]) -> Run:
    def run(inputs: Inputs) -> list[np.ndarray]:
        with declining():
            return [np.asarray(y) for y in function(*map(jax.numpy.asarray, inputs.values()))]

    return run


def probe(model: bytes) -> None:
    function, types = translated(model)
    with declining():
        jax.eval_shape(function, *types)


def eager(model: bytes) -> Run:
    return on_arrays(jax.disable_jit()(translated(model)[0]))


def compile(model: bytes) -> Run:
    if is_eager:
        return eager(model)
    function, types = translated(model)
    with declining():
        lowered = jax.jit(function).lower(*types)

    def optimised() -> Run:
        with declining():
            return on_arrays(lowered.compile())

    return with_control(optimised, lambda: eager(model))
