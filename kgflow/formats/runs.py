"""Runs and their calls, as text and as JSON values."""

import json
from collections.abc import Iterator
from typing import Any

from rich.text import Text

from kgflow.core.run import Call, Item, Outcome, Run
from kgflow.formats.json import Json, flow_json
from kgflow.formats.text import doubt_lines, printable

_MARKS = {
    Outcome.DONE: ("✓", "green"),
    Outcome.FAILED: ("✗", "red"),
    Outcome.UNKNOWN: ("?", "red"),
    Outcome.NOT_SENT: ("–", "yellow"),
}


def run_json(run: Run) -> Json:
    answer: Json = {"run": run.id, "status": run.status.value}
    answer |= {"reason": run.reason} if run.reason else {}
    answer |= {"trace": str(run.trace)} if run.trace else {}
    flow = flow_json(run.flow)
    return answer | {
        "doubts": flow["doubts"],
        "flow": flow,
        "calls": list(map(_call_json, run.calls)),
    }


def results_text(run: Run) -> Text:
    """What the calls that were asked for gave, a result a line."""
    lines = []
    for call in (each for each in run.results if each.outcome is Outcome.DONE):
        items = _items(call)
        lines += [Text(printable(item.label)) for item in items]
        if len(items) == 1 and call.target and not call.writes:
            lines += _members(items[0].value)
        if not items:
            lines.append(Text("Done." if call.writes else "Nothing was found."))
        if not call.complete:
            lines.append(Text("These may not be all, or not just what you named.", "dim"))
    # Those of a flow that writes were shown before it ran.
    return Text("\n").join(lines if run.flow.writes else [*lines, *doubt_lines(run.flow)])


def _members(record: Any) -> Iterator[Text]:
    """A lone record in full, since any of it may be what was asked."""
    shown = (
        {k: v for k, v in record.items() if v not in (None, "", [], {})}
        if isinstance(record, dict)
        else {}
    )
    width = max(map(len, shown), default=0)
    for key, value in shown.items():
        parts = value if isinstance(value, list) else [value]
        text = "; ".join(map(_brief, parts))
        yield Text.assemble((f"  {printable(key):{width}}  ", "dim"), printable(text))


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        names = (
            each for key, each in value.items() if key.lower().endswith(("name", "title")) and each
        )
        return str(next(names, None) or json.dumps(value, ensure_ascii=False))
    return " ".join(value.split()) if isinstance(value, str) else json.dumps(value)


def call_line(call: Call, *, is_goal: bool) -> Text:
    """How a call ended, and for a look-up what it found."""
    line = Text.assemble(_MARKS[call.outcome], " ", _title(call))
    if call.outcome is Outcome.DONE and not call.writes and not is_goal:
        items = _items(call)
        found = items[0].label if len(items) == 1 else f"{len(items) or 'no'} results"
        line.append(f": {printable(found)}", "dim")
    return line


def preview(call: Call) -> Text:
    """Every value that a call would send. Nothing is cut short, since consent rests on it."""
    target = f"  {printable(call.target)}" if call.target else ""
    lines = [Text.assemble(_title(call), (target, "dim"))]
    width = max(map(len, call.inputs), default=0)
    for key, value in call.inputs.items():
        known_as = call.labels.get(key, "")
        shown = list(_value_lines(value, sent_whole=bool(call.target)))
        if known_as and known_as not in shown:
            shown.append(f"({known_as})")
        for number, line in enumerate(shown):
            name = f"     {printable(key) * (number == 0):{width}}  "
            lines.append(Text.assemble((name, "dim"), printable(line)))
    return Text("\n").join(lines)


def _value_lines(value: Any, *, sent_whole: bool) -> Iterator[str]:
    """For a function, a record with a label only says which thing is meant."""
    if isinstance(value, list):
        yield from (line for each in value for line in _value_lines(each, sent_whole=sent_whole))
    elif isinstance(value, dict) and "label" in value and not sent_whole:
        yield str(value["label"])
    elif isinstance(value, str):
        yield from value.split("\n")
    else:
        yield json.dumps(value, ensure_ascii=False)


def _title(call: Call) -> Text:
    return Text.assemble((call.step.id, "cyan"), " ", printable(call.step.action.label))


def _items(call: Call) -> list[Item]:
    return [item for items in call.outputs.values() for item in items]


def _call_json(call: Call) -> Json:
    answer: Json = {"step": call.step.id, "action": str(call.step.action.iri)}
    answer |= {"http": call.target} if call.target else {}
    answer |= {"writes": call.writes, "inputs": dict(call.inputs), "outcome": call.outcome.value}
    answer["outputs"] = {key: [item.value for item in items] for key, items in call.outputs.items()}
    return answer | {"complete": call.complete} | ({"error": call.error} if call.error else {})
