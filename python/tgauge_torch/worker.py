"""Answers the requests of targets/torch/programs.cpp."""

import gc
import json
import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

import torch
from peers.torch_graphs import to_tensor, translated
from tgauge_messages import Fields, Frame, encode_frame, failure, tensors_in
from torch._inductor.codecache import FxGraphCachePickler

from tgauge_torch import running
from tgauge_torch.failures import failure_from
from tgauge_torch.flattening import flattened
from tgauge_torch.forks import Fork
from tgauge_torch.generator import Draw, generate
from tgauge_torch.graph import Tensor, Undefined, Unsupported, encoded_graph
from tgauge_torch.observing import tensor_fields
from tgauge_torch.program import MOST_CALLS, BadProgram, Program
from tgauge_torch.reading import Reading, read
from tgauge_torch.reproducer import reproducer
from tgauge_torch.running import Failure, device_of
from tgauge_torch.shrinking import FIRST_POLISH, first_smaller


def reading_frame(reading: Reading) -> Frame:
    labelled = [
        (f"call {output.call}: " * (len(reading.facts) > 1) + output.name, output.value)
        for output in reading.outputs
    ]
    graph, tensors = encoded_graph(labelled, reading.assumed)
    trace = graph | {
        "output_calls": [output.call for output in reading.outputs],
        "calls": len(reading.facts),
        "ops": sorted(reading.ops),
        "traits": sorted(reading.traits),
        "op_count": reading.op_count,
    }
    program = reading.program
    return [
        *(b"ok", b"source", program.source.encode(), b"path", os.fsencode(program.path)),
        *(b"values", program.values, b"expected", json.dumps(reading.expected()).encode()),
        *(b"trace", json.dumps(trace).encode(), *tensor_fields(tensors)),
    ]


def answer_frame(answer: list[Tensor] | Failure) -> Frame:
    if isinstance(answer, list):
        return [b"ok", *tensor_fields(answer)]
    details = [b"aspect", answer.aspect.encode(), b"call", str(answer.call).encode()]
    return failure(answer.verdict, answer.message) + details


def programs_in(fields: Fields) -> Iterator[Program]:
    for source, path, values in zip(
        *map(fields.__getitem__, (b"source", b"path", b"values")), strict=True
    ):
        file = os.fsdecode(path)
        yield Program(source.decode(), file, values) if source else Program.at(file)


def nested(key: bytes, frames: list[Frame]) -> Frame:
    return [b"ok", *(part for frame in frames for part in (key, encode_frame(frame)))]


def on_read(fields: Fields, target: str) -> Frame:
    return reading_frame(read(next(programs_in(fields)), device_of(target)))


def on_translate(fields: Fields, target: str) -> Frame:
    """For a graph as targets/outside/translated.cpp sends it."""
    try:
        function, _ = translated(fields[b"model"][0])
        script = flattened(function, [to_tensor(x) for x in tensors_in(fields)], is_exact=True)
    except (NotImplementedError, RuntimeError) as error:
        raise Unsupported(f"it has no translation to PyTorch: {error}") from None
    return reading_frame(read(script.program()))


def on_generate(fields: Fields, target: str) -> Frame:
    def reading_of(draw: bytes) -> Frame:
        with suppress(BadProgram, Undefined, Unsupported):
            return reading_frame(read(generate(Draw(*json.loads(draw))), device_of(target)))
        return [b"nothing"]

    return nested(b"reading", [reading_of(draw) for draw in fields[b"draw"]])


def on_shrink(fields: Fields, target: str) -> Frame:
    start = int(fields[b"position"][0])
    found = first_smaller(next(programs_in(fields)), start, device_of(target))
    if found is None:
        return [b"nothing"]
    reading, position = found
    marks = [b"position", str(position).encode(), *[b"polish", b""] * (position >= FIRST_POLISH)]
    return reading_frame(reading) + marks


def on_run(fields: Fields, target: str) -> Frame:
    # Dynamo remembers a program by its text, and a search runs the same one again in this fork.
    torch._dynamo.reset()
    kept = [part.decode() for part in fields[b"part"]] if b"only" in fields else None
    jobs = list(zip(programs_in(fields), map(json.loads, fields[b"expected"]), strict=True))
    return answer_frame(running.run(jobs, target, kept, is_packed=b"quick" in fields)[0])


def on_run_together(fields: Fields, target: str) -> Frame:
    jobs = list(zip(programs_in(fields), map(json.loads, fields[b"expected"]), strict=True))
    answers = running.run(jobs, target, None, is_packed=True)
    return nested(b"answer", [answer_frame(answer) for answer in answers])


def on_reproduce(fields: Fields, target: str) -> Frame:
    expected, what = (json.loads(fields[key][0]) for key in (b"expected", b"failure"))
    return [
        b"ok",
        b"source",
        reproducer(next(programs_in(fields)), expected, what, target).encode(),
    ]


VERBS: dict[bytes, Callable[[Fields, str], Frame]] = {
    b"read": on_read,
    b"translate": on_translate,
    b"generate": on_generate,
    b"shrink": on_shrink,
    b"run program": on_run,
    b"run together": on_run_together,
    b"reproduce": on_reproduce,
}


def served(verb: bytes, fields: Fields, target: str) -> Frame:
    try:
        return VERBS[verb](fields, target)
    except Exception as error:
        return failure_from(error)


# A fork's first program takes twice as long as its later ones, so searches share two forks.
# Compiled code may wreck its process, and so stays apart from what reads programs.
SHARED_FORKS = {
    b"generate": "reader",
    b"shrink": "reader",
    b"run together": "runner",
    b"quick": "runner",
}
PROGRAMS_PER_SHARED_FORK = 400


@cache
def fork_for(role: str | None, target: str) -> Fork:
    return Fork(partial(served, target=target), PROGRAMS_PER_SHARED_FORK if role else 1)


def reply_to(verb: bytes, fields: Fields, target: str) -> Frame:
    """A run that gives a verdict, and a user's file, get a fork of their own."""
    running.clear_caches()
    if device_of(target) != "cpu":
        # A fork would have to start the GPU again. A failure there may last, so it ends the worker.
        torch._dynamo.reset()
        reply = served(verb, fields, target)
        return reply + [b"last", b""] * (reply[0] == b"crash")
    role = (
        None if any(fields[b"path"]) else SHARED_FORKS.get(b"quick" if b"quick" in fields else verb)
    )
    return fork_for(role, target).ask(verb, fields)


def prepare(target: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    # None of these changes what is compiled. The functions only measure, for logs.
    torch._dynamo.config.run_gc_after_compile = False
    torch._dynamo.guards.profile_guard_manager = lambda *arguments: 0.0
    torch._dynamo.utils._scrubbed_inductor_config_for_logging = lambda: None
    FxGraphCachePickler.debug_lines = lambda *arguments: []
    # By default Dynamo runs eagerly after 8 compiles, or if a back end declines. That would pass.
    torch._dynamo.config.recompile_limit = MOST_CALLS
    torch._dynamo.config.accumulated_recompile_limit = 100 * MOST_CALLS
    torch._dynamo.output_graph.exceptions_allowed_to_be_fallback = ()
    running.warm_up(target)
    read(running.WARM_UP)
    gc.collect()
