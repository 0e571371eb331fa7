"""Files as bytes, for machines that share no file system."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path


def pack(root: Path, paths: Iterable[Path | str] = (".",)) -> bytes:
    """`paths` are files or folders, relative to `root`."""
    entries = {entry for path in paths for entry in (root / path, *(root / path).rglob("*"))}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for entry in sorted(entries - {root}):
            archive.write(entry, entry.relative_to(root))
    return packed.getvalue()


def unpack(packed: bytes, root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        for entry in archive.infolist():
            path = Path(archive.extract(entry, root))
            if entry.external_attr >> 16 & 0o100:  # zipfile forgets which files are programs.
                path.chmod(path.stat().st_mode | 0o111)
