"""The nodes and tensors that a case has so far. The binding checks each node, and infers types."""

import copyreg
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from tgauge._core import Builder, Tensor

from .errors import as_build_errors, require

# A value's number, a new constant, or None for an operand that is left out.
Source = int | Tensor | None


class Graph:
    def __init__(self) -> None:
        self.builder = Builder()
        self.names: dict[int, str] = {}
        # The builder can't be pickled or copied, so a copy repeats these calls.
        self._calls: list[tuple[str, tuple[Any, ...]]] = []

    def __getstate__(self) -> tuple[Any, ...]:
        return self.names, self._calls

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.builder, self.names, self._calls = Builder(), state[0], []
        for method, arguments in state[1]:
            self._call(method, *arguments)

    def input(self, data: Tensor) -> int:
        return int(self._call("input", data))

    def constant(self, data: Tensor) -> int:
        return int(self._call("constant", data))

    def add(
        self, op: str, operands: Sequence[Source], count: int = 1, /, **attrs: Any
    ) -> list[int]:
        return list(self._call("add", as_json({"op": op, "attrs": attrs}), operands, count))

    def give_name(self, number: int, name: str) -> None:
        require(isinstance(name, str) and name, "a name must be a string that isn't empty")
        require(name not in self.names.values(), f"two values are named {name!r}; rename one")
        self.names[number] = name
        self._call("rename", number, name)

    def _call(self, method: str, *arguments: Any) -> Any:
        with as_build_errors():
            result = getattr(self.builder, method)(*arguments)
        self._calls.append((method, arguments))
        return result


def _tensor_of(dtype: str, shape: list[int], data: bytes) -> Tensor:
    return Tensor.of_bytes(dtype, shape, np.frombuffer(data, "u1"))


copyreg.pickle(Tensor, lambda x: (_tensor_of, (x.dtype, x.shape, x.bytes())))


def as_json(document: object) -> str:
    return json.dumps(document, default=lambda array: array.tolist(), allow_nan=False)
