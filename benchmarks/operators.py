"""Operators in people's words, and their speed: python -m benchmarks.operators DATA."""

import random
import sys
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import kgflow
from benchmarks.timing import seconds
from kgflow.execution.operators import arranged, filtered
from kgflow.learning.corrections import NOW
from kgflow.text.moments import Clock
from kgflow.types import Item, Op, Operator
from recipes.public import Row
from recipes.tools import read_rows, tool_catalog

# Thingpedia has no strict comparison, and writes "has" for a list as `contains`.
_TESTS = {"==": ("=",), ">=": (">", ">="), "<=": ("<", "<="), "=~": ("contains", "=")}
_TESTS |= {"contains": ("=", "contains"), "contains~": ("=", "contains")}
_NEGATED = {"=": "!=", "contains": "lacks"}


def in_peoples_words(folder: Path, model: str) -> dict[str, float]:
    """Of the requests for one call with a filter, an order or a number, and no trigger."""
    rows = [
        row
        for row in read_rows(folder / "requests.jsonl.gz")
        if len(row["calls"]) == 1 and "watch" not in row["calls"][0]
        if row["calls"][0].keys() & {"filter", "sort", "take", "aggregate"}
    ]
    catalog, actions = tool_catalog(
        folder, {each["id"] for each in read_rows(folder / "tools.jsonl.gz")}
    )
    planner, right = kgflow.Planner(catalog, model=model), Counter[str]()
    for row in rows:
        (call,), goal = row["calls"], actions[row["calls"][0]["tool"]]
        given = planner.plan(row["text"], k=1, now=NOW, goal=goal.iri).flows
        alone = [
            flow
            for flow in planner.plan(row["text"], k=1, now=NOW).flows
            if flow.goals == (goal.iri,)
        ]
        for depth, name in enumerate(("Operator", "and field", "and value")):
            right[name] += any(_agree(flow.steps[-1].operators, call, depth) for flow in given)
        right["and goal"] += any(_agree(flow.steps[-1].operators, call, 2) for flow in alone)
    return {"Requests": len(rows)} | {name: count / len(rows) for name, count in right.items()}


def _agree(operators: tuple[Operator, ...], call: Row, depth: int) -> bool:
    """All that the call states and no more: by kind, then by field, and then by value too."""
    checks: list[Callable[[Operator], tuple[bool, ...]]] = [
        lambda each, test=test: (  # type: ignore[misc]
            each.kind is Op.WHERE and each.op in _ways(test),
            each.field == test["output"],
            _is_value(each.value, test),
        )
        for test in call.get("filter", ())
    ]
    if sort := call.get("sort"):
        checks.append(
            lambda o: (
                o.kind is Op.ORDER and o.op.startswith(sort["order"]),
                o.field == sort["output"],
                True,
            )
        )
    if take := call.get("take"):
        checks.append(lambda o: (o.kind is Op.TAKE, True, o.value == take))
    if total := call.get("aggregate"):
        op, field = total["op"].replace("avg", "mean"), total.get("output", "")
        checks.append(lambda o: (o.kind is Op.REDUCE and o.op == op, o.field == field, True))
    own = [each for each in operators if each.kind is not Op.SELECT]
    found = (any(all(check(each)[: depth + 1]) for each in own) for check in checks)
    return len(own) == len(checks) and all(found)


def _ways(test: Row) -> list[str]:
    return [_NEGATED.get(way, "") if test.get("not") else way for way in _TESTS.get(test["op"], ())]


def _is_value(value: Any, test: Row) -> bool:
    wanted = test["value"]
    if isinstance(wanted, str) and str(value)[:4].isdigit() and "-" in str(value):
        return value in (Clock(NOW, past).read_time(wanted) for past in (True, False))
    return value == wanted or str(value).lower() == str(wanted).lower().replace("_", " ")


def speed(count: int) -> dict[str, tuple[float, float]]:
    """For some queries, the evaluator's seconds and plain Python's."""
    rng, start = random.Random(0), datetime(2020, 1, 1, tzinfo=UTC)
    records = [
        {
            "id": n,
            "state": rng.choice(("open", "closed")),
            "comments": rng.randrange(50),
            "labels": [
                {"id": 1, "name": name}
                for name in rng.sample(("bug", "docs", "ui"), rng.randrange(3))
            ],
            "created_at": (start + timedelta(seconds=rng.randrange(10**8))).isoformat(),
        }
        for n in range(count)
    ]
    items = [Item(each, "") for each in records]

    def when(record: Row) -> datetime:
        return datetime.fromisoformat(record["created_at"])

    newest, most = (Operator(Op.ORDER, field, "descending") for field in ("created_at", "comments"))
    queries = {
        "Open, newest first": (
            [Operator(Op.WHERE, "state", "=", "open"), newest],
            lambda: sorted((r for r in records if r["state"] == "open"), key=when, reverse=True),
        ),
        "Over 9 comments, most first": (
            [Operator(Op.WHERE, "comments", ">", 9), most],
            lambda: sorted(
                (r for r in records if r["comments"] > 9), key=lambda r: r["comments"], reverse=True
            ),
        ),
        "Labelled bug, newest first": (
            [Operator(Op.WHERE, "labels", "=", "bug"), newest],
            lambda: sorted(
                (r for r in records if any(e["name"] == "bug" for e in r["labels"])),
                key=when,
                reverse=True,
            ),
        ),
    }

    def evaluate(operators: list[Operator]) -> list[Item]:
        kept = filtered(items, operators[:1], UTC, for_write=False)
        return arranged(kept, operators, UTC, for_write=False)

    times = {}
    for name, (operators, plain) in queries.items():
        assert len(evaluate(operators)) == len(plain())
        ours = min(seconds(lambda operators=operators: evaluate(operators)) for _ in range(5))
        times[name] = ours, min(seconds(plain) for _ in range(5))
    return times


def main(data: Path) -> None:
    small, large = speed(10_000), speed(100_000)
    print("| Of 100,000 records | kgflow | Plain Python | Ratio | Beside 10,000 |")
    print("|---" * 5 + "|")
    for name, (ours, plain) in large.items():
        times = f"{ours * 1e3:.0f} ms | {plain * 1e3:.0f} ms | {ours / plain:.1f}"
        growth = f"{ours / small[name][0]:.0f}× (plain {plain / small[name][1]:.0f}×)"
        print(f"| {name} | {times} | {growth} |")
    for model in ("default", "offline"):
        shares = in_peoples_words(data / "tools" / "thingpedia-devices", model)
        print(f"\n{model}:", ", ".join(f"{name} {share:.3g}" for name, share in shares.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
