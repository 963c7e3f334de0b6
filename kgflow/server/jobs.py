"""What a worker does: answer a client's query, and check a catalog."""

import io
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyoxigraph as ox
from rdflib import Graph

from kgflow.catalog import Endpoint, Finding, RdfSource, Report, sparql, validate
from kgflow.errors import InputError, KgflowError, QueryError
from kgflow.formats.json import Json

TABLE_TYPES = (
    "application/sparql-results+json",
    "application/sparql-results+xml",
    "text/csv",
    "text/tab-separated-values",
    "application/json",
    "application/xml",
)
GRAPH_TYPES = (
    "text/turtle",
    "application/n-triples",
    "application/rdf+xml",
    "application/ld+json",
    "application/json",
    "application/xml",
)


class UnacceptableError(KgflowError):
    """The client takes none of the formats that the answer can have."""


@dataclass(frozen=True, slots=True)
class Answer:
    media_type: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Query:
    """A query, with the formats that the client wants for a table and for a graph."""

    text: str
    prefixes: Mapping[str, str]
    table_type: str | None
    graph_type: str | None
    max_bytes: int

    def __call__(self, store: ox.Store) -> Answer:
        output = _Capped(self.max_bytes)
        with sparql.evaluating(store, self.text, self.prefixes, {}) as result:
            if isinstance(result, ox.QueryTriples):
                media_type = _require(self.graph_type, GRAPH_TYPES)
                syntax = ox.RdfFormat.from_media_type(media_type)
                ox.serialize(result, output, syntax, prefixes=dict(self.prefixes))
            else:
                media_type = _require(self.table_type, TABLE_TYPES)
                result.serialize(output, ox.QueryResultsFormat.from_media_type(media_type))
        return Answer(media_type, output.getvalue())


@dataclass(frozen=True, slots=True)
class CheckSources:
    sources: Sequence[RdfSource | Endpoint]
    reason: bool = False

    def __call__(self, store: ox.Store) -> Json:
        try:
            return validate(*self.sources, reason=self.reason).to_json()
        except InputError as error:  # a syntax error is a finding too, for one who asks for those
            return Report((Finding("", "", str(error)),), Graph()).to_json()


@dataclass(frozen=True, slots=True)
class CheckTurtle:
    text: str

    def __call__(self, store: ox.Store) -> Json:
        # A worker does one job at a time, so it may change folders to keep messages short.
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            Path("catalog.ttl").write_text(self.text, "utf-8", "replace", newline="")
            return CheckSources(["catalog.ttl"])(store)


class _Capped(io.BytesIO):
    def __init__(self, max_bytes: int) -> None:
        super().__init__()
        self._max_bytes = max_bytes

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._max_bytes:
            raise QueryError(
                f"The answer is past the limit of {self._max_bytes:,} bytes. Add a LIMIT."
            )
        return super().write(data)


def _require(chosen: str | None, offered: Sequence[str]) -> str:
    if chosen is None:
        raise UnacceptableError(f"This query's answer comes as {', '.join(offered)}. Accept one.")
    return chosen
