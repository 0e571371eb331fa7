"""Writing what a module or a graph does as straight-line Python, which the reducer can cut."""

import ast
import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import resolve_name

from tgauge_torch.graph import Tensor, Unsupported
from tgauge_torch.observing import tensors_in
from tgauge_torch.program import Instance, Program
from tgauge_torch.recording import FunctionCall, Recording
from tgauge_torch.script import Describer, Script, functions_in, python_text
from tgauge_torch.tracing import tensors_among

OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "matmul": "@", "pow": "**"}


class Flattening(Recording):
    """Each tensor that no recorded call made becomes an argument."""

    def __init__(self, has_gradients: bool) -> None:
        super().__init__()
        self.has_gradients = has_gradients
        self.names: dict[int, str] = {}
        self.originals: list[Tensor] = []
        self.arguments: list[Tensor] = []
        # One for all arguments, so that the copies share what the originals do.
        self.copies: dict[Any, Any] = {}

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        for tensor in tensors_among([*args, *(kwargs or {}).values()]):
            self.note_argument(tensor)
        result = super().__torch_function__(function, types, args, kwargs)
        for tensor in tensors_among(result):
            self.names.setdefault(id(tensor), "")
        return result

    def note_argument(self, tensor: Tensor) -> None:
        if id(tensor) not in self.names:
            self.names[id(tensor)] = f"x{len(self.arguments)}"
            plain = tensor.detach()
            self.originals += [tensor, plain]
            wants_gradient = tensor.requires_grad and self.has_gradients
            self.arguments.append(copy.deepcopy(plain, self.copies).requires_grad_(wants_gradient))

    def text(self, thing: Any) -> str:
        is_tensor = isinstance(thing, torch.Tensor)
        return self.names[id(thing)] if is_tensor else python_text(thing, self.text)

    def index_text(self, index: Any) -> str:
        def one(item: Any) -> str:
            if not isinstance(item, slice):
                return self.text(item)
            ends = ["" if x is None else self.text(x) for x in (item.start, item.stop, item.step)]
            return ":".join(ends if ends[2] else ends[:2])

        return (", ".join(map(one, index)) or "()") if isinstance(index, tuple) else one(index)

    def expression(self, call: FunctionCall) -> str:
        if call.name in ("__getitem__", "__setitem__"):
            place = f"{self.text(call.args[0])}[{self.index_text(call.args[1])}]"
            return place + "".join(f" = {self.text(value)}" for value in call.args[2:])
        arguments = [*map(self.text, call.args)]
        if call.function.__name__ == "__get__":
            return f"{arguments[0]}.{call.name}"
        if call.name.startswith("__") and call.plain_name in OPERATORS:
            return f"{arguments[0]} {OPERATORS[call.plain_name]} {arguments[1]}"
        arguments += [f"{key}={self.text(x)}" for key, x in call.chosen_keywords().items()]
        name = resolve_name(call.function) or ""
        if getattr(torch.Tensor, call.name, None) is call.function or name.startswith(
            "torch.Tensor"
        ):
            return f"{arguments[0]}.{call.name}({', '.join(arguments[1:])})"
        if name.startswith("aten."):
            name = f"torch.ops.{name}"
        elif getattr(torch.nn.functional, call.name, None) is call.function:
            name = f"F.{call.name}"
        elif getattr(torch, call.name, None) is call.function or not name:
            name = f"torch.{call.name}"
        return f"{name}({', '.join(arguments)})"

    def statement(self, call: FunctionCall, number: int) -> str:
        expression = self.expression(call)
        if call.name == "__setitem__":
            return expression
        if isinstance(call.result, torch.Tensor):
            self.names[id(call.result)] = f"v{number}"
            return f"v{number} = {expression}"
        for place, x in enumerate(call.result):
            self.names[id(x)] = f"v{number}[{place}]"
        return f"v{number} = {expression}"


def flattened(function: Callable[..., Any], arguments: Sequence[Any], is_exact: bool) -> Script:
    tensors = tensors_in(list(arguments), "").values()
    flattening = Flattening(any(x.requires_grad for x in tensors))
    for tensor in tensors:
        flattening.note_argument(tensor)
    with flattening:
        results = list(tensors_in(function(*arguments), "").values())
    for tensor in results:
        flattening.note_argument(tensor)
    body = [flattening.statement(call, i) for i, call in enumerate(flattening.calls)]
    body.append(f"return {', '.join(map(flattening.text, results))}")
    script = Script([f"x{i}" for i in range(len(flattening.arguments))], body, [])
    script.calls = [Describer(script, is_exact).all(flattening.arguments)]
    return script


def call_flattened(program: Program, is_exact: bool, call: int) -> Script:
    instance = Instance(program)
    for earlier in instance.calls[:call]:
        instance.model(*earlier)
    return flattened(instance.model, instance.calls[call], is_exact)


def with_own_forward(program: Program, is_exact: bool) -> Script:
    """Keeps the text of `forward`, with its branches, and all the calls."""
    instance = Instance(program)
    classes = [x for x in ast.parse(program.source).body if getattr(x, "name", "") == "Model"]
    forward = functions_in(classes[0]).get("forward") if classes else None
    if forward is None or list(instance.model.children()):
        raise Unsupported("its forward doesn't stand alone")
    parameters = [parameter.arg for parameter in forward.args.args[1:]]
    script = Script(parameters, [ast.unparse(line) for line in forward.body], [])
    state = dict(instance.model.named_buffers()) | dict(instance.model.named_parameters())
    arguments = [x for call in instance.calls for x in call]
    texts = iter(Describer(script, is_exact).all(arguments))
    script.calls = [[next(texts) for _ in call] for call in instance.calls]
    script.buffers = {name: Describer(script, is_exact).elements(x) for name, x in state.items()}
    return script
