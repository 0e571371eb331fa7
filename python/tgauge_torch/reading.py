"""Reading a program: one eager run gives a graph of all its calls, and the facts beside it."""

from dataclasses import dataclass, field
from typing import Any

import torch

from tgauge_torch.backward import bypassed, check_backward, nodes_behind
from tgauge_torch.graph import HALVES, Step, Tensor, Unsupported, Value, leaf
from tgauge_torch.observing import (
    UNCHANGED,
    WRITES,
    Observation,
    Observer,
    seed_for,
    state_of,
    tensors_in,
)
from tgauge_torch.program import BadProgram, Instance, Program, blaming_the_program
from tgauge_torch.recording import FunctionCall, following
from tgauge_torch.storage import View, overlaps_itself, share_memory, storage_key
from tgauge_torch.tracing import Trace, tensors_among

FAILS_EAGERLY = "it fails in eager PyTorch, without a compiler:\n"


@dataclass
class Output:
    call: int
    # An expression, such as "result[0]", "x" or "x.grad".
    name: str
    value: Value


@dataclass
class Reading:
    program: Program
    outputs: list[Output] = field(default_factory=list)
    assumed: list[Value] = field(default_factory=list)
    # For each call.
    facts: list[dict[str, dict[str, str]]] = field(default_factory=list)
    start_digest: int = 0
    ops: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    op_count: int = 0
    aten_ops: list[str] = field(default_factory=list)
    elements: int = 0
    has_submodules: bool = False

    def expected(self) -> dict[str, Any]:
        """What a later run needs, to give the same outputs and to check the facts."""
        outputs = [(output.call, output.name) for output in self.outputs]
        return {"outputs": outputs, "facts": self.facts, "start": self.start_digest}


def dtype_trait(dtype: Any) -> str:
    """The classes of corpus/cause.cpp: dtypes that usually share their code."""
    if dtype.is_floating_point:
        return "halves" if dtype in HALVES else "f64" * (dtype == torch.float64)
    return "booleans" if dtype == torch.bool else "bytes" if dtype.itemsize == 1 else "integers"


def traits_of_call(call: FunctionCall) -> set[str]:
    name = call.plain_name
    operands = tensors_among([*call.args, *call.kwargs.values()])
    traits = {f"{name} on {kind}" for x in operands[:1] if (kind := dtype_trait(x.dtype))}
    traits |= {f"{name} {key}=" for key in call.chosen_keywords()}
    return traits | {"an empty operand" for x in operands if x.numel() == 0}


def traits_of_arguments(tensors: list[Tensor]) -> set[str]:
    traits = {"a strided input" for x in tensors if not x.is_contiguous() or x.storage_offset()}
    traits |= {"gradients" for x in tensors if x.requires_grad}
    if len({storage_key(x) for x in tensors}) < len(tensors):
        traits.add("inputs of one storage")
    return traits


