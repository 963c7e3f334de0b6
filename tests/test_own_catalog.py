"""Catalogs that no model has seen."""

from datetime import UTC, datetime

import pytest
from conftest import action, calls

import kgflow
from kgflow import Status

GARDEN = """
:PlantId a owl:Class ; rdfs:label "plant id" ; kgf:opaque true .
:PlantName a owl:Class ; rdfs:label "plant name" .
:Litres a owl:Class ; rdfs:label "litres" ; rdfs:comment "How much water" ;
  kgf:datatype xsd:decimal .
:Light a owl:Class ; rdfs:label "light" ; kgf:choice "sun", "shade" .

:find_plant a kgf:Action ; rdfs:label "look up a plant by name" ;
  kgf:readOnly true ; kgf:helper true ;
  kgf:input [ kgf:key "name" ; kgf:type :PlantName ] ;
  kgf:output [ kgf:key "id" ; kgf:type :PlantId ] .
:water a kgf:Action ; rdfs:label "water a plant" ; kgf:example "give the [ferns](name) a drink" ;
  kgf:input [ kgf:key "plant" ; kgf:type :PlantId ],
    [ kgf:key "litres" ; kgf:type :Litres ; kgf:optional true ],
    [ kgf:key "day" ; kgf:type xsd:date ; kgf:optional true ] .
:sow a kgf:Action ; rdfs:label "sow seeds" ; rdfs:comment "Sows a new plant in the garden." ;
  kgf:input [ kgf:key "light" ; kgf:type :Light ; kgf:optional true ] ;
  kgf:output [ kgf:key "id" ; kgf:type :PlantId ] .
:mow a kgf:Action ; rdfs:label "mow the lawn" ; rdfs:comment "Cuts the grass." .
"""


@pytest.fixture
def garden(turtle, default_model):
    return kgflow.Planner(kgflow.load(turtle(GARDEN)), model=default_model)


def values(flow):
    return {b.key: b.value for step in flow.steps for b in step.inputs if b.phrase}


def test_it_plans_at_once_with_typed_values(garden):
    now = datetime(2024, 5, 1, tzinfo=UTC)
    flow = garden.plan("Water the tomatoes with 2.5 litres tomorrow", now=now).flows[0]
    assert calls(flow) == ["find_plant", "water"]
    assert values(flow) == {"name": "tomatoes", "litres": 2.5, "day": "2024-05-02"}
    assert values(garden.plan("sow some seeds in the shade").flows[0]) == {"light": "shade"}


def test_descriptions_and_examples_both_count(garden):
    assert calls(garden.plan("please cut the grass").flows[0]) == ["mow"]
    assert calls(garden.plan("the roses need a drink").flows[0])[-1] == "water"


def test_a_write_supplies_a_value_only_where_it_is_asked_for(garden):
    assert not any("sow" in calls(f)[:-1] for f in garden.plan("water the plant", k=10).flows)
    flow = garden.plan("sow some seeds and then water the plant").flows[0]
    assert calls(flow) == ["sow", "water"]
    assert flow.steps[1].inputs[0].step == "s1"


@pytest.mark.parametrize("label", ["send an email", "find a contact", "water a plant"])
def test_a_catalog_with_one_goal_still_declines(turtle, model, label):
    catalog = kgflow.load(turtle(action("only", "Name", extra=f'rdfs:label "{label}"')))
    planner = kgflow.Planner(catalog, model=model)
    assert planner.plan(label).status is Status.OK
    for noise in ("", "kk", "tell me a joke", "order me a pizza"):
        assert planner.plan(noise).status is Status.OUT_OF_SCOPE, noise


def test_new_actions_work_beside_trained_ones(turtle, model):
    planner = kgflow.Planner(kgflow.load(kgflow.BUNDLED, turtle(GARDEN)), model=model)
    assert calls(planner.plan("mow the lawn").flows[0]) == ["mow"]
    assert calls(planner.plan("email john").flows[0])[-1] == "send_email"
    assert planner.plan("tell me a joke").status is Status.OUT_OF_SCOPE


def test_a_trained_goal_that_the_catalog_lacks_is_declined(model):
    catalog = kgflow.load(kgflow.BUNDLED / "common.ttl", kgflow.BUNDLED / "taxi.ttl")
    assert kgflow.Planner(catalog, model=model).plan("email john").status is Status.OUT_OF_SCOPE


def test_no_other_goal_stands_in_for_one_that_has_no_flow(turtle, model):
    cancel = action("cancel", "order:Id", extra='rdfs:label "cancel an order"')
    other = action("place", extra='rdfs:label "place an order"')
    planner = kgflow.Planner(
        kgflow.load(turtle(":Id kgf:opaque true .", cancel, other)), model=model
    )
    plan = planner.plan("cancel my order")
    assert plan.status is Status.NO_FLOW
    assert "cancel needs 'order' of type Id" in plan.reasons[0]
    for id in ("48213", "S12"):
        assert values(planner.plan(f"cancel order {id}").flows[0]) == {"order": id}


def test_a_read_feeds_a_helper_through_a_subclass(turtle, model):
    helper = 'kgf:readOnly true ; kgf:helper true ; rdfs:label "find the route of a parcel"'
    catalog = turtle(
        ":Parcel kgf:opaque true . :Route kgf:opaque true . :Letter rdfs:subClassOf :Parcel .",
        action("latest", "", "Letter", 'kgf:readOnly true ; rdfs:label "show the latest letter"'),
        action("route", "Parcel", "Route", helper),
        action("dispatch", "Route", extra='rdfs:label "dispatch a courier"'),
    )
    plan = kgflow.Planner(kgflow.load(catalog), model=model).plan("dispatch a courier")
    assert calls(plan.flows[0]) == ["latest", "route", "dispatch"]


def test_the_papers_chains_in_another_authors_words(turtle, default_model):
    def described(label, comment, helper=False):
        flags = "; kgf:readOnly true ; kgf:helper true" * helper
        return f'rdfs:label "{label}" ; rdfs:comment "{comment}" {flags}'

    catalog = kgflow.load(
        turtle(
            ':Meeting kgf:field [ kgf:key "venue" ; kgf:type :Location ] .',
            action("upcoming", "", "Meeting", described("next meeting", "Reads the agenda.", True)),
            action(
                "ride",
                "origin:Location target:Location",
                "",
                described("order a taxi", "Hails a cab."),
            ),
            action(
                "resolve",
                "PersonName",
                "EmailAddress",
                described("look up an address", "By name.", True),
            ),
            action("post", "to:EmailAddress", "", described("send an email", "Mails someone.")),
        )
    )
    planner = kgflow.Planner(catalog, model=default_model)
    flow = planner.plan("get me a taxi to my next meeting").flows[0]
    assert [(b.key, b.step) for b in flow.steps[-1].inputs] == [("origin", None), ("target", "s1")]
    assert calls(planner.plan("email john").flows[0]) == ["resolve", "post"]
    assert values(planner.plan("taxi to Bern from Basel").flows[0]) == {
        "origin": "Basel",
        "target": "Bern",
    }
