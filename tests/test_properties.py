"""What holds for any utterance, and for any flow of any catalog."""

import json
from dataclasses import replace
from functools import lru_cache

import pyshacl
import pytest
import rdflib
from conftest import NOW, PREFIXES, ROOT
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import kgflow
from kgflow import KGF, Source, Status
from kgflow.formats.json import flow_from_json
from kgflow.types import Binding

SHAPES = rdflib.Graph()
for _file in (ROOT / "shapes" / "flows").glob("*.ttl"):
    SHAPES.parse(_file)

ODD = [
    "and",
    "then",
    "don't",
    "it",
    '"',
    ",",
    ".",
    "😀",
    "İ",
    "東京",
    "e\u0301",
    "\n",
    "\0",
    "25:99",
]
ASSISTANT = (
    "email Ana|get a taxi|cancel|the weather|to Ben|from my next meeting|at 5pm|on 31/02|friday"
    "|saying hi|in Oslo|a@b.org|for 99999999999999999999 days"
)
LIBRARY = "find|the book|Emma|author of|by Austen|delete|my reviews|rate|5|shelf|called 'x y'|a/b"


def utterances(phrases):
    pieces = st.sampled_from(phrases.split("|") * 3 + ODD)
    return st.text(max_size=60) | st.lists(pieces, max_size=9).map(" ".join)


def assert_spans_match(plan, utterance):
    steps = [step for flow in plan.flows for step in flow.steps]
    phrases = [step.cue for step in steps] + [part.phrase for part in plan.left_out]
    phrases += [binding.phrase for step in steps for binding in step.inputs]
    for phrase in filter(None, phrases):
        assert utterance[phrase.start : phrase.end] == phrase.text


def assert_wired(flow):
    earlier = set()
    for step in flow.steps:
        assert {p.key for p in step.action.inputs if p.required} <= {b.key for b in step.inputs}
        assert {binding.step for binding in step.inputs} - {None} <= earlier
        assert step.action.may_supply or step.action.iri in flow.goals
        earlier.add(step.id)


def assert_conforms(plan, catalog):
    """By pySHACL itself, with none of the planner's remembered verdicts."""
    graph = plan.to_graph()
    for node in {*graph.objects(None, KGF.action), *graph.objects(None, KGF.type)}:
        catalog_graph(catalog).cbd(node, target_graph=graph)
    conforms, _, text = pyshacl.validate(graph, shacl_graph=SHAPES, advanced=True)
    assert conforms, text


def assert_survives_round_trips(plan, catalog):
    graph = rdflib.Graph().parse(data=kgflow.serialize(plan, catalog), format="turtle")
    assert tuple(kgflow.read_flows(graph, catalog)) == plan.flows
    written = json.loads(kgflow.serialize(plan, catalog, "json"))["flows"]
    assert tuple(flow_from_json(flow, catalog.action) for flow in written) == plan.flows


def assert_sound(planner, utterance):
    plan = planner.plan(utterance, now=NOW)
    assert bool(plan.flows) == (plan.status is Status.OK)
    assert plan.flows or plan.reasons
    assert_spans_match(plan, utterance)
    for flow in plan.flows:
        assert_wired(flow)
    assert_conforms(plan, planner.catalog)
    assert_survives_round_trips(plan, planner.catalog)


catalog_graph = lru_cache(maxsize=2)(kgflow.Catalog.to_graph)


@settings(max_examples=50, phases=[Phase.generate])
@given(utterances(ASSISTANT))
def test_any_text_gives_a_decline_or_sound_flows(planner, utterance):
    assert_sound(planner, utterance)


def test_a_doubted_verb_may_be_the_last_word(planner):
    assert_spans_match(planner.plan("Can", k=5), "Can")


@pytest.fixture(scope="module")
def librarian(books, default_model):
    return kgflow.Planner(kgflow.load(books), model=default_model)


@settings(max_examples=50, phases=[Phase.generate])
@given(utterances(LIBRARY))
def test_also_on_an_imported_api(librarian, utterance):
    assert_sound(librarian, utterance)


SIMPLE, BOX_KEYS = ["A", "B", "C"], ["id", "@odata.id", "a\\b"]
TRAITS = ["", "kgf:many true", "kgf:optional true", 'kgf:default "{}"']


