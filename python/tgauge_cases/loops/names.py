"""Names that the loop language accepts, as near as can be to those that are asked for."""

import re
from collections.abc import Collection
from itertools import count

from ..dtype_table import WIDE_NAMES

RESERVED = {
    *("in", "out", "var", "for", "range", "limit", "if", "else", "pass"),
    *("and", "or", "not", "true", "false", "inf", "nan", "select", "min", "max", "abs"),
    *("sqrt", "exp", "log", "sin", "cos", "atan", "tanh", "erf", "floor"),
    *WIDE_NAMES,
    *WIDE_NAMES.values(),
}


class Names:
    def __init__(self) -> None:
        self._tensors: set[str] = set()
        self._counters: set[str] = set()

    def for_tensor(self, wish: str | None) -> str:
        name = _free(wish or "t", self._tensors, self._counters)
        self._tensors.add(name)
        return name

    def for_counter(self, wish: str | None = None, enclosing: Collection[str] = ()) -> str:
        """Loops that aren't nested share a name only if they ask for it."""
        name = _free(wish or "i", self._tensors, enclosing if wish else self._counters)
        self._counters.add(name)
        return name


def _free(wish: str, *taken: Collection[str]) -> str:
    stem = re.sub(r"\W|^(?=\d)", "_", wish, flags=re.ASCII)
    names = (f"{stem}_{number}" if number else stem for number in count())
    return next(
        name
        for name in names
        if name.lower() not in RESERVED and not any(name in some for some in taken)
    )
