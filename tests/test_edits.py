"""Adding to a list and taking from it, and a write with a condition."""

import pytest
from person import Person
from tracker import Tracker, flow_of, for_each, said, where
from web_api import Answer

import kgflow
from kgflow import Step
from kgflow.formats.answers import results_text
from kgflow.types import Op, Operator

NO_COMMENTS = Operator(Op.IF, "comments", "=", 0)


@pytest.fixture
def tracker(api):
    return Tracker(api)


@pytest.fixture
def run(issues, tracker):
    return kgflow.Runner(issues, Person(), accounts=tracker.accounts).run


def edit(issues, id, operator, **values):
    inputs = (said("id", id), *(said(key, value) for key, value in values.items()))
    return flow_of(Step("s1", issues.action("edit"), inputs, operators=(operator,)))


def logins(tracker, id):
    return [each["login"] for each in tracker.issues[id]["assignees"]]


@pytest.mark.parametrize(
    ("id", "op", "login", "after"),
    [
        (1, Op.ADD, "akhan", ["mrossi", "akhan"]),
        (2, Op.ADD, "akhan", ["akhan"]),
        (1, Op.REMOVE, "MRossi", []),
    ],
)
def test_the_rest_of_the_list_is_kept(issues, tracker, run, id, op, login, after):
    (call,) = run(edit(issues, id, Operator(op, "assignees"), assignees=login)).calls
    assert logins(tracker, id) == after
    assert call.before == {"assignees": ["mrossi"] if id == 1 else []}


@pytest.mark.parametrize(("op", "login"), [(Op.ADD, "mrossi"), (Op.REMOVE, "akhan")])
def test_an_edit_that_changes_nothing_is_not_sent(issues, tracker, run, op, login):
    assert run(edit(issues, 1, Operator(op, "assignees"), assignees=login)).status == "done"
    assert tracker.writes == []


def test_a_list_that_the_read_does_not_give_is_not_overwritten(issues, tracker, run):
    del tracker.issues[1]["assignees"]
    stopped = run(edit(issues, 1, Operator(Op.ADD, "assignees"), assignees="akhan"))
    assert "cannot be kept" in stopped.reason
    assert tracker.writes == []


def test_a_removal_that_is_made_again_removes_the_same(issues, tracker, run):
    tracker.issues[1]["assignees"].append({"id": 5, "login": "akhan"})
    tracker.trouble = lambda request: request.method == "PATCH" and Answer({}, 504)
    stopped = run(edit(issues, 1, Operator(Op.REMOVE, "assignees"), assignees="mrossi"))
    tracker.trouble = lambda request: None
    kgflow.Runner(issues, Person(happened=False), accounts=tracker.accounts).resume(stopped.id)
    assert logins(tracker, 1) == ["akhan"]


def test_a_condition_is_checked_and_the_run_says_what_it_found(issues, tracker, run):
    skipped = run(edit(issues, 3, NO_COMMENTS, state="closed"))
    assert (skipped.status, tracker.writes) == ("done", [])
    assert str(results_text(skipped)) == "Not done, since comments is 3."
    assert "Done, since comments is 0." in str(
        results_text(run(edit(issues, 4, NO_COMMENTS, state="closed")))
    )
    assert tracker.writes == [("PATCH", 4)]


def test_it_is_checked_for_each_item(issues, tracker, run):
    run(for_each(issues, "delete", where("labels", "=", "bug"), more=[NO_COMMENTS]))
    assert tracker.writes == [("DELETE", 4)]


def test_a_condition_that_cannot_be_checked_stops_the_write(issues, tracker, run):
    del tracker.issues[4]["comments"]
    assert "cannot be checked" in run(edit(issues, 4, NO_COMMENTS, state="closed")).reason
    assert tracker.writes == []
