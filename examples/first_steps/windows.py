"""A PyTorch program that writes through a view. `torch.compile` gets it wrong in PyTorch 2.16."""

import torch


class Model(torch.nn.Module):  # type: ignore[misc]
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scaled = x.tanh() * 3
        scaled.unfold(0, 2, 3).add_(1)
        return scaled.cumsum(0)


def get_inputs() -> list[torch.Tensor]:
    return [torch.randn(9)]
