"""How a model's lessons bear on one request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from kgflow.core.action import Action
from kgflow.networks.lessons import Lesson
from kgflow.nlu.outlining.beam import Outline

UNLIKELY = 0.01
"""The odds from which a pull starts, where the model gave none."""
_WORTH_PLANNING = 1e-3


@dataclass(frozen=True, slots=True)
class Recall:
    """Lessons, each with how much of its pull reaches one request."""

    lessons: Sequence[tuple[Lesson, float]]

    def shares(
        self, shares: Mapping[Action, float], goals: Mapping[str, Action]
    ) -> dict[Action, float]:
        """The goals' probabilities, drawn towards those of the lessons."""
        pulls = dict.fromkeys(shares, 0.0)
        for lesson, near in self.lessons:
            goal = goals[lesson.goal]
            pulls[goal] = pulls.get(goal, 0.0) + near * lesson.goal_pull
        total = sum(shares.values())
        before = torch.tensor([shares.get(goal, 0.0) for goal in pulls]) / max(total, 1e-30)
        after = pulled(before, torch.tensor(list(pulls.values())))
        after /= after.sum().clamp(min=1e-30)
        total = self.in_scope(total)
        return {
            goal: share * total
            for goal, share in zip(pulls, after.tolist(), strict=True)
            if goal in shares or share > _WORTH_PLANNING
        }

    def in_scope(self, probability: float) -> float:
        pull = max(near * lesson.scope_pull for lesson, near in self.lessons)
        odds = torch.tensor(probability / max(1 - probability, 1e-9))
        odds = pulled(odds, torch.tensor(pull))
        return float(odds / (1 + odds))

    def starts_request(self, probabilities: Sequence[float]) -> list[float]:
        whole = max((near for lesson, near in self.lessons if lesson.was_split), default=0.0)
        return [each * (1 - whole) for each in probabilities]

    def outlines(self, outlines: Sequence[Outline]) -> list[Outline]:
        """One goal's outlines, best first once the lessons' look-ups have had their pull."""

        def pull(outline: Outline) -> float:
            calls = str(outline.goal.iri), lookups_of(outline)
            same = [(each, n) for each, n in self.lessons if (each.goal, each.lookups) == calls]
            return max((near * lesson.lookups_pull for lesson, near in same), default=0.0)

        scored = [replace(each, score=each.score + pull(each)) for each in outlines]
        return sorted(scored, key=lambda each: -each.score)


def pulled(odds: Tensor, pull: Tensor) -> Tensor:
    """Odds times e to the pull. Even odds of 0 can rise, and with no pull none change."""
    factor = pull.clamp(max=60).exp()
    return odds * factor + UNLIKELY * (factor - 1).clamp(min=0)


def lookups_of(outline: Outline) -> tuple[str, ...]:
    return tuple(sorted({str(supply.action.iri) for supply in outline.supplies}))
