"""Requests that lean on earlier ones, in the library and on the command line."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import clients
import pytest
from conftest import NOW
from person import Person
from tracker import Tracker

import kgflow

BUGS = "list the issues labelled bug"


@pytest.fixture(scope="module")
def planner(issues, default_model):
    return kgflow.Planner(issues, model=default_model)


@pytest.fixture
def tracker(api, monkeypatch):
    monkeypatch.setenv("KGFLOW_SHOP_URL", api.url)
    return Tracker(api)


@pytest.fixture
def talk(planner, tracker):
    def run(*utterances, person=None):
        runner = kgflow.Runner(planner.catalog, person or Person(), accounts=tracker.accounts)
        conversation = kgflow.Conversation(planner, runner)
        return [conversation.run(each, now=NOW) for each in utterances][-1]

    return run


@pytest.mark.parametrize(
    ("utterances", "writes"),
    [
        (["show issue 3", "now close it"], [("PATCH", 3)]),
        (["show issue 3", "delete that issue"], [("DELETE", 3)]),
        (['create an issue titled "Flaky"', "close it"], [("POST", 7), ("PATCH", 7)]),
        ([BUGS, "delete them"], [("DELETE", 2), ("DELETE", 4), ("DELETE", 6)]),
        (
            ["how many issues are labelled bug?", "delete them all"],
            [("DELETE", n) for n in (2, 4, 6)],
        ),
        ([BUGS, "close the second one"], [("PATCH", 4)]),
        ([BUGS, "close the second one", "close the last one"], [("PATCH", 4), ("PATCH", 6)]),
        ([BUGS, "delete the oldest one"], [("DELETE", 2)]),
        (["show issue 3", "close issue 4 if it has no comments"], [("PATCH", 4)]),
        (["show issue 3", 'rename issue 1 to "Fix it"'], [("PATCH", 1)]),
    ],
)
def test_a_reference_means_the_last_results(talk, tracker, utterances, writes):
    assert talk(*utterances).status == "done"
    assert tracker.writes == writes


def test_a_question_about_them_keeps_the_earlier_filter(talk):
    assert talk(BUGS, "how many of them are open?").answer == 2


def test_with_several_candidates_it_asks(talk, tracker):
    assert talk(BUGS, "delete it").status == "stopped"
    assert tracker.writes == []
    run = talk(BUGS, "delete it", person=Person(picks=["Typo"]))
    assert tracker.writes == [("DELETE", 6)]
    (said, *_) = run.flow.steps[-1].inputs
    assert (said.source, said.phrase.text, said.phrase.start) == ("earlier", "it", 7)


def test_after_a_run_that_stopped_it_is_no_older_thing(talk, tracker):
    person = Person()
    person.consent = lambda call: call.step.action.name == "delete"
    with suppress(kgflow.KgflowError):  # it may have no flow at all
        talk("show issue 3", "close issue 4", "delete it", person=person)
    assert "/issues/3" in tracker.reads
    assert tracker.writes == []


def test_them_from_a_list_that_is_not_whole_needs_a_person(talk, api, tracker):
    tracker.issues = Tracker(api, 230).issues
    api.answer = tracker.answer
    assert talk("list the locked issues", "delete them").status == "stopped"
    assert tracker.writes == []


def test_it_may_be_an_event(assistant, sandbox):
    runner = kgflow.Runner(assistant.catalog, Person(), accounts=sandbox)
    conversation = kgflow.Conversation(assistant, runner)
    conversation.run("when is the dentist?", now=NOW)
    assert conversation.run("cancel it", now=NOW).status == "done"
    assert "Dentist" not in clients.events(sandbox)


def test_continue_reads_the_last_run_on_that_catalog(cli, tracker_file, tracker, monkeypatch):
    run = ("run", "-c", tracker_file, "--yes")
    assert "no earlier run" in cli(*run, "--continue", "close it", status=2).stderr
    cli(*run, "show issue 3")
    cli("run", "--sandbox", "what's on my calendar tomorrow?")
    cli(*run, "--continue", "now close it")
    assert tracker.writes == [("PATCH", 3)]
    monkeypatch.setenv("KGFLOW_SHOP_URL", "http://127.0.0.1:9")
    assert "its ids may mean other things" in cli(*run, "--continue", "delete it", status=2).stderr


def test_at_a_terminal_it_takes_one_request_after_another(tracker_file, tracker):
    own, its = pty.openpty()
    os.write(
        own, b"how many issues are labelled bug?\norder a pizza\nclose the last one\ny\nquit\n"
    )
    command = [sys.executable, "-m", "kgflow", "run", "-c", tracker_file]
    done = subprocess.run(command, stdin=its, capture_output=True, text=True, timeout=120)
    os.close(own), os.close(its)
    assert done.returncode == 0, done.stderr
    assert "> 3\n" in done.stdout
    assert tracker.writes == [("PATCH", 6)]
