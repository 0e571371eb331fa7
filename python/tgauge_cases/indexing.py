"""numpy's rules for axes, subscripts and shapes, which graphs and loop programs share."""

import operator
from typing import Any, SupportsIndex

import numpy as np

from .dtypes import Shape
from .errors import BuildError, require


def position_in(size: int, index: SupportsIndex, what: str = "index") -> int:
    require(not isinstance(index, bool), f"a bool is no {what}; use an integer")
    position = operator.index(index)
    if not -size <= position < size:
        raise BuildError(f"the {what} {position} is out of range, as there are {size}")
    return position % size


def subscripts(key: Any, rank: int) -> list[Any]:
    """One entry for each axis, with `None` where a new one goes."""
    entries = list(key) if isinstance(key, tuple) else [key]
    dots = [position for position, entry in enumerate(entries) if entry is ...]
    missing = rank - sum(entry is not None and entry is not ... for entry in entries)
    require(missing >= 0, f"there are too many indices for a tensor of rank {rank}")
    require(len(dots) <= 1, "a subscript may have only one `...`")
    gap = dots[0] if dots else len(entries)
    return [*entries[:gap], *[slice(None)] * missing, *entries[gap + 1 :]]


def broadcast(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise BuildError(f"the shapes {listed} don't broadcast") from None


def product_shape(left: Shape, right: Shape) -> Shape:
    """Of `left @ right`."""
    require(
        left and right and left[-1] == right[-min(2, len(right))],
        f"the shapes {list(left)} and {list(right)} don't fit in a matrix product",
    )
    columns = right[-1:] if len(right) > 1 else ()
    return broadcast(left[:-2], right[:-2]) + left[-2:-1] + columns
