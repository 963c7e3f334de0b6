"""Flows out as Arazzo: valid, true to their OpenAPI document, and making a run's calls."""

import json
import re

import pytest
import yaml
from arazzo_runner import StepFailedError, follow, resolve, run_workflow
from conftest import results
from documents import document, listing, operation, parameter, record, ref
from jsonschema import Draft202012Validator
from person import Person

import kgflow
from kgflow import Flow, Source, Step
from kgflow.errors import InputError
from kgflow.formats.arazzo import arazzo_yaml, to_arazzo
from kgflow.types import Binding, Phrase

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
NOTE = record(
    "text",
    author=record("name") | {"required": ["name"]},
    to=listing(record("email")),
    tags=listing(TEXT),
)
DESK = document(
    {
        "/teams/{team.name}/tickets": {"get": operation("list", listing(ref("Ticket")))},
        "/teams/{team.name}/tickets/{id}/notes": {
            "post": operation(
                None,
                None,
                parameter("id", "path", NUMBER),
                parameter("X-Reason", "header"),
                parameter("text"),
                takes=NOTE | {"required": ["text", "author"]},
            )
        },
    },
    {"Ticket": record("title", id=NUMBER)},
)
ADD_NOTE = "post_teams_by_team.name_tickets_by_id_notes"


@pytest.fixture
def desk(imported):
    return imported(DESK)


@pytest.fixture(scope="module")
def schema(data):
    return Draft202012Validator(
        json.loads((data / "openapi/official/arazzo/schema-1.0.json").read_text())
    )


def said(key, value):
    return Binding(key, Source.UTTERANCE, Phrase(str(value), 0, 1), value)


def noting(catalog, *values, named=None):
    """The flow that finds a ticket and adds a note with these values."""
    team = said("team_name", "ops")
    find = Step("s1", catalog.action("list"), (team, said("named", named)) if named else (team,))
    ticket = Binding("id", Source.STEP, step="s1", output="result", fields=("id",))
    add = Step("s2", catalog.action(ADD_NOTE), (team, ticket, *values))
    return Flow((find, add), (add.action.iri,))


def workflow_of(flow, catalog):
    return yaml.safe_load(arazzo_yaml(to_arazzo(flow, catalog)))["workflows"][0]


def test_a_workflow_makes_the_calls_that_a_run_makes(desk, api):
    values = {"body_text": "1e3", "author.name": "no", "to.email": "ana@example.org"}
    values |= {"X-Reason": "late", "text": "short"}
    flow = noting(
        desk, *(said(*each) for each in values.items()), said("tags", "a"), said("tags", "b")
    )
    api.on("GET /teams/ops/tickets", [{"id": 7, "title": "Printer"}])
    accounts = kgflow.Accounts([kgflow.Account("shop", api.url)])
    results(kgflow.Runner(desk, Person(), accounts=accounts).run(kgflow.Plan("ok", (flow,))))
    run_workflow(workflow_of(flow, desk), DESK, api.url)
    assert api.calls == 2 * ["GET /teams/ops/tickets", "POST /teams/ops/tickets/7/notes?text=short"]
    assert api.received[3].json == api.received[1].json
    assert api.received[3].json["to"] == [{"email": "ana@example.org"}]
    assert api.received[3].headers["X-Reason"] == "late"
    assert "text: '1e3'" in arazzo_yaml(to_arazzo(flow, desk))


def test_asked_values_are_inputs_and_a_path_is_asked_for_once(desk, api):
    flows = kgflow.flows(desk, goal=ADD_NOTE).flows
    workflow = workflow_of(next(each for each in flows if len(each.steps) == 2), desk)
    api.on("GET /teams/ops/tickets", [{"id": 7}])
    run_workflow(workflow, DESK, api.url, team_name="ops", author_name="Ana")
    assert api.calls[-1] == "POST /teams/ops/tickets/7/notes"
    assert api.received[-1].json == {"author": {"name": "Ana"}}


@pytest.mark.parametrize("text", ["$inputs.secret", "$5 off", "see {$steps.s1.outputs.id}", "$"])
def test_text_that_looks_like_an_expression_stays_text(desk, api, text):
    api.on("GET /teams/ops/tickets", [{"id": 7}])
    flow = noting(desk, said("body_text", text), said("tags", text))
    run_workflow(workflow_of(flow, desk), DESK, api.url)
    assert api.received[-1].json == {"text": text, "tags": [text]}


@pytest.mark.parametrize("found", [[], [{"id": 1}, {"id": 2}]])
def test_it_stops_before_the_write_unless_there_is_one_result(desk, api, found):
    api.on("GET /teams/ops/tickets", found)
    workflow = workflow_of(noting(desk), desk)
    assert "exactly one" in workflow["steps"][0]["description"]
    with pytest.raises(StepFailedError, match="s1"):
        run_workflow(workflow, DESK, api.url)
    assert api.calls == ["GET /teams/ops/tickets"]


