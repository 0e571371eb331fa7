"""Answers the requests of judge/kernels/task.cpp."""

import json
import math
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from tgauge_messages import Fields, Frame, encode_frame, failure
from tgauge_torch.failures import failure_from
from tgauge_torch.forks import Fork
from tgauge_torch.observing import tensor_fields
from tgauge_torch.program import blaming_the_program

from tgauge_kernels.task.evidence import evidence_files
from tgauge_kernels.task.forms import Sizes, task_at
from tgauge_kernels.task.on_cpu import redirect_gpu
from tgauge_kernels.task.sizes import Resizer
from tgauge_kernels.task.trials import Pointless, blank_trial, judged_trial
from tgauge_kernels.wire import encoded

Request = dict[str, Any]


@cache
def resizer_for(path: str) -> Resizer:
    redirect_gpu()
    return Resizer(task_at(Path(path)))


def described(resizer: Resizer, sizes: Sizes, own: Sizes) -> dict[str, Any]:
    """As `Sizes` in judge/kernels/trials.h."""
    shown = [f"{key} = {x} for {own[key]}" for key, x in sizes.items() if x != own[key]]
    if len(resizer.task.own_sizes) > 1 and not shown:
        shown = [f"{key} = {x}" for key, x in sizes.items() if key != "test"]
    cost = resizer.cost(sizes)
    return {
        "numbers": sizes,
        "text": ", ".join(shown),
        "is_own": sizes == own,
        "cost": cost.total,
        "elements": cost.elements,
    }


def as_json(value: Any) -> Frame:
    return [b"ok", b"json", json.dumps(value).encode()]


def on_plan(resizer: Resizer, request: Request) -> Frame:
    task, budget = resizer.task, request["budget"]
    own = sorted(task.own_sizes, key=lambda sizes: resizer.cost(sizes).total)
    fitting = [(x, x) for x in own if resizer.cost(x).total <= budget][::-1]
    judged = fitting or [(resizer.small(own[0], budget), own[0])]
    odd = resizer.odd(judged[0][0])
    is_other = odd != judged[0][0] and odd not in own
    return as_json(
        {
            "judged": [described(resizer, *pair) for pair in judged],
            "odd": [described(resizer, odd, judged[0][1])] * is_other,
            "least": described(resizer, own[0], own[0]),
            "larger": [described(resizer, x, x) for x in own[len(fitting) :]],
            "helpers": task.helpers,
        }
    )


def on_faithful(resizer: Resizer, request: Request) -> Frame:
    own = request["sizes"]
    sizes = resizer.faithful(own, request["budget"], request["solution"])
    return as_json(described(resizer, sizes, own))


def trial_for(resizer: Resizer, request: Request) -> Any:
    sizes, seeds = request["sizes"], tuple(request["seeds"])
    longest_sum = max(resizer.cost(sizes).sums, default=1)
    return judged_trial(resizer.task, sizes, request["kind"], seeds, longest_sum)


def on_trial(resizer: Resizer, request: Request) -> Frame:
    trial, reference = trial_for(resizer, request)
    return [
        *(b"ok", b"call", encode_frame(encoded(vars(trial)))),
        *(b"trace", json.dumps(reference.graph).encode(), *tensor_fields(reference.tensors)),
        *(b"eager", encode_frame([b"ok", *tensor_fields(reference.eager)])),
        *(b"writable", json.dumps(trial.writable).encode()),
    ]


def on_blank(resizer: Resizer, request: Request) -> Frame:
    trial = blank_trial(resizer.task, request["sizes"], request["writable"])
    return [b"ok", b"call", encode_frame(encoded(vars(trial)))]


def on_evidence(resizer: Resizer, request: Request) -> Frame:
    trial, reference = trial_for(resizer, request)
    files = evidence_files(trial, reference.eager, request["failure"])
    return [
        b"ok",
        *(x for name, data in files.items() for x in (b"name", name.encode(), b"data", data)),
    ]


VERBS: dict[bytes, Callable[[Resizer, Request], Frame]] = {
    b"plan": on_plan,
    b"faithful": on_faithful,
    b"trial": on_trial,
    b"blank": on_blank,
    b"evidence": on_evidence,
}


def served(verb: bytes, fields: Fields) -> Frame:
    try:
        with blaming_the_program():
            try:
                resizer = resizer_for(os.fsdecode(fields[b"task"][0]))
                resizer.task.is_training = b"training" in fields
                return VERBS[verb](resizer, json.loads(fields[b"json"][0]))
            except Pointless as error:
                return failure("nothing", str(error))
    except Exception as error:
        return failure_from(error)


# A task may import what it likes and change any setting, so each gets a fork of its own.
FORK = Fork(served, math.inf)
latest_task = b""


def reply_to(verb: bytes, fields: Fields) -> Frame:
    global latest_task
    if FORK.child and fields[b"task"][0] != latest_task:
        FORK.end()
    latest_task = fields[b"task"][0]
    return FORK.ask(verb, fields)
