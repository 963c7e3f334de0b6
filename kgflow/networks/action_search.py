"""The paper's action search: a BiLSTM classifier whose spare outputs are masked."""

import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from kgflow.networks.loops import Schedule, fit, minimise
from kgflow.networks.text import Batch, Text, WordInput, word_pairs
from kgflow.support.progress import Progress

OUTPUTS = 256
"""Output 0 is "out of scope". Each trained action takes one more; the rest are spare."""
VOTERS = 3
_HIDDEN = 128
_BUCKETS = 16384
_NGRAM = 24
_SCHEDULE = Schedule(epochs=5, rate=3e-3, batch=64, least_steps=200)

Item = tuple[Text, int]
"""A request, and the number of its output."""


class ActionSearch(nn.Module):
    """An intent classifier with three voters: a BiLSTM, hashed word pairs and the sentence vector.

    Each voter has its own loss, so they make different errors and together beat any one.
    """

    def __init__(self, encoder_size: int) -> None:
        super().__init__()
        self.words = WordInput(encoder_size, 192, dropout=0.35)
        self.lstm = nn.LSTM(self.words.size, _HIDDEN, bidirectional=True, batch_first=True)
        self.dropout = nn.Dropout(0.35)
        self.ngrams = nn.Embedding(_BUCKETS, _NGRAM)
        nn.init.normal_(self.ngrams.weight, std=0.003)
        self.sentence = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(encoder_size, 256), nn.ReLU(), nn.Dropout(0.3)
        )
        self._voters = [2 * _HIDDEN + encoder_size, _NGRAM, 256]
        self.outputs = nn.Linear(sum(self._voters), OUTPUTS)

    def read(self, batch: Batch) -> Tensor:
        """Each text's features: those of the three voters, side by side."""
        context, _ = self.lstm(self.words(batch))
        features = [
            self.dropout(torch.cat([context.amax(1), 4 * batch.vectors], -1)),
            self._word_pairs(batch.pieces),
            self.sentence(batch.vectors * batch.vectors.shape[-1] ** 0.5),
        ]
        return torch.cat(features, -1)

    def forward(self, features: Tensor, actions: int) -> Tensor:
        """The logit of each output. Those past the number of trained `actions` are masked."""
        logits: Tensor = self.outputs(features) / VOTERS
        # The paper's mask is 0, but a logit of 0 still gets probability.
        return logits.masked_fill(torch.arange(OUTPUTS) > actions, -math.inf)

    def votes(self, features: Tensor, actions: int) -> list[Tensor]:
        """Each voter's logits for the trained outputs. Their mean is `forward`'s."""
        weights = self.outputs.weight[: actions + 1].split(self._voters, -1)
        bias = self.outputs.bias[: actions + 1] / VOTERS
        parts = zip(features.split(self._voters, -1), weights, strict=True)
        return [part @ weight.T + bias for part, weight in parts]

    def fit(self, items: Sequence[Item], rng: random.Random, progress: Progress) -> None:
        actions = max(output for _, output in items)

        def loss(batch: list[Item]) -> Tensor:
            texts, outputs = zip(*batch, strict=True)
            logits = torch.cat(self.votes(self.read(Batch.of(texts)), actions))
            return VOTERS * cross_entropy(
                logits, torch.tensor(outputs * VOTERS), label_smoothing=0.02
            )

        fit(self, items, loss, _SCHEDULE, rng, "Action search", progress, lambda i: len(i[0].words))

    def fit_outputs(
        self, items: Sequence[Item], taught: Sequence[int], known: int, actions: int
    ) -> None:
        """Fit only the `taught` outputs. `known` of the `actions` were trained before."""
        with torch.no_grad():
            # A new action starts as a copy of "out of scope", with a lower bias.
            self.outputs.weight[known + 1 : actions + 1] = self.outputs.weight[0]
            self.outputs.bias[known + 1 : actions + 1] = self.outputs.bias[0] - 3 * VOTERS
            features = torch.cat([self.read(Batch.of([text])) for text, _ in items])
            before = self(features, actions)[:, : actions + 1]
        change = torch.zeros(len(taught), features.shape[1], requires_grad=True)
        rows, right = torch.eye(actions + 1)[list(taught)], torch.tensor([n for _, n in items])

        def loss() -> Tensor:
            return cross_entropy(before + features @ change.T @ rows, right, reduction="sum")

        minimise([change], loss, 0.25)
        with torch.no_grad():
            self.outputs.weight[list(taught)] += change * VOTERS

    def _word_pairs(self, pieces: Tensor) -> Tensor:
        vectors: Tensor = self.ngrams(torch.cat(word_pairs(pieces, _BUCKETS), 1))
        vectors = nn.functional.dropout1d(vectors, 0.3, self.training)
        # Scaled up, since a rare pair gets few updates to grow by.
        scaled: Tensor = 6 * vectors.sum(1) / vectors.shape[1] ** 0.5
        return scaled