@st.composite
def catalogs(draw):
    """A is a subclass of B. A Box has a field, and a Crate holds a Box."""
    types = st.sampled_from([*SIMPLE, "Box", "Crate"])

    def port(key, type, trait=""):
        trait = trait.format(type) if type in SIMPLE or "default" not in trait else ""
        return f"[ kgf:key {json.dumps(key)} ; kgf:type :{type} ; {trait} ]"

    text = PREFIXES + ":A rdfs:subClassOf :B . :C a owl:Class ."
    text += "".join(f":{type} kgf:opaque true ." for type in draw(st.sets(st.sampled_from(SIMPLE))))
    for box, content in (("Box", draw(st.sampled_from(SIMPLE))), ("Crate", "Box")):
        text += f":{box} kgf:field {port(draw(st.sampled_from(BOX_KEYS)), content)} ."
    for number in range(draw(st.integers(2, 5))):
        inputs = draw(st.lists(st.tuples(types, st.sampled_from(TRAITS)), max_size=2))
        output = port("out", draw(types), draw(st.sampled_from(TRAITS[:2])))
        text += f""":a{number} a kgf:Action ; kgf:function "a{number}" ; kgf:output {output} ;
            kgf:readOnly {json.dumps(number > 0 or draw(st.booleans()))} ;
            kgf:helper {json.dumps(number > 0 and draw(st.booleans()))} ;"""
        text += "".join(f"kgf:input {port(f'k{n}', *each)} ;" for n, each in enumerate(inputs))
        text += "."
    return kgflow.load(rdflib.Graph().parse(data=text, format="turtle"))


def value_of(port, catalog):
    """A simple value is the name of its type, so a function can tell what it was given."""
    fields = catalog.types[port.type].fields
    value = {field.key: value_of(field, catalog) for field in fields} or port.type.fragment
    return [value] if port.many else value


def checking_functions(catalog, called):
    def function_for(action):
        def function(**arguments):
            assert {port.key for port in action.inputs if port.required} <= arguments.keys()
            for key, value in arguments.items():
                expected = value_of(action.input(key), catalog)
                assert value in (expected, {"B": "A", "['B']": ["A"]}.get(str(expected), expected))
            called.append(action)
            return {"out": value_of(action.outputs[0], catalog)}

        return function

    return {action.name: function_for(action) for action in catalog.actions.values()}


class Obliging(kgflow.Dialogue):
    def ask(self, question):
        return question.step.action.input(question.key).type.fragment

    def consent(self, call):
        return True


@settings(max_examples=60, phases=[Phase.generate], suppress_health_check=[HealthCheck.too_slow])
@given(catalogs())
def test_every_flow_runs_conforms_and_survives_rdf(catalog):
    plan = kgflow.flows(catalog, goal="a0", k=6)
    assert_conforms(plan, catalog)
    assert_survives_round_trips(plan, catalog)
    for flow in plan.flows:
        called = []
        runner = kgflow.Runner(catalog, Obliging(), functions=checking_functions(catalog, called))
        run = runner.run(flow)
        assert run.status == "done", run.reason
        assert called == [step.action for step in flow.steps]


@settings(max_examples=60, phases=[Phase.generate], suppress_health_check=[HealthCheck.too_slow])
@given(catalogs(), st.sampled_from(["do it", "a0 for Ana and 12", "show the box of the crate"]))
def test_plan_with_a_goal_finds_a_flow_wherever_flows_does(default_model, catalog, utterance):
    plan = kgflow.Planner(catalog, model=default_model).plan(utterance, goal="a0", k=1)
    assert plan.flows or not kgflow.flows(catalog, goal="a0", k=1).flows


@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.booleans() | st.text())
def test_any_value_survives_rdf(bundled, value):
    plan = kgflow.flows(bundled, goal="book_taxi", k=1)
    binding = Binding("destination", Source.DEFAULT, value=value)
    flow = replace(plan.flows[0], steps=(replace(plan.flows[0].steps[0], inputs=(binding,)),))
    assert_survives_round_trips(replace(plan, flows=(replace(flow, score=-1234.56789),)), bundled)


def test_a_flow_that_wastes_a_call_fails_the_check_above(bundled):
    plan = kgflow.flows(bundled, have=["PersonName"], want=["EmailAddress"], k=1)
    (step,) = plan.flows[0].steps
    twice = replace(plan.flows[0], steps=(step, replace(step, id="s2")))
    with pytest.raises(AssertionError, match="ProducesValueTwice"):
        assert_conforms(replace(plan, flows=(twice,)), bundled)


@pytest.mark.parametrize("lost", [KGF.position, KGF.action, KGF.source, KGF.fromStep, KGF.score])
def test_a_flow_with_a_part_missing_is_refused(bundled, lost):
    graph = kgflow.flows(bundled, goal="send_email", k=1).to_graph()
    graph.remove((None, lost, None))
    with pytest.raises(kgflow.KgflowError, match=r"The flow urn:kgflow:flow:.* cannot be read"):
        kgflow.read_flows(graph, bundled)
