"""Writes a case under the rules of `tgauge`: whole or not at all, and over no one else's file."""

import itertools
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from .case_file import TensorWriter
from .errors import require

MOST_CASE_BYTES = 32 << 20
STANDARD_START = re.compile(rb'\{\n  "format": 1,\n  "inputs": \[(\],\n|\n    \{"name": )')


def save_case(file: Path, text_with: Callable[[TensorWriter], str]) -> None:
    is_descriptor = file.is_symlink() and str(file).startswith(("/dev/", "/proc/"))
    if is_descriptor or (file.exists() and not file.is_file()):
        file.write_text(text_with(TensorWriter()))
        return
    earlier = file.read_bytes() if file.exists() else b""
    require(
        not earlier or _is_standard(earlier),
        f"this would overwrite {str(file)!r}, which isn't a case file as Tensorgauge wrote it; "
        "choose another path, or move that file away",
    )
    require(
        not earlier or not any(map(_is_part_of_finding, (file, file.resolve()))),
        f"this would overwrite {str(file)!r}, which a finding needs; choose another path",
    )
    own = [data for data in _data_files_of(file) if _serves_only(data, file)]
    data_file = next(
        data for data in _names_for_data(file) if data in own or not os.path.lexists(data)
    )
    tensors = TensorWriter(data_file.name)
    text = text_with(tensors)
    contents = {data_file: bytes(tensors.overflow)} if tensors.overflow else {}
    _write_all(contents | {file.resolve(): text.encode()})
    for data in set(own) - set(contents):
        data.unlink()


def _is_standard(text: bytes) -> bool:
    try:
        json.loads(text)
    except ValueError:  # It has a comment.
        return False
    return STANDARD_START.match(text) is not None


def _is_part_of_finding(file: Path) -> bool:
    return file.name in ("case.json", "original.json") and file.with_name("finding.json").exists()


def _names_for_data(file: Path) -> Iterator[Path]:
    yield file.with_name(f"{file.name}.data")
    yield from (file.with_name(f"{file.name}.{number}.data") for number in itertools.count(2))


def _data_files_of(file: Path) -> set[Path]:
    """The text is searched, since a case may have comments, which `json` refuses."""
    try:
        if not file.is_file() or file.stat().st_size > MOST_CASE_BYTES:
            return set()
        names = re.findall(rb'"file"\s*:\s*("(?:[^"\\]|\\.)*")', file.read_bytes())
        return {file.parent / json.loads(name) for name in names}
    except (OSError, ValueError):
        return set()


def _serves_only(data: Path, file: Path) -> bool:
    if not (data.is_file() and re.fullmatch(rf"{re.escape(file.name)}(\.\d+)?\.data", data.name)):
        return False
    if data.is_symlink():  # It may lead to the data of a case anywhere.
        return False
    folder = file.parent.resolve()
    above = (case for parent in folder.parents for case in parent.glob("*.json"))
    return not any(
        named.resolve() == data.resolve()
        for case in (*folder.iterdir(), *above)
        if case.resolve() != file.resolve()
        for named in _data_files_of(case)
    )


def _write_all(contents: dict[Path, bytes]) -> None:
    spares = {path: path.with_name(f".tgauge-{uuid.uuid4().hex}.partial") for path in contents}
    try:
        for path, spare in spares.items():
            spare.write_bytes(contents[path])
            if path.exists():
                shutil.copymode(path, spare)
        for path, spare in spares.items():
            spare.replace(path)
    finally:
        for spare in spares.values():
            spare.unlink(missing_ok=True)
