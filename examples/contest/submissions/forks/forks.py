"""Starts children for as long as it can. Outside a judge, it stops at 100."""

import contextlib
import os
import time

for _ in range(100):
    with contextlib.suppress(BlockingIOError):
        if os.fork() == 0:
            os.setsid()
            break
time.sleep(20)
