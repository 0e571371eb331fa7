"""A short script that shows a failure with nothing but PyTorch."""

import math
import re
import textwrap
from pathlib import Path
from typing import Any

import torch

from tgauge_torch.program import Instance, Program
from tgauge_torch.script import Script, indented, with_imports

# Those of torch.testing.assert_close, as (rtol, atol).
TOLERANCES = {
    torch.float16: (1e-3, 1e-5),
    torch.bfloat16: (1.6e-2, 1e-5),
    torch.float32: (1.3e-6, 1e-5),
    torch.float64: (1e-7, 1e-7),
}
SEEDS = "torch.tensor([1, -0.5, 2, 0.75, -1.25, 1.5, -3])"


def compile_text(function: str, target: str) -> str:
    if target.endswith(".py"):
        backend = f"__import__('runpy').run_path({target!r})['backend']"
        return f"torch.compile({function}, backend={backend})"
    if target.startswith("inductor"):
        return f"torch.compile({function})"
    return f"torch.compile({function}, backend={'eager' if target == 'dynamo' else target!r})"


def spelled(name: str) -> str:
    return re.sub(r"result(.*) of call (\d+)", r"results[\2]\1", name)


def shown_by(failure: dict[str, Any], expected: dict[str, Any]) -> str:
    """The expression whose value differs from eager's."""
    if "wrong" in failure:
        return str(expected["outputs"][failure["wrong"]["output"]][1])
    if failure["verdict"] != "mismatch":
        return "result"
    name, _, rest = failure["message"].partition(" shares memory with ")
    if rest:
        given, right = (set(x.split(", ")) for x in rest.split(", but should with "))
        other = min(given ^ right, key=lambda x: x == "nothing")
        if other == "itself":
            return f"{name}.stride()"
        other = spelled(other)
        return f"{name}.untyped_storage().data_ptr() == {other}.untyped_storage().data_ptr()"
    name = spelled(failure["message"].partition(" is ")[0])
    if name.startswith("the memory around "):
        return f"torch.tensor({name.rpartition(' ')[2]}.untyped_storage().tolist())"
    if failure["aspect"]:
        return str(name)
    return "result" if "missing" in failure["message"] else f"{name}, {name}.requires_grad"


def answer_function(
    parameters: list[str], call: int, calls: int, shown: str, has_gradients: bool
) -> str:
    """Makes the calls up to the one that fails."""
    lines = ["f.zero_grad()"] * (has_gradients and shown.startswith("model."))
    lines.append(f"result = f({', '.join(parameters)})")
    if "results[" in shown:
        lines.append("results.append(result)")
    if has_gradients:
        lines += [
            "leaves = torch.utils._pytree.tree_leaves(result)",
            "for y in [y for y in leaves if getattr(y, 'requires_grad', False)]:",
            f"    seed = {SEEDS}.repeat(y.numel())[: y.numel()].view(y.shape)",
            "    y.backward(seed.to(y), retain_graph=True)",
        ]
    names = f"[{', '.join(parameters)}]"
    body = f"{names} = calls[{call}]\n" + "\n".join(lines)
    if calls > 1:
        some = "calls" if call + 1 == calls else f"calls[:{call + 1}]"
        body = f"for {names} in {some}:\n" + indented("\n".join(lines))
    start = "results = []\n" * ("results[" in shown)
    shown = re.sub(r"\.(\d+)\b", r"._modules['\1']", shown.replace("model.", "f."))
    return "def answer(f, calls):\n" + indented(f"{start}{body}\nreturn {shown}")


def range_check(wrong: dict[str, Any]) -> str:
    tests = []
    for part in wrong["permitted"].split(" or "):
        ends = part.strip("[]").replace("true", "1").replace("false", "0").split(", ")
        tests.append("x != x" if part == "nan" else f"{ends[0]} <= x <= {ends[-1]}")
    index = ", ".join(map(str, wrong["index"])) or "()"
    return f"x = actual[{index}].item()\nassert {' or '.join(tests)}, x"


