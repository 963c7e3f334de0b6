"""The paper's Tables 1 and 2 on SLURP: python -m benchmarks.paper DATA/utterances."""

import copy
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor, nn

import kgflow
from benchmarks.baselines import LanguageModel, PaperActionSearch, PaperRanker
from kgflow.learning.corrections import NOW
from kgflow.networks.descriptions import describe_action
from kgflow.networks.examples import Example, read_examples
from kgflow.networks.grading import BEST, GradedInputs, grade_by_overlap, ndcg, read_graded_inputs
from kgflow.planning.planner import Planner
from kgflow.planning.ranking import Ranking


class Pool(NamedTuple):
    """The search's first flows for a request's own goal, in its order."""

    flows: list[kgflow.Flow]
    grades: list[int]
    scores: list[float]
    """The ranker's."""


Row = tuple[Example, Pool]
Scorer = Callable[[Example, Pool], Sequence[float]]


def fit_with_adam(
    network: nn.Module, items: list, loss: Callable, dev: Callable, epochs: int
) -> None:
    """As in the paper, keeping the epoch that does best on dev."""
    optimizer, rng, kept = torch.optim.Adam(network.parameters()), random.Random(0), []
    for _ in range(epochs):
        rng.shuffle(items)
        for start in range(0, len(items), 32):
            optimizer.zero_grad()
            loss(items[start : start + 32]).backward()
            optimizer.step()
        with torch.no_grad():
            kept.append((dev(), copy.deepcopy(network.state_dict())))
    network.load_state_dict(max(kept, key=lambda each: each[0])[1])


def table_1(planners: dict[str, Planner], train: list, dev: list, test: list) -> None:
    goals = planners["default"].catalog.goals
    network = PaperActionSearch([each.text for each in train], len(goals))
    language = LanguageModel(map(describe_action, goals))

    def targets(examples: list[Example]) -> Tensor:
        return torch.tensor([goals.index(each.goal) for each in examples])

    def loss(batch: list[Example]) -> Tensor:
        return nn.functional.cross_entropy(network([each.text for each in batch]), targets(batch))

    def accuracy(examples: list[Example]) -> float:
        chosen = network([each.text for each in examples]).argmax(1)
        return float((chosen == targets(examples)).float().mean())

    def nearest(text: str) -> object:
        return max(goals, key=lambda goal: language.score(text, describe_action(goal)))

    fit_with_adam(network, list(train), loss, lambda: accuracy(dev), epochs=12)
    print("| Action search | P@1 |\n|---|---|")
    print(f"| KL language model | {fmean(nearest(each.text) == each.goal for each in test):.3f} |")
    print(f"| The paper's BiLSTM | {accuracy(test):.3f} |")
    for name, planner in planners.items():
        forced = kgflow.evaluate(planner, test).measures["goal_forced"]
        print(f"| kgflow, {name} | {forced.value:.3f} |")


def graded(planner: Planner, examples: list[Example], inputs: GradedInputs) -> list[Row]:
    """The pool that the planner would rank for each example's own goal."""
    rows, texts = [], planner.model.featurizer.encoded(each.text for each in examples)
    for example in examples:
        intent = planner.interpreter.intent_for(texts[example.text], example.goal)
        (found,) = planner.candidates([intent], NOW)
        ranked = Ranking(planner.model, planner.catalog, [found]).flows(found)
        scores = {flow.steps: flow.score for flow in islice(ranked, len(found.first))}
        grades = [grade_by_overlap(flow, example, planner.catalog, inputs) for flow in found.first]
        rows.append((example, Pool(found.first, grades, [scores[f.steps] for f in found.first])))
    return rows


def measure(rows: list[Row], scorer: Scorer) -> list[float]:
    """P@1, NDCG and NDCG@5. Ties are broken by chance, so that search order helps no baseline."""
    rng, orders = random.Random(0), []
    for example, pool in rows:
        keys = [(-round(float(score), 4), rng.random()) for score in scorer(example, pool)]
        orders.append([grade for _, grade in sorted(zip(keys, pool.grades, strict=True))])
    at_one = fmean(order[0] == BEST for order in orders)
    return [at_one, fmean(map(ndcg, orders)), fmean(ndcg(order, 5) for order in orders)]


def paper_ranker(train: list[Row], dev: list[Row]) -> Scorer:
    network = PaperRanker([(example.text, flow) for example, pool in train for flow in pool.flows])

    def scorer(example: Example, pool: Pool) -> Tensor:
        return network([(example.text, flow) for flow in pool.flows])

    def loss(batch: list[Row]) -> Tensor:
        scores = network([(example.text, flow) for example, pool in batch for flow in pool.flows])
        grades = torch.tensor([float(grade) for _, pool in batch for grade in pool.grades])
        return nn.functional.mse_loss(scores, grades)

    fit_with_adam(network, list(train), loss, lambda: measure(dev[::3], scorer)[0], epochs=2)
    return scorer


def commonest_best(train: list[Row]) -> Scorer:
    def shape(flow: kgflow.Flow) -> tuple:
        return tuple((s.action.iri, *((b.key, b.source) for b in s.inputs)) for s in flow.steps)

    counts: dict[object, Counter] = defaultdict(Counter)
    for example, pool in train:
        counts[example.goal][shape(pool.flows[pool.grades.index(max(pool.grades))])] += 1
    return lambda example, pool: [counts[example.goal][shape(flow)] for flow in pool.flows]


def table_2(planner: Planner, train: list[Row], dev: list[Row], test: list[Row]) -> None:
    language = LanguageModel(map(describe_action, planner.catalog.actions.values()))

    def profile(flow: kgflow.Flow) -> str:
        return " ".join(describe_action(step.action) for step in flow.steps)

    scorers: dict[str, Scorer] = {
        "Shortest path": lambda e, pool: [-len(flow.steps) for flow in pool.flows],
        "KL language model": lambda e, pool: [
            language.score(e.text, profile(f)) for f in pool.flows
        ],
        "The goal's commonest best flow": commonest_best(train),
        "The paper's ranker (its sizes, MSE)": paper_ranker(train, dev),
        "Search order, without the ranker": lambda e, pool: [-n for n in range(len(pool.flows))],
        "kgflow": lambda e, pool: pool.scores,
        "The best flow of each pool": lambda e, pool: pool.grades,
    }
    print("\n| Flow ranking | P@1 | NDCG | NDCG@5 |\n|---|---|---|---|")
    with torch.no_grad():
        for name, scorer in scorers.items():
            print(f"| {name} | {' | '.join(f'{value:.3f}' for value in measure(test, scorer))} |")


def main(folder: Path) -> None:
    torch.manual_seed(0)
    catalog = kgflow.load()
    planners = {name: Planner(catalog, model=name) for name in ("offline", "default")}
    splits = [read_examples(folder / f"{name}.jsonl", catalog) for name in ("train", "dev", "test")]
    table_1(planners, *splits)
    inputs = read_graded_inputs(folder / "graded-inputs.json")
    table_2(planners["default"], *(graded(planners["default"], split, inputs) for split in splits))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
