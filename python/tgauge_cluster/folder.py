"""The driver's --out: a merged campaign, with each shard's latest folder packed under shards/."""

import fcntl
import json
import os
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .archive import findings_in, unpack, without_findings
from .campaign import ClusterError, Exit, Json


@dataclass(frozen=True)
class Split:
    """How a seed's cases are divided."""

    seed: int
    shards: int


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    spare = path.with_suffix(".part")
    try:
        with spare.open("wb") as part:
            part.write(content)
            part.flush()
            os.fsync(part.fileno())
        spare.replace(path)
    finally:
        spare.unlink(missing_ok=True)


def id_in(record: Path) -> str | None:
    try:
        return str(json.loads(record.read_bytes())["id"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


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
        """The shard's folder, less the findings that the user has deleted from this one."""
        path = self.archive_of(split, shard)
        return self.save(split, shard, path.read_bytes()) if path.exists() else None

    def save(self, split: Split, shard: int, packed: bytes) -> bytes:
        """Gives what it saved. A deleted finding stays in it only if the shard found it anew."""
        path = self.archive_of(split, shard)
        earlier = path.read_bytes() if path.exists() else None
        if earlier is not None and (deleted := self.deleted(findings_in(earlier))):
            packed = without_findings(packed, deleted)
        if packed != earlier:
            write_whole(path, packed)
        return packed

    def deleted(self, ids: set[str]) -> set[str]:
        """Those of a shard's findings that were merged, and whose folders are gone."""
        database = self.path / "campaign.db"
        missing = {name for name in ids if not (self.path / "findings" / name).exists()}
        if not missing or not database.exists():
            return set()
        try:
            with closing(sqlite3.connect(database.absolute(), timeout=60)) as sql:
                merged = {name for (name,) in sql.execute("SELECT finding FROM sightings")}
                aliases = dict(sql.execute("SELECT alias, finding FROM aliases"))
        except sqlite3.Error:  # The merge says what is wrong with it.
            return set()
        # A finding's folder may have been renamed.
        gone = merged - set(map(id_in, self.path.rglob("finding.json")))
        return {name for name in missing if aliases.get(name, name) in gone}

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
