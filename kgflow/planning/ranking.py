"""The order of a request's flows: the ranker's score, less what each costs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from kgflow.catalog import Catalog
from kgflow.core.action import Action
from kgflow.core.flow import Flow
from kgflow.core.step import Step
from kgflow.networks.model import Model
from kgflow.networks.ranker import FlowBatch, Sequences
from kgflow.networks.text import Batch, Text
from kgflow.nlu.requests import Request


class Ranking:
    def __init__(self, model: Model, catalog: Catalog) -> None:
        self._model, self._catalog = model, catalog

    def ranked(self, pools: Iterable[list[Flow]], requests: Sequence[Request]) -> Iterator[Flow]:
        """Pool by pool, and no later flow above an earlier, so the order does not depend on k."""
        ceiling, outlined = math.inf, any(each.outlines for each in requests)
        for pool in pools:
            # An outline's score stands as it is, and the ranker only reorders those near it.
            scored = self.rescore(pool, requests) if len(pool) > 1 or not outlined else pool
            shift = pool[0].score - max(flow.score for flow in scored) if outlined else 0
            scored = [replace(flow, score=round(flow.score + shift, 3)) for flow in scored]
            for flow in sorted(scored, key=lambda flow: -flow.score):
                ceiling = min(ceiling, flow.score)
                yield replace(flow, score=ceiling)

    def rescore(self, flows: Sequence[Flow], requests: Sequence[Request]) -> list[Flow]:
        """Add the ranker's score for each goal's steps to the search's own."""
        goals = [request.goal for request in requests]
        parts = zip(*(steps_by_goal(flow, goals) for flow in flows), strict=True)
        scores = [
            self.scores(request.text, steps) for request, steps in zip(requests, parts, strict=True)
        ]
        return [
            replace(flow, score=round(flow.score + sum(own), 3))
            for flow, *own in zip(flows, *scores, strict=True)
        ]

    @torch.inference_mode()
    def scores(self, text: Text, flows: Sequence[Sequence[Step]]) -> list[float]:
        """The ranker's score for each flow of a clause."""
        sequences = [Sequences.of(steps, self._catalog, text) for steps in flows]
        batch = FlowBatch.of([sequences], self._model.featurizer)
        texts, goal = Batch.of([text]), flows[0][-1].action
        scores: Tensor = self._model.networks.ranker(texts, batch)
        if (lessons := self._model.lessons) and (
            trust := self._model.trust_in_lessons(text, goal.iri)
        ):
            scores = scores.lerp(lessons.ranker(texts, batch), trust)
        return scores.tolist()


def steps_by_goal(flow: Flow, goals: Sequence[Action]) -> list[list[Step]]:
    """Each goal's step, with the steps since the goal before it."""
    parts: list[list[Step]] = [[]]
    for step in flow.steps:
        parts[-1].append(step)
        is_next_goal = step.action == goals[len(parts) - 1]
        if is_next_goal and len(parts) < len(goals):
            parts.append([])
    return parts
