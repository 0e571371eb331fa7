"""Inductor, with one planted bug for each of the networks in modules/."""

from typing import Any

import torch
import torch.nn.functional as F
from torch._inductor.compile_fx import compile_fx


def backend(gm: Any, example_inputs: list[Any]) -> Any:
    for node in list(gm.graph.nodes):
        if (
            node.target is torch.conv2d
            and len(node.args) > 4
            and node.args[3:5] == ((2, 2), (0, 0))
        ):
            # A strided convolution without padding starts one column late.
            with gm.graph.inserting_before(node):
                node.update_arg(0, gm.graph.call_function(torch.roll, (node.args[0], -1, -1)))
        if node.target is F.scaled_dot_product_attention and node.kwargs.get("scale"):
            node.update_kwarg("scale", node.kwargs["scale"] * 1.01)
    gm.recompile()
    return compile_fx(gm, example_inputs)
