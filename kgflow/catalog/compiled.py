"""A cache of large compiled catalogs, keyed by a digest of their files."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, cached_property
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import pyoxigraph as ox
from rdflib import OWL, RDFS, URIRef

from kgflow.catalog.catalog import Catalog
from kgflow.catalog.documents import Document, File
from kgflow.catalog.graph import LoadedGraph
from kgflow.catalog.individuals import Individuals
from kgflow.catalog.links import Links
from kgflow.catalog.names import Names
from kgflow.catalog.statements import Statements
from kgflow.catalog.store import merge
from kgflow.catalog.structure import Structure
from kgflow.core import action, wire
from kgflow.namespace import KGF
from kgflow.support.cache import keep_newest, read_cached, write_cached
from kgflow.support.files import shipped
from kgflow.support.memory import without_collection

WORTH_KEEPING = 200_000
"""The fewest bytes of RDF that are cached. Less than that compiles in a tenth of a second."""
_MOST_KEPT = 20
_CLASSES = {
    (each.__module__, each.__name__): each
    for each in (URIRef, Names, wire.Place, *vars(action).values(), *vars(wire).values())
    if each in (URIRef, Names, wire.Place) or (isinstance(each, type) and is_dataclass(each))
}
# The triples that the queries of `Links` and the bundled shapes read.
_LINKS = f"""PREFIX kgf: <{KGF}>
CONSTRUCT {{ ?s ?p ?o }} {{
  {{ VALUES ?p {{ kgf:output kgf:field <{RDFS.subClassOf}> <{OWL.equivalentClass}> }} ?s ?p ?o }}
  UNION {{ {{ SELECT DISTINCT ?s {{ [] kgf:output | kgf:field ?s }} }}
          VALUES ?p {{ kgf:key kgf:type kgf:inferred }} ?s ?p ?o }} }}"""


class CompiledCatalog(Catalog):
    """A catalog from the cache, with only the triples that planning reads. `graph` has all."""

    def __init__(self, data: bytes, read: Callable[[], list[Document]]) -> None:
        actions, types, self.classes, self.names, self.warnings, triples = _Reader(data).load()
        self.actions = {each.iri: each for each in actions}
        self.types = {each.iri: each for each in types}
        store = ox.Store()
        store.bulk_load(triples, ox.RdfFormat.N_TRIPLES, lenient=True)
        self.links = Links(store, self.actions, self.types)
        self.individuals = Individuals(LoadedGraph(store), self.types, self.links)
        self._read = read

    @cached_property
    def graph(self) -> LoadedGraph:  # type: ignore[override]
        with without_collection():
            graph = LoadedGraph(merge(self._read()))
            graph.store.extend(Structure(graph, Statements(graph.store)).quads)
            return graph


def cached(
    files: Sequence[File],
    read: Callable[[], list[Document]],
    compile: Callable[[list[Document]], Catalog],
) -> Catalog:
    """The files' catalog, from the cache if it is there, or else from `compile`.

    A catalog with individuals or SPARQL actions is never cached, since its plans read the graph.
    """
    if sum(len(each.data) for each in files) < WORTH_KEEPING:
        return compile(read())
    name = f"catalogs/{_digest(files)}"
    catalog: Catalog | None = None
    if data := read_cached(name):
        with suppress(pickle.UnpicklingError):
            catalog = CompiledCatalog(data, read)
    if catalog is None:
        catalog = compile(read())
        _keep(name, catalog)
    catalog.cached_as = name
    return catalog


def _keep(name: str, catalog: Catalog) -> None:
    queries = (each for each in catalog.actions.values() if isinstance(each.binding, wire.Sparql))
    if not (catalog.individuals.exist or any(queries)):
        write_cached(name, _as_bytes(catalog))
        keep_newest("catalogs/*", _MOST_KEPT)


def _as_bytes(catalog: Catalog) -> bytes:
    answer = catalog.graph.store.query(_LINKS)
    assert isinstance(answer, ox.QueryTriples)
    triples = answer.serialize(format=ox.RdfFormat.N_TRIPLES)
    things = list(catalog.actions.values()), list(catalog.types.values())
    _Writer(data := BytesIO()).dump(
        (*things, catalog.classes, catalog.names, catalog.warnings, triples)
    )
    return data.getvalue()


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Pickle a dataclass as a call of its constructor, which is several times faster."""
        kind: type = type(value)
        keys = _arguments(kind)
        return (kind, tuple(getattr(value, key) for key in keys)) if keys else NotImplemented


@cache
def _arguments(kind: type) -> list[str]:
    own = fields(kind) if is_dataclass(kind) else ()
    return [] if any(each.kw_only for each in own) else [each.name for each in own if each.init]


class _Reader(pickle.Unpickler):
    """An unpickler that makes only kgflow's plain objects, so that no cached file can run code."""

    def __init__(self, data: bytes) -> None:
        super().__init__(BytesIO(data))

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _CLASSES:
            raise pickle.UnpicklingError(name)
        return _CLASSES[module, name]


def _digest(files: Sequence[File]) -> str:
    digest = sha256(_program())
    for each in files:
        digest.update(ascii((str(each.path), each.base_iri, len(each.data))).encode())
        digest.update(each.data)
    return digest.hexdigest()[:32]


@cache
def _program() -> bytes:
    """The state of kgflow's own files, since a checkout changes while its version stays."""
    paths = (*Path(__file__).parents[1].rglob("*.py"), *shipped("queries").glob("*.rq"))
    states = ((path, path.stat()) for path in sorted((*paths, shipped("ontology", "kgflow.ttl"))))
    return ascii(
        [ox.__version__, *((p.name, s.st_size, s.st_mtime_ns) for p, s in states)]
    ).encode()
