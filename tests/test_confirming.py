"""A flow with doubts writes nothing until a person has confirmed it."""

import io
import sys
from dataclasses import replace

import pytest
from help_desk import desk as desk
from person import Person

import kgflow
from kgflow.cli import prompts
from kgflow.cli.setup import Setup
from kgflow.core.flow import Doubt, LeftOut
from kgflow.core.phrase import Phrase

ASKED = "did I delete the project Apollo?"
DELETE = ("deleteProject", "Apollo")
DOUBTS = (Doubt("It is a question.", Phrase("did I", 0, 5)),)


@pytest.fixture
def command(desk, cli, monkeypatch):
    """`kgflow run` on a given plan. With `typed`, it is at a terminal."""

    def run(plan, *options, typed=None, status=0):
        class Planner:
            def plan(self, *arguments, **options):
                return plan

        class Attended(prompts.Prompts):
            def __init__(self, **options):
                super().__init__(**options)
                self.attended, sys.stdin = True, io.StringIO(typed)

        with monkeypatch.context() as patch:
            patch.setattr(Setup, "planner", lambda *_: Planner())
            if typed is not None:
                patch.setattr(prompts, "Prompts", Attended)
            words = [plan.utterance] if plan else []
            return cli("run", "-c", desk.path, *words, *options, status=status)

    return run


def test_consent_is_no_confirmation_and_nothing_is_asked_without_one(desk):
    person = Person("Hello")
    run = desk.run(
        "did I comment on the printer?", ("addComment", "printer"), person=person, doubts=DOUBTS
    )
    assert run.status == "stopped"
    assert (desk.api.calls, person.questions, person.options) == ([], [], [])


def test_a_confirmation_is_remembered_on_resume(desk):
    run = desk.run(ASKED, DELETE, person=Person(confirms=True, consents=False), doubts=DOUBTS)
    assert kgflow.Runner(desk.catalog, later := Person()).resume(run.id).status == "done"
    assert (later.doubted, desk.writes) == ([], ["DELETE /projects/22"])


def test_the_next_flow_needs_its_own_confirmation(desk):
    first = desk.plan("delete Nothing or Apollo", ("deleteProject", "Nothing"), doubts=DOUBTS)
    second = desk.plan("delete Nothing or Apollo", DELETE, doubts=DOUBTS)
    person = Person(tries_another=True)
    person.confirm = lambda flow: flow is first.flows[0]
    run = kgflow.Runner(desk.catalog, person).run(replace(first, flows=first.flows + second.flows))
    assert (run.flow, run.status, desk.writes) == (second.flows[0], "stopped", [])


def test_yes_stops_and_quotes_each_doubt_once(desk, command):
    plan = desk.plan(ASKED, DELETE, doubts=DOUBTS)
    plan = replace(plan, left_out=(LeftOut(DOUBTS[0].phrase, "No input takes it."),))
    said = command(plan, "--yes", status=1).stderr
    assert (said.count('"did I"'), "--flow N" in said, desk.writes) == (1, True, [])
    command(None, "--resume", *kgflow.History().ids(), "--yes", status=1)
    assert desk.writes == []
    command(None, "--resume", *kgflow.History().ids(), typed="y\ny\n")
    assert desk.writes == ["DELETE /projects/22"]


@pytest.mark.parametrize(
    ("options", "typed", "writes"),
    [
        (["--yes", "--flow", 1], None, 1),
        (["--dry-run"], None, 0),
        (["--yes"], "y\n", 1),
        (["--choose"], "1\ny\n", 1),
    ],
)
def test_the_doubts_are_shown_wherever_the_flow_goes_on(desk, command, options, typed, writes):
    said = command(desk.plan(ASKED, DELETE, doubts=DOUBTS), *options, typed=typed).stderr
    assert (said.count("It is a question."), len(desk.writes)) == (1, writes)
    assert "DELETE http" in said


def test_in_place_of_confirming_another_flow_is_picked(desk, command):
    words = "delete Apollo, no, Zeus"
    plan = desk.plan(words, DELETE, doubts=DOUBTS)
    other = desk.plan(words, ("deleteProject", "Zeus"), doubts=DOUBTS)
    command(replace(plan, flows=plan.flows + other.flows), typed="o\n2\ny\n")
    assert desk.writes == ["DELETE /projects/25"]


def test_a_read_runs_and_has_its_doubts_beside_its_answer(desk, command):
    plan = desk.plan(ASKED, DELETE)
    look_up = plan.flows[0].steps[0]
    plan = replace(plan, flows=(kgflow.Flow((look_up,), (look_up.action.iri,), 0, DOUBTS),))
    text = command(plan).stdout
    assert text.index("Apollo") < text.index('"did I"')
    assert command(plan, "-f", "json").json["doubts"][0]["text"] == "did I"
