"""A campaign from scratch against an outside compiler, with a second opinion on each finding.

usage: findings.py FOLDER [TARGET [TIME [SEED]]]

With an empty TIME, it only looks at the findings that FOLDER has.
"""

import json
import os
import shutil
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx.version_converter
from onnx.reference import ReferenceEvaluator
from running import tgauge

# The evaluator has no quantisation before this.
OLDEST_OPSET = 19
# Far looser than any contract, and enough to tell which of two answers the evaluator gives.
CLOSE = {"rtol": 2e-3, "atol": 1e-6, "equal_nan": True}


def tensors(folder: Path, kind: str) -> list[Any]:
    count = len(list(folder.glob(f"{kind}_*.pb")))
    return [onnx.load_tensor(folder / f"{kind}_{position}.pb") for position in range(count)]


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    if ours.shape != theirs.shape:
        return False
    if ours.dtype.kind in "biu":
        return np.array_equal(ours, theirs)
    return bool(np.allclose(ours.astype("f8"), theirs.astype("f8"), **CLOSE))  # type: ignore[arg-type]


def second_opinion(test: Path) -> str:
    """What onnx.checker makes of the model, and onnx.reference of our expected outputs."""
    model, data = onnx.load(test / "model.onnx"), test / "test_data_set_0"
    inputs = {x.name: onnx.numpy_helper.to_array(x) for x in tensors(data, "input")}
    try:
        onnx.checker.check_model(model, full_check=True)
        if model.opset_import[0].version < OLDEST_OPSET:
            model = onnx.version_converter.convert_version(model, OLDEST_OPSET)
        with warnings.catch_warnings(action="ignore"):
            theirs = map(np.asarray, ReferenceEvaluator(model).run(None, inputs))
    except Exception as error:
        return f"no opinion ({type(error).__name__})"
    ours = map(onnx.numpy_helper.to_array, tensors(data, "output"))
    return "agrees" if all(map(agree, ours, theirs)) else "differs"


def reproduces(finding: Path) -> bool:
    """Runs a copy of the reproducer in a folder that holds nothing else."""
    alone = finding.parents[1] / "alone"
    alone.mkdir(exist_ok=True)
    shutil.copy(finding / "repro.py", alone)
    python = os.environ.get("TGAUGE_PYTHON", sys.executable)
    result = subprocess.run([python, "repro.py"], cwd=alone, capture_output=True, text=True)
    shutil.rmtree(alone)
    is_own_slip = any(kind in result.stderr for kind in ["NameError", "SyntaxError", "ImportError"])
    return result.returncode != 0 and not is_own_slip


def run_campaign(folder: Path, target: str, time: str, seed: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    flags = ["--target", target, "--time", time, "--seed", seed, "--out", folder]
    summary = tgauge("fuzz", *flags, log=folder / "log.jsonl").last_line
    print(f"{target} {summary['version']}: {summary['cases']} cases, {summary['verdicts']}")


def main(folder: str, target: str = "onnxruntime", time: str = "10m", seed: str = "1") -> None:
    if time:
        run_campaign(Path(folder), target, time, seed)
    totals: Counter[str] = Counter()
    for record in sorted(Path(folder).glob("findings/*/finding.json")):
        finding, home = json.loads(record.read_text()), record.parent
        notes = [
            f"onnx.reference: {second_opinion(home / 'onnx')}",
            "reproducer fails" if reproduces(home) else "REPRODUCER PASSES",
        ]
        totals.update([finding["verdict"], *notes])
        print(f"{finding['id']} x{finding['count']}: {finding['cause'][:200]}; {'; '.join(notes)}")
    print(dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])
