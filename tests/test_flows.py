"""Flows with no model: matching, enumeration, shapes and explanations."""

import shutil

import pytest
from conftest import ROOT, action, calls

import kgflow
from kgflow import Source

OPAQUE = ":Id kgf:opaque true .\n"
EMAIL = ':Email kgf:field [ kgf:key "to" ; kgf:type :Address ] .\n'


@pytest.fixture
def plan(turtle):
    return lambda *parts, **options: kgflow.flows(kgflow.load(turtle(*parts)), **options)


def chains(plan):
    return [calls(flow) for flow in plan.flows]


def test_one_action_with_no_inputs_has_exactly_one_flow(plan):
    assert chains(plan(action("ping"), goal="ping")) == [["ping"]]


@pytest.mark.parametrize(
    "ontology",
    [
        ":Out rdfs:subClassOf :Id .",
        ":Out owl:equivalentClass :Id .",
        ":Id owl:equivalentClass :Mid . :Out rdfs:subClassOf :Mid .",
        ":Out rdfs:subClassOf :Mid . :Mid rdfs:subClassOf :Out, :Id .",
        ':Out kgf:field [ kgf:key "id" ; kgf:type :Id ] .',
        ':Out rdfs:subClassOf :Mid . :Mid kgf:field [ kgf:key "id" ; kgf:type :Id ] .',
        ":Out rdfs:subClassOf :C1 . :C1200 rdfs:subClassOf :Id ."
        + "".join(f":C{n} rdfs:subClassOf :C{n + 1} ." for n in range(1, 1200)),
    ],
    ids=["subclass", "equivalent", "reversed", "cycle", "field", "inherited field", "1200 deep"],
)
def test_what_fits_an_input(plan, ontology):
    answer = plan(OPAQUE, ontology, action("get", "", "Out"), action("use", "Id"), goal="use")
    assert chains(answer) == [["get", "use"]]


def test_a_superclass_does_not_fit(plan):
    ontology = ":Id rdfs:subClassOf :Out ."
    assert not plan(
        OPAQUE, ontology, action("get", "", "Out"), action("use", "Id"), goal="use"
    ).flows


def test_fields_of_a_type_that_contains_itself(plan):
    user = """:Reply kgf:field [ kgf:key "user" ; kgf:type :User ] .
      :User kgf:field [ kgf:key "id" ; kgf:type :Id ], [ kgf:key "boss" ; kgf:type :User ] ."""
    (flow,) = plan(OPAQUE, user, action("me", "", "Reply"), action("use", "Id"), goal="use").flows
    assert flow.steps[1].inputs[0].fields == ("user", "id")


def test_an_opaque_input_that_nothing_supplies_is_named(cli, turtle):
    path = turtle(OPAQUE, action("cancel", "order:Id"))
    text = cli("flows", "-c", path, "--goal", "cancel", status=1).stdout
    assert "cancel needs 'order' of type Id, and nothing supplies it" in text
    assert (
        cli("flows", "-c", path, "--goal", "cancel", "-f", "json", status=1).json["status"]
        == "no_flow"
    )


def test_the_explanation_follows_the_chain_to_its_cause(plan):
    parts = OPAQUE, ":Token kgf:opaque true .", action("list", "Token", "Id"), action("use", "Id")
    first, second = plan(*parts, goal="use").reasons
    assert "only list could supply" in first
    assert second.startswith("list needs 'Token' of type Token, and nothing supplies it")


def test_an_action_never_feeds_itself(plan):
    parts = (
        EMAIL,
        action("new", "", "Email"),
        action("sign", "Email", "Email"),
        action("send", "Email"),
    )
    answer = plan(*parts, goal="send", k=100)
    assert chains(answer) == [["new", "send"], ["new", "sign", "send"]]
    assert answer.complete
    assert chains(plan(*parts, goal="sign")) == [["new", "sign"]]


def test_independent_steps_make_one_flow(plan):
    opaque = "".join(f":{name} kgf:opaque true ." for name in "ABC")
    sources = (action(f"get{name}", "", name) for name in "ABC")
    parts = opaque, *sources, action("use", "A B C", "D")
    assert chains(plan(*parts, goal="use")) == [["getA", "getB", "getC", "use"]]
    assert chains(plan(*parts, want=["D"])) == [["getA", "getB", "getC", "use"]]


def test_a_write_is_never_slipped_in(plan):
    parts = OPAQUE, action("delete", "Name", "Id", extra=""), action("show", "Id", "Page")
    for options in ({"goal": "show"}, {"have": ["Name"], "want": ["Page"]}):
        answer = plan(*parts, **options)
        assert not answer.flows
        assert "only a write supplies (delete)" in answer.reasons[-1]
    assert chains(plan(*parts, action("find", "Name", "Id"), goal="show")) == [["find", "show"]]


def test_wanting_what_only_a_write_gives_asks_for_that_write(plan):
    book = action("book", "Name", "Ticket", extra="")
    assert chains(plan(book, have="Name", want="Ticket")) == [["book"]]
    assert chains(plan(book, action("find", "Name", "Ticket"), have="Name", want="Ticket")) == [
        ["find"]
    ]


