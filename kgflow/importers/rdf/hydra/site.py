"""Where a Hydra API is: its server, and its entry point."""

import re

import pyoxigraph as ox

from kgflow.importers.rdf.description import NO_HOST, Description, name_of
from kgflow.support.origins import origin_of
from kgflow.support.terms import Term

_SERVER = re.compile(r"https?://[^/?#{]*", re.IGNORECASE)


def documentation(said: Description) -> Term | None:
    found = said.instances("hydra:ApiDocumentation") + said.having("hydra:entrypoint")
    return next(iter(found), None)


class Site:
    """A `base_url` replaces the server. Its path, if it has one, is the entry point's."""

    def __init__(self, said: Description, base_url: str | None) -> None:
        about = documentation(said)
        stated = said.one(about, "hydra:entrypoint")
        own = about.value if isinstance(about, ox.NamedNode) else NO_HOST
        entry = _path(own).rpartition("/")[0]
        if isinstance(stated, ox.NamedNode | ox.Literal):
            entry = stated.value
        resources = [each.value for each in said.having("hydra:operation")]
        self._home = next(filter(None, map(_server, [entry, own, *resources])), "")
        self.server = _server(base_url or "") or self._home
        self.entry = _path(base_url or "").rstrip("/") or _path(entry) or "/"
        self.entry_is_guessed = stated is None and not _path(base_url or "").rstrip("/")
        self.entry_classes = {
            each
            for each in said.having("hydra:supportedOperation")
            if re.sub(r"[\W_]", "", name_of(each)).lower() == "entrypoint"
        }

    def locate(self, url: str) -> tuple[str, str] | None:
        """The server and the path of a URL or a template, or None where it is not for HTTP."""
        if not _SERVER.match(url):
            is_relative = not re.match(r"[a-zA-Z][\w+.-]*:|//", url)
            return (self.server, _path(url)) if is_relative else None
        server = _server(url)
        if not server and not url.startswith(NO_HOST):
            return None
        return self.server if server in ("", self._home) else server, _path(url) or "/"


def _server(url: str) -> str:
    match = _SERVER.match(url)
    return match[0] if match and match[0] != NO_HOST and origin_of(match[0]) else ""


def _path(url: str) -> str:
    match = _SERVER.match(url)
    return re.sub(r"(?<!\{)#.*", "", url[match.end() :] if match else url)
