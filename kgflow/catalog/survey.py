"""Which classes the loaded graph has things of, and what a sample of those things hold."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import pyoxigraph as ox
from rdflib import OWL, RDF, RDFS, SH

from kgflow.catalog.graph import LoadedGraph
from kgflow.catalog.ontology import Ontology, Stated
from kgflow.namespace import KGF
from kgflow.support.terms import Term

SAMPLE, MOST_CLASSES, MOST_CATEGORIES = 1000, 500, 40

_ABOUT_THE_MODEL = tuple(map(str, (OWL, RDF, RDFS, SH, KGF)))
_ACTION = ox.NamedNode(KGF.Action)
_HELD = """SELECT DISTINCT ?link ?range {
  { SELECT ?thing { ?thing a %s } LIMIT %d }
  ?thing ?link ?value OPTIONAL { ?value a ?class }
  BIND (IF(isLiteral(?value), DATATYPE(?value), ?class) AS ?range) }"""
_TEXTS = f"""{{ SELECT ?thing {{ ?thing a %s }} LIMIT {SAMPLE} }} ?thing ?link ?value
  FILTER (isLiteral(?value) && STRLEN(STR(?value)) <= 40 && ?link IN (%s))"""


def survey(
    graph: LoadedGraph, ontology: Ontology, carried: Collection[Term]
) -> dict[Term, list[Stated]]:
    """The properties seen on a sample of each class. Past the limit, ports' classes go first."""
    used = {row["class"] for row in graph.select("SELECT DISTINCT ?class { [] a ?class }")}
    named = (node for node in used if isinstance(node, ox.NamedNode))
    own = (node for node in named if not node.value.startswith(_ABOUT_THE_MODEL))
    classes = sorted(
        (node for node in own if _ACTION not in ontology.ancestors(node)),
        key=lambda node: (not any(each in carried for each in ontology.ancestors(node)), str(node)),
    )
    return {node: _held(graph, ontology, node) for node in classes[:MOST_CLASSES]}


def _held(graph: LoadedGraph, ontology: Ontology, node: ox.NamedNode) -> list[Stated]:
    seen: dict[Term, list[Term]] = defaultdict(list)
    for row in graph.select(_HELD % (node, SAMPLE)):
        kind = row.get("range")
        is_telling = isinstance(kind, ox.NamedNode) and not kind.value.startswith(_ABOUT_THE_MODEL)
        seen[row["link"]] += [kind] if kind and is_telling else []
    return [
        Stated(node, link, ontology.ranges(link) or tuple(sorted(set(seen[link]), key=str)), True)  # type: ignore[arg-type]
        for link in sorted(seen, key=str)
        if link.value != str(RDF.type)
    ]


def categories(graph: LoadedGraph, node: str, links: Collection[str]) -> dict[str, list[str]]:
    """The values in a class's sample, for each of some properties that has only a few there."""

    def texts(links: Iterable[str]) -> str:
        return _TEXTS % (ox.NamedNode(node), ", ".join(str(ox.NamedNode(each)) for each in links))

    counts = f"SELECT ?link (COUNT(DISTINCT ?value) AS ?n) {{ {texts(links)} }} GROUP BY ?link"
    few = [r["link"].value for r in graph.select(counts) if int(r["n"].value) <= MOST_CATEGORIES]
    found = defaultdict(list)
    for row in graph.select(f"SELECT DISTINCT ?link ?value {{ {texts(few)} }}") if few else ():
        found[row["link"].value].append(row["value"].value)
    return found
