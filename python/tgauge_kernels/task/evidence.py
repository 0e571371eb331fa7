"""A script that shows a rejection on a GPU, with nothing but PyTorch and the solution."""

import inspect
import io
import re
from typing import Any

import torch
from tgauge_torch.graph import Tensor

from tgauge_kernels.parameters import copied_with_layout, load_state, match_state
from tgauge_kernels.trial import Trial

SCRIPT = '''\
"""Runs solution.py on the inputs that it was rejected for: python repro.py [DEVICE]."""

import builtins
import sys
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

VERDICT = {message!r}


{functions}

device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
trial = torch.load(Path(__file__).with_name("trial.pt"))
vars(builtins).update(trial["constants"])
solution = __import__("solution")
torch.set_grad_enabled(False)
torch.manual_seed(trial["seed"])
{build}
inputs = tree_map_only(torch.Tensor, lambda x: copied_with_layout(x, device), trial["arguments"])
tensors = [x for x in tree_leaves(inputs) if torch.is_tensor(x)]
{earlier}results = [x.cpu() for x in tree_leaves(model(*inputs)) if torch.is_tensor(x)]
results += [tensors[position].cpu() for position in trial["updated"]]

print(VERDICT)
{check}
'''
BUILD = {
    "ModelNew": 'model = solution.ModelNew(*trial["init_arguments"])\n'
    'names = match_state(model, trial["state"], trial["copies_weights"])\n'
    'load_state(model, names, trial["state"])\n'
    'model.to(device).train(trial["is_training"])',
    "custom_kernel": "model = solution.custom_kernel",
}
EARLIER_CALL = """\
# A solution that stores its answer is only wrong from its second call on.
values = [x.clone() for x in tensors]
for x in filter(torch.is_floating_point, tensors):
    x.mul_(0.5)
model(*inputs)
for x, value in zip(tensors, values):
    x.copy_(value)
"""
ELEMENT = """\
actual = results[{output}][{index}].item()
print("here it is", actual, "and PyTorch gives", trial["eager"][{output}][{index}].item())
sys.exit(0 if {least} <= actual <= {most} else 1)"""
WHOLE = """\
# A race or a stray access may need `compute-sanitizer --tool racecheck` or `memcheck` to show.
torch.testing.assert_close(results, trial["eager"])
given = [x for x in tree_leaves(trial["arguments"]) if torch.is_tensor(x)]
for position, x in enumerate(tensors):
    is_kept = position in trial["writable"] or torch.equal(x.cpu(), given[position])
    assert is_kept, f"input {position} has changed"\
"""


def check_for(failure: dict[str, Any]) -> str:
    # As in "[1.5, 1.75] or nan", or "2".
    ends = re.match(r"\[?([-+.\deE]+)(?:, ([-+.\deE]+))?", failure.get("permitted", ""))
    if not ends:
        return WHOLE
    least, most = ends[1], ends[2] or ends[1]
    return ELEMENT.format(
        output=failure["output"], index=tuple(failure["index"]), least=least, most=most
    )


def evidence_files(trial: Trial, eager: list[Tensor], failure: dict[str, Any]) -> dict[str, bytes]:
    has_state = trial.entry == "ModelNew"
    helpers: list[Any] = [copied_with_layout, *[match_state, load_state] * has_state]
    script = SCRIPT.format(
        message=failure["message"],
        functions="\n\n".join(map(inspect.getsource, helpers)),
        build=BUILD[trial.entry],
        earlier=EARLIER_CALL * (failure["verdict"] == "mismatch"),
        check=check_for(failure),
    )
    values = io.BytesIO()
    torch.save(vars(trial) | {"eager": eager, "copies_weights": failure["copies_weights"]}, values)
    return {"repro.py": script.encode(), "trial.pt": values.getvalue()}
