"""What the four workloads share."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from tgauge_cases import Case, Store, Value


@dataclass(frozen=True)
class Workload:
    """`forward` takes the case, and by name the inputs and the settings."""

    forward: Callable[..., Value]
    inputs: dict[str, np.ndarray]
    settings: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.forward.__name__

    @property
    def differentiated(self) -> list[str]:
        return [name for name, data in self.inputs.items() if data.dtype.kind == "f"]

    def case(self, store: Store | None = None) -> Case:
        """Its output is `y`. With a `store` policy, the gradients of the float inputs follow."""
        case = Case()
        values = {name: case.input(name, data) for name, data in self.inputs.items()}
        y = self.forward(case, **values, **self.settings)
        case.output(y=y)
        if store is not None:
            wanted = [values[name] for name in self.differentiated]
            gradients = case.gradient(y, case.input("dy", seed(y.shape)), wanted, store=store)
            names = [f"d{name}" for name in self.differentiated]
            case.output(**dict(zip(names, gradients, strict=True)))
        return case


def normal(random: np.random.Generator, *shape: int, scale: float = 1) -> np.ndarray:
    """With few digits, so that a small case is easy to read."""
    return np.round(random.normal(0, scale, shape), 3).astype("f4")


def seed(shape: tuple[int, ...]) -> np.ndarray:
    """The weight of each element of `y` in the sum that is differentiated."""
    return normal(np.random.default_rng(0), *shape)
