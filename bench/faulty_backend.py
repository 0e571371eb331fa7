"""A back end of torch.compile with the fault that $TGAUGE_FAULT names, and else like aot_eager."""

import operator
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func

aten = torch.ops.aten
Graph = Any
Function = Callable[..., Any]

# A fault changes Dynamo's graph or the ATen graphs, or stands between the caller and the code.
IN_CAPTURE: dict[str, Callable[[Graph], None]] = {}
IN_ATEN: dict[str, Callable[[Graph], None]] = {}
IN_CALLS: dict[str, Callable[[Graph, Function], Function]] = {}
# With what a program needs, to show each.
FAULTS: dict[str, str] = {}


def fault(table: dict[str, Any], need: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        name = function.__name__.replace("_", "-")
        table[name] = function
        FAULTS[name] = need
        return function

    return register


def calls_of(gm: Graph, *targets: Any) -> Iterator[Any]:
    return (node for node in list(gm.graph.nodes) if node.target in targets)


def example(node: Any) -> Any:
    return getattr(node, "meta", {}).get("example_value", getattr(node, "meta", {}).get("val"))


def on_tensors(change: Function, run: Function) -> Function:
    return lambda *args: run(*(change(x) if torch.is_tensor(x) else x for x in args))


def reread(x: Any, strides: Any, offset: int) -> Any:
    """The same layout, with the elements that other strides or another offset would find."""
    if x.requires_grad or 0 in x.stride():
        return x
    wrong = x.as_strided(x.shape, strides, offset)
    return (
        x
        if torch.equal(wrong, x)
        else torch.empty_strided(x.shape, x.stride(), dtype=x.dtype).copy_(wrong)
    )


@fault(IN_CALLS, "views")
def offset_lost(gm: Graph, run: Function) -> Function:
    return on_tensors(lambda x: reread(x, x.stride(), 0), run)


@fault(IN_CALLS, "views")
def channels_last_read_as_contiguous(gm: Graph, run: Function) -> Function:
    def change(x: Any) -> Any:
        is_last = x.dim() == 4 and x.is_contiguous(memory_format=torch.channels_last)
        return reread(x, x.contiguous().stride(), x.storage_offset()) if is_last else x

    return on_tensors(change, run)


@fault(IN_ATEN, "views")
def step_lost_in_view_of_view(gm: Graph) -> None:
    for node in calls_of(gm, aten.slice.Tensor):
        inner = node.args[0]
        if len(node.args) == 5 and node.args[4] != 1 and getattr(inner.target, "is_view", False):
            start, length = node.args[2] or 0, example(node).shape[node.args[1]]
            if isinstance(start, int) and isinstance(length, int) and start >= 0:
                node.args = (inner, node.args[1], start, start + length, 1)


@fault(IN_CALLS, "views")
def overlapping_inputs_parted(gm: Graph, run: Function) -> Function:
    def parted(*args: Any) -> Any:
        seen: set[int] = set()

        def change(x: Any) -> Any:
            is_second = x.untyped_storage().data_ptr() in seen
            seen.add(x.untyped_storage().data_ptr())
            return x.clone() if is_second and x.is_contiguous() else x

        return on_tensors(change, run)(*args)

    return parted


@fault(IN_CAPTURE, "writes")
def clone_of_view_removed(gm: Graph) -> None:
    for node in calls_of(gm, "clone"):
        if node.args[0].target is operator.getitem:
            node.target, node.args, node.kwargs = "view_as", (node.args[0], node.args[0]), {}


@fault(IN_CAPTURE, "writes")
def out_ignored(gm: Graph) -> None:
    for node in gm.graph.nodes:
        node.kwargs = {key: x for key, x in node.kwargs.items() if key != "out"}


@fault(IN_CAPTURE, "writes")
def buffer_copied(gm: Graph) -> None:
    for node in list(gm.graph.nodes):
        if node.op == "placeholder" and "buffers" in node.name and torch.is_tensor(example(node)):
            user = min(node.users, default=None)
            if user is not None and user.target in ("add_", "mul_", "copy_", operator.iadd):
                with gm.graph.inserting_before(user):
                    user.replace_input_with(node, gm.graph.call_method("clone", (node,)))


@fault(IN_CAPTURE, "writes")
def results_never_alias(gm: Graph) -> None:
    (output,) = gm.graph.find_nodes(op="output")
    with gm.graph.inserting_before(output):
        for node in [x for x in output.all_input_nodes if x.target is operator.getitem]:
            if torch.is_tensor(example(node)):
                output.replace_input_with(node, gm.graph.call_method("clone", (node,)))


EARLIER: dict[str, Any] = {}


def first_of_frame(gm: Graph, thing: Any) -> Any:
    """What the first graph of the same lines had."""
    lines = [node.meta.get("stack_trace") for node in gm.graph.nodes if node.op != "placeholder"]
    return EARLIER.setdefault(next(filter(None, lines), str(id(gm))), thing)


@fault(IN_CALLS, "later calls")
def symbolic_integer_kept(gm: Graph, run: Function) -> Function:
    firsts: dict[int, int] = {}
    names = [node.name for node in gm.graph.find_nodes(op="placeholder")]

    def stale(*args: Any) -> Any:
        pairs = enumerate(zip(names, args, strict=True))
        return run(
            *(
                firsts.setdefault(i, x) if type(x) is int and name.startswith("l_") else x
                for i, (name, x) in pairs
            )
        )

    return stale


@fault(IN_CAPTURE, "later calls")
def symbolic_size_kept(gm: Graph) -> None:
    for node in gm.graph.nodes:
        if isinstance(size := example(node), torch.SymInt) and node.op != "placeholder":
            node.replace_all_uses_with(int(size.node.hint))


@fault(IN_CALLS, "later calls")
def strides_of_first_call(gm: Graph, run: Function) -> Function:
    def stale(*args: Any) -> Any:
        firsts = first_of_frame(gm, {})

        def change(x: Any) -> Any:
            was_contiguous = firsts.setdefault(x.shape, x.is_contiguous())
            return reread(x, x.contiguous().stride(), x.storage_offset()) if was_contiguous else x

        return on_tensors(change, run)(*args)

    return stale


@fault(IN_CALLS, "later calls")
def dtypes_of_first_call(gm: Graph, run: Function) -> Function:
    def stale(*args: Any) -> Any:
        results = run(*args)
        dtypes = first_of_frame(gm, [getattr(x, "dtype", None) for x in results])
        return [
            x.to(dtype) if dtype and torch.is_tensor(x) else x
            for x, dtype in zip(results, [*dtypes, *[None] * len(results)], strict=False)
        ]

    return stale


ARITHMETIC = operator.add, operator.sub, operator.mul, operator.truediv


def with_operand(gm: Graph, node: Any, place: int, method: str, *args: Any) -> None:
    with gm.graph.inserting_before(node):
        node.update_arg(place, gm.graph.call_method(method, (node.args[place], *args)))


@fault(IN_CAPTURE, "promotion")
def rank_zero_promotes(gm: Graph) -> None:
    for node in calls_of(gm, *ARITHMETIC):
        ranks = [example(x).dim() if torch.is_tensor(example(x)) else None for x in node.args]
        if 0 in ranks and any(ranks):
            with_operand(gm, node, ranks.index(0), "unsqueeze", 0)


@fault(IN_CAPTURE, "promotion")
def float_scalar_takes_integer_dtype(gm: Graph) -> None:
    for node in calls_of(gm, *ARITHMETIC, operator.gt, operator.lt, operator.ge, operator.le):
        for place in (0, 1):
            other = example(node.args[1 - place])
            if (
                type(node.args[place]) is float
                and torch.is_tensor(other)
                and not other.is_floating_point()
            ):
                node.update_arg(place, int(node.args[place]))


@fault(IN_CAPTURE, "promotion")
def integer_scalar_widens(gm: Graph) -> None:
    for node in calls_of(gm, *ARITHMETIC):
        for place in (0, 1):
            dtype = getattr(example(node.args[place]), "dtype", None)
            if type(node.args[1 - place]) is int and dtype in (
                torch.int8,
                torch.int16,
                torch.int32,
            ):
                with_operand(gm, node, place, "long")


def keyword_dropped(key: str, gm: Graph) -> None:
    for node in gm.graph.nodes:
        node.kwargs = {name: x for name, x in node.kwargs.items() if name != key}


for keyword in ("correction", "include_self", "align_corners"):
    IN_CAPTURE[f"{keyword}-ignored"] = partial(keyword_dropped, keyword)
    FAULTS[f"{keyword}-ignored"] = "arguments"


@fault(IN_ATEN, "arguments")
def softmax_backward_on_last_dim(gm: Graph) -> None:
    for node in calls_of(
        gm, aten._softmax_backward_data.default, aten._log_softmax_backward_data.default
    ):
        node.update_arg(2, -1)


@fault(IN_CALLS, "Python")
def inputs_copied_after_break(gm: Graph, run: Function) -> Function:
    is_resumed = any("resume_in" in (node.meta.get("stack_trace") or "") for node in gm.graph.nodes)
    return on_tensors(lambda x: x.clone() if x.is_contiguous() else x, run) if is_resumed else run


@fault(IN_CAPTURE, "Python")
def last_trip_of_loop_lost(gm: Graph) -> None:
    by_line = defaultdict(list)
    for node in calls_of(gm, operator.add, operator.sub):
        if type(node.args[1]) is int:
            by_line[node.meta.get("stack_trace")].append(node)
    for nodes in by_line.values():
        if len(nodes) > 1:
            nodes[-1].update_arg(1, nodes[-2].args[1])


@fault(IN_CALLS, "Python")
def branch_of_first_call(gm: Graph, run: Function) -> Function:
    """The guards on scalars are lost, so a graph for tensors of the same types is used again."""
    inputs = gm.graph.find_nodes(op="placeholder")
    types = [(x.name, str(example(x))) for x in inputs if torch.is_tensor(example(x))]
    file = next(
        (x.meta["stack_trace"].split(",")[0] for x in gm.graph.nodes if x.meta.get("stack_trace")),
        id(gm),
    )
    first = EARLIER.setdefault(f"{file}{types}", run if len(types) == len(inputs) else None)
    return run if first in (None, run) else lambda *args: first(*filter(torch.is_tensor, args))


def backend(gm: Graph, example_inputs: list[Any]) -> Function:
    name = os.environ.get("TGAUGE_FAULT", "")

    def as_it_is(graph: Graph, _: list[Any]) -> Any:
        IN_ATEN.get(name, lambda _: None)(graph)
        graph.recompile()
        return make_boxed_func(graph.forward)

    IN_CAPTURE.get(name, lambda _: None)(gm)
    gm.recompile()
    run = aot_autograd(fw_compiler=as_it_is, keep_inference_input_mutations=True)(
        gm, example_inputs
    )
    return IN_CALLS.get(name, lambda _, run: run)(gm, run)
