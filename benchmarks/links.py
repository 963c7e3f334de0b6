"""How many right sequences of calls an import links, and a sample of links to judge.

python -m benchmarks.links TASKS, a folder with NAME.jsonl beside NAME.json.gz
"""

import json
import random
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import kgflow
from benchmarks.imported import imported
from kgflow.learning.calls import Solved


class Calls(NamedTuple):
    """A right sequence. `by_name` are the look-ups that find a thing by its name."""

    goal: str
    lookups: frozenset[str]
    by_name: frozenset[str] = frozenset()


def faults(catalog: kgflow.Catalog, calls: Calls) -> Iterator[tuple[str, str]]:
    """Each look-up that keeps a sequence from being linked, and why."""
    actions = {action.http: action for action in reversed(list(catalog.actions.values()))}
    for call in sorted(calls.lookups):
        lookup = actions[call]
        others = (actions[each] for each in {calls.goal, *calls.lookups} - {call})
        if not lookup.read_only:
            yield call, "is no read"
        elif not any(lookup in catalog.links.producers(p.type) for a in others for p in a.inputs):
            yield call, "feeds nothing"
        elif call in calls.by_name and not any(port.wire.picks for port in lookup.inputs):
            yield call, "takes no name"


def in_tasks(path: Path) -> Iterator[Calls]:
    """The first solution of each request for one goal. Its lists find the things that it names."""
    for request in map(json.loads, path.read_text("utf-8").splitlines()):
        for *lookups, goal in request["solutions"][: "two" not in request["needs"]]:
            names = sum("finds" in each for each in request["values"])
            lists = [each for each in lookups if "}" not in each.rpartition("/")[2]]
            yield Calls(goal, frozenset(lookups), frozenset(lists if names >= len(lists) else ()))


def gold_links(catalog: kgflow.Catalog, requests: Sequence[Solved]) -> list[bool]:
    """For each call that takes an id and follows another, whether that one can give it the id."""
    actions = {action.http: action for action in catalog.actions.values()}
    pairs = [pair for request in requests for pair in pairwise(request.solutions[0])]
    return [
        any(catalog.links.sources(actions[first], port.type) for port in ids)
        for first, second in pairs
        if (ids := [p for p in actions[second].inputs if p.required and p.key.endswith("id")])
    ]


def sample(catalog: kgflow.Catalog, count: int) -> list[str]:
    """Types are drawn first, so that the commonest does not fill the sample."""
    rng = random.Random(0)
    inputs: dict[str, list[str]] = {}
    for action in catalog.actions.values():
        for port in (each for each in action.inputs if catalog.links.supplies(each.type)):
            inputs.setdefault(port.type, []).append(f"{action.http} {port.key}")
    lines = []
    for type in rng.choices(sorted(inputs), k=count):
        supply = rng.choice(catalog.links.supplies(type))
        source = ".".join((supply.output, *supply.fields))
        lines.append(f"{supply.action.http} {source} -> {rng.choice(inputs[type])}")
    return lines


def main(folder: Path) -> None:
    linked: list[bool] = []
    print("| API | Linked | Sequences of several calls |\n|---|---|---|")
    for path in sorted(folder.glob("*.jsonl")):
        catalog = imported(path.with_suffix(".json.gz"))
        linked += (own := [not any(faults(catalog, c)) for c in in_tasks(path) if c.lookups])
        print(f"| {path.stem} | {sum(own)} | {len(own)} |")
    print(f"| All: {sum(linked) / len(linked):.3f} | {sum(linked)} | {len(linked)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
