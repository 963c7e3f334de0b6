"""Timing a call, and a process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

MEGABYTE = 1024 if sys.platform == "linux" else 2**20
"""In the unit of ru_maxrss."""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def process(*arguments: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of a fresh Python process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / MEGABYTE
