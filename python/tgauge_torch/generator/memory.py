"""Rules for views, for writes through them, and for inputs that share memory."""

import math

from tgauge_torch.generator import operators
from tgauge_torch.generator.draft import Draft, Misfit, Rule, Variable
from tgauge_torch.generator.tensors import values_text

WITH_DIMS = range(1, 6)


def add_twins(d: Draft) -> None:
    """Two inputs of one shape, which each call may take from one storage."""
    dtype, style, seed = d.dtype("float float float integer"), d.style(), d.choose.random()
    pairs = []
    relation = ""
    for call, shape in enumerate(d.first_shapes(d.pick([1, 1, 2, 2, 3]))):
        if not relation or d.chance(0.6):
            relation = d.word("apart apart same view shifted shifted halves interleaved transposed")
        size, pool = math.prod(shape), f"pool{call}"
        whole, shift = f"{pool}[:{size}].view({shape})", d.between(1, max(size - 1, 1))
        pairs.append(
            {
                "apart": [values_text(seed, shape, dtype, style)] * 2,
                "same": [pool, pool],
                "view": [whole, whole],
                "shifted": [whole, f"{pool}[{shift}:{size + shift}].view({shape})"],
                "halves": [whole, f"{pool}[{size}:].view({shape})"],
                "interleaved": [f"{pool}[{start}::2].view({shape})" for start in (0, 1)],
                "transposed": [
                    whole,
                    f"{pool}[:{size}].view({shape[::-1]}).permute({tuple(range(len(shape)))[::-1]})",
                ],
            }[relation][:: d.pick([1, -1])]
        )
        if relation != "apart":
            d.script.shared[pool] = values_text(
                seed, shape if relation == "same" else (2 * size,), dtype, style
            )
            d.scopes[call][pool] = eval(d.script.shared[pool], d.scopes[call])
    try:
        d.variables += [d.parameter("x", texts) for texts in zip(*pairs, strict=True)]
    except RuntimeError:
        raise Misfit from None


