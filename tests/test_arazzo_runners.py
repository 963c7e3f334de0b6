"""Exported workflows, run by Redocly's respect and by arazzo-runner on loopback."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from conftest import results, skip_unless
from documents import document, listing, operation, parameter, record, ref
from person import Person
from test_arazzo import ADD_NOTE, DESK, NUMBER, noting, said
from web_api import Answer

import kgflow
from kgflow import Flow, Source, Step
from kgflow.core.flow import Doubt
from kgflow.formats.arazzo import arazzo_yaml, to_arazzo
from kgflow.types import Binding

QUIET = {"REDOCLY_TELEMETRY": "off", "REDOCLY_SUPPRESS_UPDATE_NOTICE": "true"}
ONE, TWO = {"id": "1", "name": "Aurora"}, {"id": "2", "name": "Aurora"}
LAMPS = listing(ref("Lamp"))
WRAPPED = record(items=LAMPS)


def reply(body, status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Answer(body, status, {"Content-Type": "application/json"} | headers)


@pytest.fixture(params=["redocly", "arazzo-runner"])
def run(request, api, tmp_path):
    """Runs a flow's export, and says whether the runner reports success."""
    program = shutil.which(request.param)
    skip_unless(program, f"{request.param} is not installed; .ci/run shows how")

    def run_export(answer, catalog, **inputs):
        exported = to_arazzo(answer, catalog, locate=lambda url: url.rpartition("/")[2])
        (tmp_path / "flow.arazzo.yaml").write_text(arazzo_yaml(exported), "utf-8")
        if request.param == "redocly":
            # A reply that its schema does not allow would stop the run before any criterion does.
            arguments = ["respect", "--severity", "SCHEMA_CHECK=off", "--input", json.dumps(inputs)]
        else:
            first = exported["workflows"][0]["workflowId"]
            arguments = ["execute-workflow", "--workflow-id", first, "--inputs", json.dumps(inputs)]
        command = [program, arguments[0], "flow.arazzo.yaml", *arguments[1:]]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | QUIET, stdout=subprocess.PIPE, timeout=120
        )
        # arazzo-runner exits with 0 from a workflow that fails.
        return done.returncode == 0 and b"status=error" not in done.stdout

    return run_export


@pytest.fixture
def served(imported, api):
    return lambda content: imported(content | {"servers": [{"url": api.url}]})


@pytest.fixture
def delete(run, served, api):
    """Deletes the lamp that a list gives, and returns the deletes that reached the server."""

    def deleted(*answers, gives=LAMPS, takes=(), words=None):
        paths = {
            "/lamps": {"get": operation("listLamps", gives, *takes)},
            "/lamps/{id}": {"delete": operation("deleteLamp", None, parameter("id", "path"))},
        }
        catalog = served(document(paths, {"Lamp": record("id", "name")}))
        find = Step("s1", catalog.action("listLamps"), (said("q", words),) if words else ())
        lamp = Binding("id", Source.STEP, step="s1", output="result", fields=("id",))
        flow = Flow((find, Step("s2", catalog.action("deleteLamp"), (lamp,))), ())
        api.on("GET /lamps", *answers)
        succeeded = run(flow, catalog)
        assert api.calls[0].startswith("GET /lamps")
        writes = [call for call in api.calls if not call.startswith("GET")]
        assert succeeded == bool(writes)
        return writes

    return deleted


def outcome(acts):
    return ["DELETE /lamps/1"] if acts else []


@pytest.mark.parametrize("found", [[], [ONE], [ONE, TWO]], ids=len)
@pytest.mark.parametrize("wrapped", [False, True], ids=["bare", "wrapped"])
def test_only_a_single_result_is_acted_on(delete, found, wrapped):
    answer = reply({"items": found} if wrapped else found)
    assert delete(answer, gives=WRAPPED if wrapped else LAMPS) == outcome(len(found) == 1)


@pytest.mark.parametrize(
    ("headers", "acts"),
    [
        ({"Link": '</lamps?p=2>; rel="next"'}, False),
        ({"link": "</lamps?p=9>; rel=last, </lamps?p=2>; rel=next"}, False),
        ({"x_total_count": "12"}, False),
        ({"Link": '</lamps?p=1>; rel="last"', "X_Total_Count": "1"}, True),
    ],
)
def test_a_header_may_say_that_there_is_more(delete, headers, acts):
    assert delete(reply([ONE], **headers)) == outcome(acts)


@pytest.mark.parametrize(
    ("rest", "acts"),
    [
        ({"has_more": True}, False),
        ({"next": "/lamps?p=2"}, False),
        ({"_links": {"next": {"href": "/lamps?p=2"}}}, False),
        ({"errors": [], "meta": {"totalCount": 2}, "warnings": []}, False),
        ({"paging": {"endCursor": "x"}}, False),
        ({"has_more": False, "next": None, "total": 1, "paging": {"endCursor": ""}}, True),
    ],
)
def test_the_body_may_say_that_there_is_more(delete, rest, acts):
    gives = record(items=LAMPS, paging=record("endCursor"))
    answer = reply({"items": [ONE | {"total": 40}]} | rest)
    assert delete(answer, gives=gives, takes=[parameter("cursor")]) == outcome(acts)


