"""Rules for the Python around the ops: branches, loops, containers, scalars and graph breaks."""

from tgauge_torch.generator.draft import Draft, Rule, Variable

NUMBERS = "float float integer"
WITH_DIMS = range(1, 6)


def small_op(d: Draft, x: Variable | str) -> str:
    return d.pick(
        [f"{x} + {d.between(1, 9)}", f"{x} * {d.between(2, 5)}", f"-{x}", f"{x}.abs()", f"1 - {x}"]
    )


def whole_number(d: Draft, x: Variable, depth: int = 2) -> str:
    """Python's arithmetic on sizes and arguments, which Dynamo does symbolically."""
    if depth == 0 or d.chance(0.25):
        fraction = d.pick([0.5, 1.5, 2.5, -0.5, -1.5, 3.7, 2.0])
        roundings = "int round math.floor math.ceil"
        return d.one_of(
            lambda: f"{x}.shape[{d.axis(x)}]",
            lambda: f"{x}.{d.word('numel() dim() size(0)')}",
            lambda: d.integer(-7, 9),
            lambda: d.integer(-7, 9),
            lambda: f"{d.word(roundings)}({d.scalar(lambda: fraction + d.between(0, 3))})",
        )
    a, divisor = whole_number(d, x, depth - 1), d.pick([2, 3, 4, -2, -3])
    return d.one_of(
        lambda: f"({a} {d.word('+ - *')} {whole_number(d, x, depth - 1)})",
        lambda: f"({a} {d.word('// %')} {divisor})",
        lambda: f"{d.word('min max')}({a}, {whole_number(d, x, depth - 1)})",
        lambda: f"{d.word('int round math.ceil')}({a} {d.word('/ *')} {d.pick([2, 1.5, -4])})",
        lambda: f"{d.pick(['abs', '-', '~'])}({a})",
        lambda: f"({a} {d.word('& | >> << **')} 2)",
    )


def computed_scalar(d: Draft) -> str:
    x = d.tensor(NUMBERS, WITH_DIMS)
    n = whole_number(d, x)
    return d.one_of(
        lambda: f"{x} {d.word('+ * - >')} {n}",
        lambda: f"{x} * ({n} / {d.pick([2, 3, -4])})",
        lambda: f"{x}[{d.pick([f'{n}:', f':{n}', f'{n} % len({x})'])}] * 2",
        lambda: f"{x}.{d.word('cumsum sum flip amax')}({n} % {x}.dim())",
        lambda: f"{x}.roll({n}, -1)",
        lambda: f"torch.arange({n} % 7, device={x}.device) + {x}.sum()",
        lambda: f"torch.full_like({x}, {n})",
    )


def reused_scalar(d: Draft) -> str:
    """One argument is both an operand and a choice, so it is symbolic in one place only."""
    x = d.tensor(NUMBERS, WITH_DIMS)
    first = d.pick([0.5, 1, 2.0])
    n = d.parameter("n", [repr(first + d.between(0, 3)) for _ in d.scopes])
    scaled = f"({x} {d.word('* + -')} {n})"
    return d.pick(
        [
            f"{scaled}.{d.word('cumsum flip sum')}(int({n}) % {x}.dim())",
            f"{scaled}[{d.word('int round')}({n}):]",
            f"{scaled} if {n} > 2 else {scaled}.neg()",
            f"{scaled}.clamp({d.word('min max')}={n})",
            f"F.{d.word('leaky_relu elu softshrink')}({scaled}, {n})",
        ]
    )


def test_of(d: Draft, x: Variable) -> str:
    tests = [
        lambda: f"{whole_number(d, x)} {d.word('> == <= !=')} {d.between(0, 5)}",
        lambda: f"{x}.shape[{d.axis(x)}] {d.pick(['% 2', '> 4', '== 1', f'== {x}.shape[0]'])}",
        lambda: f"{x}.dtype == {x.tensors[0].dtype}",
        lambda: f"{d.number()} > 1",
        lambda: d.number("bool"),
        lambda: f"{x} is {d.partner(x)}",
        lambda: f"({x} > 0).sum() % 2",
    ]
    if d.has_known_layout(x):
        facts = ["is_contiguous()", "stride(-1) == 1", "storage_offset()", "requires_grad"]
        tests.append(lambda: f"{x}.{d.pick(facts)}")
    return d.one_of(*tests)


