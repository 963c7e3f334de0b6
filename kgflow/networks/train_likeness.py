"""Calibrating the score for untrained goals, on small catalogs drawn from larger ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from kgflow.networks.descriptions import describe_action
from kgflow.networks.examples import Corpus, Example, small_talk
from kgflow.networks.likeness import ActionIndex
from kgflow.networks.loops import minimise
from kgflow.networks.trainer import Trainer

_CATALOGS = 240
_SIZES = (1, 2, 4, 8, 16)
_IN_SCOPE, _OUT_OF_SCOPE = 24, 6
_NEAR_MISS_AMONG = 40
_DECLINE_WEIGHT = 2.0


def train_likeness(trainer: Trainer, corpora: Sequence[Corpus]) -> None:
    network = trainer.model.networks.likeness
    sentences = small_talk()
    network.small_talk[: len(sentences)] = trainer.model.featurizer.vectors(sentences)
    features, vectors, numbers = zip(*_episodes(trainer, corpora), strict=True)
    padded, targets = pad_sequence(list(features), batch_first=True), torch.tensor(numbers)
    absent = torch.arange(padded.shape[1]) >= torch.tensor(list(map(len, features)))[:, None]
    meant = targets >= 0

    def logits() -> Tensor:
        return network.forward(padded).masked_fill(absent, -1e9)

    cross_entropy = nn.functional.cross_entropy
    minimise([network.rank.weight], lambda: cross_entropy(logits()[meant], targets[meant]), 1e-4)
    best, utterances = padded[range(len(padded)), logits().argmax(1)], torch.stack(vectors)
    # Weighted so that at the planner's threshold, declining wrongly is a little worse than not.
    weights = torch.where(meant, 1.0, _DECLINE_WEIGHT * meant.sum() / (~meant).sum().clamp(min=1))
    minimise(
        list(network.scope.parameters()),
        lambda: nn.functional.binary_cross_entropy_with_logits(
            network.in_scope(best, utterances), meant.float(), weights
        ),
        1e-5,
    )


def _episodes(trainer: Trainer, corpora: Sequence[Corpus]) -> Iterator[tuple[Tensor, Tensor, int]]:
    """Each utterance's features, its vector, and its action's number or -1."""
    rng = trainer.rng
    everything = [example for corpus in corpora for example in corpus.examples if example.goal]
    for episode in range(_CATALOGS):
        corpus = rng.choice(corpora)
        by_goal: dict[object, list[Example]] = {}
        for example in corpus.examples:
            by_goal.setdefault(example.goal, []).append(example)
        goals = [goal for goal in corpus.catalog.goals if goal in by_goal]
        goals = rng.sample(goals, min(len(goals), rng.choice(_SIZES)))
        shown = rng.choice((0, 0, 1, 3))
        actions = [
            replace(goal, examples=tuple(each.text for each in rng.choices(by_goal[goal], k=shown)))
            for goal in goals
        ]
        index = ActionIndex(actions, trainer.model.featurizer)
        asked = [rng.choice(by_goal[rng.choice(goals)]) for _ in range(_IN_SCOPE)]
        asked += rng.choices(everything, k=_OUT_OF_SCOPE)
        for _ in range(_OUT_OF_SCOPE if None in by_goal else 0):
            near = trainer.model.featurizer.vectors([describe_action(rng.choice(goals))])[0]
            drawn = rng.choices(by_goal[None], k=_NEAR_MISS_AMONG)
            asked.append(max(drawn, key=lambda each: float(near @ trainer.texts[each.text].vector)))
        for example in asked:
            text = trainer.texts[example.text]
            right = goals.index(example.goal) if example.goal in goals else -1
            yield index.features(text, range(len(actions))), text.vector, right
        trainer.progress("Unseen goals", episode + 1, _CATALOGS)
