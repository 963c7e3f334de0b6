"""How hard each rated request must pull on those like it, to come out right itself."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from kgflow.learning.cases import Case
from kgflow.networks.lessons import Lesson, nearness
from kgflow.networks.loops import minimise
from kgflow.nlu.goals import GoalFinder, Intent
from kgflow.nlu.recall import UNLIKELY, lookups_of

_DECAY = 0.003
_MARGIN = 2.0
"""By how much, as a logit, a request is put in scope, and its look-ups ahead of others."""
_FADING_IF_TRAINED = 2
"""A trained goal's bounds rest on many utterances, so one rating moves them only nearby."""


def with_lessons_for(
    finder: GoalFinder, cases: Sequence[Case], earlier: Sequence[Lesson], vectors: Tensor
) -> tuple[Lesson, ...]:
    """The earlier lessons, and one for each case. `vectors` are those of both, in that order."""
    intents = [finder.untaught_intent(case.text) for case in cases]
    fresh = [_lesson(finder, *each) for each in zip(cases, intents, strict=True)]
    solved = torch.tensor([case.is_solved for case in cases])
    pulls = _goal_pulls([*earlier, *fresh], vectors, intents, solved)
    return (*earlier, *(replace(e, goal_pull=pull) for e, pull in zip(fresh, pulls, strict=True)))


def _lesson(finder: GoalFinder, case: Case, intent: Intent) -> Lesson:
    fading = _FADING_IF_TRAINED if case.goal.iri in finder.model.actions else 1
    lesson = Lesson(str(case.goal.iri), fading)
    if not case.is_solved:
        return lesson
    lookups, lookups_pull = _lookups(finder, case)
    return replace(
        lesson,
        lookups=lookups,
        lookups_pull=lookups_pull,
        scope_pull=_scope_pull(intent.confidence),
        was_split=case.was_split,
    )


def _scope_pull(confidence: float) -> float:
    """None for a request that is in scope already, so that no more is let in than must be."""
    if confidence >= 0.5:
        return 0.0
    return _MARGIN - math.log(confidence / (1 - confidence) + UNLIKELY)


def _lookups(finder: GoalFinder, case: Case) -> tuple[tuple[str, ...], float]:
    """The look-ups of the outline that is most like the right flow, and what puts it first."""
    outlines, _ = finder.outlines(case.text, case.goal)
    called = {str(step.action.iri) for step in case.flows[0].steps}
    possible = [each for each in outlines if called.issuperset(lookups_of(each))]
    right = max(possible, key=lambda each: len(lookups_of(each)), default=None)
    if right is None or case.had_values or len(outlines) == 1:
        return (), 0.0
    rival = max(each.score for each in outlines if each is not right)
    return lookups_of(right), max(rival - right.score + _MARGIN, 0.0)


def _goal_pulls(
    lessons: Sequence[Lesson], vectors: Tensor, intents: Sequence[Intent], solved: Tensor
) -> list[float]:
    """For the last lessons, which have these intents. They are fitted together, as they overlap."""
    known = len(lessons) - len(intents)
    rivals = {str(goal.iri) for intent in intents for goal, _ in intent.goals}
    column = {goal: n for n, goal in enumerate(sorted(rivals | {each.goal for each in lessons}))}
    shares = torch.zeros(len(intents), len(column))
    for row, intent in zip(shares, intents, strict=True):
        for goal, share in intent.goals:
            row[column[str(goal.iri)]] = share
    # A pull starts from `UNLIKELY` odds at the least. Written so, the loss is convex.
    before = (nn.functional.normalize(shares, p=1, eps=1e-30) + UNLIKELY).log()
    goals = torch.tensor([column[each.goal] for each in lessons])
    towards = nn.functional.one_hot(goals, len(column))
    reach = nearness(vectors[known:], vectors.T) ** torch.tensor([e.fading for e in lessons])
    settled = torch.tensor([each.goal_pull for each in lessons[:known]])
    pulls = torch.zeros(len(intents), requires_grad=True)

    def loss() -> Tensor:
        logits = before + reach @ (torch.cat([settled, pulls * solved])[:, None] * towards)
        return (nn.functional.cross_entropy(logits, goals[known:], reduction="none") * solved).sum()

    minimise([pulls], loss, _DECAY)
    return pulls.tolist()
