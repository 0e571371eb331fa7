"""Steps that put a part of an expression in its place. That removes ops, views and layouts."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from tgauge_torch.script import Script
from tgauge_torch.shrinking.editing import Change, Variant, changed, edits, with_body, without
from tgauge_torch.shrinking.statements import without_dead_code

# Beyond this, only cuts are worth their cost.
MOST_STATEMENTS = 40


def parts(node: Any) -> Iterator[Any]:
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute):
            yield node.func.value
        yield from node.args[:2]
        for place in range(len(node.keywords)):
            yield changed(node, keywords=without(node.keywords, place))
        if node.args:
            yield changed(node, args=node.args[:-1])
    elif isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Subscript | ast.Attribute):
        yield node.value
    elif isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    elif isinstance(node, ast.Compare):
        yield node.left
    elif isinstance(node, ast.Tuple | ast.List) and len(node.elts) > 1:
        yield from (changed(node, elts=without(node.elts, i)) for i in range(len(node.elts)))


def are_tensors_or_more(change: Change) -> Change:
    """Leaves out a bare module, which no legal program has in an expression's place."""
    modules = ("torch", "F", "self", "torch.nn", "torch.linalg")
    return lambda node: (x for x in change(node) if ast.unparse(x) not in modules)


def in_body(script: Script, change: Change) -> Iterator[Variant]:
    for text in (
        edits("\n".join(script.body), change) if len(script.body) <= MOST_STATEMENTS else ()
    ):
        yield partial(lambda body: without_dead_code(with_body(script, body)), text)


def in_forward(script: Script) -> Iterator[Variant]:
    return in_body(script, are_tensors_or_more(parts))


def in_arguments(script: Script) -> Iterator[Variant]:
    change = are_tensors_or_more(parts)
    if len(script.body) > MOST_STATEMENTS:
        return
    for number, call in enumerate(script.calls):
        for place, argument in enumerate(call):
            # The elements of a literal are another step's.
            for text in edits(argument, change) if not argument.endswith("])") else ():
                other = [*call[:place], text, *call[place + 1 :]]
                calls = [*script.calls[:number], other, *script.calls[number + 1 :]]
                yield partial(replace, script, calls=calls)


def smaller_numbers(script: Script) -> Iterator[Variant]:
    def plainer(node: Any) -> Iterator[Any]:
        if (
            isinstance(node, ast.Constant)
            and type(node.value) is float
            and node.value not in (0, 1)
        ):
            yield ast.Constant(2.0)

    return in_body(script, plainer)
