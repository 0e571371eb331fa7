"""Refuses Python that would be traced wrongly with no sign of it. Code without source is let be."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import FrameType

from ..errors import BuildError
from .arrays import View

OWN_SCOPES = ast.FunctionDef | ast.Lambda | ast.ClassDef
COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def refuse_jumps(frame: FrameType) -> None:
    """For the `with` that the frame is entering. A jump would skip what follows in every case."""
    statement = _statement_at(frame)
    if not isinstance(statement, ast.With):
        return
    for jump in _jumps(statement, in_loop=False):
        raise BuildError(
            f"`{type(jump).__name__.lower()}` on line {jump.lineno} can't leave a traced branch; "
            "put what follows it under `with p.else_()`"
        )


def refuse_carried_variables(frame: FrameType) -> None:
    """For the `for` that the frame is entering. Each iteration would see the first one's values."""
    statement = _statement_at(frame)
    if not isinstance(statement, ast.For):
        return
    bound: set[str] = set()
    read_first: set[str] = set()
    for node in (
        node for part in [statement.target, *statement.body] for node in _uses(part, frame)
    ):
        if isinstance(node.ctx, ast.Load):
            read_first |= {node.id} - bound
        elif node.id in read_first:
            raise BuildError(
                f"the Python variable `{node.id}` on line {node.lineno} can't carry a value to the "
                f"next iteration of a traced loop; declare it with p.local(), and write to it with "
                f"`{node.id}[()] = ` or `+=`"
            )
        else:
            bound.add(node.id)


@lru_cache(maxsize=16)
def _heads(source: str) -> dict[int, ast.For | ast.With]:
    """By the lines of their heads."""
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:  # A notebook's cell need not be Python.
        return {}
    return {
        line: node
        for node in nodes
        if isinstance(node, ast.For | ast.With)
        for line in range(node.lineno, max(node.lineno + 1, node.body[0].lineno))
    }


def _statement_at(frame: FrameType) -> ast.For | ast.With | None:
    lines = linecache.getlines(frame.f_code.co_filename, frame.f_globals)
    return _heads("".join(lines)).get(frame.f_lineno)


def _jumps(node: ast.AST, in_loop: bool) -> Iterator[ast.stmt]:
    if isinstance(node, ast.Return) or (isinstance(node, ast.Break | ast.Continue) and not in_loop):
        yield node
    elif not isinstance(node, OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _jumps(child, in_loop or isinstance(node, ast.For | ast.While))


def _uses(node: ast.AST, frame: FrameType) -> Iterator[ast.Name]:
    """The names that are read and bound, in the order in which Python does so."""
    parts: list[ast.AST] = list(ast.iter_child_nodes(node))
    match node:
        case ast.Name():
            yield node
        case ast.AugAssign(target=ast.Name() as target):
            parts = [ast.Name(target.id, ast.Load()), node.value]
            # On a view, this writes to the tensor and binds nothing new.
            if not isinstance(frame.f_locals.get(target.id), View | list | set | dict):
                parts.append(target)
        case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
            parts = parts[-1:] + parts[:-1]
        case _ if isinstance(node, OWN_SCOPES | COMPREHENSIONS):
            parts = []
    for part in parts:
        yield from _uses(part, frame)
