"""Turning numpy's arrays and PyTorch's tensors into ours."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._core import InputError

if TYPE_CHECKING:
    import numpy as np

# An array, a tensor, or anything else that numpy takes for one.
Array = Any
Inputs = Mapping[str, Array] | Sequence[Array]


def is_torch_tensor(thing: object) -> bool:
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].Tensor)


def as_numpy(given: Array, what: str) -> "np.ndarray":
    import ml_dtypes  # noqa: F401 - It teaches numpy bf16 and the narrow dtypes.
    import numpy as np

    try:
        if not is_torch_tensor(given):
            array = np.asarray(given)
            if array.dtype.kind in "OSUMmc":
                raise TypeError(f"it holds {array.dtype.name}, not real numbers")
            return array.astype(array.dtype.newbyteorder("="), copy=False)
        dtype = np.dtype(str(given.dtype).removeprefix("torch."))
        flat = given.detach().cpu().resolve_neg().reshape(-1).contiguous()
        # A single element counts as contiguous whatever its stride is.
        raw = flat.as_strided(flat.shape, (1,)).view(sys.modules["torch"].uint8).numpy()
        return np.asarray(raw).view(dtype).reshape(tuple(given.shape))
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{what} is no dense array of numbers: {error}") from None


def as_tensor(given: Array, what: str) -> _core.Tensor:
    array = as_numpy(given, what)
    return _core.Tensor.of_bytes(array.dtype.name, array.shape, array.ravel().view("u1"))


def by_name(inputs: Inputs) -> dict[str, Array]:
    """Those without a name get numpy's, which a model matches by position."""
    if isinstance(inputs, Mapping):
        return dict(inputs)
    if not isinstance(inputs, list | tuple):
        raise InputError(f"the inputs must be a dict or a list, not a {type(inputs).__name__}")
    return {f"arr_{position}": array for position, array in enumerate(inputs)}


def in_order(given: Inputs, names: Sequence[str], what: str) -> list[_core.Tensor]:
    if isinstance(given, Mapping):
        if set(given) != set(names):
            raise InputError(f"the {what}s are called {names}, but got {list(given)}")
        return [as_tensor(given[name], f"the {what} {name!r}") for name in names]
    return [as_tensor(array, f"{what} {position}") for position, array in enumerate(given)]


def are_near(some: Sequence[_core.Tensor], others: Sequence[_core.Tensor]) -> bool:
    """Roughly, as two legal answers usually are."""
    import numpy as np
    from tgauge_cases.dtype_table import numpy_dtype

    def is_near(*pair: _core.Tensor) -> bool:
        a, b = (np.frombuffer(x.bytes(), numpy_dtype(x.dtype)).astype("f4") for x in pair)
        with np.errstate(all="ignore"):
            return a.shape == b.shape and bool((abs(a - b) <= 0.01 * abs(b).max(initial=0)).all())

    return len(some) == len(others) and all(map(is_near, some, others))