@pytest.mark.parametrize(
    ("name", "pages", "acts"),
    [
        ("page", {"1": reply([ONE]), "2": reply([])}, True),
        ("page", {}, True),  # the server ignores the number
        ("page", {"2": reply([TWO])}, False),
        ("page", {"1": reply([TWO]), "2": reply([])}, False),  # numbered from 0
        ("page", {"2": reply([], 500)}, False),
        ("offset", {"1": reply([])}, True),
        ("offset", {"1": reply([TWO])}, False),
    ],
)
def test_a_numbered_page_is_the_last_only_if_the_next_adds_nothing(delete, name, pages, acts):
    def page(request):
        return pages.get(request.path.partition("=")[2], reply([ONE]))

    assert delete(page, takes=[parameter(name, schema=NUMBER)]) == outcome(acts)


@pytest.mark.parametrize("more", [False, True])
def test_a_page_that_follows_an_id_needs_to_be_called_the_last(delete, more):
    answer = reply({"items": [ONE], "has_more": more})
    assert delete(answer, gives=WRAPPED, takes=[parameter("starting_after")]) == outcome(not more)


@pytest.mark.parametrize(
    ("words", "name", "acts"),
    [
        ("Zoë's C++", "zoë's c++", True),
        ("printer", "Printer jam", True),
        ("printer", "VPN slow", False),
        ("Plan A", "Plan B", False),
        ("Website", "Website production", False),
    ],
)
def test_what_a_search_finds_must_have_the_name(delete, words, name, acts):
    answer = reply([ONE | {"name": name}])
    assert delete(answer, takes=[parameter("q")], words=words) == outcome(acts)


@pytest.mark.parametrize("id", [None, "..", "1/../../users/1"])
def test_an_id_that_is_no_segment_is_not_sent(delete, id):
    assert delete(reply([ONE | {"id": id}])) == []


def test_a_look_up_that_fails_on_the_network_stops_the_write(delete):
    cut = reply([ONE], Content_Length="999")
    assert delete(cut, reply([ONE])) == []


def test_a_workflow_makes_the_calls_that_a_run_makes(run, served, api):
    desk = served(DESK)
    values = {"body_text": "1e3", "author.name": "no", "to.email": "ana@example.org"}
    values |= {"X-Reason": "late", "text": "short"}
    tags = said("tags", "costs $5"), said("tags", "a = b")
    flow = noting(desk, *(said(*each) for each in values.items()), *tags)
    api.on("GET /teams/ops/tickets", reply([{"id": 7, "title": "Printer"}]))
    accounts = kgflow.Accounts([kgflow.Account("shop", api.url)])
    results(kgflow.Runner(desk, Person(), accounts=accounts).run(kgflow.Plan("ok", (flow,))))
    assert run(replace(flow, doubts=(Doubt("It may be a question."),)), desk)
    assert api.calls == 2 * ["GET /teams/ops/tickets", "POST /teams/ops/tickets/7/notes?text=short"]
    assert api.received[3].json == api.received[1].json
    assert api.received[3].headers["X-Reason"] == "late"


def test_asked_values_are_inputs_and_a_path_is_asked_for_once(run, served, api):
    desk = served(DESK)
    flow = next(each for each in kgflow.flows(desk, goal=ADD_NOTE).flows if len(each.steps) == 2)
    api.on("GET /teams/ops/tickets", reply([{"id": 7}]))
    assert run(flow, desk, team_name="ops", author_name="Ana")
    assert api.calls[-1] == "POST /teams/ops/tickets/7/notes"
    assert api.received[-1].json == {"author": {"name": "Ana"}}


def test_a_pick_by_name_is_left_to_the_caller(run, served, api):
    desk = served(DESK)
    find, add = noting(desk, said("body_text", "Hi")).steps
    flow = Flow((replace(find, inputs=(*find.inputs, said("named", "printer"))), add), ())
    api.on("GET /teams/ops/tickets", reply([{"id": 1, "title": "Login"}, {"id": 2}]))
    assert not run(flow, desk)
    assert run(flow, desk, id=2)
    assert api.calls == [*2 * ["GET /teams/ops/tickets"], "POST /teams/ops/tickets/2/notes"]


def test_a_plan_sends_one_write_and_none_of_the_documents_examples(run, served, api):
    force = parameter("force", required=False, example="yes")
    lamps = {"delete": operation("deleteLamps", None, force, parameter("dim"))}
    catalog = served(document({"/lamps": lamps}))
    inputs = (), (said("dim", "all"),)
    flows = tuple(Flow((Step("s1", catalog.action("deleteLamps"), each),), ()) for each in inputs)
    assert run(kgflow.Plan("ok", flows), catalog)
    assert api.calls == ["DELETE /lamps"]


def test_each_call_goes_to_its_own_service(run, api, tmp_path):
    graphs = []
    for name in ("shop", "shop_test"):
        content = document(
            {"/a": {"get": operation("get")}}, servers=[{"url": f"{api.url}/{name}"}]
        )
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
        graphs.append(kgflow.import_api(tmp_path / f"{name}.json", name=name).to_graph())
    catalog = kgflow.load(*graphs)
    steps = tuple(Step(f"s{n}", each) for n, each in enumerate(catalog.actions.values(), 1))
    assert run(Flow(steps, ()), catalog)
    assert sorted(api.calls) == ["GET /shop/a", "GET /shop_test/a"]
