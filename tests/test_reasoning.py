import pytest
from conftest import action, calls

import kgflow
from kgflow.errors import CatalogError

# A Flat is a Home only by the definition of Home, which takes a reasoner to see.
DEFINED = """
:hasBed a owl:ObjectProperty . :Bed a owl:Class . :Home a owl:Class ; kgf:opaque true .
:Home owl:equivalentClass [ a owl:Restriction ; owl:onProperty :hasBed ; owl:someValuesFrom :Bed ] .
:Bunk a owl:Class ; rdfs:subClassOf :Bed .
:Flat a owl:Class ;
  rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :hasBed ; owl:someValuesFrom :Bunk ] .
:built a owl:DatatypeProperty ; rdfs:range xsd:date .
:mine a :Flat ; :built "1990-01-01"^^xsd:date .
"""
DISJOINT = ":Cat a owl:Class . :Dog a owl:Class ; owl:disjointWith :Cat ."


def test_planning_uses_inferred_subsumptions(turtle, java):
    path = turtle(DEFINED, action("find", "", "Flat"), action("insure", "Home"))
    assert not kgflow.flows(kgflow.load(path), goal="insure").flows
    (flow,) = kgflow.flows(kgflow.load(path, reason=True), goal="insure").flows
    assert calls(flow) == ["find", "insure"]


def test_an_unsatisfiable_type_is_named(cli, turtle, java):
    path = turtle(DISJOINT, ":Catdog rdfs:subClassOf :Cat, :Dog .", action("feed", "Catdog"))
    cli("validate", path)
    assert (
        ":Catdog: error: This type is unsatisfiable"
        in cli("validate", path, "--reason", status=1).stdout
    )
    with pytest.raises(CatalogError, match="unsatisfiable"):
        kgflow.load(path, reason=True)


def test_an_inconsistent_ontology_is_found(turtle, java):
    path = turtle(DISJOINT, ":rex a :Cat, :Dog .", action("feed", "Dog"))
    assert "inconsistent" in kgflow.validate(path, reason=True).errors[0].message


def test_a_subclass_cycle_is_an_equivalence(turtle, java):
    cycle = ":A a owl:Class ; rdfs:subClassOf :B . :B a owl:Class ; rdfs:subClassOf :A ."
    assert kgflow.validate(turtle(cycle, action("use", "A")), reason=True).conforms


def test_the_bundled_catalog_and_its_alignments_are_consistent(java):
    alignments = kgflow.BUNDLED.parent / "alignments.ttl"
    assert not kgflow.validate(kgflow.BUNDLED, alignments, reason=True).findings


def test_an_ontology_cannot_name_a_module_to_import(turtle, java, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    hook = "http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module"
    kgflow.load(turtle(action("a"), f'<urn:kgflow:catalog> <{hook}> "planted" .'), reason=True)
    assert not (tmp_path / "ran").exists()


def test_only_reasoning_needs_java(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    cli("validate", kgflow.BUNDLED)
    assert "needs Java" in cli("validate", kgflow.BUNDLED, "--reason", status=2).stderr
