"""A flow's look-ups in the order that the utterance has them, which is how a person reads it."""

import math
from collections.abc import Sequence, Set
from dataclasses import replace

from kgflow.core.flow import Flow
from kgflow.core.step import Step, step_id


def in_said_order(flow: Flow) -> Flow:
    """The flow with each call's feeders in the order of their words. The goals keep their order."""
    steps = {step.id: step for step in flow.steps}
    said_at: dict[str, float] = {}
    for step in flow.steps:
        phrases = (step.cue, *(binding.phrase for binding in step.inputs))
        own = [phrase.start for phrase in phrases if phrase and phrase.text]
        said_at[step.id] = min([*own, *map(said_at.__getitem__, step.feeders)], default=math.inf)

    ids: dict[str, str] = {}

    def place(old: str) -> None:
        if old not in ids:
            for feeder in sorted(steps[old].feeders, key=said_at.__getitem__):
                place(feeder)
            ids[old] = step_id(len(ids))

    for step in (each for each in flow.steps if each.prepares or each in flow.answers):
        place(step.id)
    return replace(flow, steps=tuple(steps[old].renamed(ids) for old in ids))


def without_idle_steps(before: Flow, steps: Sequence[Step], kept: Set[str] = frozenset()) -> Flow:
    """The flow with new steps, without the look-ups that no longer feed anything.

    `kept` are the ids of its goals, for where a look-up may make the same call as a goal.
    """
    needed = set(kept) or {step.id for step in before.answers}
    for step in reversed(steps):
        is_for_one = step.prepares and step.prepares.step in needed
        needed.update((step.id, *step.feeders) if is_for_one or step.id in needed else ())
    flow = replace(before, steps=tuple(step for step in steps if step.id in needed))
    return flow if len(flow.steps) == len(steps) else in_said_order(flow)
