"""Moving, renaming, lengthening and answering events, on Radicale."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import clients
import pytest
import vobject
from conftest import NOW, results
from hypothesis import given, settings
from hypothesis import strategies as st
from person import Person
from test_calendar import call_at, fixed_zone

import kgflow
from kgflow.connectors import agenda, changes, events, invitations
from kgflow.execution.context import Context

ME = "ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:me@example.org"
ALARM = "BEGIN:VALARM\nACTION:DISPLAY\nDESCRIPTION:Go\nTRIGGER:-PT10M\nEND:VALARM"
SERIES = f"{call_at('America/New_York')}\nRRULE:FREQ=WEEKLY;COUNT=3\n{ME}\n{ALARM}"
OFFSITE = "SUMMARY:Offsite\nDTSTART;VALUE=DATE:20270310\nDTEND;VALUE=DATE:20270312"


@pytest.fixture
def do(bundled, sandbox):
    """Runs a goal on the event that `find_events` finds."""

    def run(goal, title, person=None, **values):
        values["title"] = title
        plan = kgflow.flows(bundled, goal=goal, given=values)
        flow = next(f for f in plan.flows if f.steps[0].action.name == "find_events")
        runner = kgflow.Runner(bundled, person or Person(), accounts=sandbox)
        return runner.run(flow, now=NOW, values=values)

    return run


def stored(accounts, name):
    return vobject.readOne(clients.dav(accounts, "GET", f"Calendar/{name}.ics")).vevent_list


def span(event):
    return f"{event.dtstart.value:%a %H:%M}-{event.dtend.value:%H:%M}"


def listed(accounts, title):
    found = agenda.find_events.call(Context(accounts, NOW), title)
    return [(each["start"][5:16], each["end"][11:16]) for each in found]


def answers(event):
    return {each.value: each.params.get("PARTSTAT", [""])[0] for each in event.attendee_list}


@pytest.mark.parametrize(
    ("goal", "values", "expected"),
    [
        ("move_event", {"new_date": "Thursday", "new_time": "3pm"}, "Thu 15:00-16:00"),
        ("move_event", {"new_time": "8am"}, "Wed 08:00-09:00"),
        ("move_event", {"new_date": "Friday"}, "Fri 16:00-17:00"),
        ("move_event", {"later_by": "90 minutes"}, "Wed 17:30-18:30"),
        ("move_event", {"earlier_by": "1 day"}, "Tue 16:00-17:00"),
        ("resize_event", {"length": "45 minutes"}, "Wed 16:00-16:45"),
        ("resize_event", {"extension": "half an hour"}, "Wed 16:00-17:30"),
        ("resize_event", {"reduction": "15 minutes"}, "Wed 16:00-16:45"),
        ("resize_event", {"new_end": "6pm"}, "Wed 16:00-18:00"),
        ("resize_event", {"new_end": "1am"}, "Wed 16:00-01:00"),
    ],
)
def test_new_times(do, sandbox, goal, values, expected):
    results(do(goal, "dentist", **values))
    assert span(clients.events(sandbox)["Dentist"]) == expected


@pytest.mark.parametrize(
    ("goal", "values", "answer", "expected"),
    [
        ("move_event", {}, "Friday at 10", "Fri 10:00-11:00"),
        ("move_event", {}, "2pm", "Wed 14:00-15:00"),
        ("move_event", {}, "Friday", "Fri 16:00-17:00"),
        ("move_event", {}, "by an hour", "Wed 17:00-18:00"),
        ("move_event", {}, None, "Wed 16:00-17:00"),
        ("move_event", {"new_time": "3pm", "later_by": "1 hour"}, None, "Wed 16:00-17:00"),
        ("resize_event", {}, "2 hours", "Wed 16:00-18:00"),
        ("resize_event", {"reduction": "2 hours"}, None, "Wed 16:00-17:00"),
        ("resize_event", {"new_end": "3pm"}, None, "Wed 16:00-17:00"),
    ],
)
def test_what_is_unsaid_or_impossible_is_asked(do, sandbox, goal, values, answer, expected):
    run = do(goal, "dentist", person := Person(answer), **values)
    assert (len(person.questions), run.status) == (1, "done" if answer else "stopped")
    assert span(clients.events(sandbox)["Dentist"]) == expected


def test_the_preview_shows_old_and_new(cli):
    values = ("--set", "title=dentist", "--set", "new_time=3pm", "--now", NOW.isoformat())
    shown = cli("run", "--sandbox", "--dry-run", "--goal", "move_event", *values).output
    assert "Wed 3 Mar 2027 16:00–17:00 → Wed 3 Mar 2027 15:00–16:00" in shown


def test_a_move_keeps_everything_else(do, sandbox):
    lines = "SUMMARY:Call\nDTSTART;TZID=Asia/Tokyo:20270310T180000\nDURATION:PT25M\nSEQUENCE:4"
    clients.put_events(sandbox, "call", f"{lines}\nX-OWN;A=b:c\nLOCATION:A\\, B\n{ME}\n{ALARM}")
    (old,) = stored(sandbox, "call")
    results(do("move_event", "call", new_time="10am"))
    (new,) = stored(sandbox, "call")
    assert (span(new), new.sequence.value) == ("Wed 19:00-19:25", "5")
    assert new.dtstart.value.utcoffset() == timedelta(hours=9)
    for name in ("uid", "summary", "x-own", "location", "attendee", "valarm"):
        assert new.contents[name][0].serialize() == old.contents[name][0].serialize()


def test_a_zone_that_only_the_file_defines_is_kept(do, sandbox):
    series = f"{call_at('Office')}\nRRULE:FREQ=DAILY;COUNT=2"
    clients.put_events(sandbox, "call", series, first=[fixed_zone("Office", "+0530")])
    results(do("move_event", "call", date="March 11", new_time="11am"))
    assert listed(sandbox, "call") == [("03-10T09:30", "10:30"), ("03-11T11:00", "12:00")]
    assert "DTSTART;TZID=Office:20270311T163000\r" in clients.dav(
        sandbox, "GET", "Calendar/call.ics"
    )


def test_a_floating_time_stays_floating(do, sandbox):
    clients.put_events(sandbox, "call", "SUMMARY:Call\nDTSTART:20270710T150000")
    results(do("move_event", "call", new_time="4pm"))
    assert stored(sandbox, "call")[0].dtstart.value.isoformat() == "2027-07-10T16:00:00"


def test_the_clock_time_stays_where_the_clocks_change(do, sandbox):
    results(do("move_event", "dentist", new_date="2027-04-07"))
    assert clients.events(sandbox)["Dentist"].dtstart.value == datetime(2027, 4, 7, 15, tzinfo=UTC)
    results(do("move_event", "dentist", new_time="1:30am"))
    run = do("move_event", "dentist", new_date="2027-03-28")
    assert "The clocks skip" in run.reason


@pytest.mark.parametrize(
    ("goal", "values", "days"),
    [
        ("move_event", {"new_date": "March 15"}, (15, 17)),
        ("move_event", {"later_by": "1 week"}, (17, 19)),
        ("move_event", {"new_time": "3pm"}, (10, 12)),
        ("resize_event", {"extension": "1 day"}, (10, 13)),
        ("resize_event", {"extension": "1 hour"}, (10, 12)),
    ],
)
def test_whole_days_stay_whole(do, sandbox, goal, values, days):
    clients.put_events(sandbox, "offsite", OFFSITE)
    assert do(goal, "offsite", **values).status == ("stopped" if days == (10, 12) else "done")
    (event,) = stored(sandbox, "offsite")
    assert [event.dtstart.value, event.dtend.value] == [date(2027, 3, day) for day in days]


def test_one_occurrence_changes_alone(do, sandbox):
    clients.put_events(sandbox, "call", SERIES)
    results(do("move_event", "call", date="March 17", new_date="March 19"))
    results(do("resize_event", "call", date="March 19", length="20 minutes"))
    results(do("rename_event", "call", date="March 19", new_title="Call; brief,\nplease"))
    results(do("decline_event", "call", date="March 24"))
    times = [("03-10T20:00", "21:00"), ("03-19T19:00", "19:20"), ("03-24T19:00", "20:00")]
    assert listed(sandbox, "call") == times
    series, moved, declined = stored(sandbox, "call")
    assert (series.summary.value, moved.summary.value) == ("Call", "Call; brief, please")
    assert [[*answers(each).values()] for each in (series, moved, declined)] == [
        ["NEEDS-ACTION"],
        ["NEEDS-ACTION"],
        ["DECLINED"],
    ]
    assert "rrule" not in moved.contents
    assert len(moved.valarm_list) == 1


def test_one_day_of_a_whole_day_series(do, sandbox):
    clients.put_events(sandbox, "offsite", f"{OFFSITE}\nRRULE:FREQ=WEEKLY;COUNT=2")
    results(do("move_event", "offsite", date="March 17", new_date="March 22"))
    assert [start for start, _ in listed(sandbox, "offsite")] == ["03-10", "03-22"]


def test_occurrences_that_were_shown_together_each_change(sandbox):
    clients.put_events(sandbox, "call", SERIES)
    context = Context(sandbox, NOW)
    first, second, third = agenda.find_events.call(context, "call")
    invitations.decline_event.call(context, first, "")
    events.delete_event.call(context, second)
    events.delete_event.call(context, third)
    assert [e["label"][-8:] for e in agenda.find_events.call(context, "call")] == ["declined"]


def test_an_event_that_changed_after_the_preview_stays(do, sandbox):
    class Slow(Person):
        def consent(self, call):
            clients.put_events(sandbox, "call", call_at("UTC", "0312"))
            return True

    clients.put_events(sandbox, "call", call_at("UTC"))
    assert do("move_event", "call", Slow(), new_time="9am").status == "stopped"
    assert listed(sandbox, "call") == [("03-12T15:00", "16:00")]


def test_a_standup_is_a_stand_up(do, sandbox):
    results(do("resize_event", "standup", date="Thursday", length="45 minutes"))
    assert listed(sandbox, "stand-up")[:2] == [("03-04T09:00", "09:45"), ("03-11T09:00", "10:00")]


@pytest.mark.parametrize(("goal", "status"), [("accept", "ACCEPTED"), ("decline", "DECLINED")])
def test_only_the_users_own_answer_changes(do, sandbox, goal, status):
    old = answers(clients.events(sandbox)["Design review"])
    results(do(f"{goal}_event", "design review"))
    new = clients.events(sandbox)["Design review"]
    assert answers(new) == old | {"mailto:me@example.org": status}
    assert "sequence" not in new.contents


def test_an_event_with_no_invitation_cannot_be_declined(do, sandbox):
    run = do("decline_event", "dentist", person := Person())
    assert ("not an attendee" in run.reason, person.previews) == (True, [])
    assert "Dentist" in clients.events(sandbox)


def test_attendees_are_added_once_and_the_rest_stay(do, sandbox):
    old = answers(clients.events(sandbox)["Design review"])
    person = Person("olga@example.org", picks=["Park"])
    results(do("add_attendee", "design review", person, guest=["Ben", "John", "Olga"]))
    new = clients.events(sandbox)["Design review"]
    added = ["mailto:john.park@example.org", "mailto:olga@example.org"]
    assert [each.value for each in new.attendee_list] == [*old, *added]


@settings(max_examples=60)
@given(
    st.sampled_from(["Europe/Lisbon", "America/New_York", "Australia/Lord_Howe"]).map(ZoneInfo),
    st.dates(date(2027, 1, 1), date(2027, 12, 31)),
    st.integers(1, 3000).map(lambda minutes: timedelta(minutes=minutes)),
)
def test_a_move_to_a_day_keeps_the_time_and_the_length(zone, day, length):
    start = datetime(2027, 3, 3, 16, tzinfo=zone)
    event = {"start": start.isoformat(), "end": (start + length).isoformat()}
    context = Context(kgflow.Accounts(), NOW.astimezone(zone))
    when = changes.move_event.prepare(context, event, day.isoformat())["when"]
    assert when["start"].startswith(f"{day}T16:00")
    assert datetime.fromisoformat(when["end"]) - datetime.fromisoformat(when["start"]) == length
