"""Puts the Python packages and the examples on the path, and evaluates what they build."""

import sys

import numpy as np
from program import ROOT, run

sys.path += [str(ROOT / "python"), str(ROOT / "examples" / "irregular")]

import tgauge as api
import tgauge_cases as tg

__all__ = ["api", "evaluated", "tg"]


def evaluated(path):
    """The reference's exact value of each output, by name. Floats are f64."""
    outputs = {}
    for line in run("eval", path, "--all", "--json", status=0).lines:
        dtype, texts = line["dtype"], [element["exact"] for element in line["elements"]]
        if dtype == "bool":
            values = np.array([text in ("true", "1") for text in texts], bool)
        elif "f" in dtype:
            values = np.array([float(text) for text in texts])
        else:
            values = np.array([int(text) for text in texts], f"{dtype[0]}{int(dtype[1:]) // 8}")
        outputs[line["output"]] = values.reshape(line["shape"])
    return outputs
