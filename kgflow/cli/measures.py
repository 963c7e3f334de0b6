"""An evaluation's misses and measures, as text or JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace

from rich.text import Text

from kgflow.cli.terminal import Table
from kgflow.core.flow import Plan
from kgflow.formats.json import plan_json
from kgflow.formats.text import plan_text, printable
from kgflow.learning.calls import Solved
from kgflow.learning.evaluation import MEASURES, Evaluation
from kgflow.networks.examples import Example


def report(result: Evaluation, format: str, *, misses: bool) -> list[str | Text | Table]:
    if format == "json":
        answer: dict[str, object] = {key: asdict(each) for key, each in result.measures.items()}
        if misses:
            answer["misses"] = [
                {"expected": _expected(row), "faults": _faults(row, plan)} | plan_json(plan)
                for row, plan in result.misses
            ]
        return [json.dumps(answer, indent=2)]
    rows = ((MEASURES[key], f"{m.value:.3f}", str(m.count)) for key, m in result.measures.items())
    return [
        *(miss_lines(result) if misses else ()),
        Table(("measure", "value", "utterances"), rows),
    ]


def miss_lines(result: Evaluation) -> Iterator[str | Text]:
    for row, plan in result.misses:
        yield printable(f"> {plan.utterance}  (should be {_expected(row)})")
        yield plan_text(replace(plan, flows=plan.flows[:1]))
        yield from (printable(f"   Miss: {fault}") for fault in _faults(row, plan))
        yield ""


def _expected(row: Example | Solved) -> str:
    if isinstance(row, Solved):
        return " or ".join(map(", ".join, row.solutions)) or "out_of_scope"
    return row.goal.name if row.goal else "out_of_scope"


def _faults(row: Example | Solved, plan: Plan) -> list[str]:
    return row.faults(plan.flows[0]) if isinstance(row, Solved) and plan.flows else []
