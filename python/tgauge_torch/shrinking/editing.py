"""What the steps share: changing one node of a text, and looking at a script's values."""

import ast
import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from tgauge_torch.program import Instance
from tgauge_torch.script import Script

Variant = Callable[[], Script]
# Gives what may stand in a node's place. A list takes the place of a statement.
Change = Callable[[Any], Iterator[Any]]


def edits(text: str, change: Change) -> Iterator[str]:
    """The text with one node changed, in each way, from the outermost nodes in."""
    tree = ast.parse(text)
    for parent in ast.walk(tree):
        for name, child in ast.iter_fields(parent):
            listed = child if isinstance(child, list) else [child]
            for place, node in enumerate(listed):
                for other in change(node) if isinstance(node, ast.AST) else ():
                    others = other if isinstance(other, list) else [other]
                    items = [*listed[:place], *others, *listed[place + 1 :]]
                    setattr(parent, name, items if isinstance(child, list) else other)
                    edited = ast.unparse(tree)
                    setattr(parent, name, child)
                    yield edited


def changed(node: Any, **fields: Any) -> Any:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def without(items: list[Any], start: int, end: int | None = None) -> list[Any]:
    return items[:start] + items[start + 1 if end is None else end :]


def with_body(script: Script, text: str) -> Script:
    return replace(script, body=[ast.unparse(line) for line in ast.parse(text).body])


def with_texts(script: Script, change: Callable[[str], str], in_body: bool = True) -> Script:
    return replace(
        script,
        body=[change(line) for line in script.body] if in_body else script.body,
        calls=[[change(x) for x in call] for call in script.calls],
        buffers={name: change(x) for name, x in script.buffers.items()},
        shared={name: change(x) for name, x in script.shared.items()},
    )


def names_in(lines: list[str], context: type = ast.Load) -> list[str]:
    nodes = ast.walk(ast.parse("\n".join(lines)))
    return list(
        dict.fromkeys(x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, context))
    )


def without_parameters(script: Script, names: set[str]) -> Script:
    kept = [i for i, name in enumerate(script.parameters) if name not in names]
    return replace(
        script,
        parameters=[script.parameters[i] for i in kept],
        calls=[[call[i] for i in kept] for call in script.calls],
    )


def tidied(script: Script) -> Script:
    """Without the buffers and shared tensors that nothing uses, and in `ast`'s own spelling."""
    script = with_texts(script, lambda text: ast.unparse(ast.parse(text)))
    used = names_in([x for call in script.calls for x in call] + list(script.shared.values()))
    body = "\n".join(script.body)
    return replace(
        script,
        buffers={name: x for name, x in script.buffers.items() if re.search(rf"\.{name}\b", body)},
        shared={name: x for name, x in script.shared.items() if name in used},
    )


def values_after(script: Script, count: int, names: list[str]) -> list[list[Any]]:
    """For each call, what these variables hold after so many statements."""
    probe = replace(script, body=[*script.body[:count], f"return [{', '.join(names)}]"])
    instance = Instance(probe.program())
    return [instance.model(*call) for call in instance.calls]
