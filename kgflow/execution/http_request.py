"""From an HTTP binding and values to a request. Whatever a value holds, it stays one value."""

import json
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any
from urllib.parse import unquote

from uritemplate import URITemplate
from urllib3 import encode_multipart_formdata

from kgflow.core.action import Action, Port
from kgflow.core.wire import Http, Place, pointer_keys
from kgflow.errors import CallError
from kgflow.execution.messages import Request
from kgflow.execution.styles import EACH_MEMBER, as_text, encoded_pairs, header, pairs, path_value
from kgflow.support.origins import origin_of

Placed = list[tuple[Port, Any]]


def build_request(action: Action, http: Http, base_url: str, inputs: Mapping[str, Any]) -> Request:
    """Raises CallError where a value cannot go where the binding puts it."""
    template = URITemplate(http.path)
    placed: dict[Place, Placed] = {place: [] for place in Place}
    elsewhere = Place.QUERY if http.method in ("GET", "HEAD") else Place.BODY
    for port in action.inputs:
        is_elsewhere = port.key not in template.variable_names and not port.wire.picks
        if port.key in inputs and (port.wire.place or is_elsewhere):
            placed[port.wire.place or elsewhere].append((port, inputs[port.key]))

    in_path = {
        port.key: path_value(port, inputs[port.key])
        for port in action.inputs
        if port.key in inputs and port.key in template.variable_names
    }
    url = _url(base_url, template, in_path)
    if query := "&".join(_encoded(placed[Place.QUERY])):
        url += ("&" if "?" in url else "?") + query
    headers = {"Accept": "application/json, */*;q=0.1", "User-Agent": "kgflow"}
    for line in (*http.service.headers, *http.headers):
        name, _, value = line.partition(":")
        headers[name.strip().title()] = value.strip()
    for port, value in placed[Place.HEADER]:
        headers[port.wire.name] = header(port, value)
    if cookies := _encoded(placed[Place.COOKIE]):
        headers["Cookie"] = "; ".join(cookies)
    body = None
    takes_body = any(port.wire.place is Place.BODY for port in action.inputs)
    if http.method == "PATCH" and takes_body and not (placed[Place.BODY] or query):
        keys = ", ".join(port.key for port in action.inputs if port.wire.place is Place.BODY)
        raise CallError(f"It has nothing to change. Give --set KEY=VALUE for one of: {keys}.")
    if placed[Place.BODY] or (takes_body and http.method != "DELETE"):
        body, headers["Content-Type"] = _body(placed[Place.BODY], http.content_type)
    return Request(http.method, url, headers, body, service=http.service)


def _url(base_url: str, template: URITemplate, values: dict[str, Any]) -> str:
    for expression in template.variables:
        if expression.original[0] not in "?&/;.#" and not any(expression.expand(values).values()):
            raise CallError(f"The path needs a value for {{{expression.original}}}. Give one.")
    path = template.expand(values)
    # Servers and proxies resolve these even when they are percent-encoded.
    if {".", ".."} & {unquote(segment) for segment in path.partition("?")[0].split("/")}:
        raise CallError("A value of '.' or '..' would lead to another path. Give another.")
    # A template that is one variable takes a link from a reply, which may be a whole URL.
    if re.fullmatch(r"\{\+\w+\}", template.uri) and "://" in path.partition("?")[0]:
        if origin_of(path) != origin_of(base_url):
            raise CallError(f"{path} is not on the service's server, so it was not called.")
        return path
    return base_url.rstrip("/") + (path if path.startswith(("/", "?")) or not path else f"/{path}")


def _encoded(placed: Placed) -> list[str]:
    return [pair for port, value in placed for pair in encoded_pairs(port, _name(port), value)]


def _parts(port: Port, value: Any) -> Iterator[tuple[str, Any]]:
    """In multipart, an object that has a name and no style is one part, of JSON."""
    name = _name(port)
    is_whole_body = port.wire.place is Place.BODY and not port.wire.name
    if is_whole_body or port.wire.separator is not None or name.endswith(EACH_MEMBER):
        yield from pairs(port, name, value)
        return
    for each in value if isinstance(value, list) else [value]:
        is_json = isinstance(each, dict | list)
        yield name, (None, as_text(each), "application/json") if is_json else as_text(each)


def _name(port: Port) -> str:
    if port.wire.place is Place.BODY and port.wire.name:
        return _pointer(port)[-1]
    return port.wire.name or port.key


def _body(placed: Placed, content_type: str) -> tuple[bytes, str]:
    if content_type.startswith("application/x-www-form-urlencoded"):
        return "&".join(_encoded(placed)).encode(), content_type
    if content_type.startswith("multipart/"):
        return encode_multipart_formdata([part for each in placed for part in _parts(*each)])
    root: dict[str, Any] = {"": {}}
    for port, value in sorted(placed, key=lambda pair: len(_pointer(pair[0]))):
        *parents, last = "", *_pointer(port)
        holder = root
        for key in parents:
            holder = holder.setdefault(key, {})
            if not isinstance(holder, dict):
                raise CallError(f"'{port.key}' has its place in the body inside another value.")
        holder[last] = deepcopy(value)  # since later ones may go inside it
    if "json" in content_type:
        return json.dumps(_with_arrays(root[""], placed)).encode(), content_type
    return as_text(root[""]).encode(), content_type


def _with_arrays(value: Any, placed: Placed, at: tuple[str, ...] = ()) -> Any:
    """A pointer's numbers are places in an array, as in /to/0/address."""
    pointers = (_pointer(port) for port, _ in placed)
    below = {p[len(at)] for p in pointers if len(p) > len(at) and tuple(p[: len(at)]) == at}
    if not below:
        return value
    value |= {key: _with_arrays(value[key], placed, (*at, key)) for key in below}
    if "0" in value and all(key.isdigit() for key in value):
        return [value[key] for key in sorted(value, key=int)]
    return value


def _pointer(port: Port) -> list[str]:
    if port.wire.place is not Place.BODY:
        return [port.key]
    return pointer_keys(port.wire.name)
