"""APIs from the APIs.guru directory: python -m benchmarks.directory DOCUMENTS UTTERANCES."""

import random
import sys
from pathlib import Path
from statistics import fmean

import torch

import kgflow
from benchmarks.imported import HEAD, accuracy, api
from recipes.public import read_rows

_REQUESTS = Path(__file__).parent / "requests" / "directory"
_OTHERS = 100


def main(documents: Path, utterances: Path) -> None:
    """A file of requests has the path of its API's document."""
    torch.set_num_threads(1)
    model = kgflow.Model.load()
    print(HEAD)
    for part in ("development", "held-out"):
        paths = sorted((_REQUESTS / part).rglob("*.jsonl"))
        apis = [
            api(documents / path.relative_to(_REQUESTS / part).with_suffix(".json"), path, model)
            for path in paths
        ]
        accuracy(f"{len(apis)} APIs, {part}", apis)
    others = random.Random(0).sample(read_rows(utterances / "oos_test.jsonl"), _OTHERS)
    shares = [
        fmean(planner.plan(row["text"], k=1).status == "out_of_scope" for row in others)
        for planner, _ in apis
    ]
    print(f"\nDeclined by the held-out APIs: {fmean(shares):.2f}, from {min(shares):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
