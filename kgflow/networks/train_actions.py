"""Training action search: all of it, or only the outputs of some actions."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kgflow.networks.action_search import VOTERS
from kgflow.networks.examples import Example, small_talk
from kgflow.networks.loops import Schedule, fit, minimise
from kgflow.networks.text import Batch, Text
from kgflow.networks.trainer import Trainer

SCHEDULE = Schedule(epochs=6, rate=3e-3, batch=64, least_steps=200)
_JOINS = (" and ", " and ", " and ", " and then ", ", then ", " then ", ". ", ", and ", "; ", ", ")
_RARER_JOINS = (" and also ", ". Also ", ", but ", " but ", ". Then ", ", so ")
_NEGATIONS = ("don't ", "do not ")
_UNKNOWN = -100


@dataclass(frozen=True, slots=True)
class _Item:
    text: Text
    output: int
    second_request: int = 0
    """The word at which it starts, if any."""


def train_action_search(
    trainer: Trainer, examples: Sequence[Example], others: Sequence[Example]
) -> None:
    """Learn the goals of `examples`, and from them and `others` where a request ends."""
    model = trainer.model
    network = model.networks.action_search
    items = [_Item(trainer.texts[each.text], _output(trainer, each)) for each in examples]
    items += [_Item(trainer.texts[each.text], _UNKNOWN) for each in others[::4]]
    items += _joined(trainer, [examples, others], len(examples) // 4)

    def loss(batch: list[_Item]) -> Tensor:
        features, boundaries = network.read(Batch.of([item.text for item in batch]))
        votes = network.votes(features, len(model.actions))
        logits, outputs = (
            torch.cat(votes),
            torch.tensor([item.output for item in batch] * len(votes)),
        )
        starts = torch.tensor([item.second_request for item in batch])[:, None]
        is_start = (torch.arange(boundaries.shape[1]) == starts) & (starts > 0)
        goals = nn.functional.cross_entropy(logits, outputs, reduction="sum", label_smoothing=0.02)
        splits = nn.functional.binary_cross_entropy_with_logits(
            boundaries, is_start.float(), reduction="sum", pos_weight=torch.tensor(3.0)
        )
        return (goals + 0.5 * splits) / len(batch)

    fit(
        network,
        items,
        loss,
        length=lambda item: len(item.text.words),
        schedule=SCHEDULE,
        task="Action search",
        progress=trainer.progress,
        rng=trainer.rng,
    )


def train_outputs(
    trainer: Trainer, examples: Sequence[Example], known: int, contrast: Sequence[Example]
) -> None:
    """Learn the outputs of the examples' goals, and change nothing else.

    Args:
        known: how many actions the model had before.
        contrast: examples of its other goals, which must keep their answers.
    """
    model = trainer.model
    network = model.networks.action_search
    taught = sorted({_output(trainer, each) for each in examples} - {0})
    every = [*examples, *contrast, *_unrelated(trainer, examples)]
    outputs = torch.tensor([_output(trainer, each) for each in every])
    with torch.no_grad():
        # A new action starts as a copy of "out of scope", and is carved out of it.
        fresh = slice(known + 1, len(model.actions) + 1)
        network.outputs.weight[fresh] = network.outputs.weight[0]
        network.outputs.bias[fresh] = network.outputs.bias[0] - 3 * VOTERS
        features = torch.cat([network.read(Batch.of([trainer.texts[e.text]]))[0] for e in every])
        before = network(features, len(model.actions))[:, : len(model.actions) + 1]

    change = torch.zeros(len(taught), features.shape[1], requires_grad=True)
    rows = nn.functional.one_hot(torch.tensor(taught, dtype=torch.long), before.shape[1]).float()

    def loss() -> Tensor:
        logits = before + features @ change.T @ rows
        return nn.functional.cross_entropy(logits, outputs, reduction="sum")

    if taught:
        minimise([change], loss, 0.25)
    with torch.no_grad():
        network.outputs.weight[taught] += change * VOTERS
    trainer.progress("Action search", 1, 1)


def _output(trainer: Trainer, example: Example) -> int:
    return trainer.model.actions.index(example.goal.iri) + 1 if example.goal else 0


def _joined(trainer: Trainer, corpora: Sequence[Sequence[Example]], count: int) -> list[_Item]:
    """Two requests in one utterance, one of which may be negated."""
    rng = trainer.rng
    requests = [
        [each.text for each in examples if each.goal and 1 < len(each.text.split()) <= most]
        for examples in corpora
        for most in (4, 10)
    ]
    requests = [texts for texts in requests if texts]
    pairs = []
    for _ in range(count if requests else 0):
        first, second = (rng.choice(rng.choice(requests)) for _ in range(2))
        first, second = first.rstrip(".?!"), second[0].lower() + second[1:]
        join = rng.choice(_JOINS if rng.random() < 0.8 else _RARER_JOINS)
        if "but" in join:
            second = rng.choice(_NEGATIONS) + second
        elif rng.random() < 0.1:
            first, second = (
                rng.choice(_NEGATIONS) + first.lower(),
                rng.choice(("just ", "")) + second,
            )
        pairs.append((first + join, second))
    trainer.encode(first + second for first, second in pairs)
    texts = [(trainer.texts[first + second], len(first)) for first, second in pairs]
    return [_Item(text, _UNKNOWN, len(text.covered(0, start))) for text, start in texts]


def _unrelated(trainer: Trainer, examples: Sequence[Example]) -> list[Example]:
    """Stock sentences to decline, less those that are like something to be learned."""
    sentences = small_talk()
    trainer.encode(sentences)
    wanted = [trainer.texts[each.text].vector for each in examples if each.goal]
    return [
        Example(sentence, None)
        for sentence in sentences
        if all(float(vector @ trainer.texts[sentence].vector) < 0.5 for vector in wanted)
    ]
