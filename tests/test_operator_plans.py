"""From words to operators, on a tracker and on the sandbox. The requests are model-written."""

import clients
import pytest
from conftest import NOW, results
from person import Person
from tracker import Tracker

import kgflow


@pytest.fixture(scope="module")
def planner(issues, default_model):
    return kgflow.Planner(issues, model=default_model)


@pytest.fixture
def tracker(api):
    return Tracker(api)


@pytest.fixture
def ask(planner, tracker):
    runner = kgflow.Runner(planner.catalog, Person(), accounts=tracker.accounts)
    return lambda utterance: runner.run(planner.plan(utterance, now=NOW), now=NOW)


@pytest.mark.parametrize(
    ("utterance", "answer"),
    [
        ("how many issues are there?", 6),
        ("how many closed issues do we have?", 2),
        ("what is the average number of comments on the issues?", 1.5),
        ("which issues have more than one comment?", [2, 3, 6]),
        ("show the issues created after April 20", [5, 6]),
        ("list the issues with foot in the title", [5]),
        ("which open issues have no labels?", [1, 3]),
        ("which issues are assigned to mrossi?", [1, 4]),
        ("show the two newest issues", [6, 5]),
        ("what is the most commented issue?", [3]),
        ("which issue has the most views?", [4]),
    ],
)
def test_a_question_gets_its_answer(ask, utterance, answer):
    found = ask(utterance).answer
    assert (found if isinstance(found, int | float) else [each["id"] for each in found]) == answer


@pytest.mark.parametrize(
    ("utterance", "method", "ids"),
    [
        ("close all issues labelled bug", "PATCH", [4, 6]),
        ("delete all issues except the latest", "DELETE", [5, 4, 3, 2, 1]),
        ("close issues 1, 3 and 4", "PATCH", [1, 3, 4]),
        ("close the oldest issue", "PATCH", [1]),
        ("reopen the cookie issue", "PATCH", [2]),
        ("close issue 3 if it has no comments", "PATCH", []),
    ],
)
def test_a_write_reaches_just_what_was_said(ask, tracker, utterance, method, ids):
    assert ask(utterance).status == "done"
    assert tracker.writes == [(method, id) for id in ids]


@pytest.mark.parametrize(
    ("utterance", "logins"),
    [
        ("also assign akhan to issue 1", ["mrossi", "akhan"]),
        ("remove mrossi from the assignees of issue 1", []),
        ("set the assignees of issue 1 to akhan", ["akhan"]),
    ],
)
def test_a_list_is_edited_as_said(ask, tracker, utterance, logins):
    assert ask(utterance).status == "done"
    assert [each["login"] for each in tracker.issues[1]["assignees"]] == logins


def test_a_parameter_that_can_filter_is_used(ask, tracker):
    ask("delete all closed issues")
    assert tracker.reads[0] == "/issues?state=closed"


def test_everything_on_a_day_but_one_is_cancelled(say, sandbox):
    results(say("schedule yoga on Wednesday at 7pm"))
    results(say("cancel everything on Wednesday except the dentist"))
    titles = clients.events(sandbox)
    assert "Dentist" in titles
    assert "yoga" not in titles


def test_an_attendee_is_left_out(say, sandbox):
    results(say("email the attendees of my next meeting except Ana that I'm late", subject="Late"))
    assert [each["To"] for each in clients.sent(sandbox)] == ["ben@example.org"]
