"""The four workloads as they are written for eager PyTorch: whole tensors, and no loop."""

from typing import Any

import torch
from torch.nn import functional
from workload import Workload

Tensor = Any


def mesh_convolution(x: Tensor, neighbours: Tensor, w: Tensor) -> Tensor:
    ring = x.index_select(0, neighbours.flatten()).view(len(x), 3, -1)
    around = (ring - ring.roll(-1, dims=1)).abs().sum(1)
    outwards = (ring - x[:, None]).abs().sum(1)
    return torch.cat([x, ring.sum(1), around, outwards], dim=1) @ w.flatten(0, 1)


def window_attention(q: Tensor, k: Tensor, v: Tensor, reach: int) -> Tensor:
    """In chunks, so that matrix products do the work. `reach` must divide the tokens."""
    tokens, width = q.shape[1:]
    keys, values = (
        functional.pad(whole, (0, 0, reach, reach)).unfold(1, 3 * reach, reach) for whole in (k, v)
    )
    own = torch.arange(tokens).view(-1, reach, 1)
    other = torch.arange(-reach, tokens + reach).unfold(0, 3 * reach, reach)[:, None]
    hidden = ((other - own).abs() > reach) | (other < 0) | (other >= tokens)
    scores = (q * width**-0.5).unflatten(1, (-1, reach)) @ keys
    return (scores.masked_fill(hidden, -torch.inf).softmax(-1) @ values.mT).flatten(1, 2)


def soft_rasteriser(vertices: Tensor, faces: Tensor, size: int, blur: float) -> Tensor:
    corners = functional.pad(vertices[faces], (0, 1), value=1)
    along = (torch.arange(size, dtype=vertices.dtype) + 0.5) / size
    pixels = functional.pad(torch.cartesian_prod(along, along).flip(1), (0, 1), value=1)
    # A pixel's barycentric coordinates solve `coordinates @ corners = pixel`.
    solvers = torch.linalg.inv(corners).permute(1, 2, 0).flatten(1)
    depth = (pixels @ solvers).unflatten(1, (3, -1)).amin(1)
    return 1 - torch.sigmoid(depth * depth.abs() / -blur).prod(1).view(size, size)


def graph_attention(
    x: Tensor, starts: Tensor, sources: Tensor, w: Tensor, a: Tensor, most_edges: int
) -> Tensor:
    """With a row for each edge, as PyTorch Geometric does it, so `most_edges` isn't needed."""
    h = x @ w
    from_source, from_target = (h @ a).T
    targets = torch.repeat_interleave(starts.diff())
    raw = from_source.index_select(0, sources) + from_target.index_select(0, targets)
    scores = functional.leaky_relu(raw, 0.2)
    zeros = h.new_zeros(len(h))
    top = zeros.scatter_reduce(0, targets, scores.detach(), "amax", include_self=False)
    weights = (scores - top.index_select(0, targets)).exp()
    weights = weights / zeros.index_add(0, targets, weights).index_select(0, targets)
    return torch.zeros_like(h).index_add(0, targets, weights[:, None] * h.index_select(0, sources))


FORWARD: dict[str, Any] = {
    forward.__name__: forward
    for forward in (mesh_convolution, window_attention, soft_rasteriser, graph_attention)
}


class Eager:
    """A workload's inputs as PyTorch's tensors, with floats of the given dtype."""

    def __init__(self, workload: Workload, dtype: Any = torch.float32) -> None:
        self._workload = workload
        self._inputs = {name: torch.from_numpy(data) for name, data in workload.inputs.items()}
        for name in workload.differentiated:
            self._inputs[name] = self._inputs[name].to(dtype).requires_grad_()

    def forward(self) -> list[Tensor]:
        with torch.no_grad():
            return [self._y()]

    def forward_and_backward(self, seed: Tensor) -> list[Tensor]:
        """The outputs of the workload's case, in their order."""
        y = self._y()
        wanted = [self._inputs[name] for name in self._workload.differentiated]
        return [y.detach(), *torch.autograd.grad(y, wanted, torch.as_tensor(seed, dtype=y.dtype))]

    def _y(self) -> Tensor:
        return FORWARD[self._workload.name](**self._inputs, **self._workload.settings)
