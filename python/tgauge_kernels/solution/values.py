"""Values between Python and an extension's C++, in the text form of include/value.h."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

# In the order of `ScalarType`.
DTYPES = (
    "uint8 int8 int16 int32 int64 float16 float32 float64 bool bfloat16 float8_e4m3fn float8_e5m2"
)
DTYPES += " uint16 uint32 uint64"
SCALAR_TYPES = [getattr(torch, name) for name in DTYPES.split()]
DEVICES = [torch.device("cpu"), torch.device("cuda")]
KEYWORDS = {torch.dtype: "dtype", torch.device: "device", torch.memory_format: "memory_format"}
FORMATS = [
    torch.contiguous_format,
    torch.preserve_format,
    torch.channels_last,
    torch.channels_last_3d,
]


@dataclass
class Options:
    keywords: dict[str, Any]


class Values:
    """A value is its kind, a number or text, and its items."""

    def __init__(self) -> None:
        self.tensors: dict[int, Any] = {}
        self.handles = itertools.count(1)

    def text(self, x: Any) -> str:
        def node(kind: str, content: Any = 0, items: Any = ()) -> str:
            return f"{kind} {content} {len(items)} " + "".join(map(self.text, items))

        if isinstance(x, torch.Tensor):
            self.tensors[handle := next(self.handles)] = x
            return node(
                "T",
                handle,
                [x.dtype, x.device, x.data_ptr(), x.shape, x.stride(), x.storage_offset()],
            )
        if isinstance(x, list | tuple):
            return node("L", items=x)
        if isinstance(x, str):
            return node("S", "x" + x.encode().hex())
        if isinstance(x, torch.dtype):
            return node("D", SCALAR_TYPES.index(x))
        if isinstance(x, torch.device):
            return node("V", int(x.type == "cuda"))
        if x is None:
            return node("N")
        if hasattr(x, "__index__"):
            return node("B" if isinstance(x, bool) else "I", int(x))
        return node("F", float(x).hex())

    def read(self, words: Iterator[str]) -> Any:
        kind, content, count = next(words), next(words), int(next(words))
        items = [self.read(words) for _ in range(count)]
        if kind == "O":
            return Options(
                {
                    k: x
                    for k, x in zip(("dtype", "device", "memory_format"), items, strict=True)
                    if x is not None
                }
            )
        if kind == "R":
            return slice(*items)
        if kind == "U":
            return tuple(... if isinstance(x, str) else x for x in items)
        if kind in "FS":
            return (
                float.fromhex(content)
                if kind == "F"
                else bytes.fromhex(content[1:]).decode(errors="replace")
            )
        tables: dict[str, Any] = {"T": self.tensors, "D": SCALAR_TYPES, "V": DEVICES, "M": FORMATS}
        if kind in tables:
            return tables[kind][int(content)]
        return {"L": items, "N": None, "I": int(content), "B": content != "0"}[kind]


def call_aten(name: str, is_method: bool, given: list[Any]) -> Any:
    """C++ passes by position what Python passes by keyword, so the op's schemas give the names."""
    keywords = {
        k: x for part in given if isinstance(part, Options) for k, x in part.keywords.items()
    }
    keywords |= {KEYWORDS[type(x)]: x for x in given if type(x) in KEYWORDS}
    args = [x for x in given if not isinstance(x, Options) and type(x) not in KEYWORDS]
    try:
        function = getattr(torch.Tensor if is_method else torch, name)
        return function(*args, **keywords)
    except (AttributeError, TypeError) as error:
        problem: Exception = error
    packet = getattr(torch.ops.aten, name)
    for op in (getattr(packet, overload) for overload in packet.overloads()):
        formal = op._schema.arguments
        named: dict[str, Any] = {
            x.name: [] if value is None and isinstance(x.type, torch.ListType) else value
            for x, value in zip(formal, args, strict=False)
        }
        try:
            if len(args) <= len(formal):
                return op(**named, **keywords)
        except RuntimeError as error:
            if "Declaration: " not in str(error):
                raise
    raise NotImplementedError(
        f"{name} with these arguments can't be passed to the device: {problem}"
    )
