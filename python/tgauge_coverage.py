"""Which steps between lines of a compiler's Python code a call takes."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

Tracer = Callable[[FrameType, str, Any], Any]


class Coverage:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = [folder.resolve() for folder in folders]
        self.name_of = cache(self.short_name)

    def short_name(self, filename: str) -> str:
        """Empty for a file that isn't followed, as in an environment inside one of the folders."""
        path = Path(filename).resolve()
        for folder in self.folders:
            if path.is_relative_to(folder) and path.is_file():
                name = path.relative_to(folder)
                return "" if "site-packages" in name.parts else f"{folder.name}/{name}"
        return ""

    @contextmanager
    def following(self, features: list[str]) -> Iterator[None]:
        steps: set[tuple[str, int, int]] = set()

        def on_call(frame: FrameType, event: str, argument: Any) -> Tracer | None:
            if not (name := self.name_of(frame.f_code.co_filename)):
                return None
            last = 0

            def on_line(frame: FrameType, event: str, argument: Any) -> Tracer:
                nonlocal last
                steps.add((name, last, last := frame.f_lineno))
                return on_line

            return on_line

        sys.settrace(on_call if self.folders else None)
        try:
            yield
        finally:
            sys.settrace(None)
            features += [f"{name}:{start}-{end}" for name, start, end in steps]
