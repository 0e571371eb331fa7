"""Giving a solution the reference's inputs, and its parameters whatever it calls them.

A rejection's script holds the source of these functions.
"""

from collections.abc import Callable
from typing import Any

import torch


def copied_with_layout(x: Any, device: Any) -> Any:
    whole = torch.empty(0, dtype=x.dtype, device=x.device).set_(x.untyped_storage())
    return whole.to(device, copy=True).as_strided(x.shape, x.stride(), x.storage_offset())


def match_state(model: Any, state: dict[str, Any], copies_weights: bool) -> dict[str, str]:
    """For each name in `state`, that of the model's own tensor.

    `state` has the reference's first value and the one to use. Both models were built from one
    seed, so drawn weights are found by their values. With `copies_weights`, those that the model
    drew otherwise are found by their names or shapes.
    """
    own = dict([*model.named_parameters(), *model.named_buffers()])
    names: dict[str, str] = {}

    def is_equal(key: str, name: str) -> bool:
        first = state[key][0].to(own[name].dtype)
        return bool(torch.equal(own[name].cpu().flatten(), first.flatten()))

    def is_drawn(key: str) -> bool:
        return bool((state[key][0] != state[key][0].flatten()[:1]).any())

    def ends_alike(key: str, name: str) -> bool:
        return name.endswith(key.split(".")[-1])

    # The surest signs come first. A drawn weight differs from all others, unlike ones and zeros.
    signs: list[Callable[[str, str], bool]] = [
        lambda key, name: name == key and is_equal(key, name),
        lambda key, name: is_drawn(key) and is_equal(key, name),
        lambda key, name: copies_weights and name == key,
        lambda key, name: ends_alike(key, name) and is_equal(key, name),
        is_equal,
        lambda key, name: copies_weights and ends_alike(key, name),
        lambda key, name: copies_weights and is_drawn(key),
    ]
    for sign in signs:
        for key in [key for key in state if key not in names]:
            shape = state[key][0].squeeze().shape
            alike = (name for name, x in own.items() if x.squeeze().shape == shape)
            if name := next((name for name in alike if sign(key, name)), None):
                names[key] = name
                del own[name]
    return names


def load_state(model: Any, names: dict[str, str], state: dict[str, Any]) -> None:
    own = dict([*model.named_parameters(), *model.named_buffers()])
    for key, name in names.items():
        if name in own and own[name].squeeze().shape == state[key][1].squeeze().shape:
            own[name].data.copy_(state[key][1].reshape(own[name].shape))
