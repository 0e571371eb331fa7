"""The plain form of a program, which the generator writes and the reducer changes."""

import ast
import io
import math
import textwrap
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from tgauge_torch.graph import Tensor, Unsupported
from tgauge_torch.program import Program
from tgauge_torch.storage import View, storage_key, whole_storage

LONGEST_LITERAL = 32
LOAD_VALUES = 'VALUES = torch.load(Path(__file__).with_suffix(".pt"))'
IMPORTS = {
    "math": "import math",
    "inf": "from math import inf",
    "nan": "from math import nan",
    "Path": "from pathlib import Path",
    "torch": "import torch",
    "F": "import torch.nn.functional as F",
}


@dataclass
class Script:
    """Each field is Python text."""

    parameters: list[str]
    # The statements of `forward`. The last one returns.
    body: list[str]
    # For each call, its arguments.
    calls: list[list[str]]
    buffers: dict[str, str] = field(default_factory=dict)
    # Tensors that several arguments are made of.
    shared: dict[str, str] = field(default_factory=dict)
    # What the text reaches as `VALUES[key]`.
    values: dict[int, Tensor] = field(default_factory=dict)

    def definitions(self, is_module: bool = True) -> str:
        body = "\n".join(self.body)
        if not is_module:
            return f"def f({', '.join(self.parameters)}):\n{indented(body)}"
        text = "class Model(torch.nn.Module):\n"
        if self.buffers:
            lines = [
                "super().__init__()",
                *["torch.manual_seed(1)"] * ("rand" in repr(self.buffers)),
            ]
            lines += [f"self.register_buffer({name!r}, {x})" for name, x in self.buffers.items()]
            text += indented("def __init__(self):\n" + indented("\n".join(lines))) + "\n\n"
        return text + indented(
            f"def forward({', '.join(['self', *self.parameters])}):\n{indented(body)}"
        )

    def make_calls(self) -> str:
        lines = ["torch.manual_seed(0)"] * ("rand" in repr([self.calls, self.shared]))
        lines += [f"{name} = {tensor}" for name, tensor in self.shared.items()]
        calls = [f"[{', '.join(call)}]" for call in self.calls]
        listed = calls[0] if len(calls) == 1 else "\n" + indented(",\n".join(calls)) + ",\n"
        return "def calls():\n" + indented("\n".join([*lines, f"return [{listed}]"]))

    def program(self) -> Program:
        parts = [self.definitions(), self.make_calls(), "def get_init_inputs():\n    return []"]
        parts.append("def get_inputs():\n    return CALLS[0]")
        if len(self.calls) > 1:
            parts.append("def get_more_inputs():\n    return CALLS[1:]")
        parts.insert(2, "CALLS = calls()")
        text = with_imports("\n\n\n".join(parts))
        used = {key: x for key, x in self.values.items() if f"VALUES[{key}]" in text}
        file = io.BytesIO()
        if used:
            torch.save(used, file)
        return Program(text, values=file.getvalue())

    @staticmethod
    def of(program: Program) -> "Script | None":
        """Undoes `program`. Gives None for a file of any other form."""
        try:
            script = parsed(ast.parse(program.source))
        except (AttributeError, IndexError, KeyError, TypeError):
            return None
        if program.values:
            script.values = torch.load(io.BytesIO(program.values))
        return (
            script
            if ast.dump(ast.parse(script.program().source)) == ast.dump(ast.parse(program.source))
            else None
        )


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def with_imports(text: str) -> str:
    if "VALUES[" in text:
        text = f"{LOAD_VALUES}\n\n\n{text}"
    names = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
    imports = [line for name, line in IMPORTS.items() if name in names]
    return "\n".join(imports).replace("inf\nfrom math import", "inf,") + f"\n\n\n{text}\n"


def functions_in(tree: ast.AST) -> dict[str, Any]:
    return {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}


def parsed(tree: ast.Module) -> Script:
    functions = functions_in(tree)
    forward, setup = functions["forward"], functions["calls"].body
    start = functions["__init__"].body if "__init__" in functions else []
    registered = [line.value.args for line in start if len(line.value.args) == 2]
    assignments: list[Any] = [line for line in setup if isinstance(line, ast.Assign)]
    return Script(
        parameters=[parameter.arg for parameter in forward.args.args[1:]],
        body=[ast.unparse(line) for line in forward.body],
        calls=[[ast.unparse(x) for x in call.elts] for call in setup[-1].value.elts],
        buffers={name.value: ast.unparse(tensor) for name, tensor in registered},
        shared={line.targets[0].id: ast.unparse(line.value) for line in assignments},
    )


def dtype_argument(dtype: Any, usual: Any) -> str:
    return "" if dtype == usual else f", dtype={dtype}"


