"""What a task costs at some sizes, from a run without data."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from tgauge_kernels.task.forms import Sizes, Task
from tgauge_kernels.wire import parts
from tgauge_kernels.work import PRODUCTS, Counting, Mode, computes, name_of, run_blank

# A simulated multiply-add against the reference's work on one element. Convolutions are seldom
# tiled, and so take more instructions.
PRODUCT_COST, CONVOLUTION_COST, INPUT_COST = 1 / 256, 1 / 64, 1 / 8
ALONG_AN_AXIS = {"softmax", "log_softmax", "cumsum", "cumprod", "logcumsumexp"}


class Blank(Mode):
    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return run_blank(op, args, kwargs or {})


@dataclass
class Cost:
    total: float = 0
    # Of the inputs, the parameters and all results.
    elements: int = 0
    # The terms of each op's sums, in order.
    sums: list[int] = field(default_factory=list)
    # Each tensor's lengths, and the products of its last ones.
    extents: list[int] = field(default_factory=list)
    # Those that a kernel tiles: of sums, of rows, of a product's columns, and of whole tensors.
    lengths: list[int] = field(default_factory=list)
    # Of the first input, if that has images or sequences.
    batch: int = 0
    has_products: bool = False
    has_indices: bool = False

    def add(self, tensors: list[Any], weight: float) -> None:
        for x in tensors:
            self.total += weight * x.numel()
            self.elements += x.numel()
            self.extents += [*x.shape, *(math.prod(x.shape[axis:]) for axis in range(x.dim()))]
            self.lengths += [*x.shape[-1:], x.numel()]


def terms_of(name: str, args: Any, results: list[Any]) -> int:
    operands = parts(args)
    if name in PRODUCTS:
        return int(operands[-2].shape[-1])
    if name == "convolution":
        weight, is_transposed, groups = args[1], args[6], args[8]
        channels = weight.shape[0] // groups if is_transposed else weight.shape[1]
        return int(channels * math.prod(weight.shape[2:]))
    if name in ALONG_AN_AXIS:
        return int(operands[0].shape[args[1]]) if operands[0].dim() else 1
    # A reduction gives a smaller result, and a normalisation gives its statistics.
    smallest = min((x.numel() for x in results if x.numel()), default=1)
    return int(max(operands[0].numel() // smallest, 1))


class Measuring(Counting):
    def __init__(self, cost: Cost) -> None:
        super().__init__()
        self.cost = cost
        self.results: list[Any] = []

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = super().__torch_dispatch__(op, types, args, kwargs)
        name, results = name_of(op), parts(result)
        if computes(op, args) and results:
            self.cost.sums.append(terms := terms_of(name, args, results))
            self.cost.lengths += [terms, *results[0].shape[-2:] * (name in PRODUCTS)]
            self.cost.has_products |= name in PRODUCTS or name == "convolution"
            each = CONVOLUTION_COST if name == "convolution" else PRODUCT_COST * (name in PRODUCTS)
            self.cost.add(results[:1], 1 + each * terms)
        return result


@dataclass
class BlankCall:
    init_arguments: list[Any]
    inputs: list[Any]
    measuring: Measuring
    constants: dict[str, Any]


def blank_call(task: Task, sizes: Sizes) -> BlankCall:
    with Blank(), torch.no_grad(), sdpa_kernel(SDPBackend.MATH):
        instance = task.at(sizes)
        init_arguments = list(instance.init_arguments())
        model, inputs = instance.build(*init_arguments), instance.draw_inputs(0)
        model.train(task.is_training)
        shapes = [x.shape for x in parts(inputs)]
        cost = Cost(batch=shapes[0][0] if shapes and len(shapes[0]) > 2 else 0)
        cost.has_indices = not all(x.is_floating_point() for x in parts(inputs))
        cost.add([*parts(inputs), *model.parameters()], INPUT_COST)
        with Measuring(cost) as measuring:
            measuring.results = parts(model(*inputs))
    if not all(x.numel() for x in measuring.results):
        raise ValueError("a result is empty")
    return BlankCall(init_arguments, inputs, measuring, instance.constants)
