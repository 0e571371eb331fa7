"""IREE's LLVM back end for this CPU, through its ONNX importer. The option is a level, O0 to O3."""

from importlib import metadata
from typing import Any

import numpy as np
from peers.support import Inputs, Run, chosen, declining, importing, isolate, with_control

isolate()

with importing("iree", "iree-base-compiler iree-base-runtime onnx"):
    import iree.runtime as runtime
    import onnx
    from iree.compiler.api import Output, Session
    from iree.compiler.extras import onnx_importer
    from iree.compiler.tools.binaries import find_tool

VERSION = metadata.version("iree-base-compiler")
TO_LINALG = "torch-onnx-to-torch-backend-pipeline,torch-to-iree"
# Without the refinement of shapes, which few models need, it takes a tenth of the time.
QUICKLY_TO_LINALG = (
    "func.func(convert-torch-onnx-to-torch,torch-decompose-complex-ops),torch-to-iree"
)
NO_LOWERING = "failed to legalize operation 'torch"
DEVICE = runtime.Config("local-sync")
ERRORS: list[str] = []


def note(diagnostic: Any) -> bool:
    if diagnostic.severity.name == "ERROR":
        ERRORS.append(diagnostic.message)
    return True


FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
]
SESSION = Session()
SESSION.set_flags(*FLAGS, f"--iree-llvmcpu-embedded-linker-path={find_tool('iree-lld')}")
CONTEXT = SESSION.context
CONTEXT.enable_multithreading(False)
CONTEXT.load_all_available_dialects()
HANDLER = CONTEXT.attach_diagnostic_handler(note)

level = "O2"


def configure(options: str) -> None:
    global level
    level = chosen(options, ["O0", "O1", "O2", "O3"])


def require(succeeded: bool) -> None:
    if not succeeded:
        raise RuntimeError("\n".join(ERRORS))


def imported(model: bytes) -> Any:
    """An invocation of the compiler that holds the model."""
    ERRORS.clear()
    proto = onnx.shape_inference.infer_shapes(onnx.load_from_string(model), data_prop=True)
    proto.graph.name = "main"
    with declining():
        info = onnx_importer.ModelInfo(proto)
        module = info.create_module(context=CONTEXT).operation
        onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    invocation = SESSION.invocation()
    invocation.import_module(module)
    return invocation


def probe(model: bytes) -> None:
    if not imported(model).execute_text_pass_pipeline(QUICKLY_TO_LINALG):
        with declining(NO_LOWERING):
            require(imported(model).execute_text_pass_pipeline(TO_LINALG))


def with_sign(array: np.ndarray, declared: Any) -> np.ndarray:
    """IREE's integers have no sign, and its runtime calls them all signed."""
    wanted = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(declared.type.tensor_type.elem_type))
    is_same_width = array.dtype.kind == "i" and array.itemsize == wanted.itemsize
    return array.view(wanted) if is_same_width and wanted.kind == "u" else array


def built(model: bytes, at_level: str) -> Run:
    SESSION.set_flags(f"--iree-opt-level={at_level}")
    invocation = imported(model)
    with declining(NO_LOWERING):
        require(invocation.execute())
    with Output.open_membuffer() as output:
        invocation.output_vm_bytecode(output)
        module = runtime.VmModule.copy_buffer(DEVICE.vm_instance, bytes(output.map_memory()))
    invocation.close()
    main = runtime.load_vm_module(module, DEVICE).main
    declared = onnx.load_from_string(model).graph.output

    def run(inputs: Inputs) -> list[np.ndarray]:
        result = main(*inputs.values())
        arrays = map(np.array, result if isinstance(result, tuple) else [result])
        return list(map(with_sign, arrays, declared))

    return run


def compile(model: bytes) -> Run:
    if level == "O0":
        return built(model, level)
    return with_control(lambda: built(model, level), lambda: built(model, "O0"))


def script_calls(model: str) -> tuple[str, str]:
    imports = "from iree import compiler, runtime\nfrom iree.compiler import ir\n"
    flags = "".join(f"    {flag!r},\n" for flag in [*FLAGS, f"--iree-opt-level={level}"])
    calls = f"""
model.graph.name = "main"
info = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(model, data_prop=True))
module = info.create_module(context=ir.Context()).operation
onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
flags = [
{flags}]
binary = compiler.compile_str(str(module), extra_args=flags)
result = runtime.load_vm_flatbuffer(binary, driver="local-sync").main(*inputs.values())
outputs = [np.array(y) for y in (result if isinstance(result, tuple) else [result])]
"""
    if "uint" in model.partition("=>")[2].partition("{")[0]:
        calls += """
# IREE's runtime calls all integers signed.
dtypes = [y.type.tensor_type.elem_type for y in model.graph.output]
outputs = [y.view(onnx.helper.tensor_dtype_to_np_dtype(t)) for y, t in zip(outputs, dtypes)]
"""
    return imports + "from iree.compiler.extras import onnx_importer", calls
