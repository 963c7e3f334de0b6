"""A run's trace, and going on from it after a failure or a kill."""

import signal
import subprocess
import sys

import pytest
from conftest import action, http, results
from person import Person
from rdflib import PROV, RDF, Literal
from web_api import Answer

import kgflow
from kgflow import KGF
from kgflow.errors import InputError

STEPS = ["GET /find", "POST /reserve", "POST /pay"]
CHAIN = (
    ":Item kgf:opaque true . :Hold kgf:opaque true .",
    action("find", "", "item:Item", "kgf:readOnly true ; " + http("GET", "/find")),
    action("reserve", "item:Item", "hold:Hold", "kgf:helper true ; " + http("POST", "/reserve")),
    action("go", "hold:Hold", extra=http("POST", "/pay")),
)
KILLED_AT_AN_EVENT = """
import os, sys
from kgflow.cli import main
from kgflow.execution.trace import Trace

append, left = Trace._append, [int(sys.argv.pop(1))]

def dying(trace, *event, **options):
    left[0] -= 1
    append(trace, *event, **options)
    if left[0] == 0:
        if sys.argv[-1] == "--yes":  # in the middle of saving it
            os.truncate(trace.path, trace.path.stat().st_size - 9)
        os.kill(os.getpid(), 9)

Trace._append = dying
main()
"""


@pytest.fixture
def shop(turtle, api):
    api.on("GET /find", {"item": "lamp"})
    api.on("POST /reserve", {"hold": "h1"})
    return turtle(f':shop kgf:baseUrl "{api.url}" .', *CHAIN)


def settle(cli, api):
    """Resume as a user would: where it asks, look on the server."""
    (id,) = kgflow.History().ids()
    if unsure := kgflow.History().unsettled():
        before = list(api.calls)
        assert "is unknown" in cli("run", "--resume", id, "--yes", status=1).stderr
        assert api.calls == before
        last = [each for each in kgflow.History().records(id) if each["event"] == "call"][-1]
        arrived = STEPS[int(last["step"][1]) - 1] in api.calls
        outcome = "done" if arrived else "not-done"
        lost_hold = arrived and last["step"] == "s2"
        cli("run", "--resume", id, "-y", "--outcome", outcome, *["--set", "hold=h1"] * lost_hold)
    else:
        cli("run", "--resume", id, "--yes")
    assert [call for call in api.calls if "POST" in call] == STEPS[1:]
    assert kgflow.History().unsettled() == []
    return bool(unsure)


def test_the_trace_is_prov_and_private(call, shop):
    run = call(*CHAIN)
    graph = run.to_graph()
    activities = sorted(graph.subjects(RDF.type, KGF.Call))
    assert [graph.value(each, KGF.outcome) for each in activities] == [KGF.Done] * 3
    assert graph.value(activities[2], PROV.wasInformedBy) == activities[1]
    assert (activities[2], PROV.used / PROV.value, Literal("h1")) in graph
    assert list(graph.objects(None, KGF.formatVersion)) == [Literal(2)]
    assert run.trace.stat().st_mode & 0o077 == run.trace.parent.stat().st_mode & 0o077 == 0


def test_after_a_500_nothing_more_is_called_and_earlier_results_stay(call, shop, api):
    api.on("POST /reserve", Answer(status=500))
    run = call(*CHAIN)
    assert api.calls == STEPS[:2]
    assert [each.outcome for each in run.calls] == ["done", "unknown"]
    assert (None, ~PROV.wasGeneratedBy / PROV.value, Literal("lamp")) in run.to_graph()


def test_a_refused_write_is_made_again_on_resume_with_new_consent(call, shop, api):
    api.on("POST /pay", Answer(status=402), {})
    id, person = call(*CHAIN).id, Person()
    runner = kgflow.Runner(kgflow.load(shop), person)
    results(runner.resume(id))
    results(runner.resume(id))
    assert (api.calls, len(person.previews)) == ([*STEPS, "POST /pay"], 1)


@pytest.mark.parametrize("route", STEPS)
def test_killed_while_the_server_works(cli, shop, api, route):
    def kill(request):
        process.kill()
        process.wait()

    api.on(route, kill, {"item": "lamp"})
    command = [sys.executable, "-m", "kgflow", "run", "-c", shop, "--goal", "go", "--yes"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    assert process.wait() == -signal.SIGKILL
    assert settle(cli, api) == ("POST" in route)


@pytest.mark.parametrize("consent", ["-y", "--yes"], ids=["saved", "half saved"])
@pytest.mark.parametrize("event", range(3, 10))
def test_killed_at_each_event(cli, shop, api, event, consent):
    arguments = [str(event), "run", "-c", shop, "--goal", "go", consent]
    done = subprocess.run([sys.executable, "-c", KILLED_AT_AN_EVENT, *arguments], check=False)
    assert done.returncode == -signal.SIGKILL
    settle(cli, api)


def test_a_run_cannot_be_resumed_while_it_goes_on(call, shop, api):
    refusals = []

    def resume_meanwhile(request):
        with pytest.raises(InputError) as caught:
            kgflow.Runner(kgflow.load(shop), Person(happened=False)).resume(*kgflow.History().ids())
        refusals.append(str(caught.value))

    api.on("POST /pay", resume_meanwhile)
    call(*CHAIN)
    assert "going on in another process" in refusals[0]
    assert api.calls == STEPS


def test_which_runs_wrote_to_an_address(say, cli):
    awkward = 'x" } ; DROP ALL #'
    to_ana = say("email Ana saying hi", subject=awkward)
    say("email Ben saying hi", subject="Hello")
    say("email Ana saying hi", Person(consents=False), subject="Hello")
    for value in ("ana@example.org", awkward):
        answer = cli("query", "writes", "--bind-text", f"value={value}", "-f", "json").json
        assert [row["id"]["value"] for row in answer["results"]["bindings"]] == [to_ana.id]


def test_a_trace_of_a_later_format_is_refused(call, shop):
    run = call(*CHAIN)
    run.trace.write_text(run.trace.read_text().replace('format\\": 2', 'format\\": 3'))
    with pytest.raises(InputError, match="Upgrade kgflow"):
        kgflow.History().to_graph()
