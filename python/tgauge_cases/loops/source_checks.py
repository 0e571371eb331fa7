"""Refuses Python that would be traced wrongly with no sign of it. Code without source is let be."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import numpy as np

from ..errors import BuildError, require
from ..operators import Number
from .arrays import Array
from .source import OWN_SCOPES, head_at, own_nodes
from .variable_flow import read_then_assigned

# What these give for an item depends on the items before it.
COUNTING = {"enumerate", "zip", "zip_longest", "islice", "accumulate", "pairwise", "batched"}
FORWARDING = {"iter", "map", "filter", "chain"}
UNSET = object()


def refuse_jumps(frame: FrameType) -> None:
    """For the `with` that the frame is entering. A jump would skip what follows in every case."""
    head = head_at(frame)
    if not head or not isinstance(head.statement, ast.With):
        return
    for jump in _jumps(head.statement, in_loop=False):
        raise BuildError(
            f"`{type(jump).__name__.lower()}` on line {jump.lineno} can't leave a traced branch; "
            "put what follows it under `with p.else_()`"
        )


@contextmanager
def refusing_carried_variables(entering: FrameType) -> Iterator[None]:
    """Around the body of a traced `for`. Each iteration would see the first one's values."""
    watched = []
    for frame, loop, scope in _consumers(entering):
        counting = _counting(loop.iter, frame)
        require(
            not counting,
            f"{counting}() on line {loop.lineno} can't follow a traced loop, whose body is traced "
            "once; loop over p.range() alone, and index or compute with its counter",
        )
        for name, line in read_then_assigned(loop, scope).items():
            value = _value_of(name, frame)
            # To read any other would fail, so the body must assign it first.
            if value is not UNSET and (not isinstance(value, Array) or value.is_in_scope):
                before = value.copy() if isinstance(value, np.ndarray) else value
                watched.append((frame, name, line, before))
    yield
    for frame, name, line, before in watched:
        require(
            _is_same(before, _value_of(name, frame)),
            f"the Python variable `{name}` on line {line} can't carry a value to the next "
            "iteration of a traced loop; declare it with p.local(), and write to it with "
            f"`{name}[()] = ` or `+=`; or, if it carries nothing, assign it at the top of the body",
        )


def _consumers(frame: FrameType | None) -> Iterator[tuple[FrameType, ast.For, ast.AST]]:
    """The `for` that takes the counter, and those to which generators hand it on."""
    while frame:
        head = None if frame.f_code.co_name == "<genexpr>" else head_at(frame)
        if head and isinstance(head.statement, ast.For):
            yield frame, head.statement, head.scope
            nodes = own_nodes(head.statement)
            if not any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
                return
        frame = frame.f_back if frame.f_code.co_flags & inspect.CO_GENERATOR else None


def _counting(iterable: ast.expr, frame: FrameType) -> str | None:
    match iterable:
        case ast.Name(id=variable):
            kind = type(_value_of(variable, frame)).__name__
            return kind if kind in COUNTING else None
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments):
            if name in FORWARDING:
                return next(filter(None, (_counting(part, frame) for part in arguments)), None)
            return name if name in COUNTING else None
    return None


def _value_of(name: str, frame: FrameType) -> object:
    code = frame.f_code
    is_local = name in code.co_varnames + code.co_cellvars + code.co_freevars
    return frame.f_locals.get(name, UNSET if is_local else frame.f_globals.get(name, UNSET))


def _is_same(before: object, after: object) -> bool:
    if isinstance(before, Number | np.ndarray) and isinstance(after, Number | np.ndarray):
        return before is after or np.array_equal(before, after)
    return before is after


def _jumps(node: ast.AST, in_loop: bool) -> Iterator[ast.stmt]:
    if isinstance(node, ast.Return) or (isinstance(node, ast.Break | ast.Continue) and not in_loop):
        yield node
    elif not isinstance(node, OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _jumps(child, in_loop or isinstance(node, ast.For | ast.While))
