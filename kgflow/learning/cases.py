"""Rated flows, request by request: what there is to learn from an utterance's ratings."""

from collections.abc import Iterator
from dataclasses import dataclass

from kgflow.catalog import Catalog
from kgflow.core.action import Action
from kgflow.core.flow import Flow
from kgflow.core.step import Source
from kgflow.learning.pools import NOW
from kgflow.learning.ratings import Ratings
from kgflow.networks.examples import Example
from kgflow.networks.grading import BEST, readings
from kgflow.networks.text import Text
from kgflow.nlu.splitting import NEGATED, find_clauses
from kgflow.planning.planner import Planner
from kgflow.planning.ranking import steps_by_goal
from kgflow.support.markup import Mark


@dataclass(frozen=True, slots=True)
class Case:
    """One request, and the rated flows for its goal, best first."""

    text: Text
    goal: Action
    flows: tuple[Flow, ...]
    grades: tuple[int, ...]
    was_split: bool = False
    """Whether the planner takes it for several requests."""

    @property
    def is_solved(self) -> bool:
        """Whether the best flow is right, and not only better than the others."""
        return self.grades[0] == BEST

    @property
    def had_values(self) -> bool:
        """Whether a run was given values, so that its calls are not those of the words alone."""
        return any(b.source is Source.GIVEN for step in self.flows[0].steps for b in step.inputs)

    def example(self, catalog: Catalog) -> Example:
        """Its words, marked as the best flow reads them."""
        start, end = self.text.words[0].start, self.text.words[-1].end
        marks = (
            Mark(phrase.start - start, phrase.end - start, (slot.name,))
            for phrase, slot in readings(self.flows[0], catalog)
            if phrase.text and start <= phrase.start and phrase.end <= end
        )
        return Example(self.text.sentence[start:end], self.goal, tuple(marks))


def cases_of(planner: Planner, rated: Ratings) -> Iterator[Case]:
    """One for each goal of the best flow, or none where it is not known which words are whose."""
    best, interpreter = rated.best, planner.interpreter
    goals = [planner.catalog.actions[goal] for goal in best.goals]
    clauses, declined = find_clauses(interpreter.goals, interpreter.tagging, rated.utterance, NOW)
    is_split = len(clauses) + len(declined) > 1
    # Words that forbid something must never be learned as part of a request.
    is_whole = len(goals) == 1 and not (is_split and any(p.reason == NEGATED for p in declined))
    if is_whole:
        texts = planner.model.featurizer.texts([rated.utterance])
    else:
        texts = [clause.text for clause in clauses]
    if len(texts) != len(goals):
        return
    pairs = sorted(zip(rated.flows, rated.ratings, strict=True), key=lambda pair: -pair[1])
    rivals = [(steps_by_goal(f, goals), grade) for f, grade in pairs if f.goals == best.goals]
    for number, (text, goal) in enumerate(zip(texts, goals, strict=True)):
        graded: dict[Flow, int] = {}
        for parts, grade in rivals:
            if len(parts) == len(goals) and parts[number]:
                graded.setdefault(Flow(tuple(parts[number]), (goal.iri,)), grade)
        if graded:
            yield Case(text, goal, tuple(graded), tuple(graded.values()), is_whole and is_split)