class Reader:
    def __init__(self, program: Program, device: str) -> None:
        self.instance = Instance(program, device)
        self.observer = Observer(self.instance)
        self.trace = Trace()
        self.reading = Reading(program, start_digest=self.observer.start_digest())
        self.written: set[int] = set()
        # The operands of the one Gradient node, which serves all calls.
        self.differentiated: list[Value] = []
        self.seeds: list[Value] = []
        self.variables: list[Output] = []

    def read(self) -> Reading:
        reading = self.reading
        for call in range(len(self.instance.calls)):
            self.read_call(call)
        self.add_gradients()
        if not reading.outputs:
            raise BadProgram("it returns no tensor and changes none, so there is nothing to judge")
        if len(self.instance.calls) > 1:
            reading.traits.add("several calls")
        reading.assumed, reading.aten_ops = self.trace.assumed, self.trace.ops
        reading.has_submodules = any(True for _ in self.instance.model.children())
        return reading

    def read_call(self, call: int) -> None:
        trace, reading = self.trace, self.reading
        variables = self.start_gradients(call)
        watched = self.observer.watched(call)
        before = {name: self.version(x) for name, x in watched.items()}
        arguments = list(self.observer.arguments(call).values())
        reading.traits |= traits_of_arguments(arguments)
        reading.elements += sum(x.numel() for x in self.observer.state(call).values())
        made_calls: list[FunctionCall] = []

        def traced(*args: Any) -> Any:
            kept = {x.grad_fn: k for k, x in state_of(self.instance.model).items() if x.grad_fn}
            with following(trace) as recording:
                returned = self.instance.model(*args)
            made_calls.extend(recording.calls)
            if variables:
                check_backward(tensors_in(returned, "result").values(), kept)
            return returned

        try:
            with blaming_the_program(FAILS_EAGERLY):
                seen = self.observer.observe(call, traced)
        except BadProgram:
            if not any(isinstance(problem, Unsupported) for problem in trace.problems):
                trace.raise_problems()
            raise
        trace.raise_problems()

        changed = {key: x for key, x in seen.state.items() if before.get(key) != self.version(x)}
        self.written |= {storage_key(x) for x in changed.values()}
        for name, tensor in (seen.results | changed).items():
            reading.outputs.append(Output(call, name, trace.read(tensor)))
        writes = seen.facts[WRITES]
        written = changed.keys() | {k for k, x in watched.items() if before[k] != self.version(x)}
        seen.facts[WRITES] = {
            k: x for k, x in writes.items() if x == UNCHANGED and k not in written
        }
        reading.facts.append(seen.facts)
        self.end_gradients(seen, variables, changed)

        reading.op_count = max(reading.op_count, len(made_calls))
        for made in made_calls:
            reading.ops.add(made.plain_name)
            reading.traits |= traits_of_call(made)

    def version(self, tensor: Tensor) -> tuple[int, int, View]:
        return storage_key(tensor), self.trace.storage_of(tensor).writes, View.of(tensor)

    def start_gradients(self, call: int) -> list[Output]:
        """Makes each tensor that requires a gradient a new input of the graph."""
        for storage in self.trace.storages.values():
            storage.forget_gradients()
        inputs = self.observer.differentiable(call)
        variables = []
        for name, tensor in inputs.items():
            others = [x for x in inputs.values() if x is not tensor]
            if overlaps_itself(tensor) or any(share_memory(tensor, x) for x in others):
                raise Unsupported(f"{name} requires a gradient and shares memory")
            if others and not tensor.is_leaf:
                raise Unsupported(f"{name} may depend on another tensor; detach it first")
            if storage_key(tensor) in self.written:
                raise Unsupported(f"{name} requires a gradient, and an earlier call wrote it")
            value = leaf(tensor)
            value.varies = True
            self.trace.storage_of(tensor).write(tensor, value)
            variables.append(Output(call, f"{name}.grad", value))
        return variables

    def end_gradients(
        self, seen: Observation, variables: list[Output], changed: dict[str, Tensor]
    ) -> None:
        if not seen.gradients:
            return
        if any(f"{name}.grad" in seen.gradients for name in changed):
            raise Unsupported("the gradient of an input that is written is not supported")
        results = [x for x in seen.results.values() if x.requires_grad]
        self.trace.note_histories(results)
        nodes = nodes_behind(results)
        values = [self.trace.read(x) for x in results]
        unused = bypassed([x for node, x in self.trace.histories.items() if node in nodes], values)
        self.differentiated += values + unused
        self.seeds += [leaf(seed_for(x)) for x in results]
        self.seeds += [x.like(0).expand(x.shape) for x in unused]
        self.variables += variables

    def add_gradients(self) -> None:
        if not self.variables:
            return
        operands = [*self.differentiated, *self.seeds, *(x.value for x in self.variables)]
        names = [""] * len(self.variables)
        step = Step("Gradient", operands, {"of": len(self.differentiated)}, names)
        for position, variable in enumerate(self.variables):
            value = Value(step, variable.value.shape, variable.value.dtype, position=position)
            self.reading.outputs.append(Output(variable.call, variable.name, value))


def read(program: Program, device: str = "cpu") -> Reading:
    """Raises BadProgram, Undefined or Unsupported."""
    return Reader(program, device).read()
