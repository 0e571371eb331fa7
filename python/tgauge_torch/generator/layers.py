"""Rules for the functions of torch.nn.functional, and for products."""

import torch

from tgauge_torch.generator.draft import Draft, Rule, Variable

IMAGES = range(3, 6)
EQUATIONS = "...i,...i->... ...ij,...kj->...ki i...,i...->i ...ij,...ij->j"


def activation(d: Draft) -> str:
    x = d.tensor("float")
    options = {
        "leaky_relu": d.keywords(negative_slope=[0.2, -0.5, 2]),
        "elu": d.keywords(alpha=[0.5, 2]),
        "celu": d.keywords(alpha=[0.5, 2]),
        "gelu": d.keywords(approximate="'tanh'"),
        "softplus": d.keywords(beta=[0.5, 2], threshold=[1, 5]),
        "hardtanh": d.keywords(min_val=[-2, 0], max_val=[0.5, 3]),
        "hardshrink": d.keywords(lambd=[0.0, 1.5]),
        "softshrink": d.keywords(lambd=[0.0, 1.5]),
        "threshold": ", 0.5, -2",
        "glu": d.keywords(dim=0),
    }
    plain = "relu relu relu6 selu silu mish hardswish hardsigmoid logsigmoid softsign tanhshrink"
    name = d.pick([*options, *plain.split()])
    return f"F.{name}({x}{options.get(name, '')})"


def softmax(d: Draft) -> str:
    x = d.tensor("float", range(1, 6))
    logits = d.pick(
        [f"{x}", f"{x}", f"{x} * {d.pick([2, -0.5, 0.125])}", f"{x} / {d.pick([3, -2.0])}"]
    )
    dtype = f", dtype={d.dtype('float')}" * d.chance(0.2)
    return f"F.{d.word('softmax softmax log_softmax softmin')}({logits}, {d.axis(x)}{dtype})"


def optional(d: Draft, x: Variable, axes: slice, style: str = "") -> str:
    return str(d.beside(x, lambda shape: shape[axes], style)) if d.chance(0.65) else "None"


def normalisation(d: Draft) -> str:
    x = d.tensor("float", range(2, 6))
    name = d.word("layer_norm rms_norm group_norm batch_norm batch_norm instance_norm normalize")
    eps, last, channels = (
        d.keywords(eps=[0.1, 1e-3, 1.0]),
        slice(-d.between(1, 2), None),
        slice(1, 2),
    )
    if name == "normalize":
        return f"F.normalize({x}{d.keywords(p=[1, 3], dim=d.axis(x))}{eps})"
    if name in ("layer_norm", "rms_norm"):
        bias = f", {optional(d, x, last)}" if name == "layer_norm" else ""
        return f"F.{name}({x}, {x}.shape[{last.start}:], {optional(d, x, last)}{bias}{eps})"
    affine = f"{optional(d, x, channels)}, {optional(d, x, channels)}"
    if name == "group_norm":
        return f"F.group_norm({x}, {d.pick([1, 2, 3, x.length(1)])}, {affine}{eps})"
    running = "None, None"
    if d.chance(0.7):
        mean, variance = (
            d.beside(x, lambda s: s[channels], style, is_buffer=True)
            for style in ("ordinary", "positive")
        )
        running = f"{mean}, {variance}"
    return (
        f"F.{name}({x}, {running}, {affine}, {d.chance(0.6)}{d.keywords(momentum=[0.5, 1.0])}{eps})"
    )


