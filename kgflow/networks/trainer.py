"""What the training of each network starts from: a model, encoded texts and a source of chance."""

import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch

from kgflow.networks.model import Model
from kgflow.networks.text import Text
from kgflow.support.progress import Progress

_CHUNK = 2048
_RANDOM_NUMBERS = threading.RLock()


@dataclass(slots=True)
class Trainer:
    model: Model
    rng: random.Random
    progress: Progress
    texts: dict[str, Text] = field(default_factory=dict)

    def encode(self, sentences: Iterable[str]) -> None:
        """Add sentences to `texts`. The encoder is frozen, so once is enough."""
        # In this order a chunk has few lengths, and the encoder's batches are full.
        fresh = sorted(
            set(sentences) - self.texts.keys(), key=lambda each: (len(each), each.lower(), each)
        )
        for start in range(0, len(fresh), _CHUNK):
            chunk = fresh[start : start + _CHUNK]
            self.texts |= zip(chunk, self.model.featurizer.texts(chunk), strict=True)
            self.progress("Encoding", start + len(chunk), len(fresh))


@contextmanager
def seeded(model: Model, seed: int, progress: Progress) -> Iterator[Trainer]:
    """The caller's random numbers stay as they were. They are global, so one fits at a time."""
    with _RANDOM_NUMBERS, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield Trainer(model, random.Random(seed), progress)
