"""ONNX Runtime on the CPU. The option is its level of graph optimisation."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

try:
    import onnxruntime as ort
except ImportError as error:
    sys.exit(f"{error}; run `./dev peers onnxruntime` or `pip install onnxruntime`")

VERSION = ort.__version__
LEVELS = {
    "none": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}

# ONNX Runtime has a status code for a missing kernel, but declines much else only in words.
DECLINED = re.compile(
    r"NOT_IMPLEMENTED|not (yet )?(supported|implemented)|unsupported|only \*?supports?"
    r"|(does not|doesn't) support|supported only|support for domain"
    r"|size_ % 2 == 1|zero point of per-channel filter must be same",
    re.IGNORECASE,
)

ort.disable_telemetry_events()
ort.set_default_logger_severity(4)
SETTINGS = ort.SessionOptions()
SETTINGS.intra_op_num_threads = 1
SETTINGS.log_severity_level = 4
SETTINGS.enable_cpu_mem_arena = False


def configure(options: str) -> None:
    if options not in LEVELS:
        sys.exit(f"unknown level {options!r}; choose from {', '.join(LEVELS)}")
    SETTINGS.graph_optimization_level = LEVELS[options]


@contextmanager
def declining_as_unsupported() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if DECLINED.search(str(error)):
            raise NotImplementedError(str(error)) from None
        raise


def compile(model: bytes) -> Callable[[dict[str, np.ndarray]], list[np.ndarray]]:
    with declining_as_unsupported():
        session = ort.InferenceSession(
            model, SETTINGS, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    if any("bfloat16" in value.type for value in session.get_inputs() + session.get_outputs()):
        raise NotImplementedError("ONNX Runtime can't pass bf16 arrays to or from numpy")

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        with declining_as_unsupported():
            return list(session.run(None, inputs))

    return run
