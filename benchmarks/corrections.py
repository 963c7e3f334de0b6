"""What a simulated user's corrections teach: python -m benchmarks.corrections DATA."""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch

import kgflow
from kgflow.learning.corrections import NOW, wiring_of
from kgflow.learning.evaluation import MEASURES
from kgflow.learning.ratings import read_ratings
from kgflow.networks.examples import Example, read_examples
from kgflow.networks.grading import BEST, grade_by_key

COUNTS = (0, 10, 25, 50, 100)
PARTS = 5
"""The first is for tuning, and is not reported."""
SHOWN = 5
UNRELATED = 200
ROWS = {key: MEASURES[key] for key in ("flow", "goal", "flow_given_goal", "slot_f1", "declined")}
ROWS["kept"] = "The corrected requests themselves, as marked"

Correction = tuple[kgflow.Plan, kgflow.Flow]


def correction(planner: kgflow.Planner, request: Example) -> Correction | None:
    """What the simulated user marks. It knows what it meant, and sees only the flows shown.

    The best of those may still be short of right. It marks that one if it beats the first.
    """
    slot_map = planner.composer.space.slot_map(request.goal)

    def grade(flow: kgflow.Flow) -> tuple[bool, int]:
        right_goal = flow.goals == (request.goal.iri,)
        return right_goal, grade_by_key(flow, request, planner.catalog, slot_map)

    plan = planner.plan(request.text, k=SHOWN, now=NOW)
    shown = list(plan.flows)
    if (True, BEST) not in map(grade, shown):
        shown += planner.plan(request.text, k=SHOWN, now=NOW, goal=request.goal.iri).flows
    best = max(shown, key=grade, default=None)
    if best is None or best in plan.flows[:1]:
        return None
    return plan, best


def parts(requests: Sequence[Example]) -> list[list[Example]]:
    """Requests with the same words go to the same part, so none is both taught and tested."""
    texts = sorted({request.text.casefold() for request in requests})
    random.Random(0).shuffle(texts)
    part_of = {text: number % PARTS for number, text in enumerate(texts)}
    return [[r for r in requests if part_of[r.text.casefold()] == n] for n in range(PARTS)]


def corrections(planner: kgflow.Planner, stream: Sequence[Example]) -> Iterator[Correction]:
    for request in stream:
        if found := correction(planner, request):
            yield found


def taught(planner: kgflow.Planner, made: Sequence[Correction], seed: int) -> kgflow.Planner:
    """The planner after `kgflow train` on these corrections, from the saved model."""
    if not made:
        return planner
    catalog = planner.catalog
    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, "ratings.jsonl"), Path(folder, "model.safetensors")
        for plan, flow in made:
            kgflow.mark_right(plan, flow, path)
        ratings = read_ratings(path, catalog)
        kgflow.train(catalog, ratings=ratings, base=planner.model, seed=seed).save(model)
        return kgflow.Planner(catalog, model=model)


def measured(
    planner: kgflow.Planner, requests: Sequence[Example], unrelated: Sequence[Example], seed: int
) -> dict[int, list[dict[str, float]]]:
    """For each count of corrections, the measures on each part that is reported."""
    results: dict[int, list[dict[str, float]]] = {count: [] for count in COUNTS}
    for number, held_out in list(enumerate(parts(requests)))[1:]:
        stream = [request for request in requests if request not in held_out]
        random.Random(f"{seed} {number}").shuffle(stream)
        made = list(islice(corrections(planner, stream), max(COUNTS)))
        if len(made) < max(COUNTS):
            print(f"Part {number} gave only {len(made)} corrections.", file=sys.stderr)
        for count in COUNTS:
            pupil = taught(planner, made[:count], seed)
            asked = [*held_out, *unrelated[number - 1 :: PARTS - 1]]
            measures = kgflow.evaluate(pupil, asked).measures
            row = {key: measures[key].value for key in ROWS if key in measures}
            if count:
                row["kept"] = fmean(_comes_first(pupil, *each) for each in made[:count])
            results[count].append(row)
    return results


def _comes_first(planner: kgflow.Planner, plan: kgflow.Plan, flow: kgflow.Flow) -> bool:
    first = planner.plan(plan.utterance, k=1, now=NOW).flows
    return bool(first) and wiring_of(first[0]) == wiring_of(flow)


def main(data: Path, seeds: int) -> None:
    torch.set_num_threads(1)
    catalog = kgflow.load(data / "unseen" / "catalog.ttl")
    requests = read_examples(data / "unseen" / "requests.jsonl", catalog)
    # SLURP's other intents include alarms and recommendations, so not all should be declined.
    others = read_examples(data / "utterances" / "oos_test.jsonl", catalog)
    unrelated = random.Random(0).sample(others, UNRELATED)
    planner = kgflow.Planner(catalog)
    runs = [measured(planner, requests, unrelated, seed) for seed in range(seeds)]

    def cell(key: str, count: int) -> str:
        if key not in runs[0][count][0]:
            return ""
        means = [fmean(part[key] for part in run[count]) for run in runs]
        spread = f" ({min(means):.2f} to {max(means):.2f})" if key == "flow" and count else ""
        return f"{fmean(means):.3f}{spread}"

    print(f"\n| Corrections | {' | '.join(map(str, COUNTS))} |\n|---{'|---' * len(COUNTS)}|")
    for key, name in ROWS.items():
        print(f"| {name} | {' | '.join(cell(key, count) for count in COUNTS)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    main(**vars(parser.parse_args()))
