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
    "targets": {"ir", "lowering", "backends"},
    "backends": {"ir", "lowering", "simulator", "targets"},
    "check": {"ir", "reference", "lowering", "targets"},
    "corpus": {"ir"},
    "reduce": {"ir", "reference"},
    "reports": {"ir", "reference", "corpus"},
    "tune": {"ir", "lowering", "backends", "targets", "check"},
    "fuzz": {
        "ir",
        "reference",
        "lowering",
        "backends",
        "targets",
        "check",
        "corpus",
        "reduce",
        "simulator",
    },
}
USES["judge"] = set(USES) - {"reports"}
USES["cli"] = set(USES)


def violations(root: Path) -> list[str]:
    return [
        f'{path.relative_to(root)}: includes "{name}", but {folder}/ may use only: '
        + (", ".join(sorted(allowed)) or "itself")
        for folder, allowed in USES.items()
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in {".cpp", ".h"}
        for name in direct_includes(path)
        if name.split("/")[0] not in allowed | {folder} or ".." in name
    ]


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT)) or 0)
