"""Files as bytes, for machines that share no file system."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath


def pack(root: Path, paths: Iterable[Path | str] = (".",)) -> bytes:
    """`paths` are files or folders, relative to `root`."""
    entries = {entry for path in paths for entry in (root / path, *(root / path).rglob("*"))}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for entry in sorted(entries - {root}):
            archive.write(entry, entry.relative_to(root))
    return packed.getvalue()


def findings_in(packed: bytes) -> set[str]:
    """The ids of the findings in a campaign's folder."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        paths = map(PurePosixPath, archive.namelist())
        return {path.parts[1] for path in paths if path.match("findings/*/finding.json")}


def without_findings(packed: bytes, ids: set[str]) -> bytes:
    folders = tuple(f"findings/{name}/" for name in ids)
    rest = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(packed)) as archive, zipfile.ZipFile(rest, "w") as copy:
        for entry in archive.infolist():
            if not entry.filename.startswith(folders):
                copy.writestr(entry, archive.read(entry))
    return rest.getvalue()


def unpack(packed: bytes, root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        for entry in archive.infolist():
            path = Path(archive.extract(entry, root))
            if entry.external_attr >> 16 & 0o100:  # zipfile forgets which files are programs.
                path.chmod(path.stat().st_mode | 0o111)
