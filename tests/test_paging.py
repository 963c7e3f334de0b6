"""A list is whole only on evidence, whatever its catalog says of pages."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from conftest import action, http, results
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from person import Person
from web_api import Answer

COUNTED = 'kgf:pageParameter "page"'


def page(*ids, **more):
    return {"items": [{"id": id, "name": "Aurora"} for id in ids], **more}


@pytest.fixture
def read(call):
    """The ids that a list gives, and whether it is whole."""

    def run(binding="", *parameters, **values):
        ports = [
            f'[ kgf:key "{p}" ; kgf:type xsd:integer ; kgf:optional true ]' for p in parameters
        ]
        ids = '[ kgf:key "ids" ; kgf:type :Id ; kgf:many true ; kgf:select "$.items[*].id" ]'
        said = ["kgf:readOnly true", f"kgf:output {ids}", *(f"kgf:input {each}" for each in ports)]
        go = action("go", extra=" ; ".join([*said, http("GET", "/items", binding)]))
        done = call(go, values=values)
        return results(done), done.calls[0].complete

    return run


@pytest.mark.parametrize(
    "link",
    [
        "</items?p=2>; rel=next",
        '</items?p=2>; REL="Next"',
        '</items?p=2>; rel="last next"',
        '</a?x=1,2>; rel="first", </items?p=2>; title="a; b, <c>"; rel="next"',
        '<?p=2>;rel="next",</items?p=9>;rel="last"',
    ],
)
def test_every_form_of_link_is_followed(read, api, link):
    api.on("GET /items", Answer(page(1), headers={"Link": link}), page(2))
    assert (read(), api.calls[1]) == (([1, 2], True), "GET /items?p=2")


@pytest.mark.parametrize(
    ("first", "parameter", "asked"),
    [
        (page(1, _links={"next": {"href": "/items?p=2"}}), "q", "p=2"),
        (page(1, links=[{"rel": "next", "href": "/items?p=2"}]), "q", "p=2"),
        (page(1, paging={"next": {"after": "x"}}), "after", "after=x"),
        (page(1, response_metadata={"next_cursor": "x"}), "cursor", "cursor=x"),
        (page(1, pageInfo={"hasNextPage": True, "endCursor": "x"}), "after", "after=x"),
        (page(1, NextToken="x"), "NextToken", "NextToken=x"),
        (page(1, meta={"nextPageToken": "x"}), "pageToken", "pageToken=x"),
        (page(1, offset="itr"), "offset", "offset=itr"),
        (Answer(page(1), headers={"X-Next-Cursor": "x"}), "cursor", "cursor=x"),
    ],
)
def test_a_next_page_that_only_the_reply_names_is_followed(read, api, first, parameter, asked):
    api.on("GET /items", first, page(2))
    assert (read("", parameter), api.calls[1:]) == (([1, 2], True), [f"GET /items?{asked}"])


@pytest.mark.parametrize(
    "reply",
    [
        page(1, total=2),
        page(1, count=2),
        page(1, meta={"pagination": {"total_pages": 2}}),
        page(1, meta={"hasMore": "true"}),
        page(1, last=False),
        page(1, incomplete_results=True),
        page(1, has_more=False, total_count=2),
        page(1, next_cursor="x"),
        page(1, next="/player/next"),
        page(1, per_page=1),
        Answer(page(1), headers={"X-Total-Count": 2}),
        Answer(page(1), headers={"Content-Range": "items 0-0/2"}),
        Answer(page(1), 206),
    ],
)
def test_a_sign_of_more_that_cannot_be_followed_leaves_it_incomplete(read, api, reply):
    api.on("GET /items", reply)
    assert (read(), len(api.calls)) == (([1], False), 1)


@pytest.mark.parametrize(
    "reply",
    [
        page(1, total=1, per_page=1),
        page(1, next=None, limit=1),
        page(1, has_more=False, end_cursor="x"),
        page(1, nextSyncToken="x", next_run_at="2027-01-01", next_cursor=0),
        page(1, owner={"id": 5, "total": 90}),
        page(1, id=7, total=59),
        Answer(page(1), headers={"X-RateLimit-Limit": 1, "X-Request-Count": 50}),
    ],
)
def test_what_only_looks_like_a_sign_leaves_it_whole(read, api, reply):
    api.on("GET /items", reply)
    assert read() == ([1], True)


def test_a_full_page_may_not_be_the_last(read, api):
    api.on("GET /items", page(1, 2))
    assert [read("", "limit", limit=size)[1] for size in ("2", "3")] == [False, True]
    assert not read("kgf:pageSize 2")[1]


@pytest.mark.parametrize("binding", [COUNTED, 'kgf:nextPage "$.next"'])
@pytest.mark.parametrize(
    "broken",
    [
        Answer(status=500),
        Answer(status=403),
        Answer(status=400),
        Answer(b'{"items": [', headers={"Content-Type": "application/json"}),
        Answer(b"<html>Back soon</html>"),
        Answer({}, 202),
        {"message": "Slow down"},
    ],
)
def test_a_broken_page_leaves_it_incomplete(read, api, binding, broken):
    api.on("GET /items", page(1) if binding == COUNTED else page(1, next="?p=2"), broken)
    assert read(binding) == ([1], False)


def test_a_page_that_was_promised_may_not_be_missing_or_lead_back(read, api):
    for second in (Answer(status=404), page(1, next="/items?p=2")):
        api.on("GET /items", page(1, next="/items?p=2"), second)
        assert read() == ([1], False)


def test_a_record_on_two_pages_is_one(read, api):
    api.on("GET /items", page(1, 2, next="?p=2"), page(2, 3))
    assert read() == ([1, 2, 3], True)


def test_nothing_is_picked_unasked_from_part_of_a_list(call, api):
    found = (
        'kgf:output [ kgf:key "id" ; kgf:type :Id ; kgf:many true ; kgf:select "$.items[*].id" ]'
    )
    find = action("find", extra=f"kgf:readOnly true ; {found} ; {http('GET', '/items')}")
    delete = action("go", "id:Id", extra=http("DELETE", "/items/{id}"))
    api.on("GET /items", page(1, total=2))
    run = call(":Id kgf:opaque true .", find, delete, person=Person())
    assert (run.status, api.calls) == ("stopped", ["GET /items"])


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    count=st.integers(0, 7),
    size=st.integers(1, 3),
    first=st.sampled_from([0, 1]),
    stated=st.sampled_from(["", "; kgf:firstPage 0"]),
    past_the_end=st.sampled_from(["empty", "last", 404, 400]),
    has_total=st.booleans(),
)
def test_numbered_pages_are_all_read(
    read, api, count, size, first, stated, past_the_end, has_total
):
    pages = [range(start, min(start + size, count)) for start in range(0, count or 1, size)]

    def answer(request):
        number = max(
            int(dict(parse_qsl(urlsplit(request.path).query)).get("page", first)) - first, 0
        )
        if number >= len(pages) and past_the_end in (400, 404):
            return Answer(status=past_the_end)
        ids = pages[number] if number < len(pages) else pages[-1] if past_the_end == "last" else []
        return page(*ids, **({"total": count} if has_total else {}))

    api.on("GET /items", answer)
    ids, whole = read(COUNTED + stated)
    assert ids == list(range(count))
    assert whole or (past_the_end == 400 and not has_total)
