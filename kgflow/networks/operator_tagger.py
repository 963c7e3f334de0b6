"""The BiLSTM that finds the words of operators, and points each to what it applies to.

It knows an attribute by its name's vector and its type, so it works on replies that it never saw.
"""

import random
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout
from torch.nn.utils.rnn import pad_sequence

from kgflow.core.operators import ASCENDING, DESCENDING, Test
from kgflow.networks.loops import Schedule, any_of, fit
from kgflow.networks.operands import FEATURES, HINTS, Label
from kgflow.networks.text import Batch, Text, WordInput, word_pairs
from kgflow.support.progress import Progress
from kgflow.text.words import Shape

BETWEEN = "between"
WAYS = (*Test, BETWEEN, ASCENDING, DESCENDING)
"""The tests that a filter may make, and then the two directions of an order."""
_HIDDEN, _SPAN, _JOINT = 64, 96, 64
_BUCKETS, _NGRAM = 4096, 16
_HIDDEN_OPERAND, _NAMELESS = 0.05, 0.25


class Given(IntEnum):
    """What a test compares with: "over 5" says it, and "overdue" means now."""

    SAID = 0
    TRUE = auto()
    FALSE = auto()
    ZERO = auto()
    NOW = auto()


class Cut(IntEnum):
    """Which of the sorted results are meant. The words give how many, or else it is one."""

    ALL = 0
    FIRST = auto()
    ALL_BUT_FIRST = auto()
    NTH = auto()


class Read(NamedTuple):
    """The operator tagger's outputs for each word."""

    states: Tensor
    tags: Tensor
    """Logits: outside any operator; begins one of each label; continues one."""
    in_value: Tensor


class Pointed(NamedTuple):
    """For each operand, the logits that an operator applies to it, and of `WAYS` and `Given`."""

    fit: Tensor
    ways: Tensor
    given: Tensor


class Answer(NamedTuple):
    """The training targets for one operator. Each mask allows every class that may be right."""

    label: Label
    words: range
    vectors: Sequence[Tensor]
    features: Tensor
    right: Tensor
    ways: Tensor
    given: Tensor
    cuts: Tensor


class Operated(NamedTuple):
    """A training request for the operator tagger."""

    text: Text
    hints: Tensor
    allowed: Tensor
    in_value: Tensor
    """For the words of a test, 1 where they say its value and 0 where not. The rest have -1."""
    answers: list[Answer]


