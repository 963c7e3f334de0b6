"""How often a planner makes the right calls for some requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from kgflow.catalog import Catalog
from kgflow.core.flow import Flow, Plan, Status
from kgflow.errors import InputError, did_you_mean
from kgflow.fitting.examples import FORM, Example, checked_text, example_reader
from kgflow.learning.pools import NOW
from kgflow.planning.planner import Planner
from kgflow.support.files import StrPath
from kgflow.support.progress import Progress
from kgflow.support.rows import read_rows

_SOLVED_FORM = '{"query": "close the bug", "solutions": [["GET /issues", "PATCH /issues/{id}"]]}'
_TOP = 5


@dataclass(frozen=True, slots=True)
class Solved:
    """A request, and each sequence of calls that is right. With none, it is out of scope."""

    text: str
    solutions: tuple[tuple[str, ...], ...]
    """A call is a method and a path, or for an action without those its local name."""


def read_requests(path: StrPath, catalog: Catalog) -> list[Example | Solved]:
    """Read {"query", "solutions"} objects, and annotated utterances as `read_examples` does.

    A call is an action's name, or its method and path.

    Raises:
        InputError: a row is not of that form, or has a call that the catalog lacks.
    """
    paths = {action.http for action in catalog.actions.values() if action.http}

    @cache
    def call(name: str) -> str:
        method, space, rest = name.strip().partition(" ")
        if not space:
            return (action := catalog.action(name)).http or action.name
        if (http := f"{method.upper()} {rest.strip()}") not in paths:
            raise InputError(f"The catalog has no call '{name}'.{did_you_mean(http, paths)}")
        return http

    def solved(row: dict[str, Any]) -> Solved:
        if not all(isinstance(each, list) for each in row["solutions"]):
            raise ValueError("each solution is a list of calls")
        solutions = tuple(tuple(map(call, each)) for each in row["solutions"])
        return Solved(checked_text(row["query"]), solutions)

    example = example_reader(catalog)

    def request(row: dict[str, Any]) -> Example | Solved:
        return solved(row) if row.keys() & {"query", "solutions"} else example(row)

    return list(read_rows(path, request, f"{FORM} or {_SOLVED_FORM}"))


def judge_calls(
    planner: Planner, requests: Sequence[Solved], progress: Progress
) -> tuple[dict[str, list[float]], list[tuple[Solved, Plan]]]:
    """Each request's result by measure, and the misses."""
    results: dict[str, list[float]] = {
        k: [] for k in ("exact", "exact5", "path", "length", "declined")
    }
    misses = []
    for done, request in enumerate(requests, 1):
        plan = planner.plan(request.text, k=_TOP, now=NOW)
        first, *others = [_calls(flow) for flow in plan.flows] or [()]
        right = (
            first in request.solutions if request.solutions else plan.status is Status.OUT_OF_SCOPE
        )
        results["exact" if request.solutions else "declined"].append(right)
        if request.solutions:
            results["exact5"].append(right or any(each in request.solutions for each in others))
            results["path"].append(any(_is_within(each, first) for each in request.solutions))
            if first:
                results["length"].append(len(first))
        if not right:
            misses.append((request, plan))
        progress("Planning", done, len(requests))
    return {key: each for key, each in results.items() if each}, misses


def _calls(flow: Flow) -> tuple[str, ...]:
    return tuple(step.action.http or step.action.name for step in flow.steps)


def _is_within(part: Sequence[str], whole: Sequence[str]) -> bool:
    rest = iter(whole)
    return all(call in rest for call in part)
