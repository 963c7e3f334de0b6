"""What can be told of a request before any catalog is known: each word's part, and its effect."""

from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor, nn

from kgflow.networks.encoders import Vectors
from kgflow.networks.text import Batch, Text, WordInput

_HIDDEN = 80


class Part(IntEnum):
    """In "delete the spam comment on issue 7": delete, the, issue, spam, (a second word), 7."""

    FOCUS = 0
    FILLER = 1
    REFERENCE = 2
    NAME = 3
    MORE_NAME = 4
    VALUE = 5


class Effect(IntEnum):
    READ = 0
    ADD = 1
    CHANGE = 2
    REMOVE = 3
    ACT = 4
    """A verb of the API's own, such as "approve"."""


@dataclass(frozen=True, slots=True)
class Skim:
    """Probabilities."""

    parts: Vectors
    """[words, Part]"""
    effects: Vectors
    people: Vectors
    """For each word of a name, that the name is a person's."""
    starts_request: list[float]


class Skimmer(nn.Module):
    def __init__(self, encoder_size: int) -> None:
        super().__init__()
        self.words = WordInput(encoder_size, 96, dropout=0.35)
        self.lstm = nn.LSTM(self.words.size, _HIDDEN, bidirectional=True, batch_first=True)
        self.dropout = nn.Dropout(0.3)
        self.parts = nn.Linear(2 * _HIDDEN, len(Part) + 2)
        self.effects = nn.Linear(2 * _HIDDEN, len(Effect))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of each word's part; that it starts a request, and is a person; of the effect."""
        context = self.dropout(self.lstm(self.words(batch))[0])
        parts, flags = self.parts(context).split([len(Part), 2], -1)
        return parts, flags, self.effects(context.amax(1))

    @torch.inference_mode()
    def skim(self, text: Text) -> Skim:
        parts, flags, effects = (each[0] for each in self(Batch.of([text])))
        starts, people = flags.sigmoid().unbind(-1)
        return Skim(
            parts.softmax(-1).numpy(), effects.softmax(-1).numpy(), people.numpy(), starts.tolist()
        )
