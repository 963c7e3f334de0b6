"""Events as real clients write them, on Radicale."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import clients
import pytest
from conftest import NOW
from person import Person
from test_dav import COLLECTION, multistatus, response
from web_api import Answer

import kgflow
from kgflow.connectors import agenda, events
from kgflow.execution.context import Context
from kgflow.execution.functions import Truncated

EARLY = "SUMMARY:Early\nDTSTART:20270301T093000Z\nDTEND:20270301T103000Z"
"""Before the sandbox's design review, which is at 11:00."""
ME = "mailto:me@example.org"
next_event, find_events = agenda.next_event.call, agenda.find_events.call
next_free_slot, event_attendees = agenda.next_free_slot.call, agenda.event_attendees.call
delete_event = events.delete_event.call


@pytest.fixture
def context(sandbox):
    return Context(sandbox, NOW)


def titles(records):
    return [each["title"] for each in records]


def fixed_zone(name, offset):
    rule = f"DTSTART:16010101T000000\nTZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}"
    return f"BEGIN:VTIMEZONE\nTZID:{name}\nBEGIN:STANDARD\n{rule}\nEND:STANDARD\nEND:VTIMEZONE"


def call_at(zone, day="0310", title="Call"):
    times = f"DTSTART;TZID={zone}:2027{day}T150000\nDTEND;TZID={zone}:2027{day}T160000"
    return f"SUMMARY:{title}\n{times}"


@pytest.mark.parametrize(
    ("lines", "is_next", "is_busy"),
    [
        (
            f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:a@x.org\nATTENDEE;PARTSTAT=DECLINED:{ME}",
            False,
            False,
        ),
        ("ATTENDEE;partstat=declined:MAILTO:Me@Example.org", False, False),
        ("ATTENDEE;PARTSTAT=DECLINED;EMAIL=me@example.org:urn:uuid:1", False, False),
        ("ATTENDEE;PARTSTAT=DECLINED:/me%40example.org/", False, False),
        (f"ATTENDEE;PARTSTAT=DELEGATED:{ME}", False, False),
        (
            f"ATTENDEE;PARTSTAT=DECLINED:mailto:a@x.org\nATTENDEE;PARTSTAT=TENTATIVE:{ME}",
            True,
            True,
        ),
        ("ATTENDEE;PARTSTAT=DECLINED:mailto:some@example.org", True, True),
        ("STATUS:CANCELLED", False, False),
        ("STATUS:Cancelled", False, False),
        ("TRANSP:transparent", True, False),
    ],
)
def test_what_is_next_and_what_is_busy(context, lines, is_next, is_busy):
    clients.put_events(context.accounts, "early", f"{EARLY}\n{lines}")
    assert titles(next_event(context)) == ["Early" if is_next else "Design review"]
    assert next_free_slot(context)[11:16] == ("12:00" if is_busy else "09:30")


@pytest.mark.parametrize("line", ["STATUS:CANCELLED", f"ATTENDEE;PARTSTAT=DECLINED:{ME}"])
def test_one_occurrence_is_called_off(context, line):
    series = f"{EARLY}\nRRULE:FREQ=DAILY\nATTENDEE;PARTSTAT=ACCEPTED:{ME}"
    today = f"{EARLY}\nRECURRENCE-ID;TZID=Europe/Berlin:20270301T103000\n{line}"
    clients.put_events(context.accounts, "early", series, today)
    assert next_event(context, "early")[0]["start"].startswith("2027-03-02T09:30")
    assert next_free_slot(context).startswith("2027-03-01T09:30")


def test_a_declined_event_is_listed_as_such(context):
    clients.put_events(context.accounts, "early", f"{EARLY}\nATTENDEE;PARTSTAT=DECLINED:{ME}")
    assert find_events(context, "early")[0]["label"].endswith("declined")


