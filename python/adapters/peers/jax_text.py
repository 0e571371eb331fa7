"""Writes a traced JAX function as plain calls of `lax`, for a bug report."""

import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import lax

WINDOW = "{window_dimensions}, {window_strides}, {padding}, window_dilation={window_dilation})"
# The primitives whose function has another name or other parameters.
CALLS = {
    "and": "lax.bitwise_and({all})",
    "or": "lax.bitwise_or({all})",
    "xor": "lax.bitwise_xor({all})",
    "not": "lax.bitwise_not({all})",
    "argmax": "lax.argmax({all}, {axes[0]}, {index_dtype})",
    "argmin": "lax.argmin({all}, {axes[0]}, {index_dtype})",
    "concatenate": "lax.concatenate([{all}], {dimension})",
    "iota": "lax.broadcasted_iota({dtype}, {shape}, {dimension})",
    "round": "lax.round({all}, lax.RoundingMethod.TO_NEAREST_EVEN)",
    "reduce_window_sum": "lax.reduce_window({all}, 0.0, lax.add, " + WINDOW,
    "reduce_window_max": "lax.reduce_window({all}, -np.inf, lax.max, " + WINDOW,
}
# A trace doesn't hold how a call was wrapped, and neither need a script.
INNER_PROGRAMS = ("jaxpr", "call_jaxpr")


class Code(str):
    """Text that `repr` leaves as it is."""

    def __repr__(self) -> str:
        return str(self)


def spelled(value: Any) -> Any:
    if isinstance(value, np.dtype):
        return Code("bool" if value.kind == "b" else f"np.{value.name}")
    if isinstance(value, lax.GatherScatterMode):
        return Code(repr(value.name.lower()))
    if hasattr(value, "_fields"):
        return Code(f"lax.{type(value).__name__}{tuple(map(spelled, value))}")
    if isinstance(value, tuple):
        return tuple(map(spelled, value))
    return value.item() if isinstance(value, np.generic) else value


def call_text(name: str, operands: list[str], parameters: dict[str, Any]) -> str:
    if name in CALLS:
        values = {key: spelled(value) for key, value in parameters.items()}
        return CALLS[name].format(all=", ".join(operands), **values)
    name = name.replace("-", "_")
    known = inspect.signature(getattr(lax, name)).parameters
    given = [
        f"{key}={spelled(value)!r}"
        for key, value in parameters.items()
        if key in known and value is not None and value != known[key].default
    ]
    return f"lax.{name}({', '.join(operands + given)})"


def function_text(
    function: Callable[..., Any], types: Sequence[Any], array_text: Callable[[np.ndarray], str]
) -> str:
    """Raises `AttributeError` for a primitive that `lax` has no function for."""
    lines: list[str] = []
    numbers = itertools.count()

    def assigned(letter: str, text: str) -> str:
        name = f"{letter}{next(numbers)}"
        lines.append(f"    {name} = {text}")
        return name

    def write(closed: Any, arguments: list[str]) -> list[str]:
        program = closed.jaxpr
        names = dict(zip(program.invars, arguments, strict=True))
        for variable, data in zip(program.constvars, closed.consts, strict=True):
            names[variable] = assigned("c", array_text(np.asarray(data)))

        def name_of(atom: Any) -> str:
            is_literal = hasattr(atom, "val")
            return array_text(np.asarray(atom.val, atom.aval.dtype)) if is_literal else names[atom]

        for step in program.eqns:
            operands = list(map(name_of, step.invars))
            if inner := [step.params[key] for key in INNER_PROGRAMS if key in step.params]:
                results = write(inner[0], operands)
            else:
                results = [assigned("v", call_text(step.primitive.name, operands, step.params))]
            names.update(zip(step.outvars, results, strict=True))
        return list(map(name_of, program.outvars))

    arguments = [f"x{position}" for position in range(len(types))]
    results = write(jax.make_jaxpr(function)(*types), arguments)
    head = f"def model({', '.join(arguments)}):"
    return "\n".join([head, *lines, f"    return [{', '.join(results)}]"])
