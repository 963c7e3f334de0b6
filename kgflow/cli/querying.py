"""`kgflow query`."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import click
from rdflib import Literal, URIRef
from rdflib.query import Result
from rdflib.term import Node

import kgflow
from kgflow.catalog.sparql import ABOUT_RUNS, named_queries
from kgflow.cli import options
from kgflow.cli.setup import Setup, history_of
from kgflow.cli.terminal import Table, emit, note
from kgflow.errors import InputError, did_you_mean
from kgflow.formats.serializing import turtle
from kgflow.support.files import read_text


@click.command(epilog=f"Named queries: {', '.join(named_queries())}.")
@click.argument("query", metavar="SPARQL|FILE|NAME")
@click.option(
    "--bind", multiple=True, metavar="VARIABLE=NAME", help="Fix a variable to a type or an action."
)
@click.option("--bind-text", multiple=True, metavar="VARIABLE=TEXT", help="Fix one to some text.")
@click.option("--runs", is_flag=True, help="Also query the traces of past runs.")
@click.option("--sandbox", is_flag=True, help="Also query those of the runs in the sandbox.")
@click.option("--goal", metavar="ACTION", help="Also query the flows to this action.")
@options.types
@click.option("--utterance", metavar="TEXT", help="Also query the flows for this utterance.")
@options.count(10)
@options.now
@options.setup(options.shapes, options.model, options.timeout)
@options.output("text", "json", "csv", "xml", "turtle")
def query(
    query: str,
    bind: tuple[str, ...],
    bind_text: tuple[str, ...],
    runs: bool,
    sandbox: bool,
    goal: str | None,
    have: tuple[str, ...],
    want: tuple[str, ...],
    utterance: str | None,
    k: int,
    now: datetime | None,
    setup: Setup,
    format: str,
    output: Path | None,
) -> None:
    """Run SPARQL over a catalog, planned flows and past runs.

    kgf:, the usual prefixes and the catalog's own need no declaration.

    \b
      kgflow query producers --bind type=Place
      kgflow query 'SELECT ?a { ?a kgf:helper true }'
      kgflow query steps --utterance "email john"
      kgflow query writes --bind-text value=ana@example.org
    """
    text = _query_text(query)
    catalog = setup.load_catalog()
    bindings: dict[str, Node] = {key: _iri(name, catalog) for key, name in map(_pair, bind)}
    bindings |= {key: Literal(value) for key, value in map(_pair, bind_text)}
    plan = None
    if utterance is not None:
        planner = setup.planner(catalog)
        plan = planner.plan(utterance, k=k, now=now, goal=goal)
    elif goal or have or want:
        plan = setup.flows(catalog, goal=goal, have=have, want=want, k=k)
    if plan and not plan.flows:
        note(" ".join(("There is no flow to query.", *plan.reasons)))
    graphs = [plan.to_graph()] if plan else []
    if runs or sandbox or query in ABOUT_RUNS:
        graphs.append(history_of(sandbox).to_graph())
    with _ended_by_ctrl_c():
        result = catalog.query(text, *graphs, bindings=bindings)
    emit([_render(result, catalog, format)], output)


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Let Ctrl-C end the process at once. Python's handler would wait for the query to return."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _query_text(query: str) -> str:
    if query in named_queries() or "{" in query or re.match(r"\s*describe\s", query, re.IGNORECASE):
        return query
    with suppress(OSError, ValueError):
        if Path(query).exists():
            return read_text(query)
    hint = did_you_mean(query, named_queries()) or f" The names are {', '.join(named_queries())}."
    raise InputError(f"'{query}' is no SPARQL query, no file and no named query.{hint}")


def _pair(text: str) -> tuple[str, str]:
    variable, equals, value = text.partition("=")
    if not equals or not re.fullmatch(r"[?$]?\w+", variable):
        raise click.BadParameter(f"write '{text}' as VARIABLE=NAME.", param_hint="--bind")
    return variable.lstrip("?$"), value


def _iri(name: str, catalog: kgflow.Catalog) -> URIRef:
    with suppress(InputError):
        return catalog.action_iri(name)
    return catalog.type_iri(name)


def _render(result: Result, catalog: kgflow.Catalog, format: str) -> str | Table:
    if result.graph is not None:
        if format not in ("text", "turtle", "json", "xml"):
            raise click.UsageError("This query gives a graph. Use -f turtle, json or xml.")
        if format in ("json", "xml"):
            return result.graph.serialize(format="json-ld" if format == "json" else "xml")
        return turtle(result.graph, catalog)
    if format == "turtle":
        raise click.UsageError(
            "Only CONSTRUCT and DESCRIBE give a graph. Use -f text, json or csv."
        )
    if result.type == "ASK" and format in ("text", "csv"):
        return str(result.askAnswer).lower()
    if format == "text":
        return Table([str(name) for name in result.vars or ()], _rows(result, catalog))
    return (result.serialize(format=format) or b"").decode().replace("\r\n", "\n").rstrip("\n")


def _rows(result: Result, catalog: kgflow.Catalog) -> Iterator[list[str]]:
    def cell(term: Node | None) -> str:
        if isinstance(term, URIRef):
            return catalog.names.shorten(term)
        return "" if term is None else str(term)

    return ([cell(row.get(name)) for name in result.vars or ()] for row in result.bindings)
