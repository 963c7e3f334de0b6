"""Both models on the test splits: python -m benchmarks.accuracy DATA."""

import random
import sys
from pathlib import Path

from rdflib import Literal

import kgflow
from kgflow.learning.evaluation import MEASURES
from kgflow.networks.examples import Example, read_examples
from kgflow.networks.grading import read_graded_inputs
from recipes import public, styles

WRITTEN = Path(__file__).parent / "written.jsonl"


def with_examples(
    catalog: kgflow.Catalog, examples: list[Example], rng: random.Random
) -> tuple[kgflow.Catalog, list[Example], None]:
    """Three of each goal's requests become its kgf:example lines, and the rest are the test."""
    graph, rest = catalog.to_graph(), list(examples)
    for goal in catalog.goals:
        own = [each for each in examples if each.goal == goal]
        for example in rng.sample(own, min(3, len(own))):
            text = example.text
            for mark in sorted(example.marks, key=lambda mark: -mark.start):
                words = text[mark.start : mark.end]
                text = f"{text[: mark.start]}[{words}]({mark.slots[0]}){text[mark.end :]}"
            graph.add((goal.iri, kgflow.KGF.example, Literal(text)))
            rest.remove(example)
    return kgflow.load(graph), rest, None


def main(data: Path) -> None:
    folder = data / "utterances"
    bundled, unseen = kgflow.load(), kgflow.load(data / "unseen" / "catalog.ttl")
    inputs = read_graded_inputs(folder / "graded-inputs.json")
    spoken = [
        e for f in ("test", "oos_test") for e in read_examples(folder / f"{f}.jsonl", bundled)
    ]
    rng = random.Random(0)
    rewritten = [
        styles.example(
            styles.written(public.segments_of(row, lambda s: (s["type"],)), rng), each.goal
        )
        for row, each in zip(
            public.read_rows(folder / "test.jsonl") + public.read_rows(folder / "oos_test.jsonl"),
            spoken,
            strict=True,
        )
    ]
    sets = {
        "SLURP test": (bundled, spoken, inputs),
        "SLURP test, as written text": (bundled, rewritten, inputs),
        "Written requests": (bundled, read_examples(WRITTEN, bundled), None),
        "Unseen catalog": (
            unseen,
            read_examples(data / "unseen" / "requests.jsonl", unseen),
            None,
        ),
    }
    for seed in range(3):
        name = f"Unseen catalog with three examples an action, draw {seed + 1}"
        sets[name] = with_examples(unseen, sets["Unseen catalog"][1], random.Random(seed))
    models = [kgflow.Model.load(name) for name in ("default", "offline")]
    for name, (catalog, examples, graded) in sets.items():
        default, offline = (
            kgflow.evaluate(kgflow.Planner(catalog, model=model), examples, inputs=graded).measures
            for model in models
        )
        print(f"\n| {name} | Utterances | Default | Offline |\n|---|---|---|---|")
        for key, measure in default.items():
            values = f"{measure.value:.3f} | {offline[key].value:.3f}"
            print(f"| {MEASURES[key]} | {measure.count} | {values} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
