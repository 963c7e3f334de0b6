"""CPU time and memory at ten times the usual size: python -m benchmarks.growth [JOB...].

It needs Linux with glibc, where a process can reset the mark of its own peak memory.
"""

import ctypes
import gc
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

import kgflow
from benchmarks.scale import registry, things
from kgflow.cli import main as command
from kgflow.learning.ratings import read_ratings
from kgflow.networks.examples import read_examples

Work = Callable[[], object]

_ROUNDS = 3
_LEAST_MEGABYTES = 1.0  # less than that is the allocator's noise
_REQUESTS = (
    "email Ana that the {} is ready",
    "add a meeting about the {} tomorrow at 3pm",
    "find emails about the {}",
    "get me a taxi to the {}",
)
_LISTING = """
@prefix : <urn:listing:> . @prefix kgf: <https://w3id.org/kgflow#> .
:list a kgf:Action ; kgf:readOnly true ;
  kgf:output [ kgf:key "items" ; kgf:type :Item ; kgf:many true ; kgf:select "$.items[*]" ] ;
  kgf:http [ kgf:service [ kgf:baseUrl "%s" ] ; kgf:method "GET" ; kgf:path "/reply.json" ] .
"""


def names(count: int) -> list[str]:
    return things(5 * count)


def requests(count: int) -> list[str]:
    return [form.format(name) for form, name in zip(cycle(_REQUESTS), names(count))]


def saved(path: Path, text: str) -> Path:
    path.write_text(text, "utf-8")
    return path


def utterance(size: int, folder: Path) -> Work:
    planner, story = kgflow.Planner(kgflow.load()), " near the ".join(names(size))
    texts = [f"{request} with the {story}"[:size] for request in requests(12)]
    planner.plan("email Ana")
    return lambda: [planner.plan(text) for text in texts]


def batch(size: int, folder: Path) -> Work:
    path = saved(folder / "batch.txt", "\n".join(requests(size)))
    arguments = ["plan", "--batch", str(path), "-f", "json", "-o", str(folder / "plans.jsonl")]
    return partial(command, arguments, standalone_mode=False)


def catalog(size: int, folder: Path) -> Work:
    return partial(kgflow.load, saved(folder / "catalog.ttl", registry(size)))


def openapi(size: int, folder: Path) -> Work:
    """Five operations on each kind of thing, whose record refers to another kind."""

    def content(schema: object) -> dict[str, object]:
        return {"content": {"application/json": {"schema": schema}}}

    kinds, paths, schemas = [name.replace(" ", "_") for name in names(size // 5)], {}, {}
    for number, kind in enumerate(kinds):
        parent, text = kinds[number // 4], {"type": "string"}
        own = {"$ref": f"#/components/schemas/{kind}"}
        about = {"type": "string", "description": f"The id of the {parent} that holds it."}
        page = {"properties": {"page": text, "size": text, "total": text, f"{kind}_note": text}}
        members = {
            "id": text,
            "name": text,
            "created": text,
            "holder": about,
            f"{kind}_state": text,
        }
        members |= {"parent": {"$ref": f"#/components/schemas/{parent}"}, "extra": page}
        schemas[kind] = {"type": "object", "properties": members}
        one = {"responses": {"200": content(own)}}
        write = one | {"requestBody": content(own)}
        listing = {"responses": {"200": content({"type": "array", "items": own})}}
        paths[f"/{kind}"] = {"get": listing, "post": write}
        paths[f"/{kind}/{{id}}"] = {"get": one, "put": write, "delete": {}}
    document = {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}
    return partial(kgflow.import_api, saved(folder / "api.json", json.dumps(document)))


def examples(size: int, folder: Path) -> Work:
    rows = ({"text": f"email [Ana](name) on the {n}", "intent": "send_email"} for n in names(size))
    path = saved(folder / "examples.jsonl", "\n".join(map(json.dumps, rows)))
    return partial(read_examples, path, kgflow.load())


def ratings(size: int, folder: Path) -> Work:
    bundled, path = kgflow.load(), folder / "ratings.jsonl"
    plan = kgflow.Planner(bundled, model="offline").plan("email Ana")
    kgflow.mark_right(plan, plan.flows[-1], path, accounts=kgflow.Accounts())
    row = json.loads(path.read_text("utf-8").splitlines()[-1])
    rows = (row | {"utterance": f"email Ana on the {name}"} for name in names(size))
    return partial(read_ratings, saved(path, "\n".join(map(json.dumps, rows))), bundled)


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass


def reply(size: int, folder: Path) -> Work:
    labels = islice(cycle(names(1000)), size)
    items = [{"id": n, "name": name, "tags": name.split()} for n, name in enumerate(labels)]
    saved(folder / "reply.json", json.dumps({"items": items}))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    listing = kgflow.load(saved(folder / "listing.ttl", _LISTING % url))
    runner = kgflow.Runner(listing, accounts=kgflow.Accounts(), history=kgflow.History(folder))
    plan = kgflow.flows(listing, goal="list")

    def run() -> None:
        assert runner.run(plan).status == "done"

    return run


JOBS = {
    "utterance": (utterance, "Planning 12 utterances", 200, "characters each"),
    "batch": (batch, "Planning a batch", 100, "lines"),
    "catalog": (catalog, "Loading a catalog", 2000, "actions"),
    "openapi": (openapi, "Importing OpenAPI", 1000, "operations"),
    "examples": (examples, "Reading examples", 10_000, "lines"),
    "ratings": (ratings, "Reading ratings", 1000, "lines"),
    "reply": (reply, "Running a call", 10_000, "results"),
}


def megabytes(name: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{name}:\s*(\d+)", status)[0]) / 1024


def measure(job: str, size: int, folder: Path) -> tuple[float, float]:
    """What the job adds to a process that has done a small one, and so has made its imports."""
    prepare, _, usual, _ = JOBS[job]
    prepare(usual // 10, folder)()
    work = prepare(size, folder)
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the smaller job would fit in memory that was freed
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.process_time()
    work()
    return time.process_time() - start, max(megabytes("VmHWM") - before, _LEAST_MEGABYTES)


def least(job: str, size: int) -> list[float]:
    """Of some rounds, each in a process of its own."""
    rounds = []
    for _ in range(_ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            child = [sys.executable, "-m", "benchmarks.growth", "--measure", job, str(size), folder]
            printed = subprocess.check_output(child, env=os.environ | {"KGFLOW_CACHE": folder})
        rounds.append(json.loads(printed))
    return [min(each) for each in zip(*rounds, strict=True)]


def main(jobs: list[str]) -> None:
    print("| Job | Usual size | CPU time | At ten times | Added memory | At ten times |")
    print("|---" * 6 + "|")
    for job in jobs:
        _, title, size, unit = JOBS[job]
        (seconds, memory), (more_seconds, more_memory) = least(job, size), least(job, 10 * size)
        print(
            f"| {title} | {size:,} {unit} | {seconds:.2f} s | {more_seconds / seconds:.1f}× "
            f"| {memory:.0f} MB | {more_memory / memory:.1f}× |",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))))
    else:
        main(sys.argv[1:] or list(JOBS))