def branch(d: Draft) -> str:
    x = d.tensor(NUMBERS, WITH_DIMS)
    if d.chance(0.25):
        return f"if {test_of(d, x)}:\n    {x}.{d.word('add_ mul_')}(2)\n{{v}} = {small_op(d, x)}"
    return f"if {test_of(d, x)}:\n    {{v}} = {small_op(d, x)}\nelse:\n    {{v}} = {x} - 3"


def loop(d: Draft) -> str:
    x = d.tensor(NUMBERS, WITH_DIMS)
    rows = f"min(len({x}), 3)"
    count = d.pick([d.integer(0, 3), rows])
    return d.pick(
        [
            f"{{v}} = {x}\nfor i in range({count}):\n    {{v}} = {{v}} * 2 + i",
            f"{{v}} = {x}.clone()\nfor i in range(1, {rows}):\n    {{v}}[i] += {{v}}[i - 1]",
            f"for i, row in enumerate({x}[:3]):\n    row.{d.word('add_ mul_')}(i)\n",
            f"{{v}} = {x}\nfor i in range(3):\n    if i == {d.integer(0, 3)}:\n"
            f"        {d.word('break continue')}\n    {{v}} = {{v}} + i + 1",
            f"{{v}}, i = {x}, {count}\nwhile i > 0:\n    {{v}}, i = {{v}} - i, i - 1",
            f"torch.stack([{x}[i] * i for i in range({rows})])",
        ]
    )


def container(d: Draft) -> str:
    x = d.tensor(NUMBERS)
    y, z = d.partner(x), small_op(d, x)
    which = d.integer(-2, 1)
    change = d.pick([f"append({z})", f"insert(0, {z})", "reverse()", f"extend([{z}])"])
    return d.pick(
        [
            f"items = [{x}, {y}]\nitems.{change}\n{{v}} = items[{which}] - items.pop()",
            f"table = dict(a={x}, b={y})\ntable[{d.word('a c')!r}] = {z}\n"
            "{v} = sum(item * i for i, item in enumerate(table.values(), 1))",
            f"pair = [{x}, {z}]\nsame = pair\nsame[{which}] {d.word('= +=')} {y} * 2\n"
            "{v} = pair[0] - pair[1]",
            f"first, *rest = {x}, {y}, {z}\n{{v}} = first - rest[{which}]",
            f"steps = [lambda t, k=k: t * k + 1 for k in (2, 3)]\n{{v}} = steps[{which}]({x})",
            f"sum(a * b for a, b in zip([{x}, {y}, {z}], sorted([3, {d.integer(0, 5)}])))",
        ]
    )


def graph_break(d: Draft) -> str:
    x = d.tensor(NUMBERS, WITH_DIMS)
    pause = "torch._dynamo.graph_break()"
    return d.pick(
        [
            f"{pause}\n",
            f"{{v}} = {x}[{d.word('0 1: ::2')}]\n{pause}\n{{v}}.{d.word('add_ mul_')}(2)",
            f"{{v}} = {small_op(d, x)}\n{pause}\n{{v}} = {{v}} + {x}",
            f"{x} + ({x} > 0).sum().item()",
            f"with torch.no_grad():\n    {{v}} = {small_op(d, x)}\n    {pause}\n"
            f"{{v}} = {{v}} * {x}",
        ]
    )


def without_gradient(d: Draft) -> str:
    x = d.tensor("float")
    return f"with torch.no_grad():\n    {{v}} = {small_op(d, x)}\n{{v}} = {{v}} * {x}"


CONSTRUCTS: list[Rule] = [computed_scalar, computed_scalar, reused_scalar, branch, branch, loop]
CONSTRUCTS += [container, graph_break, without_gradient]
