"""The SPARQL 1.1 Protocol: whole answers or an error, from a store that may cap its results."""

import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import pyoxigraph as ox

from kgflow.errors import EndpointError
from kgflow.support.files import read_pieces
from kgflow.support.origins import is_loopback
from kgflow.support.terms import Term

if TYPE_CHECKING:
    import requests

Row = dict[str, Term]

_PROLOGUE = re.compile(
    r"(?:\s|#[^\n]*\n|PREFIX\s+[^\s<]*\s*<[^>]*>|BASE\s*<[^>]*>)*", re.IGNORECASE
)
_DATASET = re.compile(
    r"""#[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|<[^\s<>]*>|[?$]\w+|[\w-]*:[\w-]*"""
    r"|(?P<clause>\bFROM(?:\s+NAMED\b)?(?:\s*<[^\s<>]*>|\s+[\w.-]*:[^\s{]*))",
    re.IGNORECASE,
)
"""A FROM clause, after whatever else may hold that word."""
_COUNT = "kgflow_rows"
_NO_ENDPOINT = (
    "Give the URL of a SPARQL query endpoint; to use a file, download it and give its path."
)
_REMEDIES = {
    400: "It cannot run the query, or does not know a graph that --graph names.",
    500: "The query failed there. Look in the store's log.",
    **dict.fromkeys((429, 502, 503, 504), "Try again later."),
}
_VARIABLES = ("KGFLOW_SPARQL_USER", "KGFLOW_SPARQL_PASSWORD", "KGFLOW_SPARQL_TOKEN")


class CappedError(EndpointError):
    """The store sent only some of an answer's rows."""


