"""IREE's LLVM back end for this CPU, through its ONNX importer. The option is a level, O0 to O3."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from typing import Any

import numpy as np
from peers.support import Inputs, Run, chosen, declining, importing, isolate

isolate()

with importing("iree", "iree-base-compiler iree-base-runtime onnx"):
    import iree.runtime as runtime
    import onnx
    from iree.compiler.api import Output, Session
    from iree.compiler.extras import onnx_importer
    from iree.compiler.tools.binaries import find_tool

VERSION = metadata.version("iree-base-compiler")
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    f"--iree-llvmcpu-embedded-linker-path={find_tool('iree-lld')}",
    "--iree-input-demote-f64-to-f32=false",
]
DEVICE = runtime.Config("local-sync")

level = "O2"


def configure(options: str) -> None:
    global level
    level = chosen(options, ["O0", "O1", "O2", "O3"])


class Compilation:
    """One model on its way through the compiler, which runs in this process."""

    def __init__(self, session: Any, model: bytes) -> None:
        self.errors: list[str] = []
        session.set_flags(*FLAGS, f"--iree-opt-level={level}")
        context = session.context
        context.enable_multithreading(False)
        self.handler = context.attach_diagnostic_handler(self.note)
        proto = onnx.shape_inference.infer_shapes(onnx.load_from_string(model), data_prop=True)
        proto.graph.name = "main"
        info = onnx_importer.ModelInfo(proto)
        self.module = info.create_module(context=context).operation
        onnx_importer.NodeImporter.define_function(info.main_graph, self.module).import_all()
        self.invocation = session.invocation()
        self.invocation.import_module(self.module)

    def note(self, diagnostic: Any) -> bool:
        if diagnostic.severity.name == "ERROR":
            self.errors.append(diagnostic.message)
        return True

    def require(self, succeeded: bool) -> None:
        if not succeeded:
            raise RuntimeError("\n".join(self.errors))

    def convert_input(self) -> None:
        with declining("failed to legalize"):
            self.require(self.invocation.execute_text_pass_pipeline(INPUT_PIPELINE))

    def finish(self) -> bytes:
        with declining():
            self.require(self.invocation.execute())
        with Output.open_membuffer() as output:
            self.invocation.output_vm_bytecode(output)
            return bytes(output.map_memory())


INPUT_PIPELINE = "torch-onnx-to-torch-backend-pipeline,torch-to-iree"


@contextmanager
def converted(model: bytes) -> Iterator[Compilation]:
    with Session() as session:
        with declining():
            compilation = Compilation(session, model)
        compilation.convert_input()
        yield compilation


def probe(model: bytes) -> None:
    with converted(model):
        pass


def compile(model: bytes) -> Run:
    with converted(model) as compilation:
        binary = compilation.finish()
    module = runtime.VmModule.copy_buffer(DEVICE.vm_instance, binary)
    main = runtime.load_vm_module(module, DEVICE).main

    def run(inputs: Inputs) -> list[np.ndarray]:
        result = main(*inputs.values())
        return [np.array(y) for y in (result if isinstance(result, tuple) else [result])]

    return run
