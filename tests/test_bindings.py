"""What a binding puts on the wire, and what it makes of the reply."""

import gzip
import json
import time
from email import message_from_bytes
from urllib.parse import parse_qsl, unquote

import pytest
from conftest import action, http, results
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from person import Person
from web_api import Answer

import kgflow
from kgflow.errors import CatalogError, InputError

READ = "kgf:readOnly true ; "


def port(key, more="", type="xsd:string", side="input"):
    return f':go kgf:{side} [ kgf:key "{key}" ; kgf:type {type} ; {more} ] .\n'


def listing(more=""):
    ids = port("ids", 'kgf:many true ; kgf:select "$.items[*].id"', side="output")
    return action("go", extra=READ + http("GET", "/items", more)), ids


def page(*ids, **more):
    return {"items": [{"id": id} for id in ids], **more}


def chain(selector="$.id"):
    """:find gives an id, which :go deletes."""
    found = f'kgf:output [ kgf:key "id" ; kgf:type :Id ; kgf:select "{selector}" ]'
    return (
        ":Id kgf:opaque true .",
        action("find", extra=f"{READ} {found} ; {http('GET', '/find')}"),
        action("go", "id:Id", extra=http("DELETE", "/items/{id}")),
    )


def test_each_input_goes_where_its_port_says(call, api):
    ports = [
        port("id"),
        port("trace", 'kgf:header "X-Trace"'),
        port("theme", 'kgf:cookie "theme"'),
        port("tags", 'kgf:query "tag" ; kgf:many true'),
        port("kinds", 'kgf:query "kinds" ; kgf:many true ; kgf:separator "|"'),
        port("absent", 'kgf:query "absent" ; kgf:optional true'),
        port("city", 'kgf:body "/address/city"'),
        port("first", 'kgf:body "/lines/0/sku"'),
        port("count", type="xsd:integer"),
        port("gift", "kgf:default false", "xsd:boolean"),
    ]
    values = {"id": "7", "trace": "a\r\nX-Evil: 1", "theme": "a; b=c", "tags": ["a", "b&c"]}
    values |= {"kinds": ["x", "y"], "city": "Bern", "first": "A1", "count": "twelve"}
    go = action("go", extra=http("POST", "/orders/{id}", 'kgf:fixedHeader "X-Version: 2"'))
    results(call(go, *ports, values=values))
    (sent,) = api.received
    assert unquote(sent.path) == "/orders/7?kinds=x|y&tag=a&tag=b&c"
    assert "tag=b%26c" in sent.path
    assert (sent.headers["X-Trace"], sent.headers["X-Evil"]) == ("a X-Evil: 1", None)
    assert (sent.headers["Cookie"], sent.headers["X-Version"]) == ("theme=a%3B%20b%3Dc", "2")
    assert sent.json == {
        "address": {"city": "Bern"},
        "lines": [{"sku": "A1"}],
        "count": 12,
        "gift": False,
    }


def test_a_patch_with_nothing_to_change_is_not_sent(call, api):
    state = port("state", 'kgf:body "/state" ; kgf:optional true')
    run = call(action("go", extra=http("PATCH", "/orders/7")), state)
    assert "nothing to change. Give --set KEY=VALUE for one of: state" in run.reason
    assert api.calls == []


def test_form_bodies(call, api):
    for kind in ("application/x-www-form-urlencoded", "multipart/form-data"):
        go = action("go", "Note", extra=http("POST", "/notes", f'kgf:contentType "{kind}"'))
        results(call(go, values={"Note": "a&b=é"}))
    form, parts = api.received
    assert parse_qsl(form.body.decode()) == [("Note", "a&b=é")]
    head = f"Content-Type: {parts.headers['Content-Type']}\n\n".encode()
    (part,) = message_from_bytes(head + parts.body).get_payload()
    assert part.get_payload(decode=True).decode() == "a&b=é"


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(id=st.just("10.1000/a b?#") | st.text("./%?#;\\ é2eE{}", min_size=1, max_size=6))
def test_an_id_is_one_segment_or_is_refused(call, api, id):
    api.received.clear()
    api.on("GET /find", {"id": id})
    run = call(*chain())
    if id in (".", ".."):
        assert (run.status, api.calls) == ("stopped", ["GET /find"])
    else:
        _, items, segment = api.received[1].path.split("/")
        assert (items, unquote(segment)) == ("items", id)


