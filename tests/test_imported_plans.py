"""Planning and running on an imported catalog, with no labels."""

import json
import os
from pathlib import Path

import pytest
from conftest import PREFIXES, action
from documents import document, listing, operation, parameter, record, ref
from person import Person

import kgflow

FLAG, NUMBER = {"type": "boolean"}, {"type": "number"}


@pytest.fixture(scope="module")
def librarian(books, default_model):
    return kgflow.Planner(kgflow.load(books), model=default_model)


def outline(plan):
    return [
        (step.action.http, *(b.value for b in step.inputs if b.phrase))
        for step in plan.flows[0].steps
    ]


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize(
    ("utterance", "name", "calls"),
    [
        (
            "show me reviews of War and Peace",
            "War and Peace",
            ["books", "/books/{book_id}/reviews"],
        ),
        (
            "what awards has Doris Lessing won",
            "Doris Lessing",
            ["people", "/people/{person_id}/awards"],
        ),
    ],
)
def test_a_name_is_searched_for_in_either_case(librarian, case, utterance, name, calls):
    assert outline(librarian.plan(case(utterance))) == [
        (f"GET /search/{calls[0]}", case(name)),
        (f"GET {calls[1]}",),
    ]


def test_a_list_is_picked_from_and_a_number_is_read(librarian):
    assert outline(librarian.plan("delete my Holiday shelf")) == [
        ("GET /me/shelves", "Holiday"),
        ("DELETE /shelves/{shelf_id}",),
    ]
    assert outline(librarian.plan("delete shelf 42")) == [("DELETE /shelves/{shelf_id}", 42)]
    chapter = outline(librarian.plan("show the third chapter of the book Silas Marner"))[1]
    assert chapter == ("GET /books/{book_id}/chapters/{chapter_number}", 3)


def test_clauses_are_goals_and_it_is_what_was_just_made(librarian):
    plan = librarian.plan("create a shelf called Poetry and add the book Ariel to it")
    made, found, added = outline(plan)
    assert (made, found[1:]) == (("POST /me/shelves", "Poetry"), ("Ariel",))
    assert added == ("POST /shelves/{shelf_id}/books",)
    assert {b.key: b.step for b in plan.flows[0].steps[2].inputs}["shelf_id"] == "s1"


@pytest.mark.parametrize(
    ("utterance", "names"),
    [
        ("add Persuasion to my Classics shelf", ["Persuasion", "Classics"]),
        ("to my Classics shelf add the book Persuasion", ["Classics", "Persuasion"]),
    ],
)
def test_each_name_goes_to_its_own_look_up_in_the_order_said(librarian, utterance, names):
    plan = librarian.plan(utterance)
    assert [name for _, name in outline(plan)[:2]] == names
    feeders = {b.key: names[int(b.step[1:]) - 1] for b in plan.flows[0].steps[2].inputs}
    assert feeders == {"shelf_id": "Classics", "book_ids": "Persuasion"}


def test_a_word_that_names_a_list_is_not_searched_for(librarian):
    calls = outline(librarian.plan("show reviews of a forthcoming book"))
    assert calls == [("GET /books/forthcoming",), ("GET /books/{book_id}/reviews",)]


def test_two_requests_for_one_call_keep_their_own_look_ups(librarian):
    plan = librarian.plan("show reviews of Emma and then show reviews of a forthcoming book")
    assert outline(plan) == [
        ("GET /search/books", "Emma"),
        ("GET /books/{book_id}/reviews",),
        ("GET /books/forthcoming",),
        ("GET /books/{book_id}/reviews",),
    ]
    feeders = [b.step for step in plan.flows[0].steps for b in step.inputs if b.step]
    assert feeders == ["s1", "s3"]


def test_a_comma_between_numbered_things_starts_no_request(librarian):
    assert len(librarian.plan("show the images of book 12, chapter 4").flows[0].goals) == 1
    calls = outline(librarian.plan("show the images of chapter 4 of book 12"))
    assert calls == [("GET /books/{book_id}/chapters/{chapter_number}/images", 12, 4)]


def test_a_choice_that_names_the_deed_is_not_taken_for_a_delete(imported, default_model):
    oven = parameter("oven_id", "path", required=True)
    kind = {"type": "string", "enum": ["preheat", "vent", "restart"]}
    command = record(type=kind) | {"required": ["type"]}
    timed = {"allOf": [command, record("minutes") | {"required": ["minutes"]}]}
    paths = {
        "/ovens": {"get": operation("listOvens", listing(ref("Oven")))},
        "/ovens/{oven_id}": {"delete": operation("deleteOven", None, oven)},
        "/ovens/{oven_id}/commands": {
            "post": operation("issueCommand", None, oven, takes={"oneOf": [command, timed]})
        },
    }
    catalog = imported(document(paths, {"Oven": record("id", "name")}))
    plan = kgflow.Planner(catalog, model=default_model).plan("restart the oven called Bertha")
    assert outline(plan) == [
        ("GET /ovens", "Bertha"),
        ("POST /ovens/{oven_id}/commands", "restart"),
    ]
    required = [port.key for port in catalog.action("issueCommand").inputs if port.required]
    assert required == ["oven_id", "type"]


