"""Watching an eager call, and writing down what each of its ATen ops means."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from tgauge_torch.graph import Tensor, Undefined, Unsupported, Value, constant, leaf
from tgauge_torch.meanings import MEANINGS, Call
from tgauge_torch.program import BadProgram
from tgauge_torch.storage import Storage, View, overlaps_itself, share_memory, storage_key

MOST_OPS = 50_000

# These only change where a tensor lies, or say something about it, which eager's tensors show.
IDLE = {
    *("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "lift_fresh", "lift"),
    *("resize_", "resize_as_", "set_", "is_same_size", "is_set_to", "is_pinned"),
    *("_assert_async", "_assert_tensor_metadata", "_assert_scalar", "sym_constrain_range"),
    *("sym_constrain_range_for_size", "_has_compatible_shallow_copy_type", "_fused_sdp_choice"),
}
EMPTY = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
# What the result is like, which eager's result shows too.
OPTIONS = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking", "generator"}


def tensors_among(thing: Any) -> list[Tensor]:
    if isinstance(thing, list | tuple):
        return [x for item in thing for x in tensors_among(item)]
    return [thing] if isinstance(thing, torch.Tensor) else []


@cache
def meaning_name(op: Any) -> str:
    """The same for an op and its form that works in place."""
    name = str(op.overloadpacket.__name__)
    if name.startswith("__"):
        return name.replace("__i", "__", 1)
    return name if name in IDLE else name.removesuffix("_")


def written_by(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Tensor]:
    """The arguments that take the op's results."""
    if not op._schema.is_mutable:
        return []
    outs = [kwargs[x.name] for x in op._schema.arguments if x.is_out]
    if outs:
        return tensors_among(outs)
    first = op._schema.arguments[0].alias_info
    return tensors_among(args[0]) if first is not None and first.is_write else []