def numbers_text(tensor: Tensor) -> str:
    """Floats get the fewest digits that give the same value."""

    def text(numbers: Any) -> str:
        if isinstance(numbers, list):
            return f"[{', '.join(map(text, numbers))}]"
        if isinstance(numbers, float) and math.isfinite(numbers):
            shorter = (float(f"{numbers:.{digits}g}") for digits in range(1, 18))
            return repr(next(x for x in shorter if torch.tensor(x, dtype=tensor.dtype) == numbers))
        return repr(numbers)

    return text(tensor.tolist())


def literal_dtype(tensor: Tensor) -> str:
    usual = torch.float32 if tensor.is_floating_point() else torch.int64
    return dtype_argument(tensor.dtype, torch.bool if tensor.dtype == torch.bool else usual)


def full_text(shape: Any, element: Tensor) -> str:
    return f"torch.full({tuple(shape)}, {numbers_text(element)}{literal_dtype(element)})"


class Describer:
    """Writes values as Python. A tensor keeps its layout, and what it shares with others."""

    def __init__(self, script: Script, is_exact: bool) -> None:
        """Unless `is_exact`, a large tensor gets random elements in the range of its own."""
        self.script, self.is_exact = script, is_exact
        # The storage of each tensor that is being written, and the names of those that are shared.
        self.users: list[int] = []
        self.names: dict[int, str] = {}

    def elements(self, tensor: Tensor) -> str:
        x = tensor.detach().cpu()
        shape = tuple(x.shape)
        if x.numel() == 0:
            return f"torch.zeros({shape}{dtype_argument(x.dtype, torch.float32)})"
        first = x.reshape(-1)[0]
        if x.numel() > 2 and (x == first).all():
            return full_text(shape, first)
        if x.numel() <= LONGEST_LITERAL:
            return f"torch.tensor({numbers_text(x)}{literal_dtype(x)})"
        if self.is_exact or not x.isfinite().all():
            key = max(self.script.values, default=-1) + 1
            self.script.values[key] = x.contiguous().clone()
            return f"VALUES[{key}].clone()"
        if not x.is_floating_point():
            dtype = dtype_argument(x.dtype, torch.int64)
            return f"torch.randint({int(x.min())}, {int(x.max()) + 1}, {shape}{dtype})"
        dtype = dtype_argument(x.dtype, torch.float32)
        if x.min() >= 0:
            return f"torch.rand({shape}{dtype}) * {x.max() - x.min():.2g} + {x.min():.2g}"
        return f"torch.randn({shape}{dtype}) * {x.double().square().mean().sqrt():.2g}"

    def all(self, things: list[Any]) -> list[str]:
        tensors = [x for x in tree_leaves(things) if isinstance(x, torch.Tensor)]
        self.users = [storage_key(x) for x in tensors]
        return [self.text(thing) for thing in things]

    def text(self, thing: Any) -> str:
        if not isinstance(thing, torch.Tensor):
            return python_text(thing, self.text)
        key, view = storage_key(thing), View.of(thing)
        if self.users.count(key) == 1 and thing.is_contiguous() and not view.offset:
            text = self.elements(thing)
        elif self.users.count(key) == 1 and view.fills(view.size):
            order = view.outermost_first()
            back = tuple(order.index(axis) for axis in range(len(order)))
            text = f"({self.elements(thing.permute(order))}).permute{back}"
        else:
            if key not in self.names:
                self.names[key] = f"pool{len(self.script.shared)}"
                self.script.shared[self.names[key]] = self.elements(
                    whole_storage(thing, thing.dtype)
                )
            text = f"{self.names[key]}.as_strided({view.shape}, {thing.stride()}, {view.offset})"
        return f"({text}).requires_grad_()" if thing.requires_grad else text


def python_text(thing: Any, inner: Any) -> str:
    """For anything but a tensor. `inner` writes the items of a container."""
    if isinstance(thing, torch.Size | tuple):
        return f"({', '.join(map(inner, thing))}{',' * (len(thing) == 1)})"
    if isinstance(thing, list):
        return f"[{', '.join(map(inner, thing))}]"
    if isinstance(thing, dict):
        return f"{{{', '.join(f'{key!r}: {inner(x)}' for key, x in thing.items())}}}"
    if isinstance(thing, slice):
        return f"slice({inner(thing.start)}, {inner(thing.stop)}, {inner(thing.step)})"
    if isinstance(thing, torch.device):
        return repr(str(thing))
    if thing is Ellipsis:
        return "..."
    if thing is None or isinstance(
        thing, int | float | str | torch.dtype | torch.memory_format | torch.layout
    ):
        return repr(thing)
    raise Unsupported(f"a {type(thing).__name__} can't be written as Python")
