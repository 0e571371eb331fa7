"""Writes a small case of each workload, with its gradients: write_cases.py FOLDER."""

import sys
from pathlib import Path

import graph_attention
import mesh_convolution
import soft_rasteriser
import window_attention

SMALL = [
    mesh_convolution.workload(),
    window_attention.workload(),
    soft_rasteriser.workload(),
    graph_attention.workload(),
]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for workload in SMALL:
        print(workload.case("selective").save(folder / f"{workload.name.replace('_', '-')}.json"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
