"""A campaign's rate on ONNX Runtime, beside the rate at which that loads and runs a small model.

usage: own_rate.py FOLDER
"""

import shutil
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from running import tgauge

SMALL_MODEL = """
<ir_version: 9, opset_import: ["": 18]>
small (float[4,4] x, float[4,4] y) => (float[4,4] z) {
  product = MatMul(x, y)
  sum = Add(product, x)
  z = Relu(sum)
}
"""
ROUNDS = 3


def own_rate() -> float:
    model = onnx.parser.parse_model(SMALL_MODEL).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    inputs = dict.fromkeys("xy", np.ones((4, 4), np.float32))
    sessions, start = 10_000, time.process_time()
    for _ in range(sessions):
        onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run(None, inputs)
    return sessions / (time.process_time() - start)


def main(folder_name: str) -> None:
    folder = Path(folder_name)
    folder.mkdir(parents=True, exist_ok=True)
    words = ["fuzz", "--target=onnxruntime", "--nodes=10", "--no-reduce", f"--out={folder}/out"]
    # The first campaign learns what the target supports.
    for seed in range(ROUNDS + 1):
        shutil.rmtree(folder / "out", ignore_errors=True)
        run = tgauge(*words, f"--seed={seed}", "--runs=5000", log=folder / "log.jsonl")
        if seed == 0:
            continue
        ours, own = run.last_line["cases"] / run.cpu_seconds, own_rate()
        phases = ", ".join(f"{name} {spent:.1f} s" for name, spent in run.last_line["time"].items())
        print(f"{ours:.0f} of {own:.0f} a CPU-second: {ours / own:.0%} ({phases})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
