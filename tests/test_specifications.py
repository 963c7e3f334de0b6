"""Requests and replies follow what their documents say."""

import pytest
from conftest import action, http, results
from documents import document, listing, operation, parameter, record, ref
from person import Person
from web_api import Answer

import kgflow
from kgflow.errors import CatalogError

CLIENT = {"user": "client", "password": "sekrit-123456"}
CARD = record("number", kind={"const": "card"}) | {"required": ["kind", "number"]}
BANK = record("iban", kind={"const": "bank"}) | {"required": ["kind", "iban"]}


@pytest.fixture
def run(imported, api):
    """Runs POST /go of a document."""

    def go(takes=None, values=(), *, schemas=None, schemes=None, account=(), person=None, **more):
        content = document({"/go": {"post": operation("go", None, takes=takes, **more)}}, schemas)
        content["components"]["securitySchemes"] = schemes or {}
        catalog, values = imported(content), dict(values)
        accounts = kgflow.Accounts([kgflow.Account("shop", api.url, **dict(account))])
        runner = kgflow.Runner(catalog, person or Person(), accounts=accounts)
        return runner.run(kgflow.flows(catalog, goal="go", given=values), values=values)

    return go


def oauth(url):
    return {"o": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": url}}}}


def test_a_variant_inside_a_body(run, api):
    takes = record("note", by={"oneOf": [CARD, BANK]})
    results(run(takes, {"note": "rent"}))
    results(run(takes, {"by.iban": "X1"}))
    assert [e.json for e in api.received] == [
        {"note": "rent"},
        {"by": {"kind": "bank", "iban": "X1"}},
    ]


def test_an_open_variant_is_asked_for(run, api):
    results(run({"oneOf": [CARD, BANK]}, person=Person("X1", picks=["bank"])))
    assert api.received[0].json == {"kind": "bank", "iban": "X1"}


def test_a_discriminator_is_a_schemas_name_unless_it_is_mapped(run, api):
    pet = record("kind", "name") | {"required": ["kind"]}
    pet["discriminator"] = {"propertyName": "kind", "mapping": {"dog": "Dog"}}
    heirs = {"Cat": record("lives"), "Dog": record("breed")}
    schemas = {"Pet": pet} | {name: {"allOf": [ref("Pet"), own]} for name, own in heirs.items()}
    results(run(ref("Pet"), {"lives": "9"}, schemas=schemas))
    results(run(ref("Pet"), {"breed": "pug"}, schemas=schemas))
    results(run(ref("Dog"), {"name": "Rex"}, schemas=schemas))
    assert [each.json["kind"] for each in api.received] == ["Cat", "dog", "dog"]


@pytest.mark.parametrize(("word", "sent"), [("oneOf", 1), ("anyOf", 2)])
def test_one_of_two_values_is_needed(run, api, word, sent):
    takes = record("phone", "email") | {word: [{"required": ["phone"]}, {"required": ["email"]}]}
    assert "It takes email; or phone" in run(takes).reason
    run(takes, {"phone": "1"})
    run(takes, {"phone": "1", "email": "a@example.org"})
    assert len(api.received) == sent


def test_what_stands_beside_a_ref_counts(imported):
    takes = record(id=ref("Id") | {"readOnly": True}, parent=ref("Id") | {"nullable": True})
    takes["properties"] |= {"a": {"type": ["string", "null"]}, "b": {"x-nullable": True}}
    takes["properties"] |= {"c": {"anyOf": [ref("Id"), {"type": "null"}]}, "d": ref("Id")}
    paths = {"/a": {"post": operation("a", takes=takes | {"required": ["id"]})}}
    inputs = imported(document(paths, {"Id": {"type": "string"}})).action("a").inputs
    nullable = {port.key: port.wire.nullable for port in inputs}
    assert nullable == {"a": True, "b": True, "c": True, "d": False, "parent": True}


@pytest.mark.parametrize(
    ("schema", "said", "sent"),
    [
        ({"enum": ["1", "2"]}, "2", "2"),
        ({"enum": [1, 2]}, "2", 2),
        ({"enum": [True, False]}, "false", False),
        ({"enum": ["true", "auto"]}, "true", "true"),
        ({"enum": [0.5, 1.5]}, "1.5", 1.5),
        ({"type": ["string", "integer"], "enum": ["auto", 2]}, "2", 2),
        ({"oneOf": [{"type": "string", "const": "auto"}, {"type": "integer", "const": 2}]}, "2", 2),
    ],
)
def test_a_choice_keeps_its_type(run, api, schema, said, sent):
    results(run(record(level=schema), {"level": said}))
    assert repr(api.received[0].json["level"]) == repr(sent)


def test_quotes_in_yaml_make_a_choice_text(imported):
    catalog = imported(
        "{openapi: 3.1.0, paths: {/a: {get: {operationId: a, parameters: "
        "[{name: b, in: query, schema: {enum: ['1', 2]}}]}}}}"
    )
    assert catalog.types[catalog.action("a").input("b").type].choices == ("1", 2)


@pytest.mark.parametrize(
    ("method", "text", "replaces"),
    [
        ("put", "Any fields that are not provided will be left unchanged.", False),
        ("put", "Only the fields you send are updated.", False),
        ("post", "Updates a lamp. Omitted properties will not be cleared.", False),
        ("post", "Updates a lamp. Omitted fields are reset to their defaults.", True),
        ("put", "Fields that are left out are not preserved.", True),
        ("put", "Replaces the entire lamp.", True),
        ("put", "If the password field is omitted, it stays unchanged.", None),
        ("put", "Use PATCH so that omitted fields stay unchanged.", None),
        ("post", "Adds a lamp. Omitted fields are set to their defaults.", None),
    ],
)
def test_an_update_says_what_becomes_of_omitted_fields(imported, method, text, replaces):
    made = operation("a", takes=record("name"), description=text)
    assert imported(document({"/a/{id}": {method: made}})).action("a").binding.replaces is replaces


@pytest.mark.parametrize(
    ("description", "sent"),
    [
        ("", "t0ken"),
        ("Example: 'Bearer {key}'", "Bearer t0ken"),
        ('Prefix it with "Key".', "Key t0ken"),
    ],
)
def test_a_key_in_authorization_has_the_word_that_is_described(run, api, description, sent):
    key = {"type": "apiKey", "in": "header", "name": "Authorization", "description": description}
    results(run(schemes={"k": key}, account={"token": "t0ken"}))
    assert api.received[0].headers["Authorization"] == sent


@pytest.mark.parametrize(
    ("security", "sent"),
    [
        ([{"k": []}], {"X-Key"}),
        ([{"b": []}], {"Authorization"}),
        ([{"k": [], "b": []}], {"X-Key", "Authorization"}),
        ([{}], set()),
    ],
)
def test_a_secret_goes_only_where_the_operation_takes_it(run, api, security, sent):
    schemes = {"k": {"type": "apiKey", "in": "header", "name": "X-Key"}}
    schemes["b"] = {"type": "http", "scheme": "bearer"}
    results(run(schemes=schemes, security=security, account={"token": "hush", "api_key": "hush"}))
    assert {name for name, value in api.received[0].headers.items() if "hush" in value} == sent


def test_a_fetched_token_is_never_shown(run, api):
    api.on("POST /token", Answer({"error": "invalid_client"}, 401), {"access_token": "fresh-token"})
    api.on("POST /go", lambda request: {"you": request.headers["Authorization"]})
    done = run(schemes=oauth("/token"), security=[{"o": ["write"]}], account=CLIENT)
    assert results(done) == [{"you": "Bearer [token]"}]
    assert "fresh-token" not in done.trace.read_text("utf-8")
    assert {b"scope=write", b"client_id=client"} <= set(api.received[1].body.split(b"&"))


def test_a_write_with_no_token_is_not_sent(run, api):
    elsewhere = api.url.replace("127.0.0.1", "localhost")
    assert "KGFLOW_SHOP_TOKEN" in run(schemes=oauth(f"{elsewhere}/token"), account=CLIENT).reason
    assert api.calls == []
    api.on("POST /token", Answer(status=500))
    assert run(schemes=oauth("/token"), account=CLIENT).calls[0].outcome == "failed"
    assert api.calls == ["POST /token"]


@pytest.mark.parametrize(
    ("method", "reply", "fails"),
    [
        ("POST", {"success": False, "message": "Out of stock"}, True),
        ("POST", {"status": "error", "message": "Out of stock"}, True),
        ("POST", {"data": None, "errors": [{"message": "Out of stock"}]}, True),
        ("POST", {"jsonrpc": "2.0", "id": 1, "error": {"code": -1}}, True),
        ("POST", b'<html><form><input type="password"></form></html>', True),
        ("GET", {"error": "Out of stock"}, True),
        ("POST", {"ok": True, "error": None}, False),
        ("POST", b"<html>Saved</html>", False),
        ("GET", {"id": 7, "success": False, "error": "The build broke"}, False),
        ("GET", {"status": "failed", "error": "The build broke"}, False),
    ],
)
def test_a_200_may_be_a_failure(call, api, method, reply, fails):
    api.on(f"{method} /a", reply)
    reads = "kgf:readOnly true ; " * (method == "GET")
    assert (call(action("go", extra=reads + http(method, "/a"))).status == "stopped") == fails


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Answer({"errors": {"name": ["is taken"]}, "stack": "x" * 900}, 422), "name: is taken"),
        (Answer(b"<html><style>p{}</style><h1>Over quota</h1></html>", 507), ": Over quota."),
        (Answer(b"No room. " * 200, 400), "No room."),
        (Answer(status=409, headers={"Location": "/lamps/3"}), "/lamps/3"),
    ],
)
def test_an_error_gives_the_servers_reason(run, api, reply, said):
    api.on("POST /go", reply)
    reason = run().reason
    assert said in reason
    assert len(reason) < 700


def test_a_long_reason_is_never_cut_inside_a_secret(run, api):
    api.on("POST /go", Answer(b"x" * 490 + b"sekrit-123456" * 3, 400))
    assert "sekrit" not in run(account={"token": "sekrit-123456"}).reason


@pytest.mark.parametrize(
    ("one", "other"),
    [('kgf:header "X-A"', 'kgf:header "x-a"'), ('kgf:body "/b"', ""), ('kgf:query "q"',) * 2],
)
def test_two_inputs_with_one_place_are_refused(turtle, one, other):
    ports = [
        f'[ kgf:key "{k}" ; kgf:type xsd:string ; {w} ]' for k, w in (("a", one), ("b", other))
    ]
    go = action("go", extra=f"kgf:input {', '.join(ports)} ; {http('POST', '/a')}")
    with pytest.raises(CatalogError, match="both go to"):
        kgflow.load(turtle(go))


def test_a_header_that_is_declared_twice_is_one_input(imported):
    twice = parameter("X-A", "header"), parameter("x-a", "header")
    catalog = imported(document({"/a": {"get": operation("a", listing(record()), *twice)}}))
    assert len(catalog.action("a").inputs) == 1