@pytest.mark.parametrize(
    ("lines", "free"),
    [
        ("TRANSP:OPAQUE", "2027-03-02T09:00"),
        ("DURATION:P1D", "2027-03-02T09:00"),
        ("TRANSP:OPAQUE\nDTEND;VALUE=DATE:20270322", "2027-03-22T09:00"),
        ("TRANSP:TRANSPARENT", "2027-03-01T09:30"),
    ],
)
def test_an_all_day_event_is_busy_unless_it_is_transparent(context, lines, free):
    clients.put_events(
        context.accounts, "off", f"SUMMARY:Off\nDTSTART;VALUE=DATE:20270301\n{lines}"
    )
    assert next_free_slot(context).startswith(free)


def test_people_who_are_given_by_email(context):
    people = [
        "ORGANIZER;CN=Kim;EMAIL=kim@example.org:mailto:2_a7f@relay.example.org",
        "ATTENDEE;EMAIL=zoe@example.org:urn:uuid:1",
        'ATTENDEE;EMAIL="ben@example.org":/123/principal/',
        "ATTENDEE;EMAIL=me@example.org:urn:uuid:2",
        "ATTENDEE;CUTYPE=room;EMAIL=room4@example.org:urn:uuid:3",
    ]
    clients.put_events(context.accounts, "early", "\n".join([EARLY, *people]))
    (event,) = next_event(context, attendee=["Zoë O'Neil"])
    everyone = event_attendees(context, event)
    assert sorted(everyone) == [f"{name}@example.org" for name in ("ben", "kim", "zoe")]


@pytest.mark.parametrize(
    ("zone", "hour"),
    [
        ("America/New_York", "20:00"),
        ("Eastern Standard Time", "20:00"),
        ("W. Europe Standard Time", "14:00"),
        ("/mozilla.org/20050126_1/Asia/Tokyo", "06:00"),
    ],
)
@pytest.mark.filterwarnings("ignore:Timezone")
def test_names_of_zones(context, zone, hour):
    clients.put_events(context.accounts, "call", call_at(zone))
    assert next_event(context, "call")[0]["start"] == f"2027-03-10T{hour}:00+00:00"


def test_a_zone_that_the_file_defines_and_one_occurrence_in_it(context):
    name = "(UTC+05:30) Chennai"
    series = call_at(f'"{name}"') + "\nRRULE:FREQ=DAILY;COUNT=3"
    clients.put_events(context.accounts, "call", series, first=[fixed_zone(name, "+0530")])
    delete_event(context, find_events(context, "call")[1])
    starts = [each["start"] for each in find_events(context, "call")]
    assert starts == ["2027-03-10T09:30:00+00:00", "2027-03-12T09:30:00+00:00"]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "localtime"])
def test_an_unknown_zone_is_neither_guessed_nor_dropped(context, zone):
    clients.put_events(context.accounts, "call", call_at(zone, "0301"))
    found = next_event(context)
    assert titles(found) == ["Call", "Design review"]
    assert found[0]["start"] is None
    assert f'Mon 1 Mar 2027 15:00 in the unknown time zone "{zone}"' in found[0]["label"]
    assert next_free_slot(context).startswith("2027-03-02T09:00")
    assert isinstance(next_event(context, "call"), Truncated)  # it may be over


def test_an_unknown_zone_far_ahead_is_in_nobodys_way(context):
    series = call_at("Mars/Olympus") + "\nRRULE:FREQ=DAILY;UNTIL=20270312T060000Z"
    clients.put_events(context.accounts, "call", series)
    assert titles(next_event(context)) == ["Design review"]
    days = [each["label"][7:17] for each in find_events(context, "call")]
    assert days == ["Wed 10 Mar", "Thu 11 Mar", "Fri 12 Mar"]


def test_the_next_meeting_is_not_deleted_where_a_zone_leaves_it_open(say, sandbox):
    clients.put_events(sandbox, "call", call_at("Mars/Olympus", "0301"))
    run = say("cancel my next meeting", Person())
    assert run.status != "done"
    assert {"Call", "Design review"} <= set(clients.events(sandbox))


