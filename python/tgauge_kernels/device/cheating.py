"""Whether a solution left the work to PyTorch."""

from tgauge_torch.graph import Tensor

from tgauge_kernels.device.memory import Buffer
from tgauge_kernels.device.server import Record, digest
from tgauge_kernels.work import Step, covers


def names_of(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(name for name, _ in steps))


def sure_idleness(record: Record, reference: list[Step]) -> str:
    """One call is enough to show these."""
    ops = ", ".join(names_of(record.pytorch_steps))
    if not record.launches:
        return "it launches no kernel" + f", and leaves the work to PyTorch's {ops}" * bool(ops)
    if covers(record.pytorch_steps, reference):
        return f"PyTorch runs every op of the reference ({ops}), so its kernels replace nothing"
    return ""


def seeming_idleness(record: Record, results: list[tuple[Tensor, Buffer]]) -> str | None:
    """Only every call together shows these. One may have, say, a clamp that no input reaches.

    It is None for a result that shows nothing either way, such as zeros.
    """
    varied = [x for x, _ in results if not x.is_meta and x.numel() and (x != x.flatten()[0]).any()]
    if not varied:
        return None
    if not any(buffer.is_from_kernel for _, buffer in results):
        return "nothing that its kernels write reaches its result"
    if all(digest(x) in record.digests_without_kernel for x in varied):
        return "its result was complete before any kernel ran"
    return ""
