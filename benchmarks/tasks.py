"""Calls, values and doubts on imported APIs: python -m benchmarks.tasks FOLDER [--misses].

FOLDER holds NAME.jsonl beside its OpenAPI document, NAME.json or NAME.yaml, perhaps gzipped.
"""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

import kgflow
from benchmarks.imported import api, pooled
from kgflow.cli.measures import miss_lines
from kgflow.learning.evaluation import MEASURES, Evaluation


def evaluated(requests: Path, model: kgflow.Model) -> Evaluation:
    document = next(each for each in requests.parent.glob(f"{requests.stem}.*") if each != requests)
    with TemporaryDirectory() as folder:
        if document.suffix == ".gz":
            packed, document = document, Path(folder, document.stem)
            document.write_bytes(gzip.decompress(packed.read_bytes()))
        return kgflow.evaluate(*api(document, requests, model))


def main(folder: Path, *, misses: bool) -> None:
    torch.set_num_threads(1)
    model = kgflow.Model.load()
    results = [evaluated(path, model) for path in sorted(folder.glob("*.jsonl"))]
    for result in results if misses else ():
        print(*miss_lines(result), sep="\n")
    print(f"| {len(results)} APIs | Requests | Value |\n|---|---|---|")
    for key, name in MEASURES.items():
        if any(key in each.measures for each in results):
            measure = pooled(results, key)
            print(f"| {name} | {measure.count} | {measure.value:.3f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), misses="--misses" in sys.argv[2:])
