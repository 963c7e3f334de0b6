"""Values that the caller gives by key, matched to the inputs of a flow."""

from collections.abc import Iterator, Mapping
from typing import Any

from kgflow.core.flow import Flow
from kgflow.core.step import Source, Step
from kgflow.errors import InputError, did_you_mean

Given = dict[tuple[str, str], list[Any]]
"""Values by a step's id and an input's key."""


def match_values(flow: Flow, values: Mapping[str, Any], *, strict: bool = True) -> Given:
    """`key` fills the steps that would ask for it, or else the last that takes it.

    `s2.key` and `action.key` name the step.

    Raises:
        InputError: with `strict`, no step takes a key.
    """
    given: Given = {}
    for name, value in values.items():
        takers = list(_takers(flow, name))
        if strict and not takers:
            keys = sorted({port.key for step in flow.steps for port in step.action.inputs})
            hint = did_you_mean(name, keys) or f" Its inputs are: {', '.join(keys) or 'none'}."
            raise InputError(f"No step of the flow has an input '{name}'.{hint}")
        asking = [(step, key) for step, key in takers if _is_open(step, key)]
        for step, key in asking or takers[-1:]:
            listed = value if isinstance(value, list) else [value]
            if len(listed) != 1 and not step.action.input(key).many:
                raise InputError(f"'{name}' takes one value, and is given {len(listed)}.")
            given[step.id, key] = listed
    return given


def needed_steps(flow: Flow, given: Given) -> list[Step]:
    """The steps, less look-ups of what has been given."""
    needed: list[Step] = []
    wanted: set[str | None] = {step.id for step in flow.answers}
    for step in reversed(flow.steps):
        if step.id in wanted:
            needed.append(step)
            wanted |= {each.step for each in step.inputs if (step.id, each.key) not in given}
    return needed[::-1]


def _takers(flow: Flow, name: str) -> Iterator[tuple[Step, str]]:
    for step in flow.steps:
        for port in step.action.inputs:
            if name in (port.key, f"{step.id}.{port.key}", f"{step.action.name}.{port.key}"):
                yield step, port.key


def _is_open(step: Step, key: str) -> bool:
    return any(b.key == key and b.source in (Source.USER, Source.GIVEN) for b in step.inputs)
