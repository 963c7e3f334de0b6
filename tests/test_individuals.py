"""Things by name: words, answers and given values become the graph's individuals."""

import pytest
from conftest import NOW, calls
from person import Person
from rdflib import URIRef
from shipping import ACTIONS, DATA, NS, ONTOLOGY, Firm

import kgflow
from kgflow.errors import InputError
from kgflow.formats.json import flow_from_json, flow_json


@pytest.fixture(scope="module")
def shared_firm(tmp_path_factory, default_model):
    return Firm(tmp_path_factory.mktemp("firm"), default_model)


@pytest.fixture
def firm(shared_firm):
    shared_firm.made.clear()
    return shared_firm


def shipped(customer="C1", warehouse="RTM", weight=12, **more):
    return [("ship", {"customer": customer, "warehouse": warehouse, "weight": weight, **more})]


def cancelled(*parcels):
    return [("cancel", {"parcel": each}) for each in parcels]


@pytest.mark.parametrize(
    ("utterance", "made"),
    [
        ("ship 12 kg to Globex from Rotterdam overnight", shipped(speed="EXP")),
        ("ship 12 kg to black and decker from köln", shipped("C2", "CGN")),
        ("ship 12 kg to GLOBEX from rtm", shipped()),
        ("ship 500 grams to Globex from Rotterdam", shipped(weight=0.5)),
        ("email Globex saying hello", [("notify", {"to": "ap@globex.example", "text": "hello"})]),
        ("cancel parcels P1 and P3", cancelled("P1", "P3")),
        ("cancel Globex's heaviest parcel", cancelled("P1")),
        ("cancel all of Globex's parcels", cancelled("P1", "P2")),
    ],
)
def test_a_call_gets_what_the_graph_says_of_a_name(firm, utterance, made):
    run = firm.say(utterance)
    assert (run.status, firm.made) == ("done", made)


@pytest.mark.parametrize(
    ("utterance", "answer"),
    [
        ("how many parcels does Globex have", 2),
        ("what is the total weight of Globex's parcels", 15.5),
        ("how many warehouses are there", 4),
        ("count the parcels of Globex", 2),
        ("how many created parcels are there", 3),
    ],
)
def test_operators_work_on_individuals(firm, utterance, answer):
    assert firm.say(utterance).answer == answer


def test_a_filter_works_on_individuals(firm):
    (parcel,) = firm.say("list Globex's delivered parcels").answer
    assert (parcel["@id"], parcel["for"]["name"]) == (f"{NS}p2", "Globex")


@pytest.fixture(scope="module")
def unlisted(tmp_path_factory, default_model):
    """The firm with no action of its own that lists parcels."""
    actions = ACTIONS.partition(":parcels_of")[0]
    return Firm(tmp_path_factory.mktemp("unlisted"), default_model, ONTOLOGY, DATA, actions)


@pytest.mark.parametrize(
    ("utterance", "parcels"),
    [
        ("cancel all parcels with status created", ["P1", "P3", "P4"]),
        ("cancel all parcels except P2", ["P1", "P3", "P4"]),
        ("cancel the delivered parcels", ["P2"]),
        ("list the created parcels and cancel them", ["P1", "P3", "P4"]),
        ("cancel all parcels with a weight over 8", ["P1"]),
        ("cancel all parcels with a weight of at most 8", ["P2", "P3", "P4"]),
    ],
)
def test_a_write_repeats_over_the_individuals_that_pass_a_filter(unlisted, utterance, parcels):
    unlisted.made.clear()
    assert (unlisted.say(utterance).status, unlisted.made) == ("done", cancelled(*parcels))


@pytest.mark.parametrize(
    ("bound", "parcels"),
    [
        ("with a weight not under 8", ["P1", "P4"]),
        ("with a weight north of 8", ["P1"]),
        ("that outweigh 8", ["P1"]),
        ("with a weight in excess of 8", ["P1"]),
        ("with a weight other than 8", ["P1", "P2", "P3"]),
    ],
)
def test_an_unusual_bound_is_read_right_or_doubted(unlisted, bound, parcels):
    unlisted.made.clear()
    person = Person()
    unlisted.say(f"cancel all parcels {bound}", person)
    assert unlisted.made == ([] if person.doubted else cancelled(*parcels))


def test_nobody_is_written_to_where_one_of_all_lacks_the_value(firm):
    run = firm.say("email all customers saying hello")
    assert (run.status, firm.made) == ("stopped", [])
    assert "Acme has no email" in run.reason


