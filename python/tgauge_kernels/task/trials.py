"""Making a trial: its inputs, and the graph that judges its answer."""

import json
from dataclasses import dataclass
from typing import Any

import torch
from tgauge_torch.graph import Tensor, encoded_graph
from tgauge_torch.observing import type_text
from tgauge_torch.program import BadProgram
from tgauge_torch.recording import following
from tgauge_torch.storage import storage_key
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
    return Trial(
        entry=task.entry,
        is_training=task.is_training,
        key=f"blank {sizes}",
        seed=0,
        init_arguments=call.init_arguments,
        state={},
        arguments=mapped(call.inputs, torch.Tensor, task.as_passed),
        writable=writable,
        updated=[],
        work=call.measuring.steps,
        result_types=[*map(type_text, call.measuring.results)],
        is_blank=True,
        constants=call.constants,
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
    arguments = mapped(inputs, torch.Tensor, task.as_passed)

    trace = Trace()
    with following(trace), Counting() as counting:
        results = parts(model(*inputs))
    trace.raise_problems()
    if not results:
        raise BadProgram("it returns no tensor, so there is nothing to judge")
    given = dict(enumerate(parts(inputs)))
    written = [i for i, x in given.items() if trace.storage_of(x).is_target]
    empty = [i for i, x in given.items() if storage_key(x) in drawing.empty]
    returned = set(map(storage_key, results))
    # What came from `empty` is only room to work in.
    updated = [i for i in written if i not in empty and storage_key(given[i]) not in returned]
    names = [f"result[{i}]" for i in range(len(results))] if len(results) > 1 else ["result"]
    judged = dict(zip(names, results, strict=True)) | {f"input {i}": given[i] for i in updated}
    if not all(x.isfinite().all() for x in judged.values()):
        raise Pointless("the reference's own result isn't finite")
    outputs = [(name, trace.read(x).detached()) for name, x in judged.items()]
    trial = Trial(
        entry=task.entry,
        is_training=task.is_training,
        key=json.dumps([sizes, kind == "parameters"]),
        seed=seeds[0],
        init_arguments=init_arguments,
        state=state,
        arguments=arguments,
        writable=sorted({*written, *empty}),
        updated=updated,
        work=counting.steps,
        result_types=[*map(type_text, results)],
        is_blank=False,
        constants=instance.constants,
    )
    return trial, Reference(*encoded_graph(outputs, trace.assumed), [*judged.values()])
