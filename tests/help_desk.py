"""The help desk of hazards/desk.json, and flows over it that need no model."""

import json
from pathlib import Path

import pytest
from person import Person

import kgflow
from kgflow.core.phrase import Phrase
from kgflow.core.step import Binding, Source, Step

DOCUMENT = Path(__file__).parent / "hazards" / "desk.json"
TICKETS = ["Login bug", "Printer jam", "Old invoice", "VPN slow", "C++ build", "Upgrade to 2.1"]
PROJECTS = ["Website production", "Apollo", "Plan B", "Reports", "Zeus"]
USERS = [
    {"id": id, "name": name, "email": f"{id}@example.org", "phone": "555", "city": "Porto"}
    for id, name in enumerate(["Ana Silva", "Ben Okafor", "Carl Jones"], 11)
]
LISTS = {"Ticket": "listTickets", "User": "listUsers", "Project": "listProjects"}


class Desk:
    def __init__(self, api, path):
        self.api, self.path, self.catalog = api, path, kgflow.load(path)

    @property
    def writes(self):
        return [call for call in self.api.calls if not call.startswith("GET")]

    def plan(self, utterance, *requests, doubts=()):
        """Each request is an action, the words that name its record, and any said values."""

        def said(key, words, value=None):
            start = utterance.index(words)
            phrase = Phrase(words, start, start + len(words))
            return Binding(key, Source.UTTERANCE, phrase, words if value is None else value)

        steps = []
        for name, words, *values in requests:
            action = self.catalog.action(name)
            kind = self.catalog.types[action.input("id").type].label.split()[0].title()
            look_up = self.catalog.action(LISTS[kind])
            steps.append(Step(f"s{len(steps) + 1}", look_up, (said("named", words),)))
            inputs = [
                Binding("id", Source.STEP, step=steps[-1].id, output="result", fields=("id",))
            ]
            inputs += [said(*each) for each in values]
            keys = {each.key for each in inputs}
            inputs += [
                Binding(p.key, Source.USER)
                for p in action.inputs
                if p.required and p.key not in keys
            ]
            steps.append(Step(f"s{len(steps) + 1}", action, tuple(inputs)))
        goals = tuple(step.action.iri for step in steps[1::2])
        return kgflow.Plan(
            kgflow.Status.OK, (kgflow.Flow(tuple(steps), goals, 0, doubts),), utterance
        )

    def run(self, utterance, *requests, person=None, doubts=(), **options):
        plan = self.plan(utterance, *requests, doubts=doubts)
        return kgflow.Runner(self.catalog, person or Person()).run(plan, **options)


@pytest.fixture
def desk(api, tmp_path):
    document = json.loads(DOCUMENT.read_text()) | {"servers": [{"url": api.url}]}
    (tmp_path / "desk.json").write_text(json.dumps(document))
    kgflow.import_api(tmp_path / "desk.json").save(tmp_path / "desk.ttl")
    api.on("GET /tickets", [{"id": n, "title": each} for n, each in enumerate(TICKETS, 1)])
    api.on("GET /projects", [{"id": n, "name": each} for n, each in enumerate(PROJECTS, 21)])
    api.on("GET /users", USERS)
    for user in USERS:
        api.on(f"GET /users/{user['id']}", user)
    return Desk(api, tmp_path / "desk.ttl")
