"""Times four irregular workloads beside eager PyTorch, on one thread: irregular.py [NAME...]."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import graph_attention
import mesh_convolution
import numpy as np
import soft_rasteriser
import torch
import window_attention
from in_pytorch import Eager, Tensor
from running import PROGRAM
from tgauge_cases import Case, Store
from worker import Worker
from workload import Workload, seed

WORKLOADS: dict[str, Callable[[], Workload]] = {
    "mesh_convolution": partial(
        mesh_convolution.workload, rows=128, columns=128, channels=13, filters=64
    ),
    "window_attention": partial(
        window_attention.workload, heads=4, tokens=2048, width=64, reach=32
    ),
    "soft_rasteriser": partial(soft_rasteriser.workload, squares=16, size=64, blur=0.01),
    "graph_attention": partial(graph_attention.workload, vertices=20_000, most_edges=32, width=32),
}
ROUNDS = 3
SHORTEST_VECTOR = 8
# Its indentation, its counter and its extent. Nothing but assignments lies in it.
INNERMOST_LOOP = re.compile(r"^( +)for (\w+) in range\((\d+)\).*\n(?:\1 .*[^:\n]\n)+(?!\1 )", re.M)
# Of an output's largest element. Both sides round in f32, and sum in different orders.
TOLERANCE = 1e-3


def quickest_of(run: Callable[[], object]) -> float:
    """Of as many runs as the worker makes."""
    run()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.03:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def largest_difference(ours: list[np.ndarray], theirs: list[Tensor]) -> float:
    pairs = zip(ours, (tensor.numpy() for tensor in theirs), strict=True)
    return float(np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs]))


def vectorise_innermost(case: Case) -> None:
    """Gives each long innermost loop of both passes the step, as `tgauge tune` first tries."""
    with tempfile.TemporaryDirectory() as folder:
        path = case.save(Path(folder) / "case.json")
        graph = subprocess.check_output([PROGRAM, "show", path, "--stage", "gradients"], text=True)
    for result, program in re.findall(r"^(\S+): .* = Loops\(.*\n((?:  .*\n)+)", graph, re.M):
        extents = {counter: int(end) for _, counter, end in INNERMOST_LOOP.findall(program)}
        for counter, extent in extents.items():
            if extent >= SHORTEST_VECTOR:
                case.step("vectorise", result, counter)


def compare(worker: Worker, text: str, run: Callable[[], list[Tensor]]) -> tuple[float, ...]:
    """Our seconds, PyTorch's, and how far the two answers lie apart."""
    difference = largest_difference(worker.outputs(text), run())
    if not difference <= TOLERANCE:
        raise SystemExit(f"an answer differs from PyTorch's by {difference:.1e}")
    worker.compile_for_timing(text)
    # In turns, so that a busy spell hits both.
    rounds = [(worker.quickest_run(), quickest_of(run)) for _ in range(ROUNDS)]
    return (*np.min(rounds, axis=0), difference)


def measure(worker: Worker, workload: Workload, store: Store | None) -> str:
    case, eager = workload.case(store), Eager(workload)
    case.contract = "cpu"
    run = eager.forward
    if store is not None:
        run = partial(eager.forward_and_backward, seed(tuple(run()[0].shape)))
    plain, first, _ = compare(worker, case.text(), run)
    vectorise_innermost(case)
    text = case.text()
    ours, second, difference = compare(worker, text, run)
    theirs = min(first, second)
    return (
        f"{workload.name:<18}{'forward' if store is None else f'both, {store}':<16}"
        f"{1e3 * plain:>9.2f}{1e3 * ours:>9.2f}{1e3 * theirs:>9.2f}{ours / theirs:>7.2f}"
        f"{worker.peak_bytes() / 2**20:>9.2f}{difference:>12.0e}"
    )


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    print(f"milliseconds on one thread, beside eager PyTorch {torch.__version__}")
    print(
        "workload          passes, store       plain  vectors  PyTorch  ratio  our MiB  difference"
    )
    with Worker() as worker:
        for name in names or WORKLOADS:
            workload = WORKLOADS[name]()
            for store in [None, *get_args(Store)]:
                print(measure(worker, workload, store), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