def product(d: Draft) -> str:
    x = d.tensor("float float float float integer", range(1, 5))
    width = d.pick([1, 1, 2, 3, 8, 17])
    factors = d.keywords(beta=[0, 2, 0.5], alpha=[0, 2, -0.5])

    def right() -> Variable:
        return d.beside(x, lambda shape: (shape[-1], width))

    def batched() -> Variable:
        return d.beside(x, lambda shape: (*shape[:-2], shape[-1], width))

    def bias() -> Variable:
        form = d.between(0, 3)
        return d.beside(x, lambda shape: [(width,), (), (1, 1), (*shape[:-1], width)][form])

    return d.one_of(
        lambda: f"{x} @ {d.one_of(right, batched)}",
        lambda: f"{x} @ {right()} {d.word('+ + - *')} {bias()}",
        lambda: f"{x} @ {right()} + {x} @ {right()}",
        lambda: f"{x} @ {x}.mT",
        lambda: f"{x} @ {d.beside(x, lambda shape: shape[-1:])}",
        lambda: f"F.linear({x}, {right()}.t(){d.keywords(bias=d.beside(x, lambda _: (width,)))})",
        lambda: f"torch.addmm({bias()}, {x}, {right()}{factors})",
        lambda: f"torch.{d.word('baddbmm addbmm')}({bias()}, {x}, {batched()}{factors})",
        lambda: f"torch.addmv({d.beside(x, lambda shape: shape[:1])}, {x}, {x}[0]{factors})",
        lambda: f"torch.einsum({d.word(EQUATIONS)!r}, {x}, {d.beside(x)}) * 2",
        lambda: f"torch.outer({x}.flatten()[:9], {x}.flatten()[-5:])",
        lambda: f"F.cosine_similarity({x}, {d.partner(x)}, {d.axis(x)})",
    )


def per_axis(d: Draft, dims: int, choices: list[int]) -> int | tuple[int, ...]:
    return d.pick(choices) if d.chance(0.6) else tuple(d.pick(choices) for _ in range(dims))


