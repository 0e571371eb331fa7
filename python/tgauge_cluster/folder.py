"""The driver's --out: a merged campaign, with each shard's latest folder packed under shards/."""

import fcntl
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .archive import unpack
from .campaign import ClusterError, Exit, Json


@dataclass(frozen=True)
class Split:
    """How a seed's cases are divided."""

    seed: int
    shards: int


class OutFolder:
    def __init__(self, path: Path, tgauge: str) -> None:
        self.path = path
        self.tgauge = tgauge
        self.shards = path / "shards"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.shards.mkdir(parents=True, exist_ok=True)
        with (self.shards / ".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                remedy = "wait for it, or choose another --out"
                raise ClusterError(f"another driver is using {self.path}; {remedy}") from None
            yield

    def latest_split(self, seed: int | None) -> Split | None:
        """Of this seed, or of any."""
        for folder in sorted(self.shards.iterdir(), key=os.path.getmtime, reverse=True):
            match = re.fullmatch(r"seed-(\d+)-in-(\d+)", folder.name)
            if match and seed in (None, int(match[1])):
                return Split(int(match[1]), int(match[2]))
        return None

    def archive_of(self, split: Split, shard: int) -> Path:
        return self.shards / f"seed-{split.seed}-in-{split.shards}" / f"{shard}.zip"

    def load(self, split: Split, shard: int) -> bytes | None:
        path = self.archive_of(split, shard)
        return path.read_bytes() if path.exists() else None

    def save(self, split: Split, shard: int, packed: bytes) -> None:
        path = self.archive_of(split, shard)
        path.parent.mkdir(exist_ok=True)
        with path.with_suffix(".part").open("wb") as part:
            part.write(packed)
            part.flush()
            os.fsync(part.fileno())
        path.with_suffix(".part").replace(path)

    def merge(self, packed_folders: Sequence[bytes]) -> Json:
        """Gives the summary of all that is here now."""
        with tempfile.TemporaryDirectory(prefix="tgauge-cluster-") as scratch:
            folders = [Path(scratch, str(number)) for number in range(len(packed_folders))]
            for packed, folder in zip(packed_folders, folders, strict=True):
                unpack(packed, folder)
            merged = subprocess.run(
                [self.tgauge, "merge", *folders, f"--out={self.path}", "--json"],
                capture_output=True,
                text=True,
                errors="replace",
                start_new_session=True,  # Ctrl-C lets a merge finish.
            )
        if merged.returncode != Exit.CLEAN:
            status = Exit.BAD_INPUT if merged.returncode == Exit.BAD_INPUT else Exit.TOOL_FAILURE
            raise ClusterError(f"can't merge into {self.path}: {merged.stderr.strip()}", status)
        summary: Json = json.loads(merged.stdout.splitlines()[-1])
        return summary
