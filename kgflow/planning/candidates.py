"""From the goals of an utterance to the flows that search finds for them, best first."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from kgflow.core.action import Action
from kgflow.core.flow import Flow
from kgflow.core.mention import Mention, Slot
from kgflow.nlu.outlining.beam import Outline
from kgflow.nlu.requests import Request
from kgflow.planning.composition import Composer
from kgflow.planning.ordering import in_said_order
from kgflow.search.best_first import TIMEOUT
from kgflow.search.enumeration import Enumeration
from kgflow.search.given import types_of
from kgflow.search.problem import Costs, Problem

POOL = 8
"""How many flows the ranker weighs against one another."""
_OUTLINED_POOL = 4
_GAP = 1.0
"""About the most that the ranker makes up."""
_OUTLINES = 5
_VARIANT = 9.0
"""What a flow pays for only filling in an outline anew, where other chains can be shown."""
_WORST_VARIANT = 11.0


class Candidates:
    """The flows for some requests. Each score is minus the flow's cost.

    Attributes:
        first: the search of the best outlines, which says why if there is no flow.
    """

    def __init__(
        self,
        composer: Composer,
        requests: Sequence[Request],
        given: Collection[str] = (),
        timeout: float = TIMEOUT,
    ) -> None:
        self._composer, self._requests, self._timeout = composer, requests, timeout
        catalog = composer.space.catalog
        have = tuple(type for each in requests for type in types_of(given, each.goal, catalog))
        goals = tuple(each.goal for each in requests)
        self._problem = Problem(Costs.for_utterances(catalog), goals, have=have)
        self.outlined = any(each.outlines for each in requests)
        choices: list[Sequence[Outline | None]] = [
            r.outlines[:_OUTLINES] or [None] for r in requests
        ]
        combinations = sorted(islice(product(*choices), 4000), key=lambda each: -_score(each))
        self._combinations = combinations[:_OUTLINES]
        self._variant = _VARIANT * any(each.has_chains for each in requests)
        self.first = self._search(self._combinations[0])

    def pools(self) -> Iterator[list[Flow]]:
        """The flows, best first, in the groups that the ranker weighs against one another."""
        if self.outlined:
            yield from self._merged()
        else:
            while pool := list(islice(self.first, POOL)):
                yield pool

    def _merged(self) -> Iterator[list[Flow]]:
        """An outline is searched only when its turn comes, and a pool ends at a gap."""
        best, seen = _score(self._combinations[0]), set()
        heap: list[tuple[float, int, Flow | None, Iterator[Flow]]] = [
            (best - _score(each), number, None, self._flows(each, best))
            for number, each in enumerate(self._combinations)
        ]
        pool: list[Flow] = []
        while heap:
            if pool and (len(pool) == _OUTLINED_POOL or heap[0][0] + pool[0].score > _GAP):
                yield pool
                pool = []
            _, number, flow, rest = heapq.heappop(heap)
            if flow:
                if flow.steps not in seen:
                    pool.append(flow)
                seen.add(flow.steps)
                heapq.heappush(heap, (self._variant - flow.score, number, None, rest))
            elif following := next(rest, None):
                heapq.heappush(heap, (-following.score, number, following, rest))
        if pool:
            yield pool

    def _flows(self, outlines: Sequence[Outline | None], best: float) -> Iterator[Flow]:
        search = self.first if outlines is self._combinations[0] else self._search(outlines)
        top = None
        for flow in search:
            extra = 0 if top is None else top - flow.score + self._variant
            top = flow.score if top is None else top
            if extra > _WORST_VARIANT + self._variant:
                return
            yield replace(in_said_order(flow), score=round(_score(outlines) - best - extra, 6))

    def _search(self, outlines: Sequence[Outline | None]) -> Enumeration:
        if not self.outlined:
            mentions = [mention for each in self._requests for mention in each.mentions]
            return self._composer.search(
                replace(self._problem, mentions=tuple(mentions)), self._timeout
            )
        free: set[Action] = set()
        for request, outline in zip(self._requests, outlines, strict=True):
            if outline and request.appraisal:
                free |= request.appraisal.traits.openings.helpers
            else:
                free.update(
                    slot.action for slot in self._composer.space.slot_map(request.goal).slots
                )
        feeds = tuple(frozenset(each.feeds if each else ()) for each in outlines)
        space = self._composer.space.narrowed(frozenset({*free, *self._problem.goals[:-1]}), feeds)
        mentions = []
        for number, (request, outline) in enumerate(zip(self._requests, outlines, strict=True)):
            mentions += request.briefed(outline, space.slot_map(request.goal).slots, number)
        mentions += _carried_over(mentions, [space.slot_map(g).slots for g in self._problem.goals])
        problem = replace(self._problem, mentions=tuple(mentions))
        return self._composer.search(problem, self._timeout, space)


def _score(outlines: Sequence[Outline | None]) -> float:
    return sum(each.score for each in outlines if each)


def _carried_over(mentions: list[Mention], slots: Sequence[Sequence[Slot]]) -> list[Mention]:
    """A key that one request says, such as the repository, holds for those that say none."""
    keys = {
        next(iter(m.readings)).subject: m for m in reversed(mentions) if m.shared and m.readings
    }
    said = {(m.goal, slot.subject) for m in mentions for slot in m.readings}
    carried = []
    for goal, own in enumerate(slots):
        for type, mention in keys.items():
            needing = [s for s in own if s.subject == type and s.port and s.port.required]
            if needing and (goal, type) not in said:
                reading = next(iter(mention.readings.values()))
                carried.append(
                    replace(
                        mention, readings=dict.fromkeys(needing, reading), ignored=1.0, goal=goal
                    )
                )
    return carried
