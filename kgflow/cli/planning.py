"""`kgflow plan` and `kgflow flows`."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click
from rich.text import Text

import kgflow
from kgflow.cli import options
from kgflow.cli.arazzo import arazzo_document
from kgflow.cli.details import details
from kgflow.cli.setup import Setup
from kgflow.cli.terminal import emit, note
from kgflow.core.flow import Plan, Status
from kgflow.errors import InputError
from kgflow.formats.doubts import doubt_notes
from kgflow.formats.json import plan_json
from kgflow.formats.serializing import FORMATS, serialize
from kgflow.formats.text import left_out_notes, plan_text, printable
from kgflow.planning.details import Details
from kgflow.support.files import decode, read_bytes, read_stream


@click.command()
@click.argument("words", nargs=-1, metavar="[UTTERANCE]")
@click.option("--batch", metavar="FILE", help="Plan each line of a file, or of - for stdin.")
@click.option("--goal", metavar="ACTION", help="Plan for this action, whatever the words suggest.")
@options.count(3)
@options.now
@options.explain
@options.setup(options.shapes, options.model, options.timeout)
@options.output(*FORMATS)
def plan(
    words: tuple[str, ...],
    batch: str | None,
    goal: str | None,
    k: int,
    now: datetime | None,
    explain: bool,
    setup: Setup,
    format: str,
    output: Path | None,
) -> None:
    """Rank the flows for an utterance.

    \b
      kgflow plan "email Ana and Ben saying I'm running late"
      kgflow plan --batch requests.txt -f json
    """
    if bool(words) == (batch is not None):
        raise click.UsageError(
            "Give either an utterance or --batch FILE. For a goal alone, use `kgflow flows`."
        )
    if batch is not None and format == "arazzo":
        raise click.UsageError("An Arazzo document answers one request. Give an utterance.")
    catalog = setup.load_catalog()
    lines = [] if batch is None else _read_lines(batch)
    planner = setup.planner(catalog)
    if batch is None:
        _finish(
            planner.plan(" ".join(words), k=k, now=now, goal=goal), catalog, format, explain, output
        )
        return
    goal = goal and catalog.action(goal).iri

    def answers() -> Iterator[str | Text]:
        for number, line in enumerate(lines, 1):
            try:
                answer = planner.plan(line, k=k, now=now, goal=goal)
            except InputError as error:  # one bad line must not cost the others their answers
                note(f"{batch}:{number}: {error}")
                answer = Plan(Status.OUT_OF_SCOPE, utterance=line, reasons=(str(error),))
            if format == "text":
                gap = "\n" if number > 1 else ""
                yield Text(f"{gap}> {printable(line)}", "bold blue")
            yield _render(answer, catalog, format, explain, indent=None)

    emit(answers(), output)


@click.command()
@click.option("--goal", metavar="ACTION", help="The action to reach.")
@details
@options.types
@options.count(10)
@options.explain
@options.setup(options.shapes, options.timeout)
@options.output(*FORMATS)
def flows(
    goal: str | None,
    details: Details,
    have: tuple[str, ...],
    want: tuple[str, ...],
    k: int,
    explain: bool,
    setup: Setup,
    format: str,
    output: Path | None,
) -> None:
    """List the flows to an action or to types, cheapest first.

    With --goal the user is asked for simple inputs. With --want nobody is asked, and each flow is
    a minimal set of calls. Neither needs a model.

    \b
      kgflow flows --goal send_email --explain
      kgflow flows --goal delete_event --find Event=dentist
      kgflow flows --have PersonName --want Coordinates
    """
    if (goal is None) == (not want):
        raise click.UsageError("Give either --goal ACTION or --want TYPE.")
    catalog = setup.load_catalog()
    answer = setup.flows(catalog, details, goal=goal, have=have, want=want, k=k)
    _finish(answer, catalog, format, explain, output)


def _finish(
    answer: Plan, catalog: kgflow.Catalog, format: str, explain: bool, output: Path | None
) -> None:
    if format == "arazzo":
        _remark(answer, explain)
        if answer.flows:
            emit([arazzo_document(answer, catalog, output)], output)
    else:
        emit([_render(answer, catalog, format, explain, indent=2)], output)
    sys.exit(0 if answer.flows else 1)


def _render(
    answer: Plan, catalog: kgflow.Catalog, format: str, explain: bool, indent: int | None
) -> str | Text:
    if format == "text":
        return plan_text(answer, explain=explain)
    if format == "json":
        return json.dumps(plan_json(answer, explain=explain), indent=indent)
    _remark(answer, explain)
    for rank, flow in enumerate(answer.flows, 1):
        for doubt in doubt_notes(flow, rank):
            note(doubt)
    return serialize(answer, catalog, format)


def _remark(answer: Plan, explain: bool) -> None:
    """Print a plan's remarks to standard error, for formats that have no place for them."""
    remarks = left_out_notes(answer)
    remarks += [f"Dropped by {each.shape}: {each.message}" for each in answer.dropped if explain]
    if not answer.complete:
        remarks.append("The search reached its limit.")
    for remark in (*answer.reasons, *remarks):
        note(remark)


def _read_lines(batch: str) -> list[str]:
    data = read_stream(sys.stdin.buffer, "stdin") if batch == "-" else read_bytes(batch)
    lines = decode(data, "stdin" if batch == "-" else batch).split("\n")
    return lines if lines[-1] else lines[:-1]