def test_a_pick_by_name_is_left_to_the_caller(desk, api):
    tickets = [{"id": 1, "title": "Login"}, {"id": 2, "title": "Printer"}]
    api.on("GET /teams/ops/tickets", tickets)
    workflow = workflow_of(noting(desk, named="printer"), desk)
    assert '"printer"' in workflow["steps"][0]["description"]
    assert "the caller gives that as the input id" in workflow["steps"][1]["description"]
    assert workflow["inputs"]["properties"]["id"]["type"] == "integer"
    assert run_workflow(workflow, DESK, api.url, id=2)["s1"] == tickets
    assert api.calls == ["GET /teams/ops/tickets", "POST /teams/ops/tickets/2/notes"]


def test_a_run_of_days_is_asked_for_as_one(imported):
    day = parameter("day", schema={"type": "string", "format": "date"})
    catalog = imported(document({"/a": {"get": operation("a", None, day)}}))
    step = Step("s1", catalog.action("a"), (said("day", "2027-03-06/2027-03-07"),))
    workflow = workflow_of(Flow((step,), ()), catalog)
    assert workflow["steps"][0]["parameters"] == [
        {"name": "day", "in": "query", "value": "$inputs.day"}
    ]
    assert workflow["inputs"]["properties"]["day"]["format"] == "date"


def test_the_command_cites_the_document_from_where_it_writes(cli, desk, tmp_path, schema):
    arguments = "flows", "-c", tmp_path / "api.ttl", "--goal", ADD_NOTE, "-f", "arazzo"
    cli(*arguments, "-o", output := tmp_path / "out" / "note.json")
    exported = json.loads(output.read_text())
    schema.validate(exported)
    assert exported["sourceDescriptions"] == [
        {"name": "shop", "url": "../api.json", "type": "openapi"}
    ]
    (tmp_path / "api.json").unlink()
    printed = cli(*arguments)
    assert yaml.safe_load(printed.stdout)["sourceDescriptions"][0]["url"] == "api.json"
    assert "Keep a copy beside it" in printed.stderr
    (tmp_path / "api.corrections.ttl").write_text(
        "<urn:kgflow:api:shop#shop> <https://w3id.org/kgflow#document>"
        ' "https://example.org/a.json" .'
    )
    assert "url: https://example.org/a.json" in cli(*arguments).stdout


def test_with_two_documents_each_operation_names_its_own(tmp_path, schema):
    graphs = []
    for name in ("shop", "mail"):
        (tmp_path / f"{name}.json").write_text(
            json.dumps(document({"/a": {"get": operation("get")}}))
        )
        graphs.append(kgflow.import_api(tmp_path / f"{name}.json", name=name).to_graph())
    catalog = kgflow.load(*graphs)
    steps = tuple(Step(f"s{n}", each) for n, each in enumerate(catalog.actions.values(), 1))
    schema.validate(exported := to_arazzo(Flow(steps, ()), catalog))
    assert [step["operationId"] for step in exported["workflows"][0]["steps"]] == [
        "$sourceDescriptions.mail.get",
        "$sourceDescriptions.shop.get",
    ]


def test_what_arazzo_cannot_hold_is_an_error(cli, desk, tmp_path):
    refused = cli("flows", "--goal", "book_taxi", "-f", "arazzo", status=2)
    assert "Step s1 (book a taxi) is no imported OpenAPI operation" in refused.stderr
    assert "one request" in cli("plan", "--batch", "-", "-f", "arazzo", status=2).stderr
    none = cli("flows", "-c", tmp_path / "api.ttl", "--want", "Ticket", "-f", "arazzo", status=1)
    assert none.stdout == ""
    with pytest.raises(InputError, match="no flow"):
        to_arazzo(kgflow.Plan(kgflow.Status.NO_FLOW), desk)


@pytest.mark.parametrize(
    "pattern",
    ["real/*petstore*", "real/google-calendar*", "real/*mailpit*", "restbench/spotify_oas*"],
)
def test_flows_on_public_documents_are_valid_and_resolve(data, schema, pattern):
    [path] = (data / "openapi").glob(pattern)
    source = yaml.load(path.read_text("utf-8"), yaml.CBaseLoader)
    catalog = kgflow.load(kgflow.import_api(path).to_graph())
    for action in catalog.actions.values():
        plan = kgflow.flows(catalog, goal=action.iri, k=2)
        schema.validate(exported := to_arazzo(plan, catalog))
        for flow, workflow in zip(plan.flows, exported["workflows"], strict=True):
            check_against(source, flow, workflow)


def check_against(source, flow, workflow):
    known = {f"$inputs.{name}" for name in workflow.get("inputs", {}).get("properties", ())}
    for own, step in zip(flow.steps, workflow["steps"], strict=True):
        method, path = resolve(step, source)
        assert f"{method.upper()} {path}" == own.action.http
        item = source["paths"][path]
        declared = [*item.get("parameters", ()), *item[method].get("parameters", ())]
        declared = [follow(source, each["$ref"]) if "$ref" in each else each for each in declared]
        sent = {(each["name"], each["in"]) for each in step.get("parameters", ())}
        assert sent <= {(each["name"], each["in"]) for each in declared}
        assert {(name, "path") for name in re.findall(r"\{(.*?)\}", path)} <= sent
        assert set(re.findall(r"\$(?:inputs|steps)[\w.-]+", json.dumps(step))) <= known
        known |= {f"$steps.{step['stepId']}.outputs.{name}" for name in step.get("outputs", ())}
