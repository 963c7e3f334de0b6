"""Calls, values and doubts on imported APIs: python -m benchmarks.tasks FOLDER [--misses].

FOLDER holds NAME.jsonl beside its OpenAPI document, NAME.json or NAME.yaml, perhaps gzipped.
"""

import copy
import sys
from dataclasses import replace
from pathlib import Path

import torch

import kgflow
from benchmarks.imported import api, pooled
from kgflow.cli.measures import miss_lines
from kgflow.learning.evaluation import MEASURES, Evaluation
from kgflow.networks.ranker import Ranker


def evaluated(requests: Path, model: kgflow.Model) -> Evaluation:
    document = next(each for each in requests.parent.glob(f"{requests.stem}.*") if each != requests)
    return kgflow.evaluate(*api(document, requests, model))


def without_ranker(model: kgflow.Model) -> kgflow.Model:
    """An untrained ranker orders flows by their goal's probability and the search's cost."""
    networks = copy.deepcopy(model.networks)
    networks.ranker.score = Ranker().score
    return replace(model, networks=networks)


def main(folder: Path, *, misses: bool) -> None:
    torch.set_num_threads(1)
    default, paths = kgflow.Model.load(), sorted(folder.glob("*.jsonl"))
    models = default, without_ranker(default), kgflow.Model.load("offline")
    results = [[evaluated(path, model) for path in paths] for model in models]
    for result in results[0] if misses else ():
        print(*miss_lines(result), sep="\n")
    print(f"| {len(paths)} APIs | Requests | Default | No ranker | Offline |\n{'|---' * 5}|")
    for key, name in MEASURES.items():
        if all(any(key in each.measures for each in own) for own in results):
            measures = [pooled(own, key) for own in results]
            values = " | ".join(f"{each.value:.2f}" for each in measures)
            print(f"| {name} | {measures[0].count} | {values} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), misses="--misses" in sys.argv[2:])
