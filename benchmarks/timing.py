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


def forward_pass(planner, utterance: str) -> float:
    """The seconds of the encoder's network alone, without even its tokenizer."""
    import numpy as np

    encoder = planner.model.featurizer.encoder
    ids = np.array([encoder._tokenizer.encode(utterance).ids])
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    return seconds(encoder._session.run, None, feed)
