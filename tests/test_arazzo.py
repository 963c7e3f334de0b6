"""Flows out as Arazzo: valid, true to their OpenAPI document, or refused."""

import json
import re
from contextlib import suppress

import pytest
import yaml
from documents import document, listing, operation, parameter, record, ref
from jsonschema import Draft202012Validator

import kgflow
from kgflow import Flow, Source, Step
from kgflow.core.wire import pointer_keys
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


def noting(catalog, *values):
    """The flow that finds a ticket and adds a note with these values."""
    team = said("team_name", "ops")
    find = Step("s1", catalog.action("list"), (team,))
    ticket = Binding("id", Source.STEP, step="s1", output="result", fields=("id",))
    add = Step("s2", catalog.action(ADD_NOTE), (team, ticket, *values))
    return Flow((find, add), (add.action.iri,))


def workflow_of(flow, catalog):
    return yaml.safe_load(arazzo_yaml(to_arazzo(flow, catalog)))["workflows"][0]


def test_text_that_yaml_would_take_for_a_number_is_quoted(desk):
    assert "text: '1e3'" in arazzo_yaml(to_arazzo(noting(desk, said("body_text", "1e3")), desk))


@pytest.mark.parametrize("text", ["$inputs.secret", "$5 off", "see {$steps.s1.outputs.id}", "{a}"])
def test_text_that_a_runner_would_evaluate_is_refused(desk, text):
    with pytest.raises(InputError, match=r"Step s2 .* 'body_text' .* as an expression"):
        to_arazzo(noting(desk, said("body_text", text)), desk)


@pytest.mark.parametrize("team", ["..", "a/b", "a?b", "a#b", "%2e"])
def test_text_that_would_be_another_path_is_refused(desk, team):
    step = Step("s1", desk.action("list"), (said("team_name", team),))
    with pytest.raises(InputError, match="another path"):
        to_arazzo(Flow((step,), ()), desk)


def test_writes_that_would_lose_data_are_refused(imported):
    id, fields = parameter("id", "path"), record("name", "city")
    paths = {
        "/users/{id}": {
            "get": operation("getUser", fields, id),
            "put": operation("updateUser", None, id, takes=fields),
            "patch": operation("patchUser", None, id, takes=fields),
        },
        "/logs": {"delete": operation("deleteLogs", None, parameter("level"))},
    }
    catalog = imported(document(paths))

    def export(name, *values):
        return to_arazzo(Flow((Step("s1", catalog.action(name), values),), ()), catalog)

    ben, bern = said("id", "12"), said("city", "Bern")
    with pytest.raises(InputError, match=r"replaces a record.*'name'.*kgflow run"):
        export("updateUser", ben, bern)
    with pytest.raises(InputError, match="nothing to change"):
        export("patchUser", ben)
    with pytest.raises(InputError, match="deletes with no limit"):
        export("deleteLogs", Binding("level", Source.USER))
    assert export("updateUser", ben, bern, said("name", "Ben"))
    assert export("patchUser", ben, bern)
    assert export("deleteLogs", said("level", "debug"))


def test_only_the_best_flow_may_write(desk):
    first, second = (noting(desk, said("body_text", text)) for text in ("Hi", "Ho"))
    plan, remarks = kgflow.Plan("ok", (first, second, Flow(first.steps[:1], ()))), []
    exported = to_arazzo(plan, desk, remark=remarks.append)
    assert [each["summary"].count(", then") for each in exported["workflows"]] == [1, 0]
    assert remarks == [exported["info"]["description"]]
    assert remarks[0].startswith("Left out flow 2: It writes")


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
    assert [step["operationPath"] for step in exported["workflows"][0]["steps"]] == [
        "{$sourceDescriptions.mail.url}#/paths/~1a/get",
        "{$sourceDescriptions.shop.url}#/paths/~1a/get",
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
    flows = [
        flow
        for action in catalog.actions.values()
        for flow in kgflow.flows(catalog, goal=action.iri, k=2).flows
    ]
    exported = []
    for flow in flows:
        with suppress(InputError):
            exported.append((flow, to_arazzo(flow, catalog)))
    assert len(exported) > 0.7 * len(flows)
    for flow, each in exported:
        schema.validate(each)
        check_against(source, flow, each["workflows"][0])


def follow(value, pointer):
    for key in pointer_keys(pointer):
        value = value[key]
    return value


def check_against(source, flow, workflow):
    known = {f"$inputs.{name}" for name in workflow.get("inputs", {}).get("properties", ())}
    for step in workflow["steps"]:
        own = next(each for each in flow.steps if each.id == step["stepId"].partition("_")[0])
        method, path = own.action.http.split(" ")
        item = source["paths"][path]
        assert item[method.lower()]["operationId"] == step["operationId"]
        declared = [*item.get("parameters", ()), *item[method.lower()].get("parameters", ())]
        declared = [follow(source, each["$ref"]) if "$ref" in each else each for each in declared]
        sent = {(each["name"], each["in"]) for each in step["parameters"]}
        assert sent - {("Accept", "header")} <= {(each["name"], each["in"]) for each in declared}
        assert {(name, "path") for name in re.findall(r"\{(.*?)\}", path)} <= sent
        known |= {f"$steps.{step['stepId']}.outputs.{name}" for name in step.get("outputs", ())}
        used = re.findall(r"\$inputs\.[\w-]+|\$steps\.\w+\.outputs\.[\w-]+", json.dumps(step))
        assert set(used) <= known
