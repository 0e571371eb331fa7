"""Steps that remove calls, results, statements and arguments."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from tgauge_torch.script import Describer, Script
from tgauge_torch.shrinking.editing import (
    Variant,
    edits,
    names_in,
    values_after,
    with_body,
    without,
    without_parameters,
)


def drop_calls(script: Script) -> Iterator[Variant]:
    count = len(script.calls)
    for call in script.calls if count > 1 else ():
        yield partial(replace, script, calls=[call])
    for place in reversed(range(count if count > 2 else 0)):
        yield partial(replace, script, calls=without(script.calls, place))


def results_of(script: Script) -> list[str]:
    last = ast.parse(script.body[-1]).body[0]
    value = last.value if isinstance(last, ast.Return) else None
    if isinstance(value, ast.Tuple | ast.List | ast.Dict):
        return [
            ast.unparse(x) for x in (value.values if isinstance(value, ast.Dict) else value.elts)
        ]
    return [] if value is None else [ast.unparse(value)]


def returning(script: Script, lines: list[str], results: list[str]) -> Script:
    return replace(script, body=[*lines, f"return {', '.join(dict.fromkeys(results))}"])


def has_effect(line: str) -> bool:
    """Whether it may do more than to name a value."""
    return not re.fullmatch(r"\w+ = .*", line) or bool(re.search(r"[^_]_\(|out=|inplace", line))


def without_dead_code(script: Script) -> Script:
    lines: list[str] = []
    live: set[str] = set()
    for line in reversed(script.body):
        if has_effect(line) or live & set(names_in([line], ast.Store)):
            lines.insert(0, line)
            live |= set(names_in([line]))
    used = set(names_in(lines)) | set(names_in(lines, ast.Store))
    return without_parameters(replace(script, body=lines), set(script.parameters) - used)


def drop_results(script: Script) -> Iterator[Variant]:
    results = results_of(script)

    def keeping(kept: list[str]) -> Variant:
        return lambda: without_dead_code(returning(script, script.body[:-1], kept))

    yield partial(without_dead_code, script)
    yield from (keeping([result]) for result in results)
    yield from (
        keeping(without(results, i)) for i in range(len(results) if len(results) != 2 else 0)
    )


def without_lines(script: Script, start: int, end: int, is_exact: bool) -> Script:
    """What the lines gave becomes an argument, and what only they used becomes a result."""
    before, removed, after = script.body[:start], script.body[start:end], script.body[end:-1]
    made = names_in(removed, ast.Store)
    results = [x for x in results_of(script) if not set(names_in([x])) & set(made)]
    needed = [name for name in made if name in names_in(after)]
    results += [
        x
        for x in names_in(before, ast.Store)
        if x in names_in(removed) and x not in names_in(after)
    ]
    shorter = without_parameters(returning(script, before + after, results), set(needed))
    shorter = replace(shorter, values=dict(script.values), shared=dict(script.shared))

    def as_leaf(x: Any) -> Any:
        return x.detach().clone().requires_grad_(x.requires_grad)

    values = (
        tree_map_only(torch.Tensor, as_leaf, values_after(script, end, needed)) if needed else []
    )
    for call, given in zip(shorter.calls, values, strict=False):
        call += Describer(shorter, is_exact).all(given)
    return without_dead_code(replace(shorter, parameters=shorter.parameters + needed))


def cut(script: Script) -> Iterator[Variant]:
    """Takes ever shorter runs of statements off both ends, and then single ones from between."""
    count = len(script.body) - 1
    spans = []
    length = count // 2
    while length > 0:
        spans += [(count - length, count), (0, length)]
        length //= 2
    spans += [(line, line + 1) for line in range(1, count - 1)]
    # Exact values for a large tensor take a file, so they come last unless it has one already.
    for is_exact in (True,) if script.values else (False, True):
        for start, end in spans:
            yield partial(without_lines, script, start, end, is_exact)


def drop_statements(script: Script) -> Iterator[Variant]:
    def nothing(node: Any) -> Iterator[Any]:
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Return):
            yield []

    for text in reversed(list(edits("\n".join(script.body), nothing))):
        yield partial(lambda body: without_dead_code(with_body(script, body)), text)


def unwrap_blocks(script: Script) -> Iterator[Variant]:
    def insides(node: Any) -> Iterator[Any]:
        if isinstance(node, ast.If | ast.For | ast.While | ast.With | ast.Try):
            yield node.body
            yield getattr(node, "orelse", [])

    for text in edits("\n".join(script.body), insides):
        yield partial(with_body, script, text)


def drop_unused_arguments(script: Script) -> Iterator[Variant]:
    """One at a time, since the random values of the others change with each."""
    for name in script.parameters:
        yield partial(without_parameters, script, {name})


def inline_scalars(script: Script) -> Iterator[Variant]:
    for place, name in enumerate(script.parameters):
        text = script.calls[-1][place]
        if re.fullmatch(r"[-+.e\d]+|True|False|None|'\w*'", text):
            body = [re.sub(rf"(?<![.\w]){name}\b", f"({text})", line) for line in script.body]
            yield partial(without_parameters, replace(script, body=body), {name})
