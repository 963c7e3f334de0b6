"""`kgflow actions` and `kgflow validate`."""

import json
import sys
from pathlib import Path

import click

import kgflow
from kgflow.cli import options
from kgflow.cli.setup import Setup
from kgflow.cli.terminal import Table, emit
from kgflow.core.action import Action, Port
from kgflow.formats.json import action_json
from kgflow.formats.text import printable
from kgflow.namespace import local_name

_FOUND = 10


@click.command()
@click.argument("words", nargs=-1)
@click.option(
    "-k", type=click.IntRange(min=1), help=f"How many.  [default: {_FOUND} with WORDS, else all]"
)
@options.setup(options.model)
@options.output("text", "json", "turtle")
def actions(
    words: tuple[str, ...], k: int | None, setup: Setup, format: str, output: Path | None
) -> None:
    """List a catalog's actions, or find those that WORDS mean.

    WORDS say what an action does, or are its name, IRI or path. Without them no model is loaded.
    An input with ? may be left out, and one with * takes a list.

    \b
      kgflow actions get me a cab
    """
    search = " ".join(words).strip()
    if format == "turtle" and (search or k):
        raise click.UsageError("-f turtle prints the whole catalog. Leave out WORDS and -k.")
    catalog = setup.load_catalog()
    if format == "turtle":
        emit([catalog.to_graph().serialize(format="turtle").rstrip()], output)
        return
    if search:
        found = setup.planner(catalog).find_actions(search)[: k or _FOUND]
    elif format == "text":
        found = sorted(catalog.actions.values(), key=lambda action: action.helper)[:k]
    else:
        found = list(catalog.actions.values())[:k]
    if format == "json":
        emit([json.dumps(list(map(action_json, found)), indent=2)], output)
    else:
        emit([Table(("action", "label", "kind", "inputs", "returns"), map(_row, found))], output)


def _row(action: Action) -> tuple[str, ...]:
    def marks(port: Port) -> str:
        return ("*" if port.many else "") + ("" if port.required else "?")

    kind = "reads" if action.read_only else "writes"
    return (
        action.name,
        action.label,
        f"helper, {kind}".removesuffix(", reads") if action.helper else kind,
        ", ".join(port.key + marks(port) for port in action.inputs),
        ", ".join(local_name(port.type) + marks(port) for port in action.outputs),
    )


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@options.setup(options.shapes)
@options.output("text", "json", "turtle")
def validate(
    files: tuple[str, ...],
    setup: Setup,
    format: str,
    output: Path | None,
) -> None:
    """Check a catalog, and say how to mend each fault.

    The files are checked together, as one catalog. -f turtle prints the standard SHACL report.
    With --reason, HermiT looks for inconsistency and for types that can have no value.
    """
    report = kgflow.validate(*setup.sources(*files), shapes=setup.shapes, reason=setup.reason)
    if format == "turtle":
        text = report.graph.serialize(format="turtle").rstrip()
    elif format == "json":
        text = json.dumps(report.to_json(), indent=2)
    else:
        text = "\n".join(map(printable, report.text.split("\n")))
    emit([text], output)
    sys.exit(0 if report.conforms else 1)
