"""A call for each item: one consent, a limit, and a run that resumes where it stopped."""

import os
import signal
import subprocess
import sys
import threading

import pytest
from conftest import NOW, ROOT
from person import Person
from tracker import Tracker, flow_of, for_each, said, where
from web_api import Answer

import kgflow
from kgflow import Plan, Status, Step
from kgflow.execution.steps import CONCURRENT_READS
from kgflow.types import Op, Operator

BUGS = where("labels", "=", "bug")
NEWEST_FIRST = Operator(Op.ORDER, "created_at", "descending")


def runner(issues, tracker, person=None):
    return kgflow.Runner(issues, person or Person(), accounts=tracker.accounts)


def deleted(*ids):
    return [("DELETE", id) for id in ids]


@pytest.mark.parametrize(
    ("operators", "ids"),
    [
        ([BUGS], [2, 4, 6]),
        ([BUGS, where("title", "!=", "dark theme")], [2, 6]),
        ([NEWEST_FIRST, Operator(Op.SKIP, value=4)], [2, 1]),
        ([where("comments", ">", 9)], []),
    ],
)
def test_it_is_made_for_each_result(issues, api, operators, ids):
    tracker = Tracker(api)
    run = runner(issues, tracker).run(for_each(issues, "delete", *operators))
    assert (run.status, tracker.writes) == ("done", deleted(*ids))
    calls = "SELECT ?id { ?call kgf:writes true ; prov:used [ kgf:key 'id' ; prov:value ?id ] }"
    assert sorted(int(row.id) for row in run.to_graph().query(calls)) == sorted(ids)


def test_it_is_made_for_each_said_value(issues, api):
    tracker, ids = Tracker(api), (said("id", 5), said("id", 1), said("id", 5))
    step = Step("s1", issues.action("delete"), ids, operators=(Operator(Op.EACH, value="s1"),))
    assert runner(issues, tracker).run(flow_of(step)).status == "done"
    assert tracker.writes == deleted(5, 1)


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        (where("title", "!=", "Drak theme"), "no result has that title"),
        (where("title", "!=", "Task"), "may mean any of"),
        (where("closed_at", "empty"), "no 'closed_at'"),
    ],
)
def test_a_filter_that_may_be_misread_changes_nothing(issues, api, test, reason):
    tracker = Tracker(api, 9)
    assert reason in runner(issues, tracker).run(for_each(issues, "delete", test)).reason
    assert tracker.writes == []


def test_a_tie_for_first_place_is_asked_about_and_one_at_a_later_cut_stops(issues, api):
    tracker, most = Tracker(api, 8), Operator(Op.ORDER, "comments", "descending")
    flow = for_each(issues, "delete", most, Operator(Op.TAKE, value=3))
    assert "the same comments" in runner(issues, tracker).run(flow).reason
    first, second = for_each(issues, "delete", most, Operator(Op.TAKE, value=1)).steps
    runner(issues, tracker, Person(picks=["Task 7"])).run(
        flow_of(first, Step("s2", second.action, second.inputs))
    )
    assert tracker.writes == deleted(7)


@pytest.fixture
def command(cli, issues, tracker_file, api, monkeypatch):
    """Runs a flow as `kgflow run` would, had it planned it."""

    def run(flow, *options, status=0):
        monkeypatch.setattr(kgflow.Planner, "plan", lambda *_, **__: Plan(Status.OK, (flow,), "go"))
        monkeypatch.setenv("KGFLOW_SHOP_URL", api.url)
        return cli("run", "-c", tracker_file, "--model", "offline", *options, "go", status=status)

    return run


def test_one_preview_lists_every_item_and_without_consent_none_is_sent(issues, api, command):
    tracker = Tracker(api)
    shown = command(
        for_each(issues, "edit", BUGS, inputs=[said("state", "closed")]), status=1
    ).stderr
    assert shown.count("→ ") == shown.count("state  closed") == 1
    assert all(title in shown for title in ("Cookie banner", "Dark theme", "Typo"))
    assert tracker.writes == []