def index_of(d: Draft, x: Variable) -> str:
    def along(length: int) -> str:
        if length and d.chance(0.25):
            return d.integer(-length, length - 1)
        start = d.pick(["", "", d.integer(-2, min(length, 3)) if d.chance(0.5) else "1"])
        end = d.pick(["", "", "-1", str(max(length // 2, 1))])
        return f"{start}:{end}{d.pick(['', '', '', ':2', ':3'])}"

    if d.chance(0.3):
        return f"..., {along(x.shape[-1])}"
    return "None, " * d.chance(0.08) + ", ".join(map(along, x.shape[: d.between(1, x.rank)]))


def view_of(d: Draft, x: Variable) -> str:
    if not x.rank:
        return d.pick([f"{x}[None]", f"{x}.view(1, 1)", f"{x}.expand(3)"])
    axis = d.axis(x)
    widening = f".expand(*{x}.shape[:{axis}], 3, *{x}.shape[{axis}:])" * (axis >= 0)

    def parts() -> str:
        return d.pick([f"chunk(2, {axis})", f"split({d.between(1, 3)}, {axis})", f"unbind({axis})"])

    forms = [lambda: f"{x}[{index_of(d, x)}]"] * 6 + [
        lambda: f"{x}.transpose({axis}, {d.axis(x)})",
        lambda: f"{x}.permute({d.choose.sample(range(x.rank), x.rank)})",
        lambda: f"{x}.view({d.pick(['-1', '-1', '-1, 2', f'{x.length(-1)}, -1', f'{x}.shape'])})",
        lambda: f"{x}.unsqueeze({axis}){d.pick(['', widening])}",
        lambda: f"{x}.squeeze({d.pick(['', axis])})",
        lambda: f"{x}.diagonal({d.between(-2, 2)}, {axis}, {d.axis(x)})",
        lambda: f"{x}.narrow({axis}, {d.integer(0, 1)}, {d.between(1, 3)})",
        lambda: f"{x}.unfold({axis}, {d.between(1, 3)}, {d.between(1, 3)})",
        lambda: f"{x}.{parts()}[{d.pick([0, 1, -1])}]",
        lambda: f"{x}.{d.word('detach() mT data')}",
    ]
    if d.has_known_layout(x):
        strides = (d.between(0, 3), d.between(1, 2))
        forms += [
            lambda: f"{x}.{d.word('flatten() contiguous() reshape(-1) reshape(-1,1)')}",
            lambda: f"{x}.as_strided((2, {d.between(1, 3)}), {strides})",
        ]
    return d.pick(forms)()


def view(d: Draft) -> str:
    return view_of(d, d.tensor())


def target(d: Draft, ranks: range = range(6)) -> Variable:
    return d.tensor("float float float float integer integer bool", ranks)


def in_place(d: Draft) -> str:
    x = target(d)
    place = view_of(d, x) if d.chance(0.35) else str(x)
    other = (
        d.number(x.kind) if place != str(x) or d.chance(0.4) else d.partner(x, mixes_dtypes=True)
    )
    call = d.pick(
        [
            *[f"{d.word('add_ add_ sub_ mul_ mul_ div_ copy_ fill_ clamp_min_')}({other})"] * 5,
            f"{d.word('zero_ neg_ abs_ relu_ sigmoid_ sin_ floor_ tril_ logical_not_ square_')}()",
            f"add_({other}, alpha=2)",
            f"cumsum_({d.pick([0, -1])})",
        ]
    )
    return f"{place}.{call}" + "\n" * d.chance(0.7)


def assignment(d: Draft) -> str:
    x = target(d, WITH_DIMS)
    index = index_of(d, x)
    source = d.one_of(
        lambda: d.number(x.kind),
        lambda: f"{d.beside(x)}[{index}]",
        lambda: f"{d.partner(x)}[{index}]",
        lambda: f"{x}[{index}].flip(-1)",
        lambda: f"{x}[{index_of(d, x)}].clone()",
        lambda: f"{x}.sum()",
    )
    return f"{x}[{index}] {d.word('= = = += *= -=')} {source}\n"


def shifting(d: Draft) -> str:
    """A compiler that fuses the copy away then reads what it has just written."""
    x = target(d, WITH_DIMS)
    axis, count = d.axis(x) % x.rank, d.between(1, 2)
    first, second = d.choose.sample([f"{':, ' * axis}{count}:", f"{':, ' * axis}:-{count}"], 2)
    fresh = d.pick([".clone()", " * 2", " + 0"])
    moved = d.pick(
        [f"flip({axis})", f"roll(1, {axis})", f"transpose(0, -1){fresh}", f"cumsum({axis})"]
    )
    return d.pick(
        [
            f"{x}[{first}] {d.word('= +=')} {x}[{second}]{fresh}\n",
            f"{x}.{d.word('copy_ add_')}({x}.{moved})\n",
        ]
    )


def by_indices(d: Draft) -> str:
    x = target(d, WITH_DIMS)
    if d.chance(0.3):
        index = d.one_of(
            lambda: operators.condition(d, x),
            lambda: f"..., {d.indices(x, -1, lambda _: (3,), True)}",
        )
        return f"{x}[{index}] = {d.number(x.kind)}\n"
    return operators.scattering(d, x, "_") + "\n" * d.chance(0.6)


def with_out(d: Draft) -> str:
    x = d.tensor("float float integer", WITH_DIMS)
    out = d.partner(x) if d.chance(0.6) else d.beside(x)
    if any(a.shape != b.shape for a, b in zip(x.tensors, out.tensors, strict=True)):
        out = d.beside(x)
    call = d.one_of(
        lambda: f"{d.word('add mul sub maximum')}({x}, {d.partner(x)}",
        lambda: f"{d.word('neg abs sin exp')}({x}",
        lambda: f"cumsum({x}, {d.axis(x)}",
        lambda: f"where({x} > 0, {x}, {d.partner(x)}",
        lambda: f"cat([{x}[1:], {x}[:1]]",
    )
    return f"torch.{call}, out={out})" + "\n" * d.chance(0.5)


def write_back(d: Draft) -> str:
    """A result that also goes into a tensor must stay apart from it."""
    x = target(d, WITH_DIMS)
    result = d.one_of(
        lambda: operators.scattering(d, x),
        lambda: f"{x}.slice_scatter({x}[1:2] * 2, 0, 0, 1)",
        lambda: f"{x} {d.word('+ * -')} {d.number(x.kind)}",
        lambda: f"{x}.clone()",
        lambda: f"{d.partner(x)}.expand_as({x}).clone()",
    )
    return f"{{v}} = {result}\n{x}.{d.word('copy_ copy_ add_')}({{v}})"


def snapshot(d: Draft) -> str:
    """A copy that a compiler may take for its source, until one of the two is written."""
    x = target(d, WITH_DIMS)
    source = view_of(d, x) if d.chance(0.6) else str(x)
    copy = d.pick(
        [
            *["{}.clone()"] * 4,
            *("{} * 1", "{} + 0", "{}.neg().neg()", "torch.cat([{}])", "F.pad({}, (0, 0))"),
            *("{0}.to({0}.dtype, copy=True)", "{}.flip(0).flip(0)", "{}.roll(0, 0)"),
        ]
    ).format(source)
    written = d.pick([str(x), str(x), "{v}"])
    return (
        f"{{v}} = {copy}\n{written}.{d.word('add_(1) mul_(2) zero_()')}"
        + "\n{v} = {v} * 3" * d.chance(0.5)
    )


def on_buffer(d: Draft) -> str:
    x = d.tensor("float float integer")
    is_whole = d.chance(0.5) and len({y.shape for y in x.tensors}) == 1
    buffer = d.beside(x, lambda shape: shape if is_whole else (), is_buffer=True)
    d.variables.append(buffer.name)
    news = f"{x}.detach()" + ".sum()" * (not is_whole)
    update = d.pick(
        [
            f"{buffer}.add_({news})",
            f"{buffer}.mul_(2).sub_({news})",
            f"{buffer}.copy_({news})",
            f"{buffer} = {buffer} + {news}",
            f"{buffer} += 1",
        ]
    )
    return "\n".join(d.choose.sample([update, f"{{v}} = {x} * {buffer}"], 2))


def on_layout(d: Draft) -> str:
    """The tensor itself gets another shape."""
    x = target(d, WITH_DIMS)
    change = d.pick(
        [f"unsqueeze_({d.axis(x)})", f"transpose_({d.axis(x)}, {d.axis(x)})", "squeeze_()"]
    )
    return f"{x}.{change}\n" if d.chance(0.3) else f"{x}.clone().{change}"


VIEWS: list[Rule] = [view]
WRITES: list[Rule] = [*[in_place] * 5, *[assignment] * 3, *[by_indices] * 2]
WRITES += [
    shifting,
    snapshot,
    snapshot,
    with_out,
    with_out,
    write_back,
    on_buffer,
    on_buffer,
    on_layout,
]
