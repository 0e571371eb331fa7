"""Watching which of PyTorch's functions a program calls, as its author wrote them."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from tgauge_torch.tracing import Trace, tensors_among

# These hand a tensor's elements to Python without an ATen op, or those of its gradient.
ESCAPES = {"register_hook", "tolist", "numpy", "__array__", "__dlpack__"}


@dataclass
class FunctionCall:
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    result: Any

    @property
    def name(self) -> str:
        """For an attribute, such as `T`, that of the attribute."""
        function = self.function
        if function.__name__ in ("__get__", "__set__"):
            function = function.__self__
        function = getattr(function, "overloadpacket", function)
        return str(getattr(function, "__name__", None) or function.fget.__name__)

    @property
    def plain_name(self) -> str:
        return self.name.strip("_") if self.name.startswith("__") else self.name

    def chosen_keywords(self) -> dict[str, Any]:
        """A function that is written in Python passes on its defaults too. This leaves them out."""
        if not inspect.isfunction(self.function):
            return self.kwargs
        parameters = inspect.signature(self.function, follow_wrapped=False).parameters
        return {
            key: x
            for key, x in self.kwargs.items()
            if key not in parameters or tensors_among(x) or x != parameters[key].default
        }


class Recording(TorchFunctionMode):  # type: ignore[misc]
    """Keeps the calls that give or change a tensor, but not those that these make in turn."""

    def __init__(self, on_escape: Callable[[str, Any], None] | None = None) -> None:
        super().__init__()
        self.calls: list[FunctionCall] = []
        self.on_escape = on_escape

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        call = FunctionCall(function, args, kwargs or {}, None)
        if self.on_escape and call.name in ESCAPES and isinstance(args[0], torch.Tensor):
            self.on_escape(call.name, args[0])
        call.result = function(*args, **call.kwargs)
        if tensors_among(call.result) or call.name == "__setitem__":
            self.calls.append(call)
        return call.result


@contextmanager
def following(trace: Trace) -> Iterator[Recording]:
    """Traces what runs inside, eagerly even where that calls `torch.compile`."""
    has_dynamo = "torch._dynamo" in sys.modules
    with (
        torch.compiler.set_stance("force_eager") if has_dynamo else nullcontext(),
        Recording(trace.note_escape) as recording,
        trace,
    ):
        yield recording
