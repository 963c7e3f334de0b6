"""Examples, annotated utterances and synonyms override what the model would guess."""

import json

import pytest
from conftest import PREFIXES, ROOT, action, calls

import kgflow

LESSONS = {
    "editTicket": ["[mothball](state=closed) ticket [3](id)", "[thaw](state=open) ticket [8](id)"],
    "deleteProject": ["send [Hermes](named) to the farm"],
    "muteMonitor": ["give [CPU load](named) a nap of [60](duration)"],
}
TAUGHT = {
    "mothball ticket 7": ("editTicket", {"id": 7, "state": "closed"}),
    "thaw ticket 2": ("editTicket", {"id": 2, "state": "open"}),
    "send Apollo to the farm": ("deleteProject", {"named": "Apollo"}),
    "give Disk space a nap of 90": ("muteMonitor", {"named": "Disk space", "duration": 90}),
}
SPEEDS = """
:express skos:notation "EXP" ; skos:prefLabel "express" ; skos:altLabel "overnight" .
:economy skos:notation "ECO" ; skos:prefLabel "economy" ; skos:altLabel "snail mail" .
"""


def understood(planner, utterance):
    return [
        (calls(flow)[-1], {b.key: b.value for s in flow.steps for b in s.inputs if b.phrase})
        for flow in planner.plan(utterance, k=1).flows
    ]


@pytest.fixture
def desk(tmp_path):
    kgflow.import_api(ROOT / "tests" / "hazards" / "desk.json").save(tmp_path / "desk.ttl")
    return tmp_path / "desk.ttl"


def by_examples(desk, model):
    lines = (f":{goal} kgf:example {json.dumps(s)} ." for goal in LESSONS for s in LESSONS[goal])
    prefixes = PREFIXES.replace("https://example.org/api#", "urn:kgflow:api:desk#")
    desk.with_suffix(".corrections.ttl").write_text(prefixes + "\n".join(lines))
    return model


def by_training(desk, model):
    rows = (json.dumps({"text": s, "intent": goal}) for goal in LESSONS for s in LESSONS[goal])
    (path := desk.with_suffix(".jsonl")).write_text("\n".join(rows))
    return kgflow.train(kgflow.load(desk), path, base=model)


@pytest.mark.parametrize("teach", [by_examples, by_training])
def test_a_lesson_mends_the_goal_the_slots_and_the_choice(desk, default_model, teach):
    before = kgflow.Planner(kgflow.load(desk), model=default_model)
    model = teach(desk, default_model)
    after = kgflow.Planner(kgflow.load(desk), model=model)
    assert sum(understood(before, text) != [right] for text, right in TAUGHT.items()) >= 2
    for text, right in TAUGHT.items():
        assert understood(after, text) == [right]
    for text in ("delete ticket 4", "list the projects", "order me a pizza"):
        assert understood(after, text) == understood(before, text)


@pytest.mark.parametrize(
    "listed", ["owl:oneOf (:express :economy)", "kgf:choice :express, :economy"]
)
def test_a_choice_is_said_by_any_of_its_names(turtle, default_model, listed):
    ship = action("ship", "speed:Speed", extra='rdfs:label "ship a parcel"')
    planner = kgflow.Planner(
        kgflow.load(turtle(f":Speed {listed} .", SPEEDS, ship)), model=default_model
    )
    for words, speed in (("overnight", "EXP"), ("express", "EXP"), ("by snail mail", "ECO")):
        (flow,) = planner.plan(f"ship the parcel {words}", k=1).flows
        assert (flow.steps[0].inputs[0].value, flow.doubts) == (speed, ())
