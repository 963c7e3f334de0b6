"""The one place that calls pySHACL."""

import logging
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyoxigraph as ox
from rdflib import RDF, SH, Graph, URIRef
from rdflib.term import Node

from kgflow.catalog.documents import Document, RdfSource, read_documents
from kgflow.catalog.names import Names
from kgflow.catalog.sparql import require_local
from kgflow.catalog.spelling import unknown_terms
from kgflow.catalog.store import merge
from kgflow.errors import InputError, QueryError, did_you_mean
from kgflow.namespace import PREFIXES
from kgflow.support.terms import to_graph

MAX_SHAPE_NESTING = 50
# pySHACL keeps state in the shapes graph, and in its own modules.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, slots=True)
class Violation:
    """One result of a SHACL report, with the shape and the file that it comes from."""

    focus: Node
    value: Node | None
    message: str
    shape: str
    severe: bool


class Shapes:
    """SHACL shapes from files and graphs, which stay as they are."""

    def __init__(self, sources: Iterable[RdfSource]) -> None:
        self._graph = Graph(bind_namespaces="core")
        self._origins: dict[Node, str] = {}
        self.documents = read_documents(sources)
        self._names = Names(self.documents)
        for document in self.documents:
            graph = to_graph(document.quads, document.prefixes)
            _require_shapes(graph, document)
            self._graph += graph
            self._origins |= dict.fromkeys(graph.subjects(), document.name)
        for prefix, iri in self._names.prefixes.items():
            self._graph.bind(prefix, iri, replace=True)

    def check(self, store: ox.Store) -> tuple[list[Violation], Graph]:
        """The violations in a store, and the standard report. SHACL rules may add to the store.

        Raises:
            QueryError: a shape is not valid SHACL.
        """
        with _ONE_AT_A_TIME, _complaints_raised():
            try:
                report = self._validate(store)
            except TypeError:  # pySHACL's Oxigraph adapter cannot start a path from a literal
                report = self._validate(to_graph(store, {}))
        results = report.objects(report.value(None, RDF.type, SH.ValidationReport), SH.result)
        return [self._violation(report, result) for result in results], report

    def _validate(self, data: ox.Store | Graph) -> Graph:
        from pyshacl import validate  # slow to import, and most loads never need it

        advanced = (None, SH.target, None) in self._graph
        try:
            _, report, _ = validate(
                data,  # type: ignore[arg-type]
                shacl_graph=self._graph,
                advanced=advanced,
                inplace=True,
                max_validation_depth=MAX_SHAPE_NESTING,
            )
            if not isinstance(report, Graph):
                raise report
        except (RuntimeError, SyntaxError, ValueError, re.error) as error:
            raise QueryError(_explain(error)) from error
        return report

    def _violation(self, report: Graph, result: Node) -> Violation:
        def get(predicate: URIRef) -> Node | None:
            return report.value(result, predicate)

        focus = get(SH.focusNode)
        assert focus is not None
        return Violation(
            focus,
            get(SH.value),
            min(map(str, report.objects(result, SH.resultMessage)), default="It does not conform."),
            self._name(get(SH.sourceShape)),
            severe=get(SH.resultSeverity) == SH.Violation,
        )

    def _name(self, shape: Node | None) -> str:
        """A shape's own name, or that of the shape it is a property of, or else its file's."""
        for node in (shape, *self._graph.subjects(SH.property, shape)):
            if isinstance(node, URIRef):
                return self._names.shorten(node)
        return self._origins.get(shape, "a shape") if shape else "a shape"


@contextmanager
def _complaints_raised() -> Iterator[None]:
    """pySHACL prints what it cannot use in a shape, and may then pass the data without it."""
    logger, thread = logging.getLogger("pyshacl-validate"), threading.get_ident()

    def refuse(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            raise ValueError(record.getMessage().partition(": ")[2])
        return True

    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError) or re.search("too deep|depth is too much", str(error)):
        return (
            f"A shape is nested over {MAX_SHAPE_NESTING} deep, or a path or a query in it is too "
            "deep to follow. Flatten it."
        )
    return f"A shape is not valid SHACL: {error}"


def _require_shapes(graph: Graph, document: Document) -> None:
    declared = {
        str(graph.value(node, SH.prefix)): str(namespace)
        for node, namespace in graph.subject_objects(SH.namespace)
    }
    for predicate in (SH.select, SH.ask, SH.construct):
        for query in graph.objects(None, predicate):
            try:
                require_local(str(query), PREFIXES | document.prefixes | declared)
            except QueryError as error:
                raise QueryError(f"{document.name}: {error}") from error
    terms = {str(term) for triple in graph for term in triple if isinstance(term, URIRef)}
    used = {term.replace(str(SH), "sh:") for term in terms if term.startswith(str(SH))} - {"sh:"}
    if not used:
        raise InputError(f"{document.name}: it holds no SHACL shape. Is it a catalog?")
    # A shape with a misspelt term would pass everything in silence.
    known = {term.replace(str(SH), "sh:") for term in map(str, dir(SH))}
    known |= {"sh:and", "sh:class", "sh:in", "sh:not", "sh:or"}  # keywords, which dir() leaves out
    faults = list(unknown_terms(merge([document]), anywhere=True).values())
    faults += [f"{term} is not in SHACL.{did_you_mean(term, known)}" for term in used - known]
    if faults:
        raise InputError(f"{document.name}: {min(faults)}")
