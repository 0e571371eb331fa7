"""Serves a solution's requests during one call, and notes who did the work."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from tgauge_torch.graph import Tensor
from tgauge_torch.observing import bytes_of

from tgauge_kernels.device.machine import Launch, Launched, Machine, Settings, Stop, TiledMap
from tgauge_kernels.device.memory import Buffer, Memory
from tgauge_kernels.device.source_lines import in_source_terms
from tgauge_kernels.wire import Remote, mapped, parts
from tgauge_kernels.work import Counting, Step, is_factory, name_of, run_blank

# These reach past a tensor's elements, or trust their operands not to.
REFUSED = r"from_file|save|print|set|resize(_as)?|reshape_alias|.*(unsafe|sparse|backward).*"
# Reading more of its inputs than this counts as computing on the host.
MOST_HOST_ELEMENTS = 64
# Of a tensor that is only written in part, as a triangle is.
LEAST_PART = 0.4
ENDLESS = 1 << 62
LACKING = ("not implemented for", "Could not run", "not resizable", "can't allocate")
CPU = torch.device("cpu")


def digest(tensor: Tensor) -> bytes:
    return hashlib.blake2b(bytes_of(tensor)).digest()


@dataclass
class Record:
    """Of one call."""

    launches: list[Launched] = field(default_factory=list)
    pytorch_steps: list[Step] = field(default_factory=list)
    elements_read_by_host: int = 0
    # The host may pass such a value on as a plain number.
    has_host_read_from_kernel: bool = False
    # Of the tensors that came about without any kernel.
    digests_without_kernel: set[bytes] = field(default_factory=set)


class Server:
    def __init__(self, machine: Machine, source: str) -> None:
        self.machine, self.memory, self.source = machine, Memory(machine), source
        self.modules: dict[int, str] = {}
        # With all their blocks, its kernels have left a part of some tensor as it was.
        self.writes_in_part = False
        self.verbs: dict[str, Callable[..., Any]] = {
            "op": self.run_op,
            "load": self.load,
            "launch": lambda *fields: self.launch(Launch(*fields)),
            "parameter sizes": machine.parameter_sizes,
            "exchange": machine.exchange,
            "encode": lambda *fields: machine.encode(TiledMap(*fields)),
        }

    def begin(self, settings: Settings, is_blank: bool) -> None:
        self.settings, self.is_blank, self.record = settings, is_blank, Record()
        self.machine.configure(settings)

    def run_op(self, name: str, overload: str, args: Any, kwargs: Any, to_host: bool) -> list[Any]:
        """Gives an error that the solution may handle, or else None and the result."""
        op = getattr(getattr(torch.ops.aten, name), overload)
        if re.fullmatch(REFUSED, name_of(op)):
            raise Stop("unsupported", f"{op} on a device tensor is not supported")
        args, kwargs = mapped([args, kwargs], torch.device, lambda _: CPU)
        args, kwargs = mapped([args, kwargs], Remote, self.memory.tensor)
        operands = self.buffers_in([args, kwargs])
        sources = [] if is_factory(op, args) else operands
        if sources and not op._schema.is_mutable:
            for tensor in parts([args, kwargs]):
                self.require_coverage(tensor, "an operand of " + name)
        try:
            with Counting() as counting:
                result = run_blank(op, args, kwargs) if self.is_blank else op(*args, **kwargs)
        except Exception as error:
            is_unknown = self.is_blank and any(x.data.is_meta for x in operands)
            if is_unknown or any(text in str(error) for text in LACKING):
                raise Stop("unsupported", f"{op} can't be run here: {error}") from None
            return [str(error), None]
        self.record.pytorch_steps += counting.steps

        if to_host or not parts(result):
            self.note_host_read(sources, sum(x.numel() for x in parts(result)) or 1)
            return [None, result]
        formal = op._schema.arguments
        named = dict(zip((x.name for x in formal), args, strict=False)) | kwargs
        for argument in (x for x in formal if x.alias_info and x.alias_info.is_write):
            is_replaced = argument.is_out or name_of(op) in ("copy", "fill", "zero")
            others = self.buffers_in([x for key, x in named.items() if key != argument.name])
            for tensor in parts(named.get(argument.name)):
                if buffer := self.memory.buffer_of(tensor):
                    self.machine.note_written(buffer.address)
                    is_whole = is_replaced and tensor.nbytes == len(buffer.data)
                    buffer.is_from_kernel &= not is_whole or buffer in others
                    buffer.stores = {}
                    self.inherit(buffer, tensor, others if is_whole else sources)
        return [None, mapped(result, torch.Tensor, lambda x: self.placed(x, name, sources))]

    def require_coverage(self, tensor: Tensor, role: str) -> None:
        """A sample of blocks can't show what no block writes, so this extrapolates from it."""
        buffer = self.memory.buffer_of(tensor)
        if buffer is None or not 0 < buffer.reach < (size := min(tensor.nbytes, len(buffer.data))):
            return
        if not self.settings.sampled_steps:
            self.writes_in_part = True
        elif not self.writes_in_part or buffer.reach < LEAST_PART * size:
            message = f"its blocks seem to write only {buffer.reach} of {size} bytes of {role}"
            raise Stop("undecided", message)

    def buffers_in(self, arguments: Any) -> list[Buffer]:
        return [x for x in map(self.memory.buffer_of, parts(arguments)) if x]

    def note_host_read(self, sources: list[Buffer], elements: int) -> None:
        if any(x.data.is_meta or x.known is not None for x in sources):
            raise Stop("unsupported", "the host reads values that weren't computed at this size")
        record = self.record
        record.has_host_read_from_kernel |= any(x.is_from_kernel for x in sources)
        record.elements_read_by_host += elements
        if record.elements_read_by_host > MOST_HOST_ELEMENTS:
            record.pytorch_steps.append(("a copy to the host", elements))

    def placed(self, tensor: Tensor, op: str, sources: list[Buffer]) -> Remote:
        buffer = self.memory.buffer_of(tensor)
        if buffer is None:
            buffer = self.memory.allocate(tensor)
            if "empty" not in op:
                self.memory.fill(buffer, tensor)
                self.inherit(buffer, tensor, sources)
        return Remote.of(tensor, buffer.address)

    def inherit(self, buffer: Buffer, tensor: Tensor, sources: list[Buffer]) -> None:
        buffer.is_from_kernel |= any(x.is_from_kernel for x in sources)
        buffer.is_from_kernel |= self.record.has_host_read_from_kernel
        if any(x.known is not None for x in sources):
            buffer.forget()
        if not buffer.is_from_kernel and not tensor.is_meta:
            self.record.digests_without_kernel.add(digest(tensor))

    def load(self, ptx: str) -> int:
        module = self.machine.load(ptx)
        self.modules[module] = ptx
        return module

    def launch(self, launch: Launch) -> None:
        sizes = self.machine.parameter_sizes(launch.module, launch.kernel)
        if sizes != [len(x) for x in launch.arguments]:
            raise Stop("unsupported", f"the arguments of {launch.kernel} don't fit its parameters")
        buffers = [x for x in self.memory.buffers.values() if not x.is_protected]
        before = {x: x.data.clone() for x in buffers if not self.is_blank and not x.data.is_meta}
        stored = {x: self.machine.stored_bytes(x.address) for x in buffers}
        steps_left = self.settings.step_limit - sum(x.steps for x in self.record.launches)
        try:
            done = self.machine.launch(launch, max(steps_left, 1))
        except Stop as stop:
            stop.message = in_source_terms(stop.message, self.modules[launch.module], self.source)
            raise
        self.record.launches.append(done)

        changed = [x for x, data in before.items() if not torch.equal(x.data, data)]
        named = [x for x in self.memory.pointed_to(launch.arguments) if not x.is_protected]
        is_unsound = done.used_atomics and done.was_sampled
        is_unsound |= any(x.known is not None for x in named + changed)
        for buffer in {*named, *changed}:
            # Where all blocks ran on data, only a change shows that the kernel wrote.
            buffer.is_from_kernel |= buffer in changed or self.is_blank or done.was_sampled
            written = self.machine.stored_bytes(buffer.address) - stored[buffer]
            if is_unsound or self.is_blank:
                buffer.forget()
            elif done.was_sampled:
                buffer.known = buffer.data != before[buffer]
                written = written or int(buffer.known.sum())
            if done.was_sampled:
                written = round(written / done.share_of_blocks) if done.share_of_blocks else ENDLESS
            buffer.stores[repr(launch)] = written
