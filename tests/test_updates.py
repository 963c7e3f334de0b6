"""An update changes what was said, and nothing else."""

import json
from pathlib import Path

import pytest
from conftest import action, http
from help_desk import USERS
from help_desk import desk as desk
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from person import Person
from web_api import Answer

import kgflow
from kgflow.catalog.replacing import reader_of, replaces

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
LAMP = {"name": TEXT, "room": TEXT}


def record(members, required=()):
    return {"type": "object", "properties": members, "required": list(required)}


def operation(path, summary, body=None, reply=None):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}}

    names = [part[1:-1] for part in path.split("/") if "{" in part]
    return {
        "operationId": "go" if body else f"read{len(path)}",
        "summary": summary,
        "parameters": [
            {"name": n, "in": "path", "required": True, "schema": NUMBER} for n in names
        ],
        "responses": {"200": {"description": "ok"} | (content(reply) if reply else {})},
    } | ({"requestBody": content(body)} if body else {})


@pytest.fixture
def lamps(imported, api):
    def load(
        write="PUT /lamps/{id}", summary="Update a lamp", body=None, read="/lamps/{id}", reply=None
    ):
        method, path = write.split()
        paths = {path: {method.lower(): operation(path, summary, body or record(LAMP))}}
        if read:
            reply = reply or record({"id": NUMBER} | LAMP)
            paths.setdefault(read, {})["get"] = operation(read, "Read lamps", reply=reply)
        info = {"title": "Lamps", "version": "1"}
        return imported(
            {"openapi": "3.0.3", "info": info, "servers": [{"url": api.url}], "paths": paths}
        )

    return load


def update(catalog, person=None, **values):
    plan = kgflow.flows(catalog, goal="go", given=values)
    return kgflow.Runner(catalog, person or Person()).run(plan, values=values)


def sent(api):
    return [each.json for each in api.received if each.method != "GET"]


@pytest.fixture
def wire(cli, api, tmp_path):
    """Runs a command on a document of wire/, whose server answers as the document says."""

    def run(name, *arguments, status=0):
        document = json.loads((Path(__file__).parent / "wire" / f"{name}.json").read_text())
        for route, (code, body, *headers) in document["x-case"].get("replies", {}).items():
            api.on(route, Answer(body, code, *headers))
        (tmp_path / "t.json").write_text(json.dumps(document | {"servers": [{"url": api.url}]}))
        kgflow.import_api(tmp_path / "t.json").save(tmp_path / "t.ttl")
        return cli(
            "run", "-c", tmp_path / "t.ttl", "--yes", "--set=id=1", *arguments, status=status
        )

    return run


@pytest.mark.parametrize(
    ("write", "summary", "members", "read", "expected"),
    [
        ("PUT /lamps/{id}", "Update a lamp", LAMP, "/lamps/{lampId}", True),
        ("PUT /lamps/{id}", "Create or update a lamp", LAMP, None, True),
        ("POST /lamps/{id}", "Edit a lamp", LAMP, "/lamps/{id}", True),
        ("POST /lamps/{id}/update", "Update a lamp", LAMP, "/lamps/{id}", True),
        ("PUT /lamps", "Update a lamp", {"id": NUMBER} | LAMP, "/lamps/{id}", True),
        ("PUT /settings", "Set the settings", LAMP, "/settings", True),
        ("PUT /lamps/{id}", "Create a lamp", LAMP, None, False),
        ("POST /lamps", "Add a lamp", LAMP, None, False),
        ("PUT /lamps/{id}/room", "Update a lamp's room", {"room": TEXT}, None, False),
        ("PUT /lamps/{id}/blink", "Blink a lamp", LAMP, None, False),
        ("PATCH /lamps/{id}", "Update a lamp", LAMP, "/lamps/{id}", False),
    ],
)
def test_which_writes_replace(lamps, write, summary, members, read, expected):
    catalog = lamps(write, summary, record(members), read)
    assert replaces(catalog.action("go"), catalog) is expected
    reader = reader_of(catalog.action("go"), catalog)
    assert (reader and reader.http) == (read and f"GET {read}")


def test_a_put_keeps_the_rest_of_a_record_that_only_a_list_gives(wire, api):
    said = wire("put-partial", "--goal=replaceLamp", "--set=state=off").stderr
    assert "on → off" in said
    assert "Aurora (kept)" in said
    assert "nothing to change" in wire("put-partial", "--goal=replaceLamp", status=1).stderr
    assert "already" in wire("put-partial", "--goal=replaceLamp", "--set=state=on").stdout
    assert sent(api) == [{"name": "Aurora", "room": "Hall", "state": "off"}]


def test_the_etag_feeds_if_match_and_is_shown(wire, api):
    wire("if-match", "--goal=del")
    assert api.received[-1].headers["If-Match"] == '"v1"'
    assert 'ETag: "v1"' in wire("if-match", "--goal=getLamp").stdout


@pytest.mark.parametrize(
    ("pair", "value"),
    [
        ("note=null", "null"),
        ("note=", None),
        ("watts=null", None),
        ("tags=[]", []),
        ('tags=["a","b"]', ["a", "b"]),
    ],
)
def test_a_field_is_cleared(wire, api, pair, value):
    wire("null-clear", "--goal=edit", f"--set={pair}")
    assert sent(api) == [{pair.partition("=")[0]: value}]


