"""What ratings have taught a model. It is kept apart, so that it reaches only the rated goals."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from kgflow.networks.ranker import Ranker
from kgflow.networks.tagger import Tagger

_UNRELATED = 0.2
_FULL_SUPPORT = 0.5


@dataclass(frozen=True, slots=True)
class Lesson:
    """One request whose flows were rated. Each pull is a logit, and fades with distance."""

    goal: str
    fading: int
    """The power of the nearness by which it does."""
    lookups: tuple[str, ...] = ()
    goal_pull: float = 0.0
    scope_pull: float = 0.0
    lookups_pull: float = 0.0
    was_split: bool = False
    """Whether the model took it for several requests."""


@dataclass(frozen=True, eq=False)
class Lessons:
    lessons: tuple[Lesson, ...]
    vectors: Tensor
    """Of each lesson's request."""
    tagger: Tagger
    ranker: Ranker
    """With the tagger, for the lessons' goals alone."""

    @cached_property
    def goals(self) -> frozenset[str]:
        return frozenset(lesson.goal for lesson in self.lessons)

    def near(self, vector: Tensor, goals: Collection[str]) -> list[tuple[Lesson, float]]:
        """The lessons for these goals that bear on a request, each with how much."""
        pairs = zip(self.lessons, nearness(self.vectors, vector).tolist(), strict=True)
        return [(e, near**e.fading) for e, near in pairs if near and e.goal in goals]

    def support(self, vector: Tensor, goal: str) -> float:
        """From 0 to 1: how many of a goal's rated requests are near this one, and how near."""
        pairs = zip(self.lessons, nearness(self.vectors, vector).tolist(), strict=True)
        total = sum(near for lesson, near in pairs if lesson.goal == goal)
        return min(total / _FULL_SUPPORT, 1.0)


def nearness(first: Tensor, second: Tensor) -> Tensor:
    """From 1 for the same words down to exactly 0, so that a lesson leaves the unrelated alone."""
    return ((first @ second - _UNRELATED) / (1 - _UNRELATED)).clamp(0, 1).square()
