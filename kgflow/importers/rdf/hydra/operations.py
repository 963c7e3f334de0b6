"""The operations of a Hydra document, each with what it is sent to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyoxigraph as ox

from kgflow.catalog.bindings import template_variables
from kgflow.importers.conversion import Tally
from kgflow.importers.rdf.description import Description, name_of, term
from kgflow.importers.rdf.hydra.site import Site
from kgflow.importers.verbs import says_it_acts, sentence
from kgflow.support.terms import Term

TITLES = ("hydra:title", "rdfs:label")
DESCRIPTIONS = ("hydra:description", "rdfs:comment")


@dataclass(frozen=True, slots=True)
class Operation:
    node: Term
    method: str
    holder: Term
    """The class, link or resource that offers it."""
    server: str
    path: str | None = None
    """None where the URL comes from a reply or from the user."""
    template: Term | None = None
    title: str = ""

    @property
    def reads(self) -> bool:
        """A GET of a resource gives that resource, unless its title says otherwise."""
        return self.method in ("GET", "HEAD", "OPTIONS") and not says_it_acts(sentence(self.title))


def find_operations(said: Description, site: Site, tally: Tally) -> list[Operation]:
    found, seen, used = [], set(), set()
    for holder, node, target in _offers(said):
        seen.add(node)
        method = said.text(node, "hydra:method").upper()
        what = said.text(node, *TITLES) or f"{method or 'an operation'} of {name_of(holder)}"
        if not re.fullmatch(r"[A-Z-]+", method):
            tally.skip(what, "It has no hydra:method, or a malformed one.")
            continue
        template = target if said.one(target, "hydra:template") else None
        if method == "GET" and template is None:
            template = said.one(target or holder, "hydra:search")
        url = said.text(template, "hydra:template")
        used.add(url)
        if not url and isinstance(target, ox.NamedNode):
            url = target.value
        elif not url and holder in site.entry_classes:
            url = site.entry
        if fault := _fault(said, site, url, template):
            tally.skip(what, fault)
        elif url and (place := site.locate(url)):
            found.append(Operation(node, method, holder, *place, template, what))
        elif said.is_a(holder, "hydra:TemplatedLink"):
            tally.skip(what, "Its link is templated, and only a reply would give the template.")
        else:
            found.append(Operation(node, method, holder, site.server, title=what))
    for node in said.instances("hydra:Operation"):
        if node not in seen:
            what = said.text(node, *TITLES, "hydra:method") or name_of(node) or "an operation"
            tally.skip(what, "No class, link or resource offers it.")
    stated = {said.text(each, "hydra:template") for each in said.having("hydra:template")}
    for text in sorted(stated - used):
        tally.skip(text, "The document states no operation for this template.")
    return found


def is_link(said: Description, node: Term) -> bool:
    if said.is_a(node, "hydra:Link") or said.is_a(node, "hydra:TemplatedLink"):
        return True
    return bool(said.having("hydra:property", node))


def is_collection(said: Description, node: Term) -> bool:
    """Whether it is a collection, or a class of them."""
    classes = [c for each in (node, *said.all(node, "rdf:type")) for c in said.lineage(each)]
    return term("hydra:Collection") in classes or term("hydra:PagedCollection") in classes


def stated_class(said: Description, node: Term | None, predicate: str) -> Term | None:
    """What an operation expects or returns. Documents write nothing as owl:Nothing or "null"."""
    for each in said.resources(node, predicate):
        if name_of(each) not in ("Nothing", "null", "None"):
            return each
    return None


def _offers(said: Description) -> Iterator[tuple[Term, Term, Term | None]]:
    """Each holder and operation, with the resource or template where the document has it."""
    for holder in said.having("hydra:operation"):
        yield from ((holder, node, holder) for node in said.all(holder, "hydra:operation"))
    for holder in said.having("hydra:supportedOperation"):
        target = holder if said.one(holder, "hydra:template") else None
        if isinstance(holder, ox.NamedNode) and is_link(said, holder):
            values = said.values_of(holder)
            urls = {said.text(each, "hydra:template") or each.value for each in values}
            if len(urls) == 1:
                target = max(values, key=lambda each: len(said.all(each, "hydra:mapping")))
        yield from ((holder, node, target) for node in said.all(holder, "hydra:supportedOperation"))


def _fault(said: Description, site: Site, url: str, template: Term | None) -> str | None:
    if url and site.locate(url) is None:
        return "Its target is no HTTP URL."
    if template_variables(url) is None or re.search(r"[{}]", re.sub(r"\{[^{}]+\}", "", url)):
        return "Its IRI template is malformed."
    parts = [template, *said.all(template, "hydra:mapping")]
    forms = {name_of(said.one(each, "hydra:variableRepresentation")) for each in parts}
    if "ExplicitRepresentation" in forms:
        return "Its template takes RDF terms (hydra:ExplicitRepresentation), not plain values."
    return None