def test_a_link_is_in_the_flow_as_json_and_as_rdf(firm):
    flow = firm.plan("email Globex saying hello").flows[0]
    assert calls(flow) == ["notify"]
    (to,) = (each for each in flow_json(flow)["steps"][0]["inputs"] if each["key"] == "to")
    assert (to["individual"], to["value"]) == (f"{NS}globex", "ap@globex.example")
    assert flow_from_json(flow_json(flow), firm.catalog.action).steps == flow.steps
    assert (None, kgflow.KGF.individual, URIRef(f"{NS}globex")) in flow.to_graph()


def test_two_with_one_name_are_asked_about(firm):
    assert firm.say("ship 12 kg to Globex from Springfield").status == "stopped"
    person = Person(picks=[":spi"])
    firm.say("ship 12 kg to Globex from Springfield", person)
    assert (len(person.options[0]), firm.made) == (2, shipped(warehouse="SPI"))


def test_a_stranger_is_asked_about_until_the_answer_is_known(firm):
    person = Person("Lemuria", "cologne")
    firm.say("ship 12 kg to Globex from Atlantis", person)
    assert person.questions[0].problem == '"Atlantis" is no known warehouse.'
    assert firm.made == shipped(warehouse="CGN")


def test_one_that_lacks_the_property_is_not_sent_by_its_name(firm):
    run = firm.say("ship 12 kg to Acme from Rotterdam")
    assert run.reason.startswith('The graph has no number for "Acme".')
    assert not firm.made


@pytest.mark.parametrize("customer", ["globex", "C1", ":globex", f"{NS}globex", f"<{NS}globex>"])
def test_a_given_value_is_a_name_a_code_or_an_iri(firm, customer):
    firm.do("ship", customer=customer, warehouse="Rotterdam", weight="12", speed="overnight")
    assert firm.made == shipped(speed="EXP")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"warehouse": "Atlantis"}, '"Atlantis" is no known warehouse'),
        ({"warehouse": ":globex"}, "no known warehouse"),
        ({"speed": "warp"}, "one of ECO, EXP"),
    ],
)
def test_a_given_stranger_is_refused(firm, values, message):
    with pytest.raises(InputError, match=message):
        firm.do("ship", **{"customer": "C1", "warehouse": "RTM", "weight": 1} | values)


def test_a_name_in_a_text_stays_text(firm):
    firm.do("notify", to="Globex", text="Umbrella")
    assert firm.made == [("notify", {"to": "ap@globex.example", "text": "Umbrella"})]


def test_a_class_with_a_datatype_takes_any_value(tmp_path):
    firm = Firm(tmp_path, None, ONTOLOGY, DATA, ACTIONS, ":Warehouse kgf:datatype xsd:string .")
    for warehouse in ("Atlantis", "Cologne"):
        firm.do("ship", customer="C1", warehouse=warehouse, weight=12)
    assert firm.made == shipped(warehouse="Atlantis") + shipped(warehouse="CGN")


SCHEME = """
:paint a kgf:Action ; rdfs:label "paint the wall in a colour" ; kgf:function "paint" ;
  kgf:input [ kgf:key "colour" ; kgf:type %s ] .
:colours a skos:ConceptScheme ; rdfs:label "colour" .
:Colour rdfs:label "colour" ;
  rdfs:subClassOf [ owl:onProperty skos:inScheme ; owl:hasValue :colours ] .
:red skos:inScheme :colours ; skos:prefLabel "red"@en, "rouge"@fr ; skos:notation "R" .
:blue skos:topConceptOf :colours ; skos:prefLabel "blue" ; skos:hiddenLabel "bleu" .
:sad a skos:Concept ; skos:prefLabel "grey" .
"""


@pytest.mark.parametrize("type", [":colours", ":Colour"])
def test_a_scheme_gives_an_input_its_choices(tmp_path, default_model, type):
    firm = Firm(tmp_path, default_model, SCHEME % type)
    firm.say("paint the wall in rouge")
    firm.say("paint the wall in blue")
    assert firm.made == [("paint", {"colour": "R"}), ("paint", {"colour": "blue"})]
    assert firm.say("paint the wall in grey").status == "stopped"
    assert len(firm.made) == 2


def test_a_later_turn_takes_an_individual_that_was_listed(firm):
    conversation = kgflow.Conversation(firm.planner, firm.runner())
    conversation.run("list Globex's parcels", now=NOW)
    conversation.run("dispatch the first one", now=NOW)
    assert firm.made == [("clear", {"parcel": "P1"}), ("dispatch", {"parcel": "P1"})]
