"""CalDAV and CardDAV as servers other than Radicale may speak them."""

import pytest
from conftest import NOW, results
from person import Person
from web_api import Answer, web_api

import kgflow

SPACES = 'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"'
SPACES += ' xmlns:a="urn:ietf:params:xml:ns:carddav"'
COLLECTION = "<resourcetype><collection/><c:calendar/><a:addressbook/></resourcetype>"


def multistatus(*responses):
    return Answer(f"<multistatus {SPACES}>{''.join(responses)}</multistatus>".encode(), 207)


def response(href, properties, status="200 OK"):
    propstat = f"<propstat><prop>{properties}</prop><status>HTTP/1.1 {status}</status></propstat>"
    return f"<response><href>{href}</href>{propstat}</response>"


def bare(href, status):
    return f"<response><href>{href}</href><status>HTTP/1.1 {status}</status></response>"


def calendar(title):
    event = f"BEGIN:VEVENT\nUID:1\nSUMMARY:{title}\nDTSTART:20270305T090000Z\nEND:VEVENT"
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{event}\nEND:VCALENDAR\n"


def event(title, etag='"1"', href="/me@home/1.ics"):
    data = f"<c:calendar-data>{calendar(title)}</c:calendar-data>"
    return response(href, f"<getetag>{etag}</getetag>{data}")


@pytest.fixture
def run(bundled, api):
    """Runs a goal on an account whose URL is, by default, that of one collection."""
    api.on("PROPFIND /me@home/", multistatus(response("/me@home/", COLLECTION)))

    def run(goal="find_events", path="/me@home/", **values):
        accounts = kgflow.Accounts(
            kgflow.Account(name, api.url + path, "me", "secret") for name in ("caldav", "carddav")
        )
        flow = kgflow.flows(bundled, goal=goal, given=values).flows[0]
        return kgflow.Runner(bundled, Person(), accounts=accounts).run(flow, values=values, now=NOW)

    return run


def titles(run):
    return [each["title"] for each in results(run)]


@pytest.mark.parametrize(
    ("root", "redirect"), [(Answer(status=405), 301), (Answer(b"<html/>"), 303)]
)
def test_a_bare_host_leads_through_well_known_to_every_home(run, api, root, redirect):
    api.on("PROPFIND /", root)
    api.on("PROPFIND /.well-known/caldav", Answer(status=redirect, headers={"Location": "/dav/"}))
    principal = "<current-user-principal><href>me/</href></current-user-principal>"
    api.on("PROPFIND /dav/", multistatus(response("/dav/", principal)))
    homes = "<c:calendar-home-set><href>/own/</href><href>/team/</href></c:calendar-home-set>"
    api.on("PROPFIND /dav/me/", multistatus(response("/dav/me/", homes)))
    for home in ("own", "team"):
        api.on(f"PROPFIND /{home}/", multistatus(response(f"/{home}/work/", COLLECTION)))
        api.on(f"REPORT /{home}/work/", multistatus(event(home, href=f"/{home}/work/1.ics")))
    assert titles(run(path="")) == ["own", "team"]


def test_a_refused_login_says_why(run, api):
    api.on("PROPFIND /", Answer(status=401))
    api.on("PROPFIND /.well-known/caldav", Answer(status=404))
    assert "KGFLOW_CALDAV_PASSWORD" in run(path="").reason
    api.on("PROPFIND /dav", Answer(status=401, headers={"WWW-Authenticate": 'Digest realm="a"'}))
    assert "only Digest" in run(path="/dav").reason
    with web_api() as other:
        other.on("PROPFIND /", Answer(status=401))
        api.on("PROPFIND /dav", Answer(status=301, headers={"Location": other.url}))
        assert "credentials do not follow" in run(path="/dav").reason


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (multistatus(event("Yoga"), bare("/me@home/", "507")), "only part"),
        (Answer(multistatus(event("Yoga"), event("Gym")).body[:-99], 207), "cut off"),
        (Answer(b"<html>Please log in</html>"), "not WebDAV"),
        (Answer(b"", 207), "not WebDAV"),
        (Answer(b"<a>" * 10**5 + b"</a>" * 10**5, 207), "not WebDAV"),
        (multistatus(event("Yoga", href="http://[")), "no URL"),
    ],
    ids=["507", "cut off", "a page", "empty", "deep XML", "bad href"],
)
def test_what_is_not_the_whole_list_is_an_error(run, api, reply, message):
    api.on("REPORT /me@home/", reply)
    assert message in run().reason


def test_an_item_that_is_listed_without_its_data_is_fetched(run, api):
    withheld = [response(f"/me@home/{n}", "<c:calendar-data/>", "404 No") for n in ("", "2.ics")]
    gone = bare("/me@home/3.ics", "404 Not Found")
    api.on("REPORT /me@home/", multistatus(event("Yo\vga"), *withheld, gone))
    api.on("GET /me@home/2.ics", Answer(calendar("Gym").encode()))
    assert titles(run()) == ["Yoga", "Gym"]


@pytest.mark.parametrize(("etag", "later"), [('W/"1"', 'W/"2"'), ("", "")])
def test_without_a_strong_etag_only_an_unchanged_event_is_deleted(run, api, etag, later):
    api.on("REPORT /me@home/", multistatus(event("Yoga", etag)), multistatus(event("Exam", later)))
    (yoga,) = results(run())
    assert "has changed" in run("delete_event", event=yoga).reason
    api.on("REPORT /me@home/", multistatus(event("Yoga", etag)))
    results(run("delete_event", event=yoga))
    assert [r.headers["If-Match"] for r in api.received if r.method == "DELETE"] == [None]


def test_a_path_may_be_spelt_in_two_ways(run, api):
    api.on("REPORT /me@home/", multistatus(event("Yoga", href="/me%40home/1.ics")))
    results(run("delete_event", event=results(run())[0]))
    assert api.calls[-1] == "DELETE /me%40home/1.ics"
    assert api.received[-1].headers["If-Match"] == '"1"'


def test_a_card_of_version_4(run, api):
    lines = ["BEGIN:VCARD", "VERSION:4.0", "FN:Rui Costa", "FN;LANGUAGE=ja:ルイ"]
    lines += ["item1.EMAIL;PREF=1:rui@example.org", "TEL;VALUE=uri:tel:+1-555-0100"]
    lines += ['ADR;TYPE=home;LABEL="1 Elm Street^nPorto":;;;;;;', "END:VCARD"]
    card = "<a:address-data>{}</a:address-data>".format("\n".join(lines))
    api.on("REPORT /me@home/", multistatus(response("/me@home/1.vcf", card)))
    (rui,) = results(run("find_contact", name="ルイ"))
    assert rui["label"] == "Rui Costa · rui@example.org · +1-555-0100 · 1 Elm Street, Porto"
