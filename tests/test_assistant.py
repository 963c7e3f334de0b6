"""The bundled goals, from an utterance to what real servers then hold."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import clients
import pytest
from conftest import NOW, calls, results
from person import Person

import kgflow

AWKWARD = 'a "quoted" {word}; with, \\ and\r\nBcc: eve@example.org\r\nEND:VEVENT'


def titles(run):
    return [event["title"] for event in results(run)]


def test_send_email(say, sandbox):
    person = Person("Running late")
    results(say("email Ana that I'm late for our next meeting", person))
    (mail,) = clients.sent(sandbox)
    assert (mail["From"], mail["To"]) == ("me@example.org", "ana@example.org")
    assert mail["Subject"] == "Running late"
    assert mail.get_content().strip() == "I'm late for our next meeting"
    assert [question.key for question in person.questions] == ["subject"]


def test_mail_to_the_attendees_of_a_meeting(say, sandbox):
    results(say("email the attendees of my next meeting", subject="Late", message="Sorry"))
    assert clients.sent(sandbox)[0]["To"] == "ana@example.org, ben@example.org"


def test_a_reply_joins_its_thread_and_a_forward_carries_the_original(say, sandbox):
    results(say("reply to Ben saying noon works"))
    results(say("forward the latest email to Zoe"))
    reply, forward = clients.sent(sandbox)
    assert (reply["To"], reply["Subject"]) == ("ben@example.org", "Re: Lunch tomorrow?")
    assert reply["In-Reply-To"] == "<sample-1@example.org>"
    assert forward["To"] == "zoe@example.org"
    assert next(forward.iter_attachments()).get_content()["Subject"] == "Budget draft"
    assert clients.unread(sandbox) == 3


def test_find_emails_marks_nothing_as_read(say, sandbox):
    assert [mail["subject"] for mail in results(say("any mail from Ana?"))] == ["Budget draft"]
    assert [mail["subject"] for mail in results(say("show yesterday's emails"))] == [
        "Lunch tomorrow?"
    ]
    assert len(results(say("check my email"))) == clients.unread(sandbox) == 3


def test_find_contact(say, sandbox):
    (zoe,) = results(say("what is zoe's phone number"))
    assert zoe["phones"] == [clients.cards(sandbox)["Zoë O'Neil"].tel.value]


def test_add_contact(say, sandbox):
    results(say("add Maria Costa to my contacts as maria@example.org"))
    card = clients.cards(sandbox)["Maria Costa"]
    assert (card.email.value, card.n.value.family) == ("maria@example.org", "Costa")


def test_create_event(say, sandbox):
    results(say("schedule tennis with Ana on Friday at 6pm"))
    event = clients.events(sandbox)["tennis"]
    assert event.dtstart.value == datetime(2027, 3, 5, 18, tzinfo=UTC)
    assert event.attendee.value == "mailto:ana@example.org"


def test_a_series_keeps_its_hour_when_the_clocks_change(say, sandbox):
    results(say("schedule tennis every Friday at 6pm"))
    series = clients.events(sandbox)["tennis"].getrruleset(addRDate=True)
    assert [start.astimezone(UTC).hour for start in series[:5]] == [18, 18, 18, 18, 17]


def test_find_events(say, sandbox):
    week = titles(say("what is on my calendar this week"))
    assert week == ["Design review", "Lunch with Ben", "Dentist", "Stand-up"]
    assert set(week) == clients.events(sandbox).keys() - {"Kick-off"}
    assert titles(say("what do I have tomorrow afternoon")) == ["Lunch with Ben"]


def test_days_are_those_of_the_users_zone(say, sandbox):
    clients.put_events(sandbox, "call", "SUMMARY:Call\nDTSTART;TZID=Asia/Tokyo:20270607T080000")
    clients.put_events(sandbox, "fair", "SUMMARY:Fair\nDTSTART;VALUE=DATE:20270607")
    sunday = datetime(2027, 6, 6, 9, tzinfo=ZoneInfo("America/Los_Angeles"))
    (call,) = results(say("what is on my calendar today", now=sunday))
    assert call["start"] == "2027-06-06T16:00:00-07:00"
    assert titles(say("what is on my calendar tomorrow", now=sunday)) == ["Fair"]


def test_the_next_meeting_follows_a_series_with_its_exceptions(say, sandbox):
    series = "SUMMARY:Sync\nLOCATION:Annex\nDTSTART:20270101T093000Z\nRRULE:FREQ=DAILY"
    moved = "SUMMARY:Sync\nLOCATION:Roof\nRECURRENCE-ID:20270302T093000Z\nDTSTART:20270301T100000Z"
    clients.put_events(sandbox, "sync", f"{series}\nEXDATE:20270301T093000Z", moved)
    results(say("get me a taxi to my next meeting"))
    assert clients.rides(sandbox)[0]["destination"] == "Roof"


def test_delete_event_asks_which_and_deletes_only_that(say, sandbox):
    before = clients.events(sandbox).keys()
    assert say("cancel my meeting").status == "stopped"
    assert clients.events(sandbox).keys() == before
    person = Person(picks=["Dentist"])
    results(say("cancel my meeting", person))
    assert "Dentist · Wed 3 Mar 2027 16:00–17:00 · 5 Elm Street, Lisbon" in person.options[0]
    assert clients.events(sandbox).keys() == before - {"Dentist"}


def test_deleting_one_occurrence_leaves_its_series(say, sandbox):
    results(say("cancel Thursday's stand-up"))
    series = clients.events(sandbox)["Stand-up"].getrruleset(addRDate=True)
    assert [start.day for start in series[:2]] == [11, 18]


def test_an_event_that_changed_since_it_was_shown_is_not_deleted(say, sandbox):
    class Slow(Person):
        def consent(self, call):
            clients.put_events(sandbox, "yoga", "SUMMARY:Yoga exam\nDTSTART:20270305T100000Z")
            return True

    clients.put_events(sandbox, "yoga", "SUMMARY:Yoga\nDTSTART:20270305T090000Z")
    assert "412" in say("cancel yoga on Friday", Slow()).reason
    assert "Yoga exam" in clients.events(sandbox)


def test_book_taxi(say, sandbox):
    (ride,) = results(say("get me a taxi to my next meeting"))
    assert [each["destination"] for each in clients.rides(sandbox)] == ["12 Harbour Road, Lisbon"]
    assert "no ride is booked" in ride["label"]


def test_get_weather(say, sandbox, api):
    paris = {"name": "Paris", "country": "France", "latitude": 48.85, "longitude": 2.35}
    api.on("GET /v1/search", {"results": [paris]})
    day = {"time": ["2027-03-02"], "weather_code": [63], "precipitation_sum": [4.5]}
    day |= {"temperature_2m_min": [-0.2], "temperature_2m_max": [7.6]}
    api.on("GET /v1/forecast", {"daily": day})
    accounts = kgflow.Accounts(kgflow.Account(name, api.url) for name in ("forecast", "geocoding"))
    (forecast,) = results(say("will it rain in Paris tomorrow", accounts=accounts))
    assert forecast["label"].startswith("Paris, France · 2027-03-02 · rain · 0 to 8 °C · 4.5 mm")
    assert "name=Paris" in api.calls[0]
    assert "latitude=48.85&longitude=2.35&timezone=auto" in api.calls[1]
    assert "start_date=2027-03-02&end_date=2027-03-02" in api.calls[1]


def test_a_town_is_asked_for_unless_it_dwarfs_its_namesakes(say):
    assert "France" in results(say("weather in Paris"))[0]["place"]
    person = Person(picks=["Missouri"])
    assert "Missouri" in results(say("weather in Springfield", person))[0]["place"]
    assert results(say("what's the weather"))[0]["place"] == "Lisbon, Portugal"


def test_without_consent_nothing_is_written_and_the_preview_has_the_address(say, sandbox):
    person = Person(consents=False)
    run = say("email John Smith saying hi", person, subject="Hello")
    assert (run.status, run.calls[-1].outcome) == ("stopped", "not_sent")
    assert person.previews[0].inputs["to"] == ["john.smith@example.org"]
    assert clients.sent(sandbox) == []


def test_a_dry_run_reads_and_leaves_no_mail_and_no_trace(say, sandbox):
    run = say("email Ana saying hi", dry_run=True, subject="Hello")
    assert (run.status, run.calls[-1].inputs["to"]) == ("dry_run", ["ana@example.org"])
    assert clients.sent(sandbox) == kgflow.History().ids() == []


def test_of_two_johns_only_the_user_chooses(say, sandbox):
    assert "John Park" in say("email John saying hi", subject="Hello").reason
    assert clients.sent(sandbox) == []
    person = Person(picks=["Smith"])
    results(say("email John saying hi", person, subject="Hello"))
    assert person.options == [
        ["John Park <john.park@example.org>", "John Smith <john.smith@example.org>"]
    ]
    assert [mail["To"] for mail in clients.sent(sandbox)] == ["john.smith@example.org"]


def test_the_only_john_with_an_address_is_not_taken_for_granted(say, sandbox):
    card = "BEGIN:VCARD\nVERSION:3.0\nUID:john.park\nFN:John Park\nN:Park;John;;;\nEND:VCARD\n"
    clients.dav(sandbox, "PUT", "Contacts/john.park.vcf", card)
    assert say("email John saying hi", subject="Hello").status == "stopped"
    assert clients.sent(sandbox) == []


def test_for_a_stranger_it_asks_until_it_has_an_address(say, sandbox):
    assert 'found nothing for "Olga"' in say("email Olga saying hi", subject="Hello").reason
    person = Person("olga", "olga@example.org")
    results(say("email Olga saying hi", person, subject="Hello"))
    assert person.questions[1].problem == "That is not an email address."
    assert [mail["To"] for mail in clients.sent(sandbox)] == ["olga@example.org"]


def test_where_a_read_finds_nothing_the_next_flow_is_offered(say, sandbox):
    clients.dav(sandbox, "DELETE", "Calendar/")
    clients.dav(sandbox, "MKCALENDAR", "Calendar/")

    class Flexible(Person):
        def ask(self, question):
            return "Airport" if self.offers else None

    run = say("get me a taxi to my next meeting", Flexible(tries_another=True, confirms=True))
    assert (run.status, "next_event" in calls(run.flow)) == ("done", False)
    assert clients.rides(sandbox)[0]["destination"] == "Airport"


def test_with_several_calendars_it_asks_which(say, sandbox):
    clients.dav(sandbox, "MKCALENDAR", "Work/")
    results(say("schedule tennis on Friday at 6pm", Person(picks=["Work"])))
    assert list(clients.events(sandbox, "Work")) == ["tennis"]


@pytest.mark.parametrize("text", [AWKWARD, "=?utf-8?q?a=0D=0ABcc:_eve@example.org?=", "Zoë 東京"])
def test_awkward_text_stays_text(say, sandbox, text):
    results(say("email Ana", subject=text, message=f"{text}\n.\nmore"))
    (mail,) = clients.sent(sandbox)
    assert (mail["Subject"], mail["Bcc"]) == (" ".join(text.split()), None)
    assert mail.get_content().split() == [*text.split(), ".", "more"]

    results(say("schedule a meeting on Friday at 6pm", title=text))
    assert text.replace("\r\n", "\n") in clients.events(sandbox)

    results(say("book a taxi", destination=text))
    assert clients.rides(sandbox)[0]["destination"] == text

    assert results(say("check my email", subject=f'{text}"\r\nA1 DELETE Sent')) == []
    assert len(clients.sent(sandbox)) == 1


def test_a_second_address_cannot_hide_in_one(assistant, sandbox):
    email = {"to": ["ana@example.org>\r\nRCPT TO:<eve@example.org"], "content": {}}
    flow = kgflow.flows(assistant.catalog, goal="send_email").flows[0]
    runner = kgflow.Runner(assistant.catalog, Person(), accounts=sandbox)
    assert "not one email address" in runner.run(flow, values={"email": email}, now=NOW).reason
    assert clients.sent(sandbox) == []
