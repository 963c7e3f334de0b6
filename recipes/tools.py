"""The public sets of tools with requests, as catalogs of functions."""

import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rdflib import RDF, RDFS, XSD, BNode, Graph, Literal, Namespace, URIRef

import kgflow
from kgflow.namespace import KGF, as_words
from kgflow.networks.examples import Corpus, Example
from kgflow.support.markup import Mark
from recipes.public import Row

SETS = ("thingpedia", "callnavi", "bfcl-curated")
_TOOLS = Namespace("urn:kgflow:tools:")
_DATATYPES = {"integer": XSD.integer, "float": XSD.decimal, "number": XSD.decimal}
_DATATYPES |= {"boolean": XSD.boolean}
_MOST_PER_TOOL, _LONGEST = 25, 160


def tool_corpus(folder: Path, rng: random.Random) -> Corpus:
    """The short requests for one call, with no trigger or operator."""
    by_tool = defaultdict(list)
    for row in _rows(folder / "requests.jsonl.gz"):
        calls = row["calls"]
        is_plain = len(calls) == 1 and calls[0].keys() <= {"tool", "args", "unlabelled"}
        if is_plain and len(row["text"]) < _LONGEST and "watch" not in row:
            by_tool[calls[0]["tool"]].append(row)
    tools = {tool["id"]: tool for tool in _rows(folder / "tools.jsonl.gz") if tool["id"] in by_tool}
    iris = {id: _TOOLS[f"t{number}"] for number, id in enumerate(tools)}
    graph = Graph()
    for id, tool in tools.items():
        _describe(graph, iris[id], tool)
    catalog = kgflow.load(graph)
    examples = [
        Example(row["text"], catalog.actions[iris[id]], tuple(_marks(row)))
        for id, rows in by_tool.items()
        for row in rng.sample(rows, min(len(rows), _MOST_PER_TOOL))
    ]
    return Corpus(catalog, examples)


def _rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def _describe(graph: Graph, action: URIRef, tool: Row) -> None:
    name = as_words(tool["name"])
    reads = not tool["writes"] if "writes" in tool else not re.match(_WRITES, name)
    graph.add((action, RDF.type, KGF.Action)).add((action, RDFS.label, Literal(name)))
    graph.add((action, RDFS.comment, Literal(tool["description"] or name)))
    graph.add((action, KGF.readOnly, Literal(reads)))
    for number, each in enumerate({each["key"]: each for each in tool["inputs"]}.values()):
        port, type = BNode(), _DATATYPES.get(str(each["type"]).lower(), XSD.string)
        listed = re.fullmatch(r"Enum\((.*)\)", str(each["type"]))
        if choices := each.get("choices") or (listed[1].split(",") if listed else ()):
            type = action + f"-{number}"
            graph.add((type, RDFS.label, Literal(as_words(each["key"]))))
            for choice in choices:
                graph.add((type, KGF.choice, Literal(str(choice))))
        graph.add((action, KGF.input, port)).add((port, KGF.type, type))
        graph.add((port, KGF.key, Literal(each["key"])))
        graph.add((port, KGF.optional, Literal(not each.get("required"))))
        graph.add((port, RDFS.comment, Literal(each["description"])))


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
