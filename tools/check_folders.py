"""Checks that each folder includes only the folders that it may use."""

import sys
from pathlib import Path

from includes import ROOT, direct_includes

# Above all, the reference and the lowering must not meet: a bug that both shared would cancel.
USES: dict[str, set[str]] = {
    "ir": set(),
    "reference": {"ir"},
    "lowering": {"ir"},
    "simulator": set(),
    "targets": {"ir"},
    "backends": {"ir", "lowering", "simulator", "targets"},
    "check": {"ir", "reference", "targets"},
    "corpus": {"ir"},
    "reduce": {"ir", "reference"},
    "reports": {"ir", "reference", "corpus"},
    "tune": {"ir", "targets", "check"},
    "triage": {"ir", "reference", "targets", "check", "corpus", "reduce"},
    "fuzz": {"ir", "reference", "targets", "check", "corpus", "reduce", "triage"},
}
# The built-in compiler needs LLVM and isl, and only its own program and libFuzzer's link it.
BUILTIN = {"lowering", "simulator", "backends"}
USES["judge"] = set(USES) - BUILTIN - {"reports"}
USES["binding"] = USES["check"] | {"check"}
USES["cli"] = set(USES) - BUILTIN - {"binding"} | {"lowering/stage.h"}
USES["fuzz/guided"] = USES["fuzz"] | BUILTIN | {"fuzz"}


def folder_of(path: Path) -> str:
    return max((folder for folder in USES if path.is_relative_to(folder)), key=len)


def violations(root: Path) -> list[str]:
    return [
        f'{path.relative_to(root)}: includes "{name}", but {folder}/ may use only: '
        + (", ".join(sorted(allowed)) or "itself")
        for folder, allowed in USES.items()
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in {".cpp", ".h"} and folder_of(path.relative_to(root)) == folder
        for name in direct_includes(path)
        if ".." in name or not any(Path(name).is_relative_to(one) for one in allowed | {folder})
    ]


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT)) or 0)