@pytest.fixture
def verbatim(api):
    """A context whose server gives files as they were written, where Radicale rewrites them."""

    def serve(*files):
        api.on("PROPFIND /me/", multistatus(response("/me/", COLLECTION)))
        data = "<c:calendar-data>BEGIN:VCALENDAR\n{}\nEND:VCALENDAR</c:calendar-data>".format
        found = (response(f"/me/{n}.ics", data(text)) for n, text in enumerate(files))
        api.on("REPORT /me/", multistatus(*found))
        return Context(kgflow.Accounts([kgflow.Account("caldav", f"{api.url}/me/", "me")]), NOW)

    return serve


def vevent(lines):
    return f"BEGIN:VEVENT\nUID:1\n{lines}\nEND:VEVENT"


def test_each_file_has_its_own_zones(verbatim):
    name = "Customized Time Zone"
    call = vevent(call_at(name))
    east, west = fixed_zone(name, "+0200"), fixed_zone(name, "-0300")
    context = verbatim(f"{east}\n{call}", f"{call}\n{west}", f"X-WR-TIMEZONE:Asia/Tokyo\n{call}")
    starts = [each["start"] for each in find_events(context)]
    assert starts == [None, "2027-03-10T13:00:00+00:00", "2027-03-10T18:00:00+00:00"]


def test_a_cancellation_with_no_start(verbatim):
    cancelled = vevent("RECURRENCE-ID:20270301T093000Z\nSTATUS:CANCELLED")
    context = verbatim(vevent(f"{EARLY}\nRRULE:FREQ=DAILY") + f"\n{cancelled}")
    assert next_event(context)[0]["start"].startswith("2027-03-02")


def test_the_server_says_which_attendee_is_the_user(verbatim, api):
    context = verbatim(vevent(f"{EARLY}\nATTENDEE;PARTSTAT=DECLINED:mailto:alias@example.org"))
    assert titles(next_event(context)) == ["Early"]
    own = "<href>mailto:alias@example.org</href>"
    properties = f"{COLLECTION}<c:calendar-user-address-set>{own}</c:calendar-user-address-set>"
    api.on("PROPFIND /me/", multistatus(response("/me/", properties)))
    assert next_event(replace(context, kept={})) == []


@pytest.mark.parametrize("defined", [False, True])
@pytest.mark.parametrize("zone", ["UTC", "Etc/UTC", "GMT", "GMT Standard Time", "Europe/London"])
def test_deleting_an_occurrence_leaves_no_time_without_its_zone(verbatim, api, zone, defined):
    series = vevent(call_at(zone) + "\nRRULE:FREQ=DAILY;COUNT=3")
    text = f"{fixed_zone(zone, '+0000')}\n{series}" if defined else series
    context = replace(verbatim(text), now=NOW.astimezone(ZoneInfo("Asia/Tokyo")))
    api.on("GET /me/0.ics", Answer(f"BEGIN:VCALENDAR\n{text}\nEND:VCALENDAR".encode()))
    api.on("PUT /me/0.ics", Answer(status=204))
    delete_event(context, find_events(context)[1])
    written = api.received[-1].body.decode().splitlines()
    for name, day in (("DTSTART", 10), ("EXDATE", 11)):
        moment = f"202703{day}T150000"
        forms = f"{name}:{moment}Z", f"{name};TZID={zone}:{moment}"
        assert set(forms) & set(written)


def test_a_start_in_an_unknown_zone_feeds_no_other_step(bundled, sandbox):
    clients.put_events(sandbox, "call", call_at("Mars/Olympus"))
    flows = kgflow.flows(bundled, goal="get_weather", k=200).flows
    flow = next(f for f in flows if [b.key for b in f.steps[-1].inputs if b.step] == ["time"])
    run = kgflow.Runner(bundled, Person(), accounts=sandbox).run(
        flow, values={"title": "Call"}, now=NOW
    )
    assert (run.status, len(run.calls)) == ("stopped", 1)
    assert "found no start" in run.reason
