"""Invented graphs with a list and a change, for the operator tagger.

The records of an API have dozens of attributes. Those of a user's own graph have a few, and their
values are known.
"""

import random
from collections.abc import Iterator

from rdflib import RDF, RDFS, XSD, Graph, Literal, Namespace

import kgflow
from kgflow.core.action import Feed, Supply
from kgflow.networks.examples import Corpus
from recipes.grammar import Grammar, read_toml
from recipes.tasks import Task

_GRAPHS, _INDIVIDUALS, _MADE_UP = 500, 4, 0.3
_OWN = Namespace("https://example.org/records#")
_CATALOG = """@prefix : <https://example.org/records#> . @prefix kgf: <https://w3id.org/kgflow#> .
:list a kgf:Action ; kgf:sparql "SELECT ?records { ?records a :Record }" ;
  kgf:output [ kgf:key "records" ; kgf:type :Record ; kgf:many true ] .
:change a kgf:Action ; kgf:input [ kgf:key "record" ; kgf:type :Record ] ."""


def record_corpora(rng: random.Random) -> Iterator[Corpus]:
    """Their requests have no operators. They are the frames that `Composer` fills."""
    inventor = _Inventor(rng)
    for _ in range(_GRAPHS):
        catalog = kgflow.load(inventor.graph())
        listing, change = catalog.action("list"), catalog.action("change")
        feed = Feed(change, "record", Supply(listing, "records"))
        read = Task(listing.label, listing, (), frozenset())
        write = Task(change.label, change, (), frozenset([listing]), feeds=(feed,))
        yield Corpus(catalog, [read, write])


class _Inventor:
    def __init__(self, rng: random.Random) -> None:
        self._rng, self._expand = rng, Grammar(rng, []).expand
        self._parts, usual = read_toml("records.toml"), read_toml("filters.toml")["usual_values"]
        self._usual = {key: values for keys, values in usual.items() for key in keys.split()}

    def graph(self) -> Graph:
        rng, parts, graph = self._rng, self._parts, Graph().parse(data=_CATALOG, format="turtle")
        noun, verb = self._any(parts["nouns"]), self._any(parts["verbs"])
        label = verb.replace("*", f"a {noun}") if "*" in verb else f"{verb} a {noun}"
        graph.add((_OWN.Record, RDFS.label, Literal(noun)))
        graph.add((_OWN.change, RDFS.label, Literal(label)))
        things = [_OWN[f"thing{number}"] for number in range(_INDIVIDUALS)]
        for thing in things:
            graph.add((thing, RDF.type, _OWN.Record))
            graph.add((thing, RDFS.label, Literal(self._expand("<Noun> <Word>"))))
        datatypes = rng.choices(list(parts["attributes"]), (4, 4, 1.5, 2), k=rng.randint(2, 9))
        for key, datatype in {self._key(each): each for each in datatypes}.items():
            usual = self._usual.get(key) if datatype == "string" else None
            values = usual or rng.choice(parts["values"][datatype])
            for thing in things:
                graph.add((thing, _OWN[key], Literal(self._expand(values), datatype=XSD[datatype])))
        return graph

    def _key(self, datatype: str) -> str:
        if self._rng.random() < _MADE_UP:
            return self._expand(self._parts["made_up"][datatype]).replace(" ", "_")
        return self._any(self._parts["attributes"][datatype])

    def _any(self, words: str) -> str:
        return self._rng.choice(words.split(",")).strip()
