"""IREE's LLVM back end for this CPU, through its ONNX importer. The option is a level, O0 to O3."""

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
INPUT_PIPELINE = "torch-onnx-to-torch-backend-pipeline,torch-to-iree"
DEVICE = runtime.Config("local-sync")
ERRORS: list[str] = []


def note(diagnostic: Any) -> bool:
    if diagnostic.severity.name == "ERROR":
        ERRORS.append(diagnostic.message)
    return True


SESSION = Session()
SESSION.set_flags(
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    f"--iree-llvmcpu-embedded-linker-path={find_tool('iree-lld')}",
    "--iree-input-demote-f64-to-f32=false",
    "--iree-opt-level=O2",
)
CONTEXT = SESSION.context
CONTEXT.enable_multithreading(False)
CONTEXT.load_all_available_dialects()
HANDLER = CONTEXT.attach_diagnostic_handler(note)


def configure(options: str) -> None:
    SESSION.set_flags(f"--iree-opt-level={chosen(options, ['O0', 'O1', 'O2', 'O3'])}")


def require(succeeded: bool) -> None:
    if not succeeded:
        raise RuntimeError("\n".join(ERRORS))


def converted(model: bytes) -> Any:
    """An invocation of the compiler that has got as far as linalg."""
    ERRORS.clear()
    proto = onnx.shape_inference.infer_shapes(onnx.load_from_string(model), data_prop=True)
    proto.graph.name = "main"
    with declining("failed to legalize"):
        info = onnx_importer.ModelInfo(proto)
        module = info.create_module(context=CONTEXT).operation
        onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
        invocation = SESSION.invocation()
        invocation.import_module(module)
        require(invocation.execute_text_pass_pipeline(INPUT_PIPELINE))
    return invocation


def probe(model: bytes) -> None:
    converted(model).close()


def compile(model: bytes) -> Run:
    invocation = converted(model)
    with declining():
        require(invocation.execute())
    with Output.open_membuffer() as output:
        invocation.output_vm_bytecode(output)
        module = runtime.VmModule.copy_buffer(DEVICE.vm_instance, bytes(output.map_memory()))
    invocation.close()
    main = runtime.load_vm_module(module, DEVICE).main

    def run(inputs: Inputs) -> list[np.ndarray]:
        result = main(*inputs.values())
        return [np.array(y) for y in (result if isinstance(result, tuple) else [result])]

    return run
