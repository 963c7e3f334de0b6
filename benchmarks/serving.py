"""`kgflow serve` under sixteen clients, beside one client with the same requests.

python -m benchmarks.serving DATA/utterances/dev.jsonl
"""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests

CLIENTS = 16
UTTERANCES = 400
NOW = "2027-03-01T09:00Z"


def answers(calls: list[tuple[str, dict[str, object]]], clients: int) -> tuple[list[str], float]:
    def answer(call: tuple[str, dict[str, object]]) -> str:
        reply = requests.post(call[0], timeout=60, **call[1])
        reply.raise_for_status()
        return reply.text

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(answer, calls)), time.perf_counter() - start


def main(file: str) -> None:
    texts = [json.loads(line)["text"] for line in Path(file).read_text("utf-8").splitlines()]
    command = [sys.executable, "-m", "kgflow", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(m[0] for line in server.stderr if (m := re.search(r"http://[\d.:]+", line)))
            named = requests.get(f"{url}/api/queries", timeout=60).json()
            queries = [named[name] for name in ("feeds", "producers", "reachable", "unsupplied")]
            calls = []
            for number, text in enumerate(texts[:UTTERANCES]):
                calls.append((f"{url}/api/plan", {"json": {"utterance": text, "now": NOW}}))
                calls.append((f"{url}/sparql", {"data": {"query": queries[number % 4]}}))
            cold, _ = answers(calls, CLIENTS)
            alone, alone_seconds = answers(calls, 1)
            together, together_seconds = answers(calls, CLIENTS)
        finally:
            server.terminate()
    differing = sum(len({*each}) > 1 for each in zip(cold, alone, together, strict=True))
    print(f"{len(calls)} requests, half plans and half queries: no error, {differing} differ")
    print(f"1 client: {len(calls) / alone_seconds:.0f} a second")
    print(f"{CLIENTS} clients: {alone_seconds / together_seconds:.2f} times that")


if __name__ == "__main__":
    main(sys.argv[1])