def convolution(d: Draft) -> str:
    x = d.tensor("float", IMAGES)
    dims, groups = x.rank - 2, d.pick([1, 1, 1, 2, x.shape[1] or 1])
    kernel, width = [d.between(1, 3) for _ in range(dims)], d.between(1, 3)
    options = d.keywords(stride=per_axis(d, dims, [1, 2, 3]), dilation=per_axis(d, dims, [1, 2]))
    options += f", groups={groups}" * (groups > 1)
    bias = d.beside(x, lambda _: (width * groups,)) if d.chance(0.5) else None
    if d.chance(0.3):
        weight = d.beside(x, lambda shape: (shape[1], width, *kernel))
        options += d.keywords(padding=per_axis(d, dims, [0, 1]), output_padding=1)
        return f"F.conv_transpose{dims}d({x}, {weight}, {bias}{options})"
    weight = d.beside(x, lambda shape: (width * groups, shape[1] // groups, *kernel))
    options += d.keywords(padding=["'same'", per_axis(d, dims, [0, 1, 2]), 1])
    return f"F.conv{dims}d({x}, {weight}, {bias}{options})"


def pool(d: Draft) -> str:
    x = d.tensor("float", IMAGES)
    dims = min(x.rank - d.pick([1, 2, 2]), 3)
    name = d.word("max avg avg adaptive_avg adaptive_max max")
    if name.startswith("adaptive"):
        indices = d.keywords(return_indices=True) * (name == "adaptive_max")
        return f"F.{name}_pool{dims}d({x}, {per_axis(d, dims, [1, 2, 3, 4, 7])}{indices})"
    options = d.keywords(
        stride=per_axis(d, dims, [1, 2, 3]), padding=per_axis(d, dims, [0, 1]), ceil_mode=True
    )
    if name == "max":
        options += d.keywords(dilation=per_axis(d, dims, [1, 2]), return_indices=True)
    else:
        options += d.keywords(count_include_pad=False) + ", divisor_override=3" * (
            dims > 1 and d.chance(0.2)
        )
    return f"F.{name}_pool{dims}d({x}, {per_axis(d, dims, [1, 2, 2, 3, 3, 4, 6])}{options})"


def resampling(d: Draft) -> str:
    x = d.tensor("float", IMAGES)
    dims = x.rank - 2
    if d.chance(0.3):
        window = f"{d.between(1, 3)}{d.keywords(padding=1, stride=2, dilation=2)}"
        return d.one_of(
            lambda: f"F.pixel_{d.word('shuffle unshuffle')}({x}, 2)",
            lambda: f"F.unfold({x}, {window})",
            lambda: f"F.fold(F.unfold({x}, {window}), {x}.shape[-2:], {window})",
            lambda: (
                f"F.grid_sample({x}, {d.beside(x, lambda s: (s[0], *[3] * dims, dims), 'ordinary')}"
                f", padding_mode={d.word('zeros border reflection')!r}"
                f", align_corners={d.chance(0.5)})"
            ),
        )
    smooth = ["linear", d.word("bilinear bicubic"), "trilinear"][dims - 1]
    mode = d.pick(["nearest", "nearest-exact", "area", smooth, smooth])
    size = f"size={per_axis(d, dims, [1, 2, 3, 5, 8, 11])}"
    if d.chance(0.5):
        size = f"scale_factor={d.pick([0.5, 2, 1.5, 0.7, 2.3, 3])}"
        size += d.keywords(recompute_scale_factor=True)
    corners = d.keywords(align_corners=True) * (mode == smooth)
    return f"F.interpolate({x}, {size}, mode={mode!r}{corners})"


def attention(d: Draft) -> str:
    query = d.tensor("float", range(3, 5))
    length, shares_heads = d.pick([1, 2, 5, 17]), d.chance(0.15)

    def like_keys(shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-3], 1 if shares_heads else shape[-3], length, shape[-1])

    key, value = d.beside(query, like_keys), d.beside(query, like_keys)
    mask = (
        d.beside(query, lambda s: (s[-2], length), dtype=d.pick([None, torch.bool]))
        if d.chance(0.4)
        else None
    )
    if d.chance(0.4):
        # Inductor looks for attention that is spelled out.
        logits = f"{query} @ {key}.transpose(-2, -1) {d.pick(['/ 2.0', '* 0.5', '/ -3.0', '* 2'])}"
        if mask is not None:
            logits = (
                f"({logits}).masked_fill({mask}, -1e4)"
                if mask.kind == "bool"
                else f"{logits} + {mask}"
            )
        return f"({logits}).softmax({d.pick([-1, -1, -1, -2])}) @ {value}"
    options = f", attn_mask={mask}" if mask is not None else d.keywords(is_causal=True)
    options += d.keywords(scale=[0.5, 2.0, -1.0]) + ", enable_gqa=True" * shares_heads
    return f"F.scaled_dot_product_attention({query}, {key}, {value}{options})"


def loss(d: Draft) -> str:
    x = d.tensor("float", range(2, 5))
    reduction = d.keywords(reduction=["'sum'", "'none'"])
    if d.chance(0.45):
        labels = d.indices(x, 1, lambda shape: shape[:1] + shape[2:])
        weight = (
            f", {d.beside(x, lambda shape: shape[1:2], 'positive')}.detach()"
            if d.chance(0.4)
            else ""
        )
        name = d.word("cross_entropy nll_loss")
        smoothing = d.keywords(label_smoothing=0.25) * (name == "cross_entropy")
        ignored = d.keywords(ignore_index=[0, 1])
        return f"F.{name}({x}, {labels}{weight}{reduction}{ignored}{smoothing})"
    options = {
        "smooth_l1_loss": d.keywords(beta=[0.0, 0.5, 2.0]),
        "huber_loss": d.keywords(delta=[0.5, 2.0]),
    }
    name = d.pick([*options, "mse_loss", "l1_loss", "binary_cross_entropy_with_logits", "kl_div"])
    return f"F.{name}({x}, {d.beside(x, style='unit')}{reduction}{options.get(name, '')})"


LAYERS: list[Rule] = [
    activation,
    activation,
    softmax,
    normalisation,
    normalisation,
    product,
    product,
]
LAYERS += [convolution, pool, pool, resampling, attention, loss]
