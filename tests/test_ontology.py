import re

import pytest
from conftest import ROOT, calls
from rdflib import RDFS, SKOS, Graph, URIRef

import kgflow
from kgflow import KGF

VOCABULARY = Graph().parse(ROOT / "ontology" / "kgflow.ttl")
TERMS = {term for term in VOCABULARY.subjects() if term.startswith(KGF)}


def test_every_term_has_a_label_a_definition_and_a_place_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    for term in TERMS:
        assert VOCABULARY.value(term, RDFS.label), term
        assert VOCABULARY.value(term, SKOS.definition), term
        assert f"`kgf:{term.removeprefix(KGF)}`" in manual


@pytest.mark.parametrize("folder", ["ontology", "shapes", "queries"])
def test_the_data_files_use_only_defined_terms(folder):
    text = " ".join(path.read_text("utf-8") for path in (ROOT / folder).rglob("*.*"))
    assert {KGF[name] for name in re.findall(r"kgf:(\w+)", text)} <= TERMS


def test_flows_use_only_defined_terms(bundled):
    graph = (
        kgflow.Planner(bundled, model="offline").plan("taxi to my next meeting at 5pm").to_graph()
    )
    used = {term for triple in graph for term in triple if isinstance(term, URIRef)}
    assert {KGF.Flow, KGF.fromField} <= {term for term in used if term.startswith(KGF)} <= TERMS


def test_the_bundled_catalog_has_its_goals_and_no_findings(bundled):
    assert len(bundled.actions) >= 21
    assert {goal.name for goal in bundled.goals} == {
        *("send_email", "find_emails", "find_contact", "add_contact", "book_taxi"),
        *("create_event", "find_events", "delete_event", "get_weather"),
        *("move_event", "rename_event", "resize_event", "accept_event", "decline_event"),
        *("add_attendee", "save_draft", "draft_reply", "archive_email", "mark_as_read"),
    }
    assert kgflow.validate().findings == ()


def test_the_papers_figure_2_is_in_it(bundled):
    flows = list(map(calls, kgflow.flows(bundled, goal="send_email", k=30).flows))
    assert ["bot_create_email", "send_email"] in flows
    assert ["create_email", "send_email"] in flows
    assert ["address_lookup", "create_email", "send_email"] in flows
