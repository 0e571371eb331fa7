"""The forms of a task: KernelBench's file with `Model`, and GPU MODE's task.yml."""

import ast
import builtins
import importlib.util
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from tgauge_torch.graph import Tensor
from tgauge_torch.program import BadProgram

from tgauge_kernels.parameters import copied_with_layout

# The numbers that set a task's sizes, by name.
Sizes = dict[str, int]


@dataclass
class Instance:
    """A task at some sizes."""

    init_arguments: Callable[[], list[Any]]
    build: Callable[..., Any]
    draw_inputs: Callable[[int], list[Any]]
    constants: dict[str, Any] = field(default_factory=dict)


class Task(ABC):
    entry: str
    # The sizes that the task names.
    own_sizes: list[Sizes]
    # What a solution may import.
    helpers: dict[str, str]
    is_training = True

    @abstractmethod
    def at(self, sizes: Sizes) -> Instance: ...

    @abstractmethod
    def as_passed(self, tensor: Tensor) -> Tensor:
        """A copy of an input, laid out as a solution would get it."""


def text_of(path: Path) -> str:
    return importlib.util.decode_source(path.read_bytes())


def whole_number(node: ast.AST) -> int | None:
    """The value of a literal, or of arithmetic on literals such as `2048 * 2`."""
    plain = ast.Constant | ast.BinOp | ast.operator
    if not isinstance(node, ast.expr) or not all(isinstance(x, plain) for x in ast.walk(node)):
        return None
    value = eval(compile(ast.Expression(node), "<size>", "eval"))
    return value if type(value) is int else None


def numbers_in(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.expr) and whole_number(node) is not None:
        yield node
    elif not isinstance(node, ast.keyword):
        for child in ast.iter_child_nodes(node):
            yield from numbers_in(child)


def constants_in(tree: ast.Module) -> dict[str, ast.expr]:
    """Those outside the model, named after what they are assigned to."""
    constants = {}
    for top in tree.body:
        is_getter = isinstance(top, ast.FunctionDef) and top.name.startswith("get_")
        for statement in top.body if is_getter and isinstance(top, ast.FunctionDef) else [top]:
            if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.Return):
                continue
            numbers = list(numbers_in(statement))
            targets = statement.targets if isinstance(statement, ast.Assign) else []
            names = [
                x.id for x in getattr(next(iter(targets), None), "elts", []) if hasattr(x, "id")
            ]
            stem = "=".join(map(ast.unparse, targets)) or f"line {statement.lineno}"
            for place, number in enumerate(numbers):
                name = stem + f"[{place}]" * (len(numbers) > 1)
                name = names[place] if len(names) == len(numbers) else name
                constants[name + f" in line {number.lineno}" * (name in constants)] = number
    return constants


def is_numeric(value: Any) -> bool:
    if type(value) in (tuple, list):
        return all(map(is_numeric, value))
    return type(value) in (bool, int, float)


class KernelBenchTask(Task):
    entry = "ModelNew"

    def __init__(self, path: Path) -> None:
        self.path, self.source, self.helpers = path, text_of(path), {}
        constants = constants_in(ast.parse(self.source, path))
        self.own_sizes = [{name: whole_number(x) or 0 for name, x in constants.items()}]

    def at(self, sizes: Sizes) -> Instance:
        tree = ast.parse(self.source, self.path)
        values = {node: sizes[name] for name, node in constants_in(tree).items()}

        class Resizing(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                if node in values:
                    return ast.copy_location(ast.Constant(values[node]), node)
                return self.generic_visit(node)

        names: dict[str, Any] = {"__name__": "task", "__file__": str(self.path)}
        exec(compile(Resizing().visit(tree), self.path, "exec", dont_inherit=True), names)
        for name in ("Model", "get_inputs"):
            if name not in names:
                raise BadProgram(f"it defines no {name}; docs/verifying.md shows a task's form")
        init_arguments = names.get("get_init_inputs", list)
        constants = {k: x for k, x in names.items() if is_numeric(x) and not hasattr(builtins, k)}
        return Instance(
            init_arguments, names["Model"], lambda _: list(names["get_inputs"]()), constants
        )

    def as_passed(self, tensor: Tensor) -> Tensor:
        """Moving it to the GPU closes any gaps between its elements."""
        return tensor.clone()


class Function(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.forward = function


class GpuModeTask(Task):
    entry = "custom_kernel"

    def __init__(self, path: Path) -> None:
        import yaml

        description = yaml.safe_load(path.read_bytes())
        for key in ("files", "tests"):
            if not isinstance(description, dict) or not description.get(key):
                raise BadProgram(f"it lists no {key}; a task.yml needs both files and tests")
        files = {x["name"]: x["source"] for x in description["files"] if "@" not in x["source"]}
        if "reference.py" not in files:
            raise BadProgram("its files lack reference.py; add {name: reference.py, source: FILE}")
        self.helpers = {name: text_of(path.parent / file) for name, file in files.items()}
        self.tests = description["tests"] + description.get("benchmarks", [])
        self.own_sizes = [
            {"test": number}
            | {key: x for key, x in test.items() if type(x) is int and key != "seed"}
            for number, test in enumerate(self.tests)
        ]
        sys.path[:0] = {str((path.parent / file).parent) for file in files.values()}
        self.reference = importlib.import_module(Path(files["reference.py"]).stem)

    def at(self, sizes: Sizes) -> Instance:
        test = self.tests[sizes["test"]]
        arguments = {key: sizes.get(key, x) for key, x in test.items()}

        def draw(seed: int) -> list[Any]:
            seeded = arguments | ({"seed": seed} if "seed" in test else {})
            return [self.reference.generate_input(**seeded)]

        return Instance(list, lambda: Function(self.reference.ref_kernel), draw)

    def as_passed(self, tensor: Tensor) -> Tensor:
        return copied_with_layout(tensor, tensor.device)


def task_at(path: Path) -> Task:
    if path.suffix.lower() in (".yml", ".yaml"):
        return GpuModeTask(path)
    sys.path.insert(0, str(path.parent))
    return KernelBenchTask(path)
