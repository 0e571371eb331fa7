"""Drawing PyTorch programs. Each statement runs as it is written, so the program is legal."""

from typing import NamedTuple

from tgauge_torch.generator import control, layers, memory, operators
from tgauge_torch.generator.draft import Draft, Misfit, Rule
from tgauge_torch.program import Program

FAMILIES: dict[str, list[Rule]] = {
    "arithmetic": operators.ARITHMETIC,
    "reductions": operators.REDUCTIONS,
    "movement": operators.MOVEMENT,
    "indexing": operators.INDEXING,
    "layers": layers.LAYERS,
    "views": memory.VIEWS,
    "writes": memory.WRITES,
    "python": control.CONSTRUCTS,
}
# A program has one theme, which weighs the families in their order. Bugs in capture and in writes
# need several statements of their own kind.
THEMES: dict[str, tuple[int, list[float]]] = {
    "ops": (30, [5, 4, 3, 3, 4, 1, 0, 0]),
    "numbers": (14, [10, 2, 1, 0, 0, 0, 1, 0]),
    "memory": (26, [3, 1, 2, 1, 0.3, 6, 8, 0.5]),
    "python": (12, [3, 1, 1, 0.5, 0.2, 2, 2, 7]),
    "mixed": (18, [4, 2, 2, 2, 2, 3, 3, 1]),
}
TRIES_PER_STATEMENT = 12


class Draw(NamedTuple):
    """As `ProgramDraw` in targets/torch/programs.h."""

    seed: int
    number: int
    attempt: int = 0
    statements: int = 0
    mode: str = ""


def generate(draw: Draw) -> Program:
    draft = Draft(f"{draw.seed}/{draw.number}/{draw.attempt}", draw.mode)
    theme = draft.weighted({name: share for name, (share, _) in THEMES.items()})
    weights = dict(zip(FAMILIES, THEMES[theme][1], strict=True))
    if draft.chance(0.45 if theme == "memory" else 0.08):
        memory.add_twins(draft)
    count = draw.statements or draft.weighted({1: 10, 2: 22, 3: 26, 4: 20, 5: 12, 6: 6, 8: 4})
    # An op costs a compiler less than a write or a piece of Python does.
    count += 2 * (theme in ("ops", "numbers") and not draw.statements)
    for _ in range(count):
        family = FAMILIES[draft.weighted(weights)]
        for _ in range(TRIES_PER_STATEMENT):
            try:
                draft.add(draft.pick(family))
                break
            except Misfit:
                continue
    return draft.finish().program()
