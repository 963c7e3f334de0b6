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
