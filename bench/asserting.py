"""`tgauge.assert_legal` beside `torch.testing.assert_close`, and what it costs.

Each kernel has a right version, which computes in f32 in another order than PyTorch does, and a
version with one small mistake. `assert_close` compares with PyTorch's result, at its defaults.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

PYTHON = Path(__file__).resolve().parents[1] / "python"
sys.path.append(str(PYTHON))

import numpy as np  # noqa: E402
import tgauge  # noqa: E402
import torch  # noqa: E402
import torch.nn.functional as F  # noqa: E402

Tensor = Any
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
EPSILON = 1e-5
LABELS = torch.arange(256) * 3


@dataclass
class Kernel:
    name: str
    mistake: str
    inputs: Callable[[], list[Tensor]]
    reference: Callable[..., Tensor]
    # Takes f32 inputs, and whether to make the mistake.
    own: Callable[..., Tensor]


def product(a: Tensor, b: Tensor, is_wrong: bool) -> Tensor:
    depth = len(b) - is_wrong
    return sum(a[:, :depth][:, k : k + 32] @ b[:depth][k : k + 32] for k in range(0, depth, 32))


def softmax(x: Tensor, is_wrong: bool) -> Tensor:
    padded = F.pad(x, (0, 8), value=0 if is_wrong else -torch.inf)
    powers = torch.exp2((padded - padded.amax(-1, keepdim=True)) * 1.4426950408889634)
    return (powers * powers.sum(-1, keepdim=True).reciprocal())[:, : x.shape[1]]


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, is_wrong: bool) -> Tensor:
    variance = x.var(-1, keepdim=True, correction=int(is_wrong))
    return (x - x.mean(-1, keepdim=True)) * (variance + EPSILON).rsqrt() * weight + bias


def rms_norm(x: Tensor, weight: Tensor, is_wrong: bool) -> Tensor:
    square = (x * x).mean(-1, keepdim=True)
    return x * weight / (square.sqrt() + EPSILON if is_wrong else (square + EPSILON).sqrt())


def gelu(x: Tensor, is_wrong: bool) -> Tensor:
    return F.gelu(x, approximate="tanh") if is_wrong else x * (1 + torch.erf(x * 0.5**0.5)) / 2


def attention(q: Tensor, k: Tensor, v: Tensor, is_wrong: bool) -> Tensor:
    scale = (q.shape[-1] + is_wrong) ** -0.5
    return ((q * scale) @ k.mT).softmax(-1) @ v


def convolution(x: Tensor, weight: Tensor, is_wrong: bool) -> Tensor:
    columns = F.unfold(x, 3, padding=1)
    if is_wrong:
        columns[:, -5, -1] = 0
    return (weight.flatten(1) @ columns).view(len(x), -1, *x.shape[2:])


def mean(x: Tensor, is_wrong: bool) -> Tensor:
    return x.view(len(x), -1, 32).cumsum(1)[:, -1].sum(-1) / (x.shape[1] - is_wrong)


def prefix_sum(x: Tensor, is_wrong: bool) -> Tensor:
    blocks = x.view(len(x), -1, 256).cumsum(-1)
    totals = blocks[..., -1 - is_wrong]
    return (blocks + F.pad(totals.cumsum(-1), (1, -1))[..., None]).flatten(1)


def cross_entropy(x: Tensor, is_wrong: bool) -> Tensor:
    losses = x.logsumexp(-1) - x[torch.arange(len(x)), LABELS]
    return losses[1:].sum() / (len(x) - 1 + is_wrong)


def normal(*shapes: tuple[int, ...], scale: float = 1) -> Callable[[], list[Tensor]]:
    return lambda: [torch.randn(shape) * scale for shape in shapes]


KERNELS = [
    Kernel(
        "matrix product",
        "the last of 1,000 terms is lost",
        normal((128, 1000), (1000, 128)),
        torch.matmul,
        product,
    ),
    Kernel(
        "softmax",
        "8 padding lanes hold 0, not minus infinity",
        normal((64, 1016)),
        partial(torch.softmax, dim=-1),
        softmax,
    ),
    Kernel(
        "layer norm",
        "the variance is the unbiased one",
        normal((64, 1024), (1024,), (1024,)),
        lambda x, weight, bias: F.layer_norm(x, [1024], weight, bias, EPSILON),
        layer_norm,
    ),
    Kernel(
        "RMS norm",
        "epsilon is added after the root",
        normal((64, 1024), (1024,), scale=0.1),
        lambda x, weight: F.rms_norm(x, [1024], weight, EPSILON),
        rms_norm,
    ),
    Kernel("GELU", "the tanh approximation", normal((64, 1024)), F.gelu, gelu),
    Kernel(
        "attention",
        "the scale is that of 65 channels, not 64",
        normal(*[(1, 4, 128, 64)] * 3),
        F.scaled_dot_product_attention,
        attention,
    ),
    Kernel(
        "convolution",
        "one tap is lost in a corner",
        normal((2, 32, 16, 16), (32, 32, 3, 3)),
        partial(F.conv2d, padding=1),
        convolution,
    ),
    Kernel(
        "mean",
        "4,096 terms are divided by 4,095",
        lambda: [torch.rand(64, 4096)],
        partial(torch.mean, dim=-1),
        mean,
    ),
    Kernel(
        "prefix sum",
        "the carry lacks each block's last element",
        lambda: [torch.rand(16, 2048)],
        partial(torch.cumsum, dim=-1),
        prefix_sum,
    ),
    Kernel(
        "cross entropy",
        "an ignored row of 256 counts in the mean",
        normal((256, 1000)),
        lambda x: F.cross_entropy(x, LABELS, ignore_index=0),
        cross_entropy,
    ),
]


def verdict_of(assertion: Callable[[], None]) -> str:
    try:
        assertion()
    except AssertionError:
        return "fails"
    except tgauge.Undecided:
        return "undecided"
    return "passes"


def verdicts(kernel: Kernel, dtype: Any, is_wrong: bool) -> dict[str, str]:
    torch.manual_seed(0)
    inputs = [x.to(dtype) for x in kernel.inputs()]
    actual = kernel.own(*(x.float() for x in inputs), is_wrong).to(dtype)
    legal = partial(tgauge.assert_legal, actual, kernel.reference, *inputs)
    return {
        "assert_legal": verdict_of(legal),
        "f32-sums": verdict_of(partial(legal, contract="f32-sums")),
        "assert_close": verdict_of(
            partial(torch.testing.assert_close, actual, kernel.reference(*inputs))
        ),
    }


def compare() -> None:
    totals: Counter[tuple[str, bool, str]] = Counter()
    for kernel in KERNELS:
        print(f"{kernel.name}: {kernel.mistake}")
        for name, dtype in DTYPES.items():
            right, wrong = verdicts(kernel, dtype, False), verdicts(kernel, dtype, True)
            totals.update((tool, False, verdict) for tool, verdict in right.items())
            totals.update((tool, True, verdict) for tool, verdict in wrong.items())
            cells = (f"{tool}: right {right[tool]}, wrong {wrong[tool]}" for tool in right)
            print(f"  {name:<5}" + "".join(f"{cell:<50}" for cell in cells).rstrip(), flush=True)
    for (tool, is_wrong, verdict), count in sorted(totals.items()):
        print(f"{tool:<14}{'wrong' if is_wrong else 'right'} {verdict:<10}{count:>3}")


def median_seconds(work: Callable[[], object]) -> float:
    def timed() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return float(np.median([timed() for _ in range(9)]))


def import_seconds(module: str) -> float:
    code = f"import time; start = time.time(); import {module}; print(time.time() - start)"
    variables = os.environ | {"PYTHONPATH": str(PYTHON)}
    runs = [subprocess.check_output([sys.executable, "-c", code], env=variables) for _ in range(9)]
    return float(np.median([*map(float, runs)]))


def cost() -> None:
    a, b = torch.randn(2, 1024, 1024)
    plain = median_seconds(partial(np.matmul, a.double().numpy(), b.double().numpy()))
    ours = median_seconds(partial(tgauge.assert_legal, a @ b, torch.matmul, a, b))
    print(f"a 1024^3 product: {ours:.3f} s, {ours / plain:.1f} times numpy's in f64")
    ours, plain = import_seconds("tgauge"), import_seconds("numpy")
    print(f"import tgauge: {ours * 1000:.0f} ms, against {plain * 1000:.0f} ms for numpy")


if __name__ == "__main__":
    compare()
    cost()
