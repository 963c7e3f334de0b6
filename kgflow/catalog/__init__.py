"""RDF in, `Catalog` out."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from rdflib import Graph

from kgflow.catalog.catalog import Catalog
from kgflow.catalog.compiled import cached
from kgflow.catalog.corrections import corrected
from kgflow.catalog.documents import Document, File, RdfSource, is_url, read_documents, read_files
from kgflow.catalog.endpoint import Endpoint
from kgflow.catalog.fetching import fetch_whole
from kgflow.catalog.graph import LoadedGraph
from kgflow.catalog.names import Names
from kgflow.catalog.reasoning import classify
from kgflow.catalog.remote import RemoteCatalog
from kgflow.catalog.shacl import Shapes
from kgflow.catalog.spelling import missing_imports, unknown_terms
from kgflow.catalog.statements import MalformedError
from kgflow.catalog.store import merge
from kgflow.catalog.validation import Finding, Report, Validator
from kgflow.errors import CatalogError, EndpointError
from kgflow.support.files import shipped
from kgflow.support.memory import without_collection

__all__ = ["BUNDLED", "Catalog", "Endpoint", "Finding", "RdfSource", "Report", "load", "validate"]

BUNDLED = shipped("ontology", "assistant")
"""The bundled catalog's folder. Load it beside your own files to extend it."""


def load(*sources: RdfSource | Endpoint, reason: bool = False) -> Catalog:
    """Load RDF files, folders, rdflib graphs and SPARQL endpoints as one catalog.

    With no source it is the bundled one. An endpoint is a URL or an `Endpoint`.
    With `reason`, matching also follows the subsumptions that HermiT infers.

    >>> load().action("book_taxi").label
    'book a taxi'

    Raises:
        InputError: a source cannot be read, or is not valid RDF.
        CatalogError: the catalog has a fault that would make planning misread it.
        EndpointError: a store does not give a whole answer.
        ReasonerError: `reason` is set, and Java is missing.
    """
    located = _locate(sources)
    if len(located) == 1 and isinstance(located[0], Endpoint) and not reason:
        return RemoteCatalog(located[0], _compile)
    with without_collection():
        paths = [each for each in located if not isinstance(each, Graph | Endpoint)]
        if reason or len(paths) < len(located):
            return _compile(_read(located), reason=reason)
        files = read_files(paths)
        return cached(files, lambda: _read(files), _compile)


def _locate(sources: Sequence[RdfSource | Endpoint]) -> list[RdfSource | Endpoint]:
    located = [Endpoint(s) if isinstance(s, str) and is_url(s) else s for s in sources or [BUNDLED]]
    endpoints = (each for each in located if isinstance(each, Endpoint))
    if len({each.origin for each in endpoints if each.has_credentials}) > 1:
        raise EndpointError(
            "The credentials in the environment would go to several servers. Use one store."
        )
    return located


def _read(sources: Sequence[RdfSource | File | Endpoint]) -> list[Document]:
    documents = read_documents(each for each in sources if not isinstance(each, Endpoint))
    return corrected(documents + [fetch_whole(e) for e in sources if isinstance(e, Endpoint)])


def _compile(documents: list[Document], *, reason: bool = False) -> Catalog:
    store = merge(documents)
    sound = not unknown_terms(store)
    if sound and reason:
        classification = classify(store)
        store.extend(classification.subsumptions)
        sound = not classification.faults
    if sound:
        warnings = [f"{doc.name}: {message}" for doc, message in missing_imports(documents, store)]
        with suppress(MalformedError):
            endpoints = [each.endpoint for each in documents if each.endpoint]
            graph = LoadedGraph(store, endpoints, len(documents) == len(endpoints) == 1)
            return Catalog(graph, Names(documents), warnings)
    # pySHACL is slow on a large catalog, so it runs only once there is something to explain.
    errors = Validator(documents).run(reason=reason).errors
    raise CatalogError("\n".join(map(str, errors)) or "The catalog has a malformed kgf: value.")


def validate(
    *sources: RdfSource | Endpoint, shapes: Iterable[RdfSource] = (), reason: bool = False
) -> Report:
    """Check a catalog against `shapes/catalog/` and any further `shapes`.

    With `reason`, HermiT also looks for inconsistency and unsatisfiable types.

    >>> validate(BUNDLED).conforms
    True

    Raises:
        InputError: a source cannot be read, or is not valid RDF.
        ReasonerError: `reason` is set, and Java is missing.
    """
    validator = Validator(_read(_locate(sources)))
    further = list(shapes)
    return validator.run([Shapes(further)] if further else [], reason=reason)
