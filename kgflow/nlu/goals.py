"""The goals that a text may ask for, and the outlines of those that are planned by outline."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache

import torch

from kgflow.core.action import Action
from kgflow.networks.model import Model
from kgflow.networks.text import Batch, Text
from kgflow.nlu.clauses import may_start_clause
from kgflow.nlu.outlining.appraisal import Appraisal
from kgflow.nlu.outlining.beam import Outline
from kgflow.nlu.outlining.outliner import Outliner
from kgflow.nlu.recall import Recall
from kgflow.search.bindings.space import Space
from kgflow.search.slots import MAX_SLOTS
from kgflow.support.progress import Progress, silent


@dataclass(frozen=True, slots=True)
class Intent:
    """What action search makes of a text."""

    goals: list[tuple[Action, float]]
    """With their probabilities, likeliest first."""
    confidence: float
    """That the likeliest goal is meant, rather than nothing in the catalog."""
    starts_request: list[float]
    """For each word, the probability that a new request starts there."""
    outlines: dict[Action, list[Outline]] = field(default_factory=dict)
    """For the goals that are planned by outline, best first."""
    appraisal: Appraisal | None = None


class GoalFinder:
    """A trained goal with few suppliers is left to the tagger. Any other is outlined first."""

    def __init__(self, model: Model, space: Space, progress: Progress = silent) -> None:
        self.model, self._space = model, space
        goals = space.catalog.goals
        self._outputs = {iri: output for output, iri in enumerate(model.actions, 1)}
        self._trained = [goal for goal in goals if goal.iri in self._outputs]
        self.has_new_goals = len(self._trained) < len(goals)
        self.outliner = cache(lambda: Outliner(model, space.catalog, progress))
        self.is_wide = cache(self._is_wide)
        taught = model.lessons.goals if model.lessons else ()
        self._taught = {str(goal.iri): goal for goal in goals if str(goal.iri) in taught}

    def is_outlined(self, goal: Action) -> bool:
        return goal.iri not in self._outputs or self.is_wide(goal)

    @torch.inference_mode()
    def intent(self, text: Text) -> Intent:
        intent = self.untaught_intent(text)
        if not (recall := self._recall(text)).lessons:
            return intent
        goals = recall.shares(dict(intent.goals), self._taught)
        outlines, appraisal = dict(intent.outlines), intent.appraisal
        # The beam for all goals drops those far behind, and the outlines of those a little behind.
        for goal in _likely(goals):
            if str(goal.iri) in self._taught and self.is_outlined(goal):
                appraisal = appraisal or self.outliner().appraise(text)
                outlines[goal] = recall.outlines(self.outliner().outlines(appraisal, [goal]))
        return Intent(
            _ranked(goals),
            recall.in_scope(intent.confidence),
            recall.starts_request(intent.starts_request),
            outlines,
            appraisal,
        )

    @torch.inference_mode()
    def untaught_intent(self, text: Text) -> Intent:
        """Without the model's lessons."""
        goals, starts = self._trained_goals(text)
        best = max(goals.values(), default=0)
        confidence = best / max(best + 1 - sum(goals.values()), 1e-9)
        wide = [goal for goal in _likely(goals) if self.is_wide(goal)]
        if not self.has_new_goals and not wide:
            return Intent(_ranked(goals), confidence, starts)

        outliner = self.outliner()
        appraisal = outliner.appraise(text)
        outlines = _by_goal(outliner.outlines(appraisal)) if self.has_new_goals else {}
        if new := self._new_goals(appraisal, outlines, sum(goals.values())):
            rest = 1 - sum(new.values())
            confidence = confidence * rest + 1 - rest
            goals = {goal: share * rest for goal, share in goals.items()} | new
            if rest < 0.5:
                starts = list(map(max, starts, appraisal.gist.skim.starts_request))
        outlines = {goal: outlines[goal] for goal in new}
        outlines |= _by_goal(outliner.outlines(appraisal, wide)) if wide else {}
        return Intent(_ranked(goals), confidence, starts, outlines, appraisal)

    @torch.inference_mode()
    def outlines(
        self, text: Text, goal: Action, held: Collection[str] = ()
    ) -> tuple[list[Outline], Appraisal | None]:
        """Those for a goal that is known to be meant, if it is planned by outline."""
        if not self.is_outlined(goal):
            return [], None
        appraisal = self.outliner().appraise(text)
        outlines = self.outliner().outlines(appraisal, [goal], held)
        return self._recall(text).outlines(outlines), appraisal

    def _recall(self, text: Text) -> Recall:
        lessons = self.model.lessons
        return Recall(lessons.near(text.vector, self._taught) if lessons else ())

    def _trained_goals(self, text: Text) -> tuple[dict[Action, float], list[float]]:
        """What the model gives to an action that this catalog lacks is out of scope here."""
        if not self._trained and not may_start_clause(text.sentence, text.words):
            return {}, [0.0] * len(text.words)
        search = self.model.networks.action_search
        features, boundaries = search.read(Batch.of([text]))
        outputs = search(features, len(self.model.actions))[0].softmax(0).tolist()
        goals = {goal: outputs[self._outputs[goal.iri]] for goal in self._trained}
        return goals, boundaries[0].sigmoid().tolist()

    def _new_goals(
        self, appraisal: Appraisal, outlines: dict[Action, list[Outline]], in_scope: float
    ) -> dict[Action, float]:
        """Untrained goals compete with the others, as far as action search believes in those."""
        best = [own[0] for own in outlines.values()]
        is_new = torch.tensor([each.goal.iri not in self._outputs for each in best])
        if not is_new.any():
            return {}
        scores = torch.tensor([each.score for each in best], dtype=torch.float64)
        weights = scores.softmax(0) * torch.where(is_new, 1, max(in_scope, 1e-6))
        meant = self.outliner().in_scope(appraisal, best[int((weights * is_new).argmax())])
        shares = (weights / weights.sum() * meant).tolist()
        return {o.goal: share for o, share, new in zip(best, shares, is_new, strict=True) if new}

    def _is_wide(self, goal: Action) -> bool:
        slots = self._space.slot_map(goal).slots
        return len(slots) >= MAX_SLOTS or any(slot.port and slot.port.wire.picks for slot in slots)


def _likely(goals: dict[Action, float]) -> list[Action]:
    best = max(goals.values(), default=0)
    return [goal for goal, share in goals.items() if share > best / 20]


def _ranked(goals: dict[Action, float]) -> list[tuple[Action, float]]:
    return sorted(goals.items(), key=lambda item: (-float(f"{item[1]:.5g}"), item[0].iri))


def _by_goal(outlines: Sequence[Outline]) -> dict[Action, list[Outline]]:
    grouped: dict[Action, list[Outline]] = {}
    for outline in outlines:
        grouped.setdefault(outline.goal, []).append(outline)
    return grouped
