"""From triples to frozen actions and types, once, so that search never sees RDF."""

from collections.abc import Sequence
from functools import cache

import pyoxigraph as ox
from rdflib import RDF, XSD, URIRef

from kgflow.catalog import sparql
from kgflow.catalog.bindings import WIRE_TERMS, Bindings, input_faults, query_faults
from kgflow.catalog.choices import ChoiceReader
from kgflow.catalog.graph import LoadedGraph
from kgflow.catalog.inheritance import Inheritance
from kgflow.catalog.names import Names
from kgflow.catalog.statements import MalformedError, Statements, as_iri, as_text, as_value
from kgflow.catalog.structure import Structure, own_datatype
from kgflow.core.action import Action, Port, Type
from kgflow.core.wire import Sparql
from kgflow.namespace import KGF, SCHEMA_ORG, as_words, local_name
from kgflow.support.terms import Term

_VALUED_TRAITS = ("kgf:choice", "kgf:datatype", "owl:oneOf", "kgf:sentAs")
_FLAG_TRAITS = ("kgf:opaque", "kgf:past")
_TEXTS = ("rdfs:label", "rdfs:comment", "skos:prefLabel", "skos:definition")
_PORT_DETAILS = ("kgf:optional", "kgf:many", "kgf:default", "kgf:unit", *_TEXTS, *WIRE_TERMS)
_PORT_DETAILS += ("kgf:requires", "kgf:establishes", "kgf:property")
_IS_A = ox.NamedNode(RDF.type)
_MAX_COST = 1e12