def test_two_inputs_of_one_type_never_get_the_same_value(plan):
    parts = OPAQUE, action("mine", "", "Id"), action("merge", "a:Id b:Id", "Done")
    assert not plan(*parts, goal="merge").flows
    assert not plan(*parts, want=["Done"]).flows
    assert chains(plan(*parts, action("yours", "", "Id"), want=["Done"])) == [
        ["mine", "yours", "merge"]
    ]
    assert chains(plan(*parts, action("find", "Name", "Id"), goal="merge"))[-1] == [
        "find",
        "find",
        "merge",
    ]


def test_defaults_are_filled_and_optional_inputs_left_out(cli, turtle):
    ports = """kgf:input [ kgf:key "size" ; kgf:type :N ; kgf:default 0 ],
      [ kgf:key "note" ; kgf:type :Text ; kgf:optional true ]"""
    answer = cli(
        "flows", "-c", turtle(action("list", extra=ports)), "--goal", "list", "-f", "json"
    ).json
    assert "utterance" not in answer
    assert [f["steps"][0]["inputs"] for f in answer["flows"]] == [
        [{"key": "size", "from": "default", "value": 0}]
    ]


def test_want_never_asks_and_lists_minimal_sets_fewest_first(plan):
    parts = (
        action("ab", "A", "B"),
        action("bc", "B", "C"),
        action("ac", "A", "C"),
        action("xc", "X", "C"),
    )
    answer = plan(*parts, have=["A"], want=["C"])
    assert chains(answer) == [["ac"], ["ab", "bc"]]
    assert answer.flows[0].steps[0].inputs[0].source is Source.GIVEN
    assert chains(plan(*parts, have=["C"], want=["C"])) == [[]]


HEURISTICS = {
    "asks-for-complex-type.ttl": (
        (EMAIL, action("new", "", "Email"), action("goal", "Email")),
        "shape:AsksForComplexType",
        [["goal"]],
    ),
    "produces-value-twice.ttl": (
        (
            OPAQUE,
            ":Key kgf:opaque true .",
            action("both", "", "Id Key"),
            action("one", "", "Id"),
            action("goal", "Id Key"),
        ),
        "shape:ProducesValueTwice",
        [["both", "both", "goal"], ["one", "both", "goal"]],
    ),
}


@pytest.mark.parametrize("file", HEURISTICS)
def test_a_heuristic_is_stated_by_its_file_alone(plan, tmp_path, monkeypatch, file):
    parts, shape, unwanted = HEURISTICS[file]
    before = plan(*parts, goal="goal")
    assert [(each.shape, calls(each.flow)) for each in before.dropped] == [
        (shape, c) for c in unwanted
    ]

    shutil.copytree(ROOT / "shapes", tmp_path / "shapes", ignore=shutil.ignore_patterns(file))
    monkeypatch.setattr("kgflow.planning.rules.shipped", tmp_path.joinpath)
    assert sorted(chains(plan(*parts, goal="goal"))) == sorted(chains(before) + unwanted)


def test_a_type_may_be_produced_twice_for_two_purposes(plan):
    parts = (
        OPAQUE,
        action("search", "Title", "Id"),
        action("similar", "Id", "Id"),
        action("play", "Id"),
    )
    assert chains(plan(*parts, goal="play")) == [["search", "play"], ["search", "similar", "play"]]


NO_BOT = """:NoBot a sh:NodeShape ; sh:targetClass kgf:Flow ; sh:property [
  sh:path ( kgf:step kgf:action rdfs:label ) ; sh:not [ sh:pattern "step by step" ] ;
  sh:message "No bots." ; sh:severity sh:%s ] ."""


def test_a_users_shape_adds_to_the_bundled_ones_and_explain_names_it(cli, turtle):
    shapes = turtle(NO_BOT % "Violation")
    arguments = "flows", "--goal", "send_email", "-s", shapes, "--explain", "-k", 2
    kept, dropped = cli(*arguments).stdout.split("Dropped by", 1)
    assert "step by step" not in kept
    assert "Dropped by :NoBot: No bots.\n   s1 write an email step by step" in dropped
    shapes = [each["shape"] for each in cli(*arguments, "-f", "json").json["dropped"]]
    assert shapes == ["shape:AsksForComplexType", ":NoBot"]


def test_a_warning_drops_nothing(bundled, turtle):
    answer = kgflow.flows(bundled, goal="send_email", k=1, shapes=[turtle(NO_BOT % "Warning")])
    assert chains(answer) == [["bot_create_email", "send_email"]]


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (":S sh:targetClass kgf:Flow ; sh:property [ sh:minCount 1 ] .", "not valid SHACL"),
        (
            ":S sh:targetClass kgf:Flow ; sh:qualifiedValueShape [] ; sh:qualifiedMinCount 1 .",
            "not valid SHACL: QualifiedValueShapeConstraintComponent can only be present on a Prop",
        ),
        (':S sh:targetClass kgf:Flow ; sh:sparql [ sh:select "SELEKT" ] .', "not valid SPARQL"),
        (":S sh:targetClass kgf:Flows ; sh:nodeKind sh:Literal .", "Did you mean kgf:Flow?"),
        (":S sh:targetclass kgf:Flow ; sh:nodeKind sh:Literal .", "Did you mean sh:targetClass?"),
        (action("a"), "no SHACL shape"),
    ],
)
def test_a_broken_shape_is_refused(cli, turtle, shapes, message):
    assert message in cli("flows", "--goal", "book_taxi", "-s", turtle(shapes), status=2).stderr
