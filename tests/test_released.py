"""The files that 0.1.0 wrote open whole."""

import shutil

import pytest
from conftest import NOW, calls
from rdflib import Graph

import kgflow
from kgflow.learning.ratings import read_ratings


@pytest.fixture(scope="module")
def released(data):
    return data / "released" / "0.1.0"


def first(planner, utterance):
    flow = planner.plan(utterance, now=NOW).flows[0]
    return calls(flow)[-1], [b.value for step in flow.steps for b in step.inputs if b.phrase]


def test_a_trained_model_plans_what_it_was_taught_also_when_trained_on(released, bundled, tmp_path):
    old = kgflow.Model.load(released / "trained.safetensors")
    old.save(tmp_path / "saved")
    (rows := tmp_path / "rows.jsonl").write_text('{"text": "brolly?", "intent": "get_weather"}')
    kgflow.train(bundled, rows, base=old).save(tmp_path / "onward")
    for model in (old, tmp_path / "saved", tmp_path / "onward"):
        planner = kgflow.Planner(bundled, model=model)
        assert first(planner, "beam me to Bern") == ("book_taxi", ["Bern"])
        assert first(planner, "wheels to Basel") == ("book_taxi", ["Basel"])
        assert first(planner, "ping Carla") == ("send_email", ["Carla"])
        assert planner.plan("sing me a song").status == "out_of_scope"
    assert first(planner, "brolly?")[0] == "get_weather"


def test_a_catalog_plans_with_its_corrections(released):
    planner = kgflow.Planner(
        kgflow.load(released / "desk.ttl"), model=released / "trained.safetensors"
    )
    assert first(planner, "hush the disk space alarm for 30") == ("muteMonitor", ["disk space", 30])


def test_ratings_and_flows(released, bundled):
    (rated,) = read_ratings(released / "ratings.jsonl", bundled)
    assert (calls(rated.best), rated.ratings) == (["book_taxi"], (5,))
    (flow,) = kgflow.read_flows(Graph().parse(released / "flow.ttl"), bundled)
    assert calls(flow) == ["next_event", "book_taxi"]


def test_traces(released, cli, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "KGFLOW_RUNS", str(shutil.copytree(released / "runs" / "sandbox", tmp_path / "runs"))
    )
    query = "SELECT ?run { ?run a kgf:Run }"
    answer = cli("query", "--runs", query, "-f", "json").json
    assert len(answer["results"]["bindings"]) == 3
