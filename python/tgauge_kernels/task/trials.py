"""Making a trial: its inputs, and the graph that judges its answer."""

import json
from dataclasses import dataclass
from typing import Any

import torch
from tgauge_torch.graph import Tensor, encoded_graph
from tgauge_torch.observing import type_text
from tgauge_torch.program import BadProgram
from tgauge_torch.recording import following
from tgauge_torch.tracing import Trace

from tgauge_kernels.task.costs import blank_call
from tgauge_kernels.task.forms import Sizes, Task
from tgauge_kernels.task.inputs import Drawing, vary_defaults
from tgauge_kernels.trial import Trial
from tgauge_kernels.wire import mapped, parts
from tgauge_kernels.work import Counting


class Pointless(Exception):
    """These inputs would prove nothing."""


@dataclass
class Reference:
    graph: dict[str, Any]
    tensors: list[Tensor]
    eager: list[Tensor]


def state_of(model: Any) -> dict[str, Tensor]:
    return {k: x.detach().clone() for k, x in [*model.named_parameters(), *model.named_buffers()]}


def blank_trial(task: Task, sizes: Sizes, writable: list[int]) -> Trial:
    call = blank_call(task, sizes)
    key = f"blank {sizes}"
    return Trial(
        task.entry,
        task.is_training,
        key,
        0,
        call.init_arguments,
        {},
        call.inputs,
        writable,
        call.measuring.steps,
        [*map(type_text, call.measuring.results)],
        True,
        call.constants,
    )


@torch.no_grad()  # type: ignore[untyped-decorator]
def judged_trial(
    task: Task, sizes: Sizes, kind: str, seeds: tuple[int, int], longest_sum: int
) -> tuple[Trial, Reference]:
    """The seeds are those of the model and of the inputs."""
    instance = task.at(sizes)
    torch.manual_seed(seeds[0])
    init_arguments = list(instance.init_arguments())
    torch.manual_seed(seeds[0])
    model = instance.build(*init_arguments)
    model.train(task.is_training)
    first = state_of(model)
    torch.manual_seed(seeds[1])
    if kind == "parameters" and not vary_defaults(model):
        raise Pointless("no parameter has a default value")
    state = {name: (first[name], value) for name, value in state_of(model).items()}
    with Drawing(kind, longest_sum) as drawing:
        inputs = instance.draw_inputs(seeds[1])
    arguments = mapped(inputs, torch.Tensor, torch.clone)

    trace = Trace()
    with following(trace), Counting() as counting:
        results = parts(model(*inputs))
    trace.raise_problems()
    if not results:
        raise BadProgram("it returns no tensor, so there is nothing to judge")
    if not all(x.isfinite().all() for x in results):
        raise Pointless("the reference's own result isn't finite")
    names = [f"result[{i}]" for i in range(len(results))] if len(results) > 1 else ["result"]
    outputs = [(name, trace.read(x).detached()) for name, x in zip(names, results, strict=True)]
    writable = [
        position
        for position, x in enumerate(parts(inputs))
        if trace.storage_of(x).is_target or x.untyped_storage()._cdata in drawing.empty
    ]
    key = json.dumps([sizes, kind == "parameters"])
    trial = Trial(
        task.entry,
        task.is_training,
        key,
        seeds[0],
        init_arguments,
        state,
        arguments,
        writable,
        counting.steps,
        [*map(type_text, results)],
        False,
        instance.constants,
    )
    return trial, Reference(*encoded_graph(outputs, trace.assumed), results)