def test_an_id_is_looked_up_under_the_parent_that_it_is_used_under(imported, default_model):
    paths = {}
    for parent in ("shop", "depot"):
        own = parameter(parent, "path", required=True)
        sign = parameter("sign_id", "path", required=True)
        signs = f"/{parent}s/{{{parent}}}/signs"
        paths[signs] = {"get": operation(f"list_{parent}_signs", listing(ref("Sign")), own)}
        paths[signs + "/{sign_id}"] = {
            "delete": operation(f"delete_{parent}_sign", None, own, sign)
        }
    catalog = imported(document(paths, {"Sign": record("id", "name")}))
    planner = kgflow.Planner(catalog, model=default_model)
    plan = planner.plan("delete the Exit sign of the shop Northgate near the depot")
    listed, deleted = (step.action.http.split("/")[1] for step in plan.flows[0].steps)
    assert listed == deleted


@pytest.fixture
def gardener(imported, default_model):
    """Gardens hold plants, and the caller's own garden is the default."""
    garden = parameter("garden_id", "path", description='Use "default" for your main one.')
    owner = parameter("user_id", "path", description="Pass `me` for yourself.")
    order = parameter("order", schema={"enum": ["gardenOrderUnspecified", "newest"]})
    named, one = record("name"), "/gardens/{garden_id}"
    gardens, plants = listing(ref("Garden")), listing(ref("Plant"))
    paths = {
        "/users": {"get": operation("listUsers", listing(ref("User")), parameter("email"))},
        "/users/{user_id}": {"patch": operation("updateUser", takes=record("name", "email"))},
        "/users/{user_id}/tools": {"get": operation("listTools", listing(named), owner)},
        "/gardens": {
            "get": operation("listGardens", gardens, order),
            "post": operation("createGarden", ref("Garden"), takes=record(data=named)),
        },
        one: {
            "patch": operation("updateGarden", takes=record("name", "city", "email", rent=NUMBER)),
            "put": operation("updateGardenWhole", takes=record("name"), summary="Update a garden"),
            "delete": operation("deleteGarden"),
        },
        f"{one}/enable_sprinklers": {"post": operation("enableSprinklers")},
        f"{one}/disable_sprinklers": {"post": operation("disableSprinklers")},
        f"{one}/lighting": {"put": operation("setLighting", takes=record(enabled=FLAG))},
        f"{one}/plants": {
            "get": operation("listPlants", plants, garden),
            "post": operation("createPlant", ref("Plant"), garden, takes=named),
        },
        f"{one}/plants/{{plant_id}}": {"delete": operation("deletePlant", None, garden)},
    }
    schemas = {name: record("id", "name") for name in ("Garden", "Plant", "User")}
    return kgflow.Planner(imported(document(paths, schemas)), model=default_model)


@pytest.mark.parametrize(
    ("utterance", "calls"),
    [
        ("turn on the sprinklers in the Roof garden", "listGardens:Roof enableSprinklers"),
        ("turn off the sprinklers on the Roof garden", "listGardens:Roof disableSprinklers"),
        ("add a garden called Orchard", "createGarden:Orchard"),
        ("add basil to the Roof garden", "listGardens:Roof createPlant:basil"),
        ("delete the garden Orchard", "listGardens:Orchard deleteGarden"),
        ("what tools do I have", "listTools"),
        ("what tools does Nora Lind have", "listUsers:Nora Lind listTools"),
    ],
)
def test_small_words_decide_between_calls_that_are_alike(gardener, utterance, calls):
    steps = gardener.plan(utterance).flows[0].steps
    made = ([s.action.name, *(b.value for b in s.inputs if b.phrase)] for s in steps)
    assert " ".join(map(":".join, made)) == calls


@pytest.mark.parametrize(
    ("utterance", "values"),
    [
        ("change the city of the Roof garden to Porto", {"named": "Roof", "city": "Porto"}),
        ("rename the garden allotment to Plot", {"named": "allotment", "name": "Plot"}),
        ("set the email of the Roof garden to a@b.org", {"named": "Roof", "email": "a@b.org"}),
        ("turn off the lighting of the Roof garden", {"named": "Roof", "enabled": False}),
        ("enable lighting in the Roof garden", {"named": "Roof", "enabled": True}),
        ("change the rent of the rose garden to 20", {"named": "rose", "rent": 20}),
        ("show my gardens", {}),
    ],
)
def test_a_value_goes_to_the_input_that_is_named_for_it(gardener, utterance, values):
    steps = gardener.plan(utterance).flows[0].steps
    assert {b.key: b.value for step in steps for b in step.inputs if b.phrase} == values


def test_a_new_value_goes_to_the_write_and_not_to_a_filter_with_its_key(gardener):
    plan = gardener.plan("change the email of Nora Lind to n@b.org")
    assert outline(plan) == [("GET /users", "Nora Lind"), ("PATCH /users/{user_id}", "n@b.org")]