def test_yes_covers_25_unless_that_is_raised(issues, api, command):
    tracker, flow = Tracker(api, 26), for_each(issues, "delete")
    assert "--max-writes 26" in command(flow, "--yes", status=1).stderr
    assert runner(issues, tracker).run(flow).status == "stopped"
    assert tracker.writes == []
    calls = command(flow, "--yes", "--max-writes", 26, "-f", "json").json["calls"]
    assert [(each["step"], each.get("item")) for each in calls[:3]] == [
        ("s1", None),
        ("s2", 1),
        ("s2", 2),
    ]
    assert tracker.issues == {}


def test_yes_covers_none_from_a_list_that_is_not_whole(issues, api, command):
    tracker, flow = Tracker(api, 230), for_each(issues, "delete", where("locked", "=", True))
    assert "may not be whole" in command(flow, "--yes", "--max-writes", 999, status=1).stderr
    assert runner(issues, tracker).run(flow).status == "stopped"
    assert tracker.writes == []


def test_a_dry_run_shows_each_and_sends_none(issues, api, command):
    tracker = Tracker(api)
    assert command(for_each(issues, "delete", BUGS), "--dry-run").stderr.count("Would ") == 3
    assert tracker.writes == []


def test_after_a_failure_it_resumes_over_the_same_items(issues, api):
    tracker = Tracker(api)
    tracker.trouble = lambda request: request.path == "/issues/4" and Answer({}, 403)
    run = runner(issues, tracker).run(for_each(issues, "delete", BUGS))
    assert (run.status, tracker.writes) == ("stopped", deleted(2))
    tracker.trouble, tracker.issues[1]["labels"] = lambda request: None, [{"name": "bug"}]
    assert runner(issues, tracker).resume(run.id).status == "done"
    assert tracker.writes == deleted(2, 4, 6)


_RUN = """
import sys, kgflow
from person import Person
from tracker import for_each, where
issues, accounts = kgflow.load(sys.argv[1]), kgflow.Accounts([kgflow.Account("shop", sys.argv[2])])
flow = for_each(issues, "delete", where("labels", "=", "bug"))
kgflow.Runner(issues, Person(), accounts=accounts).run(flow)
"""


@pytest.mark.parametrize(("id", "happened"), [(2, True), (4, False), (6, True)])
def test_a_run_killed_at_any_item_resumes_with_none_repeated_or_lost(
    issues, tracker_file, api, id, happened
):
    tracker = Tracker(api)

    def kill(request):
        if request.path == f"/issues/{id}":
            answer = tracker.answer(request) if happened else Answer({}, 500)
            os.kill(process.pid, signal.SIGKILL)
            return answer
        return None

    tracker.trouble = kill
    with subprocess.Popen(
        [sys.executable, "-c", _RUN, tracker_file, api.url], cwd=ROOT / "tests"
    ) as process:
        assert process.wait() == -signal.SIGKILL
    tracker.trouble, (run,) = lambda request: None, kgflow.History().ids()
    assert "is unknown" in runner(issues, tracker).resume(run).reason
    assert runner(issues, tracker, Person(happened=happened)).resume(run).status == "done"
    assert tracker.writes == deleted(2, 4, 6)


def test_repeated_reads_run_together_within_a_bound(issues, api):
    tracker, together = Tracker(api, 3 * CONCURRENT_READS), threading.Barrier(CONCURRENT_READS)
    running, most = [], []

    def wait(request):
        if request.path.startswith("/issues/"):
            running.append(request)
            most.append(len(running))
            together.wait(10)  # it would break if they came one by one
            running.remove(request)

    tracker.trouble = wait
    run = runner(issues, tracker).run(for_each(issues, "show"), now=NOW)
    assert run.answer == list(tracker.issues.values())
    assert max(most) == CONCURRENT_READS