class Trace(TorchDispatchMode):  # type: ignore[misc]
    """Sees each op as eager runs it, before any functionalisation or decomposition."""

    def __init__(self, most_elements: float = math.inf) -> None:
        super().__init__()
        # Of one op's result. Following a huge one would take far longer than computing it.
        self.most_elements = most_elements
        self.storages: dict[int, Storage] = {}
        # Each is defined only if a value that Python took is the same under every rounding.
        self.assumed: list[Value] = []
        # The program goes on after these, so that it can't catch them and all are named.
        self.problems: list[Unsupported | Undefined] = []
        self.ops: list[str] = []
        self.views_of_repeats: dict[int, Tensor] = {}
        # For a node of autograd's, what the storage of its tensor held.
        self.histories: dict[Any, Value] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """That would import Dynamo, which takes seconds. `following` switches it off instead."""
        return False

    def repeats_cells(self, tensor: Tensor) -> bool:
        """PyTorch says not to write to such a tensor, as `expand` gives, or through one."""
        is_dense = tensor.layout == torch.strided
        return tensor._cdata in self.views_of_repeats or (is_dense and overlaps_itself(tensor))

    def storage_of(self, tensor: Tensor, is_new: bool = False) -> Storage:
        if tensor.layout != torch.strided or tensor.is_meta or tensor.is_neg():
            raise Unsupported("tensors that are sparse, lazily negated or meta are not supported")
        key = storage_key(tensor)
        if key not in self.storages:
            self.storages[key] = Storage(tensor, is_new)
        return self.storages[key]

    def check_writable(self, tensor: Tensor) -> None:
        self.storage_of(tensor).is_target = True
        if self.repeats_cells(tensor):
            raise Undefined("it writes to a tensor whose elements share memory")

    def update(self, tensor: Tensor, value: Value) -> None:
        """Writes to an operand that isn't a result."""
        self.check_writable(tensor)
        self.write(tensor, value.detached())

    def note_histories(self, tensors: list[Tensor]) -> None:
        for tensor in tensors:
            if torch.is_grad_enabled() and tensor.grad_fn:
                self.histories.setdefault(tensor.grad_fn, self.storage_of(tensor).flat)

    def read(self, tensor: Tensor) -> Value:
        value = self.storage_of(tensor).read(tensor)
        return value if tensor.requires_grad and torch.is_grad_enabled() else value.detached()

    def write(self, tensor: Tensor, value: Value) -> None:
        storage = self.storage_of(tensor)
        if storage.flat.varies and not (tensor.requires_grad and torch.is_grad_enabled()):
            raise Unsupported("a write that autograd doesn't record, to a tensor that it does")
        if np.broadcast_shapes(value.shape, tensor.shape) != tuple(tensor.shape):
            raise Unsupported(f"a result of the shape {list(tensor.shape)} is not supported")
        storage.write(tensor, value)

    def known(self, value: Value, tensor: Tensor) -> np.ndarray:
        """Eager's elements, for what Python or a shape depends on."""
        seen = leaf(tensor, is_input=False)
        is_same = value.detached().equals(seen) | (value.is_nan() & seen.is_nan())
        self.assumed.append(constant(1, torch.int64) / is_same.cast(torch.int64))
        return np.array(tensor.tolist()).reshape(tensor.shape)

    @contextmanager
    def noting_problems(self, op: str) -> Iterator[None]:
        try:
            yield
        except (Unsupported, Undefined) as problem:
            self.problems.append(type(problem)(f"{op}: {problem}"))

    def note_escape(self, function: str, tensor: Tensor) -> None:
        """For a function that takes a tensor's elements without an ATen op."""
        with _disable_current_modes(), self.noting_problems(function):
            if function == "register_hook":
                raise Unsupported("a backward pass of your own is not supported")
            if function != "tolist":
                raise Unsupported("what other libraries compute from a tensor can't be judged")
            self.known(self.read(tensor), tensor)

    def undo_writes(self) -> None:
        """Puts back what the storages held before the trace met them."""
        for storage in self.storages.values():
            storage.restore()

    def raise_problems(self) -> None:
        lacking = dict.fromkeys(str(x) for x in self.problems if isinstance(x, Unsupported))
        if lacking:
            raise Unsupported("; ".join(lacking))
        if self.problems:
            raise self.problems[0]

    def __torch_dispatch__(
        self, op: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        name = meaning_name(op) if op.namespace == "aten" else str(op)
        is_view = op.is_view or torch.Tag.inplace_view in op.tags
        if name not in MEANINGS and op.has_kernel_for_dispatch_key("CompositeImplicitAutograd"):
            # Eager has no kernel of its own for it, and comes here only in inference mode.
            with self:
                return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        if is_view or name in IDLE or op.namespace == "profiler":
            result = op(*args, **kwargs)
            if name == "as_strided" and args[0].requires_grad:
                with self.noting_problems(str(op)):
                    check_within(result, args[0])
            if is_view and self.repeats_cells(args[0]):
                self.views_of_repeats |= {x._cdata: x for x in tensors_among(result)}
            return result
        self.ops.append(name)
        if len(self.ops) > MOST_OPS:
            raise BadProgram(f"it passes the limit of {MOST_OPS} ops")

        finish: Callable[[Any], None] | None = None
        with self.noting_problems(str(op)):
            finish = self.begin(op, name, args, kwargs)
        result = op(*args, **kwargs)
        if any(x.numel() > self.most_elements for x in tensors_among(result)):
            raise BadProgram(f"{op} gives more than {self.most_elements} elements")
        if finish is not None:
            with self.noting_problems(str(op)):
                finish(result)
        return result

    def begin(
        self, op: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Callable[[Any], None]:
        """Reads the operands. What it returns takes eager's result, and writes ours."""
        if name in EMPTY:
            return self.allocate
        targets = written_by(op, args, kwargs)
        for target in targets:
            self.check_writable(target)
        if name not in MEANINGS:
            raise Unsupported("Tensorgauge has no meaning for this op")
        meaning = MEANINGS[name]
        outs = {x.name for x in op._schema.arguments if x.is_out}
        given = {key: x for key, x in kwargs.items() if key not in OPTIONS | outs}
        self.note_histories(tensors_among([*args, *given.values()]))
        if meaning.ignores_first:
            args = (None, *args[1:])
        is_in_place = bool(targets) and not outs
        check_overlap(op, targets, tensors_among([*args[is_in_place:], *given.values()]))

        tensors: dict[int, Tensor] = {}

        def operand(x: Any) -> Any:
            if isinstance(x, list | tuple):
                return [operand(item) for item in x]
            if isinstance(x, complex):
                raise Unsupported("complex numbers are not supported")
            if not isinstance(x, torch.Tensor):
                return x
            # A copy, since two tensors may read as one value.
            value = Value(**vars(self.read(x)))
            tensors[id(value)] = x
            return value

        operands, named = operand(args), {key: operand(x) for key, x in given.items()}

        def finish(result: Any) -> None:
            results = targets or tensors_among(result)
            call = Call(
                results,
                known=lambda value: self.known(value, tensors[id(value)]),
                update=lambda value, new: self.update(tensors[id(value)], new),
            )
            try:
                signature_of(meaning.formula).bind(call, *operands, **named)
            except TypeError:
                raise Unsupported("Tensorgauge has no meaning for this overload") from None
            is_empty = results and not any(x.numel() for x in results) and not meaning.counts
            values = [] if is_empty else meaning.formula(call, *operands, **named)
            # A formula may leave out the last results, which are only for a backward pass.
            listed = [values] if isinstance(values, Value) else list(values)
            for tensor in results:
                self.storage_of(tensor, is_new=True)
                if listed:
                    self.write(tensor, listed.pop(0))

        return finish

    def allocate(self, tensor: Tensor) -> None:
        self.storage_of(tensor, is_new=True)


signature_of = cache(inspect.signature)


def check_within(view: Tensor, operand: Tensor) -> None:
    """Autograd gives a gradient only to the operand's own elements."""
    if not np.isin(View.of(view).cells(), View.of(operand).cells()).all():
        raise Unsupported("the gradient of a view that reaches past its operand is not supported")


def check_overlap(op: Any, targets: list[Tensor], operands: list[Tensor]) -> None:
    """Only an elementwise op may write where it reads, and then only element by element."""
    is_elementwise = torch.Tag.pointwise in op.tags or meaning_name(op) == "copy"
    for target in targets:
        for x in operands:
            if share_memory(target, x) and not (is_elementwise and View.of(x) == View.of(target)):
                raise Undefined("the tensor that it writes overlaps one that it reads")
