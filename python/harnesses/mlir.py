"""Runs a module whose @main prints each output element's bits at the end of a line."""

import importlib
import math
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np


def through(commands: list[list[str]], types: list[list[Any]]) -> Callable[[bytes], Any]:
    def run(text: bytes) -> list[np.ndarray]:
        for command in commands:
            text = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout
        bits = [int(line.split()[-1]) % 2**64 for line in text.splitlines()]
        outputs = []
        for name, shape in types:
            if name == "bfloat16":
                importlib.import_module("ml_dtypes")
            own, bits = bits[: math.prod(shape)], bits[math.prod(shape) :]
            words = np.array(own, "u8").astype(f"u{np.dtype(name).itemsize}")
            outputs.append(words.view(name).reshape(shape))
        if bits:
            raise SystemExit("FAIL: the program prints more elements than it has")
        return outputs

    return lambda module: lambda inputs: run(module)
