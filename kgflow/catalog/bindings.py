"""From triples to bindings, and the faults in a binding that SHACL cannot see."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import pyoxigraph as ox
from uritemplate import variables

from kgflow.catalog.statements import MalformedError, Statements, as_text
from kgflow.core.wire import Http, Place, Service, Wire
from kgflow.errors import did_you_mean
from kgflow.namespace import local_name
from kgflow.support.terms import Term

_PLACES = {place: f"kgf:{place}" for place in Place}
WIRE_TERMS = (
    *_PLACES.values(),
    "kgf:separator",
    "kgf:select",
    "kgf:together",
    "kgf:picks",
    "kgf:parameter",
    "kgf:nullable",
)
_SELECTORS = ("kgf:select", "kgf:nextPage")


class Bindings:
    def __init__(self, statements: Statements) -> None:
        self._said = statements
        self._service = cache(self._service_of)

    def of(self, action: Term) -> Http | str | None:
        """An action's request, or the name of its function."""
        said = self._said
        node, function = said.one(action, "kgf:http"), said.string(action, "kgf:function")
        if node is None:
            return function
        if function is not None:
            raise MalformedError
        return Http(
            as_text(said.one(node, "kgf:method")).upper(),
            as_text(said.one(node, "kgf:path")),
            self._service(said.one(node, "kgf:service")),
            said.string(node, "kgf:contentType") or "application/json",
            self._headers(node),
            said.string(node, "kgf:nextPage"),
            said.string(node, "kgf:pageParameter"),
            said.string(node, "kgf:offsetParameter"),
            said.string(node, "kgf:operationId"),
            said.string(node, "kgf:operationPath"),
            said.flag(node, "kgf:replaces") if said.all(node, "kgf:replaces") else None,
        )

    def wire(self, port: Term) -> Wire:
        said = self._said
        places = [place for place, term in _PLACES.items() if said.all(port, term)]
        if len(places) > 1:
            raise MalformedError
        return Wire(
            places[0] if places else None,
            said.string(port, _PLACES[places[0]]) or "" if places else "",
            said.string(port, "kgf:separator"),
            said.string(port, "kgf:select"),
            said.flag(port, "kgf:together"),
            said.flag(port, "kgf:picks"),
            said.string(port, "kgf:parameter"),
            said.flag(port, "kgf:nullable"),
        )

    def _service_of(self, node: Term | None) -> Service:
        key, token = self._said.one(node, "kgf:apiKey"), self._said.one(node, "kgf:token")
        if isinstance(key, ox.Literal) or isinstance(token, ox.Literal):
            raise MalformedError
        return Service(
            local_name(node.value) if isinstance(node, ox.NamedNode) else "",
            self._said.string(node, "kgf:baseUrl"),
            self._said.description(node),
            self._headers(node),
            self.wire(key) if key else Service().api_key,
            self.wire(token) if token else None,
            self._said.string(node, "kgf:document"),
            self._said.label(node),
        )

    def _headers(self, node: Term | None) -> tuple[str, ...]:
        return tuple(sorted(map(as_text, self._said.all(node, "kgf:fixedHeader"))))


def template_variables(path: str) -> set[str] | None:
    """None where the path is no RFC 6570 template."""
    with suppress(ValueError, IndexError):
        return set(variables(path))
    return None


def binding_faults(store: ox.Store) -> Iterator[tuple[Term, str]]:
    """Each node with a selector that does not parse, or a path with a variable that is no input."""
    import jsonpath_rfc9535 as jsonpath  # most loads never need it

    said = Statements(store)

    def texts(node: Term | None, predicate: str) -> list[str]:
        return [term.value for term in said.all(node, predicate) if isinstance(term, ox.Literal)]

    for predicate in _SELECTORS:
        for node in said.objects(predicate):
            for selector in texts(node, predicate):
                try:
                    jsonpath.compile(selector)
                except jsonpath.JSONPathError:
                    yield node, f'"{selector}" is not a JSONPath. Write it like "$.items[*].id".'
    for action, requests in said.objects("kgf:http").items():
        keys = {key for port in said.all(action, "kgf:input") for key in texts(port, "kgf:key")}
        for path in texts(requests[0], "kgf:path"):
            if (names := template_variables(path)) is None:
                yield action, 'Its path is no URI template. Write it like "/people/{id}{?name}".'
            for name in sorted((names or set()) - keys):
                hint = did_you_mean(name, keys) or " Add an input with that key."
                yield action, f"Its path has the variable {{{name}}}, which is no input.{hint}"
