"""An adapter: ONNX Runtime with the rare fault that $TGAUGE_FAULT names, or with none.

Each fault is modelled on a public bug report, and was written without a look at the generator.
Where a report gives a trigger but no cause, or the real kernel reads stray memory, the wrong
values are made up.
"""

import os
import sys
from pathlib import Path
from types import ModuleType

sys.path.append(str(Path(__file__).parents[1]))

import faulty_runtime

from rare import fusion_faults, held_out_faults, kernel_faults, movement_faults, quantised_faults
from rare.matching import Fault

VERSION = faulty_runtime.VERSION
MAY_FORK = True


def faults_in(*themes: ModuleType) -> dict[str, Fault]:
    return {
        name.replace("_", "-"): value
        for theme in themes
        for name, value in vars(theme).items()
        if isinstance(value, Fault)
    }


FAULTS = faults_in(fusion_faults, movement_faults, quantised_faults, kernel_faults)
HELD_OUT = faults_in(held_out_faults)


def compile(data: bytes) -> faulty_runtime.Run:
    # A misspelt name raises, or it would pass for a fault that was never found.
    if name := os.environ.get("TGAUGE_FAULT"):
        data = (FAULTS | HELD_OUT)[name].planted_in(data)
    return faulty_runtime.compile_unoptimised(data)
