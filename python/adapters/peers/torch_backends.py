"""The back ends of torch.compile, and the parts of Inductor that can be switched off."""

import importlib
import runpy
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from unittest import mock

import torch._dynamo

# Each does all that the one before it does. PyTorch calls the first "eager".
LADDER = ["dynamo", "aot_eager", "aot_eager_decomp_partition", "inductor"]

OPTION = "inductor: "
# It is always on, and comes first so that it gets the blame if no other part does.
CORE = "lowering"
# For each part, the functions that it consists of, or the settings that switch it off.
PASSES = {
    "remove_noop_ops": ["post_grad.remove_noop_ops"],
    "joint_graph_constant_folding": {"joint_graph_constant_folding": False},
    "pattern_matcher": {"pattern_matcher": False},
    "reorder_for_locality": {"reorder_for_locality": False},
    "reinplace_inplaceable_ops": ["post_grad.reinplace_inplaceable_ops"],
    "layout_optimization": {"layout_optimization": False, "comprehensive_padding": False},
    "constant_and_index_propagation": {"constant_and_index_propagation": False},
    "unroll_reductions": {"unroll_reductions_threshold": 1},
    "fusion": {"max_fusion_size": 1},
    "buffer_reuse": {"inplace_buffers": False, "allow_buffer_reuse": False},
    "vectorization": {"cpp.simdlen": 1},
}


def parts_of(target: str) -> list[str]:
    if target == "eager":
        return []
    if target.startswith("inductor"):
        return LADDER + [OPTION + name for name in (CORE, *PASSES)]
    return LADDER[: LADDER.index(target) + 1] if target in LADDER else ["dynamo", part_name(target)]


def part_name(target: str) -> str:
    return target.rsplit("/", 1)[-1]


def last_backend(target: str, kept: Collection[str] | None) -> str:
    """The back end that has these parts, or all of the target's."""
    parts = [part for part in parts_of(target) if kept is None or part in kept]
    last = parts[-1].partition(":")[0] if parts else "eager"
    return target if last == part_name(target) else last


@cache
def backend_named(name: str) -> Any:
    """What torch.compile takes as its `backend`."""
    if name.endswith(".py"):
        defined = runpy.run_path(name)
        if "backend" not in defined:
            raise SystemExit(f"{name} must define backend(gm, example_inputs)")
        return defined["backend"]
    known = ["dynamo", *torch._dynamo.list_backends(exclude_tags=())]
    if name not in known:
        raise SystemExit(f"unknown back end {name!r}; choose from {', '.join(known)}")
    return "eager" if name == "dynamo" else name


@contextmanager
def only_passes(kept: Collection[str] | None) -> Iterator[None]:
    """A release of PyTorch that lacks one of these functions or settings just keeps that part."""
    with ExitStack() as patches:
        chooses = kept is not None and "inductor" not in kept and any(OPTION in x for x in kept)
        for name, switch in PASSES.items() if chooses else ():
            try:
                if kept is not None and OPTION + name not in kept:
                    switch_off(switch, patches)
            except AttributeError:
                continue
        yield


def switch_off(switch: Collection[str], patches: ExitStack) -> None:
    if isinstance(switch, dict):
        patches.enter_context(importlib.import_module("torch._inductor.config").patch(switch))
        return
    for function in switch:
        idle = mock.patch(f"torch._inductor.fx_passes.{function}", lambda *args, **kwargs: None)
        patches.enter_context(idle)
