"""What an import infers of types, and how a user corrects that."""

import json

import pytest
from conftest import PREFIXES
from documents import document, listing, operation, parameter, record, ref

import kgflow
from kgflow.errors import CatalogError
from kgflow.learning.calls import read_requests

ITEM = {"delete": operation("drop")}


def feeders(catalog, goal, key):
    return {
        each.action.name for each in catalog.links.supplies(catalog.action(goal).input(key).type)
    }


def test_a_new_customers_id_feeds_customers_and_never_projects(imported):
    paths = {
        "/customers": {"post": operation("add", record("id", "email"))},
        "/customers/{customer}": {"delete": operation("drop")},
        "/invoices": {"get": operation("invoices", None, parameter("customerId"))},
        "/projects/{id}": {"get": operation("project")},
    }
    catalog = imported(document(paths))
    assert feeders(catalog, "drop", "customer") == {"add"}
    assert feeders(catalog, "invoices", "customerId") == {"add"}
    assert feeders(catalog, "project", "id") == set()
    found = catalog.query(
        'SELECT ?why { :drop kgf:input [ kgf:key "customer" ; kgf:evidence ?why ] }'
    )
    assert len(found) == 1


@pytest.mark.parametrize(
    ("gives", "evidence"),
    [
        (listing(ref("SimpleShipObject")), "its schema's name"),
        (record("name", cargo_ships=listing(record("id"))), "the property that holds it"),
        (record("id", type={"enum": ["ship"]}), "its type's values"),
        (record(items=listing(record("id", "flag", "tonnage", "speed"))), "its properties"),
        (record("ship_id"), "its name"),
    ],
)
def test_a_record_is_known_by_several_kinds_of_evidence(imported, gives, evidence):
    ship = {"get": operation("ship", record("id", "flag", "tonnage", "keel"))}
    paths = {"/ships/{id}": ship, "/nearby": {"get": operation("nearby", gives)}}
    catalog = imported(document(paths, {"SimpleShipObject": record("id")}))
    assert "nearby" in feeders(catalog, "ship", "id")
    assert evidence in catalog.to_graph().serialize()


def test_natural_keys_come_from_one_record(imported):
    repo = record("id", "name", owner=record("id", "login"))
    names = [parameter(n, "path", description=f"name of the {n}") for n in ("owner", "repo")]
    paths = {
        "/repos/{owner}/{repo}": {"get": operation("get", ref("Repository"), *names)},
        "/starred": {"get": operation("starred", listing(ref("Repository")))},
    }
    catalog = imported(document(paths, {"Repository": repo}))
    assert "starred" in feeders(catalog, "get", "owner") & feeders(catalog, "get", "repo")
    assert not catalog.types[catalog.action("get").input("repo").type].opaque


@pytest.mark.parametrize(
    ("path", "listed"),
    [
        ("/lamps.json", listing(record(lamp=record("id", "name")))),
        ("/lamps/json", listing(record("Id", "Name"))),
        ("/lamps/findByColour", listing(record("id", "name"))),
        ("/lamps", record("id", "name")),
    ],
)
def test_a_list_is_known_however_it_is_dressed(imported, path, listed):
    paths = {
        path: {"get": operation("lamps", listed, summary="List the lamps")},
        "/lamps/{id}.json": {"delete": operation("drop")},
        "/colours/{id}": {"delete": operation("dropColour")},
    }
    catalog = imported(document(paths))
    assert feeders(catalog, "drop", "id") == {"lamps"}
    assert feeders(catalog, "dropColour", "id") == set()
    assert catalog.action("lamps").outputs[0].many


def test_a_filter_and_a_described_id_take_a_things_id(imported):
    liked = parameter("id", "path", description="ID of the lamp")
    by_id = parameter("lamp", description="Only the bulbs of this lamp.")
    by_name = parameter("lamp", description="Only the shades of the lamp with this name.")
    paths = {
        "/lamps": {"get": operation("lamps", listing(record("id", "name")))},
        "/lamps/{id}": {"delete": operation("drop")},
        "/user/favourites/{id}": {"put": operation("like", None, liked)},
        "/bulbs": {"get": operation("bulbs", None, by_id)},
        "/shades": {"get": operation("shades", None, by_name)},
    }
    catalog = imported(document(paths))
    assert feeders(catalog, "like", "id") == feeders(catalog, "bulbs", "lamp") == {"lamps"}
    assert feeders(catalog, "shades", "lamp") == set()


