"""From triples to frozen actions and types, once, so that search never sees RDF."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import pyoxigraph as ox
from rdflib import RDF, XSD, URIRef

from kgflow.catalog import sparql
from kgflow.catalog.bindings import WIRE_TERMS, Bindings, input_faults
from kgflow.catalog.inheritance import Inheritance
from kgflow.catalog.statements import MalformedError, Statements, as_iri, as_text, as_value
from kgflow.core.action import Action, Port, Type, Value
from kgflow.namespace import KGF, as_words, local_name
from kgflow.support.terms import Term

_VALUED_TRAITS = ("kgf:choice", "kgf:datatype", "owl:oneOf")
_LABELS = ("rdfs:label", "skos:prefLabel", "skos:altLabel")
_FLAG_TRAITS = ("kgf:opaque", "kgf:past")
_TEXTS = ("rdfs:label", "rdfs:comment", "skos:prefLabel", "skos:definition")
_PORT_DETAILS = ("kgf:optional", "kgf:many", "kgf:default", "kgf:unit", *_TEXTS, *WIRE_TERMS)
_XSD = re.compile(re.escape(str(XSD)))
_SCHEMA = re.compile(r"https?://schema\.org/")
_MAX_COST = 1e12
_SCHEMA_DATATYPES = {
    "Boolean": XSD.boolean,
    "Date": XSD.date,
    "DateTime": XSD.dateTime,
    "Float": XSD.decimal,
    "Integer": XSD.integer,
    "Number": XSD.decimal,
    "Time": XSD.time,
}


class Compiler:
    """Reads actions and types from a store. Everything is sorted, so triple order is irrelevant."""

    def __init__(self, store: ox.Store) -> None:
        self._store = store
        self._said = Statements(store)
        self._bindings = Bindings(self._said)
        self._objects = self._said.objects
        self._iri = cache(as_iri)
        self._port_of = cache(self._port)
        self._detailed = set().union(*map(self._objects, _PORT_DETAILS))
        inheritance = Inheritance(
            self._objects("rdfs:subClassOf"), self._objects("owl:equivalentClass")
        )
        self._field_owners = inheritance.every(self._objects("kgf:field"))
        self._attribute_owners = inheritance.every(self._objects("kgf:attribute"))
        self._owner = {trait: inheritance.nearest(self._objects(trait)) for trait in _VALUED_TRAITS}
        self._flagged = {
            trait: inheritance.nearest(
                node for node in self._objects(trait) if self._said.flag(node, trait)
            )
            for trait in _FLAG_TRAITS
        }

    def actions(self) -> dict[URIRef, Action]:
        action_class = ox.NamedNode(KGF.Action)
        classes = {action_class} | {
            row["subtype"] for row in sparql.select(self._store, "subtypes", type=KGF.Action)
        }
        nodes = {
            node
            for node, types in self._objects("rdf:type").items()
            if not classes.isdisjoint(types)
        }
        with_ports = self._objects("kgf:input").keys() | self._objects("kgf:output").keys()
        if not nodes or not with_ports <= nodes:
            raise MalformedError
        actions = sorted(map(self._action, nodes), key=lambda action: str(action.iri))
        return {action.iri: action for action in actions}

    def types(self) -> dict[URIRef, Type]:
        """Every class that a port carries, or that has fields."""
        nodes = {node for types in self._objects("kgf:type").values() for node in types}
        nodes.update(node for node in self._field_owners if isinstance(node, ox.NamedNode))
        return {type.iri: type for type in sorted(map(self._type, nodes), key=lambda t: str(t.iri))}

    def _action(self, node: Term) -> Action:
        iri, binding = self._iri(node), self._bindings.of(node)
        inputs = self._ports(self._said.all(node, "kgf:input"))
        if any(input_faults(binding, ((port.key, port.wire) for port in inputs))):
            raise MalformedError
        return Action(
            iri,
            self._said.label(node) or as_words(local_name(iri)),
            self._said.description(node),
            inputs=inputs,
            outputs=self._ports(self._said.all(node, "kgf:output")),
            read_only=self._said.flag(node, "kgf:readOnly"),
            helper=self._said.flag(node, "kgf:helper"),
            examples=tuple(sorted(as_text(term) for term in self._said.all(node, "kgf:example"))),
            synonyms=tuple(sorted(term.value for term in self._said.all(node, "skos:altLabel"))),
            binding=binding,
            cost=self._cost(node),
        )

    def _type(self, node: Term) -> Type:
        iri = self._iri(node)
        choices, datatypes = (self._inherited(node, trait) for trait in _VALUED_TRAITS[:2])
        if len(datatypes) > 1:
            raise MalformedError
        values = {each: self._value_of(each) for each in choices or self._members(node)}
        names = {(values[each], name) for each in values for name in self._names(each)}
        return Type(
            iri,
            self._said.label(node) or as_words(local_name(iri)),
            self._said.description(node),
            fields=self._parts(self._field_owners.get(node, ()), "kgf:field"),
            choices=tuple(sorted(set(values.values()), key=str)),
            datatype=as_iri(datatypes[0]) if datatypes else _own_datatype(iri),
            opaque=node in self._flagged["kgf:opaque"],
            past=node in self._flagged["kgf:past"],
            synonyms=tuple(sorted(names, key=str)),
            attributes=self._parts(self._attribute_owners.get(node, ()), "kgf:attribute"),
        )

    def _parts(self, owners: Sequence[Term], link: str) -> tuple[Port, ...]:
        """Those of a class and of its superclasses. A nearer one replaces a farther."""
        ports = {p.key: p for each in owners[::-1] for p in self._ports(self._said.all(each, link))}
        return tuple(ports[key] for key in sorted(ports))

    def _members(self, node: Term) -> list[Term]:
        """Those of an owl:oneOf, where each has a notation to send."""
        cells = self._inherited(node, "owl:oneOf")[:1]
        for cell in cells:
            cells += [each for each in self._said.all(cell, "rdf:rest") if each not in cells]
        members = [each for cell in cells for each in self._said.all(cell, "rdf:first")]
        return members if all(self._said.all(each, "skos:notation") for each in members) else []

    def _value_of(self, choice: Term) -> Value:
        return min(map(as_value, self._said.all(choice, "skos:notation") or [choice]), key=str)

    def _names(self, choice: Term) -> Iterator[str]:
        labels = (each for label in _LABELS for each in self._said.all(choice, label))
        return (each.value for each in labels if isinstance(each, ox.Literal) and each.value)

    def _inherited(self, node: Term, trait: str) -> list[Term]:
        nearest = self._owner[trait].get(node)
        return self._said.all(nearest[1], trait) if nearest else []

    def _ports(self, nodes: list[Term]) -> tuple[Port, ...]:
        keys, types = self._objects("kgf:key"), self._objects("kgf:type")
        ports = []
        for node in nodes:
            key, type = keys.get(node, ()), types.get(node, ())
            if len(key) != 1 or len(type) != 1:
                raise MalformedError
            # Most ports have only a key and a type, and many share those.
            ports.append(self._port_of(key[0], type[0], node if node in self._detailed else None))
        if len({port.key for port in ports}) < len(ports):
            raise MalformedError
        return tuple(sorted(ports, key=lambda port: (not port.required, port.key)))

    def _port(self, key: Term, type: Term, node: Term | None) -> Port:
        if node is None:
            return Port(as_text(key), self._iri(type))
        default = self._said.one(node, "kgf:default")
        return Port(
            as_text(key),
            self._iri(type),
            optional=self._said.flag(node, "kgf:optional"),
            many=self._said.flag(node, "kgf:many"),
            default=None if default is None else as_value(default),
            description=self._said.description(node) or self._said.label(node),
            unit=self._said.string(node, "kgf:unit") or "",
            wire=self._bindings.wire(node),
        )

    def _cost(self, node: Term) -> float:
        term = self._said.one(node, "kgf:cost")
        cost = 1 if term is None else as_value(term)
        if isinstance(cost, bool | str) or not 0 <= cost <= _MAX_COST:
            raise MalformedError
        return float(cost)


def _own_datatype(iri: URIRef) -> URIRef | None:
    if _XSD.match(iri) or iri == RDF.JSON:
        return iri
    if _SCHEMA.match(iri):
        return _SCHEMA_DATATYPES.get(local_name(iri))
    return None
