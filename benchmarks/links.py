"""How many of the links in right solutions an import infers, and a sample of links to judge."""

import random
from collections.abc import Sequence
from itertools import pairwise

import kgflow
from kgflow.learning.calls import Solved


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
