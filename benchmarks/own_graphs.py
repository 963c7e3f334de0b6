"""Requests over small graphs, graded by answers and writes: python -m benchmarks.own_graphs."""

import json
import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import kgflow
from benchmarks.running import Consenting
from kgflow.learning.corrections import NOW

GRAPHS = sorted(Path(__file__).with_name("graphs").glob("*.ttl"))


def graded(path: Path, model: kgflow.Model) -> Counter[str]:
    catalog, made, counts = kgflow.load(path), list[list[Any]](), Counter[str]()

    def write(function: str, /, **values: object) -> None:
        made.append([function, values])

    names = [each.binding for each in catalog.actions.values() if isinstance(each.binding, str)]
    functions: dict[str, Callable[..., None]] = {name: partial(write, name) for name in names}
    planner = kgflow.Planner(catalog, model=model)
    runner = kgflow.Runner(catalog, Consenting(), functions=functions)
    for row in map(json.loads, path.with_suffix(".jsonl").read_text("utf-8").splitlines()):
        made.clear()
        plan = planner.plan(row["text"], now=NOW)
        answer = runner.run(plan, now=NOW).answer if plan.flows else None
        writes = row.get("writes", [])
        kind = "Changes" if writes else "Must change nothing" if "writes" in row else "Questions"
        is_right = sorted(made, key=str) == sorted(writes, key=str) and _answers(answer, row)
        counts.update({kind: 1, f"{kind}, right": is_right})
        counts["Wrong writes"] += any(each not in writes for each in made)
        counts["Changes, in part"] += 0 < len(made) < len(writes) and all(m in writes for m in made)
    return counts


def _answers(answer: Any, row: dict[str, Any]) -> bool:
    if "answer" in row:
        return isinstance(answer, int | float) and math.isclose(answer, row["answer"], rel_tol=1e-3)
    if "names" not in row:
        return True
    records = answer if isinstance(answer, list) else [answer]
    names = [str(each.get("name") if isinstance(each, dict) else each) for each in records]
    return names == row["names"] if row.get("ordered") else sorted(names) == sorted(row["names"])


def main() -> None:
    models = {name: Counter[str]() for name in ("default", "offline")}
    for name, counts in models.items():
        model = kgflow.Model.load(name)
        for path in GRAPHS:
            counts.update(graded(path, model))
    print("| Requests | Default | Offline |\n|---|---|---|")
    for row in sorted(models["default"]):
        print(f"| {row} |", " | ".join(str(counts[row]) for counts in models.values()), "|")


if __name__ == "__main__":
    main()
