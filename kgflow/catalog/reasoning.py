"""OWL 2 DL reasoning with HermiT, through owlready2."""

import shutil
from dataclasses import dataclass
from io import BytesIO

import pyoxigraph as ox
from rdflib import OWL, RDF, RDFS, XSD, URIRef

from kgflow.catalog.documents import read_documents
from kgflow.catalog.spelling import VOCABULARY
from kgflow.errors import ReasonerError
from kgflow.namespace import KGF

_ONTOLOGY = "urn:kgflow:catalog"
# XSD types outside the OWL 2 datatype map, on which HermiT stops.
_UNSUPPORTED = {
    ox.NamedNode(XSD[name])
    for name in ("date", "time", "duration", "gDay", "gMonth", "gMonthDay", "gYear", "gYearMonth")
}
_INCONSISTENT = (
    "The ontology is inconsistent. Look for an individual that belongs to disjoint classes, "
    "also through a property's domain or range."
)
_UNSATISFIABLE = (
    "This type is unsatisfiable: no value can belong to it. "
    "Look for disjoint classes or clashing restrictions among its superclasses."
)


@dataclass(frozen=True, slots=True)
class Classification:
    """The subsumptions that HermiT infers, and the contradictions that it finds."""

    subsumptions: tuple[ox.Quad, ...] = ()
    faults: tuple[tuple[URIRef, str], ...] = ()


def classify(store: ox.Store) -> Classification:
    """Run HermiT over a store.

    Raises:
        ReasonerError: Java is missing, or HermiT cannot read the ontology.
    """
    java = shutil.which("java")
    if java is None:
        raise ReasonerError(
            "Reasoning runs HermiT, which needs Java, and no `java` is on the PATH. "
            "Install a Java runtime (11 or later), or leave out --reason."
        )
    import owlready2  # slow to import, and only reasoning needs it

    world = owlready2.World()
    try:
        world.get_ontology(_ONTOLOGY).load(fileobj=BytesIO(_ntriples(store)), format="ntriples")
        inferred = world.get_ontology(f"{_ONTOLOGY}:inferred")
        with inferred:
            owlready2.sync_reasoner_hermit(world, debug=0)
        graph = world.as_rdflib_graph()
        links = {
            (subclass, predicate, superclass)
            for predicate in (RDFS.subClassOf, OWL.equivalentClass)
            for subclass, superclass in graph.subject_objects(predicate)
            if isinstance(subclass, URIRef) and isinstance(superclass, URIRef)
        }
        empty = sorted(URIRef(each.iri) for each in world.inconsistent_classes())
    except owlready2.OwlReadyInconsistentOntologyError:
        return Classification(faults=((OWL.Thing, _INCONSISTENT),))
    except (owlready2.OwlReadyError, RecursionError, TypeError) as error:
        cause = " ".join(str(error).splitlines()[:2])
        raise ReasonerError(f"HermiT cannot reason over this catalog: {cause}") from error
    finally:
        world.close()
    return Classification(
        tuple(ox.Quad(*map(ox.NamedNode, link)) for link in links if OWL.Thing not in link),
        tuple((iri, _UNSATISFIABLE) for iri in empty if iri != OWL.Nothing),
    )


def _ntriples(store: ox.Store) -> bytes:
    """The catalog and the vocabulary, as owlready2 and HermiT can take them."""
    (vocabulary,) = read_documents([VOCABULARY])
    # Without its own header the ontology has no import to fetch.
    headers = {ox.NamedNode(OWL.imports), ox.NamedNode(OWL.Ontology), ox.NamedNode(OWL.versionIRI)}
    is_a, owl_class = ox.NamedNode(RDF.type), ox.NamedNode(OWL.Class)
    triples = []
    for subject, predicate, object, _ in (*store, *vocabulary.quads):
        # owlready2 imports the Python module that an ontology names in its own annotations.
        if predicate in headers or object in headers or "owlready" in predicate.value:
            continue
        if isinstance(object, ox.Literal) and object.datatype in _UNSUPPORTED:
            object = ox.Literal(object.value)
        elif object in _UNSUPPORTED:
            object = ox.NamedNode(RDFS.Literal)
        triples.append(ox.Triple(subject, predicate, object))
        if predicate.value == str(KGF.type) and not str(object).startswith(f"<{XSD}"):
            triples.append(ox.Triple(object, is_a, owl_class))
    return ox.serialize(triples, format=ox.RdfFormat.N_TRIPLES) or b""