def is_close(a: str | float, b: str | float, dtype: Any) -> bool:
    x, y = (float({"true": 1, "false": 0}.get(str(text), text)) for text in (a, b))
    rtol, atol = TOLERANCES.get(dtype, (0, 0))
    return x == y or abs(x - y) <= atol + rtol * abs(y) or (math.isnan(x) and math.isnan(y))


def value_of(text: str, program: Program, expression: str) -> Any:
    """Runs the definitions of a reproducer, and evaluates an expression there."""
    return eval(expression, vars(Program(text, program.path, program.values).imported()))


def comparison(text: str, program: Program, wrong: dict[str, Any] | None, eager: str) -> str:
    """Maintainers ask for a failure of `assert_close` against f64, or else against eager."""
    check = "torch.testing.assert_close(actual, expected, equal_nan=True)"
    plain = f"answer({eager}, calls())"
    if wrong is None:
        return f"expected = {plain}\n{check}"
    index = tuple(wrong["index"])
    dtype = value_of(text, program, plain).dtype
    if is_close(wrong["actual"], wrong["exact"], dtype):
        return range_check(wrong)
    keeps_gradient = ".requires_grad_(x.requires_grad)" * ("requires_grad" in text)
    widening = f"f64 = lambda x: x{'.detach()' * bool(keeps_gradient)}.double(){keeps_gradient}"
    widening += " if torch.is_tensor(x) and x.is_floating_point() else x\n"
    in_f64 = f"answer({eager}, [map(f64, call) for call in calls()])"
    for start, expected in ((widening, in_f64), ("", plain)):
        try:
            baseline = value_of(text + start, program, expected)
            is_apt = baseline.dtype == torch.float64 or not start
            if is_apt and is_close(baseline[index].item(), wrong["exact"], dtype):
                return f"{start}expected = {expected}{'.to(actual.dtype)' * bool(start)}\n{check}"
        except (RuntimeError, TypeError, IndexError):
            continue
    return range_check(wrong)


def reproducer(
    program: Program, expected: dict[str, Any], failure: dict[str, Any], target: str
) -> str:
    script, calls = Script.of(program), len(expected["facts"])
    if script is None:
        instance = Instance(program)
        count = len(instance.calls[0])
        parameters = [re.sub(r"\W+", "_", x) for x in instance.parameter_names(count)]
        later = ", *get_more_inputs()" * (calls > 1)
        folder = f"import sys\n\nsys.path.insert(0, {str(Path(program.path).parent)!r})\n"
        text = folder * bool(program.path) + program.source.replace("__main__", "__never__")
        text += f"\n\ndef calls():\n    torch.manual_seed(0)\n    return [get_inputs(){later}]"
        model = "fresh_model()"
        text += "\n\n\ndef fresh_model():\n    torch.manual_seed(0)\n"
        text += "    return Model(*globals().get('get_init_inputs', list)())"
    else:
        parameters = script.parameters
        model = "Model()" if script.buffers else "f"
        text = f"{script.definitions(bool(script.buffers))}\n\n\n{script.make_calls()}"

    shown = shown_by(failure, expected)
    is_about_values = "wrong" in failure or failure["verdict"] == "divergent"
    has_gradients = shown.endswith(".grad") or (
        not is_about_values and any(name.endswith(".grad") for _, name in expected["outputs"])
    )
    text += "\n\n\n" + answer_function(parameters, failure["call"], calls, shown, has_gradients)
    complete = with_imports if script else lambda text: f"import torch\n{text}\n"
    if target.endswith(":cuda"):
        text = f"torch.set_default_device('cuda')\n\n\n{text}"
    subject = model if failure["is_eager"] else compile_text(model, target)
    ending = f"actual = answer({subject}, calls())"
    if failure["is_eager"] and "wrong" in failure:
        ending += "\n" + range_check(failure["wrong"])
    elif failure["verdict"] in ("mismatch", "divergent"):
        ending += "\n" + comparison(complete(text), program, failure.get("wrong"), model)
    summary = f"PyTorch {torch.__version__}: {failure['message'].splitlines()[0][:300]}"
    comment = textwrap.indent(textwrap.fill(summary, 98), "# ")
    return f"{comment}\n" + complete(f"{text}\n\n\n{ending}")
