"""What autograd's backward pass goes through, where that differs from what a result depends on."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from tgauge_torch.graph import Step, Tensor, Unsupported, Value


def nodes_behind(results: Iterable[Tensor]) -> set[Any]:
    waiting, seen = [x.grad_fn for x in results], set()
    while waiting:
        node = waiting.pop()
        if node is not None and node not in seen:
            seen.add(node)
            waiting += [following for following, _ in node.next_functions]
    return seen


def check_backward(results: Iterable[Tensor], kept: dict[Any, str]) -> None:
    """`kept` names the autograd nodes of the tensors that earlier calls left in the model."""
    for node in nodes_behind(results):
        if isinstance(node, torch.autograd.function.BackwardCFunction):
            raise Unsupported(f"{node.name()}: a backward pass of your own is not supported")
        if node in kept:
            raise Unsupported(f"the gradient reaches an earlier call; detach {kept[node]}")


def bypassed(reached: Sequence[Value], results: Sequence[Value]) -> list[Value]:
    """Those that autograd reaches, though no result depends on them: they were overwritten, or
    read as an empty view. Their gradient is zero, which an infinite slope still turns into NaN."""
    covered: set[Step] = set()

    def cover(value: Value) -> None:
        waiting = [value]
        while waiting:
            step = waiting.pop().step
            if step not in covered:
                covered.add(step)
                waiting += [x for x in step.operands if x is not None and x.varies]

    for value in results:
        cover(value)
    found = []
    for value in map(unmoved, reversed(reached)):
        if value.varies and value.step not in covered:
            found.append(value)
            cover(value)
    return found


def unmoved(value: Value) -> Value:
    while value.step.op in ("Reshape", "Transpose") and (source := value.step.operands[0]):
        value = source
    return value
