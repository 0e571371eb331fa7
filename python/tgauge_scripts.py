"""A short script for a compiler's issue tracker.

An adapter's `script_calls(text)` gives its imports, and its lines from `model` and `inputs` to
`outputs`. The text is the model in ONNX's text form, or what its `script_function` writes.
"""

import importlib.util
import re
from types import ModuleType
from typing import Any

import numpy as np

MOST_CHARACTERS = 6000
SCRIPT = """\
import numpy as np
{imports}

{program}
inputs = {{
{inputs}}}

{calls}

{check}
"""


def number(text: str) -> str:
    return re.sub("nan|inf", r"np.\g<0>", text).replace("true", "True").replace("false", "False")


def array_text(array: np.ndarray) -> str:
    dtype = "bool" if array.dtype == bool else f"np.{array.dtype.name}"
    # As texts, so that NaN equals NaN and the zeros differ.
    texts = array.astype(str)
    if len(values := set(texts.flat)) <= 1 and array.ndim > 0:
        return f"np.full({array.shape}, {number(max(values, default='0'))}, {dtype})"
    nested = repr(texts.tolist()).replace("'", "")
    return f"np.array({number(nested)}, {dtype})"


def check_text(failure: dict[str, Any]) -> str:
    types = [(dtype, tuple(shape)) for dtype, shape in failure["outputs"]]
    wrong = failure.get("element")
    if not wrong:
        return f"types = [(y.dtype.name, y.shape) for y in outputs]\nassert types == {types}, types"
    dtype = types[wrong["output"]][0]

    def condition(choice: str) -> str:
        """`choice` is like "1.5", "[0, 1]" or "nan"."""
        form = f"np.{dtype}({{}})" if "float" in dtype else "{}"
        least, *most = (form.format(number(end)) for end in choice.strip("[]").split(", "))
        if most:
            return f"{least} <= actual <= {most[0]}"
        return "np.isnan(actual)" if choice == "nan" else f"actual == {least}"

    conditions = " or ".join(map(condition, wrong["permitted"].split(" or ")))
    index = ", ".join(map(str, wrong["index"])) or "()"
    return f"actual = outputs[{wrong['output']}][{index}]\nassert {conditions}, actual"


def model_text(model: bytes) -> str:
    """Empty if the text wouldn't give the same model."""
    import onnx

    proto = onnx.load_from_string(model)
    for field in ("producer_name", "producer_version", "doc_string", "metadata_props"):
        proto.ClearField(field)
    text: str = onnx.printer.to_text(proto)
    try:
        is_same = onnx.printer.to_text(onnx.parser.parse_model(text)) == text
    except onnx.parser.ParseError:
        return ""
    return re.sub(" +$", "", text, flags=re.M) if is_same and '"""' not in text else ""


def issue_script(
    adapter: ModuleType, model: bytes, inputs: dict[str, np.ndarray], failure: dict[str, Any]
) -> str:
    """Empty for a case that has no short script, or if the package `onnx` is missing."""
    dtypes = [x.dtype.name for x in inputs.values()] + [dtype for dtype, _ in failure["outputs"]]
    is_plain = all(re.fullmatch(r"bool|(float|u?int)(8|16|32|64)", name) for name in dtypes)
    is_small = len(model) + sum(x.size for x in inputs.values()) < 100 * MOST_CHARACTERS
    if not (is_plain and is_small and hasattr(adapter, "script_calls")):
        return ""
    if hasattr(adapter, "script_function"):
        text = adapter.script_function(model, array_text)
        program = f"\n{text}\n\n"
        imports, lines = adapter.script_calls(text)
    else:
        text = model_text(model) if importlib.util.find_spec("onnx") else ""
        imports, lines = adapter.script_calls(text)
        imports = "import onnx\n" + imports
        program = f'model = onnx.parser.parse_model(r"""\n{text}\n""")'
    script = SCRIPT.format(
        imports=imports,
        program=program,
        inputs="".join(f"    {name!r}: {array_text(x)},\n" for name, x in inputs.items()),
        calls=lines.strip(),
        check=check_text(failure),
    )
    return script if text and len(script) <= MOST_CHARACTERS else ""
