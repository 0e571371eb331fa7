"""Serves one adapter as a Tensorgauge worker: host.py ADAPTER.py [OPTIONS].

It needs nothing but numpy, and ml_dtypes for bf16. docs/targets.md describes adapters, and
docs/pipeline.md the frames.
"""

import gc
import importlib.util
import mmap
import os
import signal
import socket
import struct
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, cast

# Each job has one core, and idle threads would spin on the others.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from tgauge_stamp import Stamp

Frame = list[bytes]
Inputs = dict[str, np.ndarray]
Compile = Callable[[bytes], Callable[[Inputs], Any]]

WORKER_SOCKET = 3
MAGIC = b"TGW1"
LENGTH = struct.Struct("<Q")
FIELDS_PER_INPUT = 4


def read_frame(stream: BinaryIO) -> Frame | None:
    header = stream.read(len(MAGIC) + LENGTH.size)
    if not header.startswith(MAGIC):
        return None
    body = stream.read(LENGTH.unpack_from(header, len(MAGIC))[0])
    fields, position = [], 0
    while position < len(body):
        start = position + LENGTH.size
        position = start + LENGTH.unpack_from(body, position)[0]
        fields.append(body[start:position])
    return fields


def encode_frame(fields: Frame) -> bytes:
    body = b"".join(LENGTH.pack(len(field)) + field for field in fields)
    return MAGIC + LENGTH.pack(len(body)) + body


@cache
def numpy_dtype(name: str) -> np.dtype:
    if name != "bf16":
        return np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")
    try:
        return cast(np.dtype, np.dtype(importlib.import_module("ml_dtypes").bfloat16))
    except ImportError:
        raise NotImplementedError("bf16 needs the package ml_dtypes") from None


def decode_inputs(fields: Frame) -> Inputs:
    inputs = {}
    for start in range(0, len(fields), FIELDS_PER_INPUT):
        name, dtype, shape, data = fields[start : start + FIELDS_PER_INPUT]
        array = np.frombuffer(bytearray(data), numpy_dtype(dtype.decode()))
        inputs[name.decode(errors="replace")] = array.reshape(np.frombuffer(shape, "<i8").tolist())
    return inputs


def failure(verdict: str, message: str) -> Frame:
    return [verdict.encode(), message.strip().encode(errors="replace")]


@cache
def name_of(dtype: np.dtype) -> str:
    """numpy works a name out anew each time, and that is slow."""
    return dtype.name


def encode_outputs(outputs: object) -> Frame:
    if isinstance(outputs, Mapping | str | bytes) or not isinstance(outputs, Sequence):
        return failure("crash", f"the adapter returned a {type(outputs).__name__}, not a list")
    fields = [b"ok"]
    for position, output in enumerate(outputs):
        array = np.asarray(output)
        dtype = array.dtype.newbyteorder("=")
        if name_of(dtype) != "bfloat16" and (dtype.kind not in "biuf" or dtype.itemsize > 8):
            return failure("mismatch", f"output {position} has the dtype {dtype.name}")
        shape = np.array(array.shape, "<i8")
        fields += [
            name_of(dtype).encode(),
            shape.tobytes(),
            array.astype(dtype, copy=False).tobytes(),
        ]
    return fields


def answer(compile_model: Compile, model: bytes, input_fields: Frame) -> Frame:
    verdict = "compile-error"
    try:
        inputs = decode_inputs(input_fields)
        run = compile_model(model)
        verdict = "crash"
        reply = encode_outputs(run(dict(inputs)))
    except NotImplementedError as error:
        return failure("unsupported", str(error) or "the adapter doesn't support this case")
    except Exception as error:
        if getattr(error, "is_compile_error", False):
            verdict = "compile-error"
        place = traceback.extract_tb(error.__traceback__)[-1]
        return failure(
            verdict, f"{type(error).__name__}: {error}\nat {place.filename}:{place.lineno}"
        )
    for (name, array), sent in zip(inputs.items(), input_fields[3::FIELDS_PER_INPUT], strict=False):
        if array.tobytes() != sent:
            return failure("memory-error", f"the compiler changed its input {name!r}")
    return reply


