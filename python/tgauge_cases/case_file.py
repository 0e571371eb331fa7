"""The text of a case file, with a line for each tensor, node and line of a loop program."""

import base64
import json
import math
from typing import Any

import numpy as np

from .dtypes import Data, is_float, shortest_decimals

LONGEST_LIST = 1024
MOST_INLINE_BYTES = 8 << 20


class TensorWriter:
    """With the name of a data file, it gathers in `overflow` what is too much for the JSON."""

    def __init__(self, data_file: str | None = None) -> None:
        self.overflow = bytearray()
        self._data_file = data_file
        self._inline_bytes = 0

    def entry(self, name: str, data: Data) -> dict[str, Any]:
        head = {"name": name, "dtype": data.dtype, "shape": data.array.shape}
        return head | self._elements(data)

    def _elements(self, data: Data) -> dict[str, Any]:
        size, raw = data.array.size, data.bytes()
        if _has_only_plain_nans(data):
            if size <= LONGEST_LIST:
                return {"values": _listed(data)}
            if raw.startswith(raw[len(raw) // size :]):
                return {"fill": _listed(Data(data.dtype, data.array.ravel()[:1]))[0]}
        if self._data_file and self._inline_bytes + len(raw) > MOST_INLINE_BYTES:
            self.overflow += raw
            return {"file": self._data_file, "offset": len(self.overflow) - len(raw)}
        self._inline_bytes += len(raw)
        return {"base64": base64.b64encode(raw).decode()}


def _has_only_plain_nans(data: Data) -> bool:
    """The word "nan" keeps neither a sign nor a payload."""
    if not is_float(data.dtype):
        return True
    nans = data.array[np.isnan(data.array)]
    return bool(nans.tobytes() == np.full_like(nans, np.nan).tobytes())


def _listed(data: Data) -> list[Any]:
    if not is_float(data.dtype):
        return list(data.array.ravel().tolist())
    return [real if math.isfinite(real) else str(real) for real in shortest_decimals(data)]


def _line(item: object) -> str:
    return json.dumps(item, default=lambda array: array.tolist(), allow_nan=False)


def _entry_text(entry: dict[str, Any]) -> str:
    if entry.get("op") != "Loops":
        return _line(entry)
    program = entry["attrs"]["program"]
    lines = ",\n".join(f"      {_line(line)}" for line in program)
    return _line(entry).replace(_line(program), f"[\n{lines}\n    ]")


def case_text(document: dict[str, Any]) -> str:
    def value_text(value: object) -> str:
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            return _line(value)
        return "[\n" + ",\n".join(f"    {_entry_text(entry)}" for entry in value) + "\n  ]"

    keys = ",\n".join(f'  "{key}": {value_text(value)}' for key, value in document.items())
    return f"{{\n{keys}\n}}\n"