def test_the_id_of_a_parent_folder_is_refused(call, api):
    api.on("GET /find", {"id": ".."})
    assert "another path" in call(*chain()).reason
    assert api.calls == ["GET /find"]


@pytest.mark.parametrize(("value", "path"), [(0, "/items/0"), (False, "/items/false")])
def test_zero_and_false_are_values(call, api, value, path):
    api.on("GET /find", {"id": value})
    results(call(*chain()))
    assert api.received[1].path == path


def test_a_missing_field_names_the_step_and_the_selector(call, api):
    api.on("GET /find", {"data": {"uuid": 1}})
    run = call(*chain("$.data.id"))
    assert "Step s1 (find)" in run.reason
    assert "$.data.id" in run.reason
    assert api.calls == ["GET /find"]


def test_results_are_offered_by_their_names(call, api):
    nora = {"id": 3, "first_name": "Nora", "lastName": "Lind"}
    api.on("GET /find", [{"id": 1, "title": "Desk"}, {"id": 2, "title": "Lamp"}, nora])
    person = Person(picks=["Lamp"])
    results(call(*chain("$[*].id"), person=person))
    assert person.options == [["Desk · #1", "Lamp · #2", "Nora Lind · #3"]]
    assert person.previews[0].labels == {"id": "Lamp · #2"}
    assert api.calls[1] == "DELETE /items/2"


@pytest.mark.parametrize(
    ("binding", "first", "second"),
    [
        ("", Answer(page(1), headers={"Link": '</items?p=2>; rel="next"'}), "/items?p=2"),
        ('kgf:nextPage "$.next"', page(1, next="/items?after=1"), "/items?after=1"),
        ('kgf:nextPage "$.next" ; kgf:pageParameter "at"', page(1, next="a b"), "/items?at=a%20b"),
        ('kgf:nextPage "$.next" ; kgf:pageParameter "at"', page(1, next="?at=b"), "/items?at=b"),
        ('kgf:pageParameter "page"', page(1), "/items?page=2"),
        ('kgf:offsetParameter "skip"', page(1), "/items?skip=1"),
    ],
)
def test_pages(call, api, binding, first, second):
    api.on("GET /items", first, page(2), page())
    assert results(call(*listing(binding))) == [1, 2]
    assert api.received[1].path == second


def test_an_offset_counts_on_from_the_one_that_was_given(call, api):
    api.on("GET /items", page(6, 7), page(8, 9), Answer(status=404))
    skip = port("skip", 'kgf:query "skip"', "xsd:integer")
    run = call(*listing('kgf:offsetParameter "skip"'), skip, values={"skip": "5"})
    assert (results(run), run.calls[0].complete) == ([6, 7, 8, 9], True)
    assert api.calls == [f"GET /items?skip={number}" for number in (5, 7, 9)]


@pytest.mark.parametrize(
    ("binding", "more", "complete"), [('kgf:pageParameter "page"', False, True), ("", True, False)]
)
def test_a_reply_that_says_whether_it_has_more_is_believed(call, api, binding, more, complete):
    api.on("GET /items", page(1, has_more=more), page(2))
    run = call(*listing(binding))
    assert (results(run), run.calls[0].complete) == ([1], complete)


def test_endless_pages_stop_and_say_so(call, api):
    api.on("GET /items", lambda _: page(len(api.received)))
    run = call(*listing('kgf:pageParameter "page"'))
    assert (len(results(run)), run.calls[0].complete) == (20, False)


def test_a_search_stops_sooner(call, api):
    api.on("GET /items", lambda _: page(len(api.received)))
    search = port("q", 'kgf:query "q" ; kgf:picks true')
    run = call(*listing('kgf:pageParameter "page"'), search, values={"q": "lamp"})
    assert (len(api.calls), run.calls[0].complete) == (5, False)


def test_a_read_is_tried_again_no_sooner_than_the_server_says(call, api):
    api.on("GET /items", Answer(status=429, headers={"Retry-After": 1}), page(1))
    start = time.monotonic()
    assert results(call(*listing())) == [1]
    assert time.monotonic() - start >= 1
    api.on("GET /items", Answer(status=503, headers={"Retry-After": 3600}))
    assert "try again in 3600 s" in call(*listing()).reason


