"""The public sets of tools with requests, as catalogs of functions."""

import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from rdflib import RDF, RDFS, XSD, BNode, Graph, Literal, Namespace, URIRef

import kgflow
from kgflow.core.action import Action
from kgflow.namespace import KGF, as_words
from kgflow.networks.examples import Corpus, Example
from kgflow.support.markup import Mark
from recipes.public import Row

SETS = ("thingpedia", "callnavi", "bfcl-curated")
_TOOLS = Namespace("urn:kgflow:tools:")
_DATATYPES = {"integer": XSD.integer, "float": XSD.decimal, "number": XSD.decimal}
_DATATYPES |= {"boolean": XSD.boolean}
_OF_RESULTS = {"date": XSD.dateTime, "measure": XSD.decimal, "currency": XSD.decimal}
_MOST_PER_TOOL, _LONGEST = 25, 160


def tool_corpus(folder: Path, rng: random.Random) -> Corpus:
    """The short requests for one call, with no trigger or operator."""
    by_tool = defaultdict(list)
    for row in read_rows(folder / "requests.jsonl.gz"):
        calls = row["calls"]
        is_plain = len(calls) == 1 and calls[0].keys() <= {"tool", "args", "unlabelled"}
        if is_plain and len(row["text"]) < _LONGEST and "watch" not in row:
            by_tool[calls[0]["tool"]].append(row)
    catalog, actions = tool_catalog(folder, by_tool)
    examples = [
        Example(row["text"], actions[id], tuple(_marks(row)))
        for id, rows in by_tool.items()
        for row in rng.sample(rows, min(len(rows), _MOST_PER_TOOL))
    ]
    return Corpus(catalog, examples)


def tool_catalog(folder: Path, ids: Collection[str]) -> tuple[kgflow.Catalog, dict[str, Action]]:
    """Of some tools, with the action for each id."""
    tools = {tool["id"]: tool for tool in read_rows(folder / "tools.jsonl.gz") if tool["id"] in ids}
    iris = {id: _TOOLS[f"t{number}"] for number, id in enumerate(tools)}
    graph = Graph()
    for id, tool in tools.items():
        _describe(graph, iris[id], tool)
    catalog = kgflow.load(graph)
    return catalog, {id: catalog.actions[iri] for id, iri in iris.items()}


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def _describe(graph: Graph, action: URIRef, tool: Row) -> None:
    name = as_words(tool["name"])
    reads = not tool["writes"] if "writes" in tool else not re.match(_WRITES, name)
    graph.add((action, RDF.type, KGF.Action)).add((action, RDFS.label, Literal(name)))
    graph.add((action, RDFS.comment, Literal(tool["description"] or name)))
    graph.add((action, KGF.readOnly, Literal(reads)))
    for number, each in enumerate({each["key"]: each for each in tool["inputs"]}.values()):
        port = _port(graph, action + f"-{number}", each, _DATATYPES)
        graph.add((action, KGF.input, port))
        graph.add((port, KGF.optional, Literal(not each.get("required"))))
        graph.add((port, RDFS.comment, Literal(each["description"])))
    if tool.get("list"):
        output, record = BNode(), action + "-result"
        graph.add((action, KGF.output, output)).add((output, KGF.key, Literal("results")))
        graph.add((output, KGF.type, record)).add((output, KGF.many, Literal(True)))
        graph.add((record, RDFS.label, Literal(name)))
        for number, each in enumerate(tool["outputs"]):
            port = _port(graph, record + f"-{number}", each, _DATATYPES | _OF_RESULTS)
            graph.add((record, KGF.attribute, port))
            graph.add((port, KGF.many, Literal(each["type"].startswith("Array"))))


def _port(graph: Graph, own_class: URIRef, told: Row, datatypes: Mapping[str, URIRef]) -> BNode:
    port, type = BNode(), datatypes.get(str(told["type"]).lower().partition("(")[0], XSD.string)
    listed = re.fullmatch(r"Enum\((.*)\)", str(told["type"]))
    if choices := told.get("choices") or (listed[1].split(",") if listed else ()):
        type = own_class
        graph.add((type, RDFS.label, Literal(as_words(told["key"]))))
        for choice in choices:
            graph.add((type, KGF.choice, Literal(str(choice))))
    graph.add((port, KGF.type, type)).add((port, KGF.key, Literal(told["key"])))
    return port


_WRITES = r"(add|book|cancel|create|delete|make|remove|schedule|send|set|submit|transfer|update)\b"


def _marks(row: Row) -> Iterator[Mark]:
    """A value need not stand in the text. Where one does not, any word may be the one for it."""
    (call,), text, marks = row["calls"], row["text"], []
    absent = list(call.get("unlabelled", ()))
    for key, argument in call["args"].items():
        value = argument.get("value")
        words = re.escape(str(value).replace("_", " ").removesuffix(".0"))
        found = re.search(rf"(?<!\w){words}(?!\w)", text, re.IGNORECASE) if words else None
        if found and all(found.end() <= m.start or m.end <= found.start() for m in marks):
            marks.append(Mark(*found.span(), (key,)))
        else:
            absent.append(key)
    if absent:
        yield Mark(0, len(text), ("", *absent))
    yield from marks
