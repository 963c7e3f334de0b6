"""Reading Hydra documents, and what their actions put on the wire."""

import json

import pytest
from conftest import calls, results
from person import Person
from web_api import web_api

import kgflow
from kgflow.errors import InputError

W3C = "http://www.w3.org/ns/hydra/context.jsonld"
CONTEXT = [W3C, {"@vocab": "https://example.org/terms#", "ex": "https://example.org/terms#"}]


def supported(name, range="xsd:string", **more):
    return {"property": {"@id": f"ex:{name}", "range": range}, **more}


def library(server):
    books = {
        "@id": "ex:books",
        "@type": "Link",
        "range": "Collection",
        "memberAssertion": {"property": "rdf:type", "object": "Book"},
        "supportedOperation": [
            {"method": "GET", "title": "List the books"},
            {"method": "POST", "title": "Add a book", "expects": "Book", "returns": "Book"},
        ],
    }
    entry = {
        "@id": "ex:Entrypoint",
        "supportedProperty": {"property": books},
        "supportedOperation": {"method": "GET", "title": "Home"},
    }
    book = {
        "@id": "ex:Book",
        "supportedProperty": [
            supported("name", required=True),
            supported("pages", "xsd:integer"),
            supported("added", writable=False, required=True),
        ],
        "supportedOperation": [
            {"method": "DELETE", "expects": "owl:Nothing", "returns": "owl:Nothing"},
            {"method": "PATCH", "expects": "Book"},
        ],
    }
    about = {"@type": "ApiDocumentation", "title": "Library API", "entrypoint": f"{server}/v1"}
    return {"@context": CONTEXT, **about, "supportedClass": [entry, book]}


def shelf(context=CONTEXT, **more):
    resource = {"@id": "https://example.org/shelf", "operation": {"method": "GET"}}
    return {"@context": context, **resource, **more}


@pytest.fixture
def write(tmp_path):
    def run(content, name="api.jsonld"):
        (tmp_path / name).write_text(json.dumps(content), "utf-8")
        return tmp_path / name

    return run


def load(path, **options):
    return kgflow.load(kgflow.import_api(path, **options).to_graph())


def run(catalog, goal, person=None, **values):
    plan = kgflow.flows(catalog, goal=goal, given=values)
    return kgflow.Runner(catalog, person or Person()).run(plan, values=values)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("hydrus/doc.jsonld", 14),
        ("heracles", 5),
        ("heracles/api.jsonld", 2),
        ("heracles/documentation.jsonld", 1),
        ("heracles/events.jsonld", 1),
        ("heracles/people.jsonld", 1),
    ],
)
def test_public_documents_import_whole_and_validate(data, name, count):
    imported = kgflow.import_api(data / "rdf/hydra" / name)
    assert imported.actions == len(kgflow.load(imported.to_graph()).actions) == count
    assert kgflow.validate(imported.to_graph()).findings == ()
    assert imported.turtle == kgflow.import_api(data / "rdf/hydra" / name).turtle
    assert "null" not in imported.turtle


def test_hydrus_runs_from_its_entry_point(data, api):
    catalog = load(data / "rdf/hydra/hydrus/doc.jsonld", base_url=api.url)
    api.on("GET /api", {"area": "/api/Area", "datastreamcollection": "/api/DsCollection"})
    api.on("GET /api/DsCollection", {"members": [{"@id": "/api/DsCollection/4"}]})
    results(run(catalog, "delete_datastream"))
    assert api.calls == ["GET /api", "GET /api/DsCollection", "DELETE /api/DsCollection/4"]
    assert api.received[-1].body == b""


def test_a_whole_url_is_followed_only_on_the_services_server(data, api):
    catalog = load(data / "rdf/hydra/hydrus/doc.jsonld", base_url=api.url)
    api.on("GET /api", {"datastreamcollection": f"{api.url}/api/DsCollection"})
    with web_api() as other:
        api.on("GET /api/DsCollection", {"members": [{"@id": f"{other.url}/api/DsCollection/4"}]})
        assert "not on the service's server" in run(catalog, "delete_datastream").reason
    assert (api.calls, other.calls) == (["GET /api", "GET /api/DsCollection"], [])


def test_heracles_fills_a_template_and_names_members_as_its_context_does(data, api):
    catalog = load(data / "rdf/hydra/heracles", base_url=api.url)
    results(run(catalog, "add_or_update_person", name="Ana B"))
    assert api.calls == ["PUT /api/people/Ana%20B"]
    assert api.received[0].json == {"@type": "Person", "eventName": "Ana B"}


def test_a_sentence_follows_links_and_pages_to_a_member(write, api, default_model):
    catalog = load(write(library(api.url)))
    api.on("GET /v1", {"books": "/v1/books"})
    api.on(
        "GET /v1/books",
        {"member": [{"@id": "/v1/books/1", "name": "Emma"}], "view": {"next": "/v1/books?page=2"}},
        {"hydra:member": [{"@id": "/v1/books/2", "name": "Moby Dick"}]},
    )
    plan = kgflow.Planner(catalog, model=default_model).plan("delete the book Moby Dick")
    assert calls(plan.flows[0]) == ["home", "list_the_books", "delete_book"]
    results(kgflow.Runner(catalog, Person()).run(plan))
    assert api.calls[-2:] == ["GET /v1/books?page=2", "DELETE /v1/books/2"]
    assert api.received[0].headers["Accept"].startswith("application/ld+json")


