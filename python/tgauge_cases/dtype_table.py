"""The one map of dtypes on the Python side. Its rows are those of ir/base/dtype.h.

The host, the adapters and the reproducers can't import this package, so they reach this file
through links. It must therefore import nothing from the package.
"""

import importlib
from functools import cache

import numpy as np

WIDE_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
}
# Models store, cast and quantise these, but don't compute in them.
NARROW_NAMES = {
    **{f"i{bits}": f"int{bits}" for bits in (4, 2)},
    **{f"u{bits}": f"uint{bits}" for bits in (4, 2)},
    **{f"f8{kind}": f"float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")},
    "f8e8m0": "float8_e8m0fnu",
    "f4e2m1": "float4_e2m1fn",
}
NUMPY_NAMES = WIDE_NAMES | NARROW_NAMES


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
