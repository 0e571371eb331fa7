"""Finds the reads whose tensor changes before they are used, and copies those where they stood."""

from collections import defaultdict

from .names import Names
from .syntax import (
    Block,
    Branch,
    Counter,
    Indices,
    Literal,
    Load,
    Loop,
    Read,
    Scalar,
    Statement,
    Tensor,
    Write,
    loads_in,
    writes_in,
)


def copy_stale_reads(top: Block, names: Names) -> None:
    """Replaces each mark with a copy, or with nothing."""
    finder = _StaleReads()
    finder.walk(top)
    _replace_marks(top, finder, names)


class _StaleReads:
    def __init__(self) -> None:
        self.stale: set[Read] = set()
        # Reads of an element that changed after it was indexed.
        self.outdated: set[Read] = set()
        self._fresh: defaultdict[Tensor, set[Read]] = defaultdict(set)
        # Elements that were written through. From then on they mean the place, not its old value.
        self._places: set[Read | None] = set()

    def walk(self, block: Block | None) -> None:
        for statement in block.statements if block else []:
            match statement:
                case Read():
                    self._mark(statement)
                case Write():
                    self._use(statement.value, *statement.indices)
                    self._write(statement)
                case Loop():
                    self._use(statement.start, statement.stop)
                    if not statement.is_one_assignment:
                        # An iteration comes after the writes of the one before.
                        for write in writes_in(statement.body):
                            self._write(write)
                    self.walk(statement.body)
                case Branch():
                    self._use(statement.condition)
                    self.walk(statement.then)
                    self.walk(statement.otherwise)

    def _mark(self, read: Read) -> None:
        self._use(*read.locate((Literal(0),) * len(read.shape)))
        fresh = self._fresh[read.tensor]
        if read.indexed and read.indexed not in fresh and read.indexed not in self._places:
            self.stale.add(read.indexed)
            self.outdated.add(read)
        fresh.add(read)

    def _use(self, *scalars: Scalar) -> None:
        reads = [load.read for load in loads_in(*scalars)]
        self.stale.update(read for read in reads if read not in self._fresh[read.tensor])

    def _write(self, write: Write) -> None:
        self._fresh[write.tensor].clear()
        self._places.add(write.through)
        self.stale.update(write.overlapping)


def _replace_marks(block: Block | None, found: _StaleReads, names: Names) -> None:
    if block is None:
        return
    statements: list[Statement] = []
    for statement in block.statements:
        match statement:
            case Read(indexed=Read() as indexed) if statement in found.outdated:
                statement.copy = indexed.copy
            case Read():
                statements += _copy(statement, names) if statement in found.stale else []
            case _:
                statements.append(statement)
        if isinstance(statement, Loop):
            _replace_marks(statement.body, found, names)
        elif isinstance(statement, Branch):
            _replace_marks(statement.then, found, names)
            _replace_marks(statement.otherwise, found, names)
    block.statements = statements


def _copy(read: Read, names: Names) -> list[Statement]:
    name = names.for_tensor(f"old_{read.tensor.name}")
    read.copy = Tensor("var", name, read.tensor.dtype, read.shape)
    counters = [Counter(names.for_counter()) for _ in read.shape]
    indices: Indices = tuple(counters)
    original = Load(Read(read.tensor, read.shape, read.locate), indices, read.locate(indices))
    nest: Statement = Write(read.copy, indices, "=", original)
    for counter, dim in zip(counters[::-1], read.shape[::-1], strict=True):
        nest = Loop(counter, Literal(0), Literal(dim), body=Block([nest]))
    return [read.copy, nest]