class Endpoint:
    """A SPARQL endpoint that holds a catalog.

    Credentials come from KGFLOW_SPARQL_USER and KGFLOW_SPARQL_PASSWORD, or KGFLOW_SPARQL_TOKEN.

    Args:
        graphs: the named graphs to read, merged. With none, the store's default graph.
        timeout: how many seconds to wait for the store to answer one query.
    """

    def __init__(self, url: str, *, graphs: Sequence[str] = (), timeout: float = 60) -> None:
        import requests  # only catalogs in a store need it

        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise EndpointError(f"The endpoint's URL is not valid: {error}.") from error
        # Without the query string, which may hold a key.
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self.origin = (parts.scheme, parts.netloc)
        self._url, self._timeout = url, timeout
        self._graphs = [graphs] if isinstance(graphs, str) else list(graphs)
        self._user, self._password, self._token = (os.environ.get(v, "") for v in _VARIABLES)
        self.has_credentials = bool(self._user or self._token)
        if "@" in parts.netloc:
            raise self.error(f"its URL holds credentials. Set {' and '.join(_VARIABLES[:2])}.")
        if self.has_credentials and parts.scheme != "https" and not is_loopback(parts.hostname):
            raise self.error("credentials are sent only over https. Use its https URL.")
        self._session = requests.Session()
        self._session.headers["Accept"] = "application/sparql-results+json"
        if self._token:
            self._session.auth = self._with_token
        elif self._user:
            self._session.auth = (self._user.encode(), self._password.encode())  # type: ignore[assignment]

    def error(self, message: str) -> EndpointError:
        return EndpointError(f"{self.name}: {message}")

    def select(self, query: str, *, paged: bool = True) -> tuple[list[str], list[Row]]:
        """The variables and every row. The store is asked how many there are, to be sure.

        A blank node's label holds for one reply only, so where blank nodes matter, do not page.

        Raises:
            CappedError: the store sent fewer rows than it has, and pages did not make them up.
            EndpointError: it failed, timed out or went away.
        """
        prologue, body = split_prologue(query)
        dataset, body = _split_dataset(body)
        where = f"{dataset} {{ {{ {body}\n}} }}"
        _, counts = self._rows(f"{prologue} SELECT (COUNT(*) AS ?{_COUNT}) {where}")
        try:
            total = int(counts[0][_COUNT].value) if counts else 0
        except (KeyError, ValueError) as error:
            raise self.error(f"it answers a count with no number. {_NO_ENDPOINT}") from error
        variables, rows = self._rows(query)
        if (cap := len(rows)) == total:
            return variables, rows
        if paged and 0 < cap < total:
            for offset in range(cap, total, cap):
                page = f"{prologue} SELECT * {where} OFFSET {offset} LIMIT {cap}"
                rows += self._rows(page)[1]
            if len({frozenset(row.items()) for row in rows}) == len(rows) == total:
                return variables, rows
        raise CappedError(
            f"{self.name}: it has {total} rows for a query and sent {cap}. Raise its limit on "
            "results (ResultSetMaxRows in Virtuoso), or try again if it was being written to."
        )

    def _rows(self, query: str) -> tuple[list[str], list[Row]]:
        content = self._post(query)
        blanks: dict[str, ox.BlankNode] = {}
        try:
            answer = json.loads(content)
            variables = [ox.Variable(name).value for name in answer["head"]["vars"]]
            return variables, [
                {variable: self._term(term, blanks) for variable, term in row.items()}
                for row in answer["results"]["bindings"]
            ]
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise self.error(
                f"the reply is cut off or is not SPARQL results. {_NO_ENDPOINT}"
            ) from error

    def _term(self, term: dict[str, Any], blanks: dict[str, ox.BlankNode]) -> Term:
        """Not by pyoxigraph's parser, which refuses Virtuoso's labels for blank nodes."""
        kind, value = term["type"], term["value"]
        if kind == "bnode":
            return blanks.setdefault(value, ox.BlankNode())
        if kind == "triple":
            raise self.error("it sends a triple as a term (RDF 1.2). Select that triple's parts.")
        try:
            if kind == "uri":
                return ox.NamedNode(value)
            if language := term.get("xml:lang"):
                return ox.Literal(value, language=language)
            datatype = term.get("datatype")
            return ox.Literal(value, datatype=ox.NamedNode(datatype) if datatype else None)
        except ValueError as error:  # some stores take what RDF does not allow
            raise self.error(
                f"the term {value[:200]!r} is not valid RDF: {error}. Mend it in the store."
            ) from error

    def _post(self, query: str) -> bytes:
        import requests

        form = {"query": query, "default-graph-uri": self._graphs}
        try:
            with self._session.post(
                self._url, form, timeout=self._timeout, allow_redirects=False, stream=True
            ) as reply:
                content = read_pieces(reply.iter_content(2**20), f"{self.name}: its answer")
        except requests.Timeout as error:
            raise self.error(
                f"no answer in {self._timeout:g} s. Check the store's load."
            ) from error
        except (requests.RequestException, ValueError) as error:
            # Its own text would repeat the whole URL, or a header with the token.
            cause = type(error).__name__
            raise self.error(f"no connection ({cause}). Check the URL, and that it runs.") from None
        if reply.status_code == 401 and isinstance(self._session.auth, tuple):
            # Virtuoso takes only Digest, and does not say so to a client that sends Basic.
            self._session.auth = requests.auth.HTTPDigestAuth(self._user, self._password)
            return self._post(query)
        # Digest waits to be asked, and what a store shows to anyone may be less than the catalog.
        anonymous = self.has_credentials and "Authorization" not in reply.request.headers
        if reply.status_code in (401, 403) or anonymous:
            names = f"{' and '.join(_VARIABLES[:2])}, or {_VARIABLES[2]}"
            raise self.error(f"access is refused. Check {names}.")
        # Past its time limit Virtuoso sends what it has, as a success.
        if reply.status_code == 206 or "X-SQL-State" in reply.headers:
            raise self.error("it ran out of time and sent part of an answer. Raise its time limit.")
        if reply.is_redirect:
            raise self.error("it redirects, and redirects are not followed. Give the final URL.")
        if reply.status_code != 200:
            said = content.decode(errors="replace").strip().partition("\n")[0]
            for secret in filter(None, (self._password, self._token)):
                said = said.replace(secret, "***")
            remedy = _REMEDIES.get(reply.status_code, _NO_ENDPOINT)
            raise self.error(f"it answers {reply.status_code} {said[:200]!r}. {remedy}")
        return content

    def _with_token(self, request: "requests.PreparedRequest") -> "requests.PreparedRequest":
        request.headers["Authorization"] = f"Bearer {self._token.strip()}"
        return request


def split_prologue(query: str) -> tuple[str, str]:
    """A query's comments and prefix declarations, and the rest."""
    match = _PROLOGUE.match(query)
    end = match.end() if match else 0
    return query[:end], query[end:]


def _split_dataset(body: str) -> tuple[str, str]:
    """A query's FROM clauses, which no subquery may have, and the rest."""
    clauses = [match["clause"] for match in _DATASET.finditer(body) if match["clause"]]
    return " ".join(clauses), _DATASET.sub(lambda match: "" if match["clause"] else match[0], body)
