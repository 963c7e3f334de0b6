"""A store's triples, looked up by subject and property, as Python values."""

from collections import defaultdict
from functools import cache

import pyoxigraph as ox
from rdflib import XSD, URIRef

from kgflow.core.action import Value
from kgflow.namespace import INTEGERS, PREFIXES
from kgflow.support.terms import Term

_DECIMALS = {str(XSD[name]) for name in ("decimal", "double", "float")}


class MalformedError(Exception):
    """The triples have no single reading. The shapes in `shapes/catalog/` say why."""


class Statements:
    """Each property is indexed when it is first asked for, by its prefixed name."""

    def __init__(self, store: ox.Store) -> None:
        self._store = store
        self.objects = cache(self._index)

    def all(self, node: Term | None, predicate: str) -> list[Term]:
        return self.objects(predicate).get(node, [])  # type: ignore[arg-type]

    def one(self, node: Term | None, predicate: str) -> Term | None:
        terms = self.all(node, predicate)
        if len(terms) > 1:
            raise MalformedError
        return terms[0] if terms else None

    def string(self, node: Term | None, predicate: str) -> str | None:
        term = self.one(node, predicate)
        return None if term is None else str(as_value(term))

    def flag(self, node: Term, predicate: str) -> bool:
        term = self.one(node, predicate)
        flag = False if term is None else as_value(term)
        if not isinstance(flag, bool):
            raise MalformedError
        return flag

    def label(self, node: Term | None) -> str:
        return _in_english(self.all(node, "rdfs:label") + self.all(node, "skos:prefLabel"))

    def description(self, node: Term | None) -> str:
        return _in_english(self.all(node, "rdfs:comment") + self.all(node, "skos:definition"))

    def _index(self, predicate: str) -> dict[Term, list[Term]]:
        prefix, name = predicate.split(":")
        index = defaultdict(list)
        for quad in self._store.quads_for_pattern(
            None, ox.NamedNode(PREFIXES[prefix] + name), None
        ):
            index[quad.subject].append(quad.object)
        return index  # type: ignore[return-value]


def as_iri(term: Term | None) -> URIRef:
    if not isinstance(term, ox.NamedNode):
        raise MalformedError
    return URIRef(term.value)


def as_text(term: Term | None) -> str:
    if not isinstance(term, ox.Literal) or not term.value:
        raise MalformedError
    return term.value


def as_value(term: Term) -> Value:
    if not isinstance(term, ox.Literal | ox.NamedNode):
        raise MalformedError
    datatype = term.datatype.value if isinstance(term, ox.Literal) else None
    try:
        if datatype == str(XSD.boolean):
            return {"true": True, "false": False}[term.value]
        if datatype in INTEGERS:
            return int(term.value)
        return float(term.value) if datatype in _DECIMALS else term.value
    except (KeyError, ValueError) as error:
        raise MalformedError from error


def _in_english(terms: list[Term]) -> str:
    """The English or untagged texts, or else those of the first language."""
    if not terms:
        return ""
    texts = defaultdict(set)
    for term in terms:
        if isinstance(term, ox.Literal):
            language = (term.language or "en").split("-")[0]
            texts["" if language == "en" else language].add(" ".join(term.value.split()))
    return "; ".join(sorted(texts[min(texts)])) if texts else ""
