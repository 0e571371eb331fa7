"""Finds the statement that a frame is running. Code without source has none."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import FrameType
from typing import NamedTuple

Function = ast.FunctionDef | ast.Lambda
OWN_SCOPES = Function | ast.ClassDef


class Head(NamedTuple):
    statement: ast.For | ast.With
    scope: ast.AST


def head_at(frame: FrameType) -> Head | None:
    """The `for` or `with` that the frame is entering."""
    lines = linecache.getlines(frame.f_code.co_filename, frame.f_globals)
    return _heads("".join(lines)).get(frame.f_lineno)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """What lies in it, but not in the functions and classes that it defines."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, OWN_SCOPES):
            yield from own_nodes(child)


@lru_cache(maxsize=16)
def _heads(source: str) -> dict[int, Head]:
    """By their lines."""
    try:
        module = ast.parse(source)
    except SyntaxError:  # A notebook's cell need not be Python.
        return {}
    return {
        line: Head(node, scope)
        for scope in ast.walk(module)
        if isinstance(scope, ast.Module | OWN_SCOPES)
        for node in own_nodes(scope)
        if isinstance(node, ast.For | ast.With)
        for line in range(node.lineno, max(node.lineno + 1, node.body[0].lineno))
    }
