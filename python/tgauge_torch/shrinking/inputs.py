"""Steps that give the arguments plainer layouts, dtypes, sizes and values."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from tgauge_torch.graph import Tensor
from tgauge_torch.program import Instance
from tgauge_torch.script import Describer, Script, dtype_argument, full_text
from tgauge_torch.shrinking.editing import Variant, with_texts
from tgauge_torch.shrinking.expressions import MOST_STATEMENTS

# A few elements, and the least that fill one vector and two.
SIZES = (1, 2, 3, 8, 16, 17, 32)
MOST_ELEMENTS_SPELLED = 8


def rewritten(script: Script, places: list[int], write: Callable[[Tensor], str]) -> Script:
    """The script with each tensor that these parameters get written anew."""
    calls = [list(call) for call in script.calls]
    for texts, arguments in zip(calls, Instance(script.program()).calls, strict=True):
        for place in places:
            if isinstance(x := arguments[place], torch.Tensor):
                text = write(x.detach())
                texts[place] = f"({text}).requires_grad_()" if x.requires_grad else text
    return replace(script, calls=calls)


def groups_of(script: Script) -> list[list[int]]:
    """All the parameters, and then each alone."""
    places = list(range(len(script.parameters)))
    is_small = len(places) > 1 and len(script.body) <= MOST_STATEMENTS
    return [places, *([place] for place in places if is_small)]


def plain_tensors(script: Script) -> Iterator[Variant]:
    def drawn(x: Tensor) -> str:
        if x.is_floating_point():
            return f"torch.randn({tuple(x.shape)}{dtype_argument(x.dtype, torch.float32)})"
        return Describer(script, is_exact=False).elements(x)

    yield partial(with_texts, script, lambda text: text.replace(".requires_grad_()", ""))
    for places in groups_of(script):
        yield partial(rewritten, script, places, drawn)
    text = repr([script.body, script.calls, script.buffers, script.shared])
    for name in dict.fromkeys(re.findall(r"torch\.(?:b?float\d+|u?int\d+)", text)):
        usual = "torch.float32" if "float" in name else "torch.int64"
        keyword = re.compile(rf", dtype={name}|\.to\({name}\)")
        yield partial(with_texts, script, partial(keyword.sub, ""))
        yield partial(with_texts, script, partial(re.compile(name).sub, usual))


def with_size(script: Script, old: int, new: int, in_body: bool, from_end: bool) -> Script:
    """Changes a number wherever it stands, and cuts literals and stored values to match."""

    def narrowed(x: Tensor) -> Tensor:
        for axis in (axis for axis, length in enumerate(x.shape) if length == old):
            x = x.narrow(axis, (old - new) * from_end, new)
        return x.clone()

    class Shorter(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> Any:
            if ast.unparse(node.func) != "torch.tensor":
                return self.generic_visit(node)
            for inner in ast.walk(node):
                if isinstance(inner, ast.List) and len(inner.elts) == old:
                    inner.elts = inner.elts[-new:] if from_end else inner.elts[:new]
            return node

        def visit_Subscript(self, node: ast.Subscript) -> Any:
            return node if ast.unparse(node.value) == "VALUES" else self.generic_visit(node)

        def visit_Constant(self, node: ast.Constant) -> Any:
            return ast.Constant(new) if type(node.value) is int and node.value == old else node

    smaller = with_texts(script, lambda x: ast.unparse(Shorter().visit(ast.parse(x))), in_body)
    return replace(smaller, values={key: narrowed(x) for key, x in script.values.items()})


def smaller_sizes(script: Script) -> Iterator[Variant]:
    calls = Instance(script.program()).calls
    lengths = {n for call in calls for x in call if isinstance(x, torch.Tensor) for n in x.shape}
    has_literals = bool(script.values) or "torch.tensor(" in repr(script.calls)
    for old in sorted(lengths, reverse=True):
        for new in sorted({size for size in (*SIZES, (old + 1) // 2) if size < old}):
            is_in_body = re.search(rf"\b{old}\b", "\n".join(script.body)) is not None
            for in_body in (True, False) if is_in_body else (False,):
                yield partial(with_size, script, old, new, in_body, False)
            if has_literals and new == (old + 1) // 2:
                yield partial(with_size, script, old, new, is_in_body, True)


def plain_values(script: Script) -> Iterator[Variant]:
    def spelled(x: Tensor, digits: int | None) -> str:
        if x.numel() > MOST_ELEMENTS_SPELLED:
            raise ValueError("it is too long to spell out")
        rounded = (
            x if digits is None or not x.is_floating_point() else x.double().round(decimals=digits)
        )
        return Describer(script, is_exact=True).elements(rounded.to(x.dtype))

    def all_extreme(x: Tensor) -> str:
        return full_text(x.shape, x.reshape(-1)[x.double().abs().argmax()])

    for places in groups_of(script):
        yield partial(rewritten, script, places, lambda x: full_text(x.shape, x.new_ones(())))
        for digits in (0, None):
            yield partial(rewritten, script, places, partial(spelled, digits=digits))
        yield partial(rewritten, script, places, all_extreme)