class OperatorTagger(nn.Module):
    def __init__(self, encoder_size: int) -> None:
        super().__init__()
        self.words = WordInput(encoder_size, 96, dropout=0.25, piece_size=24)
        self.lstm = nn.LSTM(
            size := self.words.size + HINTS, _HIDDEN, bidirectional=True, batch_first=True
        )
        self.word = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * _HIDDEN + size, _SPAN), nn.ReLU())
        self.heads = nn.Linear(_SPAN, 2 + 2 * len(Label))
        # The encoder gives "at least" and "at most" nearly one vector, and these tell them apart.
        self.ngrams = nn.Embedding(_BUCKETS, _NGRAM)
        nn.init.normal_(self.ngrams.weight, std=0.003)
        self.labels = nn.Embedding(len(Label), _SPAN)
        self.span = nn.Sequential(nn.Dropout(0.1), nn.Linear(3 * _SPAN + _NGRAM, _SPAN))
        self.query = nn.Linear(_SPAN, 2 * _JOINT)
        self.alone = nn.Linear(_SPAN, 1 + len(Cut))
        self.names = nn.Linear(encoder_size, _JOINT, bias=False)
        self.features = nn.Linear(FEATURES, _JOINT)
        self.joint = nn.Sequential(nn.ReLU(), nn.Linear(2 * _JOINT, _JOINT), nn.ReLU())
        self.verdicts = nn.Linear(_JOINT + FEATURES, 1 + len(WAYS) + len(Given))

    def forward(self, batch: Batch, hints: Tensor) -> Read:
        words = torch.cat([self.words(batch), 3 * hints], -1)
        states = self.word(torch.cat([self.lstm(words)[0], words], -1))
        heads = self.heads(states)
        ngrams = 3 * self.ngrams(torch.stack(word_pairs(batch.pieces, _BUCKETS))).sum(0)
        return Read(torch.cat([states, ngrams], -1), heads[..., 1:], heads[..., 0])

    def span_state(self, states: Tensor, words: range, label: Label) -> Tensor:
        own, ngrams = states[words.start : words.stop].split([_SPAN, _NGRAM], -1)
        state = self.span(torch.cat([own.amax(0), own[0], own[-1], ngrams.sum(0)]))
        return torch.relu(state + 0.3 * self.labels.weight[label])

    def of_span(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The logit that no operand is meant, and the logit of each `Cut`."""
        logits = self.alone(states)
        return logits[..., 0], logits[..., 1:]

    def point(self, states: Tensor, vectors: Tensor, features: Tensor) -> Pointed:
        """Score operands for a span. `states` has a span state for each, or one for all."""
        query, own = self.query(states).split(_JOINT, -1)
        names = self.names(dropout(vectors, 0.2, self.training) * vectors.shape[-1] ** 0.5 / 2)
        joint = self.joint(torch.cat([own + self.features(features) + names, query * names], -1))
        logits = self.verdicts(torch.cat([joint, features], -1))
        fit, ways, given = logits.split([1, len(WAYS), len(Given)], -1)
        return Pointed(fit[..., 0] + (query * names).sum(-1) / _JOINT**0.5, ways, given)

    def fit(
        self, items: Sequence[Operated], schedule: Schedule, rng: random.Random, progress: Progress
    ) -> None:
        fit(self, items, self._loss, schedule, rng, "Operators", progress, lambda i: len(i.allowed))

    def _loss(self, batch: list[Operated]) -> Tensor:
        texts = Batch.of([item.text for item in batch])
        texts.shapes[..., Shape.CAPITAL : Shape.ACRONYM + 1] *= torch.rand(len(batch), 1, 1) > 0.15
        read = self(texts, torch.stack([item.hints for item in batch]))
        loss = any_of(read.tags, torch.stack([item.allowed for item in batch])).sum()
        wanted = torch.stack([item.in_value for item in batch])
        loss += binary_cross_entropy_with_logits(
            read.in_value, wanted, (wanted >= 0).float(), reduction="sum"
        )
        answers = [(n, each) for n, item in enumerate(batch) for each in item.answers]
        if answers:
            spans = [self.span_state(read.states[n], a.words, a.label) for n, a in answers]
            loss += self._pointing_loss(torch.stack(spans), [each for _, each in answers])
        return loss / len(batch)

    def _pointing_loss(self, spans: Tensor, answers: Sequence[Answer]) -> Tensor:
        counts = [len(each.right) for each in answers]
        owners = torch.arange(len(answers)).repeat_interleave(torch.tensor(counts))
        vectors = torch.cat([part for each in answers for part in each.vectors])
        # Names are dropped at random, so that the features which hold on any API are learned too.
        vectors = vectors * (torch.rand(len(answers), 1) > _NAMELESS)[owners]
        pointed = self.point(spans[owners], vectors, torch.cat([a.features for a in answers]))
        none, cuts = self.of_span(spans)
        fits = pad_sequence(list(pointed.fit.split(counts)), True, -1e9)
        right = pad_sequence([each.right for each in answers], True)
        loss = any_of(torch.cat([fits, none[:, None]], 1), nn.functional.pad(right, (0, 1))).sum()
        # With the right operand masked, the right answer is "no operand".
        hidden = torch.cat([fits.masked_fill(right, -1e9), none[:, None]], 1).log_softmax(1)
        loss -= _HIDDEN_OPERAND * hidden[:, -1].sum()
        is_right = torch.cat([each.right for each in answers])
        ways, given, cut = (
            torch.stack(part) for part in zip(*(a[-3:] for a in answers), strict=True)
        )
        loss += any_of(pointed.ways[is_right], ways[owners[is_right]]).sum()
        loss += any_of(pointed.given[is_right], given[owners[is_right]]).sum()
        return loss + any_of(cuts, cut).sum()