class Compiler:
    """Reads actions and types from a store. Everything is sorted, so triple order is irrelevant."""

    def __init__(self, graph: LoadedGraph, names: Names) -> None:
        self._store, self._is_whole = graph.store, not graph.endpoints
        self._said = Statements(graph.store)
        self._structure = Structure(graph, self._said)
        self._said.add(self._structure.quads)
        self._bindings = Bindings(self._said, names)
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
        self._choices = ChoiceReader(self._said, self._inherited, self._structure.ancestors)

    def actions(self) -> dict[URIRef, Action]:
        action_class = ox.NamedNode(KGF.Action)
        classes = {action_class} | {
            row["subtype"] for row in sparql.select(self._store, "subtypes", type=KGF.Action)
        }
        typings = (self._store.quads_for_pattern(None, _IS_A, each) for each in classes)
        nodes: set[Term] = {quad.subject for each in typings for quad in each}  # type: ignore[misc]
        with_ports = self._objects("kgf:input").keys() | self._objects("kgf:output").keys()
        with_ports |= self._objects("kgf:sparql").keys()
        if not nodes or not with_ports <= nodes:
            raise MalformedError
        actions = sorted(map(self._action, nodes), key=lambda action: str(action.iri))
        conditions = self._objects("kgf:requires").keys() | self._objects("kgf:establishes").keys()
        port_lists = self._objects("kgf:input").values() if conditions else ()
        inputs = {port for each in port_lists for port in each}
        misplaced = self._objects("kgf:sentAs").keys() & {*self._objects("kgf:key"), *nodes}
        if misplaced or not conditions <= inputs:
            raise MalformedError
        return {action.iri: action for action in actions}

    def types(self) -> dict[URIRef, Type]:
        """Every class that a port carries, or that has fields."""
        nodes = {node for types in self._objects("kgf:type").values() for node in types}
        nodes.update(
            node
            for node in (*self._field_owners, *self._attribute_owners)
            if isinstance(node, ox.NamedNode)
        )
        if self._structure.populated or self._objects("kgf:sparql"):
            nodes.add(ox.NamedNode(XSD.string))  # the type of an individual's name
        return {type.iri: type for type in sorted(map(self._type, nodes), key=lambda t: str(t.iri))}

    def _action(self, node: Term) -> Action:
        iri, binding = self._iri(node), self._bindings.of(node)
        inputs = self._ports(self._said.all(node, "kgf:input"))
        outputs = self._ports(self._said.all(node, "kgf:output"))
        reads = self._said.flag(node, "kgf:readOnly")
        if isinstance(binding, Sparql):
            if any(query_faults(binding, *([p.key for p in side] for side in (inputs, outputs)))):
                raise MalformedError
            is_stated = bool(self._said.all(node, "kgf:readOnly"))
            reads = not binding.changes_state and (reads or not is_stated)
        if any(input_faults(binding, ((port.key, port.wire) for port in inputs))):
            raise MalformedError
        return Action(
            iri,
            self._said.label(node) or as_words(local_name(iri)),
            self._said.description(node),
            inputs=inputs,
            outputs=outputs,
            read_only=reads,
            helper=self._said.flag(node, "kgf:helper"),
            examples=tuple(sorted(as_text(term) for term in self._said.all(node, "kgf:example"))),
            synonyms=tuple(sorted(term.value for term in self._said.all(node, "skos:altLabel"))),
            binding=binding,
            cost=self._cost(node),
        )

    def _type(self, node: Term) -> Type:
        iri, structure = self._iri(node), self._structure
        datatypes, sent = (self._inherited(node, each) for each in ("kgf:datatype", "kgf:sentAs"))
        if len(datatypes) > 1 or len(sent) > 1:
            raise MalformedError
        datatype = as_iri(datatypes[0]) if datatypes else own_datatype(node.value)
        choices = self._choices.of(node, is_whole=self._is_whole)
        fields = self._parts(self._field_owners.get(node, ()), "kgf:field")
        is_opaque = node in self._flagged["kgf:opaque"]
        is_listed = choices.members or choices.scheme
        is_populated = node in structure.populated and not own_datatype(node.value)
        # Anybody is a schema:Person, and a class with a datatype says that it takes any value.
        is_open = (
            datatype or is_opaque or str(iri).startswith(SCHEMA_ORG) or node not in structure.named
        )
        is_record = node in structure.records and not (is_populated or choices.choices)
        return Type(
            iri,
            self._said.label(node) or as_words(local_name(iri)),
            self._said.description(node),
            fields=fields,
            datatype=URIRef(datatype) if datatype else None,
            opaque=is_opaque,
            past=node in self._flagged["kgf:past"],
            attributes=self._parts(self._attribute_owners.get(node, ()), "kgf:attribute"),
            complex=is_record or not all(port.inferred for port in fields),
            has_individuals=bool(is_listed or is_populated),
            closed=bool(is_listed or (is_populated and (sent or not is_open))),
            sent_as=as_iri(sent[0]) if sent else None,
            **choices._asdict(),
        )

    def _parts(self, owners: Sequence[Term], link: str) -> tuple[Port, ...]:
        """The fields or attributes of a class and its superclasses. For a key, the nearest wins."""
        ports = {p.key: p for each in owners[::-1] for p in self._ports(self._said.all(each, link))}
        return tuple(ports[key] for key in sorted(ports))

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
        default, predicate = (self._said.one(node, p) for p in ("kgf:default", "kgf:property"))
        return Port(
            as_text(key),
            self._iri(type),
            optional=self._said.flag(node, "kgf:optional"),
            many=self._said.flag(node, "kgf:many"),
            default=None if default is None else as_value(default),
            description=self._said.description(node) or self._said.label(node),
            unit=self._said.string(node, "kgf:unit") or "",
            wire=self._bindings.wire(node),
            requires=tuple(sorted(map(as_iri, self._said.all(node, "kgf:requires")))),
            establishes=tuple(sorted(map(as_iri, self._said.all(node, "kgf:establishes")))),
            predicate=None if predicate is None else as_iri(predicate),
            inferred=self._said.flag(node, "kgf:inferred"),
        )

    def _cost(self, node: Term) -> float:
        term = self._said.one(node, "kgf:cost")
        cost = 1 if term is None else as_value(term)
        if isinstance(cost, bool | str) or not 0 <= cost <= _MAX_COST:
            raise MalformedError
        return float(cost)
