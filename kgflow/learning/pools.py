"""Graded flows for one utterance: what a ranker learns from and is judged on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain, islice

from kgflow.core.action import Action
from kgflow.core.flow import Flow
from kgflow.core.step import Binding
from kgflow.networks.text import Text
from kgflow.nlu.requests import Request
from kgflow.planning.candidates import POOL, Candidates
from kgflow.planning.planner import Planner

NOW = datetime(2024, 1, 1, 9, tzinfo=UTC)
"""Grades never depend on the clock, and with a fixed one neither does anything else."""
_SEARCHED = 100


@dataclass(frozen=True, slots=True)
class Pool:
    text: Text
    flows: list[Flow]
    """Each has the search's score."""
    grades: list[int]


def searched(planner: Planner, text: Text, goal: Action, count: int) -> list[Flow]:
    """The first flows that search finds for a goal, before ranking and shapes."""
    interpreter = planner.interpreter
    is_wide = interpreter.goals.is_wide(goal)
    request = interpreter.request(text, goal) if is_wide else Request(goal, text)
    found = Candidates(planner.composer, interpreter.with_mentions([request], NOW))
    return list(islice(chain.from_iterable(found.pools()), count))


def rated_pool(planner: Planner, text: Text, flows: Sequence[Flow], grades: Sequence[int]) -> Pool:
    """Rated flows, with the scores that search gives them now. One that it misses scores last."""
    goals = dict.fromkeys(planner.catalog.actions[flow.goals[-1]] for flow in flows)
    scores = {
        wiring_of(flow): flow.score
        for goal in goals
        for flow in searched(planner, text, goal, _SEARCHED)[::-1]
    }
    last = min(scores.values(), default=0) - 1
    scored = [replace(flow, score=scores.get(wiring_of(flow), last)) for flow in flows]
    return Pool(text, scored, list(grades))


def with_unrated(planner: Planner, pool: Pool, grade: int) -> Pool:
    """One goal's pool, and with this grade the other flows that the ranker would be given."""
    goal = planner.catalog.actions[pool.flows[0].goals[-1]]
    rated = set(map(wiring_of, pool.flows))
    others = [f for f in searched(planner, pool.text, goal, POOL) if wiring_of(f) not in rated]
    return Pool(pool.text, [*pool.flows, *others], [*pool.grades, *(grade for _ in others)])


def wiring_of(flow: Flow) -> Hashable:
    """What a flow is, whatever the clock and wherever its steps stand in a longer one."""
    places = {step.id: str(place) for place, step in enumerate(flow.steps)}

    def bare(binding: Binding) -> Binding:
        return replace(binding, value=None, step=places.get(binding.step or ""))

    return tuple((step.action.iri, frozenset(map(bare, step.inputs))) for step in flow.steps)
