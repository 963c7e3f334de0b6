"""Learning from rated flows: the goal, the look-ups, the words for each input, and the order."""

import copy
from collections.abc import Collection, Sequence
from dataclasses import replace

import torch

from kgflow.core.action import Action
from kgflow.learning import train_ranker as ranker
from kgflow.learning.cases import Case, cases_of
from kgflow.learning.pools import NOW, Pool, rated_pool, wiring_of, with_unrated
from kgflow.learning.pulls import with_lessons_for
from kgflow.learning.ratings import Ratings
from kgflow.networks.examples import Corpus, Example, catalog_examples
from kgflow.networks.grading import BEST
from kgflow.networks.lessons import Lessons
from kgflow.networks.loops import Schedule
from kgflow.networks.model import Model
from kgflow.networks.train_tagger import train_tagger
from kgflow.networks.trainer import Trainer
from kgflow.nlu.requests import Request
from kgflow.planning.planner import Planner

_STEPS_PER_EXAMPLE, _LEAST_STEPS, _MOST_STEPS = 5, 40, 400
_RATE = 4e-4
_DRILLS = 4
"""How many times more a case is shown in a second round, where the first has not taught it."""


def teach(trainer: Trainer, planner: Planner, ratings: Sequence[Ratings]) -> Lessons | None:
    """The lessons of the planner's model, with those of these ratings. The model is not changed."""
    catalog, model = planner.catalog, planner.model
    cases = [case for rated in ratings for case in cases_of(planner, rated)]
    if not cases:
        return model.lessons
    goals = {case.goal for case in cases}
    earlier = model.lessons or _no_lessons(planner, goals)
    vectors = torch.cat([earlier.vectors, *(case.text.vector[None] for case in cases)])
    lessons = Lessons(
        with_lessons_for(planner.interpreter.goals, cases, earlier.lessons, vectors),
        vectors,
        copy.deepcopy(earlier.tagger),
        copy.deepcopy(earlier.ranker),
    )
    pupil = replace(trainer, model=as_pupil(model, lessons))
    # The catalog's own examples are rehearsed, so that a few cases do not undo them.
    own = [each for each in catalog_examples(catalog) if each.goal in goals]
    pupil.encode(example.text for example in own)
    taught = Planner(catalog, model=replace(model, lessons=lessons))
    _teach_tagger(pupil, taught, cases, own)
    if missed := _out_of_order(taught, cases):
        _teach_tagger(pupil, taught, [*cases, *missed * _DRILLS], own)
    # The tagger has mended most orders by now, and the ranker changes only where it must.
    if _out_of_order(taught, cases):
        pools = [_pool(taught, case) for case in cases if not case.had_values]
        pools += ranker.graded_pools(pupil, Corpus(catalog, own), len(own))
        ranker.train_ranker(pupil, [(catalog, pool) for pool in pools], ranker.FINE_TUNING)
    return lessons


def unlearned(planner: Planner, ratings: Sequence[Ratings]) -> list[Ratings]:
    """Those with a flow rated 5, where the planner puts no such flow first."""

    def is_missed(rated: Ratings) -> bool:
        pairs = zip(rated.flows, rated.ratings, strict=True)
        right = {wiring_of(flow) for flow, rating in pairs if rating == BEST}
        first = planner.plan(rated.utterance, k=1, now=NOW).flows
        return bool(right) and right.isdisjoint(map(wiring_of, first))

    return [rated for rated in ratings if is_missed(rated)]


def as_pupil(model: Model, lessons: Lessons) -> Model:
    """A model whose tagger and ranker are those of the lessons, so that training reaches them."""
    networks = copy.deepcopy(model.networks)
    networks.tagger, networks.ranker = lessons.tagger, lessons.ranker
    return Model(model.featurizer, networks, model.actions)


def _no_lessons(planner: Planner, goals: Collection[Action]) -> Lessons:
    """To start from. Where the catalog's examples have adapted a tagger, that is the better one."""
    networks = planner.model.networks
    adapted = (
        tagger for goal, tagger in planner.interpreter.tagging.adapted.items() if goal in goals
    )
    vectors = torch.zeros(0, planner.model.featurizer.encoder.size)
    return Lessons((), vectors, next(adapted, networks.tagger), networks.ranker)


def _teach_tagger(
    pupil: Trainer, planner: Planner, cases: Sequence[Case], own: Sequence[Example]
) -> None:
    solved = [case.example(planner.catalog) for case in cases if case.is_solved]
    if not solved:
        return
    interpreter, examples = planner.interpreter, [*solved, *own]
    pupil.encode(example.text for example in examples)
    outlined = [each for each in examples if each.goal and interpreter.goals.is_outlined(each.goal)]
    corpora = [Corpus(planner.catalog, [each for each in examples if each not in outlined])]
    if outlined:
        corpora.append(Corpus(interpreter.tagging.helpers_only().catalog, outlined))
    steps = min(max(_STEPS_PER_EXAMPLE * len(examples), _LEAST_STEPS), _MOST_STEPS)
    train_tagger(pupil, corpora, Schedule(1, _RATE, 16, steps))


def _out_of_order(planner: Planner, cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if not (case.had_values or _is_in_order(planner, case))]


def _pool(planner: Planner, case: Case) -> Pool:
    pool = rated_pool(planner, case.text, case.flows, case.grades)
    return with_unrated(planner, pool, BEST - 1) if case.is_solved else pool


def _is_in_order(planner: Planner, case: Case) -> bool:
    pool = _pool(planner, case)
    scores = [
        flow.score for flow in planner.ranking.rescore(pool.flows, [Request(case.goal, case.text)])
    ]
    return pool.grades[scores.index(max(scores))] == max(pool.grades)
