"""Training the skimmer, on sentences that are for no catalog."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgflow.networks.loops import Schedule, any_of, fit
from kgflow.networks.skimmer import Effect, Part
from kgflow.networks.text import Batch, Text
from kgflow.networks.trainer import Trainer
from kgflow.support.markup import Mark

SCHEDULE = Schedule(epochs=4, rate=4e-3)
PERSON = "PERSON"
"""Beside NAME in a mark, it says that the name is a person's."""
_SMOOTHING = 0.03


@dataclass(frozen=True, slots=True)
class Skimmed:
    """A sentence whose marks name the `Part`s that their words may be. Other words are fillers."""

    text: str
    marks: tuple[Mark, ...]
    effects: tuple[Effect, ...]
    """Those that it may have."""
    starts: tuple[int, ...] = ()
    """The characters at which a further request starts."""


_Item = tuple[Text, Tensor, Tensor, Tensor]


def train_skimmer(trainer: Trainer, sentences: Sequence[Skimmed]) -> None:
    network = trainer.model.networks.skimmer
    trainer.encode(each.text for each in sentences)

    def smoothed(logits: Tensor, allowed: Tensor) -> Tensor:
        """Templates are easier than people, so it must not grow too sure."""
        return (any_of(logits, allowed) - _SMOOTHING * logits.log_softmax(-1).mean(-1)).sum()

    def loss(batch: list[_Item]) -> Tensor:
        texts, *targets = zip(*batch, strict=True)
        parts, flags, effects = network(Batch.of(texts))
        allowed, flagged, meant = map(torch.stack, targets)
        flagging = nn.functional.binary_cross_entropy_with_logits(
            flags, flagged.clamp(min=0), (flagged >= 0).float(), reduction="sum"
        )
        return (smoothed(parts, allowed) + flagging + 2 * smoothed(effects, meant)) / len(batch)

    fit(
        network,
        [_item(trainer.texts[each.text], each) for each in sentences],
        loss,
        length=lambda item: len(item[0].words),
        schedule=SCHEDULE,
        task="Skimmer",
        progress=trainer.progress,
        rng=trainer.rng,
    )


def _item(text: Text, sentence: Skimmed) -> _Item:
    allowed = [{Part.FILLER} for _ in text.words]
    flags = [[float(word.start in sentence.starts), -1.0] for word in text.words]  # -1: not known
    for mark in sentence.marks:
        for place, word in enumerate(text.covered(mark.start, mark.end)):
            parts = {Part[name] for name in mark.slots if name != PERSON}
            if parts == {Part.NAME}:
                flags[word][1] = float(PERSON in mark.slots)
            allowed[word] = {Part.MORE_NAME if place and p is Part.NAME else p for p in parts}
    return (
        text,
        torch.tensor([[part in parts for part in Part] for parts in allowed]),
        torch.tensor(flags),
        torch.tensor([effect in sentence.effects for effect in Effect]),
    )
