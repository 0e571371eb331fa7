"""Times four irregular workloads beside eager PyTorch, on one thread: irregular.py [NAME...]."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import get_args

import graph_attention
import mesh_convolution
import numpy as np
import soft_rasteriser
import torch
import window_attention
from in_pytorch import Eager, Tensor
from tgauge_cases import Store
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


def measure(worker: Worker, workload: Workload, store: Store | None) -> str:
    case, eager = workload.case(store), Eager(workload)
    case.contract = "cpu"
    text, run = case.text(), eager.forward
    if store is not None:
        run = partial(eager.forward_and_backward, seed(tuple(run()[0].shape)))
    difference = largest_difference(worker.outputs(text), run())
    if not difference <= TOLERANCE:
        raise SystemExit(f"{workload.name} differs from PyTorch's by {difference:.1e}")
    worker.compile_for_timing(text)
    # In turns, so that a busy spell hits both.
    rounds = [(worker.quickest_run(text), quickest_of(run)) for _ in range(ROUNDS)]
    ours, theirs = np.min(rounds, axis=0)
    return (
        f"{workload.name:<18}{'forward' if store is None else f'both, {store}':<16}"
        f"{1e3 * ours:>9.2f}{1e3 * theirs:>9.2f}{ours / theirs:>7.2f}"
        f"{worker.peak_bytes(text) / 2**20:>9.2f}{difference:>12.0e}"
    )


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    print(f"milliseconds on one thread, with no schedule, beside eager PyTorch {torch.__version__}")
    print("workload          passes, store        ours  PyTorch  ratio  our MiB  difference")
    with Worker() as worker:
        for name in names or WORKLOADS:
            workload = WORKLOADS[name]()
            for store in [None, *get_args(Store)]:
                print(measure(worker, workload, store), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
