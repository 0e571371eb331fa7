"""One call of a solution, as the task's worker hands it to the device."""

from dataclasses import dataclass
from typing import Any

from tgauge_kernels.work import Step


@dataclass
class Trial:
    # "ModelNew" or "custom_kernel".
    entry: str
    is_training: bool
    # Trials with one key share a model, and their inputs share memory.
    key: str
    seed: int
    init_arguments: list[Any]
    # By name: the value that the reference's constructor gave, and the one to use.
    state: dict[str, Any]
    arguments: list[Any]
    # The positions, among the arguments' tensors, of those that may be written.
    writable: list[int]
    # Those that the reference changes and doesn't return. They are judged after its results.
    updated: list[int]
    # What the reference computes.
    work: list[Step]
    # The dtype and shape of each of its results.
    result_types: list[str]
    # Its large tensors have no data, so it only shows how the solution launches and indexes.
    is_blank: bool
    # The task's numbers, by name. KernelBench runs a solution among the task's globals.
    constants: dict[str, Any]