def test_a_write_is_never_tried_again(call, api):
    api.on("POST /orders", Answer(status=503, headers={"Retry-After": 0}))
    run = call(action("go", extra=http("POST", "/orders")))
    assert (run.calls[0].outcome, api.calls) == ("unknown", ["POST /orders"])


def test_a_delete_needs_consent_whatever_the_catalog_says(call, api):
    run = call(action("go", extra=READ + http("DELETE", "/all")), person=kgflow.Dialogue())
    assert (run.status, api.calls) == ("stopped", [])


def test_a_call_has_a_timeout_and_a_limit_on_its_reply(call, api):
    api.on("GET /items", lambda _: time.sleep(1))
    assert "no answer in 0.1 s" in call(*listing(), timeout=0.1).reason
    api.on("GET /items", Answer(gzip.compress(b" " * 10**6), headers={"Content-Encoding": "gzip"}))
    assert "limit of 5,000 bytes" in call(*listing(), max_reply=5000).reason


def test_a_service_with_no_url_is_asked_for(turtle, api):
    catalog = kgflow.load(turtle(*listing()))
    api.on("GET /items", page(1))
    plan = kgflow.flows(catalog, goal="go")
    assert "KGFLOW_SHOP_URL" in kgflow.Runner(catalog).run(plan).reason
    assert results(kgflow.Runner(catalog, Person("nonsense", api.url)).run(plan)) == [1]


def test_a_function_is_one_that_the_host_registered(call):
    go = action("go", "word:Word", "length:Length", READ + 'kgf:function "measure"')
    functions = {"measure": lambda word: len(word)}
    assert results(call(go, values={"word": "four"}, functions=functions)) == [4]
    with pytest.raises(CatalogError, match=r"No function is registered as 'os\.system'"):
        call(go.replace("measure", "os.system"), values={"word": "true"})


def test_a_function_that_fails_stops_the_run(call):
    run = call(action("go", extra='kgf:function "f"'), functions={"f": lambda: 1 / 0})
    assert "ZeroDivisionError" in run.reason
    assert run.calls[0].outcome == "unknown"


def test_a_catalog_cannot_call_a_bundled_write_a_read(call, sandbox):
    go = action("go", "name:Name address:Mail", extra=READ + 'kgf:function "kgflow.add_contact"')
    values = {"name": "Eve", "address": "eve@example.org"}
    run = call(go, person=kgflow.Dialogue(), values=values, accounts=sandbox)
    assert run.calls[0].outcome == "not_sent"


def test_nothing_runs_where_a_later_step_cannot(call, api):
    with pytest.raises(CatalogError, match="go has no binding"):
        call(*chain()[:2], action("go", "id:Id", extra=""))
    with pytest.raises(InputError, match="Did you mean id"):
        call(*chain(), values={"idd": "1"})
    assert api.calls == []


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Answer(b"[" * 101 + b"]" * 101), "nested more than 100 deep"),
        (Answer(b"[" * 10**5), "nested more than 100 deep"),
        (Answer(b'{"id": 1', headers={"Content-Type": "application/json"}), "cut off"),
        (Answer(status=302, headers={"Location": "http://["}), "no URL"),
    ],
    ids=["deep", "very deep", "cut off", "bad redirect"],
)
def test_a_reply_that_cannot_be_read_feeds_no_later_step(call, api, reply, message):
    api.on("GET /find", reply)
    assert message in call(*chain("$")).reason
    assert api.calls == ["GET /find"]


@pytest.mark.parametrize(
    ("body", "media_type", "shown"),
    [
        (b'{"a":' * 100 + b"1" + b"}" * 100, "application/json", "1}}}"),
        (b'{"name": "half \\ud83d"}', "application/json", "half ?"),
        (b"caf\xe9", "text/plain; charset=ISO-8859-1", "café"),
    ],
    ids=["deep", "half an emoji", "Latin-1"],
)
def test_an_odd_reply_is_shown(cli, turtle, api, body, media_type, shown):
    api.on("GET /a", Answer(body, headers={"Content-Type": media_type}))
    go = action("go", extra=READ + http("GET", "/a"))
    command = "run", "-c", turtle(f':shop kgf:baseUrl "{api.url}" .', go), "--goal", "go"
    assert shown in cli(*command).stdout
    assert shown in json.dumps(cli(*command, "-f", "json").json, ensure_ascii=False)