def test_a_body_has_the_writable_properties(write, api):
    catalog = load(write(library(api.url)))
    api.on("GET /v1", {"books": "/v1/books"})
    results(run(catalog, "add_a_book", Person("Emma"), pages="12"))
    assert api.received[-1].json == {"@type": "Book", "name": "Emma", "pages": 12}
    assert api.received[-1].headers["Content-Type"] == "application/ld+json"
    assert [port.key for port in catalog.action("update_book").inputs if port.required] == ["url"]


def test_a_url_that_no_read_gives_is_asked_for(write, api):
    content = library(api.url)
    del content["supportedClass"][0]
    results(run(load(write(content)), "delete_book", Person("/v1/books/9")))
    assert api.calls == ["DELETE /v1/books/9"]


def test_a_search_template_gives_its_variables(write, api):
    mapping = {"variable": "q", "property": "freetextQuery", "required": True}
    search = {"template": "https://example.org/shelf{?q,order}", "mapping": mapping}
    catalog = load(write(shelf(search=search)), base_url=api.url)
    results(run(catalog, "get_shelf", Person("a&b")))
    assert api.calls == ["GET /shelf?q=a%26b"]


def test_an_owl_restriction_says_what_a_collection_holds(tmp_path):
    (tmp_path / "api.ttl").write_text(
        """@prefix hydra: <http://www.w3.org/ns/hydra/core#> .
        @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        <#pets> a hydra:Link ;
          rdfs:range hydra:Collection ,
            [ owl:equivalentClass [ owl:onProperty hydra:member ; owl:allValuesFrom <#Pet> ] ] ;
          hydra:supportedOperation [ hydra:method "GET" ; hydra:returns hydra:Collection ] .
        </> <#pets> </pets> ."""
    )
    flow = kgflow.flows(load(tmp_path / "api.ttl"), want=["Pet"]).flows[0]
    assert [step.action.http for step in flow.steps] == ["GET /pets"]


def test_relative_iris_meet_those_of_the_documents_own_vocabulary(write):
    pet = {"@id": "#Pet", "supportedProperty": supported("name", required=True)}
    pets = {"@id": "/pets", "operation": {"method": "POST", "expects": "Pet"}}
    context = [W3C, {"@vocab": "https://pets.example.org/docs#"}]
    content = {"@context": context, "@id": "/docs", "supportedClass": pet, "collection": pets}
    action = load(write(content)).action("create_pet")
    assert [port.key for port in action.inputs] == ["name", "type"]
    assert action.binding.service.base_url == "https://pets.example.org"


def test_what_cannot_be_called_is_named(write):
    def template(text, **more):
        return {"template": text, "supportedOperation": {"method": "GET", "title": text}, **more}

    others = [
        {"@id": "ex:Book", "supportedOperation": {"title": "No method"}},
        {"@type": "Operation", "method": "GET", "title": "Orphan"},
        {"@id": "mailto:ana@example.org", "operation": {"method": "POST", "title": "Mail"}},
        {"@id": "ex:find", "@type": "TemplatedLink", "supportedOperation": {"method": "GET"}},
        template("/a/{"),
        template("/b{?x}", variableRepresentation="ExplicitRepresentation"),
    ]
    imported = kgflow.import_api(write({"@context": CONTEXT, "@graph": [shelf(), *others]}))
    assert imported.actions == 1
    assert imported.skipped.keys() == {
        "No method",
        "Orphan",
        "Mail",
        "GET of find",
        "/a/{",
        "/b{?x}",
    }


def test_a_remote_context_is_never_fetched_and_can_be_supplied(cli, write, api):
    url = f"{api.url}/contexts/shelf.jsonld"
    path = write(shelf(url))
    message = cli("import", path, status=2).stderr
    assert f"as shelf.jsonld, or give --context {url}=FILE" in message
    copy = write({"@context": CONTEXT}, "copy.json")
    supplied = cli("import", path, "--context", f"{url}={copy}").stdout
    assert "URL=FILE" in cli("import", path, "--context", copy, status=2).stderr
    write({"@context": {"@import": W3C}}, "shelf.jsonld")
    assert cli("import", path).stdout == supplied
    assert 'kgf:path "/shelf"' in supplied
    assert api.calls == []


@pytest.mark.parametrize(
    ("context", "message"),
    [({"@context": ["b.jsonld", "b.jsonld"]}, "without end"), ([], 'no "@context"')],
)
def test_a_bad_context_is_an_error(write, context, message):
    write(context, "a.jsonld")
    write({"@context": "a.jsonld"}, "b.jsonld")
    with pytest.raises(InputError, match=message):
        kgflow.import_api(write(shelf("a.jsonld")))


def test_openapi_that_describes_json_ld_is_still_openapi(imported):
    schema = {"properties": {"@context": {"type": "string"}, "@id": {"type": "string"}}}
    content = {
        "openapi": "3.1.0",
        "paths": {"/a": {"get": {}}},
        "components": {"schemas": {"A": schema}},
    }
    assert [each.http for each in imported(content).actions.values()] == ["GET /a"]
