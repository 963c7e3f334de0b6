"""Each style of an OpenAPI parameter, from a document to the bytes that are sent."""

from email import message_from_bytes

import pytest
from conftest import results
from documents import document, listing, operation, parameter, record
from person import Person

import kgflow

TEXT = {"type": "string"}
VALUES = {
    "t": (TEXT, "é/ "),
    "l": (listing(TEXT), ["a,b", "c"]),
    "o": (record("y", "x", "z"), {"y": 1, "x": True, "z": None}),
}
T = "%C3%A9%2F%20"


@pytest.fixture
def send(imported, api):
    def run(content, **values):
        catalog = imported(content)
        accounts = kgflow.Accounts([kgflow.Account("shop", api.url)])
        plan = kgflow.flows(catalog, goal="go", given=values)
        return kgflow.Runner(catalog, Person(), accounts=accounts).run(plan, values=values)

    return run


def getting(*parameters, path="/a"):
    return document({path: {"get": operation("go", None, *parameters)}})


@pytest.mark.parametrize(
    ("place", "style", "explode", "keys", "expected"),
    [
        ("path", "simple", False, "tlo", f"/{T}/a%2Cb,c/y,1,x,true"),
        ("path", "simple", True, "tlo", f"/{T}/a%2Cb,c/y=1,x=true"),
        ("path", "label", False, "tlo", f"/.{T}/.a%2Cb,c/.y,1,x,true"),
        ("path", "label", True, "tlo", f"/.{T}/.a%2Cb.c/.y=1.x=true"),
        ("path", "matrix", False, "tlo", f"/;t={T}/;l=a%2Cb,c/;o=y,1,x,true"),
        ("path", "matrix", True, "tlo", f"/;t={T}/;l=a%2Cb;l=c/;y=1;x=true"),
        ("query", "form", False, "lot", f"/a?l=a%2Cb,c&o=y,1,x,true&t={T}"),
        ("query", "form", True, "lot", f"/a?l=a%2Cb&l=c&y=1&x=true&t={T}"),
        ("query", "spaceDelimited", False, "lo", "/a?l=a%2Cb%20c&o=y%201%20x%20true"),
        ("query", "pipeDelimited", False, "lo", "/a?l=a%2Cb%7Cc&o=y%7C1%7Cx%7Ctrue"),
        ("query", "deepObject", True, "o", "/a?o%5By%5D=1&o%5Bx%5D=true"),
        ("header", "simple", False, "lo", "a,b,c y,1,x,true"),
        ("header", "simple", True, "lo", "a,b,c y=1,x=true"),
        ("cookie", "form", False, "lot", f"l=a%2Cb,c; o=y,1,x,true; t={T}"),
        ("cookie", "form", True, "lot", f"l=a%2Cb; l=c; y=1; x=true; t={T}"),
    ],
)
def test_each_style(send, api, place, style, explode, keys, expected):
    parameters = [parameter(k, place, VALUES[k][0], style=style, explode=explode) for k in keys]
    content = getting(*parameters, path="/{t}/{l}/{o}" if place == "path" else "/a")
    results(send(content, **{key: VALUES[key][1] for key in keys}))
    (sent,) = api.received
    in_headers = {"header": "{l} {o}".format_map(sent.headers), "cookie": sent.headers["Cookie"]}
    assert in_headers.get(place, sent.path) == expected


def test_an_item_that_holds_its_separator_is_refused(send, api):
    content = getting(parameter("l", schema=listing(TEXT), style="pipeDelimited"))
    assert "read it as several" in send(content, l=["a|b"]).reason
    assert api.calls == []


def test_a_deep_object_may_be_a_list_or_nest(send, api):
    shapes = {"l": listing(TEXT), "o": record("a"), "t": TEXT}
    content = getting(*(parameter(k, schema=s, style="deepObject") for k, s in shapes.items()))
    results(send(content, l=["x"], o={"a": {"b": 1}}, t="x"))
    assert api.calls == ["GET /a?l%5B0%5D=x&o%5Ba%5D%5Bb%5D=1&t=x"]


def test_swaggers_collection_formats_hold_in_paths_and_headers(send, api):
    pipes = {"collectionFormat": "pipes", **listing(TEXT)}
    parameters = [{"name": place, "in": place, **pipes} for place in ("path", "header")]
    paths = {"/{path}": {"get": {"operationId": "go", "parameters": parameters}}}
    content = {"swagger": "2.0", "info": {"title": "Shop"}, "paths": paths}
    results(send(content, path=["a", "b"], header=["c", "d"]))
    assert (api.calls, api.received[0].headers["header"]) == (["GET /a%7Cb"], "c|d")


def test_an_object_in_multipart_is_one_part_of_json(send, api):
    body = {"content": {"multipart/form-data": {"schema": record(about=record("a"))}}}
    content = document({"/a": {"post": operation("go", requestBody=body)}})
    results(send(content, about={"a": "b"}))
    (sent,) = api.received
    head = f"Content-Type: {sent.headers['Content-Type']}\n\n".encode()
    (part,) = message_from_bytes(head + sent.body).get_payload()
    assert (part.get_content_type(), part.get_payload()) == ("application/json", '{"a": "b"}')
