"""Runs and their calls, as text and as JSON values."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from rich.text import Text

from kgflow.core.run import Call, Item, Outcome, Run
from kgflow.formats.json import Json, flow_json
from kgflow.formats.text import doubt_lines, printable

_MARKS = {
    Outcome.DONE: ("✓", "green"),
    Outcome.ACCEPTED: ("…", "yellow"),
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
    lines: list[Text] = []
    for call in (each for each in run.results if each.outcome is Outcome.DONE or each.wrote):
        lines += _result_lines(call)
    # Those of a flow that writes were shown before it ran.
    return Text("\n").join(lines if run.flow.writes else [*lines, *doubt_lines(run.flow)])


def _result_lines(call: Call) -> Iterator[Text]:
    items = _items(call)
    if call.unchanged:
        yield Text("It has these values already, so nothing was sent.")
    if call.outcome is Outcome.ACCEPTED:
        yield Text("Accepted. The server has not finished it yet.")
    elif not items:
        yield Text("Done." if call.writes else "Nothing was found.")
    yield from (Text(printable(item.label)) for item in items)
    if len(items) == 1 and call.target and not call.writes:
        yield from _members(items[0].value)
    if call.location:
        yield Text(f"Location: {printable(call.location)}")
    if call.etag and not call.writes:
        yield Text(f"ETag: {printable(call.etag)}", "dim")
    if not call.complete:
        yield Text("These may not be all, or not just what you named.", "dim")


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
    if call.outcome is Outcome.ACCEPTED:
        line.append(f": accepted, and not {'finished' if call.writes else 'ready'}", "dim")
    elif call.unchanged:
        line.append(": nothing to change", "dim")
    elif call.outcome is Outcome.DONE and not call.writes and not is_goal:
        items = _items(call)
        found = items[0].label if len(items) == 1 else f"{len(items) or 'no'} results"
        line.append(f": {printable(found)}", "dim")
    return line


def preview(call: Call) -> Text:
    """Every value that a call would send. Nothing is cut short, since consent rests on it."""
    target = f"  {printable(call.target)}" if call.target else ""
    lines = [Text.assemble(_title(call), (target, "dim"))]
    rows = [(key, _input_lines(call, key)) for key in call.inputs]
    rows += [(key, [f"{_exactly(value)} (kept)"]) for key, value in _leaves(call.kept)]
    width = max((len(key) for key, _ in rows), default=0)
    for key, shown in rows:
        for number, line in enumerate(shown):
            name = f"     {printable(key) * (number == 0):{width}}  "
            lines.append(Text.assemble((name, "dim"), printable(line)))
    return Text("\n").join(lines)


def _input_lines(call: Call, key: str) -> list[str]:
    value, known_as = call.inputs[key], call.labels.get(key, "")
    if key in call.before:
        shown = [f"{_exactly(call.before[key])} → {_exactly(value)}"]
    elif call.target and value in (None, "", []):
        shown = [_exactly(value)]
    else:
        shown = list(_value_lines(value, sent_whole=bool(call.target)))
    return [*shown, f"({known_as})"] if known_as and known_as not in shown else shown


def _exactly(value: Any) -> str:
    if value in (None, "", []):
        return "(empty)" if value is not None else "(none)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _leaves(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", each) for inner, each in _leaves(value))
        else:
            yield key, value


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
    extras: Json = {
        "before": dict(call.before),
        "kept": dict(call.kept),
        "unchanged": call.unchanged,
    }
    extras |= {"location": call.location, "etag": call.etag, "error": call.error}
    return answer | {"complete": call.complete} | {k: v for k, v in extras.items() if v}
