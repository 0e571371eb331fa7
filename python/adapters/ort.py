"""ONNX Runtime, with optimisers that can be switched off one by one to blame a failure."""

import os
import re
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from peers.ort_session import (
    EXACT_PRODUCTS,
    LEVELS,
    SETTINGS,
    VERSION,
    compile,
    configure,
    options_at,
    ort,
)
from peers.support import Run

__all__ = ["VERSION", "compile", "compile_only", "configure", "features", "parts", "script_calls"]

MAY_FORK = True
# The log names transformers, but not the rules inside the two that are made of rules.
RULES = {
    "basic": "EliminateIdentity EliminateSlice UnsqueezeElimination EliminateDropout "
    "ExpandElimination CastElimination CastChainElimination PreShapeNodeElimination "
    "NoopElimination DivMulFusion FuseReluClip GemmSumFusion GemmTransposeFusion NotWhereFusion "
    "ConvAddFusion ConvMulFusion ConvBNFusion Pad_Fusion MatMul_BatchNormalization_Fusion",
    "extended": "ClipQuantRewrite ReluQuantRewrite",
}
STANDARD_ERROR = 2


def transformers_at(level: str) -> list[str]:
    options = options_at(level)
    options.log_severity_level = 1
    example = Path(ort.__file__).parent / "datasets" / "mul_1.onnx"
    saved = os.dup(STANDARD_ERROR)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), STANDARD_ERROR)
        ort.set_default_logger_severity(1)
        try:
            if example.exists():
                ort.InferenceSession(example, options, providers=["CPUExecutionProvider"])
        finally:
            ort.set_default_logger_severity(4)
            os.dup2(saved, STANDARD_ERROR)
            os.close(saved)
        log.seek(0)
        return re.findall(r"GraphTransformer (\w+) modified", log.read().decode(errors="replace"))


@cache
def parts() -> list[str]:
    """LEVEL/OPTIMISER for each optimiser. A bare LEVEL stands for those that have no known name."""
    seen = set(transformers_at("none"))
    found = []
    for level, value in list(LEVELS.items())[1:]:
        if int(value) > int(SETTINGS.graph_optimization_level):
            break
        found.append(level)
        for name in RULES.get(level, "").split() + transformers_at(level):
            if name not in seen and "RuleBased" not in name:
                found.append(f"{level}/{name}")
            seen.add(name)
    return found


def compile_only(model: bytes, kept: list[str]) -> Run:
    level = max((part.split("/")[0] for part in kept), key=list(LEVELS).index, default="none")
    disabled = {part.split("/")[-1] for part in parts() if part not in kept}
    return compile(model, options_at(level), disabled)


def ops_in(model: bytes) -> Counter[str]:
    """A node's op is its field 4. Going by the bytes spares the package `onnx`, and its time."""
    fields = re.findall(rb'"([\x02-\x28])([A-Z]\w+)', model)
    return Counter(name[: size[0]].decode() for size, name in fields if len(name) >= size[0])


def features(model: bytes) -> list[str]:
    """Which ops the optimisers add and remove, and which of those go together."""
    with tempfile.NamedTemporaryFile(suffix=".onnx") as optimised:
        options = options_at("all")
        options.graph_optimization_level = SETTINGS.graph_optimization_level
        options.optimized_model_filepath = optimised.name
        try:
            ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception:
            return []
        before, after = ops_in(model), ops_in(Path(optimised.name).read_bytes())
    added, removed = after - before, before - after
    # An op that it spells out, for lack of a kernel, tells nothing of the optimisers.
    if added.total() > removed.total() + 2:
        return []
    found = [f"removes {op}" for op in removed] + [f"adds {op}" for op in added]
    return found + [f"{old} becomes {new}" for old in removed for new in added if len(added) == 1]


def script_calls(model: str) -> tuple[str, str]:
    lines = ["options = onnxruntime.SessionOptions()", "options.intra_op_num_threads = 1"]
    if (level := SETTINGS.graph_optimization_level) != LEVELS["all"]:
        lines += [
            f"options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.{level.name}"
        ]
    if re.search("uantize|QLinear|Integer|NBits", model):
        lines += [f"options.add_session_config_entry({key!r}, '1')" for key in EXACT_PRODUCTS]
    lines += ["session = onnxruntime.InferenceSession(model.SerializeToString(), options)"]
    return "import onnxruntime", "\n".join([*lines, "outputs = session.run(None, inputs)"])
