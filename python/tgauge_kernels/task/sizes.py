"""Choosing the sizes at which a task is judged."""

import itertools
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from tgauge_kernels.task.costs import Cost, blank_call
from tgauge_kernels.task.forms import Sizes, Task
from tgauge_kernels.task.numbers import Assumptions

# Smaller numbers are strides, windows and axes, unless they count the batch.
LEAST_SIZE, LEAST_BATCH = 8, 2
TILE = 64
# The largest number shrinks first, after these weights. So sums keep their length the longest.
BATCH_WEIGHT, SUM_WEIGHT, LAST_TILE_WEIGHT = 8, 1 / 128, 1 / 16


def halved(size: int, tiles: Collection[int] = ()) -> int:
    """Keeps the remainder after the largest tile that fits twice, or else what divides it."""
    if tile := max((x for x in (TILE, *tiles) if TILE <= x <= size // 2), default=0):
        return size // tile // 2 * tile + size % tile
    return size // 2 if size % 2 == 0 else size // 2 | 1


class Resizer:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.costs: dict[str, Cost] = {}

    def cost(self, sizes: Sizes) -> Cost:
        key = repr(sizes)
        if key not in self.costs:
            self.costs[key] = blank_call(self.task, sizes).measuring.cost
        return self.costs[key]

    def if_cheaper(self, sizes: Sizes, changes: Sizes) -> Cost | None:
        """None also if the task doesn't run at the new sizes, as when groups don't divide."""
        with suppress(Exception):
            cost = self.cost(sizes | changes)
            return cost if cost.total < self.cost(sizes).total else None
        return None

    def weight(self, sizes: Sizes, changes: Sizes) -> float:
        """Of a number that is to shrink. It is 0 for one that must stay."""
        old, new = max(sizes[name] for name in changes), min(changes.values())
        before = self.cost(sizes)
        is_candidate = new >= LEAST_SIZE or (old == before.batch and new >= LEAST_BATCH)
        after = self.if_cheaper(sizes, changes) if is_candidate else None
        if after is None or (new < LEAST_SIZE and after.batch == before.batch):
            return 0
        if after.batch != before.batch:
            return BATCH_WEIGHT
        if after.sums != before.sums:
            return SUM_WEIGHT
        return LAST_TILE_WEIGHT if new < TILE and before.has_products else 1

    def shrunk(
        self,
        sizes: Sizes,
        budget: float,
        groups: list[list[str]],
        is_fit: Callable[[Cost], bool] = lambda _: True,
        tiles: Collection[int] = (),
    ) -> Sizes:
        """The numbers of a group shrink together."""

        def changes(group: list[str]) -> Sizes:
            return {name: halved(sizes[name], tiles) for name in group}

        def weigh(group: list[str]) -> float:
            weight = self.weight(sizes, changes(group))
            return weight if weight and is_fit(self.cost(sizes | changes(group))) else 0

        weights = {i: weigh(group) for i, group in enumerate(groups)}
        while self.cost(sizes).total > budget and any(weights.values()):
            best = max(weights, key=lambda i: weights[i] * sizes[groups[i][0]])
            # Its weight may have changed since another number shrank.
            if (weight := weigh(groups[best])) == weights[best]:
                sizes = sizes | changes(groups[best])
                weight = weigh(groups[best])
            weights[best] = weight
        return sizes

    def small(self, own: Sizes, budget: float) -> Sizes:
        sizes = own
        # Some numbers can only shrink together: the two sides of a product, or a table's length and
        # the bound of its indices, which a run without data can't check.
        singles = [[name] for name in own if name != "test"]
        for groups in [singles] * (not self.cost(own).has_indices) + [equal_groups(own)]:
            if self.cost(sizes).total > budget:
                sizes = self.shrunk(sizes, budget, groups)
        return sizes

    def odd(self, sizes: Sizes) -> Sizes:
        """Near these, and a multiple of no tile."""
        for name, size in sizes.items():
            if size > LEAST_SIZE and name != "test" and self.if_cheaper(sizes, {name: size - 3}):
                sizes = sizes | {name: size - 3}
        return sizes

    def faithful(self, own: Sizes, budget: float, solution: str) -> Sizes:
        """As near the budget as keeps each equality, and all that the solution may assume."""
        assumptions = Assumptions.of(solution)
        holds = partial(assumptions.hold, self.cost(own))
        tiles = [x for x in assumptions.numbers if x.bit_count() == 1]
        # Nothing depends on a batch that happens to equal another number.
        batches = [x for x in own if self.weight(own, {x: halved(own[x])}) == BATCH_WEIGHT]
        groups = equal_groups({name: size for name, size in own.items() if name not in batches})
        return self.shrunk(own, budget, [*groups, *([name] for name in batches)], holds, tiles)


def equal_groups(sizes: Sizes) -> list[list[str]]:
    names = sorted((name for name in sizes if name != "test"), key=sizes.__getitem__)
    return [list(group) for _, group in itertools.groupby(names, sizes.__getitem__)]
