"""The documents in wire/, each run against the mock that it describes."""

import json
from base64 import b64encode

import pytest
from conftest import ROOT
from web_api import Answer

import kgflow
from kgflow.errors import CatalogError

WIRE = ROOT / "tests" / "wire"
SECRET = "sekrit-123456"


@pytest.fixture
def case(cli, api, tmp_path, monkeypatch):
    """Runs a document's first command, or another, and gives what it printed."""

    def run(name, *arguments, status=0):
        said = json.loads((WIRE / f"{name}.json").read_text("utf-8"))["x-case"]
        replies = said.get("replies", {})

        def answer(request):
            code, body, *headers = replies.get(f"{request.method} {request.path}", [404, None])
            data = b"" if body is None else body.encode() if isinstance(body, str) else body
            return Answer(data, code, *headers)

        for route in replies:
            api.on(route.partition("?")[0], answer)
        for variable, value in (said.get("env", {}) | {"KGFLOW_T_URL": api.url}).items():
            monkeypatch.setenv(variable, value)
        kgflow.import_api(WIRE / f"{name}.json").save(catalog := tmp_path / "t.ttl")
        return cli("run", "-c", catalog, "--yes", *(arguments or said["runs"][0]), status=status)

    return run


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("page-400-end", [1]),
        ("page-after", [1, 2]),
        ("page-hal", [1, 2]),
        ("page-link-empty", [2]),
        ("page-link-other", [1, 2]),
        ("page-zero", [1, 2]),
    ],
)
def test_every_page_is_read(case, name, ids):
    (call,) = case(name, "--goal", "listLamps", "-f", "json").json["calls"]
    (lamps,) = call["outputs"].values()
    assert ([each["id"] for each in lamps], call["complete"]) == (ids, True)


@pytest.mark.parametrize("name", ["page-after", "page-hal", "page-link-other", "page-zero"])
def test_a_namesake_on_a_later_page_stops_a_delete(case, api, name):
    case(name, status=1)
    assert len(api.received) > 1
    assert {each.method for each in api.received} == {"GET"}


def test_equal_rows_stay_separate(case):
    (sales,) = case("dup-rows").json["calls"][0]["outputs"].values()
    assert [each["item"] for each in sales] == ["tea", "tea", "bun"]


@pytest.mark.parametrize(
    ("name", "header", "value"),
    [
        ("accept-vendor", "Accept", "application/vnd.acme.v2+json"),
        ("apikey-authorization", "Authorization", SECRET),
    ],
)
def test_a_header_is_as_the_document_says(case, api, name, header, value):
    case(name)
    assert api.received[0].headers[header] == value


def test_each_operation_has_its_own_security(case, api):
    case("scheme-per-op", "--goal", "a")
    assert "KGFLOW_T_API_KEY" in case("scheme-per-op", "--goal", "b", status=1).output
    case("scheme-per-op", "--goal", "c")
    holders = [[k for k, v in each.headers.items() if SECRET in v] for each in api.received]
    assert holders == [["X-User-Key"], ["X-Admin-Key"], []]


def test_a_clients_secret_goes_only_to_the_token_url(case, api):
    api.on("POST /token", {"access_token": "fresh-token", "token_type": "bearer"})
    assert "invalid_token" in case("oauth-client", status=1).output
    token, read = api.received
    assert token.body == b"grant_type=client_credentials"
    assert token.headers["Authorization"] == f"Basic {b64encode(b'client:sekrit-123456').decode()}"
    assert read.headers["Authorization"] == "Bearer fresh-token"


@pytest.mark.parametrize("name", ["oneof-second", "discriminator-parent"])
@pytest.mark.parametrize("more", [[], ["--set", "kind=bank"]])
def test_a_variant_is_known_by_its_values(case, api, name, more):
    case(name, "--goal", "pay", "--set", "iban=X1", *more)
    assert api.received[0].json == {"kind": "bank", "iban": "X1"}


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("discriminator-parent", "--goal pay --set kind=bank", "iban"),
        ("oneof-second", "--goal pay", "kind=bank, iban"),
        ("oneof-second", "--goal pay --set kind=card --set iban=X1", "No form of its body"),
        ("oneof-second", "--goal pay --set card=1 --set iban=X1", "No form of its body"),
        ("get-required-default", "--goal del", "'id'"),
    ],
)
def test_a_request_that_lacks_a_value_is_not_sent(case, api, name, arguments, said):
    assert said in case(name, *arguments.split(), status=1).output
    assert api.calls == []


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("html-200", "", "sign-in page"),
        ("html-200", "--goal post --set text=hi", "sign-in page"),
        ("ok-false", "", "not_in_room"),
        ("long-error", "", "name is required"),
        ("write-429", "", "try again in 120 s"),
    ],
)
def test_a_failure_says_why(case, name, arguments, said):
    assert said in case(name, *arguments.split(), status=1).output


@pytest.mark.parametrize(
    ("name", "said"),
    [("accepted-202", "accepted"), ("accepted-202", "/jobs/7"), ("created-location", "/lamps/9")],
)
def test_a_write_says_where_its_result_is(case, name, said):
    assert said in case(name).output.lower()


def test_nothing_is_picked_from_a_list_that_is_not_ready(case, api):
    case("accepted-202-read", "delete the lamp named Aurora", status=1)
    assert api.calls == ["GET /lamps"]


def test_two_inputs_with_one_place_are_refused():
    with pytest.raises(CatalogError, match='"a" and "b" both go to kgf:body "/x"'):
        kgflow.load(WIRE / "one-place-twice.ttl")
    assert not kgflow.validate(WIRE / "one-place-twice.ttl")
