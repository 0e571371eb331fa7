from collections.abc import Iterator
from contextlib import contextmanager

from tgauge._core import InputError, Undecided


class BuildError(Exception):
    """The code asks for something that a case can't hold. The message gives the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise BuildError(message)


@contextmanager
def as_build_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, Undecided) as error:
        raise BuildError(str(error)) from None
