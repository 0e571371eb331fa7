"""The reducer's steps for PyTorch programs. reduce/programs.cpp tries what they propose."""

import ast
import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial

from tgauge_torch.flattening import call_flattened, with_own_forward
from tgauge_torch.program import Program
from tgauge_torch.reading import Reading, read
from tgauge_torch.script import Script
from tgauge_torch.shrinking import expressions, inputs, statements
from tgauge_torch.shrinking.editing import Variant, tidied

# Those that remove the most come first.
STEPS: list[Callable[[Script], Iterator[Variant]]] = [
    statements.drop_calls,
    statements.drop_results,
    statements.cut,
    statements.drop_statements,
    statements.unwrap_blocks,
    statements.drop_unused_arguments,
    statements.inline_scalars,
    expressions.in_forward,
    inputs.plain_tensors,
    expressions.in_arguments,
    inputs.smaller_sizes,
    inputs.plain_values,
    expressions.smaller_numbers,
]
# Each step has its own range of positions, so a success doesn't shift those of the later ones.
POSITIONS_PER_STEP = 1_000_000
FIRST_POLISH = STEPS.index(inputs.smaller_sizes) * POSITIONS_PER_STEP


def awkwardness(number: object) -> float:
    if isinstance(number, bool) or not isinstance(number, int | float):
        return 0
    return math.log2(1 + abs(number)) + (0 if number == int(number) else 4 + len(repr(number)))


def size_of(reading: Reading) -> tuple[float, ...]:
    """A variant must be smaller by this, so every reduction ends."""
    program = reading.program
    script = Script.of(program)
    if script is None:
        return (1,)
    nodes = list(ast.walk(ast.parse(program.source)))
    return (
        0,
        len(script.calls),
        reading.op_count,
        len(reading.outputs),
        sum(1 for _ in ast.walk(ast.parse("\n".join(script.body)))),
        len(script.parameters) + len(script.buffers) + len(script.shared),
        len(reading.traits),
        reading.elements,
        len(script.values),
        program.source.count("rand"),
        len(nodes),
        sum(awkwardness(node.value) for node in nodes if isinstance(node, ast.Constant)),
    )


def plain_forms(program: Program, calls: int) -> Iterator[Variant]:
    """A user's file in our form: with other values if that fails too, and else with its own."""
    for is_exact in (False, True):
        yield partial(with_own_forward, program, is_exact)
        yield from (partial(call_flattened, program, is_exact, call) for call in range(calls))


def first_smaller(program: Program, start: int, device: str) -> tuple[Reading, int] | None:
    """The first variant from this position on that is legal and smaller, and its position."""
    reading, script = read(program, device), Script.of(program)
    size = size_of(reading)
    steps = [partial(step, script) for step in STEPS] if script else []
    for number, step in enumerate(steps or [partial(plain_forms, program, len(reading.facts))]):
        first = number * POSITIONS_PER_STEP
        if first + POSITIONS_PER_STEP <= start:
            continue
        for position, variant in itertools.islice(
            enumerate(step(), first), max(start - first, 0), None
        ):
            try:
                smaller = tidied(variant()).program()
                if smaller.source == program.source:
                    continue
                candidate = read(smaller, device)
            except Exception:
                continue  # Most changes make a program that PyTorch refuses.
            if size_of(candidate) < size:
                return candidate, position
    return None