def test_a_name_that_has_no_place_never_deletes_the_whole(librarian):
    calls = outline(librarian.plan("take Middlemarch off my Holiday shelf"))
    assert calls[-1] == ("DELETE /shelves/{shelf_id}/books",)


@pytest.mark.parametrize(
    "document",
    ["restbench/tmdb_oas.json", "restbench/spotify_oas.json", "real/google-calendar.yaml"],
)
def test_a_pizza_is_declined(data, default_model, document):
    catalog = kgflow.load(kgflow.import_api(data / "openapi" / document).to_graph())
    assert (
        kgflow.Planner(catalog, model=default_model).plan("Order me a pizza").status
        == "out_of_scope"
    )


@pytest.mark.parametrize(
    ("names", "deleted"),
    [
        (["Work", "holiday"], [1]),
        (["Holiday reads", "Holiday"], [1]),
        (["Work", "Holiday reads"], []),
        (["Holiday 1", "Holiday 2"], []),
        (["Work"], []),
    ],
)
def test_only_a_result_that_alone_has_the_name_is_taken(librarian, api, names, deleted):
    shelves = [{"id": n, "name": name} for n, name in enumerate(names)]
    api.on("GET /me/shelves", [*shelves, {"id": 9, "name": "Maps", "description": "holiday"}])
    accounts = kgflow.Accounts([kgflow.Account("books", api.url)])
    runner = kgflow.Runner(librarian.catalog, Person(), accounts=accounts)
    runner.run(librarian.plan("delete my Holiday shelf"))
    assert api.calls == ["GET /me/shelves", *(f"DELETE /shelves/{id}" for id in deleted)]


def test_a_lone_record_is_printed_in_full(cli, books, api, monkeypatch):
    monkeypatch.setenv("KGFLOW_BOOKS_URL", api.url)
    api.on("GET /search/books", [{"id": 1, "title": "Emma"}, {"id": 2, "title": "Emma II"}])
    api.on("GET /books/1", {"id": 1, "title": "Emma", "page_count": 474})
    assert (
        "page_count  474"
        in cli("run", "-c", books, "how many pages does the book Emma have?").stdout
    )


def test_an_example_takes_effect_at_the_next_plan(books, default_model, tmp_path):
    path = tmp_path / "books.ttl"
    path.write_bytes(books.read_bytes())

    def goals():
        plan = kgflow.Planner(kgflow.load(path), model=default_model).plan("zip it for a moment")
        return [flow.steps[-1].action.http for flow in plan.flows[:1]]

    assert goals() != ["PUT /me/listening/stop"]
    prefixes = PREFIXES.replace("https://example.org/api#", "urn:kgflow:api:books#")
    example = ':put_me_listening_stop kgf:example "zip it now" .'
    (tmp_path / "books.corrections.ttl").write_text(prefixes + example)
    assert goals() == ["PUT /me/listening/stop"]


def test_marked_examples_teach_values_once(turtle, default_model):
    lines = [f'"spin [{a}](yarn) over [{b}](loom)"' for a, b in ("ab", "cd", "ef")]
    examples = ", ".join(lines).replace("](y", "ly wool](y").replace("](l", "ig frame](l")
    path = turtle(action("weave", "yarn:A loom:B", extra=f"kgf:example {examples}"))
    tasks = []

    def plan():
        planner = kgflow.Planner(
            kgflow.load(path), model=default_model, progress=lambda *t: tasks.append(t)
        )
        return planner.plan("spin red silk over oak stand")

    first = plan()
    assert {b.key: b.value for b in first.flows[0].steps[0].inputs} == {
        "yarn": "red silk",
        "loom": "oak stand",
    }
    assert tasks
    tasks.clear()
    assert (plan(), tasks) == (first, [])
    (cached,) = Path(os.environ["KGFLOW_CACHE"]).glob("tagger*")
    cached.write_bytes(cached.read_bytes()[:-1] + b"x")
    assert plan() == first
    assert tasks


def test_evaluate_lists_misses_and_guards_a_catalog(cli, books, tmp_path):
    rows = [
        {"query": "list my shelves", "solutions": [["get_me_shelves"]]},
        {"query": "list my devices", "solutions": [["GET /subjects"]]},
        {"query": "order me a pizza", "solutions": []},
    ]
    (path := tmp_path / "requests.json").write_text(json.dumps(rows))
    assert "list my devices  (should be GET /subjects)" in cli("evaluate", "-c", books, path).stdout
    answer = cli("evaluate", "-c", books, path, "--fail-under", 0.6, "-f", "json").json
    assert (answer["exact"]["value"], answer["declined"]["value"]) == (0.5, 1)
    cli("evaluate", "-c", books, path, "--fail-under", 0.7, status=1)
    path.write_text(json.dumps(rows).replace("/subjects", "/subject"))
    assert "row 2: The catalog has no call" in cli("evaluate", "-c", books, path, status=2).stderr
