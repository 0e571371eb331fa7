"""What a caller asks of the driver, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Exit(IntEnum):
    """The statuses of `tgauge`."""

    CLEAN = 0
    FINDING = 1
    BAD_INPUT = 2
    TOOL_FAILURE = 3
    INCONCLUSIVE = 4


class ClusterError(Exception):
    def __init__(self, message: str, status: Exit = Exit.BAD_INPUT) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Campaign:
    """The fields are the flags of `tgauge-cluster`, with times in seconds."""

    out: Path | str
    flags: Sequence[str]
    seed: int | None = None
    shards: int | None = None
    runs: int | None = None
    time: float | None = None
    slice: float = 120
    retries: int = 3
    min_decided: float = 0.5
    send: Sequence[Path | str] = ()
    tgauge: str = "tgauge"

    def __post_init__(self) -> None:
        if isinstance(self.flags, str):
            raise ClusterError("`flags` takes a list of words, such as ['--target', 'cpu']")
        for name in ("shards", "runs", "time", "slice"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ClusterError(f"--{name}: {value} is not above 0")
        if self.seed is not None and not 0 <= self.seed < 2**64:
            raise ClusterError(f"--seed: {self.seed} is not a whole number from 0 to {2**64 - 1}")
        if self.retries < 0:
            raise ClusterError(f"--retries: {self.retries} is below 0")
        if not 0 <= self.min_decided <= 1:
            raise ClusterError(f"--min-decided: {self.min_decided} is not a share from 0 to 1")
        own = {"--shard", "--until", "--seed", "--runs", "--time", "--out", "--min-decided"}
        for flag in own & {word.partition("=")[0] for word in self.flags}:
            raise ClusterError(f"{flag}: the driver sets this for each shard; drop it")
        if self.send and not all(
            Path(path).is_absolute() for path in self.values_of("--save-cases")
        ):
            remedy = "give a path that starts with /"
            raise ClusterError(f"--save-cases: with --send they would be thrown away; {remedy}")
        for path in map(Path, self.send):
            if path.is_absolute() or ".." in path.parts or not path.exists():
                raise ClusterError(f"--send: {str(path)!r} is no path inside the current folder")

    def values_of(self, flag: str) -> list[str]:
        words = [part for word in self.flags for part in word.split("=", 1)]
        return [value for name, value in pairwise(words) if name == flag]


@dataclass(frozen=True)
class Result:
    status: Exit
    #: The last line of `tgauge merge --json`, with the seed. Nothing if no slice came back.
    summary: Json | None
