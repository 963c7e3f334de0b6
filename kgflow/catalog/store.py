"""Documents merged into one store."""

from collections.abc import Iterable

import pyoxigraph as ox

from kgflow.catalog.documents import Document

# schema.org publishes every term under both schemes, and files use either.
_JOIN_SCHEMA_ORG = """
PREFIX kgf:  <https://w3id.org/kgflow#>
PREFIX owl:  <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
INSERT { ?plain owl:equivalentClass ?secure } WHERE {
  { [] kgf:type ?plain } UNION { [] rdfs:subClassOf ?plain } UNION { ?plain rdfs:subClassOf [] }
  UNION { [] owl:equivalentClass ?plain } UNION { ?plain owl:equivalentClass [] }
  FILTER (isIRI(?plain) && STRSTARTS(STR(?plain), "http://schema.org/"))
  BIND (IRI(CONCAT("https", STRAFTER(STR(?plain), "http"))) AS ?secure)
}
"""


def merge(documents: Iterable[Document]) -> ox.Store:
    store = ox.Store()
    for document in documents:
        store.bulk_extend(document.quads)
    store.update(_JOIN_SCHEMA_ORG)
    return store
