"""Grading requests by their calls, their values and their flows' doubts."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from documents import document, listing, operation, parameter, record, ref

import kgflow
from kgflow import Flow, Plan, Source, Status, Step
from kgflow.core.flow import Doubt
from kgflow.errors import InputError
from kgflow.types import Binding, Phrase

ID = parameter("id", "path", {"type": "integer"})
FIELDS = record("title", "assignee", "due_date", state={"enum": ["open", "closed"]})
TRACKER = document(
    {
        "/tickets": {"get": operation("list", listing(ref("Ticket")), parameter("sort"))},
        "/tickets/{id}": {
            "get": operation("show", ref("Ticket"), ID),
            "patch": operation("edit", None, ID, takes=FIELDS),
            "put": operation("replace", None, ID, takes=FIELDS),
        },
    },
    {"Ticket": record("title", id={"type": "integer"})},
)
EDIT = [["GET /tickets", "PATCH /tickets/{id}"]]


def said(key, text, value=None):
    return Binding(key, Source.UTTERANCE, Phrase(text, 0, len(text)), value or text)


def fed(key):
    return Binding(key, Source.STEP, step="s1", output="result", fields=("id",))


@pytest.fixture
def tracker(imported):
    return imported(TRACKER)


@pytest.fixture
def graded(tracker, tmp_path):
    """Evaluates one row on a planner that answers with these calls."""

    def grade(row, calls=("list", "edit"), inputs=(), doubts=()):
        steps = [Step(f"s{n}", tracker.action(name)) for n, name in enumerate(calls, 1)]
        steps[-1:] = [replace(step, inputs=tuple(inputs)) for step in steps[-1:]]
        flows = (Flow(tuple(steps), (), doubts=doubts),) if steps else ()
        plan = Plan(Status.OK if flows else Status.OUT_OF_SCOPE, flows)
        (path := tmp_path / "row.jsonl").write_text(json.dumps({"query": "do it"} | row))
        return kgflow.evaluate(SimpleNamespace(catalog=tracker, plan=lambda *_, **__: plan), path)

    return grade


@pytest.mark.parametrize(
    ("value", "inputs", "is_right"),
    [
        ({"key": "state", "value": "open"}, [said("state", "reopen", "open")], True),
        ({"key": "state", "value": "open"}, [said("state", "reopen", "closed")], False),
        ({"key": "state", "value": "open"}, [said("title", "open")], False),
        ({"key": "title", "text": "the Launch"}, [said("title", "launch")], True),
        ({"key": "title", "text": "launch day"}, [said("title", "launch")], False),
        ({"key": "title", "text": "launch"}, [said("assignee", "launch"), fed("id")], False),
        ({"key": "dueDate", "text": "by Friday"}, [said("due_date", "Friday", "2027-01-08")], True),
        ({"key": "assignee", "text": "Ana"}, [said("title", "Ana"), fed("assignee")], True),
        ({"finds": "ticket", "text": "login"}, [said("title", "the login ticket")], True),
        ({"finds": "ticket", "text": "login bug"}, [said("title", "login")], False),
        ({"finds": "repo", "text": "acme/web"}, [said("title", "acme"), said("id", "web")], True),
    ],
)
def test_a_wrong_value_is_a_miss(graded, value, inputs, is_right):
    result = graded({"solutions": EDIT, "values": [value]}, inputs=inputs)
    assert result.measures["exact"].value == 1
    assert result.score == result.measures["right_plain"].value == is_right
    assert result.measures["wrong_writes"].value == len(result.misses) == (not is_right)


@pytest.mark.parametrize(
    ("calls", "solution", "is_right"),
    [
        (["show", "list", "edit"], ["list", "show", "edit"], True),
        (["list", "show", "replace"], ["list", "replace"], True),
        (["list", "show", "edit"], ["list", "edit"], False),
        (["list", "edit"], ["list", "edit", "edit"], False),
    ],
)
def test_calls_count_in_any_order_and_a_replaced_record_may_be_read(
    graded, calls, solution, is_right
):
    assert graded({"solutions": [solution]}, calls).score == is_right


def test_a_need_is_met_only_by_what_does_it(graded):
    row = {"solutions": [["list"]], "needs": ["order"]}
    assert graded(row, ["list"], [said("sort", "newest")]).measures["right_operators"].value == 1
    assert graded(row, ["list"]).score == graded(row | {"needs": ["count"]}, ["list"]).score == 0


@pytest.mark.parametrize("doubts", [(), (Doubt("It asks a question."),)])
def test_a_doubt_stops_a_wrong_write_and_costs_a_right_one(graded, doubts):
    undoable = graded({"solutions": []}, doubts=doubts)
    assert undoable.score == undoable.measures["refused"].value == bool(doubts)
    assert undoable.measures["declined"].value == 0
    assert undoable.measures["wrong_writes"].value == (not doubts)
    wrong = graded({"solutions": [["show"]]}, doubts=doubts)
    assert (wrong.score, wrong.measures["wrong_writes"].value) == (0, not doubts)
    right = graded({"solutions": EDIT}, doubts=doubts)
    assert (right.score, right.measures["right_writes"].value) == (1, not doubts)


def test_no_flow_is_a_miss_and_no_write(graded):
    result = graded({"solutions": EDIT}, calls=())
    assert (result.score, result.measures["wrongly_declined"].value) == (0, 1)
    assert result.measures["wrong_writes"].value == 0


def test_the_command_names_the_wrong_value_and_fails(cli, tracker, tmp_path):
    values = [{"key": "state", "value": "open"}]
    row = {"query": "close the printer ticket", "solutions": EDIT, "values": values}
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    command = "evaluate", "-c", tmp_path / "api.ttl", path, "--fail-under", 1
    fault = 'state should be "open", but is "closed".'
    assert fault in cli(*command, status=1).stdout
    assert cli(*command, "-f", "json", status=1).json["misses"][0]["faults"] == [fault]


@pytest.mark.parametrize(
    "part",
    [
        {"values": [{"text": "Ana"}]},
        {"values": ["Ana"]},
        {"values": {"key": "state", "value": "open"}},
        {"needs": ["sort"]},
        {"needs": "order"},
        {"solutions": ["list"]},
    ],
)
def test_a_row_that_cannot_be_graded_is_refused(graded, part):
    with pytest.raises(InputError, match=r"row\.jsonl:1: .*(value|needs|solution)"):
        graded({"solutions": EDIT} | part)


def test_annotated_writes_are_counted_by_their_doubts(assistant, tmp_path):
    rows = [
        {"text": "book a taxi to [Bern](destination)", "intent": "book_taxi"},
        {"text": "book a taxi to Basel", "intent": "out_of_scope"},
    ]
    (path := tmp_path / "rows.json").write_text(json.dumps(rows))
    measures = kgflow.evaluate(assistant, path).measures
    assert (measures["right_writes"].value, measures["right_writes"].count) == (1, 1)
    assert (measures["wrong_writes"].value, measures["wrong_writes"].count) == (0.5, 2)
