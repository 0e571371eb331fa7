"""Judges published networks, right and wrong: models.py FOLDER [OPTIONS].

legal       real compilers on many inputs, which should all pass
tolerances  how often numpy's allclose and Polygraphy's default object to a right answer
small       one layer slightly off, beside those two
planted     wrong rewrites, which are proved and reduced
cost        time and memory, beside ONNX Runtime's own
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import miscompiling
import numpy as np
import onnx
from polygraphy.comparator import IterationResult, SimpleCompareFunc
from polygraphy.logger import G_LOGGER
from published import NETWORKS, input_file, model_file, session_of
from running import Run, tgauge

TARGETS = [f"onnxruntime:{level}" for level in ("none", "basic", "extended", "all")] + ["openvino"]
WRONG_COMPILER = f"python:{miscompiling.__file__}"
# What the planted rewrites are made for.
CONTRACT = ("--contract", "onnxruntime")
COARSE_ERRORS = [1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1, 3e-1]


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder = Path(options.folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def case(self, network: str, number: int, batch: int | None = None) -> list[object]:
        inputs = input_file(self.folder, network, number, batch)
        return [model_file(self.folder, network), "--inputs", inputs]

    def run(self, *words: object) -> Run:
        return tgauge(*words, log=self.folder / f"log-{os.getpid()}.jsonl")

    def legal(self) -> None:
        print("right compilers: verdicts, least share decided, median and largest excess")
        for network in self.options.networks:
            for target in self.options.targets:
                lines = [
                    self.run("check", *self.case(network, number), "--target", target).last_line
                    for number in range(self.options.inputs)
                ]
                excesses = [line.get("excess", 0) for line in lines]
                print(
                    f"  {network:<12}{target:<22}{dict(Counter(x['verdict'] for x in lines))}  "
                    f"{min(line['decided'] for line in lines):.0%}  "
                    f"{statistics.median(excesses):.2f}  {max(excesses):.2f}",
                    flush=True,
                )

    def layers(self, network: str) -> list[str]:
        """The weights of some products, evenly along the network."""
        graph = onnx.load(model_file(self.folder, network)).graph
        stored = {tensor.name for tensor in graph.initializer}
        products = ("MatMul", "Gemm", "Conv", "MatMulInteger")
        names = [n.input[1] for n in graph.node if n.op_type in products and n.input[1] in stored]
        count = min(self.options.layers, len(names))
        return [names[(2 * i + 1) * len(names) // (2 * count)] for i in range(count)]

    def objections(self, network: str, number: int, layer: str, error: float) -> list[bool]:
        """Ours, allclose's and Polygraphy's. The latter two compare with unchanged ONNX Runtime."""
        os.environ["TGAUGE_REWRITE"] = f"scaled:{1 + error}:{layer}"
        path = model_file(self.folder, network)
        inputs = dict(np.load(input_file(self.folder, network, number)))
        right, wrong = (
            session_of(path).run(None, inputs),
            miscompiling.run(path.read_bytes(), inputs),
        )
        if NETWORKS[network].is_f32:
            # The answer alone, as from a device, which leaves the estimate without any help.
            np.savez(outputs := self.folder / f"outputs-{os.getpid()}.npz", *wrong)
            target: list[object] = ["recorded", "--outputs", outputs]
        else:
            target = [WRONG_COMPILER]
        line = self.run(
            "check", *self.case(network, number), *CONTRACT, "--target", *target
        ).last_line
        if self.options.verbose:
            print(f"    {layer} {error:g}: {line['verdict']}, excess {line.get('excess', 0):.2g}")
        return [line["verdict"] in ("mismatch", "divergent"), *tolerances_object(wrong, right)]

    def tolerances(self) -> None:
        # Importing the model converter, which OpenVINO does if it can, sends telemetry.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        import openvino

        print("false alarms of allclose and of Polygraphy: OpenVINO in f32 against ONNX Runtime")
        for network in self.options.networks:
            path = model_file(self.folder, network)
            other = openvino.compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
            alarms = np.zeros(2, int)
            for number in range(self.options.inputs):
                inputs = dict(np.load(input_file(self.folder, network, number)))
                answer = list(other(inputs).values())
                alarms += tolerances_object(answer, session_of(path).run(None, inputs))
            counts = "  ".join(f"{count} of {self.options.inputs}" for count in alarms)
            print(f"  {network:<12}{counts}", flush=True)

    def small(self) -> None:
        print("one layer off: caught by us, by allclose(rtol=1e-3, atol=1e-4), by Polygraphy")
        for network in self.options.networks:
            layers = self.layers(network)
            for error in [1e-4] if NETWORKS[network].is_f32 else COARSE_ERRORS:
                trials = [self.objections(network, i, one, error) for i, one in enumerate(layers)]
                caught = np.sum(trials, axis=0)
                counts = "  ".join(f"{count} of {len(layers)}" for count in caught)
                print(f"  {network:<12}{error:<8g}{counts}", flush=True)
                if caught[0] == len(layers):
                    break

    def planted(self) -> None:
        print("wrong rewrites: verdict, CPU time, nodes when reduced, and that on ONNX Runtime")
        proofs = []
        for name in self.options.rewrites:
            os.environ["TGAUGE_REWRITE"] = name
            flags = [*self.case(miscompiling.REWRITES[name][0], 1), "--target", WRONG_COMPILER]
            run = self.run("check", *flags, *CONTRACT, "--report", self.folder / name)
            line = run.last_line
            if line["verdict"] == "mismatch":
                proofs.append(run.cpu_seconds)
            text = f"  {name:<32}{line['verdict']:<11}{run.cpu_seconds:4.0f} s"
            print(
                text, self.reduced(flags, self.folder / name) if "part" in line else "", flush=True
            )
        print(
            f"  {len(proofs)} of {len(self.options.rewrites)} proved, "
            f"in a median of {statistics.median(proofs or [0]):.0f} CPU-seconds"
        )

    def reduced(self, flags: list[object], report: Path) -> str:
        small = report / "small.json"
        nodes = self.run("reduce", *flags, *CONTRACT, "-o", small).last_line["nodes_after"]
        clean = self.run("check", small, "--target", "onnxruntime").last_line["verdict"]
        return f"  {nodes}  {clean}"

    def cost(self) -> None:
        print(
            "cost of a check: times ONNX Runtime's load and run in a warm process and in a new one,"
            " and peak memory of all processes"
        )
        for network in self.options.networks:
            path = model_file(self.folder, network)
            allowed = 4 * path.stat().st_size / 2**20 + 300
            for batch in (1, 10) if network in ("minilm", "resnet50") else (1,):
                words = self.case(network, 0, batch)
                warm = min(load_and_run(path, words[-1]) for _ in range(3))
                new = min(load_and_run_anew(path, words[-1]) for _ in range(3))
                runs = [self.run("check", *words, "--target", "onnxruntime") for _ in range(3)]
                seconds = min(run.seconds for run in runs)
                print(
                    f"  {network:<12}batch {batch:<4}{seconds:6.1f} s"
                    f"{seconds / warm:7.1f}{seconds / new:7.1f} times"
                    f"{max(run.peak_gib for run in runs) * 1024:7.0f} MiB"
                    + (f" of {allowed:.0f}" if batch == 1 else ""),
                    flush=True,
                )


def tolerances_object(answer: list[np.ndarray], other: list[np.ndarray]) -> list[bool]:
    """Whether allclose does, and whether Polygraphy does."""
    pairs = zip(answer, other, strict=True)
    results = (IterationResult({str(i): x for i, x in enumerate(one)}) for one in (answer, other))
    with G_LOGGER.verbosity(G_LOGGER.CRITICAL):
        return [
            not all(np.allclose(a, b, rtol=1e-3, atol=1e-4) for a, b in pairs),
            not all(SimpleCompareFunc()(*results).values()),
        ]


def load_and_run(path: Path, inputs: Any) -> float:
    arrays = dict(np.load(inputs))
    session_of.cache_clear()
    start = time.monotonic()
    session_of(path).run(None, arrays)
    return time.monotonic() - start


def load_and_run_anew(path: Path, inputs: Any) -> float:
    """In a new process, whose start and imports aren't counted."""
    script = "import sys, models; print(models.load_and_run(*sys.argv[1:]))"
    words = [sys.executable, "-c", script, str(path.resolve()), str(inputs.resolve())]
    return float(subprocess.check_output(words, cwd=Path(__file__).parent))


def main() -> None:
    parts = ["legal", "tolerances", "small", "planted", "cost"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder")
    lists = {"parts": parts, "networks": NETWORKS, "targets": TARGETS}
    for name, choices in (lists | {"rewrites": miscompiling.REWRITES}).items():
        parser.add_argument(f"--{name}", type=lambda text: text.split(","), default=list(choices))
    parser.add_argument("--inputs", type=int, default=20, help="for each network and target")
    parser.add_argument("--layers", type=int, default=10, help="to make wrong in each network")
    parser.add_argument("--verbose", action="store_true")
    bench = Bench(parser.parse_args())
    for part in bench.options.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
