"""An issue tracker as a document and as a server that keeps its state, and flows over it."""

import re
from urllib.parse import parse_qsl, urlsplit

from documents import document, listing, operation, parameter, record, ref
from web_api import Answer

import kgflow
from kgflow import Flow, Source, Step
from kgflow.types import Binding, Op, Operator, Phrase

INTEGER, TIME = {"type": "integer"}, {"type": "string", "format": "date-time"}
STATES = ["open", "closed"]
ID = parameter("id", "path", INTEGER, required=True)
_ISSUE = record(
    "title",
    id=INTEGER,
    state={"type": "string", "enum": STATES},
    comments=INTEGER,
    locked={"type": "boolean"},
    created_at=TIME,
    labels=listing(record("name", id=INTEGER)),
    assignees=listing(record("login", "full_name", id=INTEGER)),
    stats=record(views=INTEGER),
)
_CHANGE = record("title", state={"enum": STATES}, assignees=listing({"type": "string"}))
_FILTERS = (
    parameter("state", schema={"type": "string", "enum": [*STATES, "all"], "default": "open"}),
    parameter("page", schema=INTEGER),
)
DOCUMENT = document(
    {
        "/issues": {
            "get": operation("list", listing(ref("Issue")), *_FILTERS, summary="List issues"),
            "post": operation(
                "create", ref("Issue"), takes=record("title"), summary="Create an issue"
            ),
        },
        "/issues/{id}": {
            "get": operation("show", ref("Issue"), ID, summary="Get an issue"),
            "patch": operation("edit", ref("Issue"), ID, takes=_CHANGE, summary="Edit an issue"),
            "delete": operation("delete", None, ID, summary="Delete an issue"),
        },
    },
    {"Issue": _ISSUE},
)
_TITLES = ("Login fails", "Cookie banner", "Slow search", "Dark theme", "Broken footer", "Typo")
_PEOPLE = {"akhan": "Amir Khan", "mrossi": "Maria Rossi", "lchen": "Li Chen"}
PAGE = 10


def person(login):
    return {"id": len(login), "login": login, "full_name": _PEOPLE.get(login, "")}


def issue(n):
    """Every third is closed, the even ones are bugs, and issue n has n % 4 comments."""
    return {
        "id": n,
        "title": _TITLES[n - 1] if n <= len(_TITLES) else f"Task {n}",
        "state": "closed" if n % 3 == 2 else "open",
        "comments": n % 4,
        "locked": n == 4,
        "created_at": f"2027-01-01T00:{n // 60:02}:{n % 60:02}Z"
        if n > 9
        else f"2026-0{n}-15T12:00:00Z",
        "labels": [{"id": 1, "name": "bug"}] if n % 2 == 0 else [],
        "assignees": [person("mrossi")] if n in (1, 4) else None,
        "stats": {"views": 7 * n % 10},
    }


class Tracker:
    """`writes` has each as its method and id. `trouble` may answer a request in its place."""

    def __init__(self, api, count=6):
        self.issues = {n: issue(n) for n in range(1, count + 1)}
        self.writes, self.reads, self.trouble = [], [], lambda request: None
        self.accounts = kgflow.Accounts([kgflow.Account("shop", api.url)])
        api.answer = lambda request: self.trouble(request) or self.answer(request)

    def answer(self, request):
        url = urlsplit(request.path)
        query, id = dict(parse_qsl(url.query)), int(re.sub(r"\D", "", url.path) or 0)
        if id and id not in self.issues:
            return Answer({"message": "not found"}, 404)
        if request.method == "GET":
            self.reads.append(request.path)
            state, page = query.get("state", "open"), int(query.get("page", 1))
            listed = [each for each in self.issues.values() if state in ("all", each["state"])]
            total = {"X-Total-Count": len(listed)}
            return (
                Answer(self.issues[id])
                if id
                else Answer(listed[(page - 1) * PAGE :][:PAGE], 200, total)
            )
        id = id or max(self.issues) + 1
        self.writes.append((request.method, id))
        if request.method == "DELETE":
            del self.issues[id]
            return Answer(b"", 204)
        people = {k: list(map(person, v)) for k, v in request.json.items() if k == "assignees"}
        self.issues[id] = self.issues.get(id, issue(id)) | request.json | people
        return Answer(self.issues[id])


def said(key, value):
    return Binding(key, Source.UTTERANCE, Phrase(str(value), 0, len(str(value))), value)


def where(field, op, value=None):
    return Operator(Op.WHERE, field, op, value)


def listed(catalog, *operators):
    return Step("s1", catalog.action("list"), (said("state", "all"),), operators=operators)


def flow_of(*steps):
    return Flow(steps, (steps[-1].action.iri,))


def for_each(catalog, action, *operators, inputs=(), more=()):
    """A flow that makes a call for each issue that the operators leave."""
    id = Binding("id", Source.STEP, step="s1", output="result", fields=("id",))
    each = Operator(Op.EACH, value="s1")
    step = Step("s2", catalog.action(action), (id, *inputs), operators=(each, *more))
    return flow_of(listed(catalog, *operators), step)
