"""Imported APIs with no labels, beside graph-tool-call: python -m benchmarks.openapi DATA."""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import torch
from graph_tool_call import ToolGraph

import kgflow
from benchmarks.links import gold_links, sample
from benchmarks.timing import seconds
from kgflow.learning.calls import Solved, read_requests

_OWN = Path(__file__).parent / "requests"
_REPORTED = {
    "TMDB": ("restbench/tmdb_oas.json", "restbench/tmdb.json"),
    "Spotify": ("restbench/spotify_oas.json", "restbench/spotify.json"),
    "Gitea": ("real/gitea.swagger.yaml", "requests/gitea.json"),
    "Calendar": ("real/google-calendar.yaml", "requests/google-calendar.json"),
}
_DEVELOPMENT = {
    "books": _OWN / "books.openapi.json",
    "digitalocean": "real/digitalocean/DigitalOcean-public.v2.yaml",
    "discord": "real/discord.json",
    "gmail": "real/gmail.yaml",
    "mailpit": "real/mailpit.swagger.json",
    "museum": "real/museum.yaml",
    "petstore3": "real/petstore3.yaml",
}

Api = tuple[kgflow.Planner, list[Solved]]


def imported(document: Path) -> kgflow.Catalog:
    return kgflow.load(kgflow.import_api(document).to_graph())


def accuracy(name: str, apis: list[Api]) -> None:
    def measured(case: object, key: str) -> float:
        found = [each.measures[key] for each in results[case]]
        return sum(each.value * each.count for each in found) / sum(each.count for each in found)

    results = {
        case: [
            kgflow.evaluate(p, [replace(r, text=case(r.text)) for r in rows]) for p, rows in apis
        ]
        for case in (str, str.lower)
    }
    cells = [measured(str, key) for key in ("exact", "exact5", "path", "length")]
    cells += [measured(str.lower, key) for key in ("exact", "exact5")]
    count = sum(bool(row.solutions) for _, rows in apis for row in rows)
    print(f"| {name} | {count} | {' | '.join(f'{cell:.2f}' for cell in cells)} |")


def speed(name: str, document: Path, api: Api) -> None:
    """Each side has seen other requests, and meets each timed one for the first time."""
    planner, rows = api
    graph = ToolGraph()
    graph.ingest_openapi(str(document))
    graph.enable_embedding()
    graph.retrieve("warm up")
    for goal in planner.catalog.goals:
        planner.plan(f"{goal.label} for Aurora")
    times = [
        (seconds(graph.retrieve, row.text, 5), seconds(planner.plan, row.text)) for row in rows
    ]
    theirs, ours = (fmean(each) * 1e3 for each in zip(*times, strict=True))
    print(f"| Warm plan, {name} | {theirs:.0f} ms | {ours:.0f} ms | {theirs / ours:.1f} |")


def main(data: Path) -> None:
    torch.set_num_threads(1)

    def api(document: Path, requests: Path) -> Api:
        catalog = imported(document)
        return kgflow.Planner(catalog), read_requests(requests, catalog)

    apis = {name: api(data / one, data / other) for name, (one, other) in _REPORTED.items()}
    print("| | graph-tool-call | kgflow | Ratio |\n|---|---|---|---|")
    for name, (document, _) in _REPORTED.items():
        speed(name, data / document, apis[name])
    discord = data / "real" / "discord.json"
    times = [
        (seconds(ToolGraph().ingest_openapi, str(discord)), seconds(imported, discord))
        for _ in range(3)
    ]
    theirs, ours = map(median, zip(*times, strict=True))
    print(f"| Importing Discord | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f} |")

    print(
        "\n| Requests | Count | Exact@1 | Exact@5 | Correct path | Length | Lower case, @1 | @5 |"
    )
    print("|---" * 8 + "|")
    accuracy("RestBench TMDB", [apis["TMDB"]])
    accuracy("RestBench Spotify", [apis["Spotify"]])
    accuracy("Gitea and Calendar", [apis["Gitea"], apis["Calendar"]])
    others = {n: api(data / path, _OWN / f"{n}.jsonl") for n, path in _DEVELOPMENT.items()}
    accuracy("Seven other APIs", list(others.values()))
    planners = {name.lower(): planner for name, (planner, _) in (apis | others).items()}
    held_out = {planners[path.stem]: path for path in sorted((_OWN / "held-out").glob("*.jsonl"))}
    accuracy("Held out", [(p, read_requests(path, p.catalog)) for p, path in held_out.items()])

    found = gold_links(apis["TMDB"][0].catalog, apis["TMDB"][1])
    print(f"\nTMDB's gold links that are inferred: {sum(found)} of {len(found)}. Links to judge:")
    for planner, _ in (*apis.values(), *list(others.values())[1:5]):
        print(*sample(planner.catalog, 10), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "openapi")
