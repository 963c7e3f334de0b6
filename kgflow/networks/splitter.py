"""The splitter: at which words of an utterance a further request starts."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from kgflow.networks.loops import Schedule, fit
from kgflow.networks.text import Batch, Text, WordInput
from kgflow.support.progress import Progress

_HIDDEN = 48
_SCHEDULE = Schedule(epochs=6, rate=6e-3)

Split = tuple[Text, Tensor]
"""An utterance, and 1 for each word that starts a further request."""


class Splitter(nn.Module):
    def __init__(self, encoder_size: int) -> None:
        super().__init__()
        self.words = WordInput(encoder_size, 64, dropout=0.2)
        self.lstm = nn.LSTM(self.words.size, _HIDDEN, bidirectional=True, batch_first=True)
        self.starts = nn.Linear(2 * _HIDDEN, 1)

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.starts(self.lstm(self.words(batch))[0])
        return logits[..., 0]

    def fit(self, items: Sequence[Split], rng: random.Random, progress: Progress) -> None:
        def loss(batch: list[Split]) -> Tensor:
            texts, starts = zip(*batch, strict=True)
            logits, right = self(Batch.of(texts)), torch.stack(starts)
            return binary_cross_entropy_with_logits(logits, right, reduction="sum") / len(batch)

        fit(self, items, loss, _SCHEDULE, rng, "Clauses", progress, lambda item: len(item[1]))
