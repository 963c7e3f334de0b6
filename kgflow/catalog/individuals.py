"""The graph's named individuals, and the values that they give to inputs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import pyoxigraph as ox
from rdflib import RDF, SKOS, XSD, URIRef

from kgflow.catalog.graph import Facts, LoadedGraph
from kgflow.catalog.labels import LABELS, NAMING, Labels
from kgflow.catalog.links import Links
from kgflow.catalog.statements import in_english, plain_value
from kgflow.catalog.survey import categories
from kgflow.core.action import Action, Type, Value
from kgflow.core.wire import Sparql
from kgflow.namespace import local_name
from kgflow.support.terms import Term

_MEMBERSHIP = tuple(map(str, (RDF.type, SKOS.inScheme, SKOS.topConceptOf)))
_SAMPLED_SUBCLASSES = 10


@dataclass(frozen=True, slots=True, eq=False)
class Individual:
    iri: URIRef
    facts: Facts

    @property
    def label(self) -> str:
        return label_of(ox.NamedNode(self.iri), self.facts)

    @property
    def classes(self) -> list[URIRef]:
        """The classes that the individual is stated to be in, and its concept schemes."""
        terms = (term for link in _MEMBERSHIP for term in self.stated(link))
        return [URIRef(term.value) for term in terms if isinstance(term, ox.NamedNode)]

    def stated(self, property: str) -> Sequence[Term]:
        return self.facts[ox.NamedNode(self.iri)].get(str(property), ())


@dataclass(frozen=True, slots=True)
class Link:
    """One way in which an individual fills an input."""

    individual: Individual
    value: Value | None
    """The value to send, or None where the individual lacks its class's `kgf:sentAs` property."""
    fields: tuple[str, ...] = ()
    target: URIRef | None = None
    """The individual that the value stands for: this one, or the one that the fields lead to."""


class Individuals:
    def __init__(self, graph: LoadedGraph, types: Mapping[URIRef, Type], links: Links) -> None:
        self._graph, self._types, self._links = graph, types, links
        self.categories = cache(self._categories)

    @cached_property
    def exist(self) -> bool:
        return any(type.has_individuals for type in self._types.values())

    def get(self, iri: str) -> Individual:
        return Individual(URIRef(iri), Facts(self._graph))

    def named(
        self, names: Collection[str], thorough: Collection[str] = ()
    ) -> dict[str, list[Individual]]:
        """The individuals, of any class, that have each name. A name that none has is left out."""
        if not self.exist or not names:
            return {}
        found, facts = self._labels.find(names, thorough), Facts(self._graph)
        facts.load(ox.NamedNode(iri) for iris in found.values() for iri in iris)
        things = {name: [Individual(URIRef(iri), facts) for iri in found[name]] for name in found}
        return {name: each for name, each in things.items() if each}

    def is_a(self, individual: Individual, iri: URIRef) -> bool:
        """Whether the graph shows that an individual belongs to a class."""
        below = self._links.subtypes(iri)
        types = (self._types[each] for each in below if each in self._types)
        return not below.isdisjoint(individual.classes) or any(
            each.scheme in individual.classes or any(individual.iri == m for _, m in each.members)
            for each in types
        )

    def links(self, named: Iterable[Individual], type: Type, words: str) -> list[Link]:
        """How the individuals with a name fill an input: themselves, or else by a field."""
        if type.is_plain:
            return []
        named = _most_exact(list(named), words)
        own = [
            Link(each, value, target=each.iri)
            for each in named
            if type.has_individuals and self._is_allowed(each, type)
            for value in self.sent(each, type, words)
        ]
        return own or [link for each in named for link in self._by_field(each, type)]

    def sent(self, individual: Individual, type: Type, words: str) -> Sequence[Value | None]:
        """The values sent for an individual: by `kgf:sentAs`, or its notation, or the words."""
        own = (self._types[each] for each in individual.classes if each in self._types)
        if property := next(filter(None, (each.sent_as for each in (type, *own))), None):
            return [plain_value(each) for each in individual.stated(property)] or [None]
        if notations := individual.stated(SKOS.notation):
            return [min(map(plain_value, notations), key=str)]
        return [str(individual.iri) if str(individual.iri) in type.choices else words]

    def _categories(self, iri: URIRef) -> dict[str, list[str]]:
        """By key, the values of a class's text attributes that have few, as a status has."""
        type, found = self._types[iri], defaultdict(set)
        keys = {str(p.predicate): p.key for p in type.stated_parts if p.type == XSD.string}
        if not (keys and type.has_individuals):
            return {}
        for each in (iri, *sorted(self._links.subtypes(iri) - {iri})[:_SAMPLED_SUBCLASSES]):
            for link, values in categories(self._graph, each, keys).items():
                found[keys[link]].update(values)
        return {key: sorted(values) for key, values in found.items()}

    def _is_allowed(self, individual: Individual, type: Type) -> bool:
        if type.choices:
            return any(individual.iri == member for _, member in type.members)
        return self.is_a(individual, type.iri)

    def _by_field(self, individual: Individual, type: Type) -> Iterator[Link]:
        seen = set()
        for held in (each for each in individual.classes if each in self._types):
            for route in filter(None, self._links.routes(held, type.iri, in_graph=True)):
                for term in self._follow(individual, held, route):
                    if term not in seen:
                        seen.add(term)
                        yield from self._at_the_end(individual, route, term, type)

    def _follow(self, individual: Individual, held: URIRef, route: Sequence[str]) -> list[Term]:
        terms: list[Term] = [ox.NamedNode(individual.iri)]
        for key in route:
            port = self._types[held].part(key)
            terms = [
                v for each in terms for v in individual.facts[each].get(str(port.predicate), ())
            ]
            held = port.type
        return terms

    def _at_the_end(
        self, individual: Individual, route: tuple[str, ...], term: Term, type: Type
    ) -> Iterator[Link]:
        if isinstance(term, ox.NamedNode) and type.has_individuals:
            target = Individual(URIRef(term.value), individual.facts)
            values = self.sent(target, type, target.label)
            yield from (Link(individual, value, route, target.iri) for value in values)
        elif not isinstance(term, ox.BlankNode) and not type.complex:
            yield Link(individual, plain_value(term), route)

    @cached_property
    def _labels(self) -> Labels:
        types = self._types.values()
        ids = (
            p.predicate for each in types for p in each.stated_parts if self._types[p.type].opaque
        )
        return Labels(self._graph, sorted(map(str, {*ids, *(t.sent_as for t in types)} - {None})))


def takes_only_individuals(action: Action, type: Type) -> bool:
    """Whether an input must be an individual. In a SPARQL action, other words match nothing."""
    return type.closed or (type.has_individuals and isinstance(action.binding, Sparql))


def label_of(node: Term, facts: Facts, key: URIRef | None = None) -> str:
    """A node's name, or else its value for the property `key`, or else its IRI's local name."""
    links = (*LABELS, *NAMING, str(key))
    labels = (in_english(facts[node].get(link, ()), only_one=True) for link in links)
    return next(filter(None, labels), local_name(node.value))


def _most_exact(named: list[Individual], words: str) -> list[Individual]:
    """The individuals whose names have the words' own accents, or else all. Case never counts."""
    said = words.casefold()
    exact = [
        each
        for each in named
        if any(term.value.casefold() == said for link in NAMING for term in each.stated(link))
    ]
    return exact if exact and not said.isascii() else named