def test_words_clear_a_field(desk):
    desk.run("delete the phone of user Ana", ("updateUser", "Ana", ("phone", "delete", "")))
    kept = {key: USERS[0][key] for key in ("name", "email", "city")}
    assert sent(desk.api) == [kept | {"phone": ""}]


def test_a_record_that_has_changed_is_left_and_read_again_on_resume(lamps, api):
    old, new = ({"id": 1, "name": name, "room": "Hall"} for name in ("Old", "New"))
    api.on("GET /lamps/1", Answer(old, 200, {"ETag": '"1"'}), Answer(new, 200, {"ETag": '"2"'}))
    api.on("PUT /lamps/1", Answer(status=412), {})
    run = update(catalog := lamps(), id=1, room="Attic")
    assert "has changed" in run.reason
    assert kgflow.Runner(catalog, Person()).resume(run.id).status == "done"
    assert [each.headers["If-Match"] for each in api.received[1::2]] == ['"1"', '"2"']
    assert sent(api)[-1] == {"name": "New", "room": "Attic"}


@pytest.mark.parametrize("around_reply", [None, "data", "lamp"])
@pytest.mark.parametrize("around_body", [None, "lamp"])
def test_required_nested_and_undeclared_members_stay(lamps, api, around_reply, around_body):
    place = record({"room": TEXT, "floor": NUMBER})
    body = record({"name": TEXT, "owner_id": NUMBER, "place": place}, ["name"])
    catalog = lamps(body=record({around_body: body}, [around_body]) if around_body else body)
    held = {"id": 1, "name": "Aurora", "owner": {"id": 7, "name": "Ana"}, "colour": "red"}
    held |= {"place": {"room": "Hall", "floor": 0}, "updatedAt": "x", "url": f"{api.url}/lamps/1"}
    api.on("GET /lamps/1", {around_reply: held, "ok": True} if around_reply else held)
    key = next(p.key for p in catalog.action("go").inputs if p.wire.name.endswith("/room"))
    assert update(catalog, person := Person(), id=1, **{key: "Attic"}).status == "done"
    wanted = {"name": "Aurora", "owner_id": 7, "colour": "red"}
    wanted["place"] = {"room": "Attic", "floor": 0}
    assert (sent(api), person.questions) == ([{around_body: wanted} if around_body else wanted], [])


@pytest.mark.parametrize(
    "answer", [Answer(status=500), Answer(status=404), Answer({}, 202), {}, [], {"error": "no"}]
)
def test_nothing_is_written_without_the_record(lamps, api, answer):
    api.on("GET /lamps/1", answer)
    assert update(lamps(), id=1, room="Attic").status == "stopped"
    assert sent(api) == []


def test_a_write_that_may_create_needs_no_record(lamps, api):
    api.on("GET /lamps/1", Answer(status=404))
    update(lamps(summary="Create or update a lamp"), id=1, room="Attic")
    assert sent(api) == [{"room": "Attic"}]


def test_a_list_of_summaries_cannot_keep_what_it_lacks(lamps, api):
    catalog = lamps(
        read="/lamps", reply={"type": "array", "items": record({"id": NUMBER, "name": TEXT})}
    )
    api.on("GET /lamps", [{"id": 1, "name": "Aurora"}])
    assert "'room'" in update(catalog, id=1, name="Nova").reason
    assert "no single one" in update(catalog, id=2, room="Hall").reason
    update(catalog, Person("Hall"), id=1, name="Nova")
    assert sent(api) == [{"name": "Nova", "room": "Hall"}]


def test_with_no_read_every_field_must_be_given(lamps, api):
    catalog = lamps(read=None)
    assert "each of: name" in update(catalog, id=1, room="Attic").reason
    update(catalog, id=1, room="Attic", name="")
    assert sent(api) == [{"name": "", "room": "Attic"}]


def test_a_default_does_not_overwrite_the_record(call, api):
    ports = 'kgf:input [ kgf:key "room" ; kgf:type xsd:string ; kgf:default "Cellar" ] ; '
    api.on("GET /lamps/1", {"name": "Aurora", "room": "Hall"})
    call(
        action("get", "id:Id", extra="kgf:readOnly true ; " + http("GET", "/lamps/{id}")),
        action("go", "id:Id name:Name", extra=ports + http("PUT", "/lamps/{id}")),
        values={"id": "1", "name": "Nova"},
    )
    assert sent(api) == [{"name": "Nova", "room": "Hall"}]


def test_only_the_given_members_change(lamps, api):
    keys = st.sampled_from("abcd")
    catalog = lamps(body=record(dict.fromkeys("abcd", TEXT)))

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(
        st.dictionaries(keys, st.text("xy", min_size=1)),
        st.dictionaries(keys, st.text("xy", min_size=1)),
    )
    def check(held, said):
        api.received.clear()
        api.on("GET /lamps/1", {"id": 1} | held)
        update(catalog, id=1, **said)
        assert sent(api) == ([] if held | said == held else [held | said])

    check()
