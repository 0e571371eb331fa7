"""The one map of dtypes on the Python side. Its rows are those of ir/base/dtype.h.

The host, the adapters and the reproducers can't import this package, so they reach this file
through links. It must therefore import nothing from the package.
"""

import importlib
from functools import cache

import numpy as np

NUMPY_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
}


@cache
def numpy_dtype(name: str) -> np.dtype:
    """Takes our name for a dtype, or numpy's."""
    numpy_name = NUMPY_NAMES.get(name, name)
    if not hasattr(np, numpy_name) and numpy_name != "bool":
        try:
            importlib.import_module("ml_dtypes")  # It teaches numpy the name.
        except ImportError:
            raise NotImplementedError(f"{name} needs the package ml_dtypes") from None
    return np.dtype(numpy_name)
