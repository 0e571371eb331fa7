"""What each ATen op means, written from PyTorch's documentation in the ops of our graphs."""

from tgauge_torch.meanings import (
    activations,
    creation,
    elementwise,
    indexing,
    losses,
    movement,
    normalising,
    products,
    reducing,
    windows,
)
from tgauge_torch.meanings.table import MEANINGS, Call

__all__ = [
    "MEANINGS",
    "Call",
    "activations",
    "creation",
    "elementwise",
    "indexing",
    "losses",
    "movement",
    "normalising",
    "products",
    "reducing",
    "windows",
]
