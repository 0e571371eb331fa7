"""The nodes and tensors that a case has so far."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from .dtypes import Data, Shape
from .errors import require


@dataclass(eq=False)
class Slot:
    """What the graph knows of one value. An op added by its name may leave the type open."""

    dtype: str | None
    shape: Shape | None
    name: str | None = None


@dataclass(frozen=True)
class Node:
    op: str
    operands: list[Slot | None]
    results: list[Slot]
    attrs: dict[str, Any]


@dataclass
class Graph:
    inputs: dict[Slot, Data] = field(default_factory=dict)
    constants: dict[Slot, Data] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)
    _taken: set[str] = field(default_factory=set)

    def give_name(self, slot: Slot, name: str) -> None:
        require(isinstance(name, str) and name, "a name must be a string that isn't empty")
        require(name not in self._taken, f"two values are named {name!r}; rename one")
        self._taken.add(name)
        slot.name = name

    def names(self) -> dict[Slot, str]:
        """Made up last, so that none is in the way of a name that the user gives."""
        results = [slot for node in self.nodes for slot in node.results]
        names: dict[Slot, str] = {}
        for prefix, slots in ("c", [*self.inputs, *self.constants]), ("v", results):
            free = (name for number in count() if (name := f"{prefix}{number}") not in self._taken)
            names |= {slot: slot.name or next(free) for slot in slots}
        return names
