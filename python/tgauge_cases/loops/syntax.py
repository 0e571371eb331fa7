"""What tracing records: scalar expressions, and statements in blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..dtypes import Shape


@dataclass(eq=False)
class Tensor:
    role: str  # "in", "out" or "var"
    name: str
    dtype: str
    shape: Shape


@dataclass(frozen=True)
class Literal:
    value: bool | int | float
    dtype: str = "i64"


@dataclass(eq=False)
class Counter:
    name: str
    # Its range, as far as the bounds of its loop tell.
    least: int | None = None
    most: int | None = None


@dataclass(frozen=True)
class Call:
    op: str  # an op's name, or a dtype's for a cast
    operands: "Indices"


@dataclass(frozen=True)
class Load:
    read: "Read"
    in_view: "Indices"
    in_tensor: "Indices"


Scalar = Literal | Counter | Call | Load
Indices = tuple[Scalar, ...]


@dataclass(eq=False)
class Read:
    """Marks where the Python code read a view, which is earlier than where its loads are used."""

    tensor: Tensor
    shape: Shape
    locate: Callable[[Indices], Indices]
    # For an element, the mark of where it was indexed.
    indexed: "Read | None" = None
    # What the loads use instead, if the tensor changes before them.
    copy: Tensor | None = None


@dataclass(eq=False)
class Write:
    tensor: Tensor
    indices: Indices
    operator: str
    value: Scalar
    # The mark of the element that Python wrote through.
    through: Read | None = None
    # In an assignment to a view, the reads of other elements of its tensor.
    overlapping: tuple[Read, ...] = ()


@dataclass(eq=False)
class Block:
    statements: "list[Statement]" = field(default_factory=list)
    is_open: bool = True


@dataclass(eq=False)
class Loop:
    counter: Counter
    start: Scalar
    stop: Scalar
    step: int = 1
    limit: int | None = None
    body: Block = field(default_factory=Block)
    # Its iterations are the elements of one assignment to a view.
    is_one_assignment: bool = False


@dataclass(eq=False)
class Branch:
    condition: Scalar
    then: Block = field(default_factory=Block)
    otherwise: Block | None = None


Statement = Tensor | Read | Write | Loop | Branch


def loads_in(*scalars: Scalar) -> Iterator[Load]:
    for scalar in scalars:
        if isinstance(scalar, Load):
            yield scalar
            yield from loads_in(*scalar.in_tensor)
        elif isinstance(scalar, Call):
            yield from loads_in(*scalar.operands)


def count_parts(scalar: Scalar) -> int:
    """Its operations and loads."""
    if isinstance(scalar, Literal | Counter):
        return 0
    inner = scalar.operands if isinstance(scalar, Call) else scalar.in_tensor
    return 1 + sum(map(count_parts, inner))


def writes_in(block: Block | None) -> Iterator[Write]:
    for statement in block.statements if block else []:
        if isinstance(statement, Write):
            yield statement
        elif isinstance(statement, Loop):
            yield from writes_in(statement.body)
        elif isinstance(statement, Branch):
            yield from writes_in(statement.then)
            yield from writes_in(statement.otherwise)
