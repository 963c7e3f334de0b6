"""What examples and corrections have taught. It is kept apart, and reaches only their goals."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
from torch import Tensor

from kgflow.networks.tagger import Tagger

NO_GOAL = ""
UNLIKELY = 0.01
"""The probability from which a bias starts, where the model gave none."""
_UNRELATED = 0.2


@dataclass(frozen=True, slots=True)
class Lesson:
    """One request, and what is right for it."""

    goal: str
    fading: int
    """The power of the similarity by which it counts for less, the less a request is like it."""
    bias: float = 0.0
    """What it adds to its goal's logit."""
    lookups: tuple[str, ...] | None = None
    """The other calls of its best flow, where they are known."""
    is_one_request: bool = False


@dataclass(frozen=True, eq=False)
class Lessons:
    lessons: tuple[Lesson, ...]
    vectors: Tensor
    """Of each lesson's request."""
    tagger: Tagger | None = None
    tagged: frozenset[str] = frozenset()
    """The goals that the tagger has been fitted to."""

    def near(self, vector: Tensor, goals: Collection[str]) -> list[tuple[Lesson, float]]:
        """Those that bear on a request to a catalog with these goals, each with how much."""
        own = [each.goal in goals for each in self.lessons]
        if not any(own):
            return []
        rows = zip(self.lessons, own, similarity(self.vectors, vector).tolist(), strict=True)
        return [(e, near**e.fading) for e, is_own, near in rows if near and (is_own or not e.goal)]


def similarity(first: Tensor, second: Tensor) -> Tensor:
    """From 1 for the same words down to exactly 0, so that a lesson leaves the unrelated alone."""
    return ((first @ second - _UNRELATED) / (1 - _UNRELATED)).clamp(0, 1).square()


def biased(probabilities: Tensor, biases: Tensor) -> Tensor:
    """Even a probability of 0 can rise, and with no bias none changes."""
    factors = biases.clamp(max=60).exp()
    odds = probabilities * factors + UNLIKELY * (factors - 1).clamp(min=0)
    return odds / odds.sum(-1, keepdim=True)


def no_lessons(encoder_size: int) -> Lessons:
    return Lessons((), torch.zeros(0, encoder_size))
