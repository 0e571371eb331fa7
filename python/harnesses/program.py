"""Calls a program that takes MODEL.onnx INPUT_DIR OUTPUT_DIR. It needs the package onnx."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx


def through(program: str) -> Callable[[bytes], Callable[[dict[str, np.ndarray]], list[np.ndarray]]]:
    def run(model: bytes, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        with tempfile.TemporaryDirectory() as folder:
            source, given, made = (Path(folder, name) for name in ["model.onnx", "in", "out"])
            source.write_bytes(model)
            given.mkdir()
            made.mkdir()
            files = [given / f"input_{position}.pb" for position in range(len(inputs))]
            for file, (name, array) in zip(files, inputs.items(), strict=True):
                onnx.save_tensor(onnx.numpy_helper.from_array(array, name), file)
            subprocess.run([program, source, given, made], check=True)
            for file, name in zip(files, inputs, strict=True):
                inputs[name][...] = onnx.numpy_helper.to_array(onnx.load_tensor(file))
            results = [made / f"output_{i}.pb" for i in range(len(list(made.glob("output_*.pb"))))]
            return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in results]

    return lambda model: lambda inputs: run(model, inputs)