def load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("tgauge_adapter", path)
    if spec is None or spec.loader is None:
        sys.exit(f"{path} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Last, so that an adapter named after its compiler doesn't hide the compiler.
    sys.path.append(str(path.parent))
    spec.loader.exec_module(module)
    return module


def compiler_of(adapter: ModuleType) -> Compile:
    if hasattr(adapter, "compile"):
        return cast(Compile, adapter.compile)
    if not hasattr(adapter, "run"):
        sys.exit("the adapter must define run(model, inputs) or compile(model)")
    return lambda model: lambda inputs: adapter.run(model, inputs)


def verbs_of(adapter: ModuleType) -> dict[bytes, Compile]:
    """What a request may ask for, each in the form of a compiler."""
    compiler = compiler_of(adapter)

    def probe(model: bytes) -> Callable[[Inputs], Any]:
        adapter.probe(model)
        return lambda inputs: []

    kept: dict[bytes, Callable[[Inputs], Any]] = {}

    def keep(model: bytes) -> Callable[[Inputs], Any]:
        kept.clear()
        kept[model] = compiler(model)
        return lambda inputs: []

    return {
        b"run": compiler,
        b"compile": keep,
        b"again": lambda model: kept[model] if model in kept else compiler(model),
        b"probe": probe if hasattr(adapter, "probe") else compiler,
        b"control": lambda model: adapter.eager(model),
    }


def with_only(adapter: ModuleType, verb: bytes) -> Compile:
    kept = verb.decode().split("\n")[1:]
    return lambda model: adapter.compile_only(model, kept)


def serve(
    adapter: ModuleType, channel: socket.socket, is_busy: mmap.mmap, stamp: Stamp | None
) -> None:
    verbs, requests = verbs_of(adapter), channel.makefile("rb")
    while request := read_frame(requests):
        verb, model, *input_fields = request
        is_busy[0] = True
        reply = answer(verbs.get(verb) or with_only(adapter, verb), model, input_fields)
        if stamp:
            stamp.after_request()
        is_busy[0] = False
        channel.sendall(encode_frame(reply))


def serve_in_children(
    adapter: ModuleType, channel: socket.socket, is_busy: mmap.mmap, stamp: Stamp | None
) -> None:
    """Reducing a crash kills many workers, and a fork is far cheaper than a new interpreter."""
    while child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if not is_busy[0]:
            return
        is_busy[0] = False
        ending = f"exited with status {status}"
        if status < 0:
            ending = f"was killed by {signal.Signals(-status).name} ({signal.strsignal(-status)})"
        channel.sendall(encode_frame([b"died", ending.encode()]))
    serve(adapter, channel, is_busy, stamp)


def main(path: str, options: str = "") -> None:
    # tgauge removes the folder that it unpacked this file into, even after a crash.
    os.environ["TGAUGE_SCRATCH"] = str(Path(__file__).parent / "scratch")
    adapter = load(Path(path).resolve())
    if options:
        adapter.configure(options)
    compiler_of(adapter)  # An adapter without one can't start.
    channel = socket.socket(fileno=WORKER_SOCKET)
    channel.set_inheritable(False)
    parts = adapter.parts() if hasattr(adapter, "compile_only") else []
    version = getattr(adapter, "VERSION", "")
    # Without a version, nothing that was stored about the compiler is used again.
    stamp = Stamp(adapter, options) if version != "" else None
    greeting = [version, stamp.text if stamp else "", *parts]
    channel.sendall(encode_frame([str(field).encode() for field in greeting]))
    gc.freeze()  # What the imports made needn't be searched for garbage again and again.
    is_busy = mmap.mmap(-1, 1)
    server = serve_in_children if getattr(adapter, "MAY_FORK", False) else serve
    server(adapter, channel, is_busy, stamp)


if __name__ == "__main__":
    main(*sys.argv[1:])
