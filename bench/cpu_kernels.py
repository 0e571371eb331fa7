"""Times four tuned kernels beside ONNX Runtime, on one thread: cpu_kernels.py FOLDER [NAME...]."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.helper import make_node
from running import tgauge

SEARCH = "20s"
RANDOM = np.random.default_rng(1)


def normal(*shape: int) -> np.ndarray:
    return RANDOM.normal(size=shape).astype("f4")


@dataclass(frozen=True)
class Kernel:
    """The last node gives `y`."""

    nodes: list[Any]
    inputs: dict[str, np.ndarray]
    constants: dict[str, np.ndarray] = field(default_factory=dict)

    def model(self) -> Any:
        def declared(name: str, shape: tuple[int, ...] | None) -> Any:
            return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

        graph = onnx.helper.make_graph(
            self.nodes,
            "kernel",
            [declared(name, data.shape) for name, data in self.inputs.items()],
            [declared("y", None)],
            [onnx.numpy_helper.from_array(data, name) for name, data in self.constants.items()],
        )
        opsets = [onnx.helper.make_opsetid("", 17)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)


def matmul() -> Kernel:
    nodes = [make_node("MatMul", ["a", "b"], ["y"])]
    return Kernel(nodes, {"a": normal(512, 512), "b": normal(512, 512)})


def convolution() -> Kernel:
    """A layer of ResNet's first stage."""
    nodes = [make_node("Conv", ["x", "w"], ["y"], pads=[1, 1, 1, 1])]
    return Kernel(nodes, {"x": normal(1, 64, 56, 56)}, {"w": normal(64, 64, 3, 3)})


def softmax() -> Kernel:
    return Kernel([make_node("Softmax", ["x"], ["y"], axis=-1)], {"x": normal(512, 1024)})


def chain() -> Kernel:
    nodes = [
        make_node("Mul", ["x", "scale"], ["scaled"]),
        make_node("Add", ["scaled", "bias"], ["shifted"]),
        make_node("Relu", ["shifted"], ["clipped"]),
        make_node("Add", ["clipped", "skip"], ["sum"]),
        make_node("Sigmoid", ["sum"], ["gate"]),
        make_node("Mul", ["gate", "x"], ["y"]),
    ]
    inputs = {"x": normal(512, 1024), "skip": normal(512, 1024)}
    return Kernel(nodes, inputs, {"scale": normal(1024), "bias": normal(1024)})


KERNELS: dict[str, Callable[[], Kernel]] = {
    kernel.__name__: kernel for kernel in (matmul, convolution, softmax, chain)
}


def onnxruntime_seconds(model: Path, inputs: dict[str, np.ndarray]) -> float:
    """The quickest run in a second, as the tuner measures, with no copy of an input or output."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    binding = session.io_binding()
    for name, data in inputs.items():
        binding.bind_cpu_input(name, data)
    result = onnxruntime.OrtValue.ortvalue_from_numpy(session.run(None, inputs)[0])
    binding.bind_ortvalue_output("y", result)
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        session.run_with_iobinding(binding)
        times.append(time.perf_counter() - start)
    return min(times)


def main(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    print(f"milliseconds on one thread, beside ONNX Runtime {onnxruntime.__version__}")
    print("kernel       unscheduled    tuned  ONNX Runtime  ratio  candidates  tuning  pays back")
    for name in names or KERNELS:
        kernel, model, inputs = KERNELS[name](), folder / f"{name}.onnx", folder / f"{name}.npz"
        onnx.save(kernel.model(), model)
        np.savez(inputs, allow_pickle=False, **kernel.inputs)
        words = ["--inputs", inputs, "--time", SEARCH, "-o", folder / f"{name}.json"]
        ours = tgauge("tune", model, "--target", "cpu", *words, log=folder / "log").last_line
        theirs = onnxruntime_seconds(model, kernel.inputs)
        print(
            f"{name:<12}{1e3 * ours['unscheduled_seconds']:>12.3f}"
            f"{1e3 * ours['tuned_seconds']:>9.3f}{1e3 * theirs:>14.3f}"
            f"{ours['tuned_seconds'] / theirs:>7.2f}{ours['candidates']:>12}"
            f"{ours['tuning_seconds']:>7.0f}s{ours['payback_runs']:>11}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
