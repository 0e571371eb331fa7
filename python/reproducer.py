"""The second half of a standalone reproducer. The first defines the compiler and the case."""

import faulthandler
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from peers.dtype_table import numpy_dtype


def array_of(tensor: dict[str, Any]) -> np.ndarray:
    data = bytearray.fromhex(tensor["hex"])
    return np.asarray(np.frombuffer(data, numpy_dtype(tensor["dtype"])).reshape(tensor["shape"]))


def is_permitted(value: Any, permitted: str) -> bool:
    """`permitted` is like "1.5", "true" or "[0, 1] or nan"."""

    def number(text: str) -> Any:
        if value.dtype.kind in "biu":
            return int({"false": "0", "true": "1"}.get(text, text))
        return value.dtype.type(float(text))

    for choice in permitted.split(" or "):
        ends = [number(end) for end in choice.strip("[]").split(", ")]
        if ends[0] <= value <= ends[-1] or (choice == "nan" and value != value):
            return True
    return False


def run_once(compile_model: Callable[[bytes], Any], case: dict[str, Any]) -> None:
    faulthandler.dump_traceback_later(case["seconds"], exit=True)
    inputs = {tensor["name"]: array_of(tensor) for tensor in case["inputs"]}
    run = compile_model(bytes.fromhex(case["model"]))
    for earlier in case.get("earlier_runs", []):
        run({tensor["name"]: array_of(tensor) for tensor in earlier})
    outputs = [np.asarray(y) for y in run(dict(inputs))]

    for tensor in case["inputs"]:
        if inputs[tensor["name"]].tobytes().hex() != tensor["hex"]:
            raise SystemExit(f"FAIL: the input {tensor['name']!r} was changed")
    types = [[y.dtype.name, list(y.shape)] for y in outputs]
    if types != case["outputs"]:
        raise SystemExit(f"FAIL: the outputs are {types}, but should be {case['outputs']}")
    if element := case.get("element"):
        value = outputs[element["output"]][tuple(element["index"])]
        if not is_permitted(value, element["permitted"]):
            raise SystemExit(
                f"FAIL: output {element['output']} at {element['index']} is {value}, "
                f"but should be {element['permitted']}"
            )


def reproduce(compile_model: Callable[[bytes], Any], case: dict[str, Any]) -> None:
    """Ends the process with a status other than 0 if the failure is there. It may be flaky."""
    faulthandler.enable()
    deadline = time.monotonic() + 2
    for _ in range(30):
        run_once(compile_model, case)
        if time.monotonic() > deadline:
            break
    print("PASS")
