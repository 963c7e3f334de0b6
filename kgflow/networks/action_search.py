"""The paper's action search: a BiLSTM classifier whose spare outputs are masked."""

import math

import torch
from torch import Tensor, nn

from kgflow.networks.text import Batch, WordInput

OUTPUTS = 256
"""Output 0 is "out of scope". Each trained action takes one more; the rest are spare."""
VOTERS = 3
_HIDDEN = 128
_BUCKETS = 16384
_NGRAM = 24


class ActionSearch(nn.Module):
    """Beside the BiLSTM, word pairs and the sentence's vector each have a vote. The three are
    trained apart and err apart, so together they beat any one."""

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
        self.boundary = nn.Linear(2 * _HIDDEN, 1)

    def read(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each text's features, and for each word a logit that a new request starts there."""
        context, _ = self.lstm(self.words(batch))
        features = [
            self.dropout(torch.cat([context.amax(1), 4 * batch.vectors], -1)),
            self._word_pairs(batch.pieces),
            self.sentence(batch.vectors * batch.vectors.shape[-1] ** 0.5),
        ]
        return torch.cat(features, -1), self.boundary(context).squeeze(-1)

    def forward(self, features: Tensor, actions: int) -> Tensor:
        """Logits, masked past the trained `actions`."""
        logits: Tensor = self.outputs(features) / VOTERS
        # The paper's mask is 0, but a logit of 0 still gets probability.
        return logits.masked_fill(torch.arange(OUTPUTS) > actions, -math.inf)

    def votes(self, features: Tensor, actions: int) -> list[Tensor]:
        """Each voter's logits for the trained outputs. Their mean is `forward`'s."""
        weights = self.outputs.weight[: actions + 1].split(self._voters, -1)
        bias = self.outputs.bias[: actions + 1] / VOTERS
        parts = zip(features.split(self._voters, -1), weights, strict=True)
        return [part @ weight.T + bias for part, weight in parts]

    def _word_pairs(self, pieces: Tensor) -> Tensor:
        words = (pieces * torch.tensor([1, 2503, 6007, 9973])).sum(-1)
        pairs = nn.functional.pad(words, (1, -1)) * 7919 + words + 1
        vectors: Tensor = self.ngrams(torch.cat([words, pairs], 1) % _BUCKETS)
        vectors = nn.functional.dropout1d(vectors, 0.3, self.training)
        # Scaled up, since a rare pair gets few updates to grow by.
        scaled: Tensor = 6 * vectors.sum(1) / vectors.shape[1] ** 0.5
        return scaled
