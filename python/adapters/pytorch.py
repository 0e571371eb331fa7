"""torch.compile, for graphs and for PyTorch programs. The option names its back end."""

# This comes first, since it prepares PyTorch's import.
from peers import torch_graphs
from peers.torch_backends import parts_of
from peers.torch_graphs import VERSION, compile, compile_only, eager, probe
from tgauge_messages import Fields, Frame
from tgauge_torch import worker

__all__ = ["VERSION", "compile", "compile_only", "eager", "probe"]

OWN_VERBS = worker.VERBS


def configure(options: str) -> None:
    torch_graphs.configure(options)
    worker.prepare(options)


def parts() -> list[str]:
    return parts_of(torch_graphs.target)


def reply_to(verb: bytes, fields: Fields) -> Frame:
    return worker.reply_to(verb, fields, torch_graphs.target)
