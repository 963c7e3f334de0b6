"""Requests for a change, from the sentence to the servers. They are model-written."""

import clients
import pytest
from conftest import results
from person import Person
from test_event_changes import answers, span
from test_mail_filing import held


@pytest.mark.parametrize(
    ("utterance", "title", "expected"),
    [
        ("move the dentist to Thursday at 3pm", "Dentist", "Thu 15:00-16:00"),
        ("reschedule the design review to Friday at 10", "Design review", "Fri 10:00-11:00"),
        ("move the dentist to 2pm", "Dentist", "Wed 14:00-15:00"),
        ("move the dentist to 9", "Dentist", "Wed 09:00-10:00"),
        ("move the dentist to Friday", "Dentist", "Fri 16:00-17:00"),
        ("move Tuesday's lunch to Friday at 1", "Lunch with Ben", "Fri 13:00-14:00"),
        ("move my 11am meeting to Friday", "Design review", "Fri 11:00-12:00"),
        ("push the dentist back by an hour", "Dentist", "Wed 17:00-18:00"),
        ("make the dentist 45 minutes", "Dentist", "Wed 16:00-16:45"),
        ("extend the design review by half an hour", "Design review", "Mon 11:00-12:30"),
    ],
)
def test_an_event_gets_its_new_times(say, sandbox, utterance, title, expected):
    results(say(utterance))
    assert span(clients.events(sandbox)[title]) == expected


def test_postponing_asks_when(say, sandbox):
    results(say("postpone my next meeting", Person("tomorrow")))
    assert span(clients.events(sandbox)["Design review"]) == "Tue 11:00-12:00"


def test_declining_keeps_the_event(say, sandbox):
    results(say("decline the design review"))
    assert answers(clients.events(sandbox)["Design review"])["mailto:me@example.org"] == "DECLINED"


@pytest.mark.parametrize(
    ("utterance", "to", "message"),
    [
        ("draft an email to Ben saying I need more time", "ben@example.org", "I need more time"),
        ("write a draft to Ana saying I quit, but don't send it", "ana@example.org", "I quit"),
    ],
)
def test_a_draft_is_not_sent(say, sandbox, utterance, to, message):
    results(say(utterance, subject="Note"))
    (draft,) = held(sandbox, "Drafts", "Note")
    assert (draft["To"], draft.get_content().strip()) == (to, message)
    assert clients.sent(sandbox) == []


@pytest.mark.parametrize(
    "utterance",
    ["reply to all on Ana's email saying agreed", "email Ana, cc Ben, saying hi"],
)
def test_copies(say, sandbox, utterance):
    results(say(utterance, Person("Hello")))
    (mail,) = clients.sent(sandbox)
    assert (mail["To"], mail["Cc"]) == ("ana@example.org", "ben@example.org")
