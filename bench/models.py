"""Checks whole networks, and reduces a planted failure in each: models.py FOLDER [NAME...]."""

import math
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from running import Run, tgauge

TOKENS = 128


def random_weights(shape: list[int], user: Any, operand: int, random: Any) -> np.ndarray:
    """He's initialisation, and batch norms that keep about the scale of their inputs."""
    if user.op_type == "BatchNormalization" and operand in (1, 4):
        return np.asarray(random.uniform(0.5, 1.0, shape))
    deviation = math.sqrt(2 / math.prod(shape[1:])) if len(shape) > 1 else 0.1
    return np.asarray(random.normal(0, deviation, shape))


def resnet(folder: Path) -> list[object]:
    """ONNX's light ResNet-50, whose weights are ConstantOfShape nodes."""
    model = onnx.load(Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx")
    graph, random = model.graph, np.random.default_rng(1)
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        name, shape = node.output[0], onnx.numpy_helper.to_array(stored[node.input[0]]).tolist()
        user = next(other for other in graph.node if name in other.input)
        weights = random_weights(shape, user, list(user.input).index(name), random)
        graph.initializer.append(onnx.numpy_helper.from_array(weights.astype("f4"), name))
        graph.node.remove(node)
    free = [value for value in graph.input if value.name not in stored]
    del graph.input[:]
    graph.input.extend(free)
    model.ir_version = max(model.ir_version, 4)
    onnx.save(model, folder / "resnet50.onnx")
    return [folder / "resnet50.onnx"]


def minilm(folder: Path) -> list[object]:
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=folder)
    ids = np.random.default_rng(1).integers(1000, 30000, (1, TOKENS))
    inputs = folder / "minilm.npz"
    np.savez(inputs, input_ids=ids, attention_mask=ids * 0 + 1, token_type_ids=ids * 0)
    return [path, "--inputs", inputs]


def with_opaque_ops(folder: Path) -> list[object]:
    text = """<ir_version: 8, opset_import: ["": 18]>
        g (float[8,16] x, float[16,16] w) => (float[8,4] best, int64[8,4] places)
        <int64[1] k = {4}> {
          keys = Einsum<equation = "ij,jk->ik">(x, w)
          turned = Transpose(keys)
          scores = MatMul(x, turned)
          shares = Softmax(scores)
          mixed = MatMul(shares, x)
          best, places = TopK(mixed, k)
        }"""
    onnx.save(onnx.parser.parse_model(text), folder / "opaque.onnx")
    return [folder / "opaque.onnx"]


MODELS = {
    "resnet50": (resnet, "residual"),
    "minilm": (minilm, "softmax"),
    "opaque": (with_opaque_ops, "softmax"),
}


def cost(run: Run) -> str:
    return f"{run.seconds:.0f} s, {run.peak_gib:.1f} GiB"


def main(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    faulty = f"python:{Path(__file__).with_name('miscompiling.py')}"
    for name in names or MODELS:
        make, os.environ["TGAUGE_REWRITE"] = MODELS[name]
        case, log = make(folder), folder / "log.jsonl"
        run = tgauge("check", *case, "--target", "onnxruntime", log=log)
        line = run.last_line
        print(
            f"{name}: {line['verdict']}, windows "
            f"{line.get('windows')}, skipped {line.get('skipped')} ({cost(run)})",
            flush=True,
        )
        run = tgauge("reduce", *case, "--target", faulty, "-o", folder / f"{name}.json", log=log)
        line = run.last_line
        print(
            f"{name} with a wrong rewrite: {line['nodes_before']} nodes to {line['nodes_after']} "
            f"in {line['checks']} checks ({cost(run)})",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