LAMPS = {
    "/lamps": {"get": operation("lamps", listing(record("id", "name")))},
    "/lamps/{id}": {"delete": operation("drop")},
}


def posting(name, **members):
    schema = {"properties": members, "required": list(members)}
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    return {"post": operation(name) | {"requestBody": body}}


@pytest.mark.parametrize(
    ("key", "schema", "is_id"),
    [
        ("lamp", {"type": "integer"}, True),
        ("lamp", {"type": "string", "format": "uuid"}, True),
        ("lamp", {"type": "string", "example": "5daabc50-8451-43f6"}, True),
        ("lamps", {"type": "array", "items": {"type": "integer"}}, True),
        ("LampIDFK", {"type": "string"}, True),
        ("lampid", {"type": "string"}, True),
        ("lamp_id_or_slug", {"type": "string"}, True),
        ("lamp", {"type": "string", "example": "the tall one"}, False),
        ("lamps", {"type": "integer"}, False),
        ("max_lamp", {"type": "integer"}, False),
    ],
)
def test_a_value_that_is_named_for_a_thing_is_its_id_on_evidence(imported, key, schema, is_id):
    shade = {"get": operation("shade", record(**{key: schema}))}
    catalog = imported(
        document(LAMPS | {"/bulbs": posting("fit", **{key: schema}), "/shade": shade})
    )
    assert ("lamps" in feeders(catalog, "fit", key)) is is_id
    assert ("shade" in feeders(catalog, "drop", "id")) is is_id


def test_a_page_number_is_no_pages_id(imported):
    page = parameter("page") | {"schema": {"type": "integer"}}
    pages = {"get": operation("pages", listing(record("id", "title")), page)}
    catalog = imported(document({"/pages": pages, "/pages/{id}": ITEM}))
    assert feeders(catalog, "pages", "page") == set()


def test_an_owner_is_a_user(imported):
    lamp = {"get": operation("lamp", record("id", owner={"type": "integer"}))}
    catalog = imported(document({"/lamps/{id}": lamp, "/users/{id}": ITEM}))
    assert feeders(catalog, "drop", "id") == {"lamp"}


@pytest.mark.parametrize(
    ("path", "refers"),
    [
        ("/rooms.close", True),
        ("/rooms/freeze.json", True),
        ("/closeRoom", True),
        ("/rooms.create", False),
        ("/rooms", False),
    ],
)
def test_a_bare_id_names_the_paths_thing_unless_it_is_new(imported, path, refers):
    rooms = {"get": operation("rooms", record(rooms=listing(record("id", "name"))))}
    catalog = imported(
        document({"/rooms.list": rooms, path: posting("act", id={"type": "string"})})
    )
    assert ("rooms" in feeders(catalog, "act", "id")) is refers


def test_one_variable_name_is_the_key_of_each_collection(imported):
    paths = {}
    for things in ("lamps", "rooms"):
        paths[f"/{things}"] = {"get": operation(things, listing(record("id", "name")))}
        paths[f"/{things}/{{item_id}}"] = {"delete": operation(f"drop_{things}")}
    catalog = imported(document(paths))
    assert feeders(catalog, "drop_lamps", "item_id") == {"lamps"}
    assert feeders(catalog, "drop_rooms", "item_id") == {"rooms"}


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ({}, "id"),
        ({"example": {"data": [{"uid": "a1", "name": "Desk"}]}}, "uid"),
        ({"examples": {"one": {"value": '[{"id": 1, "name": "Desk"}]'}}}, "id"),
        ({"schema": listing(record("key", "name"))}, "key"),
        ({"schema": record("count", _embedded=record(lamps=listing(record("id", "name"))))}, "id"),
    ],
)
def test_a_list_that_is_barely_described_finds_things_by_name(imported, content, field):
    responses = {"200": {"description": "OK", "content": {"application/json": content}}}
    lamps = {"get": operation("lamps") | {"responses": responses}}
    catalog = imported(document(LAMPS | {"/lamps": lamps}))
    (supply,) = catalog.links.supplies(catalog.action("drop").input("id").type)
    assert supply.fields == (field,)
    assert supply.action.outputs[0].many
    assert supply.action.input("named").wire.picks


