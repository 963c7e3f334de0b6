"""Pronouns that refer to the clause before, as "it" does in "clear P1 and dispatch it"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from kgflow.catalog import Catalog
from kgflow.catalog.attributes import main_output
from kgflow.core.action import Port
from kgflow.core.flow import Flow
from kgflow.core.phrase import Phrase
from kgflow.core.step import Binding, Source, Step
from kgflow.nlu.requests import Request
from kgflow.planning.clauses import steps_by_goal
from kgflow.planning.ordering import without_idle_steps
from kgflow.text.lexicon import root, roots
from kgflow.text.plurals import singular

_PRONOUNS = {"it", "them"}


def with_antecedents(flow: Flow, requests: Sequence[Request], catalog: Catalog) -> Flow:
    """The flow with each clause's "it" or "them" bound to a thing of the clause before.

    The goal's one open input takes that clause's result, or else one of that clause's inputs.
    """
    if len(requests) < 2:
        return flow
    steps = {step.id: step for step in flow.steps}
    goals = [part[-1].id for part in steps_by_goal(flow, [each.goal for each in requests]) if part]
    for before, id, request in zip(goals, goals[1:], requests[1:], strict=False):
        if _PRONOUNS.isdisjoint(word.text.lower() for word in request.intent.text.words):
            continue
        step = steps[id]
        found = [
            (binding, meant)
            for binding in step.inputs
            if _is_a_thing(port := step.action.input(binding.key), catalog)
            if _is_open(binding, steps)
            if len(meant := list(_antecedents(steps[before], port, catalog))) == 1
        ]
        if len(found) == 1:
            ((binding, (antecedent,)),) = found
            inputs = (antecedent if each is binding else each for each in step.inputs)
            steps[id] = replace(step, inputs=tuple(inputs))
    return without_idle_steps(flow, list(steps.values()), set(goals))


def lists_meant_whole(
    goals: Sequence[Step], requests: Sequence[Request], catalog: Catalog
) -> dict[str, Phrase]:
    """The reads that the next clause's "them" stands for, as in "list the bugs and close them".

    Their things must be named in the plural, since the "them" of "find Sam and call them" is one.
    """
    lists: dict[str, Phrase] = {}
    for (before, told), (goal, request) in pairwise(zip(goals, requests, strict=True)):
        output = main_output(before.action)
        them = next((w for w in request.intent.text.words if w.text.lower() == "them"), None)
        if them and before.id in goal.feeders and output and output.many:
            words = {word.text.lower() for word in told.intent.text.words}
            plurals = {root(word) for word in words if singular(word) != word}
            if not before.action.writes and plurals & roots(catalog.types[output.type].label):
                lists[before.id] = them
    return lists


def _is_a_thing(port: Port, catalog: Catalog) -> bool:
    type = catalog.types[port.type]
    is_named = type.has_individuals and not type.choices
    return is_named or bool(port.requires) or (type.opaque and catalog.individuals.exist)


def _is_open(binding: Binding, steps: dict[str, Step]) -> bool:
    """Whether an input is left to the user, or to a look-up that no words narrow."""
    if binding.step is None:
        return binding.source is Source.USER and not binding.phrase
    source = steps[binding.step]
    is_idle = not (source.action.writes or source.cue or any(b.phrase for b in source.inputs))
    return is_idle and all(_is_open(each, steps) for each in source.inputs if each.step)


def _antecedents(before: Step, port: Port, catalog: Catalog) -> Iterator[Binding]:
    given = catalog.links.sources(before.action, port.type)
    if given := [(output, route) for output, route in given if len(route) <= 1]:
        output, route = given[0]
        yield Binding(port.key, Source.STEP, step=before.id, output=output, fields=route)
        return
    for each in before.inputs:
        is_alike = before.action.input(each.key).type in catalog.links.subtypes(port.type)
        if is_alike and each.source is not Source.USER:
            yield replace(each, key=port.key)
