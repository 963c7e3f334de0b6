"""Goals that a model was never trained on, scored by how like their text the utterance is."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from kgflow.core.action import Action
from kgflow.networks.descriptions import content_stems, describe_action
from kgflow.networks.encoders import Vectors
from kgflow.networks.text import Featurizer, Text
from kgflow.support.markup import unmark
from kgflow.support.progress import Progress, silent

FEATURES = 7
SMALL_TALK = 96
"""Room for this many sentences."""


class Likeness(nn.Module):
    """A few weights, which is why they carry over to any catalog."""

    small_talk: Tensor

    def __init__(self, encoder_size: int) -> None:
        super().__init__()
        self.rank = nn.Linear(FEATURES, 1, bias=False)
        self.scope = nn.Linear(FEATURES + 1, 1)
        self.register_buffer("small_talk", torch.zeros(SMALL_TALK, encoder_size))

    def forward(self, features: Tensor) -> Tensor:
        """Logits that say which action is meant, if any is."""
        logits: Tensor = self.rank(features).squeeze(-1)
        return logits

    def in_scope(self, features: Tensor, utterance: Tensor) -> Tensor:
        """A logit that any is meant. It sees the likeliest alone, so their number is moot."""
        idle = (utterance @ self.small_talk.T).amax(-1, keepdim=True)
        nearer_to_small_talk = torch.relu(idle - features[..., :1])
        logit: Tensor = self.scope(torch.cat([features, nearer_to_small_talk], -1)).squeeze(-1)
        return logit


class ActionIndex:
    """The texts of some actions, embedded once."""

    def __init__(
        self, actions: Sequence[Action], featurizer: Featurizer, progress: Progress = silent
    ) -> None:
        self.actions = actions
        self.numbers = {action: number for number, action in enumerate(actions)}
        self.have_examples = np.array([bool(action.examples) for action in actions])
        self._featurizer = featurizer
        self._sentences = [
            [describe_action(action), *(unmark(example)[0] for example in action.examples)]
            for action in actions
        ]
        sentences = [sentence for own in self._sentences for sentence in own]
        featurizer.prepare([*sentences, *(action.label for action in actions)], progress)
        owners = torch.tensor([number for number, own in enumerate(self._sentences) for _ in own])
        sums = torch.zeros(len(actions), featurizer.encoder.size)
        self._centroids = nn.functional.normalize(
            sums.index_add_(0, owners, featurizer.vectors(sentences))
        )
        self._details = cache(self._details_of)

    def nearest(self, text: Text, count: int) -> tuple[list[int], Vectors]:
        """The actions nearest to the text, by number, and their cosines."""
        cosines = self._centroids @ text.vector
        near = cosines.topk(min(count, len(cosines))).indices.sort().values
        return near.tolist(), cosines[near].numpy()

    def cosines(self, vector: Vectors, numbers: Sequence[int]) -> Vectors:
        cosines: Vectors = self._centroids.numpy()[numbers] @ vector
        return cosines

    def features(self, text: Text, numbers: Sequence[int]) -> Tensor:
        """[actions, FEATURES]"""
        centroids = self._centroids[list(numbers)] @ text.vector
        said = {stem for stem in text.stems if len(stem) > 2}
        rows = []
        for number, centroid in zip(numbers, centroids.tolist(), strict=True):
            vectors, label_stems, all_stems = self._details(number)
            label, description, *examples = (vectors @ text.vector).tolist()
            by_meaning = centroid, description, label, max([description, *examples])
            by_words = (
                len(said & label_stems) / max(len(label_stems), 1),
                len(said & all_stems) / (len(said) + 1),
            )
            rows.append((*by_meaning, *by_words, float(bool(examples))))
        return torch.tensor(rows)

    @staticmethod
    def beyond(features: Tensor, cosine: float) -> Tensor:
        """By how much each action's nearest example is nearer than that."""
        description, nearest = features[:, 1], features[:, 3]
        return (nearest - cosine).clamp(min=0) * (nearest > description)

    def _details_of(self, number: int) -> tuple[Tensor, set[str], set[str]]:
        label, sentences = self.actions[number].label, self._sentences[number]
        vectors = self._featurizer.vectors([label, *sentences])
        return vectors, content_stems(label), content_stems(" ".join(sentences))