def test_a_duration_is_one(imported):
    catalog = imported(
        document({"/naps": posting("nap", length={"type": "string", "format": "duration"})})
    )
    assert catalog.action("nap").input("length").type.endswith("#duration")


def test_the_share_of_linked_sequences_is_printed(tmp_path, capsys):
    from benchmarks.links import main

    (tmp_path / "home.json").write_text(json.dumps(document(LAMPS | {"/off": posting("off")})))
    (tmp_path / "home.txt").write_text(
        "lamp = GET /lamps\n\nDELETE /lamps/{id}\nbin [Desk](lamp)\nbin lamp [4](=id)\n"
        "POST /off\nswitch [Desk](lamp) off\nNONE\npaint [Desk](lamp)\n"
    )
    main(tmp_path, tmp_path)
    assert "| All: 0.500 | 1 | 2 |" in capsys.readouterr().out


def test_a_link_is_believed(imported):
    source = operation("login", record(session=record("handle")))
    link = {"operationId": "use", "parameters": {"query.pass": "$response.body#/session/handle"}}
    source["responses"]["200"]["links"] = {"use": link}
    paths = {"/in": {"get": source}, "/use": {"get": operation("use", None, parameter("pass"))}}
    assert feeders(imported(document(paths)), "use", "pass") == {"login"}


def test_the_tmdb_gold_links_are_recovered(data):
    from benchmarks.links import gold_links

    catalog = kgflow.load(kgflow.import_api(data / "openapi/restbench/tmdb_oas.json").to_graph())
    found = gold_links(catalog, read_requests(data / "openapi/restbench/tmdb.json", catalog))
    assert sum(found) / len(found) >= 0.92


@pytest.fixture
def shop(cli, tmp_path):
    """Imports a document whose /parcels/{code} nothing is seen to feed."""
    paths = {f"/parcels/{{code}}/{verb}": {"post": operation(verb)} for verb in ("a", "b", "c")}
    paths["/orders"] = {"get": operation("orders", listing(record("tracking")))}
    (tmp_path / "api.json").write_text(json.dumps(document(paths)))
    return lambda status=0: cli(
        "import", tmp_path / "api.json", "-o", tmp_path / "shop.ttl", status=status
    )


def correct(tmp_path, text):
    prefixes = PREFIXES.replace("https://example.org/api#", "urn:kgflow:api:shop#")
    (tmp_path / "shop.corrections.ttl").write_text(prefixes + text)


def test_a_correction_survives_a_fresh_import(shop, tmp_path):
    assert ":ParcelCode  a.code, b.code, c.code" in shop().stderr
    correct(
        tmp_path,
        """:Tracking a owl:Class ; kgf:opaque true .
        :a kgf:input [ kgf:key "code" ; kgf:type :Tracking ] ; rdfs:label "send back" .
        :OrderResult kgf:field [ kgf:key "tracking" ; kgf:type :Tracking ] .
        :b kgf:readOnly true ; kgf:http [ kgf:method "GET" ] .""",
    )
    assert ":ParcelCode  b.code, c.code" in shop().stderr
    for sources in ([tmp_path / "shop.ttl"], sorted(tmp_path.glob("*.ttl"))):
        catalog = kgflow.load(*sources)
        assert feeders(catalog, "a", "code") == {"orders"}
        assert feeders(catalog, "c", "code") == set()
        assert catalog.action("a").label == "send back"
        assert catalog.action("b").http == "GET /parcels/{code}/b"
        assert kgflow.validate(*sources).findings == ()


def test_a_correction_of_nothing_is_named(shop, tmp_path):
    shop()
    correct(tmp_path, ':a kgf:input [ kgf:key "cod" ; kgf:optional true ] .')
    with pytest.raises(CatalogError, match=r"a has no input 'cod'.*Did you mean code"):
        kgflow.load(tmp_path / "shop.ttl")


def test_an_import_never_overwrites_a_change_by_hand(shop, tmp_path):
    shop()
    path = tmp_path / "shop.ttl"
    path.write_text(text := path.read_text().replace(":ParcelCode", ":Mine"))
    assert "Move them to shop.corrections.ttl" in shop(status=2).stderr
    assert path.read_text() == text
