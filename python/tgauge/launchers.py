"""The commands that pip installs."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from .process import BAD_INPUT, PROGRAM, environment


def tgauge() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(PROGRAM, [str(PROGRAM), *sys.argv[1:]], environment())


def cluster() -> int:
    try:
        from tgauge_cluster.command import main
    except ModuleNotFoundError as error:
        print(f"tgauge-cluster: {error}; run `pip install 'tensorgauge[cluster]'`", file=sys.stderr)
        return BAD_INPUT
    return main(str(Path(sys.argv[0]).resolve().with_name("tgauge")))
