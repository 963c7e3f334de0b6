"""How often an imported API gets the right calls, as a row of a table."""

import gzip
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import kgflow
from kgflow.learning.calls import Solved, read_requests
from kgflow.learning.evaluation import Evaluation, Measure

Api = tuple[kgflow.Planner, list[Solved]]
HEAD = (
    "| Requests | Count | Exact@1 | Exact@5 | Correct path | Length | Lower case, @1 | @5 |\n"
    + "|---" * 8
    + "|"
)


def imported(document: Path) -> kgflow.Catalog:
    with TemporaryDirectory() as folder:
        if document.suffix == ".gz":
            packed, document = document, Path(folder, document.stem)
            document.write_bytes(gzip.decompress(packed.read_bytes()))
        return kgflow.load(kgflow.import_api(document).to_graph())


def api(document: Path, requests: Path, model: kgflow.Model) -> Api:
    catalog = imported(document)
    return kgflow.Planner(catalog, model=model), read_requests(requests, catalog)


def pooled(results: list[Evaluation], key: str) -> Measure:
    """One measure over the requests of several APIs."""
    found = [each.measures[key] for each in results if key in each.measures]
    count = sum(each.count for each in found)
    return Measure(sum(each.value * each.count for each in found) / count, count)


def accuracy(name: str, apis: list[Api]) -> None:
    results = {
        case: [
            kgflow.evaluate(p, [replace(r, text=case(r.text)) for r in rows]) for p, rows in apis
        ]
        for case in (str, str.lower)
    }
    cells = [pooled(results[str], key).value for key in ("exact", "exact5", "path", "length")]
    cells += [pooled(results[str.lower], key).value for key in ("exact", "exact5")]
    count = sum(bool(row.solutions) for _, rows in apis for row in rows)
    print(f"| {name} | {count} | {' | '.join(f'{cell:.2f}' for cell in cells)} |")
