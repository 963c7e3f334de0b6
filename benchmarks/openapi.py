"""Imported APIs with no labels, beside graph-tool-call: python -m benchmarks.openapi DATA."""

import gc
import sys
from pathlib import Path
from statistics import fmean, median

import torch
from graph_tool_call import ToolGraph

import kgflow
from benchmarks.imported import HEAD, Api, accuracy, api, imported
from benchmarks.links import gold_links, sample
from benchmarks.timing import forward_pass, seconds

_OWN = Path(__file__).parent / "requests"
_REPORTED = {
    "TMDB": ("restbench/tmdb_oas.json", "restbench/tmdb.json"),
    "Spotify": ("restbench/spotify_oas.json", "restbench/spotify.json"),
    "Gitea": ("real/gitea.swagger.yaml", "requests/gitea.json"),
    "Calendar": ("real/google-calendar.yaml", "requests/google-calendar.json"),
}
_DEVELOPMENT = {
    "books": _OWN / "books.openapi.json",
    "discord": "real/discord.json",
    "mailpit": "real/mailpit.swagger.json",
    "museum": "real/museum.yaml",
    "petstore3": "real/petstore3.yaml",
    "gitea": "real/gitea.swagger.yaml",
}


def speed(name: str, document: Path, api: Api) -> None:
    """Each side has seen other requests, and meets each timed one for the first time."""
    planner, rows = api
    graph = ToolGraph()
    graph.ingest_openapi(str(document))
    graph.enable_embedding()
    graph.retrieve("warm up")
    for goal in planner.catalog.goals:
        planner.plan(f"{goal.label} for Aurora")
    gc.collect()  # or the full collection that set-up has made due falls on one side by chance
    times = [
        (seconds(graph.retrieve, text, 5), seconds(planner.plan, text), forward_pass(planner, text))
        for text in (row.text for row in rows)
    ]
    theirs, ours, one_pass = (fmean(each) * 1e3 for each in zip(*times, strict=True))
    cells = f"{theirs:.0f} ms | {ours:.0f} ms | {theirs / ours:.1f} | {ours / one_pass:.1f}"
    print(f"| Warm plan, {name} | {cells} |")


def main(data: Path) -> None:
    torch.set_num_threads(1)
    model = kgflow.Model.load()
    apis = {name: api(data / one, data / other, model) for name, (one, other) in _REPORTED.items()}
    print("| | graph-tool-call | kgflow | Ratio | Encoder passes |\n|---|---|---|---|---|")
    for name, (document, _) in _REPORTED.items():
        speed(name, data / document, apis[name])
    discord = data / "real" / "discord.json"
    times = [
        (seconds(ToolGraph().ingest_openapi, str(discord)), seconds(imported, discord))
        for _ in range(3)
    ]
    theirs, ours = map(median, zip(*times, strict=True))
    print(f"| Importing Discord | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f} |")

    print(f"\n{HEAD}")
    accuracy("RestBench TMDB", [apis["TMDB"]])
    accuracy("RestBench Spotify", [apis["Spotify"]])
    accuracy("Gitea and Calendar", [apis["Gitea"], apis["Calendar"]])
    others = {n: api(data / path, _OWN / f"{n}.jsonl", model) for n, path in _DEVELOPMENT.items()}
    accuracy("Six APIs, in requests of our own", list(others.values()))

    found = gold_links(apis["TMDB"][0].catalog, apis["TMDB"][1])
    print(f"\nTMDB's gold links that are inferred: {sum(found)} of {len(found)}. Links to judge:")
    for planner, _ in (*apis.values(), *list(others.values())[1:5]):
        print(*sample(planner.catalog, 10), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "openapi")
