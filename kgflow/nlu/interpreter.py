"""One model on one catalog: from an utterance to the requests that it may be making."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from kgflow.core.action import Action
from kgflow.core.flow import LeftOut
from kgflow.networks.model import Model
from kgflow.networks.text import Text
from kgflow.nlu.completion import Completion
from kgflow.nlu.goals import GoalFinder
from kgflow.nlu.requests import Request
from kgflow.nlu.splitting import Clause, find_clauses
from kgflow.nlu.tagging import Tagging
from kgflow.search.bindings.space import Space
from kgflow.search.given import types_of
from kgflow.support.progress import Progress, silent

_RIVAL_ODDS = 0.15
_OUTLINED_RIVAL_ODDS = 1e-4
_REFERS_BACK = frozenset(("it", "them", "there"))


@dataclass(frozen=True, slots=True)
class Interpretation:
    """One goal for each clause. The requests have no mentions yet, as most are never planned."""

    odds: float
    requests: Sequence[Request]


class Interpreter:
    def __init__(self, model: Model, space: Space, progress: Progress = silent) -> None:
        self._space, self._catalog = space, space.catalog
        self.goals = GoalFinder(model, space, progress)
        self.tagging = Tagging(self.goals, space, progress)

    def interpret(
        self, utterance: str, now: datetime
    ) -> tuple[list[Interpretation], list[LeftOut]]:
        """The likeliest first, and the clauses that are declined."""
        clauses, declined = find_clauses(self.goals, self.tagging, utterance, now)
        return _interpretations(clauses) if clauses else [], declined

    def request(self, text: Text, goal: Action, held: Collection[str] = ()) -> Request:
        """A clause whose goal is known. The `held` types need no look-up."""
        return Request(goal, text, (), *self.goals.outlines(text, goal, held))

    def with_mentions(
        self, requests: Sequence[Request], now: datetime, given: Collection[str] = ()
    ) -> list[Request]:
        filled = []
        for number, each in enumerate(requests):
            request = self._after(each, requests[:number], given)
            mentions = self.tagging.mentions(
                request.text, request.goal, now, number, outlined=bool(request.outlines)
            )
            completion = Completion(self._catalog, request.text, now)
            filled.append(replace(request, mentions=mentions, completion=completion))
        if any(each.outlines for each in filled):  # each outline has mentions of its own
            return filled
        return [
            replace(each, mentions=each.briefed(None, self._space.slot_map(each.goal).slots, n))
            for n, each in enumerate(filled)
        ]

    def _after(
        self, request: Request, earlier: Sequence[Request], given: Collection[str]
    ) -> Request:
        """Outlined anew where no look-up is needed: for what is given, or for "it" just made."""
        held = set(map(str, types_of(given, request.goal, self._catalog)))
        if not _REFERS_BACK.isdisjoint(request.text.stems):
            made = (port.type for each in earlier for port in each.goal.outputs)
            held.update(*(self._catalog.links.fits(str(type)) for type in made))
        if held and request.outlines:
            return self.request(request.text, request.goal, held)
        return request


def _interpretations(clauses: Sequence[Clause]) -> list[Interpretation]:
    """The likeliest goals with their odds, and then those that differ from them in one clause."""

    def request(clause: Clause, goal: Action) -> Request:
        intent = clause.intent
        return Request(goal, clause.text, (), intent.outlines.get(goal, ()), intent.appraisal)

    best = [request(clause, clause.intent.goals[0][0]) for clause in clauses]
    odds = math.prod(clause.intent.goals[0][1] for clause in clauses)
    rivals = []
    for number, clause in enumerate(clauses):
        (_, most), *others = clause.intent.goals
        for goal, share in others:
            outlined = best[number].has_chains and goal in clause.intent.outlines
            least = _OUTLINED_RIVAL_ODDS if outlined else _RIVAL_ODDS
            if share > least * most and (outlined or len(clauses) == 1):
                swapped = [*best[:number], request(clause, goal), *best[number + 1 :]]
                rivals.append(Interpretation(odds * share / most, swapped))
    return [Interpretation(odds, best), *sorted(rivals, key=lambda rival: -rival.odds)]
