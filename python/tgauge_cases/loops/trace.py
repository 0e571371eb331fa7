"""The statements that have been traced so far, and the blocks that are still open."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ..dtypes import Shape
from ..errors import require
from . import limits
from .names import Names
from .syntax import Block, Counter, Indices, Literal, Loop, Read, Statement, Tensor

LEFT_EARLY = (
    "a traced loop was left before its end, as by `break`, `return` or zip(); its body is traced "
    "once for all iterations, so put what may be skipped under `with p.if_()`"
)


class Trace:
    def __init__(self) -> None:
        self.names = Names()
        self.top = Block()
        self._blocks = [self.top]
        self._counters: list[str] = []
        self._is_abandoned = False
        # The marks since the last statement. Sharing them lets `k[i] : k[i] + 2` have a length.
        self._recent_marks: set[Read] = set()
        self._recent_reads: dict[tuple[Tensor, Indices, Read | None], Read] = {}

    @property
    def block(self) -> Block:
        """Where the next statement goes."""
        require(not self._is_abandoned, LEFT_EARLY)
        require(
            self.top.is_open,
            "this loop program has ended; after its `with` block, use an output's `.result`",
        )
        return self._blocks[-1]

    def add(self, statement: Statement) -> None:
        self.block.statements.append(statement)
        self._forget_reads()

    def declare(self, dtype: str, shape: Shape, name: str | None = None) -> Tensor:
        tensor = Tensor("var", self.names.for_tensor(name), dtype, shape)
        self.add(tensor)
        return tensor

    def mark(self, read: Read) -> Read:
        self.block.statements.append(read)
        self._recent_marks.add(read)
        return read

    def read(
        self,
        tensor: Tensor,
        shape: Shape,
        locate: Callable[[Indices], Indices],
        indexed: Read | None,
    ) -> Read:
        if shape:
            return self.mark(Read(tensor, shape, locate))
        since = None if indexed in self._recent_marks else indexed
        key = tensor, locate(()), since
        if key not in self._recent_reads:
            self._recent_reads[key] = self.mark(Read(tensor, shape, locate, since))
        return self._recent_reads[key]

    def counter(self, name: str | None) -> Counter:
        return Counter(self.names.for_counter(name, self._counters))

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        require(
            len(self._blocks) <= limits.DEPTH,
            f"loops and branches may be nested {limits.DEPTH} deep; join conditions with &",
        )
        self._blocks.append(block)
        self._forget_reads()
        try:
            yield
        except GeneratorExit:
            # Python would swallow an error here, so the next statement raises it.
            self._is_abandoned = True
            raise
        self.close(block)

    @contextmanager
    def looping(self, loop: Loop) -> Iterator[None]:
        self.add(loop)
        self._counters.append(loop.counter.name)
        with self.inside(loop.body):
            yield
        self._counters.pop()

    @contextmanager
    def each_element(self, shape: Shape) -> Iterator[Indices]:
        with ExitStack() as nest:
            counters = tuple(self.counter(None) for _ in shape)
            for counter, dim in zip(counters, shape, strict=True):
                loop = Loop(counter, Literal(0), Literal(dim), is_one_assignment=True)
                nest.enter_context(self.looping(loop))
            yield counters

    def close(self, block: Block) -> None:
        require(self.block is block, LEFT_EARLY)
        self._blocks.pop().is_open = False
        self._forget_reads()

    def _forget_reads(self) -> None:
        self._recent_marks.clear()
        self._recent_reads.clear()
