"""Checks our meaning of each ATen op against eager, on the samples of PyTorch's OpInfo records.

usage: aten.py FOLDER [SAMPLES [DTYPE...]]    SAMPLES is the most for one record and dtype.
"""

import json
import random
import shutil
import subprocess
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from running import PROGRAM

PYTHON = Path(__file__).resolve().parents[1] / "python"
sys.path += [str(PYTHON), str(PYTHON / "adapters")]

import torch  # noqa: E402
from tgauge_torch.flattening import flattened  # noqa: E402
from tgauge_torch.graph import Undefined, Unsupported  # noqa: E402
from tgauge_torch.meanings import MEANINGS  # noqa: E402
from tgauge_torch.program import BadProgram, Program  # noqa: E402
from tgauge_torch.reading import read  # noqa: E402
from torch.testing._internal.common_methods_invocations import op_db  # noqa: E402

DTYPES = ("float32", "float64", "bfloat16", "int64", "uint8", "bool")


def programs_of(record: Any, dtype: Any, most: int) -> Iterator[Program]:
    """Every other sample of floats has its gradients checked too."""
    for differentiates in (False, True)[
        : 1 + (dtype.is_floating_point and record.supports_autograd)
    ]:
        samples = list(record.sample_inputs("cpu", dtype, requires_grad=differentiates))
        for sample in random.sample(samples, min(most, len(samples))):
            try:
                yield flattened(
                    lambda x=sample: record.op(x.input, *x.args, **x.kwargs), [], True
                ).program()
            except Exception:
                continue  # It has an argument that can't be written as Python, such as a function.


def write_cases(folder: Path, most: int, dtypes: Sequence[str]) -> dict[Path, list[str]]:
    """Gives each file with its ATen ops. Samples that need an op which we lack are left out."""
    cases: dict[Path, list[str]] = {}
    for record in op_db:
        for dtype in (getattr(torch, name) for name in dtypes):
            if dtype not in record.supported_dtypes("cpu"):
                continue
            for program in programs_of(record, dtype, most):
                try:
                    ops = read(program).aten_ops
                except Unsupported as error:
                    if "no meaning for this op" in str(error):
                        break
                    continue
                except (BadProgram, Undefined):
                    continue
                path = folder / f"{record.name}.{dtype}.{len(cases)}.py".replace("torch.", "")
                path.write_text(program.source)
                if program.values:
                    path.with_suffix(".pt").write_bytes(program.values)
                cases[path] = ops
    return cases


def main(name: str, most: str = "4", *dtypes: str) -> None:
    warnings.simplefilter("ignore")
    random.seed(0)
    folder = Path(name).resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    cases = write_cases(folder, int(most), dtypes or DTYPES)
    command = [
        str(PROGRAM),
        "check",
        *(path.name for path in cases),
        "--target",
        "torch:eager",
        "--json",
    ]
    lines = [
        json.loads(x)
        for x in subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout.splitlines()
    ]
    passed = [line["case"] for line in lines if line["verdict"] == "pass"]
    covered = {op for case in passed for op in cases[folder / case]} & set(MEANINGS)
    for line in lines:
        if line["verdict"] not in ("pass", "undecided"):
            print(f"{line['verdict']}: {line['case']}: {line['message'].splitlines()[0]}")
    print(
        f"{len(lines)} samples of {len(cases)}:", dict(Counter(line["verdict"] for line in lines))
    )
    print(f"{len({case.rsplit('.', 3)[0] for case in passed})} records have a sample that passes")
    print(
        f"{len(covered)} of {len(MEANINGS)} ATen ops are in those; not:",
        *sorted(set(MEANINGS) - covered),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
