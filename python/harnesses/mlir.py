"""Runs a module whose @main prints each output element's bits at the end of a line."""

import math
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np
from peers.dtype_table import numpy_dtype


def through(commands: list[list[str]], types: list[list[Any]]) -> Callable[[bytes], Any]:
    def run(text: bytes) -> list[np.ndarray]:
        for command in commands:
            text = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout
        bits = [int(line.split()[-1]) % 2**64 for line in text.splitlines()]
        outputs = []
        for name, shape in types:
            dtype = numpy_dtype(name)
            own, bits = bits[: math.prod(shape)], bits[math.prod(shape) :]
            words = np.array(own, "u8").astype(f"u{dtype.itemsize}")
            outputs.append(words.view(dtype).reshape(shape))
        if bits:
            raise SystemExit("FAIL: the program prints more elements than it has")
        return outputs

    return lambda module: lambda inputs: run(module)
